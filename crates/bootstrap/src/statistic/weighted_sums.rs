//! Weighted sums, with the same order of additions on every instruction set.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8};
use simd::{detect_level, dispatch};

/// This many weights stay in the L1 cache while each column is processed.
const CHUNK_LEN: usize = 2048;

/// The sum of the weights, and the weighted sum of each column.
pub fn compute_weighted_sums<const K: usize>(
    weights: &[f32],
    columns: [&[f64]; K],
) -> (f64, [f64; K]) {
    dispatch!(detect_level(), simd => compute_sums_simd(simd, weights, columns))
}

/// The first index at which the cumulative weight exceeds `rank` (or the last index), and the
/// cumulative weight before it.
pub fn find_weighted_rank(weights: &[f32], rank: f64) -> (usize, f64) {
    dispatch!(detect_level(), simd => {
        let (mut index, mut weight_before) = (0, 0.0);
        for stride in [512, 32, 1] {
            while index + stride < weights.len() {
                let weight_through = weight_before + sum_weights(simd, &weights[index..][..stride]);
                if weight_through > rank {
                    break;
                }
                (index, weight_before) = (index + stride, weight_through);
            }
        }
        (index, weight_before)
    })
}

#[inline(always)]
fn compute_sums_simd<S: Simd, const K: usize>(
    simd: S,
    weights: &[f32],
    columns: [&[f64]; K],
) -> (f64, [f64; K]) {
    let (mut total_weight, mut sums) = (0.0, [0.0; K]);
    for (chunk_index, weights) in weights.chunks(CHUNK_LEN).enumerate() {
        total_weight += sum_weights(simd, weights);
        for (sum, column) in sums.iter_mut().zip(columns) {
            *sum += compute_dot_product(
                simd,
                weights,
                &column[chunk_index * CHUNK_LEN..][..weights.len()],
            );
        }
    }
    (total_weight, sums)
}

/// Exact for the integer counts of one chunk.
#[inline(always)]
fn sum_weights<S: Simd>(simd: S, weights: &[f32]) -> f64 {
    let (vectors, tail) = weights.as_chunks::<32>();
    let tail: f64 = tail.iter().copied().map(f64::from).sum();
    if vectors.is_empty() {
        return tail;
    }
    let (mut low, mut high) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
    for weights in vectors {
        low += f32x16::from_slice(simd, &weights[..16]);
        high += f32x16::from_slice(simd, &weights[16..]);
    }
    let (low, high) = (low + high).widen();
    tail + sum_lanes(low + high)
}

#[inline(always)]
fn compute_dot_product<S: Simd>(simd: S, weights: &[f32], values: &[f64]) -> f64 {
    let ((weights, tail_weights), (values, tail_values)) =
        (weights.as_chunks::<16>(), values.as_chunks::<16>());
    let (mut low, mut high) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
    for (weights, values) in weights.iter().zip(values) {
        let (low_weights, high_weights) = f32x16::from_slice(simd, weights).widen();
        low += low_weights * f64x8::from_slice(simd, &values[..8]);
        high += high_weights * f64x8::from_slice(simd, &values[8..]);
    }
    let tail =
        tail_weights.iter().zip(tail_values).map(|(&weight, value)| f64::from(weight) * value);
    sum_lanes(low + high) + tail.sum::<f64>()
}

#[inline(always)]
fn sum_lanes<S: Simd>(lanes: f64x8<S>) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

#[test]
fn weighted_sums_match_across_simd_levels() {
    let values: Vec<f64> = (0..5_003).map(|index| f64::from(index).sin()).collect();
    let weights: Vec<f32> = values.iter().map(|value| value.abs() as f32).collect();
    let sums = |level: fearless_simd::Level| dispatch!(level, simd => compute_sums_simd(simd, &weights, [&values]));
    assert_eq!(sums(detect_level()), sums(fearless_simd::Level::baseline()));
}
