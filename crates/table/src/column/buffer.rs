//! The ways to read a column, and the buffers that they fill.

use crate::column::dictionary::DictionaryColumn;
use crate::column::format::ValueFormat;
use crate::column::row_mask::RowMask;
use crate::column::strings::StringColumn;

/// How a column's fields are parsed.
#[derive(Debug, Clone)]
pub enum ParseMode {
    /// Numbers or dates. Any other value makes the column [fail](ColumnBuffer::ParseFailed).
    Numeric(ValueFormat),
    /// Like `Numeric`, but a zero-padded integer fails too, since it may be a class code.
    UnpaddedNumeric(ValueFormat),
    /// Each distinct text once, and a code for each row.
    Dictionary,
    /// A hash for each row, to count the distinct values of a likely identifier.
    Hash,
    /// The text of each row.
    Raw,
}

impl ParseMode {
    /// Dates repeat, so a dictionary parses each once. Timestamps rarely repeat.
    pub fn for_dates(format: ValueFormat, sample: &DictionaryColumn) -> Self {
        let has_times = sample.entries().any(|entry| entry.text.contains(':'));
        if has_times { Self::Numeric(format) } else { Self::Dictionary }
    }
}

/// A column as its [`ParseMode`] produces it.
#[derive(Debug)]
pub enum ColumnBuffer {
    Numeric(Vec<f64>),
    /// The column does not fit its mode, and must be read again as a dictionary.
    ParseFailed,
    Dictionary(DictionaryColumn),
    Hashes(Vec<u64>),
    Raw(StringColumn),
}

impl ColumnBuffer {
    pub fn new(mode: &ParseMode) -> Self {
        match mode {
            ParseMode::Numeric(_) | ParseMode::UnpaddedNumeric(_) => Self::Numeric(Vec::new()),
            ParseMode::Dictionary => Self::Dictionary(DictionaryColumn::default()),
            ParseMode::Hash => Self::Hashes(Vec::new()),
            ParseMode::Raw => Self::Raw(StringColumn::default()),
        }
    }

    /// Reserves capacity for `row_count` more rows, if the memory is available.
    pub fn try_reserve(&mut self, row_count: usize) {
        match self {
            Self::Numeric(values) => _ = values.try_reserve_exact(row_count),
            Self::Dictionary(column) => column.try_reserve(row_count),
            _ => {}
        }
    }

    pub fn retain(&mut self, mask: &RowMask) {
        match self {
            Self::Numeric(values) => mask.apply(values),
            Self::ParseFailed => {}
            Self::Dictionary(column) => column.retain(mask),
            Self::Hashes(hashes) => mask.apply(hashes),
            Self::Raw(column) => column.retain(mask),
        }
    }

    /// Panics unless the mode was [`ParseMode::Dictionary`].
    pub fn into_dictionary(self) -> DictionaryColumn {
        let Self::Dictionary(column) = self else { unreachable!("expected a dictionary column") };
        column
    }

    /// Panics unless the mode was [`ParseMode::Raw`].
    pub fn into_raw(self) -> StringColumn {
        let Self::Raw(column) = self else { unreachable!("expected a raw column") };
        column
    }
}
