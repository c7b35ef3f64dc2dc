//! Parsing and normalization of text values, shared by [`Row::set`](crate::Row::set) and table
//! readers.
//!
//! ```
//! use learner::text;
//!
//! assert_eq!(text::parse_number(" 1e3 "), Some(1000.0));
//! assert!(text::parse_number("n/a").is_some_and(f64::is_nan));
//! assert_eq!(text::normalize_category("TRUE"), text::normalize_category("true"));
//! ```

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfkc};

/// Matched case-sensitively in categorical columns, where `Na` can be sodium.
const MISSING_TOKENS: [&str; 14] = [
    "", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "#NA", "<NA>", "NaT", "\\N", "?",
];

/// Valid category names, which are missing values only in numeric and date columns.
const NUMERIC_MISSING_TOKENS: [&str; 8] = ["none", "nil", "missing", "n.a.", "-", "--", "–", "."];

/// Pairs of the spellings of false and true.
const BOOLEAN_SPELLINGS: [[&str; 2]; 7] = [
    ["false", "true"],
    ["no", "yes"],
    ["off", "on"],
    ["f", "t"],
    ["n", "y"],
    ["0", "1"],
    ["0.0", "1.0"],
];

/// Minimum Jaro similarity of a suggested name.
const MIN_NAME_SIMILARITY: f64 = 0.75;

/// Whether `text` is a default missing-value token of categorical columns.
pub fn is_missing(text: &str) -> bool {
    MISSING_TOKENS.contains(&text.trim())
}

/// Whether `text` is a default missing-value token of numeric and date columns.
pub fn is_missing_numeric(text: &str) -> bool {
    let text = text.trim();
    MISSING_TOKENS
        .iter()
        .chain(&NUMERIC_MISSING_TOKENS)
        .any(|token| token.eq_ignore_ascii_case(text))
}

/// Parses a number with a decimal point. A default missing-value token gives NaN.
pub fn parse_number(text: &str) -> Option<f64> {
    text.trim().parse().ok().or_else(|| is_missing_numeric(text).then_some(f64::NAN))
}

/// Parses `true`, `yes`, `on`, `t`, `y`, `1` or their opposites, in any case.
pub fn parse_boolean(text: &str) -> Option<bool> {
    let text = text.trim();
    BOOLEAN_SPELLINGS.iter().find_map(|pair| {
        pair.iter().position(|spelling| spelling.eq_ignore_ascii_case(text)).map(|index| index == 1)
    })
}

/// Normalizes a category name: trims whitespace, removes `.0` from an integer, lowercases words,
/// and applies Unicode NFKC.
pub fn normalize_category(name: &str) -> Cow<'_, str> {
    let name = name.trim();
    let name: Cow<'_, str> = match name.strip_suffix(".0") {
        Some(integer) if integer.parse::<i64>().is_ok() => integer.into(),
        _ if name.is_ascii() || is_nfkc(name) => name.into(),
        _ => name.nfkc().collect(),
    };
    if name.contains(char::is_uppercase) && is_case_insensitive(&name) {
        name.to_lowercase().into()
    } else {
        name
    }
}

/// Removes the plus sign and zero padding of a decimal number. It works on the digits, because
/// `f64` merges long codes.
pub(crate) fn normalize_decimal(text: &str) -> Option<String> {
    let text = text.trim();
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (integer, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let mut digits = integer.bytes().chain(fraction.bytes()).peekable();
    (digits.peek().is_some() && digits.all(|byte| byte.is_ascii_digit())).then(|| {
        let sign = if text.starts_with('-') { "-" } else { "" };
        format!("{sign}{}.{}", integer.trim_start_matches('0'), fraction.trim_end_matches('0'))
    })
}

/// Case is insignificant in words, but significant in codes such as `Co`, `AABB` and `xYz`.
fn is_case_insensitive(name: &str) -> bool {
    let mut letters = name.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase);
    let first = letters.next();
    let second = letters.find(|&letter| Some(letter) != first);
    let has_third_letter = letters.any(|letter| Some(letter) != first && Some(letter) != second);
    let has_regular_case = |word: &str| {
        !word.contains(char::is_lowercase) || !word.chars().skip(1).any(char::is_uppercase)
    };
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    (has_third_letter && words.all(has_regular_case))
        || ["no", "on", "off"].iter().any(|word| word.eq_ignore_ascii_case(name))
}

/// Formats `number` with at most `digits` significant digits and no trailing zeros.
pub fn format_number(number: f64, digits: usize) -> String {
    let rounded = format!("{number:.*e}", digits.saturating_sub(1)).parse().unwrap_or(number);
    format!("{rounded:?}").trim_end_matches(".0").to_owned()
}

/// The candidate that `name` most likely misspells, if any is similar. The first wins a tie.
pub fn find_similar_name<'a>(name: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let name = name.to_lowercase();
    let rate = |&candidate: &&'a str| (strsim::jaro(&name, &candidate.to_lowercase()), candidate);
    let (similarity, best) =
        candidates.iter().rev().map(rate).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (similarity > MIN_NAME_SIMILARITY).then_some(best)
}
