//! A regression node's targets.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use simd::{padded_len, pow2_scale, store};
use tree_core::memory::ensure_len;

use super::weights::QuantizedWeights;
use crate::partition::NodeRows;

#[derive(Clone, Copy)]
pub struct TargetStats<'a> {
    /// Indexed by local row, and padded to full vectors.
    pub targets: &'a [f64],
    pub mean: f64,
    pub range: f64,
}

#[derive(Default)]
pub struct NodeTargets(Vec<f64>);

impl NodeTargets {
    #[inline(always)]
    pub fn gather_targets<S: Simd>(
        &mut self,
        simd: S,
        rows: NodeRows<'_>,
        weights: &QuantizedWeights,
        values: &[f64],
    ) -> TargetStats<'_> {
        let (targets, indices) =
            (ensure_len(&mut self.0, padded_len(rows.distinct_count)), rows.indices.as_slice());
        let first = f64x8::splat(simd, values[indices[0] as usize]);
        let (mut min, mut max, mut sum) = (first, first, f64x8::splat(simd, 0.0));
        // Weights can be near 2^52 and targets near `f64::MAX`, so unscaled products could overflow.
        let scale = pow2_scale(weights.total);
        for offset in (0..rows.distinct_count).step_by(8) {
            let indices = &indices[offset..offset + 8];
            let target = f64x8::from_fn(simd, |lane| values[indices[lane] as usize]);
            store(target, targets, offset);
            (min, max) = (min.min(target), max.max(target));
            sum += weights.load_f64(simd, offset) * scale * target;
        }
        let (min, max) = (min.reduce_min(), max.reduce_max());
        // Adding 0 normalizes -0, which instruction sets order differently.
        let mean = (sum.reduce_sum() / (weights.total * scale)).max(min).min(max) + 0.0;
        TargetStats { targets, mean, range: max - min }
    }
}
