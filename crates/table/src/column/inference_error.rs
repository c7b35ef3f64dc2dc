//! The reasons why a column's values cannot be parsed.

use crate::column::notation::Notation;
use crate::hint::Hint;
use crate::message::quote;

/// A value that is unparsable or ambiguous.
#[derive(Debug, Clone, PartialEq)]
pub struct InferenceError {
    pub value: String,
    pub problem: String,
    pub hint: Option<Hint>,
}

impl InferenceError {
    pub fn new(value: &str, predicate: &str) -> Self {
        Self {
            value: value.to_owned(),
            problem: format!("{} {predicate}", quote(value)),
            hint: None,
        }
    }

    pub fn unparsable(value: &str, notation: Notation) -> Self {
        Self::new(value, &format!("is not {}", notation.describe()))
    }

    pub fn ambiguous_separator(value: &str) -> Self {
        let predicate = "is not a plain number, and the file does not show its decimal separator";
        Self { hint: Some(Hint::SetDecimalSeparator), ..Self::new(value, predicate) }
    }

    /// Whether the column would be numeric if its decimal separator were known.
    pub fn is_ambiguous_separator(&self) -> bool {
        self.hint == Some(Hint::SetDecimalSeparator)
    }
}
