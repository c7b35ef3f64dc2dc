//! The gain of a split from its children's packed class counts.

use fearless_simd::prelude::*;
use simd::{store, u52_to_f64};

use crate::criterion::class_impurity::compute_gini_fraction;
use crate::criterion::traits::INVALID_GAIN;

/// The counts of two consecutive local classes, with the first in the low half.
pub type PackedCounts = u32;

#[inline(always)]
pub fn add_counts(a: PackedCounts, b: PackedCounts) -> PackedCounts {
    a + b
}

#[inline(always)]
pub fn sum_halves<S: Simd>(counts: S::u32s) -> S::u32s {
    (counts & 0xffff) + (counts >> 16)
}

#[derive(Clone, Copy)]
pub struct NodeTotals {
    pub weight: f64,
    pub min_child_weight: f64,
    pub proxy_gain: f64,
}

/// Both children of a vector of splits.
#[derive(Clone, Copy)]
pub struct ChildCounts<S: Simd> {
    left_counts: S::u32s,
    left_squares: S::i32s,
    right_squares: S::i32s,
}

impl<S: Simd> ChildCounts<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = S::i32s::splat(simd, 0);
        Self { left_counts: zero.bitcast(), left_squares: zero, right_squares: zero }
    }

    #[inline(always)]
    pub fn add_class_pair(&mut self, simd: S, left_counts: S::u32s, pair_total: PackedCounts) {
        self.left_counts += left_counts;
        let [left, right]: [S::i16s; 2] =
            [left_counts.bitcast(), (S::u32s::splat(simd, pair_total) - left_counts).bitcast()];
        self.left_squares += left.pairwise_dot_product(left);
        self.right_squares += right.pairwise_dot_product(right);
    }

    #[inline(always)]
    pub fn store_gains(self, simd: S, totals: NodeTotals, gains: &mut [f64], offset: usize) {
        let weights = sum_halves::<S>(self.left_counts).widen();
        let left = self.left_squares.bitcast::<S::u32s>().widen();
        let right = self.right_squares.bitcast::<S::u32s>().widen();
        store(totals.compute_gain(simd, weights.0, left.0, right.0), gains, offset);
        store(totals.compute_gain(simd, weights.1, left.1, right.1), gains, offset + S::f64s::LEN);
    }
}

impl NodeTotals {
    #[inline(always)]
    fn compute_gain<S: Simd>(
        self,
        simd: S,
        left_weight: S::u64s,
        left_squares: S::u64s,
        right_squares: S::u64s,
    ) -> S::f64s {
        let left_weight: S::f64s = u52_to_f64(left_weight);
        let right_weight = S::f64s::splat(simd, self.weight) - left_weight;
        let (numerator, denominator) = compute_gini_fraction(
            [u52_to_f64(left_squares), u52_to_f64(right_squares)],
            [left_weight, right_weight],
        );
        let gain = numerator / denominator - self.proxy_gain;
        left_weight
            .min(right_weight)
            .simd_ge(self.min_child_weight)
            .select(gain, S::f64s::splat(simd, INVALID_GAIN))
    }
}
