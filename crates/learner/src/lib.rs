//! What the bagstack crates share: data, three small traits, metrics and the model file.
//!
//! Users rarely depend on this crate, since `tree`, `ensemble` and `stacking` re-export it.
//!
//! - A [`Learner`] holds hyperparameters. It prepares, once, what all fits on a dataset can share.
//! - A [`Trainer`] is a prepared learner. It fits any [`Sample`] of the rows, from any thread.
//! - A [`Model`] gives each row its scores: one value in regression, or a probability for every
//!   class in classification.
//!
//! Labels are encoded once, in a [`Dataset`], and decoded once, in [`Fitted`]. Nothing between the
//! two is generic over the label or float type, so any learner can be bagged and stacked with any
//! other.
//!
//! ```
//! use learner::ndarray::array;
//! use learner::{Data, Dataset, Learner, Model, Sample, Target, from_fn};
//!
//! /// Predicts the largest target that it has seen.
//! struct Largest(f64);
//!
//! impl Model for Largest {
//!     fn score_row(&self, _row: &[f64], scores: &mut [f64]) {
//!         scores[0] = self.0;
//!     }
//! }
//!
//! let largest = from_fn(|data: &Data, sample: &Sample, _seed| match data.target() {
//!     Target::Values(y) => Ok(Largest(sample.rows().map(|(row, _)| y[row]).fold(f64::MIN, f64::max))),
//!     Target::Classes(_) => Err(learner::Error::other("the largest class means nothing")),
//! });
//! let data = Dataset::regression(array![[1.0], [2.0]], [5.0, 7.0])?;
//! assert_eq!(largest.fit(&data)?.predict(&array![[0.0]])?, [7.0]);
//! # Ok::<(), learner::Error>(())
//! ```

mod data;
mod error;
pub mod escape;
pub mod file;
mod fitted;
mod inspect;
pub mod laws;
pub mod metrics;
mod model;
pub mod numeric;
pub mod output_file;
pub mod parallel;
mod progress;
mod schema;
pub mod seed_stream;
mod train;
mod validation;

pub use bootstrap::{self, Sample, Seed};
pub use ndarray;

pub use crate::data::dataset::Dataset;
pub use crate::data::matrix::{Float, Matrix};
pub use crate::data::row_block::Rows;
pub use crate::data::table::Data;
pub use crate::data::target::Target;
pub use crate::data::task::{AnyTask, Classes, Prediction, Regression, Task, top_class};
pub use crate::data::weights::relative_weights;
pub use crate::error::{Error, Result};
pub use crate::fitted::cell::Cell;
pub use crate::fitted::fitted_model::{Fitted, Loaded};
pub use crate::fitted::importance;
pub use crate::fitted::row::Row;
pub use crate::inspect::dependence::Dependence;
pub use crate::inspect::permutation::Importance;
pub use crate::model::accumulator::{InBagMasks, RowScorer, Tally, Vote};
pub use crate::model::any_model::AnyModel;
pub use crate::model::description::{Description, Fact};
pub use crate::model::interface::Model;
pub use crate::numeric::scratch;
pub use crate::numeric::weighted_mean::weighted_mean;
pub use crate::progress::Progress;
pub use crate::schema::column::{Column, ColumnKind};
pub use crate::schema::date::{DateOrder, ParsedDate};
pub use crate::schema::definition::Schema;
pub use crate::schema::levels::Levels;
pub use crate::schema::profile::{ColumnProfile, TrainingProfile, ValueRange};
pub use crate::schema::text;
pub use crate::schema::text_format::TextFormat;
pub use crate::train::any_learner::{AnyLearner, AnyTrainer};
pub use crate::train::from_fn::{FnLearner, FnTrainer, from_fn};
pub use crate::train::learner::{Learner, ModelOf, Trainer};
pub use crate::train::shared::Shared;
pub use crate::validation::folds::Folds;
pub use crate::validation::held_out::{HeldOut, HeldOutKind, Influence};
pub use crate::validation::splits::CvSplits;
