//! The error of reading a table.

use std::fmt;

use crate::hint::Hint;

/// The result of reading a table.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A problem in a file, with its location.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// The file's name.
    pub file: String,
    /// The line on which the row starts, counted from 1.
    pub line: Option<usize>,
    /// The column's name.
    pub column: Option<String>,
    /// The cause.
    pub problem: String,
    pub(crate) hint: Option<Hint>,
}

impl Error {
    /// The option that resolves the error, if there is one.
    pub fn hint(&self) -> Option<Hint> {
        self.hint
    }

    /// The location and the cause, without the [hint](Self::hint).
    pub fn to_message(&self) -> String {
        let line = self.line.map_or_else(String::new, |line| format!(", line {line}"));
        let column =
            self.column.as_ref().map_or_else(String::new, |name| format!(", column {name:?}"));
        format!("{}{line}{column}: {}", self.file, self.problem)
    }

    /// Sets the hint, unless the error already has a more specific one.
    pub(crate) fn with_hint(self, hint: impl Into<Option<Hint>>) -> Self {
        Self { hint: self.hint.or(hint.into()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_message())?;
        self.hint.iter().try_for_each(|hint| write!(f, "; {}", hint.to_template()))
    }
}
