//! Simple learners, as members of stacks and as baselines for other models.
//!
//! - [`Linear`]: least squares and ridge for regression, discriminant analysis for classification.
//! - [`Logistic`]: penalized logistic regression, for any number of classes.
//! - [`Neighbours`]: k-nearest neighbours.
//! - [`Constant`]: the mean target, or the class frequencies.
//! - [`Clamped`]: any learner, with bounds on its extrapolation.
//! - [`Subset`]: any learner, on some of the columns.
//! - [`Subspace`]: the same, with the columns drawn at random.
//!
//! `Linear`, `Neighbours` and `Constant` give exact leave-one-out scores through
//! [`Trainer::held_out`] without refitting, which makes them cheap members of a stack. `Logistic`
//! uses folds.

mod clamped;
mod constant;
mod linear;
mod neighbours;
mod scaler;
mod subset;
mod subspace;
mod target_stats;

use std::path::Path;

pub use learner::{
    AnyLearner, AnyModel, AnyTask, AnyTrainer, Cell, Classes, Column, ColumnKind, ColumnProfile,
    Data, Dataset, DateOrder, Dependence, Description, Error, Fact, Fitted, Float, FnLearner,
    FnTrainer, Folds, HeldOut, HeldOutKind, Importance, InBagMasks, Influence, Learner, Levels,
    Loaded, Matrix, Model, ModelOf, ParsedDate, Prediction, Progress, Regression, Result, Row,
    RowScorer, Rows, Sample, Schema, Seed, Shared, Tally, Target, Task, TextFormat, Trainer,
    TrainingProfile, ValueRange, Vote, bootstrap, escape, file, from_fn, importance, laws, metrics,
    ndarray, numeric, output_file, parallel, relative_weights, scratch, text, top_class,
    weighted_mean,
};

pub use crate::clamped::{Clamped, ClampedModel, ClampedTrainer};
pub use crate::constant::{Constant, ConstantModel, ConstantTrainer};
pub use crate::linear::{Linear, LinearModel, LinearTrainer, Logistic, LogisticTrainer};
pub use crate::neighbours::{Neighbours, NeighboursModel, NeighboursTrainer};
pub use crate::subset::{Subset, SubsetModel, SubsetTrainer};
pub use crate::subspace::{Subspace, SubspaceTrainer};

/// The kinds of model that this crate can load.
pub fn kinds() -> file::Kinds {
    file::Kinds::new()
        .with(ConstantModel::KIND, ConstantModel::restore)
        .with(LinearModel::KIND, LinearModel::restore)
        .with(NeighboursModel::KIND, NeighboursModel::restore)
        .with(ClampedModel::<AnyModel>::KIND, ClampedModel::restore)
        .with(SubsetModel::<AnyModel>::KIND, SubsetModel::restore)
}

/// Reads a file that holds one of this crate's models.
pub fn load(path: impl AsRef<Path>) -> Result<Loaded> {
    kinds().load(path)
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/learners.md")]
struct Manual;
