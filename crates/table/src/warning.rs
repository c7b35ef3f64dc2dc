//! Non-fatal findings of reading a table.

use std::fmt;

use serde::Serialize;

use crate::hint::Hint;
use crate::message::{format_count, join_quoted, quote};

/// Data that were left out, or read in a way that the caller may not expect.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's documentation covers its fields")]
pub enum Warning {
    /// Non-blank lines above the header were skipped.
    SkippedLines { line_count: usize },
    /// A column without a name was left out. Columns are numbered from 1.
    UnnamedColumn { column_number: usize },
    /// Columns without any value were left out.
    EmptyColumns { columns: Vec<String> },
    /// Columns with a distinct value in nearly every row were left out.
    IdentifierColumns { columns: Vec<String> },
    /// A mostly numeric column is categorical because of values such as `example`.
    MixedCategories { column: String, example: String },
    /// A column of integers is categorical because `f64` cannot distinguish them.
    LongCodes { column: String, example: String },
    /// A target of integers is read as classes because they are codes such as `example`.
    ClassCodes { column: String, example: String },
    /// Words outside the default missing-value tokens count as missing in a numeric or date column.
    InferredMissingTokens { column: String, tokens: Vec<TokenCount> },
    /// Rows without a target were left out. `tokens` lists the non-empty fields among them.
    MissingTargets { column: String, row_count: usize, tokens: Vec<TokenCount> },
    /// Values that are not among the model's categories count as missing.
    UnseenCategories { column: String, row_count: usize, categories: Vec<String> },
    /// Targets that are not among the model's classes count as errors.
    UnseenClasses { column: String, row_count: usize, classes: Vec<String> },
    /// Rows with a missing value in `column` are incomplete. `tokens` lists the non-empty fields among them.
    MissingValues { column: String, row_count: usize, tokens: Vec<TokenCount> },
    /// Two-digit years were assigned to the century that puts them in this range.
    TwoDigitYears { column: String, earliest: i16, latest: i16 },
    /// A UTF-8 file has invalid bytes, which were replaced by U+FFFD. The first is on `line`.
    InvalidUtf8 { line: usize },
    /// The file is not UTF-8, and was decoded from the detected `encoding`.
    DetectedEncoding { encoding: String },
}

/// A missing-value token and the number of rows that hold it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct TokenCount {
    /// The field's text.
    pub token: String,
    /// The number of rows.
    pub row_count: usize,
}

impl Warning {
    /// The option that changes the reported behaviour, if there is one.
    pub fn hint(&self) -> Option<Hint> {
        match self {
            Self::ClassCodes { .. } => Some(Hint::SetRegression),
            Self::InferredMissingTokens { .. } | Self::MissingValues { .. } => {
                Some(Hint::SetMissingTokens)
            }
            Self::MissingTargets { tokens, .. } if !tokens.is_empty() => {
                Some(Hint::SetMissingTokens)
            }
            _ => None,
        }
    }

    /// The message without the [hint](Self::hint).
    pub fn to_message(&self) -> String {
        match self {
            Self::SkippedLines { line_count } => {
                format!("skipped {} above the header", format_count(*line_count, "line"))
            }
            Self::UnnamedColumn { column_number } => {
                format!("left out column {column_number}, which has no name")
            }
            Self::EmptyColumns { columns } => format!("left out {} as empty", join_quoted(columns)),
            Self::IdentifierColumns { columns } => {
                format!("left out {} as an identifier or free text", join_quoted(columns))
            }
            Self::MixedCategories { column, example } => {
                format!("read {} as categories, since it holds {}", quote(column), quote(example))
            }
            Self::LongCodes { column, example } => format!(
                "read {} as categories, since {} has more digits than a 64-bit float holds",
                quote(column),
                quote(example)
            ),
            Self::ClassCodes { column, example } => format!(
                "read {} as classes, since it holds codes such as {}",
                quote(column),
                quote(example)
            ),
            Self::InferredMissingTokens { column, tokens } => {
                format!("values of {} count as missing: {}", quote(column), join_tokens(tokens))
            }
            Self::MissingTargets { row_count, tokens, .. } => {
                let summary =
                    format!("left out {} without a target", format_count(*row_count, "row"));
                match tokens.is_empty() {
                    true => summary,
                    false => format!("{summary}, counting as missing {}", join_tokens(tokens)),
                }
            }
            Self::UnseenCategories { column, row_count, categories } => format!(
                "values of {} that are not among the model's categories count as missing, in {}: {}",
                quote(column),
                format_count(*row_count, "row"),
                join_quoted(categories)
            ),
            Self::UnseenClasses { column, row_count, classes } => format!(
                "values of {} that are not among the model's classes count as errors, in {}: {}",
                quote(column),
                format_count(*row_count, "row"),
                join_quoted(classes)
            ),
            Self::MissingValues { column, row_count, tokens } => format!(
                "left out {} without a value of {}, counting as missing {}",
                format_count(*row_count, "row"),
                quote(column),
                join_tokens(tokens)
            ),
            Self::TwoDigitYears { column, earliest, latest } => {
                format!("read the two-digit years of {} as {earliest} to {latest}", quote(column))
            }
            Self::InvalidUtf8 { line } => {
                format!("replaced bytes that are not valid UTF-8, the first on line {line}")
            }
            Self::DetectedEncoding { encoding } => {
                format!("the file is not UTF-8; decoded it as {encoding}")
            }
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_message())?;
        self.hint().iter().try_for_each(|hint| write!(f, "; {}", hint.to_template()))
    }
}

impl fmt::Display for TokenCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", quote(&self.token), format_count(self.row_count, "row"))
    }
}

fn join_tokens(tokens: &[TokenCount]) -> String {
    tokens.iter().map(TokenCount::to_string).collect::<Vec<_>>().join(", ")
}
