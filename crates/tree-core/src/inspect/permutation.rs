//! Permutation importance of one tree, without a traversal for every column.
//!
//! A permuted value comes from a donor row. It matters only if it changes the direction at a split on the
//! row's path. So each row traverses its path once, and starts a permuted path at the first such split
//! of each column. The rows of a window are interleaved, so that their cache misses overlap.
#![allow(unsafe_code)]

use learner::importance::Swaps;
use learner::numeric::chunk_ranges;
use simd::{detect_level, dispatch, prefetch};

use crate::memory::ensure_len;
use crate::predict::encoded_rows::{EncodedRows, KeyLayout, TILE_ROWS, TreeGroup};
use crate::predict::traverse::{next_node, specialize_layout};
use crate::structure::leaf::LeafKind;
use crate::structure::storage::TreeStructure;
use crate::tree::Tree;

/// Each row's donor is the next row, so a window and the donor of its last row fill one tile.
const WINDOW_ROWS: usize = TILE_ROWS - 1;

/// Steps between two checks for cursors that have reached a leaf.
const STEPS_PER_ROUND: usize = 3;

#[derive(Clone, Copy, Default)]
struct Cursor {
    node_index: u32,
    /// On a permuted path, the permuted column.
    column: u32,
    /// The row's index in the window.
    row: u32,
}

#[derive(Default)]
struct PermutationTraversal {
    original_paths: Vec<Cursor>,
    permuted_paths: Vec<Cursor>,
    /// The cursors at their leaves: those of the original paths, then those of the permuted ones.
    finished: Vec<Cursor>,
    /// For each column and the sentinel, a bit for each row whose permuted path has started.
    diverged_rows: Vec<u64>,
}

/// Adds each row's loss increase for each permuted column to `swaps`.
pub fn add_permutation_losses(tree: &Tree, swaps: &mut Swaps<'_>) {
    let (structure, simd_level) = (tree.structure(), detect_level());
    let group = TreeGroup::new(std::slice::from_ref(tree), structure.column_count)
        .expect("there is a tree");
    let layout = KeyLayout::select(group, || swaps.has_missing());
    let mut buffer = vec![0; TILE_ROWS * layout.slot_count(structure.column_count)];
    let (mut traversal, mut probabilities) = (PermutationTraversal::default(), Vec::new());
    for window in chunk_ranges(0..swaps.count(), WINDOW_ROWS) {
        // The rows are in random order, so the hardware prefetcher cannot predict them.
        for row in window.end..swaps.count().min(window.end + WINDOW_ROWS) {
            swaps.row(row).iter().step_by(7).take(4).for_each(|value| prefetch(value));
        }
        let (source, buffer) =
            ((window.len() + 1, |row| swaps.row(window.start + row)), &mut buffer[..]);
        let rows =
            dispatch!(simd_level, simd => EncodedRows::new(simd, group, source, layout, buffer));

        let (original, permuted) = traversal.traverse_tile(tree, &rows).split_at(window.len());
        let mut losses = [0.0; TILE_ROWS];
        for cursor in original {
            let row = cursor.row as usize;
            losses[row] = compute_loss(
                structure,
                cursor.node_index,
                swaps,
                window.start + row,
                &mut probabilities,
            );
        }
        for cursor in permuted {
            let row = cursor.row as usize;
            let loss = compute_loss(
                structure,
                cursor.node_index,
                swaps,
                window.start + row,
                &mut probabilities,
            );
            swaps.add(window.start + row, cursor.column as usize, loss - losses[row]);
        }
    }
}

/// A row's loss in a leaf.
#[inline(always)]
fn compute_loss(
    structure: &TreeStructure,
    node_index: u32,
    swaps: &Swaps<'_>,
    row: usize,
    probabilities: &mut Vec<(usize, f64)>,
) -> f64 {
    let payload = structure.nodes[node_index as usize].payload();
    if structure.leaf_kind == LeafKind::Scalar {
        return swaps.loss_of_value(row, f64::from_bits(payload));
    }
    if let Some(class) = structure.leaf_kind.decode_single_class(payload) {
        return swaps.loss_of_class(row, class);
    }
    probabilities.clear();
    structure
        .for_each_score(payload, |class, probability| probabilities.push((class, probability)));
    swaps.loss_of_probabilities(row, probabilities.iter().copied())
}

impl PermutationTraversal {
    /// Traverses the original paths of all rows but the last, and then their permuted paths.
    #[inline(never)]
    fn traverse_tile(&mut self, tree: &Tree, rows: &EncodedRows<'_, TILE_ROWS>) -> &[Cursor] {
        rows.assert_compatible(tree);
        assert!((1..=TILE_ROWS).contains(&rows.row_count()));
        let structure = tree.structure();
        let (row_count, first_key, nodes) =
            (rows.row_count() - 1, rows.first_key(0), structure.nodes.as_ptr());
        let max_permuted = row_count * structure.depth.min(structure.column_count);
        let original = ensure_len(&mut self.original_paths, row_count);
        let permuted = ensure_len(&mut self.permuted_paths, max_permuted + 1);
        let (finished_original, finished_permuted) =
            ensure_len(&mut self.finished, row_count + max_permuted).split_at_mut(row_count);
        let (diverged_rows, mut permuted_count) =
            (ensure_len(&mut self.diverged_rows, structure.column_count + 1), 0);
        original
            .iter_mut()
            .zip(0..)
            .for_each(|(cursor, row)| *cursor = Cursor { row, ..Cursor::default() });
        specialize_layout!(rows, |layout| {
            // SAFETY: by the assertions above the rows are compatible, and a row and its donor are lanes
            // of the first tile. Cursors start at the root and move only by `next_node`.
            let step = |node_index, lane: u32| unsafe {
                next_node::<TILE_ROWS>(
                    layout,
                    structure,
                    nodes,
                    first_key.add(lane as usize),
                    node_index,
                )
            };
            // SAFETY: cursors start at the root and move only by `next_node`.
            let get_column =
                |cursor: Cursor| unsafe { *nodes.add(cursor.node_index as usize) }.column() as u32;
            advance_to_leaves(
                structure,
                original,
                finished_original,
                #[inline(always)]
                |cursor| {
                    let column = get_column(cursor);
                    let (child, donor_child) = (
                        step(cursor.node_index, cursor.row),
                        step(cursor.node_index, cursor.row + 1),
                    );
                    let divergence = u64::from(child != donor_child) << cursor.row
                        & !diverged_rows[column as usize];
                    diverged_rows[column as usize] |= divergence;
                    permuted[permuted_count] = Cursor { node_index: donor_child, column, ..cursor };
                    permuted_count += usize::from(divergence != 0);
                    child
                },
            );
            advance_to_leaves(
                structure,
                &mut permuted[..permuted_count],
                finished_permuted,
                #[inline(always)]
                |cursor| {
                    step(
                        cursor.node_index,
                        cursor.row + u32::from(get_column(cursor) == cursor.column),
                    )
                },
            );
        });
        diverged_rows.fill(0);
        &self.finished[..row_count + permuted_count]
    }
}

/// Advances all cursors by `step`, and moves each to `finished` when it reaches a leaf.
#[inline(always)]
fn advance_to_leaves(
    structure: &TreeStructure,
    mut cursors: &mut [Cursor],
    finished: &mut [Cursor],
    mut step: impl FnMut(Cursor) -> u32,
) {
    let (nodes, mut finished_count) = (&structure.nodes[..], 0);
    while !cursors.is_empty() {
        for _ in 0..STEPS_PER_ROUND {
            for cursor in &mut *cursors {
                cursor.node_index = step(*cursor);
                prefetch(nodes.as_ptr().wrapping_add(cursor.node_index as usize));
            }
        }
        let mut kept = 0;
        for index in 0..cursors.len() {
            let cursor = cursors[index];
            let is_leaf =
                nodes[cursor.node_index as usize].left_child() == cursor.node_index as usize;
            (cursors[kept], finished[finished_count]) = (cursor, cursor);
            (kept, finished_count) =
                (kept + usize::from(!is_leaf), finished_count + usize::from(is_leaf));
        }
        cursors = &mut cursors[..kept];
    }
}
