//! QuickScorer (Lucchese et al., 2015) on the top nodes of one tree, with rows in the vector lanes.
//!
//! ```text
//! each row starts with a mask of all frontier nodes below the top nodes, from left to right
//! for every top node, in any order:
//!     rows that it sends right clear the frontier nodes of its left subtree
//! a row's frontier node is the lowest bit of its mask
//! ```
//!
//! This tests every top node where a traversal tests a few, but a test costs a small fraction of a
//! traversal step. So the top nodes are those that more than that fraction of the rows reach.
//!
//! It runs for blocks of at least 256 rows. Without it, prediction takes 8 to 15% longer with full trees
//! (Letter, diamonds), and 74% longer with trees of depth 6 (diamonds).

use fearless_simd::prelude::*;
use simd::{load, store};

use super::encoded_rows::{EncodedRows, TILE_ROWS};
use super::traverse::select_output;
use crate::structure::storage::TreeStructure;

const MAX_FRONTIER_NODES: usize = u64::BITS as usize;

/// The number of row vectors that share the loads of each split.
const UNROLL: usize = 8;

#[derive(Clone, Copy)]
struct MaskedSplit {
    key_slot: usize,
    payload: u64,
    /// The frontier nodes outside its left subtree.
    node_mask: u64,
}

pub struct BatchQuickScorer {
    /// The numeric splits, and the categorical ones.
    splits: [Vec<MaskedSplit>; 2],
    /// The index and payload of each frontier node.
    frontier: [(u32, u64); MAX_FRONTIER_NODES],
    /// A bit for each frontier node that is not a leaf.
    internal_mask: u64,
}

impl BatchQuickScorer {
    pub fn new() -> Self {
        Self {
            splits: Default::default(),
            frontier: [(0, 0); MAX_FRONTIER_NODES],
            internal_mask: 0,
        }
    }

    #[inline(always)]
    pub fn covers_all_leaves(&self) -> bool {
        self.internal_mask == 0
    }

    /// Estimates how many rows reach each node from the first tile.
    #[inline(always)]
    pub fn select_top_nodes<S: Simd>(
        &mut self,
        simd: S,
        structure: &TreeStructure,
        rows: &EncodedRows<'_, TILE_ROWS>,
    ) {
        let is_small = structure.nodes.len() < (32 * S::u64s::LEN).min(2 * MAX_FRONTIER_NODES);
        let min_rows = if is_small { 0 } else { 32 / S::u64s::LEN as u32 };
        // A node, the mask of the rows that reach it, and the split whose right child it is.
        let mut pending = [(0, u64::MAX, None::<(usize, usize)>); MAX_FRONTIER_NODES];
        let (mut pending_count, mut frontier_count) = (1, 0);
        self.splits.iter_mut().for_each(Vec::clear);
        self.internal_mask = 0;
        while pending_count > 0 {
            pending_count -= 1;
            let (node_index, row_mask, parent) = pending[pending_count];
            if let Some((kind, split_index)) = parent {
                self.splits[kind][split_index].node_mask |= u64::MAX << frontier_count;
            }
            let node = structure.nodes[node_index as usize];
            let (left, payload) = (node.left_child() as u32, node.payload());
            let can_expand =
                frontier_count + pending_count + 2 <= MAX_FRONTIER_NODES && !node.has_sparse_set();
            if left != node_index && can_expand && row_mask.count_ones() >= min_rows {
                let (key_slot, kind) =
                    (rows.layout().get_slot(node), usize::from(node.is_categorical()));
                let (keys, mut right_rows) = (&rows.tile(0)[key_slot], 0);
                for offset in (0..TILE_ROWS).step_by(S::u64s::LEN) {
                    let is_right =
                        goes_right::<S>(payload, load(simd, keys, offset), node.is_categorical());
                    right_rows |= is_right.to_bitmask() << offset;
                }
                pending[pending_count] =
                    (left + 1, row_mask & right_rows, Some((kind, self.splits[kind].len())));
                pending[pending_count + 1] = (left, row_mask & !right_rows, None);
                pending_count += 2;
                self.splits[kind].push(MaskedSplit {
                    key_slot,
                    payload,
                    node_mask: !(u64::MAX << frontier_count),
                });
            } else {
                self.frontier[frontier_count] = (node_index, payload);
                self.internal_mask |= u64::from(left != node_index) << frontier_count;
                frontier_count += 1;
            }
        }
    }

    /// Computes the mask of each row of a tile.
    #[inline(always)]
    pub fn compute_frontier_masks<S: Simd>(
        &self,
        simd: S,
        tile: &[[u64; TILE_ROWS]],
        masks: &mut [u64; TILE_ROWS],
    ) {
        for start in (0..TILE_ROWS).step_by(UNROLL * S::u64s::LEN) {
            let mut vectors = [S::u64s::splat(simd, u64::MAX); UNROLL];
            apply_node_masks(simd, &mut vectors, tile, start, &self.splits[0], false);
            apply_node_masks(simd, &mut vectors, tile, start, &self.splits[1], true);
            store_vectors(&vectors, &mut masks[start..]);
        }
    }

    /// Replaces each row's mask by its leaf. All frontier nodes must be leaves.
    #[inline(always)]
    pub fn resolve_leaves<S: Simd, const OUTPUT: bool>(
        &self,
        simd: S,
        masks: &mut [u64; TILE_ROWS],
    ) {
        let to_output = |(node_index, payload)| select_output::<OUTPUT>(node_index, payload);
        let leaf_count = self.splits[0].len() + self.splits[1].len() + 1;
        if leaf_count > S::u64s::LEN {
            return masks
                .iter_mut()
                .for_each(|mask| *mask = to_output(self.get_frontier_node(*mask)));
        }
        for start in (0..TILE_ROWS).step_by(UNROLL * S::u64s::LEN) {
            let mut vectors =
                [S::u64s::splat(simd, to_output(self.frontier[leaf_count - 1])); UNROLL];
            for (bit, &leaf) in self.frontier[..leaf_count - 1].iter().enumerate().rev() {
                for (index, vector) in vectors.iter_mut().enumerate() {
                    let mask: S::u64s = load(simd, masks, start + index * S::u64s::LEN);
                    *vector = (mask & (1 << bit))
                        .simd_ne(0)
                        .select(S::u64s::splat(simd, to_output(leaf)), *vector);
                }
            }
            store_vectors(&vectors, &mut masks[start..]);
        }
    }

    #[inline(always)]
    pub fn ends_at_internal_node(&self, mask: u64) -> bool {
        self.internal_mask >> (mask.trailing_zeros() % u64::BITS) & 1 == 1
    }

    /// The index and payload of the node that a row with this mask reaches.
    #[inline(always)]
    pub fn get_frontier_node(&self, mask: u64) -> (u32, u64) {
        self.frontier[mask.trailing_zeros() as usize % MAX_FRONTIER_NODES]
    }
}

#[inline(always)]
fn apply_node_masks<S: Simd>(
    simd: S,
    masks: &mut [S::u64s; UNROLL],
    tile: &[[u64; TILE_ROWS]],
    start: usize,
    splits: &[MaskedSplit],
    is_categorical: bool,
) {
    for split in splits {
        for (index, mask) in masks.iter_mut().enumerate() {
            let keys = load(simd, &tile[split.key_slot], start + index * S::u64s::LEN);
            *mask = goes_right::<S>(split.payload, keys, is_categorical)
                .select(*mask & split.node_mask, *mask);
        }
    }
}

#[inline(always)]
fn store_vectors<S: Simd, V: SimdBase<S, Element = u64>>(
    vectors: &[V; UNROLL],
    output: &mut [u64],
) {
    let output = &mut output[..UNROLL * V::LEN];
    for (index, &vector) in vectors.iter().enumerate() {
        store(vector, output, index * V::LEN);
    }
}

#[inline(always)]
fn goes_right<S: Simd>(payload: u64, keys: S::u64s, is_categorical: bool) -> S::mask64s {
    if is_categorical { (keys & payload).simd_ne(0) } else { keys.simd_gt(payload) }
}
