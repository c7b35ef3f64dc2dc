//! Merges subtrees that were built independently, each with node indices from 0.

use rayon::prelude::*;

use super::builder::TreeBuilder;
use super::leaf::shift_table_offset;
use super::node::Node;
use super::storage::TreeStructure;
use crate::memory::huge_pages;

/// Copying fewer nodes does not repay a parallel task.
const MIN_NODES_PER_TASK: usize = 1 << 14;

/// A part of a tree, with the leaf of an earlier part that its root replaces.
#[derive(Debug)]
pub struct Subtree {
    /// The index of the earlier subtree.
    pub parent: usize,
    /// The node index of the replaced leaf, within that subtree.
    pub parent_leaf: usize,
    /// The subtree's nodes. Its recorded depths count from the root of the merged tree.
    pub builder: TreeBuilder,
}

/// What is added to a subtree's indices in the merged tree.
struct SubtreeOffsets<'a> {
    subtree: &'a TreeStructure,
    nodes: usize,
    probabilities: usize,
    sparse_sets: usize,
}

/// Merges subtrees of one schema and leaf kind. The first one holds the root, and its parent is ignored.
///
/// # Panics
/// If `subtrees` is empty, or a parent is not an earlier subtree.
pub fn merge_subtrees(mut subtrees: Vec<Subtree>) -> TreeBuilder {
    if subtrees.len() == 1 {
        return subtrees.remove(0).builder;
    }
    let TreeBuilder { structure: first, schema } = &subtrees[0].builder;
    let mut merged = TreeStructure {
        nodes: Vec::new(),
        probabilities: Vec::new(),
        sparse_sets: Vec::new(),
        ..*first
    };
    let (mut offsets, mut last_index) = (Vec::new(), 0);
    for subtree in subtrees.iter().map(|subtree| &subtree.builder.structure) {
        let (probabilities, sparse_sets) = (merged.probabilities.len(), merged.sparse_sets.len());
        offsets.push(SubtreeOffsets { subtree, nodes: last_index, probabilities, sparse_sets });
        last_index += subtree.nodes.len() - 1;
        merged.probabilities.extend(&subtree.probabilities);
        merged.sparse_sets.extend(&subtree.sparse_sets);
        merged.depth = merged.depth.max(subtree.depth);
        merged.has_categorical_splits |= subtree.has_categorical_splits;
    }

    // Page faults dominate the copy, and threads can take them in parallel.
    let get_node = |subtree_index: &mut usize, node_index: usize| {
        while offsets.get(*subtree_index + 1).is_some_and(|next| next.nodes < node_index) {
            *subtree_index += 1;
        }
        let offsets = &offsets[*subtree_index];
        offsets.relocate_node(node_index - offsets.nodes, node_index)
    };
    let indices = (0..last_index + 1).into_par_iter().with_min_len(MIN_NODES_PER_TASK);
    merged.nodes = huge_pages::with_capacity(last_index + 1);
    indices.map_init(|| 0, get_node).collect_into_vec(&mut merged.nodes);

    let mut roots = vec![0];
    for (&Subtree { parent, parent_leaf, .. }, subtree_offsets) in
        subtrees.iter().zip(&offsets).skip(1)
    {
        let root = if parent_leaf == 0 {
            roots[parent]
        } else {
            offsets[..roots.len()][parent].nodes + parent_leaf
        };
        merged.nodes[root] = subtree_offsets.relocate_node(0, root);
        roots.push(root);
    }
    TreeBuilder { structure: merged, schema: schema.clone() }
}

impl SubtreeOffsets<'_> {
    /// The subtree's node `source_index`, as the merged tree stores it at `destination_index`.
    #[inline(always)]
    fn relocate_node(&self, source_index: usize, destination_index: usize) -> Node {
        let (mut node, is_leaf) =
            (self.subtree.nodes[source_index], self.subtree.is_leaf(source_index));
        let has_probabilities = !self.subtree.probabilities.is_empty() && is_leaf;
        node.payload = shift_table_offset(
            node.payload,
            if has_probabilities { self.probabilities } else { 0 },
        );
        node.payload += if node.has_sparse_set() { self.sparse_sets as u64 } else { 0 };
        node.left_child =
            if is_leaf { destination_index as u32 } else { node.left_child + self.nodes as u32 };
        node
    }
}
