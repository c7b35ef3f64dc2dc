//! Log-loss on the simplex, by Newton's method.
//!
//! Let `z` hold the members' probabilities of a row's true class, over that of the current blend.
//! To second order, the row's loss at weights `v` is `(zᵀv - 2)² / 2` and a constant. So each step
//! is least squares on the simplex, which sets weights to exactly 0 and accepts duplicate members.

use learner::Result;
use learner::ndarray::{Array1, Array2, aview1};

use crate::simplex::gram::NormalizedGram;
use crate::simplex::solution::Solution;

/// About ten are typical. More are needed for rows that only one low-weight member gets right.
const MAX_ITERATIONS: usize = 200;

/// No step removes more than this fraction of a row's probability, which would take many to
/// recover.
const MAX_PROBABILITY_DECREASE: f64 = 0.9;

/// `probabilities` has a row of positive true-class probabilities for each member. `sqrt_weights`
/// has the square root of each column's fraction of the total weight.
pub(crate) fn minimize_log_loss(
    probabilities: Array2<f64>,
    sqrt_weights: &[f64],
) -> Result<Solution> {
    let (member_count, row_count) = probabilities.dim();
    let row_weights = aview1(sqrt_weights).pow2();
    let blend = |weights: &Array1<f64>| {
        let terms =
            probabilities.rows().into_iter().zip(weights).filter(|&(_, &weight)| weight != 0.0);
        terms.fold(Array1::zeros(row_count), |mut sum, (probabilities, &weight)| {
            sum.scaled_add(weight, &probabilities);
            sum
        })
    };
    let mut weights = Array1::from_elem(member_count, 1.0 / member_count as f64);
    for _ in 0..MAX_ITERATIONS {
        let inverse = blend(&weights).recip();
        let gram = NormalizedGram::from_residuals(
            member_count,
            row_count,
            1,
            &|member, block, residuals| {
                for (row, residual) in block.zip(residuals) {
                    *residual =
                        sqrt_weights[row] * (probabilities[[member, row]] * inverse[row] - 2.0);
                }
            },
        )?;
        let target = Array1::from(gram.solve().weights);
        let changes = blend(&(&target - &weights)) * inverse;
        let slope = row_weights.dot(&changes);
        let max_step = MAX_PROBABILITY_DECREASE
            / changes.fold(MAX_PROBABILITY_DECREASE, |max, change| max.max(-change));
        // Below this, the gain is lost to rounding and the quadratic model is accurate.
        if slope < 1e-13 {
            weights = if max_step == 1.0 { target } else { weights };
            break;
        }
        let gain = |step: f64| row_weights.dot(&changes.mapv(|change| (step * change).ln_1p()));
        let mut steps = (0..60).map(|halvings| max_step * 0.5f64.powi(halvings));
        let Some(step) = steps.find(|&step| gain(step) >= 0.25 * step * slope) else { break };
        weights = weights * (1.0 - step) + target * step;
    }

    // By Jensen's inequality, no blend gains more than the logarithm of its mean ratio to this one.
    let blended = blend(&weights);
    let per_probability = &row_weights / &blended;
    let conformity_scores =
        probabilities.rows().into_iter().map(|probabilities| probabilities.dot(&per_probability));
    let gap = conformity_scores.fold(1.0, f64::max).ln();
    Ok(Solution {
        weights: weights.to_vec(),
        loss: (-row_weights.dot(&blended.ln())).max(0.0),
        gap,
    })
}
