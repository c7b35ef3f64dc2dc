//! Half the Poisson deviance.
//!
//! With targets scaled to a mean of 1, a child of weight `w` and weighted sum `s` contributes
//! `s ln(s / w) - s + w` to the gain. A child whose sum is 0 is not allowed, so both children are summed
//! directly: a subtraction could hide a zero behind rounding error.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use simd::{ln, load, padded_len, store};
use tree_core::memory::ensure_len;

use super::masked::MaskedCriterion;
use super::targets::TargetStats;
use super::traits::{INVALID_GAIN, NodeImpurity, SplitCriterion};
use super::weights::QuantizedWeights;
use crate::categorical::cardinality_penalty::SumsOfSquares;
use crate::categorical::order::{WeightedSum, compute_mean_scores};

#[derive(Default)]
pub struct PoissonCriterion {
    /// Each row's weight and weighted scaled target.
    row_sums: Vec<WeightedSum>,
    total_weight: f64,
    min_child_weight: f64,
    impurity: NodeImpurity,
    /// The left weight, left sum and right sum of each split.
    split_stats: [Vec<f64>; 3],
    category_sums: Vec<WeightedSum>,
}

#[inline(always)]
fn compute_deviance<S: Simd>(simd: S, weight: S::f64s, sum: S::f64s) -> S::f64s {
    sum * ln(simd, (sum / weight.max(1.0)).max(f64::MIN_POSITIVE)) - sum + weight
}

impl PoissonCriterion {
    #[inline(always)]
    pub fn init_node<S: Simd>(
        &mut self,
        simd: S,
        weights: &QuantizedWeights,
        stats: TargetStats<'_>,
        min_gain: f64,
    ) {
        let (row_sums, mean) = (
            ensure_len(&mut self.row_sums, stats.targets.len()),
            stats.mean.max(f64::MIN_POSITIVE),
        );
        for ((row_sum, &weight), target) in
            row_sums.iter_mut().zip(weights.as_integers()).zip(stats.targets)
        {
            *row_sum = [weight as i64 as f64, weight as i64 as f64 * (target / mean)];
        }
        // Always eight partial sums, so that the result does not depend on the vector width.
        let mut deviance = f64x8::splat(simd, 0.0);
        for chunk in row_sums[..weights.row_count.next_multiple_of(8)].as_chunks::<8>().0 {
            let [weights, sums] = [0, 1].map(|field| chunk.map(|row_sum| row_sum[field]));
            let mut terms = [0.0; 8];
            for offset in (0..8).step_by(S::f64s::LEN) {
                store(
                    compute_deviance(simd, load(simd, &weights, offset), load(simd, &sums, offset)),
                    &mut terms,
                    offset,
                );
            }
            deviance += f64x8::load_array(simd, terms);
        }
        let weighted_impurity = deviance.reduce_sum();
        (self.total_weight, self.min_child_weight) = (weights.total, weights.min_child_weight);
        self.impurity = NodeImpurity {
            weighted_impurity,
            error_scale: weights.total + weighted_impurity,
            min_gain: min_gain / mean,
        };
    }

    #[inline(always)]
    fn compute_gain<S: Simd>(
        &self,
        simd: S,
        [left_weight, left_sum, right_sum]: [S::f64s; 3],
    ) -> S::f64s {
        let right_weight = -left_weight + self.total_weight;
        let is_valid = left_weight.min(right_weight).simd_ge(self.min_child_weight)
            & left_sum.min(right_sum).simd_gt(0.0);
        let gain = compute_deviance(simd, left_weight, left_sum)
            + compute_deviance(simd, right_weight, right_sum);
        is_valid.select(gain, S::f64s::splat(simd, INVALID_GAIN))
    }
}

impl MaskedCriterion for PoissonCriterion {
    #[inline(always)]
    fn compute_masked_gains<S: Simd, const N: usize>(
        &self,
        simd: S,
        row_count: usize,
        goes_left: impl Fn(usize, usize) -> S::mask64s,
    ) -> [S::f64s; N] {
        let mut gains = [S::f64s::splat(simd, 0.0); N];
        let mut stats = [[S::f64s::splat(simd, 0.0); 3]; N];
        for (row, &[weight, sum]) in self.row_sums[..row_count].iter().enumerate() {
            for (index, [left_weight, left_sum, right_sum]) in stats.iter_mut().enumerate() {
                let is_left = goes_left(row, index);
                *left_weight = is_left.select(*left_weight + weight, *left_weight);
                *left_sum = is_left.select(*left_sum + sum, *left_sum);
                *right_sum = is_left.select(*right_sum, *right_sum + sum);
            }
        }
        for index in 0..N {
            gains[index] = self.compute_gain(simd, stats[index]);
        }
        gains
    }
}

impl<S: Simd> SplitCriterion<S> for PoissonCriterion {
    fn node_impurity(&self) -> NodeImpurity {
        self.impurity
    }

    #[simd]
    fn scan_sorted_rows(&mut self, simd: S, local_rows: &[u32], gains: &mut [f64]) {
        let row_count = local_rows.len();
        let [left_weights, left_sums, right_sums] =
            self.split_stats.each_mut().map(|buffer| ensure_len(buffer, padded_len(row_count)));
        let [mut left_weight, mut left_sum, mut right_sum] = [0.0; 3];
        for (index, (&forward_row, &backward_row)) in
            local_rows.iter().zip(local_rows.iter().rev()).enumerate()
        {
            let [weight, sum] = self.row_sums[forward_row as usize];
            (left_weight, left_sum) = (left_weight + weight, left_sum + sum);
            (left_weights[index], left_sums[index], right_sums[row_count - 1 - index]) =
                (left_weight, left_sum, right_sum);
            right_sum += self.row_sums[backward_row as usize][1];
        }
        left_weights[row_count..].fill(0.0);
        let [left_weights, left_sums, right_sums] = &self.split_stats;
        for offset in (0..row_count).step_by(S::f64s::LEN) {
            let stats = [
                load(simd, left_weights, offset),
                load(simd, left_sums, offset),
                load(simd, right_sums, offset),
            ];
            store(self.compute_gain(simd, stats), gains, offset);
        }
    }

    fn compute_category_scores(&mut self, categories: &[u32], scores: &mut [f64]) -> SumsOfSquares {
        let by_row =
            self.row_sums[..categories.len()].iter().map(|[weight, sum]| sum * sum / weight).sum();
        compute_mean_scores(
            categories,
            &self.row_sums,
            by_row,
            ensure_len(&mut self.category_sums, scores.len()),
            scores,
        )
    }
}
