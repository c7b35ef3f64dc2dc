//! Fits, leave-one-out scores, and the choice of a penalty by those scores.

use learner::metrics::loss::compute_residuals;
use learner::{
    HeldOut, HeldOutKind, Influence, Model, Result, Rows, Sample, Seed, Target, Trainer, parallel,
};

use crate::linear::design::DesignMatrix;
use crate::linear::discriminant::Discriminant;
use crate::linear::factorized::FactorizedProblem;
use crate::linear::model::LinearModel;
use crate::linear::moments::{BLOCK_LEN, Moments, MomentsCache};
use crate::linear::ridge::Ridge;

/// A prepared [`Linear`](super::Linear). Its features are the same for every sample, and so is its
/// penalty unless that is tuned.
#[derive(Debug, Clone)]
pub struct LinearTrainer {
    design: DesignMatrix,
    /// `None` if each fit tunes it.
    alpha: Option<f64>,
    min_alpha: f64,
    /// Shared by the fit to all rows and its held-out scores.
    full_sample_moments: MomentsCache,
}

impl LinearTrainer {
    pub(super) fn new(design: DesignMatrix, alpha: Option<f64>) -> Self {
        // Without shrinkage, a column that separates the classes has no variance to divide by. The
        // rounding error of leave-one-out grows with the inverse square of this fraction.
        const MIN_SHRINKAGE: f64 = 1e-5;
        let is_classification = design.data.schema().classes().is_some();
        let min_alpha = if is_classification { MIN_SHRINKAGE * design.row_count } else { 0.0 };
        let alpha = alpha.map(|alpha| alpha.max(min_alpha));
        Self { design, alpha, min_alpha, full_sample_moments: MomentsCache::new() }
    }

    fn compute_moments(&self, sample: &Sample) -> Result<Moments<'_>> {
        let DesignMatrix { data, encoder, .. } = &self.design;
        let cache =
            if *sample == data.sample() { &self.full_sample_moments } else { &MomentsCache::new() };
        Moments::new(data, encoder, sample, cache)
    }

    fn solve<'a>(&self, moments: &'a Moments<'a>, alpha: f64) -> Box<dyn FactorizedProblem + 'a> {
        let penalty = alpha * self.design.mean_weight;
        match self.design.data.target() {
            Target::Values(_) => Box::new(Ridge::new(moments, penalty)),
            Target::Classes(_) => Box::new(Discriminant::new(moments, penalty)),
        }
    }

    /// The scores of the sample's rows, one row after another. There must be two or more.
    fn predict_leave_one_out(
        &self,
        moments: &Moments,
        sample: &Sample,
        alpha: f64,
    ) -> Result<Vec<f64>> {
        let (problem, output_count) =
            (self.solve(moments, alpha), self.design.data.schema().outputs());
        let mut scores = vec![0.0; moments.rows.len() * output_count];
        parallel::try_for_each_chunk_mut(
            &mut scores,
            BLOCK_LEN * output_count,
            &|block, scores| {
                let range = block * BLOCK_LEN..block * BLOCK_LEN + scores.len() / output_count;
                problem.predict_leave_one_out(range.clone(), scores);
                for (scores, &row) in
                    scores.chunks_exact_mut(output_count).zip(&moments.rows[range])
                {
                    if scores[0].is_nan() {
                        let model = self
                            .solve(&self.compute_moments(&sample.without([row]))?, alpha)
                            .to_model(alpha);
                        Rows::with_training_rows(&self.design.data, &[row], |rows| {
                            model.score_rows(rows, scores)
                        });
                    }
                }
                Ok(())
            },
        )?;
        Ok(scores)
    }

    /// Tries 1e-6 to 1e2 times the row count in powers of ten, and then halves the step twice
    /// around the best. A tie goes to the larger penalty.
    fn tune_alpha(&self, moments: &Moments, sample: &Sample) -> Result<f64> {
        let alpha = |power: f64| (self.design.row_count * 10f64.powf(power)).max(self.min_alpha);
        if moments.rows.len() < 2 {
            return Ok(alpha(0.0));
        }
        let keep_best = |best: (f64, f64), power: f64| -> Result<(f64, f64)> {
            let loss = self
                .compute_loss(moments, &self.predict_leave_one_out(moments, sample, alpha(power))?);
            Ok(if loss < best.0 { (loss, power) } else { best })
        };
        let mut best = (-6..=2).rev().map(f64::from).try_fold((f64::INFINITY, 0.0), keep_best)?;
        for step in [0.5, 0.25] {
            best = [best.1 + step, best.1 - step].into_iter().try_fold(best, keep_best)?;
        }
        Ok(alpha(best.1))
    }

    /// The weighted sum of squared errors, scaled to stay finite.
    fn compute_loss(&self, moments: &Moments, scores: &[f64]) -> f64 {
        let data = &self.design.data;
        let compute_row_loss = |((scores, &row), weight): ((&[f64], &usize), &f64)| {
            let residuals = compute_residuals(data.target(), row, scores);
            weight * residuals.map(|residual| (residual / moments.scale).powi(2)).sum::<f64>()
        };
        let rows = scores.chunks_exact(data.schema().outputs()).zip(&moments.rows);
        rows.zip(&moments.weights).map(compute_row_loss).sum()
    }
}

impl Trainer for LinearTrainer {
    type Model = LinearModel;

    fn train(&self, sample: &Sample, _: Seed) -> Result<LinearModel> {
        let moments = self.compute_moments(sample)?;
        let alpha = self.alpha.map_or_else(|| self.tune_alpha(&moments, sample), Ok)?;
        Ok(self.solve(&moments, alpha).to_model(alpha))
    }

    /// Factorizes the problem again, so that no model has to store a square matrix.
    fn held_out(&self, model: &LinearModel, sample: &Sample, _: Seed) -> Result<Option<HeldOut>> {
        let (data, moments) = (&self.design.data, self.compute_moments(sample)?);
        let mut held_out = HeldOut::new(HeldOutKind::LeaveOneOut, data)
            .influenced_by(self.alpha.is_none().then_some(Influence::Tuning));
        if moments.rows.len() > 1 {
            held_out.set_rows(
                &moments.rows,
                &self.predict_leave_one_out(&moments, sample, model.alpha)?,
            );
        }
        Ok(Some(held_out))
    }
}
