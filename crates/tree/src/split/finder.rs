//! Samples a node's columns, and selects the search for each.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use simd::{MAX_LANES, lane_indices, min_max, padded_len, store};
use tree_core::memory::ensure_len;
use tree_core::ranks::HistogramBuilder;

use super::best_split::BestSplitTracker;
use super::column_sampler::{ColumnSampler, ConstantColumns};
use super::search::all_pairs::{AllPairsSearch, MAX_COLUMNS};
use super::search::bounded::{BoundedSearch, choose_bin_count};
use super::search::histogram::HistogramSearch;
use super::search::random::RandomSplitSearch;
use super::search::sorted::{ColumnKeys, SortedSearch};
use super::search::two_rows::find_two_row_split;
use super::sort_keys::SortKeyEncoder;
use super::split_info::{MissingPosition, SampledColumn, SplitInfo};
use crate::context::NodeContext;
use crate::criterion::masked::{MAX_ALL_PAIRS_ROWS, RANDOM_COLUMNS};
use crate::criterion::traits::SplitCriterion;
use crate::params::enums::Splitter;

#[derive(Default)]
pub struct SplitFinder {
    /// The caller sets this for each node, and the searches add to it.
    pub constant_columns: ConstantColumns,
    sampler: ColumnSampler,
    candidate_columns: Vec<SampledColumn>,
    rank_histogram_columns: Vec<SampledColumn>,
    encoder: SortKeyEncoder,
    keys: Vec<u32>,
    best_keys: Vec<u32>,
    all_pairs: Box<AllPairsSearch>,
    histogram: HistogramSearch,
    sorted: SortedSearch,
    bounded: BoundedSearch,
    random: RandomSplitSearch,
}

impl SplitFinder {
    /// The best valid split among the sampled columns.
    #[inline(never)]
    #[simd]
    pub fn find_best_split<S: Simd>(
        &mut self,
        simd: S,
        node: &NodeContext<'_>,
        criterion: &mut dyn SplitCriterion<S>,
    ) -> Option<SplitInfo> {
        let NodeContext { context, rows, seed } = *node;
        let (column_count, row_count) = (context.columns.len(), rows.distinct_count);
        let mut tracker =
            BestSplitTracker::new(criterion.node_impurity(), rows.sample_count, &context.params);
        self.sampler.reset(&context.columns);
        let mut buffer = std::mem::take(&mut self.candidate_columns);
        let is_random = context.params.splitter == Splitter::Random;
        // Every valid split of two rows has the same gain.
        let takes_first_split = is_random && row_count == 2;
        while self.sampler.sampled_count()
            < if tracker.can_stop_sampling() { context.max_features } else { column_count }
        {
            let batch_size = if self.sampler.sampled_count() == 0 && !takes_first_split {
                context.max_features
            } else {
                1
            };
            let columns = self.sampler.sample_columns(
                seed,
                &self.constant_columns,
                ensure_len(&mut buffer, batch_size),
            );
            if is_random {
                let keys = ensure_len(&mut self.best_keys, padded_len(row_count));
                for columns in columns.chunks(RANDOM_COLUMNS) {
                    self.random.draw_thresholds(simd, node, columns, &mut self.constant_columns);
                    self.random.submit_splits(simd, node, criterion, &mut tracker, keys);
                }
                if takes_first_split && tracker.has_valid_split {
                    break;
                }
            } else if row_count <= MAX_ALL_PAIRS_ROWS {
                for columns in columns.chunks(MAX_COLUMNS) {
                    self.search_small_node(simd, node, columns, criterion, &mut tracker);
                }
            } else {
                self.search_large_node(simd, node, columns, criterion, &mut tracker);
            }
        }
        self.candidate_columns = buffer;
        let split = tracker.best_split()?;
        if split.has_only_missing_left() {
            let (keys, sampled) =
                (ensure_len(&mut self.best_keys, padded_len(row_count)), split.encoding.sampled);
            let encoding = self
                .encoder
                .encode_column::<S, MAX_LANES>(simd, node, criterion, sampled, false, keys);
            return Some(SplitInfo {
                encoding,
                threshold: context.ranked_column(sampled.column).missing_rank()? - 1,
            });
        }
        Some(split)
    }

    /// The fast path for a node of two rows. After `None`, [`find_best_split`](Self::find_best_split) decides.
    #[inline(always)]
    pub fn split_two_rows<S: Simd>(
        &mut self,
        simd: S,
        node: &NodeContext<'_>,
    ) -> Option<SplitInfo> {
        let (indices, multiplicities) = (node.rows.indices.as_slice(), node.rows.multiplicities);
        let rows = [(indices[0], multiplicities[0]), (indices[1], multiplicities[1])];
        let (split, [first, second]) =
            find_two_row_split(node.context, node.seed, &mut self.sampler, rows)?;
        // A full vector, because the partition's vector load would stall after narrower stores.
        let keys = lane_indices(simd)
            .simd_eq(1)
            .select(S::u32s::splat(simd, second), S::u32s::splat(simd, first));
        store(keys, ensure_len(&mut self.best_keys, MAX_LANES), 0);
        Some(split)
    }

    /// The keys of the last split found, padded to full vectors.
    #[inline(always)]
    pub fn best_keys(&self) -> &[u32] {
        &self.best_keys
    }

    /// The threshold value of the last split found by the random splitter.
    #[inline(always)]
    pub fn random_threshold(&self) -> f64 {
        self.random.best_threshold
    }

    #[inline(always)]
    fn search_small_node<S: Simd>(
        &mut self,
        simd: S,
        node: &NodeContext<'_>,
        columns: &[SampledColumn],
        criterion: &mut dyn SplitCriterion<S>,
        tracker: &mut BestSplitTracker,
    ) {
        let row_count = node.rows.distinct_count;
        for &sampled in columns {
            for missing_first in [false, true] {
                let keys = self.all_pairs.next_keys(row_count);
                let encoding = self.encoder.encode_column::<S, 4>(
                    simd,
                    node,
                    criterion,
                    sampled,
                    missing_first,
                    keys,
                );
                self.all_pairs.push_column(encoding);
                if encoding.missing != MissingPosition::Last {
                    break;
                }
            }
        }
        if node.context.ranks.has_ties() && !node.context.needs_key_clamping() {
            self.all_pairs.mark_constant_columns(simd, row_count, &mut self.constant_columns);
        }
        if let Some(keys) = self.all_pairs.submit_splits(simd, row_count, criterion, tracker) {
            ensure_len(&mut self.best_keys, MAX_ALL_PAIRS_ROWS).copy_from_slice(keys);
        }
    }

    #[inline(never)]
    #[simd]
    fn search_large_node<S: Simd>(
        &mut self,
        simd: S,
        node: &NodeContext<'_>,
        columns: &[SampledColumn],
        criterion: &mut dyn SplitCriterion<S>,
        tracker: &mut BestSplitTracker,
    ) {
        let (context, row_count) = (node.context, node.rows.distinct_count);
        let costs = criterion.as_histogram_criterion().map(|criterion| criterion.histogram_costs());
        // A histogram of this many bins costs as much as sorting the rows.
        let break_even_bins =
            costs.map_or(0, |costs| (row_count as f32 / costs.bin_cost as f32) as usize);
        let max_rank_bins = costs.filter(|_| !context.needs_key_clamping()).map_or(0, |costs| {
            ((costs.rank_histogram_fraction * row_count as f64 / costs.bin_cost) as usize)
                .min(HistogramBuilder::MAX_CARDINALITY)
        });
        let coarse_bins = choose_bin_count(row_count, break_even_bins);
        self.rank_histogram_columns.clear();
        for &sampled in columns {
            let ranked = context.ranked_column(sampled.column);
            // Rank histograms read column-major, which is slow once rows are many cache lines apart.
            if ranked.is_directly_ordered()
                && ranked.values().len() <= max_rank_bins
                && !ranked.is_sparse_access(32 * row_count)
            {
                self.rank_histogram_columns.push(sampled);
                continue;
            }
            for missing_first in [false, true] {
                let keys = ensure_len(&mut self.keys, padded_len(row_count));
                let encoding = self.encoder.encode_column::<S, MAX_LANES>(
                    simd,
                    node,
                    criterion,
                    sampled,
                    missing_first,
                    keys,
                );
                let (min_key, max_key) = min_max(simd, keys);
                self.constant_columns
                    .insert_if(sampled.column, min_key == max_key && !context.needs_key_clamping());
                let column = &ColumnKeys {
                    keys,
                    row_count,
                    min_key,
                    max_key,
                    encoding,
                    mode_rank: ranked.mode_rank(),
                };
                let has_narrow_span = column.key_span() <= break_even_bins
                    && coarse_bins.is_none_or(|bins| column.key_span() <= 4 * bins);
                let is_best = min_key < max_key
                    && match (criterion.as_histogram_criterion(), coarse_bins) {
                        (Some(criterion), _) if has_narrow_span => {
                            self.histogram.search_keys(simd, column, criterion, tracker)
                        }
                        (Some(criterion), Some(bins)) => self.bounded.search_column(
                            simd,
                            column,
                            bins,
                            &mut self.sorted,
                            criterion,
                            tracker,
                        ),
                        _ => self.sorted.search_column(simd, column, criterion, tracker),
                    };
                if is_best {
                    std::mem::swap(&mut self.keys, &mut self.best_keys);
                }
                if encoding.missing != MissingPosition::Last {
                    break;
                }
            }
        }
        if !self.rank_histogram_columns.is_empty()
            && let Some(criterion) = criterion.as_histogram_criterion()
            && self.histogram.search_ranks(
                simd,
                node,
                &self.rank_histogram_columns,
                &mut self.constant_columns,
                criterion,
                tracker,
            )
        {
            let keys = ensure_len(&mut self.best_keys, padded_len(row_count));
            context.ranks.gather::<S, MAX_LANES>(
                simd,
                tracker.best.column() as usize,
                node.rows.indices,
                keys,
            );
        }
    }
}
