//! Non-negative least squares, by reduction to the simplex solver.
//!
//! Split member `j`'s predictions into `aⱼy` and a component `qⱼ` orthogonal to `y`. The loss is
//!
//! ```text
//! |y|²(1 - aᵀw)² + |Qw|²
//! ```
//!
//! so the best direction has the least `|Qw|` among `w ≥ 0` with `aᵀw = 1`, and its best length is
//! `|y|² / (|y|² + |Qw|²)`. Both `a` and `Q` come from the residuals, so that a large offset common
//! to the predictions and `y` costs no precision.

use learner::numeric::floor_pow2;
use learner::{Result, parallel};

use crate::simplex::gram::NormalizedGram;
use crate::simplex::solution::Solution;

/// `target(row, output)` and `error(member, row, output)` are multiplied by the square root of the
/// row's fraction of the total weight.
pub(crate) fn solve_nnls(
    (member_count, row_count, output_count): (usize, usize, usize),
    target: impl Fn(usize, usize) -> f64 + Sync,
    error: impl Fn(usize, usize, usize) -> f64 + Sync,
) -> Result<Solution> {
    let iter_elements = |rows: std::ops::Range<usize>| {
        rows.flat_map(move |row| (0..output_count).map(move |output| (row, output)))
    };
    let scale = floor_pow2(iter_elements(0..row_count).map(|(row, output)| target(row, output)));
    let dot_with_target = |value: &dyn Fn(usize, usize) -> f64| -> f64 {
        let product = |(row, output)| value(row, output) * (target(row, output) / scale);
        iter_elements(0..row_count).map(product).sum()
    };
    let target_square = dot_with_target(&target);
    let mut deviations = parallel::map_indices(member_count, |member| {
        dot_with_target(&|row, output| error(member, row, output)) / target_square
    });
    // `from_residuals` then reports a non-finite value with its row.
    deviations.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
    let gram = NormalizedGram::from_residuals(
        member_count,
        row_count,
        output_count,
        &|member, block, orthogonal| {
            for ((row, output), orthogonal) in iter_elements(block).zip(orthogonal) {
                *orthogonal = error(member, row, output) - deviations[member] * target(row, output);
            }
        },
    )?;

    let constraint: Vec<f64> = deviations.iter().map(|deviation| 1.0 + deviation).collect();
    let norm = (target_square / scale).sqrt() * scale;
    let Some(direction) = gram.solve_min_norm(&constraint).filter(|_| norm > 0.0) else {
        return Ok(Solution { weights: vec![0.0; member_count], loss: norm * norm, gap: 0.0 });
    };
    let shrinkage = 1.0 / (1.0 + (direction.norm / norm).powi(2));
    let loss = direction.norm * shrinkage * direction.norm;
    let weights = direction.weights.iter().map(|weight| weight * shrinkage).collect();
    Ok(Solution { weights, loss, gap: loss * direction.relative_gap })
}
