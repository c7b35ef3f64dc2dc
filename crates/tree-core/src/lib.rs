//! The decision tree model, apart from any training algorithm.
//!
//! A learner makes a [`Tree`] with a [`TreeBuilder`], which checks it once, so that prediction can
//! traverse it without bounds checks. [`predict_leaves`] passes the leaves of many trees to a
//! [`LeafSink`]: a forest averages them, and a gradient booster sums them. [`NodeView`] reads the nodes.
//!
//! ```
//! use std::sync::Arc;
//!
//! use learner::{Column, ColumnKind, Model, Schema};
//! use tree_core::{LeafKind, SplitRule, TreeBuilder};
//!
//! let age = Column { name: "age".into(), kind: ColumnKind::Numeric };
//! let schema = Arc::new(Schema::new(vec![age], "mass".into(), None)?);
//! let mut builder = TreeBuilder::new(&schema, LeafKind::Scalar)?;
//! let rule = SplitRule::Threshold { column: 0, threshold: 3.0, missing_left: false };
//! let [left, right] = builder.split_leaf(TreeBuilder::ROOT, &rule)?;
//! builder.set_leaf_value(left, 40.0)?;
//! builder.set_leaf_value(right, 190.0)?;
//! let tree = builder.finish()?;
//!
//! let mut scores = [0.0];
//! tree.score_row(&[5.0], &mut scores);
//! assert_eq!(scores, [190.0]);
//! assert_eq!(tree.root().split_rule(), Some(rule));
//! # Ok::<(), learner::Error>(())
//! ```
//!
//! [`ranks`], [`sort`] and [`memory`] hold the data structures that tree learners share.

mod export;
mod inspect;
pub mod memory;
mod model;
mod predict;
pub mod ranks;
mod serialize;
pub mod sort;
mod structure;
mod tree;

pub use crate::inspect::condition::Condition;
pub use crate::predict::batch::{predict_leaves, predict_leaves_at_level};
pub use crate::predict::single_row::SingleRowPredictor;
pub use crate::predict::sink::LeafSink;
pub use crate::structure::builder::TreeBuilder;
pub use crate::structure::leaf::{LeafKind, LeafPayload, as_scalars};
pub use crate::structure::merge::{Subtree, merge_subtrees};
pub use crate::structure::node::{Node, check_column_count, from_ordered_bits, to_ordered_bits};
pub use crate::structure::reorder::NodeReorderer;
pub use crate::structure::rule::{SplitRule, threshold_between};
pub use crate::structure::storage::TreeStructure;
pub use crate::structure::view::NodeView;
pub use crate::tree::Tree;
