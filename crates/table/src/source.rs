//! The interface between a file format and the loaders.

use crate::column::buffer::{ColumnBuffer, ParseMode};
use crate::column::dictionary::DictionaryColumn;
use crate::column::infer::TypeInferrer;
use crate::error::{Error, Result};
use crate::warning::Warning;

/// An open table whose columns can be read in any number of passes.
pub trait TableSource: Sync {
    /// One name for each column. It is empty for an unnamed column.
    fn column_names(&self) -> &[String];

    /// The first rows of a column, which select its parse mode.
    fn sample(&self, column_index: usize) -> &DictionaryColumn;

    /// The type inference for this table's number locale and missing-value tokens.
    fn inferrer(&self) -> &TypeInferrer;

    /// Reads, in one pass, the columns that have a mode. `modes` has an entry for every column.
    fn read_columns(&self, modes: &[Option<ParseMode>]) -> Result<ScanResult>;

    /// Creates an error that gives the file, and the line of `location`.
    fn locate(&self, location: Location, problem: String) -> Error;

    /// The warnings about the file itself, for the passes made so far.
    fn collect_warnings(&self) -> Vec<Warning>;
}

/// The part of a table that an error refers to.
#[derive(Debug, Clone, Copy)]
pub enum Location {
    File,
    Header,
    /// The index among all rows of the file.
    Row(usize),
}

/// The result of one pass.
#[derive(Debug)]
pub struct ScanResult {
    /// One buffer for each column that has a mode, in the table's order.
    pub columns: Vec<ColumnBuffer>,
    /// Excludes trailing blank rows, though the buffers still hold them.
    pub row_count: usize,
    /// The indices of the rows in which every field is empty.
    pub blank_rows: Vec<usize>,
}

/// The form in which column names are compared when none matches exactly.
pub fn normalize_name(name: &str) -> String {
    learner::text::normalize_category(name).to_lowercase()
}
