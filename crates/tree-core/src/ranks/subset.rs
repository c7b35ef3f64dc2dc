//! Copies the ranks of a subset of the rows.
#![allow(unsafe_code)]

use learner::numeric::chunk_ranges;
use simd::prefetch;

use super::column::{PADDING_BYTES, RankedColumn};
use super::matrix::{RankMatrix, TILE_ROWS, has_fast_gather};
use super::row_indices::RowIndices;
use crate::memory::huge_pages;

/// Covers the latency of main memory.
const PREFETCH_BYTES: usize = 1024;

impl RankMatrix {
    /// A matrix of these rows alone, in this order. Ranks keep their values.
    pub fn select_rows(&self, rows: RowIndices<'_>) -> Self {
        let (rows, row_bytes) = (rows.for_table(self.row_count), self.row_bytes);
        let prefetch_rows = PREFETCH_BYTES.div_ceil(row_bytes.max(1));
        let get_row = |row: u32| &self.row_major[row as usize * row_bytes..][..row_bytes];
        let allocate = |bytes_per_row: usize| {
            huge_pages::with_capacity(rows.len() * bytes_per_row + PADDING_BYTES)
        };
        let to_empty_column = |column: &RankedColumn| RankedColumn {
            bytes: allocate(column.rank_bytes),
            values: column.values.clone(),
            ..*column
        };
        let mut row_major = allocate(row_bytes);
        let mut columns = Vec::from_iter(self.columns.iter().map(to_empty_column));
        for tile in chunk_ranges(0..rows.len(), TILE_ROWS) {
            let start = row_major.len();
            for index in tile {
                let upcoming = get_row(rows[(index + prefetch_rows).min(rows.len() - 1)]);
                upcoming.iter().step_by(64).chain(upcoming.last()).for_each(|byte| prefetch(byte));
                row_major.extend_from_slice(get_row(rows[index]));
            }
            for column in &mut columns {
                match column.rank_bytes {
                    1 => append_ranks::<1>(column, &row_major[start..], row_bytes),
                    2 => append_ranks::<2>(column, &row_major[start..], row_bytes),
                    3 => append_ranks::<3>(column, &row_major[start..], row_bytes),
                    _ => append_ranks::<4>(column, &row_major[start..], row_bytes),
                }
            }
        }
        row_major.extend([0; PADDING_BYTES]);
        columns.iter_mut().for_each(|column| column.bytes.extend([0; PADDING_BYTES]));
        let uses_hardware_gather = has_fast_gather(row_major.len());
        Self { row_count: rows.len(), columns, row_major, uses_hardware_gather, ..*self }
    }
}

/// Appends a column's ranks from a row-major tile. Bounds checks would double its time.
#[inline(never)]
fn append_ranks<const RANK_BYTES: usize>(column: &mut RankedColumn, tile: &[u8], row_bytes: usize) {
    assert!(column.row_offset + RANK_BYTES <= row_bytes);
    let mut ranks = [[0; RANK_BYTES]; TILE_ROWS];
    let (ranks, base) = (&mut ranks[..tile.len() / row_bytes], tile[column.row_offset..].as_ptr());
    for (row, rank) in ranks.iter_mut().enumerate() {
        // SAFETY: `row` is below the tile's row count, and the assertion above keeps the rank within a row.
        *rank = unsafe { base.add(row * row_bytes).cast::<[u8; RANK_BYTES]>().read() };
    }
    column.bytes.extend_from_slice(ranks.as_flattened());
}
