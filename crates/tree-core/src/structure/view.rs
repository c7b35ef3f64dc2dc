//! Read-only access to a tree's nodes.

use super::leaf::{LeafKind, LeafPayload};
use super::rule::SplitRule;
use super::storage::TreeStructure;

/// One node of a [`Tree`](crate::Tree). [`Tree::root`](crate::Tree::root) gives the first.
#[derive(Debug, Clone, Copy)]
pub struct NodeView<'a> {
    structure: &'a TreeStructure,
    index: usize,
}

impl<'a> NodeView<'a> {
    pub(crate) fn root(structure: &'a TreeStructure) -> Self {
        Self { structure, index: 0 }
    }

    /// The node's index in [`TreeStructure::nodes`].
    pub fn index(self) -> usize {
        self.index
    }

    /// Whether the node has no children.
    pub fn is_leaf(self) -> bool {
        self.structure.is_leaf(self.index)
    }

    /// The rule of an internal node.
    pub fn split_rule(self) -> Option<SplitRule> {
        self.structure.split_rule(self.index)
    }

    /// The left and right children of an internal node.
    pub fn children(self) -> Option<[Self; 2]> {
        let left = self.structure.nodes[self.index].left_child();
        (!self.is_leaf()).then(|| [left, left + 1].map(|index| Self { index, ..self }))
    }

    /// The value of a [`LeafKind::Scalar`] leaf.
    pub fn leaf_value(self) -> Option<f64> {
        self.leaf_payload()
            .filter(|_| self.structure.leaf_kind == LeafKind::Scalar)
            .map(f64::from_bits)
    }

    /// The classes of any other leaf in ascending order, each with its probability. Absent classes have 0.
    pub fn leaf_probabilities(self) -> Option<Vec<(u32, f64)>> {
        let payload =
            self.leaf_payload().filter(|_| self.structure.leaf_kind != LeafKind::Scalar)?;
        let mut probabilities = Vec::new();
        self.structure.for_each_score(payload, |class, probability| {
            probabilities.push((class as u32, probability))
        });
        Some(probabilities)
    }

    fn leaf_payload(self) -> Option<LeafPayload> {
        self.is_leaf().then(|| self.structure.nodes[self.index].payload)
    }
}
