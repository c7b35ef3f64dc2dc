//! Linear discriminant analysis, and its leave-one-out probabilities by rank-one updates.
//!
//! The classes are Gaussians with one covariance: (within-class scatter + penalty) / (total weight
//! + penalty).

use std::ops::Range;

use learner::ndarray::{Array1, Array2, Axis};

use crate::linear::factorized::{FactorizedProblem, REFIT};
use crate::linear::model::{LinearModel, Link};
use crate::linear::moments::{MIN_REMAINING_FRACTION, Moments};
use crate::linear::whitening::Whitening;

pub(super) struct Discriminant<'a> {
    moments: &'a Moments<'a>,
    whitening: Whitening,
    /// The total weight plus the penalty.
    covariance_divisor: f64,
    /// The whitened means, one column for each class, and their squared lengths.
    centroids: Array2<f64>,
    centroid_norms: Array1<f64>,
    /// The logarithm of each class's weight, and the number of its distinct rows.
    log_priors: Vec<f64>,
    class_row_counts: Vec<usize>,
}

impl<'a> Discriminant<'a> {
    pub fn new(moments: &'a Moments<'a>, penalty: f64) -> Self {
        let whitening = moments.factorize(penalty);
        let centroids = whitening.apply(moments.means.view());
        let centroid_norms = centroids.pow2().sum_axis(Axis(0));
        let log_priors: Vec<f64> = moments.class_weights.iter().map(|weight| weight.ln()).collect();
        let mut class_row_counts = vec![0; log_priors.len()];
        moments.class_indices.iter().for_each(|&class| class_row_counts[class] += 1);
        let covariance_divisor = moments.total_weight + penalty;
        Self {
            moments,
            whitening,
            covariance_divisor,
            centroids,
            centroid_norms,
            log_priors,
            class_row_counts,
        }
    }
}

impl FactorizedProblem for Discriminant<'_> {
    fn to_model(&self, alpha: f64) -> LinearModel {
        let coefficients = self.whitening.apply_transpose(self.centroids.view());
        let compute_intercept =
            |(log_prior, norm): (&f64, &f64)| log_prior - self.covariance_divisor * norm / 2.0;
        LinearModel {
            encoder: self.moments.encoder.clone(),
            alpha,
            intercepts: self
                .log_priors
                .iter()
                .zip(&self.centroid_norms)
                .map(compute_intercept)
                .collect(),
            coefficients: coefficients
                .iter()
                .map(|coefficient| coefficient * self.covariance_divisor)
                .collect(),
            link: Link::Softmax,
        }
    }

    /// Removing a row subtracts `downdate_scale · ddᵀ` from the scatter, where `d` is its offset
    /// from its class mean. By the Sherman-Morrison formula, a squared whitened distance `a·a` then
    /// grows by `downdate_scale (a·d)² / (1 - downdate_scale d·d)`. The class mean also shifts.
    fn predict_leave_one_out(&self, block: Range<usize>, scores: &mut [f64]) {
        let Moments { weights, class_indices, class_weights, total_weight, .. } = self.moments;
        let (weights, classes) = (&weights[block.clone()], &class_indices[block.clone()]);
        let offsets = self.whitening.apply(self.moments.compute_deviations(block).view());
        let get_class_centroid =
            |(axis, index): (usize, usize)| self.centroids[[axis, classes[index]]];
        let points = Array2::from_shape_fn(offsets.dim(), get_class_centroid) + &offsets;
        let offset_norms = offsets.pow2().sum_axis(Axis(0));
        let offset_products = offsets.t().dot(&self.centroids);
        let point_products = points.t().dot(&self.centroids);

        for (index, scores) in scores.chunks_exact_mut(self.log_priors.len()).enumerate() {
            let (weight, true_class) = (weights[index], classes[index]);
            let is_singleton_class = self.class_row_counts[true_class] == 1;
            let remaining_fraction =
                if is_singleton_class { 1.0 } else { 1.0 - weight / class_weights[true_class] };
            if remaining_fraction.min(1.0 - weight / total_weight) < MIN_REMAINING_FRACTION {
                scores.fill(REFIT);
                continue;
            }
            let (downdate_scale, norm) = (weight / remaining_fraction, offset_norms[index]);
            let one_minus_leverage = (1.0 - downdate_scale * norm).max(f64::EPSILON);
            let half_divisor = (self.covariance_divisor - weight) / 2.0;
            let (offsets, points) = (offset_products.row(index), point_products.row(index));
            // The point's squared norm is common to all classes, so the distances omit it.
            let compute_logit = |class: usize| {
                let (log_prior, projection, mean_shift_correction) = if class == true_class {
                    let remaining_weight =
                        if is_singleton_class { 0.0 } else { class_weights[true_class] - weight };
                    (
                        remaining_weight.ln(),
                        norm / remaining_fraction,
                        norm / (remaining_fraction * remaining_fraction) - norm,
                    )
                } else {
                    (self.log_priors[class], norm + offsets[true_class] - offsets[class], 0.0)
                };
                let distance =
                    self.centroid_norms[class] - 2.0 * points[class] + mean_shift_correction;
                log_prior
                    - half_divisor
                        * (distance + downdate_scale * projection * projection / one_minus_leverage)
            };
            scores.iter_mut().enumerate().for_each(|(class, score)| *score = compute_logit(class));
            Link::Softmax.apply(scores);
        }
    }
}
