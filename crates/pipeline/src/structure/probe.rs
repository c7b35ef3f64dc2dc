//! Tests whether a candidate column makes shuffled held-out scores optimistic.

use stacking::{
    Bagging, Cart, Data, Learner, MaxFeatures, Scheme, Seed, Shared, cross_validate_by_refits,
};

use crate::error::Result;
use crate::monitor::{Monitor, Stage};
use crate::structure::candidates::Structure;
use crate::structure::comparison::measure_loss_increase;

const FOLD_COUNT: usize = 5;

/// The forest has this many trees times rows, within the bounds on trees.
const TREE_ROW_BUDGET: usize = 100_000;
const MIN_TREES: usize = 2;
const MAX_TREES: usize = 16;

/// The candidate that raises a small forest's held-out loss most, if any does beyond noise.
///
/// The control holds out by the same values in a random order. Its splits have the same sizes, so
/// the smaller training sets of forward validation do not count as an effect of time.
pub(crate) fn select_structure(
    candidates: Vec<Structure>,
    data: &Data,
    seed: Seed,
    monitor: &Monitor,
) -> Result<Option<Structure>> {
    if candidates.is_empty() {
        return Ok(None);
    }
    let tree_count = (TREE_ROW_BUDGET / data.rows()).clamp(MIN_TREES, MAX_TREES);
    monitor.start_stage(Stage::Probing, 2 * candidates.len() * FOLD_COUNT * (tree_count + 1));
    let progress = monitor.to_progress();
    let cart = Cart::new().max_features(MaxFeatures::Fraction(0.5)).min_samples_leaf(2);
    let trainer = Bagging::new(cart)
        .size(tree_count)
        .prepare(data, &mut Shared::with_progress(progress.clone()))?;
    let scheme = Scheme::ShortcutOrFolds(FOLD_COUNT);
    let validate = |data: &Data| cross_validate_by_refits(&trainer, data, scheme, seed, &progress);

    let mut best: Option<(f64, Structure)> = None;
    for candidate in candidates {
        let mut control = candidate.clone();
        seed.shuffle(&mut control.values);
        let (structured, control) = (candidate.apply_to(data)?, control.apply_to(data)?);
        if scheme.check(&structured).and(scheme.check(&control)).is_err() {
            continue;
        }
        let increase =
            measure_loss_increase(&validate(&structured)?, &validate(&control)?, &structured);
        if let Some(increase) =
            increase.filter(|increase| best.as_ref().is_none_or(|(best, _)| increase > best))
        {
            best = Some((increase, candidate));
        }
    }
    Ok(best.map(|(_, structure)| structure))
}
