//! The cross-validated error of every step of a pruning path, from one tree for each fold.

use learner::parallel::try_map_indices;
use learner::{Folds, Result, Sample, Seed};

use super::cost_complexity::EffectiveAlphas;
use super::path::ValidatedStep;
use crate::build::grower::TreeGrower;
use crate::node_stats::visit_node_rows;
use crate::partition::SampledRow;
use crate::seeds::derive_pruning_fold_seed;

const FOLD_COUNT: usize = 10;

/// Over rows of weight `w` and error `e`, the sums of `w`, `w e`, `w²`, `w² e` and `w² e²`.
type ErrorMoments = [f64; 5];

/// The errors are in the evaluator's scale, like the alphas.
pub fn validate_path(
    grower: &TreeGrower,
    full_tree: &EffectiveAlphas<'_>,
    sample: &Sample,
    seed: Seed,
) -> Result<Vec<ValidatedStep>> {
    let (steps, evaluator, data) =
        (full_tree.compute_path(), full_tree.stats.evaluator, &grower.context.data);
    // A step is optimal for an interval of alphas, and is evaluated at its geometric midpoint.
    let midpoints = steps.array_windows().map(|[step, next]| step.alpha.sqrt() * next.alpha.sqrt());
    let alphas: Vec<f64> = midpoints.chain([f64::INFINITY]).collect();

    let is_time_series = data.times().is_some();
    let folds = match is_time_series {
        true => Folds::time_series(data, sample, FOLD_COUNT + 1),
        false => Folds::random(data, sample, FOLD_COUNT, derive_pruning_fold_seed(seed)),
    };
    if folds.count() < 2 {
        return Ok(Vec::new());
    }
    let evaluate_fold = |fold: usize| {
        let train_sample = folds.train_sample(data, sample, fold, is_time_series);
        let test_rows = folds.rows(fold).iter().map(|&row| (row as u32, sample.counts()[row]));
        let tree = EffectiveAlphas::grow(grower, evaluator, &train_sample, seed)?;
        Ok(compute_moment_deltas(&tree, test_rows.collect(), &alphas))
    };
    // The first time-series fold has no earlier rows to train on.
    let first_fold = usize::from(is_time_series);
    let fold_deltas =
        try_map_indices(folds.count() - first_fold, |index| evaluate_fold(first_fold + index))?;

    let mut moments = ErrorMoments::default();
    let validate_step = |(step_index, step): (usize, _)| {
        fold_deltas.iter().for_each(|deltas| add_scaled(&mut moments, deltas[step_index], 1.0));
        let [weight, error_sum, squared_weight, cross_sum, squared_error] = moments;
        let mean = error_sum / weight;
        let squared_deviation =
            (squared_error - 2.0 * mean * cross_sum + mean * mean * squared_weight).max(0.0);
        ValidatedStep { step, error: mean, standard_error: squared_deviation.sqrt() / weight }
    };
    Ok(steps.into_iter().enumerate().map(validate_step).collect())
}

/// For each of `alphas`, the change in the test rows' moments from the previous alpha.
///
/// A node is the leaf of its rows from its effective alpha up to its parent's.
fn compute_moment_deltas(
    tree: &EffectiveAlphas<'_>,
    test_rows: Vec<SampledRow>,
    alphas: &[f64],
) -> Vec<ErrorMoments> {
    let evaluator = tree.stats.evaluator;
    let mut deltas = vec![ErrorMoments::default(); alphas.len() + 1];
    visit_node_rows(
        evaluator.context,
        tree.tree.structure(),
        test_rows,
        alphas.len(),
        |node_index, rows, end| {
            let start = alphas[..end].partition_point(|&alpha| alpha < tree.alphas[node_index]);
            if start < end {
                let mut moments = ErrorMoments::default();
                for &row in rows {
                    let weight = evaluator.get_weight(row);
                    let error =
                        evaluator.compute_error(row.0 as usize, tree.stats.nodes[node_index].value);
                    add_scaled(
                        &mut moments,
                        [1.0, error, weight, weight * error, weight * error * error],
                        weight,
                    );
                }
                add_scaled(&mut deltas[start], moments, 1.0);
                add_scaled(&mut deltas[end], moments, -1.0);
            }
            (!rows.is_empty()).then_some([start; 2])
        },
    );
    deltas
}

fn add_scaled(sums: &mut ErrorMoments, terms: ErrorMoments, factor: f64) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}
