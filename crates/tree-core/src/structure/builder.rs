//! The only way to make a [`Tree`].

use std::sync::Arc;

use learner::{Error, Result, Schema};

use super::check::{check_leaf_probabilities, check_leaf_value, check_rule, check_structure};
use super::leaf::{LeafKind, LeafPayload};
use super::node::{MAX_BITSET_CATEGORIES, Node, check_column_count, to_ordered_bits};
use super::rule::SplitRule;
use super::storage::TreeStructure;
use crate::memory::huge_pages;
use crate::tree::Tree;

/// Builds a tree by splitting leaves, in any order. It starts as one leaf.
///
/// A new leaf has the value 0, or is a pure leaf of class 0. Nodes are identified by index. The
/// [crate documentation](crate) has an example.
#[derive(Debug, Clone)]
pub struct TreeBuilder {
    pub(super) structure: TreeStructure,
    pub(super) schema: Arc<Schema>,
}

/// Methods that check their arguments.
impl TreeBuilder {
    /// The index of the root.
    pub const ROOT: usize = 0;

    /// `leaf_kind` must be [`LeafKind::Scalar`] or [`LeafKind::for_schema`].
    pub fn new(schema: &Arc<Schema>, leaf_kind: LeafKind) -> Result<Self> {
        let (column_count, target_kind) = (schema.columns().len(), LeafKind::for_schema(schema));
        check_column_count(column_count)?;
        if leaf_kind != LeafKind::Scalar && leaf_kind != target_kind {
            let allowed = format!("Scalar or that of the schema's target, {target_kind:?}");
            return Err(Error::invalid("the leaf kind", format!("{leaf_kind:?}"), allowed));
        }
        let structure = TreeStructure {
            nodes: vec![Node::new_leaf(Self::ROOT, 0, column_count)],
            probabilities: Vec::new(),
            sparse_sets: Vec::new(),
            column_count,
            leaf_kind,
            depth: 0,
            has_categorical_splits: false,
        };
        Ok(Self { structure, schema: schema.clone() })
    }

    /// Turns a leaf into a split with two new leaves, and returns their indices, left first.
    #[inline(always)]
    pub fn split_leaf(&mut self, node_index: usize, rule: &SplitRule) -> Result<[usize; 2]> {
        const MAX_NODES: usize = u32::MAX as usize;
        self.check_is_leaf(node_index)?;
        check_rule(&self.schema, rule)?;
        let node_count = self.structure.nodes.len() + 2;
        if node_count > MAX_NODES {
            return Err(Error::invalid(
                "the number of nodes",
                node_count,
                format!("at most {MAX_NODES}"),
            ));
        }
        let left = self.add_leaves([0; 2]);
        let node = match *rule {
            SplitRule::Threshold { column, threshold, missing_left } => {
                Node::new_threshold(column, to_ordered_bits(threshold), missing_left, left)
            }
            SplitRule::Categorical { column, ref categories, default_left } => {
                self.encode_categorical_split(column, categories, default_left, left)
            }
        };
        self.set_node(node_index, node);
        Ok([left, left + 1])
    }

    /// Sets the value of a [`LeafKind::Scalar`] leaf. It must be finite.
    #[inline(always)]
    pub fn set_leaf_value(&mut self, node_index: usize, value: f64) -> Result<()> {
        self.check_is_leaf(node_index)?;
        check_leaf_value(self.structure.leaf_kind, value)?;
        self.set_leaf_payload(node_index, value.to_bits());
        Ok(())
    }

    /// Sets the `(class, probability)` pairs of any other leaf, in ascending order of class.
    #[inline]
    pub fn set_leaf_probabilities(
        &mut self,
        node_index: usize,
        probabilities: &[(u32, f64)],
    ) -> Result<()> {
        self.check_is_leaf(node_index)?;
        check_leaf_probabilities(&self.schema, self.structure.leaf_kind, probabilities)?;
        let payload = match *probabilities {
            [(class, 1.0)] => self.structure.leaf_kind.encode_class(class),
            _ => self.encode_distribution(probabilities.iter().copied()),
        };
        self.set_leaf_payload(node_index, payload);
        Ok(())
    }

    /// Checks all nodes, and returns the tree.
    pub fn finish(mut self) -> Result<Tree> {
        self.structure.depth = check_structure(&self.structure, &self.schema)?;
        Ok(Tree::new(self.structure, self.schema))
    }

    /// The nodes so far.
    #[inline(always)]
    pub fn structure(&self) -> &TreeStructure {
        &self.structure
    }

    /// Reserves capacity for `node_count` nodes in total.
    pub fn reserve(&mut self, node_count: usize) {
        huge_pages::reserve(&mut self.structure.nodes, node_count);
    }

    /// Returns to a single leaf, and keeps the allocations.
    pub fn reset(&mut self) {
        let structure = &mut self.structure;
        structure.nodes.truncate(1);
        structure.probabilities.clear();
        structure.sparse_sets.clear();
        (structure.depth, structure.has_categorical_splits) = (0, false);
        self.set_leaf_payload(Self::ROOT, 0);
    }

    #[inline(always)]
    fn check_is_leaf(&self, node_index: usize) -> Result<()> {
        match node_index < self.structure.nodes.len() && self.structure.is_leaf(node_index) {
            true => Ok(()),
            false => Err(Error::invalid("node_index", node_index, "the index of a leaf")),
        }
    }
}

/// Methods on packed nodes, for a learner's inner loop. They panic on an index that is out of range, and
/// leave all other checks to [`finish`](Self::finish).
impl TreeBuilder {
    /// Appends two leaves that have no parent yet, and returns the first one's index.
    #[inline(always)]
    pub fn add_leaves(&mut self, [left, right]: [LeafPayload; 2]) -> usize {
        let TreeStructure { ref mut nodes, column_count, .. } = self.structure;
        let index = nodes.len();
        nodes.extend([
            Node::new_leaf(index, left, column_count),
            Node::new_leaf(index + 1, right, column_count),
        ]);
        index
    }

    /// Overwrites a node with a leaf.
    #[inline(always)]
    pub fn set_leaf_payload(&mut self, node_index: usize, payload: LeafPayload) {
        self.set_node(node_index, Node::new_leaf(node_index, payload, self.structure.column_count));
    }

    /// Overwrites a node.
    #[inline(always)]
    pub fn set_node(&mut self, node_index: usize, node: Node) {
        self.structure.nodes[node_index] = node;
    }

    /// Encodes a nonempty list of `(class, probability)` pairs, in ascending order of class.
    #[inline]
    pub fn encode_distribution(
        &mut self,
        probabilities: impl Iterator<Item = (u32, f64)>,
    ) -> LeafPayload {
        self.structure
            .leaf_kind
            .encode_distribution(&mut self.structure.probabilities, probabilities)
    }

    /// Encodes a [`SplitRule::Categorical`] as a node of this tree.
    pub fn encode_categorical_split(
        &mut self,
        column: usize,
        categories: &[u32],
        default_left: bool,
        left_child: usize,
    ) -> Node {
        self.structure.has_categorical_splits = true;
        let levels = self.schema.columns()[column].levels();
        let is_sparse = levels.is_some_and(|levels| levels.len() > MAX_BITSET_CATEGORIES);
        let payload = if is_sparse {
            let sets = &mut self.structure.sparse_sets;
            let offset = sets.len();
            sets.extend([categories.len() as u32, default_left.into()].iter().chain(categories));
            offset as u64
        } else {
            let bits = categories.iter().fold(0, |bits, category| bits | 1 << category);
            if default_left { bits } else { !bits }
        };
        Node::new_categorical(column, payload, is_sparse, left_child)
    }

    /// Records that a node lies at `depth`. Only [`finish_unchecked`](Self::finish_unchecked) needs this.
    #[inline(always)]
    pub fn record_depth(&mut self, depth: usize) {
        self.structure.depth = self.structure.depth.max(depth);
    }

    /// Returns the tree without a pass over its nodes. Debug builds still check it.
    ///
    /// # Safety
    /// [`finish`](Self::finish) would succeed, and the largest [recorded](Self::record_depth) depth is the tree's.
    #[allow(unsafe_code)]
    pub unsafe fn finish_unchecked(self) -> Tree {
        debug_assert_eq!(
            check_structure(&self.structure, &self.schema).map_err(|error| error.to_string()),
            Ok(self.structure.depth)
        );
        Tree::new(self.structure, self.schema)
    }
}
