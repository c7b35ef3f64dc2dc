//! Exact histogram searches, with a bin for each distinct key. They run where the bins cost less than a sort.
//!
//! - From ranks, for up to four columns of at most 256 values in one pass. Without it, forests on Letter,
//!   Satellite and DNA take 14 to 34% longer to fit.
//! - From keys, for any column whose keys span a narrow range in the node. Without it, a forest on diamonds
//!   takes 35% longer.

use fearless_simd::prelude::*;
use simd::padded_len;
use tree_core::memory::ensure_len;
use tree_core::ranks::HistogramBuilder;

use super::sorted::ColumnKeys;
use crate::context::NodeContext;
use crate::criterion::traits::{BinMapping, HistogramCriterion, INVALID_GAIN};
use crate::split::best_split::BestSplitTracker;
use crate::split::column_sampler::ConstantColumns;
use crate::split::split_info::{KeyEncoding, SampledColumn};

#[derive(Default)]
pub struct HistogramSearch {
    gains: Vec<f64>,
}

impl HistogramSearch {
    /// Returns whether the column has the new best split.
    #[inline(always)]
    pub fn search_keys<S: Simd>(
        &mut self,
        simd: S,
        column: &ColumnKeys<'_>,
        criterion: &mut dyn HistogramCriterion<S>,
        tracker: &mut BestSplitTracker,
    ) -> bool {
        let (min_key, bin_count) = (column.min_key, column.key_span());
        let gains = ensure_len(&mut self.gains, padded_len(bin_count));
        criterion.build_and_scan_histogram(
            simd,
            column.keys,
            BinMapping { min_key, shift: 0, bin_count },
            gains,
        );
        tracker.submit_gains(simd, gains, bin_count, column.encoding, |bin| min_key + bin as u32).1
    }

    /// Returns whether one of the columns has the new best split.
    #[inline(always)]
    pub fn search_ranks<S: Simd>(
        &mut self,
        simd: S,
        node: &NodeContext<'_>,
        mut columns: &[SampledColumn],
        constant: &mut ConstantColumns,
        criterion: &mut dyn HistogramCriterion<S>,
        tracker: &mut BestSplitTracker,
    ) -> bool {
        let (alignment, mut has_best) = (criterion.histogram_costs().bin_alignment, false);
        while !columns.is_empty() {
            // The remaining passes get equal numbers of columns.
            let pass_count = columns.len().div_ceil(HistogramBuilder::MAX_COLUMNS);
            let (pass_columns, remaining) = columns.split_at(columns.len().div_ceil(pass_count));
            let builder = HistogramBuilder::new(
                &node.context.ranks,
                pass_columns.iter().map(|sampled| sampled.column as usize),
                alignment,
            );
            criterion.build_histograms(&builder, node.rows.indices);
            for (index, &sampled) in pass_columns.iter().enumerate() {
                let bins = builder.bin_range(index);
                let gains = ensure_len(&mut self.gains, padded_len(bins.len()));
                criterion.scan_histogram(simd, bins.start, bins.len(), gains);
                let (max_gain, is_best) = tracker.submit_gains(
                    simd,
                    gains,
                    bins.len(),
                    KeyEncoding::from_ranks(sampled),
                    |bin| bin as u32,
                );
                constant.insert_if(sampled.column, max_gain == INVALID_GAIN);
                has_best |= is_best;
            }
            columns = remaining;
        }
        has_best
    }
}
