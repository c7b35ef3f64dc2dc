//! Maps rows to points. It never reads the targets.

use learner::{Data, parallel};
use serde::{Deserialize, Serialize};

use crate::scaler::{StandardScaler, is_partly_missing, iter_weighted_values};

/// The squared distance between two different categories. It equals the expected squared distance
/// between two random values of a standardized column.
pub(super) const CATEGORY_MISMATCH_COST: f64 = 2.0;

/// The axes of a point: first the numeric ones, then one for each categorical column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct FeatureEmbedding {
    numeric_axes: Vec<(usize, NumericAxis)>,
    /// Each column's index, and the codes that occur in the training rows, in ascending order.
    categorical_axes: Vec<(usize, Vec<u32>)>,
}

// Model files number the variants by position, so new ones go last.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum NumericAxis {
    /// The standardised value, or 0 if it is missing.
    Value(StandardScaler),
    /// A missing-value indicator. A missing value is then as far from a known one as a random one
    /// is.
    Missing,
}

impl FeatureEmbedding {
    pub fn new(data: &Data) -> Self {
        let is_numeric =
            |&column_index: &usize| data.schema().columns()[column_index].levels().is_none();
        let (numeric, categorical): (Vec<_>, Vec<_>) = (0..data.width()).partition(is_numeric);
        let numeric_axes = parallel::map_indices(numeric.len(), |index| {
            let column_index = numeric[index];
            let values = iter_weighted_values(data, column_index);
            let value = StandardScaler::fit(values.clone()).map(NumericAxis::Value);
            let missing = is_partly_missing(values).then_some(NumericAxis::Missing);
            value.into_iter().chain(missing).map(move |axis| (column_index, axis))
        });
        let categorical_axes = parallel::map_indices(categorical.len(), |index| {
            let column_index = categorical[index];
            let values = iter_weighted_values(data, column_index).filter(|value| !value.is_nan());
            let mut codes: Vec<u32> = values.map(|value| value as u32).collect();
            codes.sort_unstable();
            codes.dedup();
            (column_index, codes)
        });
        Self { numeric_axes: numeric_axes.into_iter().flatten().collect(), categorical_axes }
    }

    /// At least one, so that a table without inputs needs no special case.
    pub fn axis_count(&self) -> usize {
        (self.numeric_axes.len() + self.categorical_axes.len()).max(1)
    }

    /// The number of axes before the categorical ones.
    pub fn numeric_axis_count(&self) -> usize {
        self.numeric_axes.len()
    }

    /// Whether it accepts rows of `column_count` values and produces finite points.
    pub fn is_valid_for(&self, column_count: usize) -> bool {
        let is_valid = |&(column_index, axis): &(usize, NumericAxis)| match axis {
            NumericAxis::Value(scaler) => column_index < column_count && scaler.is_valid(),
            NumericAxis::Missing => column_index < column_count,
        };
        self.numeric_axes.iter().all(is_valid)
            && self.categorical_axes.iter().all(|(column_index, _)| *column_index < column_count)
    }

    /// Writes the point of a row, given its value in each column. Category codes are spaced so that
    /// the squared difference of any two reaches the cap of [`CATEGORY_MISMATCH_COST`].
    #[inline]
    pub fn embed_row(&self, get_value: impl Fn(usize) -> f64, point: &mut [f64]) {
        let numeric_axes = self.numeric_axes.iter().map(|&(column_index, axis)| {
            match (axis, get_value(column_index).is_finite()) {
                (NumericAxis::Value(scaler), true) => scaler.apply(get_value(column_index)),
                (NumericAxis::Missing, false) => 1.0,
                _ => 0.0,
            }
        });
        let category_coordinates = self.categorical_axes.iter().map(|(column_index, codes)| {
            let value = get_value(*column_index);
            let is_known =
                f64::from(value as u32) == value && codes.binary_search(&(value as u32)).is_ok();
            CATEGORY_MISMATCH_COST * if is_known { value } else { -1.0 }
        });
        point[0] = 0.0;
        point
            .iter_mut()
            .zip(numeric_axes.chain(category_coordinates))
            .for_each(|(slot, value)| *slot = value);
    }
}
