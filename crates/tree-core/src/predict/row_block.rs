//! A block of encoded rows, traversed by one tree at a time.
#![allow(unsafe_code)]

use fearless_simd::{Level, Simd};
use learner::{Rows, scratch};
use simd::dispatch;

use super::encoded_rows::{EncodedRows, KeyLayout, TILE_ROWS, TreeGroup};
use super::quickscorer_batch::BatchQuickScorer;
use super::traverse::{select_output, traverse_rows};
use crate::tree::Tree;

/// With fewer rows, selecting a tree's top nodes costs more than it saves.
const MIN_QUICKSCORER_ROWS: usize = 256;

pub struct RowBlock<'a> {
    simd_level: Level,
    rows: &'a EncodedRows<'a, TILE_ROWS>,
    quickscorer: BatchQuickScorer,
    /// `[row, node_index]` for each traversal to run.
    starts: &'a mut [[u32; 2]],
    /// Indexed by row.
    leaves: &'a mut [u64],
}

impl<'a> RowBlock<'a> {
    /// Encodes `rows` in thread-local memory, and passes the block to `visit`.
    pub fn with_rows(
        simd_level: Level,
        group: TreeGroup<'_>,
        rows: Rows<'_>,
        visit: &mut dyn FnMut(&mut RowBlock<'_>),
    ) {
        let layout = dispatch!(simd_level, _simd => KeyLayout::select(group, #[inline(always)] || rows.has_missing()));
        scratch::with_buffer(
            rows.len().next_multiple_of(TILE_ROWS) * layout.slot_count(rows.width()),
            |buffer| {
                let source = (rows.len(), |row| rows.row(row));
                let encoded = dispatch!(simd_level, simd => EncodedRows::new(simd, group, source, layout, buffer));
                RowBlock::with_encoded_rows(simd_level, &encoded, visit);
            },
        );
    }

    /// Passes `visit` a block with its own buffers, on rows that are already encoded.
    pub fn with_encoded_rows(
        simd_level: Level,
        rows: &EncodedRows<'_, TILE_ROWS>,
        visit: &mut dyn FnMut(&mut RowBlock<'_>),
    ) {
        let padded_count = rows.row_count().next_multiple_of(TILE_ROWS);
        scratch::with_buffer(2 * padded_count, |buffer| {
            let (leaves, starts) = buffer.split_at_mut(padded_count);
            let starts = bytemuck::cast_slice_mut(starts);
            visit(&mut RowBlock {
                simd_level,
                rows,
                quickscorer: BatchQuickScorer::new(),
                starts,
                leaves,
            });
        });
    }

    pub fn encoded_rows(&self) -> &'a EncodedRows<'a, TILE_ROWS> {
        self.rows
    }

    /// Returns the selected rows as `[row, _]`, and the leaves indexed by row. Other rows' are arbitrary.
    #[inline(always)]
    pub fn find_selected_leaves<const OUTPUT: bool>(
        &mut self,
        tree: &Tree,
        is_selected: impl Fn(usize) -> bool,
    ) -> (&[[u32; 2]], &[u64]) {
        self.rows.assert_compatible(tree);
        let mut count = 0;
        for row in 0..self.rows.row_count() {
            self.starts[count] = [row as u32, 0];
            count += usize::from(is_selected(row));
        }
        // SAFETY: compatibility is asserted above, and the starts are the block's rows at the root.
        unsafe { traverse_rows::<OUTPUT>(tree, self.rows, &self.starts[..count], self.leaves) };
        (&self.starts[..count], &self.leaves[..self.rows.row_count()])
    }

    /// Returns each row's leaf.
    #[inline(never)]
    pub fn find_leaves<const OUTPUT: bool>(&mut self, tree: &Tree) -> &[u64] {
        if self.rows.row_count() < MIN_QUICKSCORER_ROWS {
            return self.find_selected_leaves::<OUTPUT>(tree, |_| true).1;
        }
        self.rows.assert_compatible(tree);
        let count =
            dispatch!(self.simd_level, simd => self.find_frontier_nodes::<_, OUTPUT>(simd, tree));
        if count > 0 {
            // SAFETY: compatibility is asserted above, and the starts are rows of the block's tiles at
            // frontier nodes of this tree.
            unsafe { traverse_rows::<OUTPUT>(tree, self.rows, &self.starts[..count], self.leaves) };
        }
        &self.leaves[..self.rows.row_count()]
    }

    /// Takes all rows through the tree's top nodes. Returns the number of starts that remain to traverse.
    #[inline(always)]
    fn find_frontier_nodes<S: Simd, const OUTPUT: bool>(&mut self, simd: S, tree: &Tree) -> usize {
        let Self { rows, quickscorer, starts, leaves, .. } = self;
        quickscorer.select_top_nodes(simd, tree.structure(), rows);
        let mut count = 0;
        for (tile_index, masks) in leaves.as_chunks_mut::<TILE_ROWS>().0.iter_mut().enumerate() {
            quickscorer.compute_frontier_masks(simd, rows.tile(tile_index), masks);
            if quickscorer.covers_all_leaves() {
                quickscorer.resolve_leaves::<S, OUTPUT>(simd, masks);
                continue;
            }
            for (mask, row) in masks.iter_mut().zip((tile_index * TILE_ROWS) as u32..) {
                let (node_index, payload) = quickscorer.get_frontier_node(*mask);
                starts[count] = [row, node_index];
                count += usize::from(quickscorer.ends_at_internal_node(*mask));
                *mask = select_output::<OUTPUT>(node_index, payload);
            }
        }
        count
    }
}
