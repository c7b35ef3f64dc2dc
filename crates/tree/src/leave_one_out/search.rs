//! One scan of a node's columns that finds the best split for nearly every left-out row.

use fearless_simd::Simd;
use simd::{MAX_LANES, min_max, padded_len};
use tree_core::memory::ensure_len;
use tree_core::sort::KeySorter;
use tree_core::to_ordered_bits;

use super::best_split::LooBestSplit;
use super::categorical::CategoricalLooSearch;
use super::numeric::{NumericLooSearch, SortedColumn};
use super::state::{LooContext, LooDecision, LooNode};
use super::statistics::NodeSums;
use crate::partition::RowPartition;
use crate::split::column_sampler::ColumnSampler;
use crate::split::split_info::SampledColumn;

#[derive(Default)]
pub struct LooSplitSearch {
    pub sums: NodeSums,
    partition: RowPartition,
    trackers: Vec<LooBestSplit>,
    sampler: ColumnSampler,
    columns: Vec<SampledColumn>,
    sorter: KeySorter,
    ranks: Vec<u32>,
    local_rows: Vec<u32>,
    numeric: NumericLooSearch,
    categorical: CategoricalLooSearch,
}

impl LooSplitSearch {
    /// Appends a decision for each left-out row of `node`.
    #[inline(always)]
    pub fn find_splits<S: Simd>(
        &mut self,
        simd: S,
        loo: LooContext<'_>,
        node: &LooNode,
        decisions: &mut Vec<(u32, LooDecision)>,
    ) {
        let context = loo.context;
        let range = self.partition.push_node(0, node.rows.iter().copied());
        let (rows, row_count) =
            (self.partition.pad_top_node(simd, range, &context.ranks), range.distinct_count);
        self.sums.init_node(simd, context, rows);
        create_trackers(loo, node, &self.sums, &mut self.trackers, decisions);

        let (sums, trackers) = (&self.sums, &mut self.trackers);
        let (column_count, min_samples_leaf) =
            (context.columns.len(), context.params.min_samples_leaf as u32);
        self.sampler.reset(&context.columns);
        while !trackers.is_empty() {
            let batch_size = context
                .max_features
                .saturating_sub(self.sampler.sampled_count())
                .max(1)
                .min(column_count);
            self.columns.clear();
            self.columns.extend((0..batch_size).map(|_| self.sampler.sample_column(node.seed)));
            // Categorical columns cost the most, so they come last, when the gain thresholds are highest.
            self.columns.sort_unstable_by_key(|sampled| {
                (context.ranked_column(sampled.column).is_categorical(), sampled.draw_index)
            });
            self.numeric.reset();
            for &sampled in &self.columns {
                let (ranked, ranks) = (
                    context.ranked_column(sampled.column),
                    ensure_len(&mut self.ranks, padded_len(row_count)),
                );
                context.ranks.gather::<S, MAX_LANES>(
                    simd,
                    sampled.column as usize,
                    rows.indices,
                    ranks,
                );
                let (min_rank, max_rank) = min_max(simd, ranks);
                if min_rank == max_rank {
                    continue;
                }
                let sorted = self.sorter.sort(simd, ranks, row_count, min_rank..=max_rank, true);
                let (ranks, local_rows) = (sorted.keys, sorted.indices);
                let missing_count =
                    row_count - ranks.partition_point(|&rank| Some(rank) != ranked.missing_rank());
                let column = SortedColumn {
                    sampled,
                    ranked,
                    ranks,
                    local_rows,
                    missing_count,
                    missing_left: false,
                };
                if ranked.is_categorical() {
                    self.categorical.search_column(sums, &column, min_samples_leaf, trackers);
                    continue;
                }
                self.numeric.search_column(sums, &column, min_samples_leaf, trackers);
                if missing_count > 0 {
                    let ranks = copy_rotated(ranks, missing_count, &mut self.ranks);
                    let local_rows = copy_rotated(local_rows, missing_count, &mut self.local_rows);
                    let column = SortedColumn { ranks, local_rows, missing_left: true, ..column };
                    self.numeric.search_column(sums, &column, min_samples_leaf, trackers);
                }
            }
            finish_trackers(trackers, self.sampler.sampled_count() == column_count, decisions);
        }
    }
}

/// Creates a tracker for each left-out row whose node can be split, sorted by class and weighted sum.
#[inline(never)]
fn create_trackers(
    loo: LooContext<'_>,
    node: &LooNode,
    sums: &NodeSums,
    trackers: &mut Vec<LooBestSplit>,
    decisions: &mut Vec<(u32, LooDecision)>,
) {
    let params = &loo.context.params;
    let mut left_out_rows = node.left_out_rows.clone();
    left_out_rows.sort_by_cached_key(|&local_row| {
        let row = sums.rows[local_row as usize];
        (row.local_class, to_ordered_bits(row.weighted_sum))
    });
    for local_row in left_out_rows {
        let row = sums.rows[local_row as usize];
        let sample_count = (sums.total.sample_count - row.sample_count) as usize;
        match sums.subtract_row(row) {
            None => decisions.push((local_row, LooDecision::Ambiguous)),
            _ if sums.is_pure() || !params.allows_split(node.depth, sample_count) => {
                decisions.push((local_row, LooDecision::Leaf))
            }
            Some(remaining) => {
                let min_gain =
                    loo.compute_min_gain(node.rows[local_row as usize]) * sums.gain_scale;
                let penalty =
                    params.compute_category_penalty(remaining.weighted_impurity, sample_count);
                trackers.push(LooBestSplit::new(
                    local_row,
                    row,
                    remaining,
                    min_gain,
                    penalty,
                    sums.ambiguity_margin,
                ));
            }
        }
    }
}

/// Turns the trackers that need no further columns into decisions.
#[inline(never)]
fn finish_trackers(
    trackers: &mut Vec<LooBestSplit>,
    is_last_column: bool,
    decisions: &mut Vec<(u32, LooDecision)>,
) {
    let finished = trackers.extract_if(.., |tracker| is_last_column || tracker.can_stop_sampling());
    decisions.extend(finished.map(|tracker| (tracker.local_row, tracker.into_decision())));
}

/// Copies `items` to `buffer` with the last `count` moved to the front.
fn copy_rotated<'a>(items: &[u32], count: usize, buffer: &'a mut Vec<u32>) -> &'a [u32] {
    let rotated = ensure_len(buffer, items.len());
    rotated.copy_from_slice(items);
    rotated.rotate_right(count);
    rotated
}
