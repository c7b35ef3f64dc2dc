//! The rows that a model is trained on.

use stacking::{Column, Data, Dataset};
use table::TrainingTable;

use crate::error::Result;

/// A training table. Converts from the result of [`ColumnConfig::read`](crate::ColumnConfig::read),
/// and from a [`Dataset`] or [`Data`] in memory.
#[derive(Debug, Clone)]
pub struct TrainingInput {
    pub(crate) data: Data,
    /// For each row of the source, its row in `data`. Rows without a target have none.
    pub(crate) row_map: Vec<Option<u32>>,
    /// The number of observations that `data` stands for, with merged copies and counts.
    pub(crate) represented_row_count: usize,
    /// The weight column before rescaling, which may hold counts.
    pub(crate) raw_weights: Option<Vec<f64>>,
    /// Columns that are not inputs, but may identify groups or times.
    pub(crate) ignored_columns: Vec<(Column, Vec<f64>)>,
    pub(crate) read_warnings: Vec<table::Warning>,
}

impl TrainingInput {
    /// Replaces the table by `rows` with `weights`. `new_rows` has the new index of each old row, or
    /// an index past the end for a row that is dropped.
    pub(crate) fn select_rows(
        &mut self,
        rows: &[usize],
        weights: Vec<f64>,
        new_rows: &[usize],
    ) -> Result<()> {
        self.data = self.data.select_rows(rows)?.with_weights(weights)?;
        for (_, values) in &mut self.ignored_columns {
            *values = rows.iter().map(|&row| values[row]).collect();
        }
        for entry in &mut self.row_map {
            let new_row = entry.map(|row| new_rows[row as usize]);
            *entry = new_row.filter(|&row| row < rows.len()).map(|row| row as u32);
        }
        Ok(())
    }
}

impl From<TrainingTable> for TrainingInput {
    fn from(rows: TrainingTable) -> Self {
        let mut indices = 0..;
        let row_map = rows.used.iter().map(|&is_used| is_used.then(|| indices.next()).flatten());
        Self {
            row_map: row_map.collect(),
            raw_weights: rows.raw_weights,
            ignored_columns: rows.ignored_columns,
            read_warnings: rows.warnings,
            ..rows.data.into()
        }
    }
}

impl From<Data> for TrainingInput {
    fn from(data: Data) -> Self {
        Self {
            row_map: (0..data.rows() as u32).map(Some).collect(),
            represented_row_count: data.sample().size(),
            raw_weights: None,
            ignored_columns: Vec::new(),
            read_warnings: Vec::new(),
            data,
        }
    }
}

impl<T> From<&Dataset<T>> for TrainingInput {
    fn from(dataset: &Dataset<T>) -> Self {
        Data::clone(dataset).into()
    }
}
