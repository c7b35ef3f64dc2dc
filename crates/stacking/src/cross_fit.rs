//! A stack's cross-fitted scores, which need no refit of its members.

use learner::{Data, HeldOut, HeldOutKind, Result, Seed, weighted_mean};

use crate::cv::Scheme;
use crate::out_of_fold::OutOfFoldPredictions;
use crate::weighting::Weighting;

/// Blends the members' scores for each of five folds, with weights fitted to the other four.
pub(crate) fn cross_fit_weights(
    members: &[HeldOut],
    weighting: Weighting,
    data: &Data,
    seed: Seed,
) -> Result<HeldOut> {
    members[0].check_shape(data)?;
    let (sample, is_classification) = (data.sample(), data.schema().classes().is_some());
    let splits = Scheme::Folds(5).make_splits(data, &sample, seed);
    let is_scored = |&&row: &&usize| members.iter().all(|member| member.get(row).is_some());
    let mut repeats =
        vec![HeldOut::new(HeldOutKind::CrossFitted, data); members[0].repeats().len()];
    let mut scores = vec![0.0; data.schema().outputs()];
    for (train_sample, rows) in (0..splits.count()).map(|index| splits.get(index)) {
        let weights =
            OutOfFoldPredictions::new(data, &train_sample, members).fit_weights(weighting)?;
        let scale = weighting.scale(is_classification, weights.iter().copied());
        for (repeat, blended) in repeats.iter_mut().enumerate() {
            for &row in rows.iter().filter(is_scored) {
                let used = weights.iter().zip(members).filter(|&(&weight, _)| weight > 0.0);
                let terms = used.filter_map(|(&weight, member)| {
                    Some((weight, member.repeat(repeat).get(row)?))
                });
                weighted_mean(terms, scale, &mut scores, |member_scores, scores| {
                    scores.copy_from_slice(member_scores)
                });
                blended.set(row, &scores);
            }
        }
    }
    Ok(HeldOut::repeated(repeats)?.influenced_by(members.iter().find_map(HeldOut::influence)))
}
