//! Scores each training row by members that were not fitted to it, or to any of its group.

use learner::{
    Data, Folds, HeldOut, HeldOutKind, InBagMasks, Model, Result, Rows, Sample, Seed, parallel,
    seed_stream,
};

use crate::bagged::{Bagged, Ensemble};
use crate::sampling::BagSampler;

/// An extra member omits at most one of this many folds. That is about what a bootstrap sample
/// omits, so its scores are as good as out-of-bag ones, for the cost of one fit.
const MAX_EXTRA_FOLDS: usize = 3;

/// Scores each row of `sample` by the members whose bags lack it, if there are any.
pub(crate) fn predict_oob(
    model: &dyn Ensemble,
    sampler: &BagSampler,
    data: &Data,
    sample: &Sample,
) -> Result<HeldOut> {
    let bags = compute_in_bag_masks(model.member_count(), sampler, data)?;
    let mut held_out = HeldOut::new(HeldOutKind::OutOfBag, data);
    accumulate_oob(model, &bags, data, sample, &mut held_out);
    Ok(held_out)
}

/// For each member, the rows that it must not score.
pub(crate) fn compute_in_bag_masks(
    member_count: usize,
    sampler: &BagSampler,
    data: &Data,
) -> Result<InBagMasks> {
    let redraw =
        |member| Ok(InBagMasks::from_sample(&expand_to_groups(sampler.draw_bag(member)?, data)));
    Ok(InBagMasks::join(parallel::try_map_indices(member_count, redraw)?))
}

/// Scores the rows that are in every bag, by extra members that `fit_extra` fits to bags of a
/// sample.
///
/// Each round assigns those rows to new folds, and fits one member without each fold. So a row gets
/// one vote in each round, and its voters together have seen all other rows.
pub(crate) fn fill_missing_oob<M: Model>(
    mut held_out: HeldOut,
    model: &Bagged<M>,
    data: &Data,
    sample: &Sample,
    seed: Seed,
    fit_extra: &(dyn Fn(&Sample, Seed) -> Result<M> + Sync),
) -> Result<HeldOut> {
    let rows_without_oob = sample.without(held_out.iter().map(|(row, _)| row));
    let (unscored_group_count, group_count) =
        (data.count_groups(&rows_without_oob), data.count_groups(sample));
    if unscored_group_count == 0 || group_count == 1 {
        return Ok(held_out);
    }
    // Omitting up to 5% of the groups hardly changes a member, so they can share a fold.
    let fold_count = (20 * unscored_group_count).div_ceil(group_count).min(MAX_EXTRA_FOLDS);
    let fit_round = |round: usize| {
        let seed = seed.child(seed_stream::EXTRA_BAGS).child(round as u64);
        let folds = Folds::random(data, &rows_without_oob, fold_count, seed);
        parallel::try_map_indices(folds.count(), |fold| {
            let train_sample = folds.train_sample(data, sample, fold, false);
            Ok((
                fit_extra(&train_sample, seed.child(fold as u64))?,
                InBagMasks::from_sample(&train_sample),
            ))
        })
    };
    let rounds =
        parallel::try_map_indices(model.members().len().div_ceil(MAX_EXTRA_FOLDS), fit_round)?;
    let (extras, bags): (Vec<M>, Vec<InBagMasks>) = rounds.into_iter().flatten().unzip();

    let kind = HeldOutKind::ExtraBags(extras.len());
    let extras = Bagged::new(extras, model.vote(), data.schema());
    accumulate_oob(&extras, &InBagMasks::join(bags), data, &rows_without_oob, &mut held_out);
    Ok(held_out.with_kind(kind))
}

/// Threads divide the rows, not the members, so each row's sum has a fixed order.
fn accumulate_oob(
    model: &dyn Ensemble,
    bags: &InBagMasks,
    data: &Data,
    sample: &Sample,
    held_out: &mut HeldOut,
) {
    let member_count = model.member_count();
    let has_voter = |&row: &usize| (0..member_count).any(|member| !bags.contains(member, row));
    let rows: Vec<_> = data.weighted_rows(sample).map(|(row, _)| row).filter(has_voter).collect();
    let output_count = data.schema().outputs();
    let block_len = Rows::block_len(rows.len(), data.width(), output_count);
    let mut scores = vec![0.0; rows.len() * output_count];
    parallel::for_each_chunk_mut(&mut scores, block_len * output_count, &|block, scores| {
        let rows = &rows[block * block_len..][..scores.len() / output_count];
        Rows::with_training_rows(data, rows, |inputs| {
            model.score_out_of_bag(inputs, (bags, rows), scores)
        });
    });
    held_out.set_rows(&rows, &scores);
}

/// A member that has seen one row of a group must not score any, however its bag was drawn.
fn expand_to_groups(bag: Sample, data: &Data) -> Sample {
    let Some(groups) = data.groups() else { return bag };
    let mut is_seen = vec![0; data.rows()];
    bag.rows().for_each(|(row, _)| is_seen[groups[row] as usize] = 1);
    Sample::from_counts(groups.iter().map(|&group| is_seen[group as usize]).collect())
}
