//! One pass over a file. While a batch of chunks is read, the previous batch is parsed in parallel by
//! chunk, and then appended in parallel by column.

use std::io;

use rayon::prelude::*;

use crate::column::buffer::{ColumnBuffer, ParseMode};
use crate::csv::chunk::{Chunk, SyntaxError};
use crate::csv::chunk_reader::ChunkReader;
use crate::source::ScanResult;

#[derive(Debug)]
pub enum ScanError {
    Syntax(SyntaxError),
    Io { offset: usize, error: io::Error },
}

/// Reads the `total_bytes` of `reader`.
pub fn scan_columns(
    mut reader: ChunkReader<'_>,
    total_bytes: usize,
    modes: &[Option<ParseMode>],
    delimiter: u8,
) -> Result<ScanResult, ScanError> {
    let columns = modes.iter().flatten().map(ColumnBuffer::new).collect();
    let mut result = ScanResult { columns, row_count: 0, blank_rows: Vec::new() };
    let mut read_batch = |batch: &mut Vec<Chunk>| {
        batch.resize_with(4 * rayon::current_num_threads().min(16), Chunk::default);
        let outcome = batch.iter_mut().try_for_each(|chunk| reader.read_chunk(chunk));
        batch.retain(|chunk| !chunk.text.is_empty());
        outcome.map_err(|error| ScanError::Io { offset: reader.offset(), error })
    };
    let (mut batch, mut next_batch) = (Vec::new(), Vec::new());
    read_batch(&mut batch)?;
    while !batch.is_empty() {
        let (read_outcome, parse_outcome) = rayon::join(
            || read_batch(&mut next_batch),
            || {
                let errors = batch.par_iter_mut().map(|chunk| chunk.parse(modes, delimiter).err());
                errors.reduce(|| None, Option::or).map_or(Ok(()), Err)?;
                append_batch(&mut result, &batch, total_bytes);
                Ok(())
            },
        );
        parse_outcome.map_err(ScanError::Syntax).and(read_outcome)?;
        std::mem::swap(&mut batch, &mut next_batch);
    }
    while result.blank_rows.pop_if(|row| *row + 1 == result.row_count).is_some() {
        result.row_count -= 1;
    }
    Ok(result)
}

fn append_batch(result: &mut ScanResult, batch: &[Chunk], total_bytes: usize) {
    let is_first = result.row_count == 0;
    for chunk in batch {
        result.blank_rows.extend(chunk.blank_rows.iter().map(|row| result.row_count + row));
        result.row_count += chunk.row_count;
    }
    // Reserves for the whole file at the first batch's rate, so that columns are not reallocated.
    let fraction =
        batch.iter().map(|chunk| chunk.text.len()).sum::<usize>() as f64 / total_bytes as f64;
    let capacity = if is_first {
        (1.02 * result.row_count as f64 / fraction.clamp(1e-3, 1.0)) as usize
    } else {
        0
    };
    // Text costs much more than numbers, so each column is a separate task.
    result.columns.par_iter_mut().enumerate().with_max_len(1).for_each(|(index, buffer)| {
        buffer.try_reserve(capacity);
        batch.iter().for_each(|chunk| chunk.append_column(index, buffer));
    });
}
