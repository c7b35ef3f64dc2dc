//! An open table: finds columns by name, reads the selected rows, and locates errors.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::column::buffer::{ColumnBuffer, ParseMode};
use crate::column::dictionary::DictionaryColumn;
use crate::column::infer::TypeInferrer;
use crate::column::inference_error::InferenceError;
use crate::column::row_mask::RowMask;
use crate::csv::bytes::CsvSource;
use crate::csv::reader::CsvReader;
use crate::error::{Error, Result};
use crate::hint::Hint;
use crate::message::{quote, suggest_name};
use crate::source::{Location, ScanResult, TableSource, normalize_name};
use crate::warning::Warning;

/// A column's index, and how to parse it.
pub type ColumnRequest = (usize, ParseMode);

pub struct Table<'a> {
    source: Box<dyn TableSource + 'a>,
    /// The column indices for each normalized name.
    indices: HashMap<String, Vec<usize>>,
    /// The selected rows, known after the first pass.
    pub row_mask: Option<RowMask>,
    pub blank_row_count: usize,
    pub warnings: Vec<Warning>,
}

impl<'a> Table<'a> {
    /// The `expected_names` help to find the header.
    pub fn open(source: &'a CsvSource, expected_names: &[&str]) -> Result<Self> {
        let source = Box::new(CsvReader::open(source, expected_names)?);
        let mut indices: HashMap<String, Vec<usize>> = HashMap::default();
        for (index, name) in source.column_names().iter().enumerate() {
            indices.entry(normalize_name(name)).or_default().push(index);
        }
        Ok(Self { source, indices, row_mask: None, blank_row_count: 0, warnings: Vec::new() })
    }

    pub fn names(&self) -> &[String] {
        self.source.column_names()
    }

    pub fn sample(&self, index: usize) -> &DictionaryColumn {
        self.source.sample(index)
    }

    pub fn inferrer(&self) -> &TypeInferrer {
        self.source.inferrer()
    }

    /// The number of selected rows.
    pub fn row_count(&self) -> usize {
        self.row_mask.as_ref().map_or(0, RowMask::selected_count)
    }

    /// The warnings about the file, then those about its columns and rows.
    pub fn collect_warnings(&self) -> Vec<Warning> {
        [self.source.collect_warnings(), self.warnings.clone()].concat()
    }

    /// The index of the one column named `name`, or failing that, so named in another case.
    pub fn find_column(&self, name: &str) -> Result<usize> {
        let similar = self.indices.get(&normalize_name(name)).map_or(&[][..], Vec::as_slice);
        let exact: Vec<usize> =
            similar.iter().copied().filter(|&index| self.names()[index] == name).collect();
        let header_error = |problem| self.source.locate(Location::Header, problem);
        match if exact.is_empty() { similar } else { &exact } {
            [index] => Ok(*index),
            [] => {
                let problem = format!("there is no column {}", quote(name));
                Err(
                    match name
                        .split(',')
                        .all(|part| self.indices.contains_key(&normalize_name(part)))
                    {
                        true => header_error(problem).with_hint(Hint::SeparateColumnNames),
                        false => {
                            header_error(format!("{problem}; {}", suggest_name(name, self.names())))
                        }
                    },
                )
            }
            [first, second, ..] => Err(header_error(format!(
                "columns {} and {} are both named {}",
                first + 1,
                second + 1,
                quote(name)
            ))),
        }
    }

    /// Like [`find_column`](Self::find_column), but accepts several columns with exactly this name.
    pub fn find_all_columns(&self, name: &str) -> Result<Vec<usize>> {
        let exact: Vec<usize> =
            (0..self.names().len()).filter(|&index| self.names()[index] == name).collect();
        if exact.is_empty() { Ok(vec![self.find_column(name)?]) } else { Ok(exact) }
    }

    /// Reads the selected rows of some columns in one pass.
    pub fn read_columns(&mut self, requests: &[ColumnRequest]) -> Result<Vec<ColumnBuffer>> {
        if requests.is_empty() && self.row_mask.is_some() {
            return Ok(Vec::new());
        }
        // A model with the columns `a` and `A` must not find both in one column.
        let mut seen = HashSet::default();
        if let Some(&(index, _)) = requests.iter().find(|(index, _)| !seen.insert(index)) {
            return Err(self.column_error(
                index,
                "it is requested twice, perhaps by names that differ only in case",
            ));
        }
        let mut modes = vec![None; self.names().len()];
        requests.iter().for_each(|(index, mode)| modes[*index] = Some(mode.clone()));
        let ScanResult { mut columns, row_count, blank_rows } = self.source.read_columns(&modes)?;
        let mask = self.row_mask.get_or_insert_with(|| RowMask::new(vec![true; row_count]));
        if mask.as_slice().len() != row_count {
            return Err(self.file_error("the file changed while it was being read"));
        }
        columns.par_iter_mut().for_each(|buffer| buffer.retain(mask));
        self.blank_row_count = blank_rows.len();

        let mut columns = columns.into_iter();
        let mut buffers: Vec<_> =
            modes.iter().map(|mode| mode.as_ref().and_then(|_| columns.next())).collect();
        let take_buffer = |(index, mode): &ColumnRequest| {
            let mut buffer = buffers[*index].take().expect("each column is requested once");
            if let (
                ColumnBuffer::Numeric(values),
                ParseMode::Numeric(format) | ParseMode::UnpaddedNumeric(format),
            ) = (&mut buffer, mode)
            {
                format.mask_sentinels(values);
            }
            buffer
        };
        Ok(requests.iter().map(take_buffer).collect())
    }

    pub fn read_column(&mut self, index: usize, mode: ParseMode) -> Result<ColumnBuffer> {
        Ok(self.read_columns(&[(index, mode)])?.swap_remove(0))
    }

    /// Reads the columns that did not fit their mode again, as dictionaries and in one pass.
    pub fn reparse_failed_columns(
        &mut self,
        requests: &[ColumnRequest],
        buffers: &mut [ColumnBuffer],
    ) -> Result<()> {
        let failed = requests
            .iter()
            .zip(buffers)
            .filter(|(_, buffer)| matches!(buffer, ColumnBuffer::ParseFailed));
        let (requests, buffers): (Vec<_>, Vec<_>) =
            failed.map(|(&(index, _), buffer)| ((index, ParseMode::Dictionary), buffer)).unzip();
        buffers
            .into_iter()
            .zip(self.read_columns(&requests)?)
            .for_each(|(buffer, reparsed)| *buffer = reparsed);
        Ok(())
    }

    pub fn file_error(&self, problem: &str) -> Error {
        self.source.locate(Location::File, problem.to_owned())
    }

    pub fn column_error(&self, index: usize, problem: &str) -> Error {
        Error { column: Some(self.names()[index].clone()), ..self.file_error(problem) }
    }

    /// An error in the selected row `row` of the column at `index`.
    pub fn value_error(&self, row: usize, index: usize, problem: &str) -> Error {
        let file_row = self.row_mask.as_ref().and_then(|mask| mask.find_file_row(row));
        let error =
            self.source.locate(file_row.map_or(Location::File, Location::Row), problem.to_owned());
        Error { column: Some(self.names()[index].clone()), ..error }
    }

    pub fn inference_error(
        &self,
        index: usize,
        column: &DictionaryColumn,
        error: &InferenceError,
    ) -> Error {
        self.value_error(column.find_row(&error.value), index, &error.problem).with_hint(error.hint)
    }

    /// Like [`inference_error`](Self::inference_error), for a column that must be numeric. A value
    /// without digits may be meant as a missing value.
    pub fn number_error(
        &self,
        index: usize,
        column: &DictionaryColumn,
        error: &InferenceError,
    ) -> Error {
        let hint = (!error.value.contains(char::is_numeric)).then_some(Hint::SetMissingTokens);
        self.inference_error(index, column, error).with_hint(hint)
    }
}
