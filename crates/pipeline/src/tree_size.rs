//! The size of one tree, from which the size of a forest is estimated.

use stacking::{Data, Dataset, Learner, Model, Tree};

use crate::config::learner_spec::LearnerSpec;
use crate::error::Result;

/// A serialized leaf and its split, with a value or with a single class.
pub(crate) const SERIALIZED_VALUE_LEAF_BYTES: f64 = 19.0;
const SERIALIZED_CLASS_LEAF_BYTES: f64 = 12.0;
/// An upper bound on the fraction of distinct rows in a sample of the default size.
const DISTINCT_ROW_FRACTION: f64 = 0.64;

/// The size of one tree of a member.
pub(crate) struct TreeSize {
    pub leaf_count: f64,
    pub serialized_bytes: f64,
}

impl TreeSize {
    /// Fits one tree.
    pub fn measure(member: &LearnerSpec, data: &Data) -> Result<Self> {
        let dataset = Dataset::from(data.clone());
        let tree = match member.kind.is_bagged() {
            true => member.to_bagging().size(1).fit(&dataset)?.members()[0].clone(),
            false => Tree::clone(&*member.to_cart().fit(&dataset)?),
        };
        let serialized_bytes = tree.to_part()?.state.len() as f64;
        Ok(Self { leaf_count: tree.leaves() as f64, serialized_bytes })
    }

    /// The largest tree that the hyperparameters allow.
    pub fn bound(member: &LearnerSpec, data: &Data) -> Self {
        let (tree, bagging) = (&member.params.tree, member.params.bagging);
        let has_default_sample = member.kind.is_bagged() && bagging.max_samples.is_none();
        let row_count = data.rows() as f64;
        let distinct_count =
            row_count * if has_default_sample { DISTINCT_ROW_FRACTION } else { 1.0 };
        let leaf_count = distinct_count
            .min(row_count / tree.min_samples_leaf.unwrap_or(1) as f64)
            .min(tree.max_depth.map_or(f64::INFINITY, |depth| (depth as f64).exp2()))
            .min(tree.max_leaf_nodes.map_or(f64::INFINITY, |count| count as f64));
        let serialized_bytes = match data.schema().classes() {
            None => SERIALIZED_VALUE_LEAF_BYTES * leaf_count,
            Some(classes) => {
                let fraction_count = distinct_count.min(leaf_count * classes.len() as f64);
                SERIALIZED_CLASS_LEAF_BYTES * (leaf_count + fraction_count)
            }
        };
        Self { leaf_count, serialized_bytes }
    }
}
