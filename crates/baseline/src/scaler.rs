//! Standardization of numeric columns of any magnitude and offset.

use learner::numeric::floor_pow2;
use learner::{Data, ValueRange};
use serde::{Deserialize, Serialize};

/// Standardized values are clamped to this magnitude, which keeps scores finite.
pub(crate) const MAX_Z_SCORE: f64 = 1e50;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct StandardScaler {
    /// A power of two that is applied first, so that nothing after it overflows.
    prescale: f64,
    mean: f64,
    inverse_std: f64,
}

impl StandardScaler {
    /// Fits the finite values. `None` unless they vary by more than rounding error.
    pub fn fit(values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let values = values.filter(|value| value.is_finite());
        if varies_only_by_rounding(values.clone()) {
            return None;
        }
        let prescale = floor_pow2(values.clone()).recip();
        let values = values.map(|value| value * prescale);
        // Differences from one value are exactly 0 in a constant column.
        let origin = values.clone().next()?;
        let add = |(count, sum): (f64, f64), value| (count + 1.0, sum + (value - origin));
        let (count, sum) = values.clone().fold((0.0, 0.0), add);
        let mean = origin + sum / count;
        let variance = values.map(|value| (value - mean).powi(2)).sum::<f64>() / count;
        (variance > 0.0).then(|| Self { prescale, mean, inverse_std: variance.sqrt().recip() })
    }

    /// Whether it turns every finite value into a finite number.
    pub fn is_valid(self) -> bool {
        self.mean.is_finite() && self.prescale.is_finite() && self.inverse_std.is_normal()
    }

    #[inline]
    pub fn apply(self, value: f64) -> f64 {
        ((value * self.prescale - self.mean) * self.inverse_std).clamp(-MAX_Z_SCORE, MAX_Z_SCORE)
    }
}

/// Whether finite values are one constant that was computed or stored in several ways, such as
/// `0.3` and `0.1 + 0.2`. Standardizing such a column would magnify any real change by about 1e15.
fn varies_only_by_rounding(values: impl Iterator<Item = f64> + Clone) -> bool {
    const MAX_DISTINCT_VALUES: usize = 32;
    const MAX_RELATIVE_RANGE: f64 = 4.0 * f32::EPSILON as f64;
    const F64_RELATIVE_RANGE: f64 = 1024.0 * f64::EPSILON;
    let mut distinct = Vec::new();
    for value in values {
        if !distinct.contains(&value) {
            if distinct.len() == MAX_DISTINCT_VALUES {
                return false;
            }
            distinct.push(value);
        }
    }
    let Some(ValueRange { min, max }) = ValueRange::from_values(distinct.clone()) else {
        return true;
    };
    let relative_range = (max - min) / min.abs().max(max.abs());
    // Large integers that differ by 1, such as timestamps, are exact.
    let are_integers = distinct.iter().all(|value| value.fract() == 0.0 && value.abs() < 9e15);
    // Most `f32` values are read from their shortest decimal form, of at most 9 digits.
    let is_f32 = |&value: &f64| {
        f64::from(value as f32) == value || format!("{value:.8e}").parse() == Ok(value)
    };
    !are_integers
        && (relative_range <= F64_RELATIVE_RANGE
            || (relative_range <= MAX_RELATIVE_RANGE && distinct.iter().any(is_f32)))
}

/// A column's values in the rows of positive weight.
pub(crate) fn iter_weighted_values(
    data: &Data,
    column_index: usize,
) -> impl Iterator<Item = f64> + Clone {
    let values = data.column(column_index).iter().enumerate();
    values.filter(|&(row, _)| data.weight(row) > 0.0).map(|(_, &value)| value)
}

/// Whether some values are missing or infinite, and some are not.
pub(crate) fn is_partly_missing(values: impl Iterator<Item = f64> + Clone) -> bool {
    let has = |finite| values.clone().any(|value| value.is_finite() == finite);
    has(false) && has(true)
}

/// Predictions are clamped to this magnitude, so that ensembles can sum them.
pub(crate) const MAX_ABS_PREDICTION: f64 = 1e295;
