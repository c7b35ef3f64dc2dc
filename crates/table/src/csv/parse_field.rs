//! Parses one raw field into a 64-bit slot of a chunk.

use std::ops::Range;

use fearless_simd::Simd;

use crate::column::buffer::ParseMode;
use crate::column::format::ValueFormat;
use crate::column::identifier::hash_value;
use crate::column::notation::{Notation, is_zero_padded};
use crate::csv::parse_float::parse_short_float;
use crate::csv::tokenizer::{
    UnterminatedQuote, decode_field, find_field_end, is_separator, trim_field,
};

/// The slot of a field that does not fit a numeric mode: a NaN that parsing never produces.
pub const PARSE_FAILURE: u64 = u64::MAX;

/// Returns the slot and the end offset of the field at `start`. The slot holds a number's bits, a hash,
/// or the field's range. Numeric missing-value tokens are not applied here.
#[inline(always)]
pub fn parse_field<S: Simd>(
    simd: S,
    text: &[u8],
    start: usize,
    mode: &ParseMode,
    delimiter: u8,
) -> Result<(u64, usize), UnterminatedQuote> {
    if let ParseMode::Numeric(format) = mode
        && let Some((number, length)) =
            parse_leading_number(simd, &text[start..], format.notation, delimiter)
    {
        return Ok((number.to_bits(), start + length));
    }
    let end = find_field_end(text, start, delimiter)?;
    let field = &text[start..end];
    let slot = match mode {
        ParseMode::Dictionary | ParseMode::Raw => (start as u64) << 32 | end as u64,
        ParseMode::Hash => hash_value(trim_field(field)),
        ParseMode::UnpaddedNumeric(_) if is_zero_padded(trim_field(field)) => PARSE_FAILURE,
        ParseMode::Numeric(format) | ParseMode::UnpaddedNumeric(format) => {
            parse_value(field, format).map_or(PARSE_FAILURE, f64::to_bits)
        }
    };
    Ok((slot, end))
}

/// The byte range in a slot of a text mode.
pub fn unpack_range(slot: u64) -> Range<usize> {
    (slot >> 32) as usize..slot as u32 as usize
}

/// Parses a field that is a plain number, and returns its length too, so its bytes are visited once.
#[inline(always)]
fn parse_leading_number<S: Simd>(
    simd: S,
    text: &[u8],
    notation: Notation,
    delimiter: u8,
) -> Option<(f64, usize)> {
    match notation {
        Notation::Point => parse_short_float(simd, text, b'.', delimiter)
            .or_else(|| parse_long_float(text, delimiter)),
        Notation::Comma => parse_short_float(simd, text, b',', delimiter),
        Notation::Grouped(_) | Notation::Date(_) => None,
    }
}

fn parse_long_float(text: &[u8], delimiter: u8) -> Option<(f64, usize)> {
    let ends_field = |length| text.get(length).is_some_and(|&byte| is_separator(byte, delimiter));
    fast_float2::parse_partial(text).ok().filter(|&(_, length)| ends_field(length))
}

/// [`ValueFormat::parse`] for a raw field, which avoids decoding the common ones.
fn parse_value(field: &[u8], format: &ValueFormat) -> Option<f64> {
    let number = match (format.notation, trim_field(field)) {
        (_, b"") => Some(f64::NAN),
        (_, b"NA") if format.text_format.missing_tokens.is_none() => Some(f64::NAN),
        (Notation::Point, digits) => fast_float2::parse(digits).ok(),
        (Notation::Comma, digits) => parse_decimal_comma(digits),
        (Notation::Grouped(_) | Notation::Date(_), _) => None,
    };
    number.or_else(|| format.parse(&decode_field(field)))
}

fn parse_decimal_comma(digits: &[u8]) -> Option<f64> {
    let mut buffer = [0; 32];
    let swapped = buffer.get_mut(..digits.len())?;
    for (destination, &byte) in swapped.iter_mut().zip(digits) {
        *destination = match byte {
            b',' => b'.',
            b'.' => b',',
            other => other,
        };
    }
    fast_float2::parse(swapped).ok()
}
