//! Counts missing-value tokens for warnings.

use std::collections::BTreeMap;

use learner::TextFormat;

use crate::column::dictionary::DictionaryColumn;
use crate::warning::{TokenCount, Warning};

/// Sums the row counts of each non-empty token, and sorts by token.
pub fn count_tokens(occurrences: &mut dyn Iterator<Item = (&str, usize)>) -> Vec<TokenCount> {
    let mut counts = BTreeMap::new();
    for (token, row_count) in occurrences.filter(|(token, _)| !token.is_empty()) {
        *counts.entry(token).or_default() += row_count;
    }
    counts
        .into_iter()
        .map(|(token, row_count)| TokenCount { token: token.to_owned(), row_count })
        .collect()
}

/// The warning for the words that inference made missing values of the column `name`, if any.
pub fn report_inferred_tokens(
    name: &str,
    column: &DictionaryColumn,
    format: &TextFormat,
) -> Option<Warning> {
    let words = &format.inferred_missing_tokens;
    let entries = column
        .entries()
        .filter(|entry| words.iter().any(|word| word.eq_ignore_ascii_case(&entry.text)));
    let tokens = count_tokens(&mut entries.map(|entry| (entry.text.as_str(), entry.row_count)));
    (!tokens.is_empty()).then(|| Warning::InferredMissingTokens { column: name.to_owned(), tokens })
}
