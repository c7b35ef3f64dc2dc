//! Prediction intervals from held-out residuals: conformal prediction with a local scale (Lei et
//! al., 2018).
//!
//! ```text
//! fit a small forest to the absolute held-out residuals, as a model of their scale
//! divide each residual by its out-of-bag scale, which gives a conformity score
//! an interval is the prediction, plus the scale times two quantiles of those scores
//! ```

mod horizon;
mod scale;

use std::sync::Arc;

use learner::file::{Kinds, Part};
use learner::ndarray::Array2;
use learner::{
    AnyModel, Data, Error, HeldOut, Learner, Matrix, Model, Progress, Result, Rows, Sample, Schema,
    Seed, Shared, Trainer, scratch, seed_stream,
};

use crate::cross_validate::CrossValidator;
use crate::cv::Scheme;
use crate::intervals::horizon::{ForwardErrors, HorizonGrowth};
use crate::intervals::scale::{Calibration, ResidualScaleModel, build_scale_schema};

/// Any regression learner, with prediction intervals that are wider where its errors are larger.
///
/// An interval covers about its confidence level's fraction of new rows from the training
/// distribution. That coverage is marginal, and not conditional on any one kind of row.
///
/// ```
/// use stacking::ndarray::{Array2, array};
/// use stacking::{Dataset, Intervals, Learner, Linear};
///
/// // The noise grows with x.
/// let x = Array2::from_shape_fn((2_000, 1), |(row, _)| row as f64);
/// let y = (0..2_000).map(|row| f64::from(row) * (1.0 + 0.1 * f64::from(row * row).sin()));
/// let model = Intervals::new(Linear::new()).fit(&Dataset::regression(x, y)?)?;
/// let ends = model.interval(array![[200.0], [1_800.0]], 0.9)?;
/// assert!(ends[[0, 0]] < 200.0 && 200.0 < ends[[0, 1]]);
/// assert!(ends[[1, 1]] - ends[[1, 0]] > 5.0 * (ends[[0, 1]] - ends[[0, 0]]));
/// # Ok::<(), stacking::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Intervals<L> {
    learner: L,
    scheme: Scheme,
}

impl<L: Learner> Intervals<L> {
    /// Takes residuals from the learner's [`held_out`](Trainer::held_out), or else from five folds.
    pub fn new(learner: L) -> Self {
        Self { learner, scheme: Scheme::ShortcutOrFolds(5) }
    }

    /// How the held-out residuals are made.
    pub fn scheme(self, scheme: Scheme) -> Self {
        Self { scheme, ..self }
    }
}

/// A prepared [`Intervals`].
pub struct IntervalTrainer<T> {
    trainer: T,
    scheme: Scheme,
    data: Data,
    progress: Progress,
}

impl<L: Learner> Learner for Intervals<L> {
    type Trainer = IntervalTrainer<L::Trainer>;

    fn prepare(&self, data: &Data, shared: &mut Shared) -> Result<Self::Trainer> {
        data.values("intervals")?;
        self.scheme.check(data)?;
        let (trainer, progress) = (self.learner.prepare(data, shared)?, shared.progress().clone());
        Ok(IntervalTrainer { trainer, scheme: self.scheme, data: data.clone(), progress })
    }
}

impl<T: Trainer> Trainer for IntervalTrainer<T> {
    type Model = IntervalModel;

    fn train(&self, sample: &Sample, seed: Seed) -> Result<IntervalModel> {
        let &Self { ref trainer, scheme, ref data, ref progress } = self;
        let model = trainer.train(sample, seed)?;
        let validator = CrossValidator { scheme, data, sample, seed, progress };
        let held_out = validator.held_out(trainer, Some(&model), seed)?;
        IntervalModel::calibrate(AnyModel::new(model), &held_out, data, sample, seed)
    }

    fn held_out(&self, fit: &Self::Model, sample: &Sample, seed: Seed) -> Result<Option<HeldOut>> {
        let wrong_model_error = || Error::other("the model comes from another learner");
        self.trainer.held_out(fit.model.downcast().ok_or_else(wrong_model_error)?, sample, seed)
    }

    fn holds_out_groups(&self) -> bool {
        self.trainer.holds_out_groups()
    }
}

/// A regression model that also gives [`Intervals`]. It scores and describes itself as that model.
#[derive(Debug, Clone)]
pub struct IntervalModel {
    model: AnyModel,
    scale_model: ResidualScaleModel,
    growth: Option<HorizonGrowth>,
    schema: Arc<Schema>,
}

impl IntervalModel {
    pub(crate) const KIND: &str = "intervals";
    pub(crate) const FORECAST_KIND: &str = "forecast-intervals";

    /// For a model whose held-out scores on its training data you have already.
    pub fn new(model: impl Model, held_out: &HeldOut, data: &Data, seed: Seed) -> Result<Self> {
        Self::calibrate(AnyModel::new(model), held_out, data, &data.sample(), seed)
    }

    fn calibrate(
        model: AnyModel,
        held_out: &HeldOut,
        data: &Data,
        sample: &Sample,
        seed: Seed,
    ) -> Result<Self> {
        held_out.check_shape(data)?;
        let forward = ForwardErrors::new(held_out, data, sample, data.values("intervals")?);
        let scale_model = ResidualScaleModel::fit(
            held_out.repeat(0),
            data,
            forward.as_ref(),
            seed.child(seed_stream::RESIDUAL_SCALE),
        )?;
        let growth = forward.and_then(|forward| forward.growth);
        Ok(Self { model, scale_model, growth, schema: data.schema().clone() })
    }

    /// For each row, the lower and the upper bound of its interval. Targets fall below and above it
    /// equally often. A `confidence_level` of 0.9 needs 19 held-out rows, and 0.99 needs 199; the
    /// maximum is 0.999.
    ///
    /// For a single row, [`Row::interval`](learner::Row::interval) needs no threads or allocation.
    pub fn interval(&self, x: impl Matrix, confidence_level: f64) -> Result<Array2<f64>> {
        let quantiles = self.scale_model.get_score_quantiles(confidence_level)?;
        Rows::map_blocks(&self.schema, x, 2, |rows, bounds| {
            self.write_bounds(rows, quantiles, bounds)
        })
    }

    /// Writes the two bounds of each row, given the two quantiles of the conformity scores.
    fn write_bounds(&self, rows: Rows<'_>, quantiles: [f64; 2], bounds: &mut [f64]) {
        scratch::with_buffer(2 * rows.len(), |buffer: &mut [f64]| {
            let (predictions, scales) = buffer.split_at_mut(rows.len());
            match rows.len() {
                1 => self.model.score_row(rows.row(0), predictions),
                _ => self.model.score_rows(rows, predictions),
            }
            self.scale_model.predict_scales(rows, predictions, scales);
            if let Some(growth) = &self.growth {
                for (scale, row) in scales.iter_mut().zip(rows.iter()) {
                    *scale *= growth.compute_error_factor(row);
                }
            }
            let estimates = predictions.iter().zip(scales);
            for (bounds, (prediction, scale)) in bounds.as_chunks_mut().0.iter_mut().zip(estimates)
            {
                *bounds = quantiles.map(|quantile| prediction + quantile * *scale);
            }
        });
    }

    /// The wrapped model.
    pub fn model(&self) -> &AnyModel {
        &self.model
    }

    pub(crate) fn restore(part: &Part, schema: &Arc<Schema>, kinds: &Kinds) -> Result<AnyModel> {
        let ([model, forest], None) = (&part.members[..], schema.classes()) else {
            return Err(Error::Damaged("the intervals do not match their model".into()));
        };
        let forest = kinds.restore(forest, &Arc::new(build_scale_schema(schema)?))?;
        let (calibration, growth): (Calibration, Option<HorizonGrowth>) = match &*part.kind {
            Self::KIND => (part.state()?, None),
            _ => part.state().map(|(calibration, growth)| (calibration, Some(growth)))?,
        };
        let is_valid = growth.is_none_or(|growth| growth.is_valid_for(schema.columns().len()));
        Error::check_intact(is_valid, "the time column of intervals does not match the schema")?;
        let (model, scale_model) =
            (kinds.restore(model, schema)?, ResidualScaleModel::restore(forest, calibration)?);
        Ok(AnyModel::new(Self { model, scale_model, growth, schema: schema.clone() }))
    }
}

impl Model for IntervalModel {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        self.model.score_row(row, scores);
    }
    fn score_row_interval(&self, row: &[f64], confidence_level: f64) -> Result<[f64; 2]> {
        let quantiles = self.scale_model.get_score_quantiles(confidence_level)?;
        let mut bounds = [0.0; 2];
        self.write_bounds(Rows::one(row), quantiles, &mut bounds);
        Ok(bounds)
    }

    fn prepare_single_row(&self) {
        self.model.prepare_single_row();
        self.scale_model.forest.prepare_single_row();
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&self.model)
    }

    fn to_part(&self) -> Result<Part> {
        let members = vec![self.model.to_part()?, self.scale_model.forest.to_part()?];
        match &self.growth {
            None => Part::new(Self::KIND, &self.scale_model.calibration, members),
            Some(growth) => {
                Part::new(Self::FORECAST_KIND, &(&self.scale_model.calibration, growth), members)
            }
        }
    }
}
