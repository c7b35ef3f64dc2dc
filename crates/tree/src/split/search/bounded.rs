//! The exact branch-and-bound search: a coarse histogram bounds the gain within each bin, and only the rows
//! of bins that can still hold the best split are sorted.
//!
//! It runs in nodes of at least 64 rows, on columns with too many distinct keys for an exact histogram.
//! Without it, a forest on 50,000 rows of continuous columns (Friedman 1) takes 6% longer to fit. On tables
//! whose columns have many ties (diamonds, flights, movies) it gains at most 5%.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use simd::{load, padded_len, reduce_max, set_bits};
use tree_core::memory::ensure_len;

use super::sorted::{ColumnKeys, SortedSearch};
use crate::criterion::traits::{BinMapping, HistogramCriterion, INVALID_GAIN};
use crate::split::best_split::BestSplitTracker;
use crate::split::frequent_keys::FrequentKeys;

const MIN_ROWS: usize = 64;
const MIN_BINS: usize = 16;
const MAX_BINS: usize = 2048;

/// Each range of bins to sort costs a pass over all keys, so close ranges are merged. Frequent keys can
/// add a few more.
const MAX_BIN_RANGES: usize = 32;

/// The number of coarse bins for a node, or `None` if sorting all rows is faster.
#[inline(always)]
pub fn choose_bin_count(row_count: usize, break_even_bins: usize) -> Option<usize> {
    // Bounds are tight while a bin has fewer rows than the square root of the node's.
    let bin_count =
        ((4.0 * (row_count as f32).sqrt()) as usize).min(break_even_bins / 2).min(MAX_BINS);
    (row_count >= MIN_ROWS && bin_count >= MIN_BINS).then_some(bin_count)
}

#[derive(Default)]
pub struct BoundedSearch {
    frequent_keys: FrequentKeys,
    lower_bounds: Vec<f64>,
    upper_bounds: Vec<f64>,
    bin_ranges: Vec<RangeInclusive<usize>>,
}

impl BoundedSearch {
    /// Returns whether the column has the new best split.
    #[inline(always)]
    pub fn search_column<S: Simd>(
        &mut self,
        simd: S,
        column: &ColumnKeys<'_>,
        max_bins: usize,
        sorted: &mut SortedSearch,
        criterion: &mut dyn HistogramCriterion<S>,
        tracker: &mut BestSplitTracker,
    ) -> bool {
        let shift = column.key_span().div_ceil(max_bins).next_power_of_two().ilog2();
        let uniform = BinMapping {
            min_key: column.min_key,
            shift,
            bin_count: ((column.key_span() - 1) >> shift) + 1,
        };
        self.frequent_keys.select_keys(
            column.mode_rank,
            column.encoding.missing,
            column.min_key..=column.max_key,
        );
        let (keys, bins) = self.frequent_keys.assign_dedicated_bins(simd, column.keys, uniform);
        let lower_bounds = ensure_len(&mut self.lower_bounds, padded_len(bins.bin_count));
        let upper_bounds = ensure_len(&mut self.upper_bounds, padded_len(bins.bin_count));
        criterion.compute_gain_bounds(simd, keys, bins, lower_bounds, upper_bounds);
        // A frequent key's only split is the one after it, which the next, empty bin bounds.
        for bin in self.frequent_keys.dedicated_bins(uniform) {
            upper_bounds[bin] = std::mem::replace(&mut upper_bounds[bin + 1], INVALID_GAIN);
        }
        let max_lower_bound = reduce_max(simd, lower_bounds, bins.bin_count);
        tracker.has_valid_split |= max_lower_bound > INVALID_GAIN;
        let gain_threshold = if tracker.has_valid_split {
            max_lower_bound.max(tracker.gain_threshold(column.encoding))
        } else {
            INVALID_GAIN
        };
        // The margin keeps rounding from excluding a split that ties with the threshold.
        let gain_threshold = gain_threshold - 4.0 * tracker.tolerance;

        self.bin_ranges.clear();
        for offset in (0..bins.bin_count).step_by(S::f64s::LEN) {
            for lane in set_bits(
                load::<S, S::f64s>(simd, upper_bounds, offset).simd_gt(gain_threshold).to_bitmask(),
            ) {
                let bin = (offset + lane).min(bins.bin_count - 1);
                // A frequent key that is alone in its range needs no sorting.
                let has_frequent_key = |first_bin| {
                    self.frequent_keys
                        .dedicated_bins(uniform)
                        .any(|dedicated| (first_bin..=bin).contains(&dedicated))
                };
                match self.bin_ranges.last_mut() {
                    Some(range)
                        if bin <= range.end() + 1 + bins.bin_count / MAX_BIN_RANGES
                            && !has_frequent_key(*range.start()) =>
                    {
                        *range = *range.start()..=bin
                    }
                    _ => self.bin_ranges.push(bin..=bin),
                }
            }
        }
        let mut has_best = false;
        for range in &self.bin_ranges {
            let start_key = self.frequent_keys.find_first_key(uniform, *range.start());
            let end_key = self
                .frequent_keys
                .find_first_key(uniform, range.end() + 1)
                .min(u64::from(column.max_key) + 1);
            if start_key < end_key {
                has_best |= sorted.search_key_range(
                    simd,
                    column,
                    start_key as u32..=(end_key - 1) as u32,
                    *range.start(),
                    criterion,
                    tracker,
                );
            }
        }
        has_best
    }
}
