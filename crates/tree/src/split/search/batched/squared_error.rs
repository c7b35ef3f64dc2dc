//! Squared error for the batched search. A row's tag is its local row.

use fearless_simd::prelude::*;
use fearless_simd::{f64x2, f64x4, f64x8, u32x8, u32x16, u64x8};
use tree_core::sort::LaneRow;

use super::lane_group::{
    BatchedCriterion, LaneBestSplits, LaneInputs, NodeTotals, TAG_COUNT, encode_splits,
};
use crate::categorical::cardinality_penalty::SumsOfSquares;
use crate::categorical::order::{WeightedSum, compute_mean_scores};
use crate::criterion::scalar::SumImpurity;
use crate::criterion::traits::INVALID_GAIN;
use crate::partition::PackedRow;

/// The rounding error of centering on one row grows with the weight of the others.
const MAX_SAMPLE_COUNT: u32 = 1024;

/// Targets are centered on the node's first, which takes one pass. The criterion sum is their weighted sum.
#[derive(Default)]
pub struct BatchedSquaredError;

impl BatchedCriterion for BatchedSquaredError {
    type Item = WeightedSum;

    #[inline(always)]
    fn encode_node(
        rows: &[PackedRow],
        tags: &mut [u32],
        row_sums: &mut [WeightedSum; TAG_COUNT],
    ) -> Option<NodeTotals> {
        let (center, mut sample_count, [mut sum, mut squared_sum]) =
            (f64::from_bits(rows[0].leaf_payload), 0, [0.0; 2]);
        for ((row_sum, row), (tag, local_row)) in
            row_sums.iter_mut().zip(rows).zip(tags.iter_mut().zip(0..))
        {
            let (weight, centered) =
                (f64::from(row.multiplicity as i32), f64::from_bits(row.leaf_payload) - center);
            (*row_sum, *tag) = ([weight, weight * centered], local_row);
            (sample_count, sum, squared_sum) = (
                sample_count + row.multiplicity,
                sum + row_sum[1],
                squared_sum + row_sum[1] * centered,
            );
        }
        // Squares near overflow or underflow need the scaling of the general criterion.
        let is_applicable =
            sample_count <= MAX_SAMPLE_COUNT && (1e-100..1e100).contains(&squared_sum);
        is_applicable.then_some(NodeTotals {
            sample_count,
            criterion_sum: sum,
            error_scale: squared_sum,
        })
    }

    #[inline(always)]
    fn compute_weighted_impurity(totals: NodeTotals) -> f64 {
        let impurity = SumImpurity::SquaredError;
        let proxy_gain = impurity
            .compute_proxy_gain(impurity.compute_term(totals.criterion_sum), totals.weight());
        impurity.compute_weighted_impurity(proxy_gain, totals.error_scale)
    }

    fn compute_category_scores(
        &mut self,
        (_, row_sums, totals): (&[u32], &[WeightedSum; TAG_COUNT], NodeTotals),
        categories: &[u32],
        scores: &mut [f64],
        sums: &mut [WeightedSum],
    ) -> SumsOfSquares {
        let sums_of_squares =
            compute_mean_scores(categories, row_sums, totals.error_scale, sums, scores);
        scores.iter_mut().for_each(|score| *score -= totals.criterion_sum / totals.weight());
        sums_of_squares
    }

    #[inline(always)]
    fn scan_lanes<S: Simd>(
        simd: S,
        rows: &[LaneRow],
        inputs: LaneInputs<'_, S, WeightedSum>,
    ) -> LaneBestSplits<S> {
        let LaneInputs {
            items,
            weights: total_weight,
            criterion_sums,
            tolerances,
            min_samples_leaf,
        } = inputs;
        // Within the loop, gains are divided by the node's weight.
        let (mean, tolerances) = (criterion_sums / total_weight, tolerances / total_weight);
        let (mut left_sums, mut left_row_count) =
            ([f64x4::splat(simd, 0.0); 4], u32x8::splat(simd, 0));
        let (mut gain_thresholds, mut best_splits) =
            (f64x8::splat(simd, INVALID_GAIN), u64x8::splat(simd, 0));
        for adjacent in rows.array_windows::<2>() {
            // Lanes are paired so that no later shuffle crosses a 128-bit block.
            for (left_sum, lane) in left_sums.iter_mut().zip([0, 1, 4, 5]) {
                let load_item = |lane: usize| {
                    f64x2::load_array_ref(simd, &items[lane][usize::from(adjacent[0][lane] as u8)])
                };
                *left_sum += load_item(lane).combine(load_item(lane + 2));
            }
            let extract_field = |field: usize| {
                f64x8::from_fn(simd, |lane| left_sums[lane / 4 * 2 + lane % 2][(lane & 2) + field])
            };
            let (left_weight, left_sum) = (extract_field(0), extract_field(1));
            let (right_weight, deviation) =
                (total_weight - left_weight, left_sum - left_weight * mean);
            let gains = deviation * deviation / (left_weight * right_weight);

            left_row_count += 1;
            let [last_left, first_right] = encode_splits(simd, adjacent, left_row_count);
            let (low, high) = last_left.interleave(first_right);
            let splits: u64x8<S> = low.combine(high).bitcast();
            let mut is_best = gains.simd_gt(gain_thresholds) & !splits.simd_eq(0);
            if min_samples_leaf > 1 {
                is_best &= left_weight.min(right_weight).simd_ge(min_samples_leaf as f64);
            }
            (gain_thresholds, best_splits) = (
                is_best.select(gains + tolerances, gain_thresholds),
                is_best.select(splits, best_splits),
            );
        }
        let (low, high) = best_splits.bitcast::<u32x16<S>>().split();
        LaneBestSplits {
            gains: (gain_thresholds - tolerances) * total_weight,
            splits: low.deinterleave(high).into(),
        }
    }
}
