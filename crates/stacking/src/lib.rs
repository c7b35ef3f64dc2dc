//! Stacking: a blend of different learners, with weights fitted to their held-out predictions.
//!
//! ```
//! use stacking::{Constant, Dataset, Learner, Linear, Stacking, laws};
//!
//! let data = Dataset::from(laws::table(200, None, 1)?);
//! let stack = Stacking::new().member("linear", Linear::new()).member("mean", Constant).fit(&data)?;
//! assert!(stack.members()[0].weight > 0.9);
//! println!("{stack}");
//! # Ok::<(), stacking::Error>(())
//! ```
//!
//! Weights that are fitted to training predictions go to whichever member overfits most. So each
//! member first scores every row out of fold, by a [`Scheme`]; the weights minimize the squared
//! error of those scores over the [`simplex`]; and the [`Stack`] blends the members as fitted to
//! all rows. [`cross_validate`] gives such scores for any learner, and [`Intervals`] turns them
//! into prediction intervals.

mod cross_fit;
mod cross_validate;
mod cv;
mod intervals;
mod member;
mod out_of_fold;
pub mod simplex;
mod stack;
mod stacking;
mod weighting;

use std::path::Path;

pub use baseline::{
    Clamped, ClampedModel, ClampedTrainer, Constant, ConstantModel, ConstantTrainer, Linear,
    LinearModel, LinearTrainer, Logistic, LogisticTrainer, Neighbours, NeighboursModel,
    NeighboursTrainer, Subset, SubsetModel, SubsetTrainer, Subspace, SubspaceTrainer,
};
pub use ensemble::{
    Bagged, Bagging, BaggingTrainer, Cart, CartTrainer, ClassWeight, Condition, Criterion,
    CurvePoint, Growing, MaxFeatures, Pruning, PruningStep, QuantileForest, QuantileModel,
    QuantileTrainer, Shard, Splitter, Tree, ValidatedStep, Voted, Voting, vote,
};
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

pub use crate::cross_validate::{
    cross_validate, cross_validate_by_refits, cross_validate_prepared,
};
pub use crate::cv::Scheme;
pub use crate::intervals::{IntervalModel, IntervalTrainer, Intervals};
pub use crate::member::{Member, Timing};
pub use crate::stack::Stack;
pub use crate::stacking::{Nested, Stacking, StackingTrainer};
pub use crate::weighting::{Loss, Weighting};

/// Every built-in kind of model.
pub fn kinds() -> file::Kinds {
    ensemble::kinds()
        .and(baseline::kinds())
        .with(Stack::KIND, Stack::restore)
        .with(IntervalModel::KIND, IntervalModel::restore)
        .with(IntervalModel::FORECAST_KIND, IntervalModel::restore)
}

/// Reads a file that holds any built-in model.
pub fn load(path: impl AsRef<Path>) -> Result<Loaded> {
    kinds().load(path)
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/stacking.md")]
struct Manual;
