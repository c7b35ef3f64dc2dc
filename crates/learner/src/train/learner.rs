//! The traits of learners and trainers.

use bootstrap::{Sample, Seed};

use crate::data::dataset::Dataset;
use crate::data::table::Data;
use crate::data::task::Task;
use crate::error::Result;
use crate::fitted::fitted_model::Fitted;
use crate::model::interface::Model;
use crate::train::shared::Shared;
use crate::validation::held_out::HeldOut;

/// The model that a learner fits.
pub type ModelOf<L> = <<L as Learner>::Trainer as Trainer>::Model;

/// The hyperparameters of a learning algorithm.
///
/// A learner with nothing to prepare is shorter to write with [`from_fn`](crate::from_fn).
///
/// ```
/// use learner::{Data, Learner, Model, Result, Sample, Seed, Shared, Trainer, laws};
///
/// struct Mean;
/// struct MeanTrainer(Data);
/// struct MeanModel(f64);
///
/// impl Learner for Mean {
///     type Trainer = MeanTrainer;
///
///     fn prepare(&self, data: &Data, _: &mut Shared) -> Result<MeanTrainer> {
///         Ok(MeanTrainer(data.clone()))
///     }
/// }
///
/// impl Trainer for MeanTrainer {
///     type Model = MeanModel;
///
///     fn train(&self, sample: &Sample, _: Seed) -> Result<MeanModel> {
///         let (y, rows) = (self.0.values("a mean")?, self.0.weighted_rows(sample));
///         let total: f64 = rows.clone().map(|(_, weight)| weight).sum();
///         Ok(MeanModel(rows.map(|(row, weight)| y[row] * weight / total).sum()))
///     }
/// }
///
/// impl Model for MeanModel {
///     fn score_row(&self, _: &[f64], scores: &mut [f64]) {
///         scores[0] = self.0;
///     }
/// }
///
/// laws::check_all(&Mean, &laws::table(50, None, 1)?)?;
/// # Ok::<(), learner::Error>(())
/// ```
pub trait Learner: Send + Sync + 'static {
    /// This learner, prepared for one dataset.
    type Trainer: Trainer;

    /// Validates the settings, and computes once what all fits on `data` can share.
    ///
    /// Nothing derived from the targets may be kept, or held-out rows would leak into a fit.
    fn prepare(&self, data: &Data, shared: &mut Shared) -> Result<Self::Trainer>;

    /// Fits all rows, with seed 0.
    fn fit<T: Task>(&self, data: &Dataset<T>) -> Result<Fitted<ModelOf<Self>, T>> {
        self.fit_seeded(data, 0)
    }

    /// Fits all rows. The same seed gives the same bits on any number of threads.
    fn fit_seeded<T: Task>(
        &self,
        data: &Dataset<T>,
        seed: u64,
    ) -> Result<Fitted<ModelOf<Self>, T>> {
        let trainer = self.prepare(data, &mut Shared::new())?;
        Ok(Fitted::new(trainer.train(&data.sample(), seed.into())?, data))
    }
}

/// A learner that is prepared for one dataset. [`Learner`] has an example.
pub trait Trainer: Send + Sync + 'static {
    /// The type of the fitted model.
    type Model: Model;

    /// Fits a multiset of the rows. All randomness must come from `seed`.
    fn train(&self, sample: &Sample, seed: Seed) -> Result<Self::Model>;

    /// Scores each row of the sample as a model that never saw it would, if there is a cheaper way
    /// than refitting. `model` is what [`train`](Self::train) gave for this sample and seed.
    fn held_out(
        &self,
        model: &Self::Model,
        sample: &Sample,
        seed: Seed,
    ) -> Result<Option<HeldOut>> {
        let _ = (model, sample, seed);
        Ok(None)
    }

    /// Whether [`held_out`](Self::held_out) holds out a row's entire [group](Data::groups). If not,
    /// cross-validation of data with groups refits instead.
    fn holds_out_groups(&self) -> bool {
        false
    }
}
