//! Tables derived from some rows or columns of another.

use std::sync::Arc;

use crate::data::table::Data;
use crate::data::target::Target;
use crate::error::{Error, Result};
use crate::schema::column::Column;
use crate::schema::definition::Schema;

impl Data {
    /// The same rows with only the columns at these indices. No values are copied.
    pub fn select(&self, column_indices: &[usize]) -> Result<Self> {
        Ok(Self {
            schema: Arc::new(self.schema.select(column_indices)?),
            columns: column_indices
                .iter()
                .map(|&column_index| self.columns[column_index].clone())
                .collect(),
            ..self.clone()
        })
    }

    /// A table of these rows, which may repeat. Panics if a row is out of range.
    pub fn select_rows(&self, rows: &[usize]) -> Result<Self> {
        fn gather<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row]).collect()
        }
        let target = match self.target() {
            Target::Values(values) => Target::Values(gather(values, rows)),
            Target::Classes(codes) => Target::Classes(gather(codes, rows)),
        };
        let columns = self.columns.iter().map(|column| gather(column, rows)).collect();
        let data = Self::new(Schema::clone(&self.schema), columns, target)?;
        let data = self
            .weights()
            .into_iter()
            .try_fold(data, |data, all| data.with_weights(gather(all, rows)))?;
        let data = self
            .groups()
            .into_iter()
            .try_fold(data, |data, all| data.with_groups(gather(all, rows)))?;
        self.times().into_iter().try_fold(data, |data, all| data.with_times(gather(all, rows)))
    }

    /// Replaces columns, each given with its index, its description and its values. Panics if an
    /// index is out of range.
    pub fn replace_columns(self, replacements: Vec<(usize, Column, Vec<f64>)>) -> Result<Self> {
        let (mut descriptions, mut columns) =
            (self.schema.columns().to_vec(), self.columns.to_vec());
        let indices = Vec::from_iter(replacements.iter().map(|&(index, ..)| index));
        for (index, description, values) in replacements {
            Error::check_length("values", values.len(), self.rows())?;
            (descriptions[index], columns[index]) = (description, Arc::new(values));
        }
        let schema = Arc::new(self.schema.with_columns(descriptions)?);
        let data = Self { schema, columns: columns.into(), ..self };
        indices.into_iter().try_for_each(|index| data.check_codes(index))?;
        Ok(data)
    }
}
