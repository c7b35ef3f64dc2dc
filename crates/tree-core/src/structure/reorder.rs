//! Reorders nodes for cache locality: each pair of children is followed by the descendants of the one
//! with the larger subtree, so the more probable step often stays within a cache line.
//!
//! It runs on every tree that is grown depth first. Without it, a forest takes 6% (Letter) to 25% (diamonds)
//! longer to predict one row, and up to 4% longer for a batch.

use std::hint::select_unpredictable;

use super::builder::TreeBuilder;
use super::storage::TreeStructure;
use crate::memory::{ensure_len, huge_pages};

/// Copies trees with the larger subtree of each split first. It keeps its buffers between trees.
#[derive(Debug, Default)]
pub struct NodeReorderer {
    descendant_counts: Vec<u32>,
    /// For each node, its new index and that of its left child. Leaves write to two extra entries.
    new_indices: Vec<[u32; 2]>,
}

impl NodeReorderer {
    /// Returns a reordered copy without spare capacity. The nodes must form a tree.
    pub fn reorder_nodes(&mut self, builder: &TreeBuilder) -> TreeBuilder {
        let source = &builder.structure;
        let (nodes, node_count) = (&source.nodes[..], source.nodes.len());
        let counts = ensure_len(&mut self.descendant_counts, node_count + 2);
        let new_indices = ensure_len(&mut self.new_indices, node_count + 2);
        for (index, node) in nodes.iter().enumerate().rev() {
            let left = node.left_child();
            let count = counts[left].wrapping_add(counts[left + 1]).wrapping_add(2);
            counts[index] = select_unpredictable(left == index, 0, count);
        }
        let mut reordered = huge_pages::collect(nodes.iter().copied());
        new_indices[0] = [0, 1];
        for (index, mut node) in nodes.iter().copied().enumerate() {
            let ([new_index, new_left], is_leaf) = (new_indices[index], node.left_child() == index);
            let left = select_unpredictable(is_leaf, node_count, node.left_child());
            let (left_count, right_count, next) = (counts[left], counts[left + 1], new_left + 2);
            let gaps =
                select_unpredictable(left_count >= right_count, (0, left_count), (right_count, 0));
            new_indices[left] = [new_left, next.wrapping_add(gaps.0)];
            new_indices[left + 1] = [new_left + 1, next.wrapping_add(gaps.1)];
            node.left_child = select_unpredictable(is_leaf, new_index, new_left);
            reordered[new_index as usize] = node;
        }
        let structure = TreeStructure {
            nodes: reordered,
            probabilities: source.probabilities.clone(),
            sparse_sets: source.sparse_sets.clone(),
            ..*source
        };
        TreeBuilder { structure, schema: builder.schema.clone() }
    }

    /// The new index of a node of the last reordered tree.
    pub fn new_index(&self, node_index: usize) -> usize {
        self.new_indices[node_index][0] as usize
    }
}
