//! One row in many trees: [lookup tables](super::quickscorer_row) if there are any, then traversal.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, Simd};
use learner::{Rows, scratch};
use simd::{detect_level, dispatch};

use super::encoded_rows::{EncodedRows, KeyLayout, TreeGroup};
use super::quickscorer_row::{MAX_TREES, RowQuickScorer};
use super::sink::LeafSink;
use super::traverse::{traverse_top_levels, traverse_trees};
use crate::tree::Tree;

/// Trees with an index for low-latency prediction of one row. A call allocates nothing after a thread's first.
#[derive(Debug)]
pub struct SingleRowPredictor {
    trees: Arc<Vec<Tree>>,
    has_categorical_splits: bool,
    /// One for each [`MAX_TREES`] consecutive trees.
    quickscorers: Vec<Option<RowQuickScorer>>,
    simd_level: Level,
}

impl SingleRowPredictor {
    /// Builds the index.
    ///
    /// # Panics
    /// Unless all trees have the same column count.
    pub fn new(trees: Arc<Vec<Tree>>) -> Self {
        let column_count = trees.first().map_or(0, |tree| tree.structure().column_count);
        let has_categorical_splits =
            TreeGroup::new(&trees, column_count).is_some_and(TreeGroup::has_categorical_splits);
        let quickscorers = trees.chunks(MAX_TREES).map(RowQuickScorer::new).collect();
        Self { trees, has_categorical_splits, quickscorers, simd_level: detect_level() }
    }

    /// The indexed trees.
    #[inline]
    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }

    /// Passes `sink` the leaves of the trees in `tree_range`, as row 0.
    ///
    /// # Panics
    /// Unless `values` has a value for each column, and `tree_range` lies within the trees.
    #[inline]
    pub fn predict_leaves(
        &self,
        values: &[f64],
        tree_range: Range<usize>,
        sink: &mut dyn LeafSink,
    ) {
        if self.trees[tree_range.clone()].is_empty() {
            return;
        }
        // SAFETY: `new` checked these trees, which are immutable, and there is at least one.
        let group = unsafe { TreeGroup::new_unchecked(&self.trees, self.has_categorical_splits) };
        assert!(values.len() == group.column_count(), "a row must have a value for each column");
        let layout = KeyLayout::select(group, || Rows::one(values).has_missing());
        // SAFETY: `new` built the scorers from consecutive chunks of these trees.
        unsafe {
            predict_indexed_row(
                self.simd_level,
                group,
                tree_range,
                &self.quickscorers,
                layout,
                (0, values),
                sink,
            )
        };
    }
}

/// Passes `sink` a row's leaves in all trees, by traversal alone. The row comes with its index for the sink.
pub fn predict_row(
    simd_level: Level,
    group: TreeGroup<'_>,
    layout: KeyLayout,
    row: (usize, &[f64]),
    sink: &mut dyn LeafSink,
) {
    // SAFETY: there are no scorers.
    unsafe {
        predict_indexed_row(simd_level, group, 0..group.trees().len(), &[], layout, row, sink)
    };
}

/// # Safety
/// Each of `quickscorers` must have been built from the matching chunk of [`MAX_TREES`] trees of `group`.
unsafe fn predict_indexed_row(
    simd_level: Level,
    group: TreeGroup<'_>,
    tree_range: Range<usize>,
    quickscorers: &[Option<RowQuickScorer>],
    layout: KeyLayout,
    (row, values): (usize, &[f64]),
    sink: &mut dyn LeafSink,
) {
    let slot_count = layout.slot_count(group.column_count());
    scratch::with_buffer(slot_count + group.trees().len(), |buffer| {
        let buffers = buffer.split_at_mut(slot_count);
        let (range, row_data) = (tree_range.clone(), (values, layout));
        // SAFETY: guaranteed by the caller.
        dispatch!(simd_level, simd => unsafe { find_row_leaves(simd, group, range, quickscorers, row_data, buffers) });
        sink.add_row(row, tree_range.clone(), &buffer[slot_count..][tree_range]);
    });
}

/// Writes the leaf payload of each tree in `tree_range` to `states`.
///
/// # Safety
/// As [`predict_indexed_row`].
#[inline(always)]
unsafe fn find_row_leaves<S: Simd>(
    simd: S,
    group: TreeGroup<'_>,
    tree_range: Range<usize>,
    quickscorers: &[Option<RowQuickScorer>],
    (values, layout): (&[f64], KeyLayout),
    (key_buffer, states): (&mut [u64], &mut [u64]),
) {
    let (mut key_buffer, mut encoded) = (Some(key_buffer), None);
    for chunk_index in tree_range.start / MAX_TREES..tree_range.end.div_ceil(MAX_TREES) {
        let first_tree = chunk_index * MAX_TREES;
        let range = tree_range.start.max(first_tree)..tree_range.end.min(first_tree + MAX_TREES);
        let mut active = u128::MAX.unbounded_shr((MAX_TREES - range.len()) as u32);
        let quickscorer = quickscorers.get(chunk_index).and_then(Option::as_ref);
        if let Some(quickscorer) = quickscorer {
            let local_range = range.start - first_tree..range.end - first_tree;
            active &= quickscorer.find_frontier_nodes(
                simd,
                values,
                local_range,
                &mut states[first_tree..],
            ) >> (range.start - first_tree);
        }
        // The tables cover small trees entirely, and need no encoded row.
        if active == 0 {
            continue;
        }
        if let Some(key_buffer) = key_buffer.take() {
            encoded = Some(EncodedRows::<1>::new(simd, group, (1, |_| values), layout, key_buffer));
        }
        let encoded = encoded.as_ref().expect("the row was encoded above");
        let (trees, states) = (&group.trees()[range.clone()], &mut states[range]);
        if quickscorer.is_none() {
            // SAFETY: the row was encoded for this group.
            unsafe { traverse_top_levels(trees, encoded, states) };
        }
        // SAFETY: the row was encoded for this group, and each active tree's state is one of its nodes,
        // from either its scorer or `traverse_top_levels`.
        unsafe { traverse_trees(trees, encoded, active, states) };
    }
}
