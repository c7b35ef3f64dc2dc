//! Ridge regression, and its leave-one-out predictions from the hat matrix.

use std::ops::Range;

use learner::ndarray::{Array2, ArrayView1, Axis, s};

use crate::linear::factorized::{FactorizedProblem, REFIT};
use crate::linear::model::{LinearModel, Link};
use crate::linear::moments::{MIN_REMAINING_FRACTION, Moments};
use crate::linear::whitening::Whitening;

pub(super) struct Ridge<'a> {
    moments: &'a Moments<'a>,
    whitening: Whitening,
    rank_tolerance: f64,
    /// One column.
    coefficients: Array2<f64>,
}

impl<'a> Ridge<'a> {
    pub fn new(moments: &'a Moments<'a>, penalty: f64) -> Self {
        let whitening = moments.factorize(penalty);
        let target_covariances = moments.scatter.slice(s![..-1, -1..]);
        let coefficients = whitening.apply_transpose(whitening.apply(target_covariances).view());
        Self { moments, whitening, rank_tolerance: moments.compute_rank_tolerance(), coefficients }
    }

    /// A row's error under the coefficients fitted without it, given its `error` under the full
    /// fit. Removing the row subtracts `downdate_scale` times its outer product from the scatter.
    fn compute_loo_error(
        &self,
        error: f64,
        downdate_scale: f64,
        whitened: ArrayView1<'_, f64>,
        norm: f64,
    ) -> Option<f64> {
        let one_minus_leverage = 1.0 - downdate_scale * norm;
        if one_minus_leverage < 0.01 {
            let direction = self.whitening.apply_transpose(whitened.insert_axis(Axis(1)));
            let direction = direction.column(0);
            let squared_length = direction.dot(&direction);
            // At leverage 1 no other row varies in this direction. The fit of least norm drops it.
            if one_minus_leverage * norm <= self.rank_tolerance * squared_length {
                return Some(
                    error + norm * direction.dot(&self.coefficients.column(0)) / squared_length,
                );
            }
        }
        // In a wide table every leverage is near 1, and refitting each row would cost too much.
        let is_wide = self.moments.rows.len() <= 2 * self.coefficients.len();
        (one_minus_leverage >= MIN_REMAINING_FRACTION || is_wide)
            .then(|| error / one_minus_leverage)
    }
}

impl FactorizedProblem for Ridge<'_> {
    fn to_model(&self, alpha: f64) -> LinearModel {
        let Moments { encoder, means, origin, scale, .. } = self.moments;
        let coefficients = self.coefficients.column(0);
        // `origin` is one row's target, which a model file must not disclose.
        let mean_target = origin + scale * means[[coefficients.len(), 0]];
        let remainder = means[[coefficients.len(), 0]] - (mean_target - origin) / scale;
        LinearModel {
            encoder: (*encoder).clone(),
            alpha,
            intercepts: vec![remainder - coefficients.dot(&means.slice(s![..-1, 0]))],
            coefficients: coefficients.to_vec(),
            link: Link::Identity { origin: mean_target, scale: *scale },
        }
    }

    fn predict_leave_one_out(&self, block: Range<usize>, scores: &mut [f64]) {
        let Moments { means, scatter, origin, scale, total_weight, weights, .. } = self.moments;
        let target_index = self.coefficients.nrows();
        let deviations = self.moments.compute_deviations(block.clone());
        let (inputs, targets) =
            (deviations.slice(s![..target_index, ..]), deviations.row(target_index));
        let fitted = self.coefficients.t().dot(&inputs);
        let whitened = self.whitening.apply(inputs);
        let norms = whitened.pow2().sum_axis(Axis(0));
        let predict_without_row = |index: usize, weight: f64| {
            // Removing a row shifts the mean away from it, which scales up its deviation.
            let remaining_fraction = (total_weight - weight) / total_weight;
            let (downdate_scale, target) = (weight / remaining_fraction, targets[index]);
            if remaining_fraction < MIN_REMAINING_FRACTION
                || downdate_scale * target * target
                    > (1.0 - MIN_REMAINING_FRACTION) * scatter[[target_index, target_index]]
            {
                return None;
            }
            let error = target - fitted[[0, index]];
            let error = self.compute_loo_error(
                error,
                downdate_scale,
                whitened.column(index),
                norms[index],
            )?;
            let mut score = [means[[target_index, 0]] + target - error / remaining_fraction];
            Link::Identity { origin: *origin, scale: *scale }.apply(&mut score);
            Some(score[0])
        };
        for (index, (score, &weight)) in scores.iter_mut().zip(&weights[block]).enumerate() {
            *score = predict_without_row(index, weight).unwrap_or(REFIT);
        }
    }
}
