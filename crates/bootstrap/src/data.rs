//! The supported shapes of data. Rows are numbered from 0, consecutively across samples.

use ndarray::{Array2, ArrayView2};

use crate::error::{Error, Result};

/// Data that can be resampled.
///
/// | data | a closure takes | built-in statistics |
/// |---|---|---|
/// | a slice, array or `Vec` of any records | `&[T]` | of `f64`, or of `(f64, f64)` |
/// | [`Paired`] columns | `&[A], &[B]` | [`Correlation`](crate::Correlation), [`RatioOfSums`](crate::RatioOfSums) |
/// | [`TwoSamples`] | `&[A], &[B]` | [`Difference`](crate::Difference), [`RelativeChange`](crate::RelativeChange) |
/// | [`Samples`] | `&[Vec<T>]` | |
/// | the rows of an `&Array2` or an `ArrayView2` | `ArrayView2<T>` | |
pub trait Observations {
    /// The borrowed form in which a [`Statistic`](crate::Statistic) receives these data.
    type View: Copy + Sync;

    /// The view, and the number of rows in each independent sample.
    #[doc(hidden)]
    fn view(self) -> Result<(Self::View, Vec<usize>)>;
}

/// Two columns of equal length, whose rows are drawn together.
///
/// ```
/// use bootstrap::{Bootstrap, Paired};
///
/// let (before, after) = ([7.0, 9.0, 4.0, 8.0], [8.0, 9.5, 6.0, 8.5]);
/// let gain = |x: &[f64], y: &[f64]| y.iter().sum::<f64>() - x.iter().sum::<f64>();
/// let result = Bootstrap::new(999).run(Paired(&before, &after), gain)?;
/// assert!(result.values()[0] > 0.0);
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug)]
pub struct Paired<'a, A, B>(pub &'a [A], pub &'a [B]);

/// Two independent samples, each of which keeps its size. They can be [`Paired`] columns.
///
/// Labels of strata and clusters run through the first sample and then the second. If a cluster has
/// rows in both, the samples are not independent, and clusters are drawn from both together.
///
/// ```
/// use bootstrap::{Bootstrap, Difference, Median, TwoSamples};
///
/// let (treated, control) = ([9.0, 12.0, 14.0], [3.0, 5.0, 8.0, 4.0, 6.0]);
/// let result = Bootstrap::new(999).run(TwoSamples(&treated, &control), Difference(Median))?;
/// assert_eq!(result.estimate(), 7.0);
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct TwoSamples<A, B>(pub A, pub B);

/// Any number of independent samples, with labels as for [`TwoSamples`].
///
/// ```
/// use bootstrap::{Bootstrap, Samples};
///
/// let farms = [vec![3, 4, 4], vec![7, 5], vec![6, 6, 2, 9]];
/// let totals = |farms: &[Vec<u32>]| -> Vec<f64> {
///     farms.iter().map(|yields| yields.iter().sum::<u32>().into()).collect()
/// };
/// let results = Bootstrap::new(999).run(Samples(&farms), totals)?;
/// assert_eq!(results[1].estimate(), 12.0);
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug)]
pub struct Samples<'a, T>(pub &'a [Vec<T>]);

impl<'a, T: Sync> Observations for &'a [T] {
    type View = &'a [T];

    fn view(self) -> Result<(Self::View, Vec<usize>)> {
        Ok((self, vec![self.len()]))
    }
}

impl<'a, T: Sync> Observations for &'a Vec<T> {
    type View = &'a [T];

    fn view(self) -> Result<(Self::View, Vec<usize>)> {
        self.as_slice().view()
    }
}

impl<'a, T: Sync, const N: usize> Observations for &'a [T; N] {
    type View = &'a [T];

    fn view(self) -> Result<(Self::View, Vec<usize>)> {
        self.as_slice().view()
    }
}

impl<T: Sync> Observations for ArrayView2<'_, T> {
    type View = Self;

    fn view(self) -> Result<(Self, Vec<usize>)> {
        Ok((self, vec![self.nrows()]))
    }
}

impl<'a, T: Sync> Observations for &'a Array2<T> {
    type View = ArrayView2<'a, T>;

    fn view(self) -> Result<(Self::View, Vec<usize>)> {
        Ok((self.into(), vec![self.nrows()]))
    }
}

impl<A: Sync, B: Sync> Observations for Paired<'_, A, B> {
    type View = Self;

    fn view(self) -> Result<(Self, Vec<usize>)> {
        let (row_count, found) = (self.0.len(), self.1.len());
        if found != row_count {
            return Err(Error::Length { what: "values of the second column", found, row_count });
        }
        Ok((self, vec![row_count]))
    }
}

impl<A: Observations, B: Observations> Observations for TwoSamples<A, B> {
    type View = TwoSamples<A::View, B::View>;

    fn view(self) -> Result<(Self::View, Vec<usize>)> {
        let ((first, first_sizes), (second, second_sizes)) = (self.0.view()?, self.1.view()?);
        Ok((TwoSamples(first, second), [first_sizes, second_sizes].concat()))
    }
}

impl<T: Sync> Observations for Samples<'_, T> {
    type View = Self;

    fn view(self) -> Result<(Self, Vec<usize>)> {
        Ok((self, self.0.iter().map(Vec::len).collect()))
    }
}

// Deriving these traits would require the records to be `Copy` too.
impl<A, B> Copy for Paired<'_, A, B> {}
impl<A, B> Clone for Paired<'_, A, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Samples<'_, T> {}
impl<T> Clone for Samples<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The number of rows, for a statistic that holds the data itself.
#[derive(Clone, Copy)]
pub struct RowCount(pub usize);

impl Observations for RowCount {
    type View = Self;

    fn view(self) -> Result<(Self, Vec<usize>)> {
        Ok((self, vec![self.0]))
    }
}
