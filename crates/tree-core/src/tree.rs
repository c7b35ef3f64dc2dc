//! The fitted tree and its accessors.

use std::sync::{Arc, OnceLock};

use learner::Schema;

use crate::structure::leaf::LeafKind;
use crate::structure::storage::TreeStructure;
use crate::structure::view::NodeView;

/// A fitted decision tree. Its [`LeafKind`] says what a leaf holds.
///
/// As a [`Model`](learner::Model) it predicts its leaf's value or class probabilities. A tree with
/// scalar leaves under a classification schema, such as one term of a boosted classifier, has no
/// probabilities of its own: it scores NaN, and [`predict_leaves`](crate::predict_leaves) gives its values.
#[derive(Debug, Clone)]
pub struct Tree {
    /// Satisfies `check_structure` for `schema`. Unchecked traversal relies on that.
    structure: TreeStructure,
    schema: Arc<Schema>,
    /// For each node, the number of leaves before it in preorder.
    leaf_indices: OnceLock<Box<[u32]>>,
}

impl Tree {
    /// Only `TreeBuilder` calls this, for a valid structure.
    pub(crate) fn new(structure: TreeStructure, schema: Arc<Schema>) -> Self {
        Self { structure, schema, leaf_indices: OnceLock::new() }
    }

    /// The number of leaves.
    pub fn leaves(&self) -> usize {
        self.structure.nodes.len().div_ceil(2)
    }

    /// The number of splits on the longest path from the root to a leaf.
    pub fn depth(&self) -> usize {
        self.structure.depth
    }

    /// The index of the column that the root splits on, unless the root is a leaf.
    pub fn root_column(&self) -> Option<usize> {
        self.structure.split_rule(0).map(|rule| rule.column())
    }

    /// What the leaves hold.
    #[inline]
    pub fn leaf_kind(&self) -> LeafKind {
        self.structure.leaf_kind
    }

    /// A read-only view of the root, from which all nodes can be reached.
    pub fn root(&self) -> NodeView<'_> {
        NodeView::root(&self.structure)
    }

    /// The packed nodes, for code that visits them by index.
    #[inline(always)]
    pub fn structure(&self) -> &TreeStructure {
        &self.structure
    }

    /// The columns and the target that the tree was built for.
    #[inline]
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Whether the leaves hold predictions of the schema's target, and not raw margins.
    #[inline]
    pub(crate) fn predicts_target(&self) -> bool {
        self.leaf_kind() == LeafKind::for_schema(&self.schema)
    }

    /// Maps a leaf's node index to its index among the leaves, from left to right.
    pub(crate) fn leaf_indices(&self) -> &[u32] {
        self.leaf_indices.get_or_init(|| {
            let (mut indices, mut leaf_count) = (vec![0; self.structure.nodes.len()], 0);
            for (node_index, _) in self.structure.preorder() {
                indices[node_index] = leaf_count;
                leaf_count += u32::from(self.structure.is_leaf(node_index));
            }
            indices.into()
        })
    }
}
