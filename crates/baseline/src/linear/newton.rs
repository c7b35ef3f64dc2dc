//! Minimizes the penalized log-loss by the Newton-CG method.
//!
//! Coefficients are a matrix with a row for each class, and the rows sum to 0. The Hessian has
//! (classes × features)² entries, so it is never formed: conjugate gradients find each step,
//! preconditioned by its per-class diagonal blocks. For two classes that preconditioner is exact.

use std::ops::Range;

use learner::ndarray::linalg::general_mat_mul;
use learner::ndarray::{Array2, Axis, Zip, aview1, s};
use learner::numeric::{chunk_ranges, gram, sum_over_blocks};
use learner::parallel;

use crate::linear::moments::BLOCK_LEN;
use crate::linear::softmax::exponentiate_from_max;
use crate::linear::whitening::Whitening;

/// Several times what any problem has been seen to take.
const MAX_ITERATIONS: usize = 200;

/// The last step is one whose Newton decrement is below this fraction of the loss.
const RELATIVE_TOLERANCE: f64 = 1e-12;

/// Above this feature count, per-class preconditioners cost more than they save.
const MAX_FEATURES_FOR_CLASS_PRECONDITIONERS: usize = 64;

pub(super) struct LogisticObjective {
    /// For each block of rows, shape (features, rows). The last feature is the unpenalized
    /// intercept.
    pub blocks: Vec<Array2<f64>>,
    pub labels: Vec<usize>,
    /// They sum to 1.
    pub weights: Vec<f64>,
    /// Every class is the label of at least one row.
    pub class_count: usize,
    pub penalty: f64,
}

/// Coefficients, with their loss and each block's probabilities, of shape (classes, rows).
struct Iterate {
    coefficients: Array2<f64>,
    loss: f64,
    probabilities: Vec<Array2<f64>>,
}

/// A range of classes, with a square root of the inverse of their mean Hessian block.
type Preconditioner = (Range<usize>, Whitening);

impl LogisticObjective {
    pub fn minimize(&self) -> Array2<f64> {
        let mut coefficients = Array2::zeros((self.class_count, self.feature_count()));
        let mut intercepts = coefficients.slice_mut(s![.., -1]);
        self.labels
            .iter()
            .zip(&self.weights)
            .for_each(|(&label, weight)| intercepts[label] += weight);
        intercepts.mapv_inplace(f64::ln);
        let mut iterate = self.evaluate(center_classes(coefficients));
        for _ in (0..MAX_ITERATIONS).filter(|_| self.class_count > 1) {
            let gradient = self.compute_gradient(&iterate);
            let step = self.compute_newton_step(&iterate, &gradient);
            let newton_decrement = -dot(&gradient, &step);
            if newton_decrement <= RELATIVE_TOLERANCE * iterate.loss {
                return iterate.coefficients + step;
            }
            let mut step_sizes = (0..40).map(|halvings| 0.5f64.powi(halvings));
            let accepted = step_sizes.find_map(|step_size| {
                let next = self.evaluate(&iterate.coefficients + &step * step_size);
                (next.loss < iterate.loss - 1e-4 * step_size * newton_decrement).then_some(next)
            });
            let Some(accepted) = accepted else { break };
            iterate = accepted;
        }
        iterate.coefficients
    }

    fn feature_count(&self) -> usize {
        self.blocks[0].nrows()
    }

    fn evaluate(&self, coefficients: Array2<f64>) -> Iterate {
        let evaluate_block = |block: usize| {
            let (mut logits, mut loss) = (coefficients.dot(&self.blocks[block]), 0.0);
            for (row, mut logits) in (block * BLOCK_LEN..).zip(logits.columns_mut()) {
                let true_logit = logits[self.labels[row]];
                let max_logit = exponentiate_from_max(logits.view_mut());
                let total = logits.sum();
                logits *= total.recip();
                loss += self.weights[row] * (max_logit - true_logit + total.ln());
            }
            (loss, logits)
        };
        let (losses, probabilities): (Vec<f64>, _) =
            parallel::map_indices(self.blocks.len(), evaluate_block).into_iter().unzip();
        let loss = losses.iter().sum::<f64>()
            + dot(&self.compute_penalty_gradient(&coefficients), &coefficients) / 2.0;
        Iterate { coefficients, loss, probabilities }
    }

    fn compute_penalty_gradient(&self, coefficients: &Array2<f64>) -> Array2<f64> {
        let mut gradient = coefficients * self.penalty;
        gradient.slice_mut(s![.., -1]).fill(0.0);
        gradient
    }

    fn compute_gradient(&self, iterate: &Iterate) -> Array2<f64> {
        let errors = |block: usize| {
            let mut errors = iterate.probabilities[block].clone();
            let labels = &self.labels[block * BLOCK_LEN..][..errors.ncols()];
            labels.iter().enumerate().for_each(|(row, &label)| errors[[label, row]] -= 1.0);
            errors
        };
        self.sum_feature_products(errors) + self.compute_penalty_gradient(&iterate.coefficients)
    }

    fn multiply_hessian(&self, iterate: &Iterate, direction: &Array2<f64>) -> Array2<f64> {
        let changes = |block: usize| {
            let probabilities = &iterate.probabilities[block];
            let mut changes = direction.dot(&self.blocks[block]) * probabilities;
            let means = changes.sum_axis(Axis(0));
            let elements = Zip::from(&mut changes).and(probabilities).and_broadcast(&means);
            elements.for_each(|change, probability, mean| *change -= probability * mean);
            changes
        };
        self.sum_feature_products(changes) + self.compute_penalty_gradient(direction)
    }

    /// The weighted sum over rows of each class's factor times each feature.
    fn sum_feature_products(&self, factors: impl Fn(usize) -> Array2<f64> + Sync) -> Array2<f64> {
        sum_over_blocks(
            (self.class_count, self.feature_count()),
            self.labels.len(),
            BLOCK_LEN,
            |rows, sum| {
                let block = rows.start / BLOCK_LEN;
                let factors = factors(block) * aview1(&self.weights[rows]);
                general_mat_mul(1.0, &factors, &self.blocks[block].t(), 1.0, sum);
            },
        )
    }

    fn build_preconditioner(&self, iterate: &Iterate, classes: Range<usize>) -> Preconditioner {
        // The constraint that the classes' coefficients sum to 0 increases the curvature.
        let factor = self.class_count as f64 / (self.class_count - 1) as f64 / classes.len() as f64;
        let mut hessian = gram(self.feature_count(), self.labels.len(), BLOCK_LEN, |rows| {
            let block = rows.start / BLOCK_LEN;
            let probabilities = iterate.probabilities[block].slice(s![classes.clone(), ..]);
            let variances = probabilities.mapv(|p| p * (1.0 - p)).sum_axis(Axis(0));
            &self.blocks[block] * (variances * aview1(&self.weights[rows]) * factor).sqrt()
        });
        // The jitter keeps the block invertible, also for a class of negligible weight.
        let jitter = 1e-12 * hessian.diag().sum() + 1e-16;
        hessian.diag_mut().slice_mut(s![..-1]).mapv_inplace(|diagonal| diagonal + self.penalty);
        (classes, Whitening::new(hessian.view(), jitter, 0.0))
    }

    /// Solves for the step by conjugate gradients, with a tolerance that shrinks near the minimum.
    fn compute_newton_step(&self, iterate: &Iterate, gradient: &Array2<f64>) -> Array2<f64> {
        let is_per_class =
            self.class_count > 2 && self.feature_count() <= MAX_FEATURES_FOR_CLASS_PRECONDITIONERS;
        let class_ranges = Vec::from_iter(chunk_ranges(
            0..self.class_count,
            if is_per_class { 1 } else { self.class_count },
        ));
        let preconditioners = parallel::map_indices(class_ranges.len(), |index| {
            self.build_preconditioner(iterate, class_ranges[index].clone())
        });

        let (mut step, mut residual) = (Array2::zeros(gradient.dim()), center_classes(-gradient));
        let mut direction = apply_preconditioners(&preconditioners, &residual);
        let mut residual_norm = dot(&residual, &direction);
        let tolerance = residual_norm * (residual_norm / iterate.loss).sqrt().clamp(1e-8, 0.1);
        for _ in 0..gradient.len() {
            let hessian_product = self.multiply_hessian(iterate, &direction);
            let step_size = residual_norm / dot(&direction, &hessian_product);
            if !(step_size > 0.0 && step_size.is_finite()) {
                break;
            }
            step.scaled_add(step_size, &direction);
            residual.scaled_add(-step_size, &hessian_product);
            let next = apply_preconditioners(&preconditioners, &residual);
            let previous_norm = std::mem::replace(&mut residual_norm, dot(&residual, &next));
            if residual_norm <= tolerance {
                break;
            }
            direction = next + direction * (residual_norm / previous_norm);
        }
        step
    }
}

fn apply_preconditioners(
    preconditioners: &[Preconditioner],
    residual: &Array2<f64>,
) -> Array2<f64> {
    let mut coefficients = Array2::zeros(residual.dim());
    for (classes, whitening) in preconditioners {
        let whitened = whitening.apply(residual.slice(s![classes.clone(), ..]).t());
        coefficients
            .slice_mut(s![classes.clone(), ..])
            .assign(&whitening.apply_transpose(whitened.view()).t());
    }
    center_classes(coefficients)
}

/// Subtracts the mean over classes, which changes no probability.
fn center_classes(coefficients: Array2<f64>) -> Array2<f64> {
    let mean = coefficients.sum_axis(Axis(0)) / coefficients.nrows() as f64;
    coefficients - mean
}

fn dot(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    Zip::from(a).and(b).fold(0.0, |sum, a, b| sum + a * b)
}
