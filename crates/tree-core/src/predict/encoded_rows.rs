//! Rows as the integer keys that nodes test. The [`node`](crate::structure::node) module defines them.
//!
//! A block is stored in tiles, in which the keys of [`TILE_ROWS`] rows for one slot are adjacent. A single
//! row is a tile of one.

use fearless_simd::Simd;

use crate::structure::node::{MAX_BITSET_CATEGORIES, MISSING_KEY, Node, to_ordered_bits};
use crate::tree::Tree;

pub const TILE_ROWS: usize = 64;

/// A nonempty slice of trees that have been checked to have the same column count.
#[derive(Clone, Copy)]
pub struct TreeGroup<'a> {
    trees: &'a [Tree],
    has_categorical_splits: bool,
}

impl<'a> TreeGroup<'a> {
    /// Returns `None` without trees. Panics unless all have `column_count` columns.
    #[inline(never)]
    pub fn new(trees: &'a [Tree], column_count: usize) -> Option<Self> {
        let mut has_categorical_splits = false;
        for structure in trees.iter().map(Tree::structure) {
            assert!(
                structure.column_count == column_count,
                "a row must have a value for each column"
            );
            has_categorical_splits |= structure.has_categorical_splits;
        }
        (!trees.is_empty()).then_some(Self { trees, has_categorical_splits })
    }

    /// Rebuilds a group without a pass over its trees.
    ///
    /// # Safety
    /// [`new`](Self::new) must have returned a group of `trees` with this `has_categorical_splits`.
    #[allow(unsafe_code)]
    pub unsafe fn new_unchecked(trees: &'a [Tree], has_categorical_splits: bool) -> Self {
        Self { trees, has_categorical_splits }
    }

    pub fn trees(self) -> &'a [Tree] {
        self.trees
    }

    pub fn has_categorical_splits(self) -> bool {
        self.has_categorical_splits
    }

    pub fn column_count(self) -> usize {
        self.trees[0].structure().column_count
    }
}

/// Which keys a row has. Each variant traverses a little slower than the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyLayout {
    /// Without NaN a column's two keys are equal, so only one is stored.
    Dense,
    Missing,
    Categorical,
}

impl KeyLayout {
    #[inline(always)]
    pub fn select(group: TreeGroup<'_>, has_missing: impl FnOnce() -> bool) -> Self {
        if group.has_categorical_splits {
            Self::Categorical
        } else if has_missing() {
            Self::Missing
        } else {
            Self::Dense
        }
    }

    /// The number of keys in a row, including the sentinel column that leaves test.
    #[inline(always)]
    pub fn slot_count(self, column_count: usize) -> usize {
        (column_count + 1) * if self == Self::Dense { 1 } else { 2 }
    }

    /// The index of the key that a node tests.
    #[inline(always)]
    pub fn get_slot(self, node: Node) -> usize {
        match self {
            Self::Dense => node.numeric_key_slot() / 2,
            Self::Missing => node.numeric_key_slot(),
            Self::Categorical => node.key_slot(),
        }
    }
}

/// The keys of some rows, in tiles of `LANES` rows. The last tile is padded with copies of the last row.
pub struct EncodedRows<'a, const LANES: usize> {
    keys: &'a [u64],
    row_count: usize,
    slot_count: usize,
    layout: KeyLayout,
}

impl<'a, const LANES: usize> EncodedRows<'a, LANES> {
    /// Encodes `row_count` rows into `buffer`, which must hold whole tiles.
    #[inline(always)]
    pub fn new<'r, S: Simd>(
        _: S,
        group: TreeGroup<'_>,
        (row_count, get_row): (usize, impl Fn(usize) -> &'r [f64]),
        layout: KeyLayout,
        buffer: &'a mut [u64],
    ) -> Self {
        let column_count = group.column_count();
        let (slot_count, slots_per_column) =
            (layout.slot_count(column_count), layout.slot_count(0));
        assert!(buffer.len() >= row_count.next_multiple_of(LANES) * slot_count);
        assert!(layout == KeyLayout::Categorical || !group.has_categorical_splits);
        for (tile_index, tile) in
            buffer.as_chunks_mut::<LANES>().0.chunks_exact_mut(slot_count).enumerate()
        {
            // Eight rows at a time, so that each cache line is written once.
            for first_lane in (0..LANES).step_by(8) {
                let mut rows: [&[f64]; 8] = [&[]; 8];
                for (values, row) in rows.iter_mut().zip(tile_index * LANES + first_lane..) {
                    *values = &get_row(row.min(row_count - 1))[..column_count];
                }
                for column in 0..column_count {
                    let keys =
                        &mut tile[column * slots_per_column][first_lane..first_lane + LANES.min(8)];
                    for (lane, key) in keys.iter_mut().enumerate() {
                        *key = rows[lane][column].to_bits();
                    }
                }
            }
            let (keys, sentinel) = tile.split_at_mut(column_count * slots_per_column);
            sentinel[0] = [0; LANES];
            if layout == KeyLayout::Dense {
                keys.as_flattened_mut()
                    .iter_mut()
                    .for_each(|key| *key = to_ordered_bits(f64::from_bits(*key)));
                continue;
            }
            for ([first, second], column) in
                keys.as_chunks_mut().0.iter_mut().zip(group.trees[0].schema().columns())
            {
                let pairs = first.iter_mut().zip(second);
                match column.levels() {
                    None => pairs.for_each(|(first, second)| {
                        *first = to_ordered_bits(f64::from_bits(*first));
                        *second = if *first == MISSING_KEY { 0 } else { *first };
                    }),
                    Some(levels) => pairs.for_each(|(first, second)| {
                        let category = levels
                            .index_of_value(f64::from_bits(*first))
                            .unwrap_or(u32::MAX as usize);
                        (*first, *second) =
                            (1 << category.min(MAX_BITSET_CATEGORIES), category as u64);
                    }),
                }
            }
        }
        Self { keys: buffer, row_count, slot_count, layout }
    }

    #[inline(always)]
    pub fn layout(&self) -> KeyLayout {
        self.layout
    }

    #[inline(always)]
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// Panics unless every key slot that `tree` tests exists. Unchecked traversal relies on that.
    #[inline(always)]
    pub fn assert_compatible(&self, tree: &Tree) {
        let structure = tree.structure();
        assert!(self.slot_count == self.layout.slot_count(structure.column_count));
        assert!(self.layout == KeyLayout::Categorical || !structure.has_categorical_splits);
    }

    /// One tile, indexed by slot and then by lane.
    #[inline(always)]
    pub fn tile(&self, tile_index: usize) -> &[[u64; LANES]] {
        &self.keys.as_chunks().0[tile_index * self.slot_count..][..self.slot_count]
    }

    /// The address of a row's key in slot 0. Its other slots follow at a stride of `LANES`.
    #[inline(always)]
    pub fn first_key(&self, row: usize) -> *const u64 {
        self.keys.as_ptr().wrapping_add(row / LANES * LANES * self.slot_count + row % LANES)
    }
}
