//! The members' out-of-fold predictions, and the losses and weights that follow from them.

use learner::metrics::MIN_PROBABILITY;
use learner::metrics::loss::{compute_residuals, encode_target};
use learner::ndarray::Array2;
use learner::numeric::floor_pow2;
use learner::{Data, HeldOut, Result, Sample};

use crate::simplex::gram::NormalizedGram;
use crate::simplex::log_loss::minimize_log_loss;
use crate::simplex::nnls::solve_nnls;
use crate::weighting::{Loss, Weighting};

/// The members' held-out scores on the rows of a sample that all of them have scored. Errors are
/// computed when needed and never stored, since for many classes they are as large as the scores.
pub(crate) struct OutOfFoldPredictions<'a> {
    data: &'a Data,
    members: &'a [HeldOut],
    /// Each row in each repeat.
    rows: Vec<WeightedRow>,
}

struct WeightedRow {
    index: usize,
    repeat: usize,
    /// The square root of its fraction of the total weight.
    sqrt_weight: f64,
}

impl<'a> OutOfFoldPredictions<'a> {
    /// There must be a member.
    pub fn new(data: &'a Data, sample: &Sample, members: &'a [HeldOut]) -> Self {
        let is_scored = |index| members.iter().all(|member| member.get(index).is_some());
        let scored: Vec<_> =
            data.weighted_rows(sample).filter(|&(index, _)| is_scored(index)).collect();
        let repeat_count = members[0].repeats().len();
        let total = scored.iter().map(|(_, weight)| weight).sum::<f64>() * repeat_count as f64;
        let rows = scored.into_iter().flat_map(|(index, weight)| {
            (0..repeat_count).map(move |repeat| WeightedRow {
                index,
                repeat,
                sqrt_weight: (weight / total).sqrt(),
            })
        });
        Self { data, members, rows: rows.collect() }
    }

    pub fn row_count(&self) -> usize {
        self.rows.len() / self.members[0].repeats().len()
    }

    /// One weight for each member. Without any scored row, they are equal.
    pub fn fit_weights(&self, weighting: Weighting) -> Result<Vec<f64>> {
        let member_count = self.members.len();
        let equal = || vec![1.0 / member_count as f64; member_count];
        Ok(match weighting {
            Weighting::Best => self.compute_gram()?.select_best_member(),
            Weighting::Equal => equal(),
            _ if self.rows.is_empty() => equal(),
            Weighting::Simplex => self.compute_gram()?.solve().weights,
            Weighting::NonNegative => self.fit_non_negative()?,
            Weighting::LogLoss => {
                let get_probability =
                    |(member, index)| self.get_true_probability(member, &self.rows[index]);
                let probabilities =
                    Array2::from_shape_fn((member_count, self.rows.len()), get_probability);
                let sqrt_weights: Vec<f64> = self.rows.iter().map(|row| row.sqrt_weight).collect();
                minimize_log_loss(probabilities, &sqrt_weights)?.weights
            }
        })
    }

    /// A member's loss, unless there are too few groups for a standard error or it overflows.
    pub fn loss(&self, member: usize, weighting: Weighting) -> Option<Loss> {
        let get_residuals =
            |row| self.compute_weighted_residuals(member, row).skip(self.first_output());
        let scale = match weighting {
            Weighting::LogLoss => 1.0,
            _ => floor_pow2(self.rows.iter().flat_map(get_residuals)),
        };
        // Each group's fraction of the weight, and its contribution to the loss.
        let mut groups = vec![(0.0, 0.0); self.data.rows()];
        for row in &self.rows {
            let (weight, loss) = &mut groups[self.data.group(row.index)];
            *weight += row.sqrt_weight * row.sqrt_weight;
            *loss += match weighting {
                Weighting::LogLoss => {
                    -row.sqrt_weight * row.sqrt_weight * self.get_true_probability(member, row).ln()
                }
                _ => get_residuals(row).map(|error| (error / scale).powi(2)).sum(),
            };
        }
        groups.retain(|&(weight, _)| weight > 0.0);
        let (mean, count) = (groups.iter().map(|(_, loss)| loss).sum::<f64>(), groups.len() as f64);
        let squared_deviations: f64 =
            groups.iter().map(|(weight, loss)| (loss - weight * mean).powi(2)).sum();
        let [mean, standard_error] = [mean, (squared_deviations * count / (count - 1.0)).sqrt()]
            .map(|loss| loss * scale * scale);
        let is_defined = count > 1.0 && mean.is_finite() && standard_error.is_finite();
        is_defined.then_some(Loss { mean, standard_error })
    }

    fn compute_gram(&self) -> Result<NormalizedGram> {
        let first = self.first_output();
        let residuals_per_row = self.data.schema().outputs() - first;
        NormalizedGram::from_residuals(
            self.members.len(),
            self.rows.len(),
            residuals_per_row,
            &|member, block, elements| {
                for (row, elements) in
                    self.rows[block].iter().zip(elements.chunks_mut(residuals_per_row))
                {
                    let residuals = self.compute_weighted_residuals(member, row).skip(first);
                    elements
                        .iter_mut()
                        .zip(residuals)
                        .for_each(|(element, residual)| *element = residual);
                }
            },
        )
    }

    fn fit_non_negative(&self) -> Result<Vec<f64>> {
        let output_count = self.data.schema().outputs();
        let get_target = |row: &WeightedRow, output| {
            let (target_output, value) = encode_target(self.data.target(), row.index);
            if output == target_output { value } else { 0.0 }
        };
        let target = |index: usize, output| {
            self.rows[index].sqrt_weight * get_target(&self.rows[index], output)
        };
        let error = |member, index: usize, output| {
            let row = &self.rows[index];
            row.sqrt_weight * (self.get_scores(member, row)[output] - get_target(row, output))
        };
        let shape = (self.members.len(), self.rows.len(), output_count);
        let weights = solve_nnls(shape, target, error)?.weights;
        Ok(match (self.data.schema().classes(), weights.iter().sum::<f64>()) {
            (None, _) => weights,
            (Some(_), 0.0) => self.compute_gram()?.select_best_member(),
            (Some(_), total) => weights.iter().map(|weight| weight / total).collect(),
        })
    }

    /// The Brier score of two classes uses the second only.
    fn first_output(&self) -> usize {
        usize::from(self.data.schema().outputs() == 2)
    }

    #[inline]
    fn get_scores(&self, member: usize, row: &WeightedRow) -> &[f64] {
        self.members[member].repeat(row.repeat).get(row.index).unwrap_or_default()
    }

    #[inline]
    fn compute_weighted_residuals(
        &self,
        member: usize,
        row: &WeightedRow,
    ) -> impl Iterator<Item = f64> {
        let residuals =
            compute_residuals(self.data.target(), row.index, self.get_scores(member, row));
        residuals.map(|residual| row.sqrt_weight * residual)
    }

    fn get_true_probability(&self, member: usize, row: &WeightedRow) -> f64 {
        let (class, _) = encode_target(self.data.target(), row.index);
        self.get_scores(member, row)[class].max(MIN_PROBABILITY)
    }
}
