//! Learners defined by a function.

use std::sync::Arc;

use bootstrap::{Sample, Seed};

use crate::data::table::Data;
use crate::error::Result;
use crate::model::interface::Model;
use crate::train::learner::{Learner, Trainer};
use crate::train::shared::Shared;

/// Creates a learner from a function that fits a sample. The [crate's page](crate) has an example.
pub fn from_fn<M, F>(train: F) -> FnLearner<F>
where
    M: Model,
    F: Fn(&Data, &Sample, Seed) -> Result<M> + Send + Sync + 'static,
{
    FnLearner(Arc::new(train))
}

/// See [`from_fn`].
pub struct FnLearner<F>(Arc<F>);

/// A prepared [`FnLearner`].
pub struct FnTrainer<F> {
    train: Arc<F>,
    data: Data,
}

impl<F> Clone for FnLearner<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F: Send + Sync + 'static> Learner for FnLearner<F>
where
    FnTrainer<F>: Trainer,
{
    type Trainer = FnTrainer<F>;

    fn prepare(&self, data: &Data, _: &mut Shared) -> Result<FnTrainer<F>> {
        Ok(FnTrainer { train: self.0.clone(), data: data.clone() })
    }
}

impl<M, F> Trainer for FnTrainer<F>
where
    M: Model,
    F: Fn(&Data, &Sample, Seed) -> Result<M> + Send + Sync + 'static,
{
    type Model = M;

    fn train(&self, sample: &Sample, seed: Seed) -> Result<M> {
        self.data.check_sample(sample)?;
        (self.train)(&self.data, sample, seed)
    }
}
