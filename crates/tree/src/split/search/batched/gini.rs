//! Gini impurity for the batched search.
//!
//! Each local class's count is one byte, so four classes share a lane. A row's tag is
//! `local_class << COUNT_BITS | multiplicity`. Gains are compared exactly, as fractions.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f64x8, i32x8, u32x8, u64x8};
use simd::{F64_BIAS, u52_to_f64};
use tree_core::sort::LaneRow;

use super::lane_group::{
    BatchedCriterion, LaneBestSplits, LaneInputs, NodeTotals, TAG_BITS, TAG_COUNT, encode_splits,
};
use crate::categorical::cardinality_penalty::SumsOfSquares;
use crate::categorical::order::{
    CategoryClassWeight, MulticlassCategoryScorer, WeightedSum, compute_mean_scores,
};
use crate::criterion::class_impurity::compute_gini_fraction;
use crate::criterion::scalar::SumImpurity;
use crate::criterion::traits::INVALID_GAIN;
use crate::partition::PackedRow;

const COUNT_BITS: u32 = 3;
const MAX_MULTIPLICITY: u32 = (1 << COUNT_BITS) - 1;
const MAX_CLASSES: usize = 1 << (TAG_BITS - COUNT_BITS);

/// The criterion sum is that of the squared class counts.
#[derive(Default)]
pub struct BatchedGini {
    category_scorer: MulticlassCategoryScorer,
    row_sums: Vec<WeightedSum>,
}

impl BatchedCriterion for BatchedGini {
    /// The number of classes, then the count of each.
    type Item = u8;

    #[inline(always)]
    fn encode_node(
        rows: &[PackedRow],
        tags: &mut [u32],
        items: &mut [u8; TAG_COUNT],
    ) -> Option<NodeTotals> {
        let (mut payload, mut local_class, mut sample_count, mut class_count) =
            (rows[0].leaf_payload, 0_u8, 0, 0);
        let (mut multiplicity_bits, mut squares) = (0, 0_u32);
        for (tag, &PackedRow { multiplicity, leaf_payload, .. }) in tags.iter_mut().zip(rows) {
            let starts_class = leaf_payload != payload;
            let previous_count = std::hint::select_unpredictable(starts_class, 0, class_count);
            (payload, local_class, class_count) =
                (leaf_payload, local_class + u8::from(starts_class), previous_count + multiplicity);
            (sample_count, multiplicity_bits) =
                (sample_count + multiplicity, multiplicity_bits | multiplicity);
            squares = squares.wrapping_add(multiplicity.wrapping_mul(previous_count + class_count));
            items[usize::from(local_class + 1)] = class_count as u8;
            *tag = u32::from(local_class) << COUNT_BITS | multiplicity;
        }
        items[0] = local_class + 1;
        let is_applicable = sample_count <= u8::MAX.into()
            && multiplicity_bits <= MAX_MULTIPLICITY
            && usize::from(local_class) < MAX_CLASSES;
        is_applicable.then_some(NodeTotals {
            sample_count,
            criterion_sum: squares.into(),
            error_scale: sample_count.into(),
        })
    }

    #[inline(always)]
    fn compute_weighted_impurity(totals: NodeTotals) -> f64 {
        let proxy_gain =
            SumImpurity::Gini.compute_proxy_gain(totals.criterion_sum, totals.weight());
        SumImpurity::Gini.compute_weighted_impurity(proxy_gain, totals.weight())
    }

    /// With two classes, the fraction of the first gives the optimal order.
    fn compute_category_scores(
        &mut self,
        (tags, items, _): (&[u32], &[u8; TAG_COUNT], NodeTotals),
        categories: &[u32],
        scores: &mut [f64],
        sums: &mut [[f64; 2]],
    ) -> SumsOfSquares {
        let decode_row = |(&tag, &category): (&u32, &u32)| CategoryClassWeight {
            category,
            class: tag >> COUNT_BITS,
            weight: (tag & MAX_MULTIPLICITY).into(),
        };
        let (rows, class_counts) =
            (tags.iter().zip(categories).map(decode_row), &items[1..=items[0].into()]);
        let &[first_count, _] = class_counts else {
            return self.category_scorer.compute_scores(
                rows,
                class_counts.iter().map(|&count| count.into()),
                scores,
            );
        };
        self.row_sums.clear();
        self.row_sums.extend(rows.map(|row| [row.weight, row.weight * f64::from(1 - row.class)]));
        compute_mean_scores(categories, &self.row_sums, first_count.into(), sums, scores)
    }

    #[inline(always)]
    fn scan_lanes<S: Simd>(
        simd: S,
        rows: &[LaneRow],
        inputs: LaneInputs<'_, S, u8>,
    ) -> LaneBestSplits<S> {
        let zero = u32x8::splat(simd, 0);
        let max_classes = inputs.items.iter().fold(0, |max, items| usize::from(items[0]).max(max));
        // For each four classes, their counts in the left child and in the node.
        let mut words = [[zero; 2]; MAX_CLASSES / 4];
        let words = &mut words[..max_classes.min(MAX_CLASSES).div_ceil(4)];
        for (word_index, [_, node_counts]) in words.iter_mut().enumerate() {
            *node_counts = u32x8::from_fn(simd, |lane| {
                u32::from_le_bytes(inputs.items[lane][1..].as_chunks().0[word_index])
            });
        }
        let to_u32 = |values: f64x8<S>| {
            u32x8::from_fn(simd, |lane| (values[lane] + F64_BIAS).to_bits() as u32)
        };
        let (total_weight, mut right_squares) =
            (to_u32(inputs.weights), to_u32(inputs.criterion_sums));
        let [mut left_weight, mut left_squares, mut left_row_count] = [zero; 3];
        let [mut best_numerator, mut best_denominator, mut best_last_left, mut best_first_right] =
            [zero; 4];
        let mut best_proxy_gain = f32x8::splat(simd, 0.0);
        for adjacent in rows.array_windows::<2>() {
            let tags = u32x8::load_array_ref(simd, &adjacent[0]);
            // The class's low two bits, above three bits of multiplicity, equal the shift to its byte.
            let (row_weight, shift, class_word) =
                (tags & MAX_MULTIPLICITY, tags & (3 << COUNT_BITS), tags >> (COUNT_BITS + 2) & 7);
            let (increment, [mut left_word, mut node_word, mut word_index]) =
                (row_weight << shift, [zero; 3]);
            for [left_counts, node_counts] in &mut *words {
                let has_class = class_word.simd_eq(word_index);
                (left_word, node_word) = (
                    has_class.select(*left_counts, left_word),
                    has_class.select(*node_counts, node_word),
                );
                *left_counts += has_class.select(increment, zero);
                word_index += 1;
            }
            // Moving the row to the left child changes only its class's squares.
            let (left_count, node_count) = (left_word >> shift & 0xff, node_word >> shift & 0xff);
            let left_increase = row_weight * (left_count + left_count + row_weight);
            left_squares += left_increase;
            right_squares += left_increase - row_weight * (node_count + node_count);
            left_weight += row_weight;

            let right_weight = total_weight - left_weight;
            let (numerator, denominator) =
                compute_gini_fraction([left_squares, right_squares], [left_weight, right_weight]);
            // Fractions that are equal in `f32` are so close that the wrapping difference of their cross
            // products has the right sign.
            let proxy_gain = to_f32(numerator) / to_f32(denominator);
            let cross_difference =
                (numerator * best_denominator - best_numerator * denominator).bitcast::<i32x8<S>>();
            let is_better = proxy_gain.simd_gt(best_proxy_gain)
                | (proxy_gain.simd_eq(best_proxy_gain) & cross_difference.simd_gt(0));

            left_row_count += 1;
            let [last_left, first_right] = encode_splits(simd, adjacent, left_row_count);
            let is_best = is_better
                & !first_right.simd_eq(0)
                & left_weight.min(right_weight).simd_ge(inputs.min_samples_leaf as u32);
            (best_numerator, best_denominator) = (
                is_best.select(numerator, best_numerator),
                is_best.select(denominator, best_denominator),
            );
            (best_last_left, best_first_right) = (
                is_best.select(last_left, best_last_left),
                is_best.select(first_right, best_first_right),
            );
            best_proxy_gain = is_best.select(proxy_gain, best_proxy_gain);
        }
        let (numerator, denominator) = (to_f64(best_numerator), to_f64(best_denominator));
        let gains = numerator / denominator - inputs.criterion_sums / inputs.weights;
        let gains = denominator.simd_gt(0.0).select(gains, f64x8::splat(simd, INVALID_GAIN));
        LaneBestSplits { gains, splits: [best_last_left, best_first_right] }
    }
}

#[inline(always)]
fn to_f32<S: Simd>(counts: u32x8<S>) -> f32x8<S> {
    counts.bitcast::<i32x8<S>>().to_float()
}

#[inline(always)]
fn to_f64<S: Simd>(counts: u32x8<S>) -> f64x8<S> {
    let (low, high) = counts.widen();
    let counts: u64x8<S> = low.combine(high);
    u52_to_f64(counts)
}
