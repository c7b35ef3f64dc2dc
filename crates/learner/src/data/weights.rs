//! Validation and normalization of sample weights.

use crate::error::{Error, Result};

/// Positive weights are raised to this fraction of the largest, which keeps their sums normal.
const MIN_RELATIVE_WEIGHT: f64 = 1e-200;

/// Checks that there are `row_count` finite, non-negative weights, and scales the largest to 1.
pub fn relative_weights(mut weights: Vec<f64>, row_count: usize) -> Result<Vec<f64>> {
    Error::check_length("weights", weights.len(), row_count)?;
    if let Some(row) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        let name = format!("the weight of row {row}");
        return Err(Error::invalid(name, weights[row], "a finite number, 0 or more"));
    }
    let max_weight = weights.iter().copied().fold(0.0, f64::max);
    if max_weight == 0.0 {
        return Err(Error::NoRows);
    }
    for weight in weights.iter_mut().filter(|weight| **weight > 0.0) {
        *weight = (*weight / max_weight).max(MIN_RELATIVE_WEIGHT);
    }
    Ok(weights)
}
