//! Column importances as a titled, sorted table.

use std::fmt;

use serde::Serialize;
use stacking::{Importance, Schema};

use crate::format::{format_number, format_table};

/// The text form lists at most this many columns.
const MAX_DISPLAYED_COLUMNS: usize = 30;

/// Columns in descending order of importance. Serializes as the list of columns.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct ImportanceTable {
    /// What was measured, and on which rows.
    #[serde(skip)]
    pub title: String,
    /// The columns.
    pub columns: Vec<Importance>,
}

impl ImportanceTable {
    pub(crate) fn new(title: String, mut columns: Vec<Importance>) -> Self {
        columns.sort_by(|a, b| b.value.total_cmp(&a.value));
        Self { title, columns }
    }
}

impl fmt::Display for ImportanceTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shown, hidden) = self.columns.split_at(self.columns.len().min(MAX_DISPLAYED_COLUMNS));
        let to_fields = |entry: &Importance| {
            let error = entry.standard_error.map(|error| format!("± {}", format_number(error)));
            [entry.column.clone(), format_number(entry.value), error.unwrap_or_default()]
        };
        let has_errors = shown.iter().any(|column| column.standard_error.is_some());
        let titles = ["column", "importance", if has_errors { "standard error" } else { "" }];
        write!(f, "{}\n{}", self.title, format_table(titles, shown.iter().map(to_fields)))?;
        match hidden.len() {
            0 => Ok(()),
            count => write!(f, "\nand {count} more; the JSON output has all"),
        }
    }
}

/// What permutation importance measures.
pub(crate) fn describe_permutation_loss(schema: &Schema) -> String {
    let loss = if schema.classes().is_some() { "Brier score" } else { "mean squared error" };
    format!("increase in the {loss} when a column is shuffled")
}
