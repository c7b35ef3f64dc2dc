//! Bagging of any learner, random forests, and out-of-bag scores.
//!
//! ```
//! use ensemble::metrics::Metric;
//! use ensemble::ndarray::{Array2, array};
//! use ensemble::{Bagging, Dataset};
//!
//! let x = Array2::from_shape_fn((100, 1), |(row, _)| row as f64);
//! let data = Dataset::classification(x, (0..100).map(|row| if row < 50 { "low" } else { "high" }))?;
//! let (forest, held_out) = Bagging::forest().fit_out_of_bag(&data, 42)?;
//! assert_eq!(forest.predict(&array![[3.0], [97.0]])?, ["low", "high"]);
//! assert!(held_out.metrics(&data).get(Metric::Accuracy) > Some(0.95));
//! # Ok::<(), ensemble::Error>(())
//! ```
//!
//! A forest is [`Bagging`] of a [`Cart`]. The learner is prepared once for all members, and a
//! member's bag is a count for each row, so no data are copied. Bags are derived from the seed:
//! out-of-bag scoring draws them again, and the model is the same with or without those scores.
//!
//! - [`Growing`] adds members, and gives the out-of-bag curve and the importance of columns.
//! - [`Shard`]s are fitted separately, and merge into the model of one fit.
//! - [`QuantileForest`] predicts quantiles.
//! - [`Voting`] combines fitted models of any kinds, and the [`vote`] module counts votes of any
//!   origin.
//!
//! This crate re-exports the interfaces of `tree` and `learner`.

mod bagged;
mod bagging;
mod early_exit;
mod forest;
mod load;
mod oob_curve;
mod out_of_bag;
mod quantiles;
mod sampling;
mod shard;
pub mod vote;
mod voting;
mod warm_start;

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
pub use tree::{
    Cart, CartTrainer, ClassWeight, Condition, Criterion, MaxFeatures, Pruning, PruningStep,
    Splitter, Tree, ValidatedStep,
};

pub use crate::bagged::Bagged;
pub use crate::bagging::{Bagging, BaggingTrainer};
pub use crate::load::{kinds, load};
pub use crate::oob_curve::CurvePoint;
pub use crate::quantiles::{QuantileForest, QuantileModel, QuantileTrainer};
pub use crate::shard::Shard;
pub use crate::voting::{Voted, Voting};
pub use crate::warm_start::Growing;
