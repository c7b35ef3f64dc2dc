//! Gini impurity on 16-bit class counts.
//!
//! Two classes share a 32-bit lane, so a histogram is a quarter of the size, and one instruction squares and
//! adds both counts. All sums are exact.
//!
//! It runs in unweighted classification nodes of up to 32,767 rows and 64 classes. Without it, forests on
//! Letter, Satellite and diamonds take 8 to 13% longer to fit.

mod child_counts;
mod histogram;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use simd::{MAX_LANES, load, padded_len, scatter_add, store};
use tree_core::memory::ensure_len;
use tree_core::ranks::{HistogramBuilder, RowIndices};

use self::child_counts::{NodeTotals, PackedCounts, add_counts};
use self::histogram::PackedHistogram;
use super::class_impurity::Gini;
use super::class_ranges::ClassRanges;
use super::masked::{LaneGains, PerColumn, PerRow};
use super::multiclass::MulticlassCriterion;
use super::traits::{
    BinMapping, HistogramCosts, HistogramCriterion, INVALID_GAIN, NodeImpurity, SplitCriterion,
};
use crate::categorical::cardinality_penalty::SumsOfSquares;
use crate::partition::NodeRows;

const MAX_SAMPLE_COUNT: usize = i16::MAX as usize;

/// A split costs time for each class. With more, updating one class for each row is cheaper.
const MAX_CLASSES: usize = 64;

#[derive(Default)]
pub struct PackedGiniBuffers {
    /// Each row's multiplicity, in the half of its class.
    row_counts: Vec<PackedCounts>,
    /// The index of each row's class pair.
    row_pairs: Vec<u32>,
    /// For each class pair, the node's counts, and the local row after its last.
    pair_totals: Vec<PackedCounts>,
    pair_ends: Vec<usize>,
    bin_indices: Vec<u32>,
    histogram: PackedHistogram,
    /// The prefix sums of the histogram of the last gain bounds, and its stride.
    bin_prefixes: Vec<PackedCounts>,
    prefix_stride: usize,
}

pub struct PackedGiniCriterion<'a> {
    buffers: &'a mut PackedGiniBuffers,
    general: MulticlassCriterion<'a, Gini>,
    totals: NodeTotals,
}

impl<'a> PackedGiniCriterion<'a> {
    /// Whether an unweighted node is within the limits.
    #[inline(always)]
    pub fn is_applicable(rows: NodeRows<'_>, classes: &ClassRanges) -> bool {
        rows.sample_count <= MAX_SAMPLE_COUNT && classes.class_count() <= MAX_CLASSES
    }

    #[inline(always)]
    pub fn new<S: Simd>(
        simd: S,
        buffers: &'a mut PackedGiniBuffers,
        rows: NodeRows<'_>,
        general: MulticlassCriterion<'a, Gini>,
    ) -> Self {
        let (classes, len) = (general.classes, padded_len(rows.distinct_count));
        let (row_counts, row_pairs) =
            (ensure_len(&mut buffers.row_counts, len), ensure_len(&mut buffers.row_pairs, len));
        for offset in (0..rows.distinct_count).step_by(S::u32s::LEN) {
            let [class, count]: [S::u32s; 2] = [
                load(simd, classes.local_classes(), offset),
                load(simd, rows.multiplicities, offset),
            ];
            store((class & 1).simd_eq(0).select(count, count << 16), row_counts, offset);
            store(class >> 1, row_pairs, offset);
        }
        let pair_count = classes.class_count().div_ceil(2);
        buffers.pair_totals.resize(pair_count, 0);
        let pair_ends = ensure_len(&mut buffers.pair_ends, pair_count);
        for ((total, end), pair) in
            buffers.pair_totals.iter_mut().zip(pair_ends).zip(classes.as_slice().chunks(2))
        {
            let (first, last) = (pair[0], pair[pair.len() - 1]);
            let second_count = last.weight as u32 * (pair.len() as u32 - 1);
            (*total, *end) = (first.weight as u32 | second_count << 16, last.end);
        }
        let (weight, min_child_weight) = (general.weights.total, general.weights.min_child_weight);
        let totals = NodeTotals { weight, min_child_weight, proxy_gain: general.node_proxy_gain };
        Self { buffers, general, totals }
    }

    #[inline(always)]
    fn fill_histogram<S: Simd>(&mut self, simd: S, keys: &[u32], bins: BinMapping) {
        let PackedGiniBuffers {
            row_counts, row_pairs, pair_totals, bin_indices, histogram, ..
        } = &mut *self.buffers;
        let indices = bins.compute_indices(
            simd,
            (keys, self.general.weights.row_count),
            (row_pairs, padded_len(bins.bin_count)),
            bin_indices,
        );
        scatter_add(
            histogram.clear_bins(pair_totals.len(), bins.bin_count),
            indices,
            row_counts,
            add_counts,
        );
    }

    /// Continues the histogram's prefix sums, and writes the gain of the split after each bin.
    #[inline(always)]
    fn store_bin_gains<S: Simd>(
        &mut self,
        simd: S,
        first_bin: usize,
        bin_count: usize,
        gains: &mut [f64],
    ) {
        let PackedGiniBuffers { pair_totals, histogram, .. } = &mut *self.buffers;
        for offset in (0..bin_count).step_by(S::u32s::LEN) {
            histogram.accumulate_bins(simd, pair_totals, first_bin + offset).store_gains(
                simd,
                self.totals,
                gains,
                offset,
            );
        }
    }
}

impl<S: Simd> LaneGains<S> for PackedGiniCriterion<'_> {
    fn compute_pairwise_gains(
        &self,
        simd: S,
        row_count: usize,
        keys: &[PerRow<u32>],
        gains: &mut [PerRow<f64>],
    ) {
        self.general.compute_pairwise_gains(simd, row_count, keys, gains);
    }

    fn compute_threshold_gains(
        &self,
        simd: S,
        rows: &[PerColumn],
        thresholds: &PerColumn,
        column_count: usize,
        gains: &mut PerColumn,
    ) {
        self.general.compute_threshold_gains(simd, rows, thresholds, column_count, gains);
    }
}

impl<S: Simd> SplitCriterion<S> for PackedGiniCriterion<'_> {
    /// Two classes get the tie tolerance of the squared-error criterion, which evaluates their larger nodes.
    fn node_impurity(&self) -> NodeImpurity {
        let impurity = self.general.impurity;
        let is_binary = self.buffers.pair_totals.len() == 1;
        NodeImpurity {
            error_scale: if is_binary { impurity.weighted_impurity } else { impurity.error_scale },
            ..impurity
        }
    }

    fn scan_sorted_rows(&mut self, simd: S, local_rows: &[u32], gains: &mut [f64]) {
        self.scan_bin_rows(simd, local_rows, 0, gains);
    }

    /// With two classes, the fraction of the first gives the optimal order.
    fn compute_category_scores(&mut self, categories: &[u32], scores: &mut [f64]) -> SumsOfSquares {
        let PackedGiniBuffers { row_counts, pair_totals, histogram, .. } = &mut *self.buffers;
        let [total] = pair_totals[..] else {
            return self.general.project_categories(categories, scores);
        };
        let bins = histogram.clear_bins(1, scores.len());
        scatter_add(bins, categories, row_counts, add_counts);
        let (node_fraction, mut by_category) =
            (f64::from(total & 0xffff) / self.totals.weight, 0.0);
        for (score, &counts) in scores.iter_mut().zip(&*bins) {
            let (first_count, weight) =
                (f64::from(counts & 0xffff), f64::from((counts & 0xffff) + (counts >> 16)));
            *score = first_count / weight - node_fraction;
            by_category += weight * *score * *score;
        }
        SumsOfSquares { by_node: 0.0, by_category, by_row: node_fraction * f64::from(total >> 16) }
    }

    fn as_histogram_criterion(&mut self) -> Option<&mut dyn HistogramCriterion<S>> {
        Some(self)
    }
}

impl<S: Simd> HistogramCriterion<S> for PackedGiniCriterion<'_> {
    fn histogram_costs(&self) -> HistogramCosts {
        let bin_cost = 0.2 + 0.05 * self.buffers.pair_totals.len() as f64;
        HistogramCosts { bin_cost, rank_histogram_fraction: 1.0, bin_alignment: MAX_LANES as u8 }
    }

    #[simd]
    fn build_and_scan_histogram(
        &mut self,
        simd: S,
        keys: &[u32],
        bins: BinMapping,
        gains: &mut [f64],
    ) {
        self.fill_histogram(simd, keys, bins);
        self.scan_histogram(simd, 0, bins.bin_count, gains);
    }

    fn build_histograms(&mut self, builder: &HistogramBuilder<'_>, rows: RowIndices<'_>) {
        let PackedGiniBuffers { row_counts, pair_totals, pair_ends, histogram, .. } =
            &mut *self.buffers;
        histogram.stride = builder.bin_count();
        builder.fill(
            &mut histogram.bins,
            rows,
            pair_ends[..pair_totals.len()].iter().copied(),
            row_counts,
            add_counts,
        );
    }

    #[inline(never)]
    #[simd]
    fn scan_histogram(&mut self, simd: S, first_bin: usize, bin_count: usize, gains: &mut [f64]) {
        self.buffers.histogram.reset_carries(self.buffers.pair_totals.len());
        self.store_bin_gains(simd, first_bin, bin_count, gains);
    }

    #[simd]
    fn compute_gain_bounds(
        &mut self,
        simd: S,
        keys: &[u32],
        bins: BinMapping,
        lower_bounds: &mut [f64],
        upper_bounds: &mut [f64],
    ) {
        self.fill_histogram(simd, keys, bins);
        let PackedGiniBuffers { pair_totals, histogram, bin_prefixes, prefix_stride, .. } =
            &mut *self.buffers;
        histogram.reset_carries(pair_totals.len());
        *prefix_stride = histogram.stride;
        let prefixes = ensure_len(bin_prefixes, pair_totals.len() * histogram.stride);
        for offset in (0..bins.bin_count).step_by(S::u32s::LEN) {
            let [lower, upper] =
                histogram.compute_gain_bounds(simd, self.totals, pair_totals, offset, prefixes);
            for ((low_half, high_half), bounds) in
                [(lower.widen(), &mut *lower_bounds), (upper.widen(), upper_bounds)]
            {
                store(low_half, bounds, offset);
                store(high_half, bounds, offset + S::f64s::LEN);
            }
        }
    }

    /// Scans a histogram with one bin for each row.
    #[inline(never)]
    #[simd]
    fn scan_bin_rows(&mut self, simd: S, local_rows: &[u32], first_bin: usize, gains: &mut [f64]) {
        let PackedGiniBuffers {
            row_counts,
            row_pairs,
            pair_totals,
            histogram,
            bin_prefixes,
            prefix_stride,
            ..
        } = &mut *self.buffers;
        let (bins, stride) = (
            histogram.clear_bins(pair_totals.len(), local_rows.len()),
            padded_len(local_rows.len()),
        );
        for (index, &local_row) in local_rows.iter().enumerate() {
            bins[row_pairs[local_row as usize] as usize * stride + index] =
                row_counts[local_row as usize];
        }
        for (pair, carry) in histogram.reset_carries(pair_totals.len()).iter_mut().enumerate() {
            *carry =
                first_bin.checked_sub(1).map_or(0, |bin| bin_prefixes[pair * *prefix_stride + bin]);
        }
        self.store_bin_gains(simd, 0, local_rows.len(), gains);
        gains[local_rows.len()..].fill(INVALID_GAIN);
    }
}
