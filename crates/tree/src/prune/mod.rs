//! Cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984, chapter 3).

mod cost_complexity;
mod cross_validation;
pub mod path;

use learner::{Result, Sample, Seed};
use tree_core::Tree;

use self::cost_complexity::EffectiveAlphas;
use self::cross_validation::validate_path;
use self::path::{PruningStep, ValidatedStep, unscale_alpha};
use crate::build::grower::TreeGrower;
use crate::node_stats::ImpurityEvaluator;
use crate::params::enums::Pruning;

/// Grows a tree, and prunes it as the grower's parameters specify.
pub fn grow_pruned_tree(grower: &TreeGrower, sample: &Sample, seed: Seed) -> Result<Tree> {
    grower.context.data.check_sample(sample)?;
    let (evaluator, pruning) =
        (ImpurityEvaluator::new(&grower.context, sample), grower.context.params.pruning);
    let full_tree = EffectiveAlphas::grow(grower, evaluator, sample, seed)?;
    if let Pruning::Alpha(max_alpha) = pruning {
        return full_tree.prune_splits(&|alpha| unscale_alpha(evaluator, alpha) <= max_alpha);
    }
    let path = validate_path(grower, &full_tree, sample, seed)?;
    let best = path.iter().rev().min_by(|a, b| a.error.total_cmp(&b.error));
    let standard_errors = f64::from(pruning == Pruning::OneStandardError);
    let max_error = best.map_or(0.0, |best| best.error + standard_errors * best.standard_error);
    let selected = path.iter().rfind(|validated| validated.error <= max_error);
    let max_alpha = selected.map_or(0.0, |validated| validated.step.alpha);
    full_tree.prune_splits(&|alpha| alpha <= max_alpha)
}

pub fn compute_pruning_path(
    grower: &TreeGrower,
    sample: &Sample,
    seed: Seed,
) -> Result<Vec<PruningStep>> {
    let evaluator = ImpurityEvaluator::new(&grower.context, sample);
    let path = EffectiveAlphas::grow(grower, evaluator, sample, seed)?.compute_path();
    Ok(path.into_iter().map(|step| step.into_target_units(evaluator)).collect())
}

pub fn compute_validated_path(
    grower: &TreeGrower,
    sample: &Sample,
    seed: Seed,
) -> Result<Vec<ValidatedStep>> {
    let evaluator = ImpurityEvaluator::new(&grower.context, sample);
    let path = validate_path(
        grower,
        &EffectiveAlphas::grow(grower, evaluator, sample, seed)?,
        sample,
        seed,
    )?;
    Ok(path.into_iter().map(|step| step.into_target_units(evaluator)).collect())
}
