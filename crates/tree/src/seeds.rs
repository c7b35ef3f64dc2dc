//! The child streams of a node's seed. Their numbers determine the trees, and must not change.
//!
//! A node's seed depends only on its path from the root, so subtrees can grow in any order.

use learner::Seed;

/// The seed of the left (`side` 0) or right (`side` 1) child.
#[inline(always)]
pub fn derive_child_seed(node_seed: Seed, side: usize) -> Seed {
    node_seed.child(side as u64)
}

/// Selects the column at `draw_index` of a node's random order.
#[inline(always)]
pub fn derive_column_draw_seed(node_seed: Seed, draw_index: usize) -> Seed {
    node_seed.child(2 + draw_index as u64)
}

/// Selects a column's random split in a node.
#[inline(always)]
pub fn derive_random_split_seed(node_seed: Seed, column: u32) -> Seed {
    node_seed.child(u64::MAX - 1 - u64::from(column))
}

/// Assigns rows to the folds that validate pruning.
pub fn derive_pruning_fold_seed(root_seed: Seed) -> Seed {
    root_seed.child(1 << 61)
}

/// Selects the columns of a tree's subspace.
pub fn derive_subspace_seed(root_seed: Seed) -> Seed {
    root_seed.child(1 << 62)
}
