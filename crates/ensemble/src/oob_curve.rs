//! The out-of-bag error by ensemble size, for the cost of one prediction of the training rows.

use learner::numeric::sum_over_blocks;
use learner::{Data, InBagMasks, Rows, Target, top_class};

use crate::bagged::Ensemble;

/// The out-of-bag error of the first members of an ensemble.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CurvePoint {
    /// The number of members.
    pub members: usize,
    /// The misclassification rate, or the mean squared error. `None` if no row is out of bag yet.
    pub error: Option<f64>,
    /// The fraction of the rows' weight that is outside at least one of the bags.
    pub coverage: f64,
}

pub(crate) fn compute_oob_curve(
    model: &dyn Ensemble,
    bags: &InBagMasks,
    data: &Data,
) -> Vec<CurvePoint> {
    let (member_count, output_count) = (model.member_count(), data.schema().outputs());
    let block_len = data.rows().div_ceil(16).min((1 << 17) / (data.width() + output_count)).max(32);
    let sums = sum_over_blocks((member_count, 2), data.rows(), block_len, |rows, sums| {
        let rows = Vec::from_iter(rows);
        let [mut scores, mut totals] = [(); 2].map(|()| vec![0.0; rows.len() * output_count]);
        // For each row, its number of votes and its error.
        let mut states = vec![(0_u32, 0.0); rows.len()];
        Rows::with_training_rows(data, &rows, |inputs| {
            for index in 0..member_count {
                model.score_by_member(index, inputs, &mut scores);
                let (mut error_sum, mut covered_weight) = (0.0, 0.0);
                let row_scores =
                    totals.chunks_exact_mut(output_count).zip(scores.chunks_exact(output_count));
                for ((&row, (vote_count, error)), (totals, scores)) in
                    rows.iter().zip(&mut states).zip(row_scores)
                {
                    if !bags.contains(index, row) {
                        totals.iter_mut().zip(scores).for_each(|(total, score)| *total += score);
                        *vote_count += 1;
                        *error = match data.target() {
                            Target::Values(y) => {
                                (totals[0] / f64::from(*vote_count) - y[row]).powi(2)
                            }
                            Target::Classes(y) => (top_class(totals) != y[row] as usize).into(),
                        };
                    }
                    error_sum += data.weight(row) * *error;
                    covered_weight += data.weight(row) * f64::from(*vote_count > 0);
                }
                sums[[index, 0]] += error_sum;
                sums[[index, 1]] += covered_weight;
            }
        });
    });
    let total_weight: f64 = (0..data.rows()).map(|row| data.weight(row)).sum();
    let to_point = |index: usize| {
        let (error, covered_weight) = (sums[[index, 0]], sums[[index, 1]]);
        let error = (covered_weight > 0.0).then(|| error / covered_weight);
        CurvePoint { members: index + 1, error, coverage: (covered_weight / total_weight).min(1.0) }
    };
    (0..member_count).map(to_point).collect()
}
