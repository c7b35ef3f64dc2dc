//! A node's sample weights in fixed point.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u32x8, u64x8};
use simd::{F64_BIAS, F64_BIAS_BITS, load, padded_len, pow2_scale, store, u52_to_f64};
use tree_core::memory::ensure_len;

use crate::partition::NodeRows;

/// The weights of a node's rows, as integers whose sum is below 2^52.
///
/// Their sums and differences are then exact in any order. Otherwise a right child's weight, found by
/// subtraction, could be pure rounding error.
#[derive(Default)]
pub struct QuantizedWeights {
    integers: Vec<u64>,
    unscaled: Vec<f64>,
    pub row_count: usize,
    pub total: f64,
    /// The factor from the data's weights to these.
    pub scale: f64,
    /// The minimum weight of a child. Without row weights it is `min_samples_leaf`.
    pub min_child_weight: f64,
}

impl QuantizedWeights {
    #[inline(always)]
    pub fn init_node<S: Simd>(
        &mut self,
        simd: S,
        rows: NodeRows<'_>,
        row_weights: Option<&[f64]>,
        min_samples_leaf: usize,
    ) {
        let integers = ensure_len(&mut self.integers, padded_len(rows.distinct_count));
        for offset in (0..integers.len()).step_by(8) {
            let (low, high) = load::<S, u32x8<S>>(simd, rows.multiplicities, offset).widen();
            store(low.combine(high), integers, offset);
        }
        (self.row_count, self.total) = (rows.distinct_count, rows.sample_count as f64);
        (self.scale, self.min_child_weight) = (1.0, min_samples_leaf as f64);
        if let Some(row_weights) = row_weights {
            self.apply_weights(simd, rows, row_weights);
        }
    }

    #[inline(always)]
    fn apply_weights<S: Simd>(&mut self, simd: S, rows: NodeRows<'_>, row_weights: &[f64]) {
        let unscaled = ensure_len(&mut self.unscaled, padded_len(rows.distinct_count));
        let mut sum = f64x8::splat(simd, 0.0);
        for offset in (0..rows.distinct_count).step_by(8) {
            let indices = &rows.indices.as_slice()[offset..offset + 8];
            let multiplicity: f64x8<S> =
                u52_to_f64(load::<S, u64x8<S>>(simd, &self.integers, offset));
            let weight =
                multiplicity * f64x8::from_fn(simd, |lane| row_weights[indices[lane] as usize]);
            store(weight, unscaled, offset);
            sum += weight;
        }
        let scale = pow2_scale(sum.reduce_sum()) * (1_u64 << 50) as f64;
        let mut total = u64x8::splat(simd, 0);
        for offset in (0..rows.distinct_count).step_by(8) {
            let weight = load::<S, f64x8<S>>(simd, unscaled, offset) * scale;
            let weight = weight.simd_gt(0.0).select(weight.max(1.0), weight);
            let integer = (weight + F64_BIAS).bitcast::<u64x8<S>>() - F64_BIAS_BITS;
            store(integer, &mut self.integers, offset);
            total += integer;
        }
        (self.total, self.scale, self.min_child_weight) = (total.reduce_sum() as f64, scale, 1.0);
    }

    /// One weight for each row, padded with zeros to full vectors.
    #[inline(always)]
    pub fn as_integers(&self) -> &[u64] {
        &self.integers[..padded_len(self.row_count)]
    }

    #[inline(always)]
    pub fn load_f64<S: Simd>(&self, simd: S, offset: usize) -> f64x8<S> {
        u52_to_f64(load::<S, u64x8<S>>(simd, &self.integers, offset))
    }

    /// Whether the rows with keys up to `threshold` have at least half of the weight, within rounding.
    #[inline(always)]
    pub fn is_left_majority(&self, keys: &[u32], threshold: u32) -> bool {
        let left_weights = keys
            .iter()
            .zip(&self.integers)
            .map(|(&key, &weight)| weight * u64::from(key <= threshold));
        (2 * left_weights.sum::<u64>() + 2 * keys.len() as u64) as f64 >= self.total
    }
}
