//! The general search: sorts a node's rows by key, and scans them once.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use simd::padded_len;
use tree_core::memory::ensure_len;
use tree_core::sort::KeySorter;

use crate::criterion::traits::{HistogramCriterion, INVALID_GAIN, SplitCriterion};
use crate::split::best_split::BestSplitTracker;
use crate::split::split_info::KeyEncoding;

/// One column of one node.
pub struct ColumnKeys<'a> {
    /// Indexed by local row, and padded to full vectors.
    pub keys: &'a [u32],
    pub row_count: usize,
    pub min_key: u32,
    pub max_key: u32,
    pub encoding: KeyEncoding,
    pub mode_rank: Option<u32>,
}

impl ColumnKeys<'_> {
    #[inline(always)]
    pub fn key_span(&self) -> usize {
        (self.max_key - self.min_key) as usize + 1
    }
}

#[derive(Default)]
pub struct SortedSearch {
    sorter: KeySorter,
    gains: Vec<f64>,
}

impl SortedSearch {
    /// Returns whether the column has the new best split.
    #[inline(always)]
    pub fn search_column<S: Simd>(
        &mut self,
        simd: S,
        column: &ColumnKeys<'_>,
        criterion: &mut dyn SplitCriterion<S>,
        tracker: &mut BestSplitTracker,
    ) -> bool {
        let sorted = self.sorter.sort(
            simd,
            column.keys,
            column.row_count,
            column.min_key..=column.max_key,
            true,
        );
        let gains = ensure_len(&mut self.gains, padded_len(sorted.keys.len()));
        criterion.scan_sorted_rows(simd, sorted.indices, gains);
        submit_distinct_keys(simd, sorted.keys, gains, column.encoding, tracker)
    }

    /// Searches only `key_range`, which starts at `first_bin` of the criterion's last gain bounds.
    #[inline(always)]
    pub fn search_key_range<S: Simd>(
        &mut self,
        simd: S,
        column: &ColumnKeys<'_>,
        key_range: RangeInclusive<u32>,
        first_bin: usize,
        criterion: &mut dyn HistogramCriterion<S>,
        tracker: &mut BestSplitTracker,
    ) -> bool {
        let sorted = self.sorter.sort(simd, column.keys, column.row_count, key_range, false);
        let gains = ensure_len(&mut self.gains, padded_len(sorted.keys.len()));
        criterion.scan_bin_rows(simd, sorted.indices, first_bin, gains);
        submit_distinct_keys(simd, sorted.keys, gains, column.encoding, tracker)
    }
}

/// Submits the splits that do not lie between equal keys.
#[inline(always)]
fn submit_distinct_keys<S: Simd>(
    simd: S,
    keys: &[u32],
    gains: &mut [f64],
    encoding: KeyEncoding,
    tracker: &mut BestSplitTracker,
) -> bool {
    for (gain, (key, next_key)) in gains.iter_mut().zip(keys.iter().zip(keys.iter().skip(1))) {
        *gain = if key == next_key { INVALID_GAIN } else { *gain };
    }
    tracker.submit_gains(simd, gains, keys.len(), encoding, |index| keys[index]).1
}
