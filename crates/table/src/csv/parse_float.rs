//! Parses a number of up to 16 characters in one vector. Most numbers in files are that short, and a
//! loop over their digits would mispredict its end on nearly every one.
//!
//! Reading 500,000 rows of 21 short decimals takes 0.30 s of CPU time on one thread, and 0.45 s with
//! `fast_float2` alone. The difference is a third of `predict` with one tree on that file.

use fearless_simd::prelude::*;
use fearless_simd::{i8x16, u8x16, u16x8, u32x4, u64x2};

use crate::csv::tokenizer::is_separator;

const POWERS_OF_TEN: [f64; 16] =
    [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// The number at the start of the text and its length, if it is a complete field of up to 16 characters:
/// digits, perhaps after a minus and with one decimal separator.
///
/// Where there are decimals, the digits and the power of ten are exact, so one division rounds correctly.
#[inline(always)]
pub fn parse_short_float<S: Simd>(
    simd: S,
    text: &[u8],
    decimal_separator: u8,
    delimiter: u8,
) -> Option<(f64, usize)> {
    let text = text.first_chunk::<18>()?;
    let digits = u8x16::from_slice(simd, &text[..16]) - b'0';
    let (is_digit, sign_length) = (digits.simd_le(9), usize::from(text[0] == b'-'));
    let non_digit_mask = !(is_digit.to_bitmask() as u16 as usize | sign_length);
    let [first_non_digit, second_non_digit] =
        [non_digit_mask, non_digit_mask & (non_digit_mask - 1)]
            .map(|bits| bits.trailing_zeros() as usize);
    let has_separator =
        text[first_non_digit] == decimal_separator && decimal_separator != delimiter;
    let length = std::hint::select_unpredictable(has_separator, second_non_digit, first_non_digit);
    if !is_separator(text[length], delimiter) || length == sign_length + usize::from(has_separator)
    {
        return None;
    }

    // Move the digits to the last lanes, closing the gap at the separator. Zeros fill the other lanes.
    let decimal_count = length - first_non_digit - usize::from(has_separator);
    let sources =
        i8x16::from_fn(simd, |lane| lane as i8 - 15) + (first_non_digit + decimal_count) as i8;
    let sources = sources.simd_le(first_non_digit as i8).select(sources - 1, sources);
    let digits = is_digit.select(digits, u8x16::splat(simd, 0));
    let digits = digits.swizzle_dyn_precise(sources.bitcast::<u8x16<S>>());
    // Each step merges adjacent lanes: 1 digit into 2, 2 into 4, and 4 into 8.
    let pairs = (digits.bitcast::<u16x8<S>>() * (10 << 8 | 1)) >> 8;
    let quads = (pairs.bitcast::<u32x4<S>>() * (100 << 16 | 1)) >> 16;
    let [high, low] = quads.bitcast::<u64x2<S>>().to_array();
    let merge_quads = |quads: u64| quads.wrapping_mul(10_000 << 32 | 1) >> 32;
    let magnitude = (merge_quads(high) * 100_000_000 + merge_quads(low)) as i64 as f64
        / POWERS_OF_TEN[decimal_count];
    Some((f64::from_bits(magnitude.to_bits() | (sign_length as u64) << 63), length))
}
