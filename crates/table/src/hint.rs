//! Typed advice for errors and warnings, which each front end words for its own options.

use serde::Serialize;

/// The option that resolves an error or changes what a warning reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Hint {
    /// Specify the decimal separator.
    SetDecimalSeparator,
    /// Specify the missing-value tokens.
    SetMissingTokens,
    /// Specify classification as the task.
    SetClassification,
    /// Specify regression as the task.
    SetRegression,
    /// Correct the value, or ignore the column.
    IgnoreColumn,
    /// Correct the value, ignore the column, or declare it categorical.
    IgnoreOrSetCategorical,
    /// Pass column names separately, not joined by commas.
    SeparateColumnNames,
}

impl Hint {
    /// The advice, in which `` `name` `` or `` `name=value` `` stands for an option.
    pub fn to_template(self) -> &'static str {
        match self {
            Self::SetDecimalSeparator => "pass `decimal=point` or `decimal=comma`",
            Self::SetMissingTokens => "`missing` replaces the list of missing-value tokens",
            Self::SetClassification => "if the values are classes, pass `task=classification`",
            Self::SetRegression => "if the values are quantities, pass `task=regression`",
            Self::IgnoreColumn => "correct it, or pass the column to `ignore`",
            Self::IgnoreOrSetCategorical => {
                "correct it, or pass the column to `ignore` or `categorical`"
            }
            Self::SeparateColumnNames => "repeat the option for each column",
        }
    }
}
