//! Least squares on the simplex: the `w ≥ 0` with `Σw = 1` that minimises `|y - Pw|²`.
//!
//! ```
//! use stacking::ndarray::array;
//!
//! let predictions = array![[2.0, 1.0], [2.0, 4.0], [3.0, 3.0], [4.0, 4.0]];
//! let solution = stacking::simplex::least_squares(&predictions, &[1.0, 2.0, 3.0, 4.0])?;
//! assert!((solution.weights[0] - 0.8).abs() < 1e-12);
//! assert!((solution.loss - 0.2).abs() < 1e-12 && solution.gap < 1e-12);
//! # Ok::<(), stacking::Error>(())
//! ```
//!
//! Because the weights sum to 1, the blend's residual is the blend of the members' residuals. The
//! solver works from those alone, so an offset common to `P` and `y` costs no precision. It ends
//! after finitely many steps, also with repeated members or more members than rows, and gives the
//! same bits on any number of threads. It also serves [`non_negative_least_squares`] and
//! [`log_loss`].

mod active_set;
mod cholesky;
pub(crate) mod gram;
pub(crate) mod log_loss;
pub(crate) mod nnls;
mod solution;

use learner::metrics::MIN_PROBABILITY;
use learner::ndarray::Array2;
use learner::{Error, Float, Matrix, Result, relative_weights};

use crate::simplex::gram::NormalizedGram;
use crate::simplex::log_loss::minimize_log_loss;
use crate::simplex::nnls::solve_nnls;

pub use self::solution::Solution;

/// Blends the columns of `predictions`, one for each member, to fit `y`.
pub fn least_squares(
    predictions: impl Matrix,
    y: impl IntoIterator<Item = impl Float>,
) -> Result<Solution> {
    let row_count = predictions.view().nrows();
    weighted_least_squares(predictions, y, std::iter::repeat_n(1.0, row_count))
}

/// [`least_squares`] with a weight for each row. Only their ratios matter, and rows of weight 0 may
/// hold anything.
pub fn weighted_least_squares(
    predictions: impl Matrix,
    y: impl IntoIterator<Item = impl Float>,
    row_weights: impl IntoIterator<Item = impl Float>,
) -> Result<Solution> {
    let predictions = predictions.view();
    let (row_count, member_count) = predictions.dim();
    let (y, sqrt_weights) = prepare_targets(y, row_weights, row_count)?;
    let gram =
        NormalizedGram::from_residuals(member_count, row_count, 1, &|member, block, residuals| {
            let column = predictions.column(member);
            for (row, residual) in block.zip(residuals).filter(|&(row, _)| sqrt_weights[row] > 0.0)
            {
                *residual = sqrt_weights[row] * (column[row].to_f64() - y[row]);
            }
        })?;
    Ok(gram.solve())
}

/// [`weighted_least_squares`] with weights that need not sum to 1. They may all be 0.
///
/// ```
/// use stacking::ndarray::array;
/// use stacking::simplex::non_negative_least_squares;
///
/// let halves_and_noise = array![[0.5, 1.0], [1.0, -1.0], [1.5, 0.0]];
/// let solution = non_negative_least_squares(&halves_and_noise, [1.0, 2.0, 3.0], [1.0; 3])?;
/// assert!((solution.weights[0] - 2.0).abs() < 1e-12 && solution.weights[1] < 1e-12);
/// # Ok::<(), stacking::Error>(())
/// ```
pub fn non_negative_least_squares(
    predictions: impl Matrix,
    y: impl IntoIterator<Item = impl Float>,
    row_weights: impl IntoIterator<Item = impl Float>,
) -> Result<Solution> {
    let predictions = predictions.view();
    let (row_count, member_count) = predictions.dim();
    let (y, sqrt_weights) = prepare_targets(y, row_weights, row_count)?;
    let apply_weight = |row: usize, value: f64| {
        if sqrt_weights[row] > 0.0 { sqrt_weights[row] * value } else { 0.0 }
    };
    let error = |member, row, _| apply_weight(row, predictions[[row, member]].to_f64() - y[row]);
    solve_nnls((member_count, row_count, 1), |row, _| apply_weight(row, y[row]), error)
}

/// The weights on the simplex with the lowest log-loss. Each column holds the probability that one
/// member gave each row's true class, which is clamped to at least [`MIN_PROBABILITY`].
///
/// ```
/// use stacking::ndarray::array;
///
/// // Each member is certain and correct about one row, and the first row has weight 3.
/// let solution = stacking::simplex::log_loss(&array![[1.0, 0.0], [0.0, 1.0]], [3.0, 1.0])?;
/// assert!((solution.weights[0] - 0.75).abs() < 1e-9 && solution.gap < 1e-9);
/// # Ok::<(), stacking::Error>(())
/// ```
pub fn log_loss(
    probabilities: impl Matrix,
    row_weights: impl IntoIterator<Item = impl Float>,
) -> Result<Solution> {
    let probabilities = probabilities.view();
    let (row_count, member_count) = probabilities.dim();
    let sqrt_weights = compute_sqrt_weights(row_weights, row_count)?;
    let used: Vec<usize> = (0..row_count).filter(|&row| sqrt_weights[row] > 0.0).collect();
    let get_probability =
        |(member, index): (usize, usize)| probabilities[[used[index], member]].to_f64();
    let true_probabilities = Array2::from_shape_fn((member_count, used.len()), get_probability);
    if let Some(((member, index), p)) =
        true_probabilities.indexed_iter().find(|(_, p)| !(0.0..=1.0).contains(*p))
    {
        let name = format!("the probability of member {member} in row {}", used[index]);
        return Err(Error::invalid(name, p, "from 0 to 1"));
    }
    let sqrt_weights: Vec<f64> = used.iter().map(|&row| sqrt_weights[row]).collect();
    minimize_log_loss(true_probabilities.mapv_into(|p| p.max(MIN_PROBABILITY)), &sqrt_weights)
}

/// Minimises `wᵀGw`, where `G` holds the mean products of the members' residuals.
///
/// `G` must be positive semidefinite, as such products are. That is checked for each pair of
/// members only, since a full check would cost more than the solution.
pub fn from_gram(gram: impl Matrix) -> Result<Solution> {
    Ok(NormalizedGram::from_products(gram.view())?.solve())
}

/// The square root of each row's fraction of the total weight.
fn compute_sqrt_weights(
    weights: impl IntoIterator<Item = impl Float>,
    row_count: usize,
) -> Result<Vec<f64>> {
    let weights = relative_weights(weights.into_iter().map(Float::to_f64).collect(), row_count)?;
    let total: f64 = weights.iter().sum();
    Ok(weights.iter().map(|weight| (weight / total).sqrt()).collect())
}

/// The validated targets, and the results of [`compute_sqrt_weights`].
fn prepare_targets(
    y: impl IntoIterator<Item = impl Float>,
    weights: impl IntoIterator<Item = impl Float>,
    row_count: usize,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let y: Vec<f64> = y.into_iter().map(Float::to_f64).collect();
    Error::check_length("targets", y.len(), row_count)?;
    let sqrt_weights = compute_sqrt_weights(weights, row_count)?;
    match (0..row_count).find(|&row| sqrt_weights[row] > 0.0 && !y[row].is_finite()) {
        Some(row) => {
            Err(Error::invalid(format!("the target of row {row}"), y[row], "a finite number"))
        }
        None => Ok((y, sqrt_weights)),
    }
}
