//! The node array and its side tables.

use simd::set_bits;

use super::leaf::{ClassProbability, LeafKind, LeafPayload};
use super::node::{MAX_BITSET_CATEGORIES, Node, from_ordered_bits};
use super::rule::SplitRule;

/// The packed nodes of a tree, read by index. Node 0 is the root, and children follow their parent.
///
/// Methods panic on an index or payload that does not belong to this tree.
#[derive(Debug, Clone)]
pub struct TreeStructure {
    pub(crate) nodes: Vec<Node>,
    /// The class probabilities of impure [`LeafKind::ClassDistribution`] leaves.
    pub(crate) probabilities: Vec<ClassProbability>,
    /// For each sparse category set: its length, `default_left`, and its sorted categories.
    pub(super) sparse_sets: Vec<u32>,
    pub(crate) column_count: usize,
    pub(crate) leaf_kind: LeafKind,
    pub(crate) depth: usize,
    pub(crate) has_categorical_splits: bool,
}

impl TreeStructure {
    /// All nodes. Their order can depend on the number of threads that grew the tree.
    #[inline(always)]
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// What the leaves hold.
    #[inline(always)]
    pub fn leaf_kind(&self) -> LeafKind {
        self.leaf_kind
    }

    /// Whether a node is a leaf.
    #[inline(always)]
    pub fn is_leaf(&self, node_index: usize) -> bool {
        self.nodes[node_index].left_child() == node_index
    }

    /// The internal nodes with their indices, parents before children.
    pub fn splits(&self) -> impl DoubleEndedIterator<Item = (usize, Node)> + Clone {
        self.nodes.iter().copied().enumerate().filter(|&(index, node)| node.left_child() != index)
    }

    /// The index and depth of each node, in preorder.
    pub fn preorder(&self) -> impl Iterator<Item = (usize, usize)> {
        let mut pending = vec![(0, 0)];
        std::iter::from_fn(move || {
            let (node_index, depth) = pending.pop()?;
            let left = self.nodes[node_index].left_child();
            if left != node_index {
                pending.extend([(left + 1, depth + 1), (left, depth + 1)]);
            }
            Some((node_index, depth))
        })
    }

    /// A node's unpacked rule, or `None` for a leaf.
    #[inline]
    pub fn split_rule(&self, node_index: usize) -> Option<SplitRule> {
        let node = self.nodes[node_index];
        let column = node.column();
        if self.is_leaf(node_index) {
            None
        } else if node.has_sparse_set() {
            let (categories, default_left) = self.sparse_set(node);
            Some(SplitRule::Categorical { column, categories: categories.to_vec(), default_left })
        } else if node.is_categorical() {
            // A set bit sends its category right. The last bit stands for unknown values.
            let default_left = node.payload >> MAX_BITSET_CATEGORIES == 0;
            let bits = if default_left { node.payload } else { !node.payload };
            let categories = set_bits(bits).map(|category| category as u32).collect();
            Some(SplitRule::Categorical { column, categories, default_left })
        } else {
            let threshold = from_ordered_bits(node.payload);
            Some(SplitRule::Threshold { column, threshold, missing_left: node.missing_left() })
        }
    }

    /// [`SplitRule::goes_left`] for an internal node, without unpacking it.
    #[inline(always)]
    pub fn goes_left(&self, node: Node, value: f64) -> bool {
        if !node.is_categorical() {
            return (value <= from_ordered_bits(node.payload))
                | (value.is_nan() & node.missing_left());
        }
        let category = if f64::from(value as u32) == value { value as u32 } else { u32::MAX };
        if node.has_sparse_set() {
            return self.sparse_set_sends_left(node, category);
        }
        node.payload >> category.min(MAX_BITSET_CATEGORIES as u32) & 1 == 0
    }

    /// The indices of the nodes from the root to a row's leaf. `get_value` reads a column of the row.
    pub fn decision_path(&self, get_value: impl Fn(usize) -> f64) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), move |&node_index| {
            let node = self.nodes[node_index];
            let goes_right = || !self.goes_left(node, get_value(node.column()));
            (!self.is_leaf(node_index)).then(|| node.left_child() + usize::from(goes_right()))
        })
    }

    /// Calls `visit(output, score)` for each output of a leaf that can be nonzero: output 0 of a
    /// scalar leaf, or the classes of any other in ascending order.
    #[inline(always)]
    pub fn for_each_score(&self, payload: LeafPayload, visit: impl FnMut(usize, f64)) {
        self.leaf_kind.for_each_score(&self.probabilities, payload, visit);
    }

    // Not inlined, to keep the binary search out of the traversal loops.
    #[inline(never)]
    pub(crate) fn sparse_set_sends_left(&self, node: Node, category: u32) -> bool {
        let (categories, default_left) = self.sparse_set(node);
        categories.binary_search(&category).is_ok() != default_left
    }

    /// The categories of a sparse set, and `default_left`.
    #[inline]
    fn sparse_set(&self, node: Node) -> (&[u32], bool) {
        let set = &self.sparse_sets[node.payload as usize..];
        (&set[2..][..set[0] as usize], set[1] == 1)
    }

    /// Whether a node's sparse set lies within the table.
    pub(super) fn contains_sparse_set(&self, node: Node) -> bool {
        let set = self.sparse_sets.get(node.payload as usize..);
        matches!(set, Some([len, _, categories @ ..]) if *len as usize <= categories.len())
    }
}
