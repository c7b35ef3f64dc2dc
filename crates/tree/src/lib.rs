//! Exact CART trees for regression and classification (Breiman, Friedman, Olshen and Stone, 1984).
//!
//! ```
//! use tree::ndarray::array;
//! use tree::{Cart, Dataset, Learner};
//!
//! let x = array![[1.0, 0.0], [2.0, f64::NAN], [8.0, 1.0], [9.0, 0.0]];
//! let data = Dataset::classification(x, ["small", "small", "large", "large"])?;
//! let tree = Cart::new().max_depth(4).fit(&data.with_names(["size", "flag"])?)?;
//! assert_eq!(tree.predict(array![[4.9, 1.0], [5.1, 1.0]])?, ["small", "large"]);
//! assert_eq!(tree.to_string(), "tree: leaves 2, depth 1");
//! # Ok::<(), tree::Error>(())
//! ```
//!
//! Every split is the best of all thresholds of the sampled columns. Columns are ranked once and never
//! binned: the speed comes from proving that most thresholds cannot be best, not from skipping them. Row
//! weights, missing values and categories need no encoding.
//!
//! This crate trains. The fitted [`Tree`], with prediction and inspection, is defined in [`tree_core`].

mod build;
mod categorical;
mod context;
mod criterion;
mod fast_paths;
mod leave_one_out;
mod node_stats;
mod params;
mod partition;
mod prune;
#[cfg(test)]
mod reference_tests;
mod seeds;
mod split;
mod trainer;

pub use learner::{
    AnyLearner, AnyModel, AnyTask, AnyTrainer, Cell, Classes, Column, ColumnKind, ColumnProfile,
    CvSplits, Data, Dataset, DateOrder, Dependence, Description, Error, Fact, Fitted, Float,
    FnLearner, FnTrainer, Folds, HeldOut, HeldOutKind, Importance, InBagMasks, Influence, Learner,
    Levels, Loaded, Matrix, Model, ModelOf, ParsedDate, Prediction, Progress, Regression, Result,
    Row, RowScorer, Rows, Sample, Schema, Seed, Shared, Tally, Target, Task, TextFormat, Trainer,
    TrainingProfile, ValueRange, Vote, bootstrap, escape, file, from_fn, importance, laws, metrics,
    ndarray, numeric, output_file, parallel, relative_weights, scratch, seed_stream, text,
    top_class, weighted_mean,
};
pub use tree_core::{Condition, LeafKind, NodeView, SplitRule, Tree};

pub use crate::params::cart::Cart;
pub use crate::params::enums::{ClassWeight, Criterion, MaxFeatures, Pruning, Splitter};
pub use crate::prune::path::{PruningStep, ValidatedStep};
pub use crate::trainer::CartTrainer;

/// The kinds of model that this crate restores from a file.
pub fn kinds() -> file::Kinds {
    let restore: file::Restore = |part, schema, _| Tree::restore(part, schema).map(AnyModel::new);
    file::Kinds::new().with(Tree::KIND, restore)
}

/// Reads a tree from a model file.
pub fn load(path: impl AsRef<std::path::Path>) -> Result<Loaded> {
    kinds().load(path)
}
