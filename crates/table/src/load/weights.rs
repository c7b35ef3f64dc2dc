//! Columns of row weights and of counts.

use crate::column::buffer::{ColumnBuffer, ParseMode};
use crate::error::Result;
use crate::load::table::Table;

/// Reads how often each row occurred.
pub fn read_counts(table: &mut Table<'_>, index: usize) -> Result<Vec<f64>> {
    let buffer = table.read_columns(&[(index, ParseMode::Dictionary)])?.swap_remove(0);
    parse_weights(table, index, buffer)
}

pub fn parse_weights(table: &Table<'_>, index: usize, buffer: ColumnBuffer) -> Result<Vec<f64>> {
    let weights = match buffer {
        ColumnBuffer::Numeric(weights) => weights,
        buffer => {
            let column = buffer.into_dictionary();
            let format = table.inferrer().infer_number_format(&column);
            column.parse_values(
                &format.map_err(|error| table.inference_error(index, &column, &error))?,
            )
        }
    };
    match weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        Some(row) => {
            Err(table.value_error(row, index, "a weight must be a finite number, 0 or more"))
        }
        None => Ok(weights),
    }
}
