//! Floating-point functions whose results, unlike the platform's, have the same bits everywhere.

use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::ops::u52_to_f64;

/// The natural logarithm of positive, normal numbers.
///
/// ```text
/// x = m 2^e, with m within a factor √2 of 1
/// ln x = e ln 2 + 2 (s + s³/3 + s⁵/5 + …), with s = (m - 1) / (m + 1)
/// ```
#[inline(always)]
pub fn ln<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    const BIAS: u64 = 1024;
    let bits: S::u64s = x.bitcast();
    let exponent = (bits + ((BIAS << 52) - std::f64::consts::FRAC_1_SQRT_2.to_bits())) >> 52;
    let mantissa: S::f64s = (bits - ((exponent - BIAS) << 52)).bitcast();
    let exponent = u52_to_f64::<S, S::f64s>(exponent) - BIAS as f64;
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let mut series = S::f64s::splat(simd, 2.0 / 19.0);
    for odd in [17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series * (s * s) + 2.0 / odd;
    }
    exponent * std::f64::consts::LN_2 + s * series
}

/// `x ln(x / y)`, or 0 if `x` is 0, as SciPy's function of this name.
#[inline]
pub fn rel_entr(x: f64, y: f64) -> f64 {
    #[inline(always)]
    fn scalar_ln<S: Simd>(simd: S, x: f64) -> f64 {
        ln(simd, S::f64s::splat(simd, x)).as_slice()[0]
    }
    let ratio = if x == 0.0 { 1.0 } else { (x / y).clamp(f64::MIN_POSITIVE, f64::MAX) };
    x * crate::dispatch!(Level::baseline(), simd => scalar_ln(simd, ratio))
}

/// The power of two that scales a positive `value` into [1, 2), or as close as an `f64` allows.
#[inline(always)]
pub fn pow2_scale(value: f64) -> f64 {
    f64::from_bits((2046 - (value.to_bits() >> 52).clamp(1, 2045)) << 52)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rel_entr_matches_platform_logarithm() {
        for ratio in (-700..700).map(|exponent| 2.6_f64.powi(exponent)) {
            assert!((rel_entr(1.0, ratio) + ratio.ln()).abs() <= 1e-15 * (1.0 + ratio.ln().abs()));
        }
        assert_eq!(rel_entr(0.0, 0.0), 0.0);
    }

    #[test]
    fn pow2_scale_normalizes_to_one_binade() {
        for value in [1e-300, 0.3, 1.0, 2.0, 7e300] {
            assert!((1.0..2.0).contains(&(value * pow2_scale(value))), "{value}");
        }
    }
}
