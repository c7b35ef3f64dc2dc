//! The entry points for a batch of rows.

use fearless_simd::Level;
use learner::Rows;
use learner::numeric::chunk_ranges;
use simd::detect_level;

use super::encoded_rows::{KeyLayout, TreeGroup};
use super::ordered_steal::run_in_order;
use super::row_block::RowBlock;
use super::single_row::predict_row;
use super::sink::LeafSink;
use super::traverse::{NODE_INDEX, PAYLOAD};
use crate::structure::leaf::LeafPayload;
use crate::tree::Tree;

/// With fewer rows, interleaving the trees hides more memory latency than interleaving the rows.
const MIN_BLOCK_ROWS: usize = 64;

/// Bounds the memory for leaves that idle threads find in advance.
const MAX_BUFFERED_LEAVES: usize = 1 << 20;

/// Passes `sink` the leaf of every row in every tree. The sink runs on this thread.
///
/// It is fastest on blocks of rows that fit in cache, such as those that
/// [`Model::score_rows`](learner::Model::score_rows) receives.
///
/// # Panics
/// Unless all trees have as many columns as the rows.
pub fn predict_leaves(trees: &[Tree], rows: Rows<'_>, sink: &mut dyn LeafSink) {
    predict_leaves_at_level(detect_level(), trees, rows, sink);
}

/// [`predict_leaves`] with a given instruction set. The leaves are the same on all of them.
pub fn predict_leaves_at_level(
    simd_level: Level,
    trees: &[Tree],
    rows: Rows<'_>,
    sink: &mut dyn LeafSink,
) {
    let Some(group) = TreeGroup::new(trees, rows.width()) else { return };
    if !should_use_block(trees, rows) {
        let layout = KeyLayout::select(group, || rows.has_missing());
        for (row, values) in rows.iter().enumerate() {
            predict_row(simd_level, group, layout, (row, values), sink);
        }
        return;
    }
    RowBlock::with_rows(simd_level, group, rows, &mut |block| {
        let encoded = block.encoded_rows();
        let find_in_advance = |tree_index: usize| {
            let mut leaves = Vec::new();
            RowBlock::with_encoded_rows(simd_level, encoded, &mut |block| {
                leaves = block.find_leaves::<PAYLOAD>(&trees[tree_index]).to_vec();
            });
            leaves
        };
        for tree_range in chunk_ranges(0..trees.len(), MAX_BUFFERED_LEAVES.div_ceil(rows.len())) {
            run_in_order(tree_range, find_in_advance, |tree_index, leaves| match leaves {
                Some(leaves) => sink.add_tree(tree_index, &leaves),
                None => sink.add_tree(tree_index, block.find_leaves::<PAYLOAD>(&trees[tree_index])),
            });
        }
    });
}

/// Whether there are enough rows to take the trees one at a time.
pub fn should_use_block(trees: &[Tree], rows: Rows<'_>) -> bool {
    rows.len() >= MIN_BLOCK_ROWS.min(trees.len()).max(2)
}

/// For each tree in order, calls `visit(tree_index, node_indices)` with each row's leaf.
pub fn find_leaf_nodes(trees: &[Tree], rows: Rows<'_>, visit: &mut dyn FnMut(usize, &[u64])) {
    let Some(group) = TreeGroup::new(trees, rows.width()) else { return };
    RowBlock::with_rows(detect_level(), group, rows, &mut |block| {
        for (tree_index, tree) in trees.iter().enumerate() {
            visit(tree_index, block.find_leaves::<NODE_INDEX>(tree));
        }
    });
}

/// For each tree in order, traverses only the rows for which `is_selected(state, tree_index, row)` holds.
/// `visit` gets the tree, the selected rows as `[row, _]`, and the leaves indexed by row.
#[inline(always)]
pub fn predict_selected_leaves<T>(
    trees: &[Tree],
    rows: Rows<'_>,
    state: &mut T,
    is_selected: impl Fn(&T, usize, usize) -> bool,
    visit: impl Fn(&mut T, &Tree, &[[u32; 2]], &[LeafPayload]),
) {
    let Some(group) = TreeGroup::new(trees, rows.width()) else { return };
    RowBlock::with_rows(detect_level(), group, rows, &mut |block| {
        for (tree_index, tree) in trees.iter().enumerate() {
            let (selected, leaves) = block
                .find_selected_leaves::<PAYLOAD>(tree, |row| is_selected(state, tree_index, row));
            visit(state, tree, selected, leaves);
        }
    });
}
