//! The return types of a statistic.

use std::borrow::Cow;
use std::fmt::Display;

use crate::error::Result;

/// The reason that a statistic is undefined.
pub type UndefinedReason = Cow<'static, str>;

/// One number or several: `f64`, `[f64; N]`, `Vec<f64>`, or any of them [`WithError`].
///
/// Results come in the same shape, so a statistic of `[f64; 2]` gives `[Replicates; 2]`.
pub trait Value: Send + Sync {
    /// One `R` for each number.
    type Each<R>;

    /// The numbers, in order.
    fn numbers(&self) -> &[f64];

    /// Their standard errors, if the statistic gives them.
    fn standard_errors(&self) -> Option<&[f64]> {
        None
    }

    /// Makes a result for each number, from its index.
    fn each<R>(&self, make_result: impl FnMut(usize) -> Result<R>) -> Result<Self::Each<R>>;
}

/// A [`Value`], or an `Option` or `Result` of one.
///
/// A resample on which a statistic fails, or is not finite, is counted as
/// [undefined](crate::Replicates::undefined). On the original data, that is an error.
pub trait Outcome {
    /// The value in case of success.
    type Value: Value;

    /// The value, or the reason that there is none.
    fn into_value(self) -> Result<Self::Value, Cow<'static, str>>;
}

/// A value with its standard error by a formula, which allows the
/// [studentized](crate::Method::Studentized) interval at no further cost.
///
/// ```
/// use bootstrap::{Bootstrap, Method, WithError};
///
/// let rate = |counts: &[f64]| {
///     let value = counts.iter().sum::<f64>() / 8.0;
///     WithError { value, standard_error: (value / 8.0).sqrt() }
/// };
/// let result = Bootstrap::new(999).run(&[2.0, 5.0, 1.0, 3.0, 9.0, 4.0, 2.0, 6.0], rate)?;
/// assert!(result.interval(Method::Studentized, 0.95)?.contains(4.0));
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WithError<V = f64> {
    /// The statistic.
    pub value: V,
    /// Its standard error, estimated from the same rows.
    pub standard_error: V,
}

impl Value for f64 {
    type Each<R> = R;

    fn numbers(&self) -> &[f64] {
        std::slice::from_ref(self)
    }

    fn each<R>(&self, mut make_result: impl FnMut(usize) -> Result<R>) -> Result<R> {
        make_result(0)
    }
}

impl Value for Vec<f64> {
    type Each<R> = Vec<R>;

    fn numbers(&self) -> &[f64] {
        self
    }

    fn each<R>(&self, make_result: impl FnMut(usize) -> Result<R>) -> Result<Vec<R>> {
        (0..self.len()).map(make_result).collect()
    }
}

impl<const N: usize> Value for [f64; N] {
    type Each<R> = [R; N];

    fn numbers(&self) -> &[f64] {
        self
    }

    fn each<R>(&self, make_result: impl FnMut(usize) -> Result<R>) -> Result<[R; N]> {
        Ok(self
            .to_vec()
            .each(make_result)?
            .try_into()
            .ok()
            .expect("there is one result for each output"))
    }
}

impl<V: Value> Value for WithError<V> {
    type Each<R> = V::Each<R>;

    fn numbers(&self) -> &[f64] {
        self.value.numbers()
    }

    fn standard_errors(&self) -> Option<&[f64]> {
        Some(self.standard_error.numbers())
    }

    fn each<R>(&self, make_result: impl FnMut(usize) -> Result<R>) -> Result<V::Each<R>> {
        self.value.each(make_result)
    }
}

impl<V: Value> Outcome for V {
    type Value = V;

    fn into_value(self) -> Result<V, UndefinedReason> {
        Ok(self)
    }
}

impl<V: Value> Outcome for Option<V> {
    type Value = V;

    fn into_value(self) -> Result<V, UndefinedReason> {
        self.ok_or("the closure returned `None`".into())
    }
}

impl<V: Value, E: Display> Outcome for Result<V, E> {
    type Value = V;

    fn into_value(self) -> Result<V, UndefinedReason> {
        self.map_err(|error| error.to_string().into())
    }
}
