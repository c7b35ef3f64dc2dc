//! QuickScorer for one row: lookup tables over the top nodes of up to 128 trees.
//!
//! ```text
//! a row starts with a mask of each tree's frontier nodes, and a split that sends it right clears some
//! the splits on a column that send it right are those whose threshold is below its value
//! so a column's table has, for each interval between thresholds, a mask row: the masks of all trees
//! the row takes one mask row from each column's table, and intersects them
//! ```
//!
//! A [`SingleRowPredictor`](crate::SingleRowPredictor) builds the tables unless the top nodes test more than
//! half as many columns as there are trees. Without them, one row takes 4 to 60% longer with full trees, and
//! 20 to 83% longer with trees of depth 6.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u32x16};
use simd::count_true;

use crate::structure::rule::SplitRule;
use crate::structure::storage::TreeStructure;
use crate::tree::Tree;

/// A tree's mask has two words if the tables then fit in this many bytes, and otherwise one.
const MAX_TWO_WORD_BYTES: usize = 1 << 20;
const WORD_BITS: usize = u32::BITS as usize;
const MAX_FRONTIER_NODES: usize = 2 * WORD_BITS;

/// A table's size grows quadratically with the number of trees.
pub const MAX_TREES: usize = 128;

/// One mask word for each of [`BLOCK_TREES`] trees: a cache line.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct MaskBlock([u32; BLOCK_TREES]);
const BLOCK_TREES: usize = 16;
const ALL_ONES: MaskBlock = MaskBlock([u32::MAX; BLOCK_TREES]);

/// The shape of a static search tree that can hold the thresholds of all top nodes.
const FANOUT: usize = 8;
const MAX_LEVELS: usize = 5;

#[derive(Debug, Default)]
pub struct RowQuickScorer {
    tables: Vec<ColumnMaskTable>,
    /// The mask rows of all tables. The first belongs to no table, and marks internal frontier nodes.
    blocks: Vec<MaskBlock>,
    /// `words_per_tree` blocks for each [`BLOCK_TREES`] trees.
    blocks_per_row: usize,
    words_per_tree: usize,
    /// The nodes of all search trees, padded with infinity. Level 0 holds thresholds or categories, and
    /// each higher level holds the last value of each node below.
    search_nodes: Vec<[f64; FANOUT]>,
    /// The number of levels in the largest search tree.
    level_count: usize,
    /// For each tree and frontier node, a leaf's payload or an internal node's index.
    frontiers: Vec<[u64; MAX_FRONTIER_NODES]>,
}

#[derive(Debug)]
struct ColumnMaskTable {
    column: usize,
    is_categorical: bool,
    /// The mask row for NaN. One for each interval or category follows.
    first_mask_row: usize,
    /// Where each level of the column's search tree starts in `search_nodes`.
    level_offsets: [usize; MAX_LEVELS],
}

struct TreeFrontier {
    nodes: [u64; MAX_FRONTIER_NODES],
    internal_mask: u64,
}

struct MaskedSplit {
    tree_index: usize,
    rule: SplitRule,
    /// The frontier nodes outside its left subtree.
    node_mask: u64,
}

impl RowQuickScorer {
    /// Returns `None` if the top nodes test so many columns that traversal is faster.
    pub fn new(trees: &[Tree]) -> Option<Self> {
        Self::with_words(trees, 2, MAX_TWO_WORD_BYTES)
            .or_else(|| Self::with_words(trees, 1, usize::MAX))
    }

    fn with_words(trees: &[Tree], words_per_tree: usize, max_bytes: usize) -> Option<Self> {
        let mut splits = Vec::new();
        let to_frontier = |(tree_index, tree): (usize, &Tree)| {
            TreeFrontier::new(tree.structure(), tree_index, words_per_tree * WORD_BITS, &mut splits)
        };
        let frontiers: Vec<TreeFrontier> = trees.iter().enumerate().map(to_frontier).collect();
        splits.sort_by_key(|split| split.rule.column());
        let splits_by_column = splits.chunk_by(|a, b| a.rule.column() == b.rule.column());
        if 2 * splits_by_column.clone().count() > trees.len() {
            return None;
        }
        let blocks_per_row = words_per_tree * trees.len().div_ceil(BLOCK_TREES);
        let mut scorer = Self {
            blocks: vec![ALL_ONES; blocks_per_row],
            blocks_per_row,
            words_per_tree,
            frontiers: frontiers.iter().map(|frontier| frontier.nodes).collect(),
            ..Self::default()
        };
        for (tree_index, frontier) in frontiers.iter().enumerate() {
            scorer.intersect_mask(0, tree_index, frontier.internal_mask);
        }
        for splits in splits_by_column {
            let (column, first_mask_row) =
                (splits[0].rule.column(), scorer.blocks.len() / blocks_per_row);
            scorer.add_mask_row(0, splits, f64::NAN);
            let levels = trees[0].schema().columns()[column].levels();
            let search_keys = match levels {
                Some(levels) => scorer.add_category_rows(splits, levels.len()),
                None => scorer.add_interval_rows(splits)?,
            };
            let level_offsets = scorer.add_search_tree(search_keys);
            scorer.tables.push(ColumnMaskTable {
                column,
                is_categorical: levels.is_some(),
                first_mask_row,
                level_offsets,
            });
            if size_of_val(&scorer.blocks[..]) > max_bytes {
                return None;
            }
        }
        Some(scorer)
    }

    /// Writes to `states`, for at least the trees in `tree_range`, the row's frontier node: a leaf's
    /// payload, or an internal node's index. Returns a bit for each tree of the second kind.
    #[inline(always)]
    pub fn find_frontier_nodes<S: Simd>(
        &self,
        simd: S,
        values: &[f64],
        tree_range: Range<usize>,
        states: &mut [u64],
    ) -> u128 {
        let mut offsets = [0; MAX_TREES / 2];
        // The columns' searches are interleaved, so that their loads overlap.
        for level in (0..self.level_count.min(MAX_LEVELS)).rev() {
            for (offset, table) in offsets.iter_mut().zip(&self.tables) {
                let search_node = &self.search_nodes[table.level_offsets[level] + *offset as usize];
                let is_below =
                    f64x8::load_array_ref(simd, search_node).simd_lt(values[table.column]);
                *offset = *offset * FANOUT as u32 + count_true(is_below) as u32;
            }
        }
        for (offset, table) in offsets.iter_mut().zip(&self.tables) {
            let value = values[table.column];
            let is_known = match table.is_categorical {
                true => {
                    self.search_nodes[table.level_offsets[0]..].as_flattened()[*offset as usize]
                        == value
                        && value.is_finite()
                }
                false => !value.is_nan(),
            };
            *offset = (table.first_mask_row as u32 + u32::from(is_known) * (*offset + 1))
                * self.blocks_per_row as u32;
        }
        let (offsets, mut internal_trees) = (&offsets[..self.tables.len()], 0);
        for block_index in tree_range.start / BLOCK_TREES..tree_range.end.div_ceil(BLOCK_TREES) {
            let blocks = &self.blocks[block_index * self.words_per_tree..];
            let ([low_words, high_words], is_internal) = match self.words_per_tree {
                1 => intersect_mask_rows::<S, 1>(simd, blocks, offsets),
                _ => intersect_mask_rows::<S, 2>(simd, blocks, offsets),
            };
            let first_tree = block_index * BLOCK_TREES;
            let trees = states[first_tree..].iter_mut().zip(&self.frontiers[first_tree..]);
            for (lane, (state, frontier)) in (0..BLOCK_TREES).zip(trees) {
                let mask = u64::from(low_words[lane]) | u64::from(high_words[lane]) << WORD_BITS;
                *state = frontier[mask.trailing_zeros() as usize % MAX_FRONTIER_NODES];
            }
            internal_trees |= u128::from(is_internal) << first_tree;
        }
        internal_trees
    }

    /// Intersects a tree's mask with `mask`, in the mask row that starts at `first_block`.
    fn intersect_mask(&mut self, first_block: usize, tree_index: usize, mask: u64) {
        let blocks = &mut self.blocks
            [first_block + tree_index / BLOCK_TREES * self.words_per_tree..][..self.words_per_tree];
        for (word, block) in blocks.iter_mut().enumerate() {
            block.0[tree_index % BLOCK_TREES] &= (mask >> (word * WORD_BITS)) as u32;
        }
    }

    /// Adds a mask row for each category, and returns their codes.
    fn add_category_rows(&mut self, splits: &[MaskedSplit], category_count: usize) -> Vec<f64> {
        let codes = Vec::from_iter((0..category_count).map(|category| category as f64));
        codes.iter().for_each(|&code| self.add_mask_row(0, splits, code));
        codes
    }

    /// Adds a mask row for each interval between thresholds, and returns the thresholds. Returns `None` if
    /// a split is categorical, which means that the trees have different schemas.
    fn add_interval_rows(&mut self, splits: &[MaskedSplit]) -> Option<Vec<f64>> {
        let with_threshold = |split| match split {
            &MaskedSplit { rule: SplitRule::Threshold { threshold, .. }, .. } => {
                Some((threshold, split))
            }
            _ => None,
        };
        let mut splits = splits.iter().map(with_threshold).collect::<Option<Vec<_>>>()?;
        splits.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.add_mask_row(0, [], 0.0);
        let add_interval = |tied: &[(f64, &MaskedSplit)]| {
            let threshold = tied[0].0;
            self.add_mask_row(
                self.blocks_per_row,
                tied.iter().map(|&(_, split)| split),
                threshold.next_up(),
            );
            threshold
        };
        Some(splits.chunk_by(|a, b| a.0 == b.0).map(add_interval).collect())
    }

    fn add_search_tree(&mut self, mut keys: Vec<f64>) -> [usize; MAX_LEVELS] {
        keys.push(f64::INFINITY);
        std::array::from_fn(|level| {
            let offset = self.search_nodes.len();
            self.level_count = self.level_count.max(if keys.len() > 1 { level + 1 } else { 0 });
            keys.resize(keys.len().next_multiple_of(FANOUT), f64::INFINITY);
            self.search_nodes.extend(keys.as_chunks().0);
            keys = self.search_nodes[offset..].iter().map(|node| node[FANOUT - 1]).collect();
            offset
        })
    }

    /// Appends the mask row that `splits` give for `value`. It starts as a copy of the last
    /// `copied_blocks` blocks: none, or the previous mask row.
    fn add_mask_row<'a>(
        &mut self,
        copied_blocks: usize,
        splits: impl IntoIterator<Item = &'a MaskedSplit>,
        value: f64,
    ) {
        let first_block = self.blocks.len();
        self.blocks.extend_from_within(first_block - copied_blocks..);
        self.blocks.resize(first_block + self.blocks_per_row, ALL_ONES);
        for split in splits.into_iter().filter(|split| !split.rule.goes_left(value)) {
            self.intersect_mask(first_block, split.tree_index, split.node_mask);
        }
    }
}

/// Intersects the mask rows at `offsets` for one block of trees. Also returns a bit for each tree whose
/// lowest remaining frontier node is internal.
#[inline(always)]
fn intersect_mask_rows<S: Simd, const WORDS: usize>(
    simd: S,
    blocks: &[MaskBlock],
    offsets: &[u32],
) -> ([[u32; BLOCK_TREES]; 2], u64) {
    let mut masks = [u32x16::splat(simd, u32::MAX); 2];
    for &offset in offsets {
        for (mask, block) in masks.iter_mut().zip(&blocks[offset as usize..][..WORDS]) {
            *mask &= u32x16::load_array_ref(simd, &block.0);
        }
    }
    let mut internal = u32x16::splat(simd, 0);
    for word in (0..WORDS).rev() {
        let lowest_bit = masks[word] & !(masks[word] - 1);
        internal = lowest_bit
            .simd_eq(0)
            .select(internal, lowest_bit & u32x16::load_array_ref(simd, &blocks[word].0));
    }
    ([masks[0].to_array(), masks[1].to_array()], internal.simd_ne(0).to_bitmask())
}

impl TreeFrontier {
    /// Takes top nodes breadth first while the frontier fits in `max_nodes`, and appends them to `splits`.
    fn new(
        structure: &TreeStructure,
        tree_index: usize,
        max_nodes: usize,
        splits: &mut Vec<MaskedSplit>,
    ) -> Self {
        let (mut queue, mut top_nodes) = (std::collections::VecDeque::from([0]), Vec::new());
        while top_nodes.len() + 1 < max_nodes
            && let Some(node_index) = queue.pop_front()
        {
            let node = structure.nodes[node_index];
            if !structure.is_leaf(node_index) && !node.has_sparse_set() {
                top_nodes.push(node_index);
                queue.extend([node.left_child(), node.left_child() + 1]);
            }
        }

        let (mut frontier, mut count) =
            (Self { nodes: [0; MAX_FRONTIER_NODES], internal_mask: 0 }, 0);
        // A node, and the split whose right child it is.
        let mut pending = vec![(0, None::<usize>)];
        while let Some((node_index, parent)) = pending.pop() {
            if let Some(parent) = parent {
                splits[parent].node_mask |= u64::MAX << count;
            }
            let (node, is_leaf) = (structure.nodes[node_index], structure.is_leaf(node_index));
            if top_nodes.contains(&node_index)
                && let Some(rule) = structure.split_rule(node_index)
            {
                pending.extend([
                    (node.left_child() + 1, Some(splits.len())),
                    (node.left_child(), None),
                ]);
                splits.push(MaskedSplit { tree_index, rule, node_mask: !(u64::MAX << count) });
            } else {
                frontier.nodes[count] = if is_leaf { node.payload() } else { node_index as u64 };
                frontier.internal_mask |= u64::from(!is_leaf) << count;
                count += 1;
            }
        }
        frontier
    }
}
