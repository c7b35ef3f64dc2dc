//! Traverses one tree with all rows and all grid points at once, both as bitsets.
//!
//! ```text
//! visit(node, rows, points):
//!     a leaf adds its scores, times the fraction of the rows, to each of the points
//!     a split on the queried column partitions the points, and sends all rows to both children
//!     any other split partitions the rows
//! ```

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use simd::{prefetch, set_bits};

use super::quantize::{QuantizedColumn, SplitPredicate, WORD_BITS};
use crate::memory::ensure_len;
use crate::structure::storage::TreeStructure;

#[derive(Clone, Copy)]
pub struct DependenceQuery<'a> {
    pub columns: &'a [QuantizedColumn],
    pub column: usize,
    /// At most [`WORD_BITS`] points.
    pub grid: &'a QuantizedColumn,
    pub output_count: usize,
    /// The weight of one row in one tree.
    pub row_weight: f64,
}

/// A nonempty word of a row bitset.
#[derive(Clone, Copy, Default)]
struct RowMask {
    rows: u64,
    word_index: usize,
}

/// The grid points and the number of rows that reach a node.
#[derive(Clone, Copy, Default)]
struct NodeVisit {
    points: u64,
    node_index: u32,
    row_count: u32,
}

/// A node's row masks on the stack. The stack is free from `stack_top` on.
#[derive(Clone, Copy, Default)]
struct MaskRange {
    start: usize,
    end: usize,
    stack_top: usize,
}

/// What is added to one output of some grid points.
#[derive(Clone, Copy, Default)]
struct Contribution {
    points: u64,
    output: usize,
    value: f64,
}

#[derive(Default)]
pub struct DependenceTraversal {
    masks: Vec<RowMask>,
    pending: Vec<(NodeVisit, MaskRange)>,
    leaves: Vec<NodeVisit>,
    contributions: Vec<Contribution>,
}

impl DependenceTraversal {
    /// Adds the tree's contribution to each output of each grid point.
    #[inline(always)]
    pub fn add_tree<S: Simd>(
        &mut self,
        simd: S,
        structure: &TreeStructure,
        query: DependenceQuery<'_>,
        sums: &mut [f64],
    ) {
        let leaf_count = self.find_leaves(simd, structure, query);
        // Adjacent leaves mostly have the same points, so their contributions are merged first.
        let (mut last, mut count) = (Contribution::default(), 0);
        for &NodeVisit { node_index, row_count, points } in &self.leaves[..leaf_count] {
            structure.for_each_score(
                structure.nodes[node_index as usize].payload(),
                #[inline(always)]
                |output, score| {
                    let merges = (points == last.points) & (output == last.output);
                    let previous =
                        f64::from_bits(select_unpredictable(merges, last.value.to_bits(), 0));
                    last = Contribution {
                        points,
                        output,
                        value: previous + score * (f64::from(row_count) * query.row_weight),
                    };
                    count += usize::from(!merges);
                    ensure_len(&mut self.contributions, count)[count - 1] = last;
                },
            );
        }
        for &Contribution { points, output, value } in &self.contributions[..count] {
            set_bits(points).for_each(|point| sums[point * query.output_count + output] += value);
        }
    }

    /// Writes the visits of the leaves that are reached, and returns their count.
    #[inline(always)]
    fn find_leaves<S: Simd>(
        &mut self,
        simd: S,
        structure: &TreeStructure,
        query: DependenceQuery<'_>,
    ) -> usize {
        let (DependenceQuery { columns, column, grid, .. }, nodes) = (query, &structure.nodes[..]);
        let (row_count, low_bits) =
            (columns[column].len(), |count| u64::MAX >> (WORD_BITS - count));
        let word_count = row_count.div_ceil(WORD_BITS);
        for (word_index, mask) in ensure_len(&mut self.masks, word_count).iter_mut().enumerate() {
            *mask = RowMask {
                rows: low_bits(WORD_BITS.min(row_count - word_index * WORD_BITS)),
                word_index,
            };
        }
        let root =
            NodeVisit { points: low_bits(grid.len()), node_index: 0, row_count: row_count as u32 };
        let pending = ensure_len(&mut self.pending, structure.depth + 2);
        let leaves = ensure_len(&mut self.leaves, nodes.len() / 2 + 2);
        (pending[0], leaves[0]) =
            ((root, MaskRange { start: 0, end: word_count, stack_top: word_count }), root);
        let (mut pending_count, mut leaf_count) =
            if structure.is_leaf(0) { (0, 1) } else { (1, 0) };
        while pending_count > 0 {
            pending_count -= 1;
            let (NodeVisit { points, node_index, row_count }, range) = pending[pending_count];
            let node = nodes[node_index as usize];
            for distance in [4, 32] {
                prefetch(nodes.as_ptr().wrapping_add(node.left_child() + distance));
            }
            // Branchless, because which children are reached and which are leaves is unpredictable.
            let mut push_child = |side: u32, points: u64, row_count: u32, range: MaskRange| {
                let visit =
                    NodeVisit { points, node_index: node.left_child() as u32 + side, row_count };
                let is_reached = points.min(row_count.into()) > 0;
                let is_leaf = structure.is_leaf(visit.node_index as usize);
                (pending[pending_count], leaves[leaf_count]) = ((visit, range), visit);
                pending_count += usize::from(is_reached & !is_leaf);
                leaf_count += usize::from(is_reached & is_leaf);
            };
            if node.column() == column {
                let left_points = match node.is_categorical() {
                    true => grid.categorical_predicate(simd, structure, node)(0, points),
                    false => grid.threshold_predicate(simd, structure, node)(0, points),
                };
                push_child(1, points ^ left_points, row_count, range);
                push_child(0, left_points, row_count, range);
            } else {
                let (quantized, masks) = (&columns[node.column()], &mut self.masks);
                let (left_count, [left, right]) = match node.is_categorical() {
                    true => partition_masks(
                        masks,
                        range,
                        quantized.categorical_predicate(simd, structure, node),
                    ),
                    false => partition_masks(
                        masks,
                        range,
                        quantized.threshold_predicate(simd, structure, node),
                    ),
                };
                push_child(1, points, row_count - left_count, right);
                push_child(0, points, left_count, left);
            }
        }
        leaf_count
    }
}

/// Pushes the right child's masks, then the left's. Returns the left row count and both ranges.
#[inline(always)]
fn partition_masks(
    masks: &mut Vec<RowMask>,
    range: MaskRange,
    select_left: impl SplitPredicate,
) -> (u32, [MaskRange; 2]) {
    let len = range.end - range.start;
    let (used, free) = ensure_len(masks, range.stack_top + 2 * len).split_at_mut(range.stack_top);
    let (right_masks, left_masks) = free.split_at_mut(len);
    let (mut left_len, mut right_len, mut left_count) = (0, 0, 0);
    for &mask in &used[range.start..range.end] {
        let rows = select_left(mask.word_index, mask.rows);
        left_masks[left_len] = RowMask { rows, ..mask };
        right_masks[right_len] = RowMask { rows: mask.rows ^ rows, ..mask };
        left_len += usize::from(rows != 0);
        right_len += usize::from(rows != mask.rows);
        left_count += rows.count_ones();
    }
    let to_range = |start, len| MaskRange { start, end: start + len, stack_top: start + len };
    (left_count, [to_range(range.stack_top + len, left_len), to_range(range.stack_top, right_len)])
}
