//! Type-erased learners and trainers, for lists of different learners.

use std::any::Any;
use std::sync::Arc;

use bootstrap::{Sample, Seed};

use crate::data::table::Data;
use crate::error::{Error, Result};
use crate::model::any_model::AnyModel;
use crate::train::learner::{Learner, Trainer};
use crate::train::shared::Shared;
use crate::validation::held_out::HeldOut;

type PrepareFn = dyn Fn(&Data, &mut Shared) -> Result<AnyTrainer> + Send + Sync;

/// A learner of any type.
#[derive(Clone)]
pub struct AnyLearner(Arc<PrepareFn>);

/// A prepared [`AnyLearner`].
pub struct AnyTrainer(Box<dyn Trainer<Model = AnyModel>>);

impl AnyLearner {
    /// Erases a learner's type.
    pub fn new(learner: impl Learner) -> Self {
        if let Some(erased) = (&learner as &dyn Any).downcast_ref::<Self>() {
            return erased.clone();
        }
        Self(Arc::new(move |data, shared| {
            Ok(AnyTrainer(Box::new(ErasedTrainer(learner.prepare(data, shared)?))))
        }))
    }
}

impl Learner for AnyLearner {
    type Trainer = AnyTrainer;

    fn prepare(&self, data: &Data, shared: &mut Shared) -> Result<AnyTrainer> {
        (self.0)(data, shared)
    }
}

impl Trainer for AnyTrainer {
    type Model = AnyModel;

    fn train(&self, sample: &Sample, seed: Seed) -> Result<AnyModel> {
        self.0.train(sample, seed)
    }

    fn held_out(&self, model: &AnyModel, sample: &Sample, seed: Seed) -> Result<Option<HeldOut>> {
        self.0.held_out(model, sample, seed)
    }

    fn holds_out_groups(&self) -> bool {
        self.0.holds_out_groups()
    }
}

struct ErasedTrainer<T>(T);

impl<T: Trainer> Trainer for ErasedTrainer<T> {
    type Model = AnyModel;

    fn train(&self, sample: &Sample, seed: Seed) -> Result<AnyModel> {
        self.0.train(sample, seed).map(AnyModel::new)
    }

    fn held_out(&self, model: &AnyModel, sample: &Sample, seed: Seed) -> Result<Option<HeldOut>> {
        let wrong_model_error = || Error::other("the model comes from another learner");
        self.0.held_out(model.downcast().ok_or_else(wrong_model_error)?, sample, seed)
    }

    fn holds_out_groups(&self) -> bool {
        self.0.holds_out_groups()
    }
}
