//! Gini impurity and entropy, vectorized, in one form.
//!
//! A set of rows has a *proxy gain*: the part of its negated weighted impurity that depends on the split.
//! It is computed from a sum of one term for each class weight. A split's gain is the proxy gain of its
//! children minus that of the node.

use std::ops::{Add, Mul};

use fearless_simd::prelude::*;
use simd::ln;

pub trait ClassImpurity {
    /// The factor from the user's unit of impurity to that of the gains.
    const GAIN_SCALE: f64;

    /// The largest ratio of the sum of terms in a proxy gain to the node's weight.
    const ERROR_SCALE: f64;

    /// The term of a class with this integer weight.
    fn compute_term<S: Simd>(simd: S, class_weight: S::f64s) -> S::f64s;

    fn compute_proxy_gain<S: Simd>(simd: S, term_sum: S::f64s, weight: S::f64s) -> S::f64s;

    /// The proxy gain of a pure set, which is the maximum for its weight.
    fn compute_pure_proxy_gain<S: Simd>(simd: S, weight: S::f64s) -> S::f64s;
}

pub struct Gini;

impl ClassImpurity for Gini {
    const GAIN_SCALE: f64 = 1.0;
    const ERROR_SCALE: f64 = 1.0;

    #[inline(always)]
    fn compute_term<S: Simd>(_: S, class_weight: S::f64s) -> S::f64s {
        class_weight * class_weight
    }

    #[inline(always)]
    fn compute_proxy_gain<S: Simd>(_: S, term_sum: S::f64s, weight: S::f64s) -> S::f64s {
        term_sum / weight.max(1.0)
    }

    #[inline(always)]
    fn compute_pure_proxy_gain<S: Simd>(_: S, weight: S::f64s) -> S::f64s {
        weight
    }
}

/// The Gini proxy gain of both children as a numerator and a denominator, which needs one division
/// instead of two, or none to compare integers. Each argument has the left child first.
#[inline(always)]
pub fn compute_gini_fraction<V: Copy + Add<Output = V> + Mul<Output = V>>(
    [left_squares, right_squares]: [V; 2],
    [left_weight, right_weight]: [V; 2],
) -> (V, V) {
    (left_squares * right_weight + right_squares * left_weight, left_weight * right_weight)
}

pub struct Entropy;

impl ClassImpurity for Entropy {
    const GAIN_SCALE: f64 = std::f64::consts::LN_2;
    const ERROR_SCALE: f64 = 37.0;

    #[inline(always)]
    fn compute_term<S: Simd>(simd: S, class_weight: S::f64s) -> S::f64s {
        class_weight * ln(simd, class_weight.max(1.0))
    }

    #[inline(always)]
    fn compute_proxy_gain<S: Simd>(simd: S, term_sum: S::f64s, weight: S::f64s) -> S::f64s {
        term_sum - Self::compute_term(simd, weight)
    }

    #[inline(always)]
    fn compute_pure_proxy_gain<S: Simd>(simd: S, _: S::f64s) -> S::f64s {
        S::f64s::splat(simd, 0.0)
    }
}
