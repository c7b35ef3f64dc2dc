//! Statistics of a training table that a model file keeps, to detect rows unlike the training rows.

use serde::{Deserialize, Serialize};

use crate::numeric::scaling::floor_pow2;

/// What a model records about its training table.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TrainingProfile {
    /// One entry for each column of the schema.
    pub columns: Vec<ColumnProfile>,
    /// The column that grouped the rows in the held-out score. It need not be an input.
    pub group_column: Option<String>,
    /// The column that counted each row's occurrences, if the table was aggregated.
    pub count_column: Option<String>,
}

/// The training distribution of one column.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ColumnProfile {
    /// The range of the finite values. `None` for a categorical column.
    pub range: Option<ValueRange>,
    /// The fraction of rows with a missing value.
    pub missing_fraction: f64,
}

/// A closed interval of numbers.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ValueRange {
    /// The lower bound.
    pub min: f64,
    /// The upper bound.
    pub max: f64,
}

impl ValueRange {
    /// The range of the finite values, unless there are none.
    pub fn from_values(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let ranges = finite.map(|value| Self { min: value, max: value });
        ranges.reduce(|a, b| Self { min: a.min.min(b.min), max: a.max.max(b.max) })
    }

    /// Extends each bound by `fraction` of the width.
    pub fn widen(self, fraction: f64) -> Self {
        let margin = fraction * self.max - fraction * self.min;
        Self { min: (self.min - margin).max(f64::MIN), max: (self.max + margin).min(f64::MAX) }
    }

    /// Moves each bound outward to a multiple of a power of two, by at most 1/32 of the width, so
    /// that a model file does not disclose the extreme rows' values.
    pub fn round_outward(self) -> Self {
        if self.min == self.max {
            return self;
        }
        let step = floor_pow2([self.max / 32.0 - self.min / 32.0]);
        let (min, max) = ((self.min / step).floor() * step, (self.max / step).ceil() * step);
        if min.is_finite() && max.is_finite() { Self { min, max } } else { self }
    }

    /// Whether `value` is below `min` or above `max`. NaN is neither.
    pub fn excludes(self, value: f64) -> bool {
        value < self.min || value > self.max
    }
}
