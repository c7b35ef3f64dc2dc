//! Detection of identifiers, and of integer codes that are too long for `f64`.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;
use learner::text;

use crate::column::dictionary::DictionaryEntry;

const MISSING_HASH: u64 = 0;

/// From this magnitude on, `f64` merges consecutive integers.
const MIN_INEXACT_INTEGER: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Whether a column name suggests an identifier, as `id`, `user_id`, `UserId` and `index` do.
pub fn is_identifier_name(name: &str) -> bool {
    let lowercase = name.to_lowercase();
    ["id", "index", "rownames", "row.names", "...1"].contains(&lowercase.as_str())
        || lowercase.starts_with("unnamed: ")
        || ["_id", " id", ".id"].iter().any(|suffix| lowercase.ends_with(suffix))
        || ["Id", "ID"].iter().any(|suffix| {
            name.strip_suffix(suffix).is_some_and(|stem| stem.ends_with(char::is_lowercase))
        })
}

/// Whether a text column has a distinct value in nearly every row.
pub fn is_nearly_unique(distinct_count: usize, row_count: usize) -> bool {
    row_count >= 10 && 10 * distinct_count > 9 * row_count
}

/// Hashes a value for [`hashes_prove_identifier`], with the default missing-value tokens.
pub fn hash_value(value: &[u8]) -> u64 {
    let is_missing = value.len() <= 4 && str::from_utf8(value).is_ok_and(text::is_missing);
    if is_missing { MISSING_HASH } else { FixedState::default().hash_one(value) | 1 }
}

/// Whether the hashed values are [nearly unique](is_nearly_unique). Each hash sets one bit of a bitmap.
/// Collisions only lower the count, and after `false` the column's text decides.
pub fn hashes_prove_identifier(hashes: &[u64]) -> bool {
    let mut bitmap = vec![0u64; hashes.len().div_ceil(4).next_power_of_two()];
    let (index_mask, mut row_count) = (bitmap.len() - 1, 0);
    for &hash in hashes.iter().filter(|&&hash| hash != MISSING_HASH) {
        bitmap[(hash >> 8) as usize & index_mask] |= 1 << (hash >> 58);
        row_count += 1;
    }
    is_nearly_unique(bitmap.iter().map(|word| word.count_ones() as usize).sum(), row_count)
}

/// Whether a numeric column has an identifier's name and distinct integers.
pub fn is_numeric_identifier(name: &str, values: &[f64]) -> bool {
    is_identifier_name(name) && values.iter().all(|value| value.fract() == 0.0) && {
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.is_sorted_by(|a, b| a < b)
    }
}

/// Whether parsing may have merged distinct integers, so that the text must be checked.
pub fn may_hold_long_codes(values: &[f64]) -> bool {
    // The first test ends early for fractions, and the second has no branch, so it is vectorized.
    !values.iter().take(64).any(|value| value.fract().abs() > 0.0)
        && values.iter().fold(false, |found, value| found | (value.abs() >= MIN_INEXACT_INTEGER))
}

/// If all `values` are integers, those that parse to the same `f64` as a different, earlier one.
pub fn find_merged_integers<'a>(values: &[&'a DictionaryEntry]) -> Vec<&'a str> {
    let (mut seen_texts, mut seen_bits) = (HashSet::default(), HashSet::default());
    let mut merged = Vec::new();
    for text in values.iter().map(|entry| entry.text.as_str()) {
        if !text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit()) {
            return Vec::new();
        }
        if let Ok(number) = text.parse::<f64>()
            && number.abs() >= MIN_INEXACT_INTEGER
            && seen_texts.insert(text)
            && !seen_bits.insert(number.to_bits())
        {
            merged.push(text);
        }
    }
    merged
}
