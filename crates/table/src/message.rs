//! Formatting of names, values and counts in errors and warnings.

const MAX_LISTED_NAMES: usize = 10;
const MAX_QUOTED_CHARS: usize = 60;

/// Advice for an unknown `name`: the most similar of the `known` names, or else the first few.
///
/// ```
/// assert_eq!(table::suggest_name("speces", &["island", "species"]), r#"did you mean "species"?"#);
/// ```
pub fn suggest_name(name: &str, known: &[impl AsRef<str>]) -> String {
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    match learner::text::find_similar_name(name, &known) {
        Some(similar) => format!("did you mean {}?", quote(similar)),
        None => format!("there are {}", join_quoted(&known)),
    }
}

/// Quotes the first few names, and counts the others.
pub(crate) fn join_quoted(names: &[impl AsRef<str>]) -> String {
    let listed = names.iter().take(MAX_LISTED_NAMES).map(|name| quote(name.as_ref()));
    let listed = listed.collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(MAX_LISTED_NAMES) {
        0 => listed,
        omitted_count => format!("{listed} and {omitted_count} more"),
    }
}

/// Quotes and truncates `text`, and escapes its control characters.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Formats a count with its noun, as in "1 row" and "2 rows".
pub(crate) fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
