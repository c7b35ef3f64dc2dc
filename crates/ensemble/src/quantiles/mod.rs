//! Quantile regression forests (Meinshausen, 2006).

mod leaves;
mod select;

use std::sync::Arc;

use learner::file::Part;
use learner::ndarray::Array2;
use learner::{
    AnyModel, Data, Description, Error, HeldOut, Learner, Matrix, Model, Result, Rows, Sample,
    Schema, Seed, Shared, Trainer,
};
use tree::{Cart, CartTrainer, Tree};

use crate::bagged::Bagged;
use crate::bagging::{Bagging, BaggingTrainer};
use crate::quantiles::leaves::LeafTargets;

/// A regression forest that keeps the targets in each leaf, and so predicts quantiles besides
/// means.
///
/// Every tree has equal weight, which it distributes over the training rows in the new row's leaf
/// in proportion to their weights. No target is sampled or dropped.
///
/// ```
/// use ensemble::ndarray::{Array2, array};
/// use ensemble::{Dataset, Learner, QuantileForest};
///
/// let x = Array2::from_shape_fn((1_000, 1), |(row, _)| (row % 2) as f64);
/// let y = (0..1_000).map(|row| if row % 2 == 0 { 7.0 } else { f64::from(row) });
/// let model = QuantileForest::new().fit(&Dataset::regression(x, y)?)?;
/// let quantiles = model.quantiles(array![[0.0], [1.0]], &[0.1, 0.9])?;
/// assert_eq!(quantiles, array![[7.0, 7.0], [99.0, 899.0]]);
/// # Ok::<(), ensemble::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct QuantileForest(Bagging<Cart>);

impl QuantileForest {
    /// The leaf size of [`new`](Self::new). Smaller leaves give quantiles that are too close
    /// together.
    pub const DEFAULT_MIN_SAMPLES_LEAF: usize = 5;

    /// A random forest of 100 trees, with at least five rows in a leaf.
    pub fn new() -> Self {
        Self(Bagging::forest().min_samples_leaf(Self::DEFAULT_MIN_SAMPLES_LEAF))
    }

    /// Any bagged trees.
    pub fn of(forest: Bagging<Cart>) -> Self {
        Self(forest)
    }
}

impl Default for QuantileForest {
    fn default() -> Self {
        Self::new()
    }
}

/// A prepared [`QuantileForest`].
pub struct QuantileTrainer {
    forest: BaggingTrainer<CartTrainer>,
    data: Data,
}

impl Learner for QuantileForest {
    type Trainer = QuantileTrainer;

    fn prepare(&self, data: &Data, shared: &mut Shared) -> Result<QuantileTrainer> {
        data.values("quantiles")?;
        Ok(QuantileTrainer { forest: self.0.prepare(data, shared)?, data: data.clone() })
    }
}

impl Trainer for QuantileTrainer {
    type Model = QuantileModel;

    fn train(&self, sample: &Sample, seed: Seed) -> Result<QuantileModel> {
        let forest = self.forest.train(sample, seed)?;
        let targets =
            LeafTargets::new(forest.members(), &self.data, self.data.values("quantiles")?, sample);
        Ok(QuantileModel { forest, targets: Arc::new(targets) })
    }

    fn held_out(&self, fit: &Self::Model, sample: &Sample, seed: Seed) -> Result<Option<HeldOut>> {
        self.forest.held_out(&fit.forest, sample, seed)
    }

    fn holds_out_groups(&self) -> bool {
        self.forest.holds_out_groups()
    }
}

/// What a [`QuantileForest`] fits. Its scores are the forest's means.
#[derive(Debug, Clone)]
pub struct QuantileModel {
    forest: Bagged<Tree>,
    targets: Arc<LeafTargets>,
}

impl QuantileModel {
    pub(crate) const KIND: &str = "quantiles";

    /// For each row, a column for each of `probabilities`, from 0 to 1: the smallest training
    /// target at which the cumulative weight reaches that fraction.
    pub fn quantiles(&self, x: impl Matrix, probabilities: &[f64]) -> Result<Array2<f64>> {
        if let Some(probability) =
            probabilities.iter().find(|probability| !(0.0..=1.0).contains(*probability))
        {
            return Err(Error::invalid("a quantile's probability", probability, "from 0 to 1"));
        }
        Rows::map_blocks(self.forest.schema(), x, probabilities.len(), |rows, quantiles| {
            self.targets.quantiles(self.forest.members(), rows, probabilities, quantiles);
        })
    }

    /// The trees.
    pub fn forest(&self) -> &Bagged<Tree> {
        &self.forest
    }

    pub(crate) fn restore(part: &Part, schema: &Arc<Schema>) -> Result<AnyModel> {
        let forest = Bagged::restore(part.only_member()?, schema, &Tree::restore)?;
        let targets: Arc<LeafTargets> = part.state()?;
        let is_valid = schema.classes().is_none() && targets.is_valid_for(forest.members());
        Error::check_intact(is_valid, "a quantile forest's targets do not match its trees")?;
        Ok(AnyModel::new(Self { forest, targets }))
    }
}

impl Model for QuantileModel {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        self.forest.score_row(row, scores);
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&self.forest)
    }

    fn describe(&self) -> Description {
        Description { members: vec![self.forest.describe()], ..Description::new(Self::KIND) }
    }

    fn to_part(&self) -> Result<Part> {
        Part::new(Self::KIND, &self.targets, vec![self.forest.to_part()?])
    }
}
