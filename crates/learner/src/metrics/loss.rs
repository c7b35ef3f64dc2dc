//! The losses of one row.
//!
//! The squared error in regression and the Brier score in classification are both sums of squared
//! [residuals](compute_residuals). The closed forms here round differently from that sum and from
//! each other, so replacing one by another changes the last bits of results.

use crate::data::target::Target;

/// The index of the one output whose target is not 0, and that target: the one-hot encoding of a
/// class, or the only output in regression.
#[inline]
pub fn encode_target(target: &Target, row: usize) -> (usize, f64) {
    match target {
        Target::Values(values) => (0, values[row]),
        Target::Classes(codes) => (codes[row] as usize, 1.0),
    }
}

/// Each of a row's `scores` less its [encoded target](encode_target).
#[inline]
pub fn compute_residuals(target: &Target, row: usize, scores: &[f64]) -> impl Iterator<Item = f64> {
    let (target_output, value) = encode_target(target, row);
    let scores = scores.iter().enumerate();
    scores.map(move |(output, score)| score - if output == target_output { value } else { 0.0 })
}

/// The Brier score, halved for two classes. A `class` beyond `probabilities` has probability 0.
pub(crate) fn compute_brier_score(class: usize, probabilities: &[f64]) -> f64 {
    let true_probability = probabilities.get(class).copied().unwrap_or(0.0);
    let others = probabilities.iter().enumerate().filter(|&(other, _)| other != class);
    let sum = (1.0 - true_probability).powi(2) + others.map(|(_, p)| p * p).sum::<f64>();
    sum * get_brier_scale(probabilities.len())
}

/// The Brier score from the (class, probability) pairs that are not 0. `class` is a code.
#[inline]
pub(crate) fn compute_sparse_brier_score(
    class: f64,
    class_count: usize,
    probabilities: impl Iterator<Item = (usize, f64)>,
) -> f64 {
    let terms =
        probabilities.map(|(other, p)| p * (p - 2.0 * f64::from(other as i64 as f64 == class)));
    (1.0 + terms.sum::<f64>()) * get_brier_scale(class_count)
}

#[inline]
fn get_brier_scale(class_count: usize) -> f64 {
    if class_count == 2 { 0.5 } else { 1.0 }
}
