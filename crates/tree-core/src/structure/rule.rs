//! The test of a split, unpacked.

use std::hint::select_unpredictable;

/// Decides which child of a split a row goes to.
#[derive(Debug, Clone, PartialEq)]
pub enum SplitRule {
    /// A split on a numeric column.
    Threshold {
        /// The column's index.
        column: usize,
        /// Values up to and including this one go left.
        threshold: f64,
        /// Whether NaN goes left.
        missing_left: bool,
    },
    /// A split on a categorical column.
    Categorical {
        /// The column's index.
        column: usize,
        /// The categories that do not take the default direction, in ascending order.
        categories: Vec<u32>,
        /// Whether all other categories, unknown values and NaN go left.
        default_left: bool,
    },
}

impl SplitRule {
    /// The index of the tested column.
    #[inline]
    pub fn column(&self) -> usize {
        let (Self::Threshold { column, .. } | Self::Categorical { column, .. }) = *self;
        column
    }

    /// Whether a row with `value` in the tested column goes left.
    #[inline(always)]
    pub fn goes_left(&self, value: f64) -> bool {
        match *self {
            Self::Threshold { threshold, missing_left, .. } => {
                (value <= threshold) | (missing_left & value.is_nan())
            }
            Self::Categorical { ref categories, default_left, .. } => {
                let category = value as u32;
                (f64::from(category) == value && categories.binary_search(&category).is_ok())
                    != default_left
            }
        }
    }
}

/// The midpoint of two adjacent values, or `below` if the midpoint rounds up to `above`. If `above` is
/// NaN the result is infinity, which separates all numbers from missing values.
#[inline(always)]
pub fn threshold_between(below: f64, above: f64) -> f64 {
    // Halving before adding cannot overflow, and loses a bit only for subnormal numbers.
    let midpoint = below * 0.5 + above * 0.5;
    let threshold = select_unpredictable((below <= midpoint) & (midpoint < above), midpoint, below);
    select_unpredictable(above.is_nan(), f64::INFINITY, threshold)
}
