//! Squared error, which also serves the Gini impurity of two classes.
//!
//! With centered targets, a split whose left child has weight `w` of `W` and weighted sum `s` gains
//! `s² W / (w (W - w))`.

use fearless_simd::prelude::*;
use fearless_simd::{f64x2, f64x8};
use fearless_simd_macros::simd;
use simd::{lane_indices, load, padded_len, pow2_scale, scatter_add, store};
use tree_core::memory::ensure_len;
use tree_core::ranks::{HistogramBuilder, RowIndices};

use super::class_ranges::ClassRange;
use super::masked::MaskedCriterion;
use super::targets::TargetStats;
use super::traits::{
    BinMapping, HistogramCosts, HistogramCriterion, INVALID_GAIN, NodeImpurity, SplitCriterion,
};
use super::weights::QuantizedWeights;
use crate::categorical::cardinality_penalty::SumsOfSquares;
use crate::categorical::order::{WeightedSum, add_weighted_sums, compute_mean_scores};

#[derive(Default)]
pub struct SquaredErrorCriterion {
    /// Each row's weight and weighted centered target.
    row_sums: Vec<WeightedSum>,
    row_count: usize,
    totals: NodeTotals,
    impurity: NodeImpurity,
    /// 1 for each row whose centered target is negative. Empty until bounds are first needed.
    sign_bits: Vec<u32>,
    bin_indices: Vec<u32>,
    bins: Vec<WeightedSum>,
    /// The left child of each split.
    left_sums: Vec<WeightedSum>,
    /// The sums before each bin of the last gain bounds.
    bin_prefixes: Vec<WeightedSum>,
}

#[derive(Clone, Copy, Default)]
struct NodeTotals {
    weight: f64,
    min_child_weight: f64,
    /// The mean of the centered targets, which is not exactly 0 after rounding.
    residual_mean: f64,
}

impl NodeTotals {
    #[inline(always)]
    fn compute_gain<S: Simd>(self, simd: S, left_weight: S::f64s, left_sum: S::f64s) -> S::f64s {
        let right_weight = S::f64s::splat(simd, self.weight) - left_weight;
        let deviation = left_sum - left_weight * self.residual_mean;
        let gain = deviation * deviation * self.weight / (left_weight * right_weight);
        left_weight
            .min(right_weight)
            .simd_ge(self.min_child_weight)
            .select(gain, S::f64s::splat(simd, INVALID_GAIN))
    }

    /// `left_sums` must have 8 elements of padding after `split_count`.
    #[inline(always)]
    fn store_gains<S: Simd>(
        self,
        simd: S,
        left_sums: &mut [WeightedSum],
        split_count: usize,
        gains: &mut [f64],
    ) {
        left_sums[split_count..][..8].fill([0.0; 2]);
        for offset in (0..split_count).step_by(S::f64s::LEN) {
            let (weight, sum) = load_deinterleaved(simd, left_sums, offset);
            store(self.compute_gain(simd, weight, sum), gains, offset);
        }
    }
}

#[inline(always)]
fn load_deinterleaved<S: Simd>(simd: S, pairs: &[[f64; 2]], offset: usize) -> (S::f64s, S::f64s) {
    let values = pairs[offset..offset + S::f64s::LEN].as_flattened();
    load::<S, S::f64s>(simd, values, 0).deinterleave(load::<S, S::f64s>(simd, values, S::f64s::LEN))
}

#[inline(always)]
fn store_interleaved<S: Simd>(
    weight: f64x8<S>,
    sum: f64x8<S>,
    pairs: &mut [WeightedSum],
    offset: usize,
) {
    let (values, (low, high)) =
        (pairs[offset..offset + 8].as_flattened_mut(), weight.interleave(sum));
    store(low, values, 0);
    store(high, values, 8);
}

impl SquaredErrorCriterion {
    /// Centers the targets, and scales them so that their squares neither overflow nor underflow.
    #[inline(always)]
    pub fn init_regression_node<S: Simd>(
        &mut self,
        simd: S,
        weights: &QuantizedWeights,
        stats: TargetStats<'_>,
        min_gain: f64,
    ) {
        let scale = pow2_scale(stats.range);
        let row_sums = ensure_len(&mut self.row_sums, padded_len(weights.row_count));
        let (mut sum, mut squared_sum) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        for offset in (0..weights.row_count).step_by(8) {
            let weight = weights.load_f64(simd, offset);
            let centered = (load::<S, f64x8<S>>(simd, stats.targets, offset) - stats.mean) * scale;
            store_interleaved(weight, weight * centered, row_sums, offset);
            sum += weight * centered;
            squared_sum += weight * centered * centered;
        }
        let (sum, error_scale) = (sum.reduce_sum(), squared_sum.reduce_sum());
        let residual_mean = sum / weights.total;
        let weighted_impurity = error_scale - sum * residual_mean;
        self.set_totals(
            weights,
            residual_mean,
            NodeImpurity { weighted_impurity, error_scale, min_gain: min_gain * scale * scale },
        );
    }

    /// Codes the first class as 1 and the second as 0.
    #[inline(always)]
    pub fn init_binary_node<S: Simd>(
        &mut self,
        simd: S,
        weights: &QuantizedWeights,
        first: ClassRange,
        min_gain: f64,
    ) {
        // A center with few significant bits keeps sums exact, where a full-precision one would accumulate error.
        const ROUNDING_BIAS: f64 = (1_u64 << 32) as f64;
        let fraction = first.weight / weights.total;
        let center = (fraction + ROUNDING_BIAS) - ROUNDING_BIAS;
        let (first_target, second_target) =
            (f64x8::splat(simd, 1.0 - center), f64x8::splat(simd, -center));
        let row_sums = ensure_len(&mut self.row_sums, padded_len(weights.row_count));
        for offset in (0..weights.row_count).step_by(8) {
            let weight = weights.load_f64(simd, offset);
            let is_first =
                f64x8::from_fn(simd, |lane| lane as f64).simd_lt(first.end as f64 - offset as f64);
            store_interleaved(
                weight,
                weight * is_first.select(first_target, second_target),
                row_sums,
                offset,
            );
        }
        let second_weight = weights.total - first.weight;
        let weighted_impurity = fraction * second_weight;
        // Not `fraction - center`: the rounding error of `fraction` would dominate a rare second class.
        let residual_mean =
            (first.weight * (1.0 - center) - second_weight * center) / weights.total;
        let error_scale = weighted_impurity + weights.total * residual_mean.abs();
        self.set_totals(
            weights,
            residual_mean,
            NodeImpurity { weighted_impurity, error_scale, min_gain },
        );
    }

    #[inline(always)]
    fn set_totals(
        &mut self,
        weights: &QuantizedWeights,
        residual_mean: f64,
        impurity: NodeImpurity,
    ) {
        self.totals = NodeTotals {
            weight: weights.total,
            min_child_weight: weights.min_child_weight,
            residual_mean,
        };
        (self.row_count, self.impurity) = (weights.row_count, impurity);
        self.sign_bits.clear();
    }

    /// Sums the rows into `bin_count` bins, by `bin_indices`.
    #[inline(always)]
    fn fill_bins(&mut self, bin_count: usize) {
        let bins = ensure_len(&mut self.bins, bin_count);
        bins.fill([0.0; 2]);
        scatter_add(bins, &self.bin_indices[..self.row_count], &self.row_sums, add_weighted_sums);
    }

    /// Adjacent rows use different replicas of a bin, which avoids store-to-load dependencies.
    #[inline(always)]
    fn build_and_scan_replicas<S: Simd, const REPLICAS: usize>(
        &mut self,
        simd: S,
        keys: &[u32],
        bins: BinMapping,
        gains: &mut [f64],
    ) {
        let bin_indices = ensure_len(&mut self.bin_indices, keys.len());
        let replica = lane_indices(simd) & (REPLICAS as u32 - 1);
        for offset in (0..self.row_count).step_by(S::u32s::LEN) {
            let bin = load::<S, S::u32s>(simd, keys, offset) - bins.min_key;
            store(bin << REPLICAS.ilog2() | replica, bin_indices, offset);
        }
        self.fill_bins(bins.bin_count * REPLICAS);
        self.scan_replicas::<S, REPLICAS>(simd, 0, bins.bin_count, gains);
    }

    #[inline(always)]
    fn scan_replicas<S: Simd, const REPLICAS: usize>(
        &mut self,
        simd: S,
        first_bin: usize,
        bin_count: usize,
        gains: &mut [f64],
    ) {
        let left_sums = ensure_len(&mut self.left_sums, bin_count + 8);
        let mut sum = f64x2::splat(simd, 0.0);
        for (left_sum, replicas) in
            left_sums[..bin_count].iter_mut().zip(self.bins[first_bin..].as_chunks::<REPLICAS>().0)
        {
            let mut bin = f64x2::load_array_ref(simd, &replicas[0]);
            for replica in &replicas[1..] {
                bin += f64x2::load_array_ref(simd, replica);
            }
            sum += bin;
            *left_sum = sum.to_array();
        }
        self.totals.store_gains(simd, left_sums, bin_count, gains);
    }
}

impl MaskedCriterion for SquaredErrorCriterion {
    #[inline(always)]
    fn compute_masked_gains<S: Simd, const N: usize>(
        &self,
        simd: S,
        row_count: usize,
        goes_left: impl Fn(usize, usize) -> S::mask64s,
    ) -> [S::f64s; N] {
        let [mut weights, mut sums, mut gains] = [[S::f64s::splat(simd, 0.0); N]; 3];
        for (row, &[weight, sum]) in self.row_sums[..row_count].iter().enumerate() {
            for index in 0..N {
                let is_left = goes_left(row, index);
                weights[index] = is_left.select(weights[index] + weight, weights[index]);
                sums[index] = is_left.select(sums[index] + sum, sums[index]);
            }
        }
        for index in 0..N {
            gains[index] = self.totals.compute_gain(simd, weights[index], sums[index]);
        }
        gains
    }
}

impl<S: Simd> SplitCriterion<S> for SquaredErrorCriterion {
    fn node_impurity(&self) -> NodeImpurity {
        self.impurity
    }

    fn scan_sorted_rows(&mut self, simd: S, local_rows: &[u32], gains: &mut [f64]) {
        self.scan_bin_rows(simd, local_rows, 0, gains);
    }

    fn compute_category_scores(&mut self, categories: &[u32], scores: &mut [f64]) -> SumsOfSquares {
        let by_row = self.impurity.weighted_impurity
            + self.totals.residual_mean.powi(2) * self.totals.weight;
        compute_mean_scores(
            categories,
            &self.row_sums,
            by_row,
            ensure_len(&mut self.bins, scores.len()),
            scores,
        )
    }

    fn as_histogram_criterion(&mut self) -> Option<&mut dyn HistogramCriterion<S>> {
        Some(self)
    }
}

impl<S: Simd> HistogramCriterion<S> for SquaredErrorCriterion {
    fn histogram_costs(&self) -> HistogramCosts {
        HistogramCosts { bin_cost: 0.5, rank_histogram_fraction: 0.5, bin_alignment: 1 }
    }

    #[simd]
    fn build_and_scan_histogram(
        &mut self,
        simd: S,
        keys: &[u32],
        bins: BinMapping,
        gains: &mut [f64],
    ) {
        if self.row_count >= 8 * bins.bin_count {
            self.build_and_scan_replicas::<S, 4>(simd, keys, bins, gains);
        } else {
            self.build_and_scan_replicas::<S, 1>(simd, keys, bins, gains);
        }
    }

    fn build_histograms(&mut self, builder: &HistogramBuilder<'_>, rows: RowIndices<'_>) {
        builder.fill(
            &mut self.bins,
            rows,
            [self.row_count].into_iter(),
            &self.row_sums,
            add_weighted_sums,
        );
    }

    #[simd]
    fn scan_histogram(&mut self, simd: S, first_bin: usize, bin_count: usize, gains: &mut [f64]) {
        self.scan_replicas::<S, 1>(simd, first_bin, bin_count, gains);
    }

    /// Within a bin, the left sum rises by at most the bin's positive targets, and falls by at most its
    /// negative ones. So each bin has one sum for each sign.
    #[simd]
    fn compute_gain_bounds(
        &mut self,
        simd: S,
        keys: &[u32],
        bins: BinMapping,
        lower_bounds: &mut [f64],
        upper_bounds: &mut [f64],
    ) {
        if self.sign_bits.is_empty() {
            self.sign_bits.extend(
                self.row_sums[..keys.len()].iter().map(|[_, sum]| (sum.to_bits() >> 63) as u32),
            );
        }
        let bin_indices = ensure_len(&mut self.bin_indices, keys.len());
        for offset in (0..self.row_count).step_by(S::u32s::LEN) {
            let bin = (load::<S, S::u32s>(simd, keys, offset) - bins.min_key) >> bins.shift;
            store(
                bin << 1 | load::<S, S::u32s>(simd, &self.sign_bits, offset),
                bin_indices,
                offset,
            );
        }
        self.fill_bins(2 * padded_len(bins.bin_count));

        let prefixes = ensure_len(&mut self.bin_prefixes, padded_len(bins.bin_count) + 9);
        let signed_sums = ensure_len(&mut self.left_sums, padded_len(bins.bin_count));
        let mut sum = f64x2::splat(simd, 0.0);
        prefixes[0] = sum.to_array();
        for ((prefix, signed_sums), [positive, negative]) in
            prefixes[1..].iter_mut().zip(&mut *signed_sums).zip(self.bins.as_chunks().0)
        {
            sum += f64x2::load_array_ref(simd, positive) + f64x2::load_array_ref(simd, negative);
            (*prefix, *signed_sums) = (sum.to_array(), [positive[1], negative[1]]);
        }

        let NodeTotals { weight: total, min_child_weight, residual_mean } = self.totals;
        let totals = S::f64s::splat(simd, total);
        for offset in (0..bins.bin_count).step_by(S::f64s::LEN) {
            let (start_weight, start_sum) = load_deinterleaved(simd, prefixes, offset);
            let (end_weight, end_sum) = load_deinterleaved(simd, prefixes, offset + 1);
            let (positive_sum, negative_sum) = load_deinterleaved(simd, signed_sums, offset);
            let deviation = start_sum - start_weight * residual_mean;
            let max_deviation =
                (deviation + positive_sum).abs().max((deviation + negative_sum).abs())
                    + (end_weight - start_weight) * residual_mean.abs();
            let [min_weight, max_weight] =
                [start_weight.max(min_child_weight), end_weight.min(total - min_child_weight)];
            let min_product =
                (min_weight * (totals - min_weight)).min(max_weight * (totals - max_weight));
            // A deviation is below twice the smaller child's weight, which tightens the outermost bins.
            let upper_bound =
                (max_deviation * max_deviation * total / min_product).min(max_deviation * 4.0);
            store(
                min_weight
                    .simd_le(max_weight)
                    .select(upper_bound, S::f64s::splat(simd, INVALID_GAIN)),
                upper_bounds,
                offset,
            );
            store(self.totals.compute_gain(simd, end_weight, end_sum), lower_bounds, offset);
        }
    }

    #[inline(never)]
    #[simd]
    fn scan_bin_rows(&mut self, simd: S, local_rows: &[u32], first_bin: usize, gains: &mut [f64]) {
        let mut sum = if first_bin == 0 { [0.0; 2] } else { self.bin_prefixes[first_bin] };
        let (left_sums, row_sums) =
            (ensure_len(&mut self.left_sums, local_rows.len() + 8), &self.row_sums[..]);
        // Two rows at a time, which halves the dependency chain of additions.
        let (row_pairs, remainder) = local_rows.as_chunks::<2>();
        for (left_sums, &[first, second]) in
            left_sums.as_chunks_mut::<2>().0.iter_mut().zip(row_pairs)
        {
            let [first, second] = [row_sums[first as usize], row_sums[second as usize]];
            *left_sums = [
                add_weighted_sums(sum, first),
                add_weighted_sums(sum, add_weighted_sums(first, second)),
            ];
            sum = left_sums[1];
        }
        if let &[last] = remainder {
            left_sums[local_rows.len() - 1] = add_weighted_sums(sum, row_sums[last as usize]);
        }
        self.totals.store_gains(simd, left_sums, local_rows.len(), gains);
    }
}
