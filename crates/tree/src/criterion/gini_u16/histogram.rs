//! Histograms of packed class counts.

use fearless_simd::prelude::*;
use simd::{load, padded_len, prefix_sum_u32, store};
use tree_core::memory::ensure_len;

use super::child_counts::{ChildCounts, NodeTotals, PackedCounts, sum_halves};
use crate::criterion::traits::INVALID_GAIN;

/// Exceeds the absolute `f32` rounding error of a count.
const COUNT_TOLERANCE: f32 = 1.0 / 32.0;

/// Exceeds the relative `f32` rounding error of a gain.
const GAIN_TOLERANCE: f32 = 1e-5;

/// One histogram for each class pair, `stride` bins apart.
#[derive(Default)]
pub struct PackedHistogram {
    pub bins: Vec<PackedCounts>,
    pub stride: usize,
    /// For each class pair, the counts before the next bin to accumulate.
    carries: Vec<PackedCounts>,
}

impl PackedHistogram {
    /// Returns zeroed histograms, padded to full vectors.
    #[inline(always)]
    pub fn clear_bins(&mut self, pair_count: usize, bin_count: usize) -> &mut [PackedCounts] {
        self.stride = padded_len(bin_count);
        let bins = ensure_len(&mut self.bins, pair_count * self.stride);
        bins.fill(0);
        bins
    }

    /// Restarts the prefix sums at zero, and returns their initial values.
    #[inline(always)]
    pub fn reset_carries(&mut self, pair_count: usize) -> &mut [PackedCounts] {
        let carries = ensure_len(&mut self.carries, pair_count);
        carries.fill(0);
        carries
    }

    /// The children of the splits after the next vector of bins, which starts at `offset`.
    #[inline(always)]
    pub fn accumulate_bins<S: Simd>(
        &mut self,
        simd: S,
        pair_totals: &[PackedCounts],
        mut offset: usize,
    ) -> ChildCounts<S> {
        let (mut children, bins, stride) = (ChildCounts::new(simd), &self.bins[..], self.stride);
        for (&total, carry) in pair_totals.iter().zip(&mut self.carries) {
            let left_counts = prefix_sum_u32(simd, load(simd, bins, offset)) + *carry;
            *carry = left_counts.as_slice()[S::u32s::LEN - 1];
            children.add_class_pair(simd, left_counts, total);
            offset += stride;
        }
        children
    }

    /// For the next vector of bins, lower bounds on the gains of the splits after them, and upper bounds on
    /// those within them. Their prefix sums go to `prefixes`, which has the layout of the bins.
    ///
    /// A class's *deviation* is its count in the left child minus the expected count. A split with left weight
    /// `w` of `W` gains the sum of the squared deviations times `W / (w (W - w))`. Within a bin, a deviation
    /// is largest if the class's rows come first, and smallest if they come last.
    #[inline(always)]
    pub fn compute_gain_bounds<S: Simd>(
        &mut self,
        simd: S,
        totals: NodeTotals,
        pair_totals: &[PackedCounts],
        offset: usize,
        prefixes: &mut [PackedCounts],
    ) -> [S::f32s; 2] {
        let [mut bin_sums, mut prefix_sums] = [S::u32s::splat(simd, 0); 2];
        for (pair, carry) in self.carries[..pair_totals.len()].iter_mut().enumerate() {
            let bin_counts: S::u32s = load(simd, &self.bins, pair * self.stride + offset);
            let left_counts = prefix_sum_u32(simd, bin_counts) + *carry;
            store(left_counts, prefixes, pair * self.stride + offset);
            *carry = left_counts.as_slice()[S::u32s::LEN - 1];
            (bin_sums, prefix_sums) = (bin_sums + bin_counts, prefix_sums + left_counts);
        }
        let end_weight = to_f32::<S>(sum_halves::<S>(prefix_sums));
        let start_weight = end_weight - to_f32::<S>(sum_halves::<S>(bin_sums));

        let (total, min_child_weight, zero) =
            (totals.weight as f32, totals.min_child_weight as f32, S::f32s::splat(simd, 0.0));
        let (inverse_total, [mut end_squares, mut max_squares, mut max_deviation_sum]) =
            (1.0 / total, [zero; 3]);
        for (pair, pair_total) in pair_totals.iter().enumerate() {
            let bin_counts: S::u32s = load(simd, &self.bins, pair * self.stride + offset);
            let left_counts: S::u32s = load(simd, prefixes, pair * self.stride + offset);
            for shift in [0, 16] {
                let fraction = (pair_total >> shift & 0xffff) as f32 * inverse_total;
                let bin_count = to_f32::<S>(bin_counts >> shift & 0xffff);
                let left_count = to_f32::<S>(left_counts >> shift & 0xffff);
                let (end_deviation, highest) = (
                    left_count - end_weight * fraction,
                    left_count - (start_weight + bin_count) * fraction,
                );
                let lowest = end_deviation - bin_count * (1.0 - fraction);
                let max_deviation = highest.max(-lowest) + COUNT_TOLERANCE;
                let min_end_deviation = (end_deviation.abs() - COUNT_TOLERANCE).max(zero);
                end_squares += min_end_deviation * min_end_deviation;
                max_squares += max_deviation * max_deviation;
                max_deviation_sum += max_deviation;
            }
        }

        let (totals, invalid) =
            (S::f32s::splat(simd, total), S::f32s::splat(simd, INVALID_GAIN as f32));
        let lower_bound =
            end_squares * (total * (1.0 - GAIN_TOLERANCE)) / (end_weight * (totals - end_weight));
        let [min_weight, max_weight] =
            [start_weight.max(min_child_weight), end_weight.min(total - min_child_weight)];
        let min_product =
            (min_weight * (totals - min_weight)).min(max_weight * (totals - max_weight));
        // No deviation exceeds the smaller child's weight, which tightens the outermost bins.
        let upper_bound = (max_squares * total / min_product).min(max_deviation_sum * 2.0)
            * (1.0 + GAIN_TOLERANCE);
        [
            end_weight
                .min(totals - end_weight)
                .simd_ge(min_child_weight)
                .select(lower_bound, invalid),
            min_weight.simd_le(max_weight).select(upper_bound, invalid),
        ]
    }
}

#[inline(always)]
fn to_f32<S: Simd>(counts: S::u32s) -> S::f32s {
    counts.bitcast::<S::i32s>().to_float()
}
