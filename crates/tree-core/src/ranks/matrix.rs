//! The ranks of all columns.

use learner::Data;
use learner::parallel::map_indices;
use rayon::prelude::*;

use super::column::{PADDING_BYTES, RankedColumn};
use super::encoder::RankEncoder;
use crate::memory::{BufferPool, huge_pages};

/// A tile of this many rows stays in cache while it is transposed.
pub const TILE_ROWS: usize = 128;

/// The ranks of a table, in both column-major and row-major order.
///
/// A large node reads a column sequentially. A small node's rows are far apart, so it reads the
/// row-major copy, where one cache line serves many columns.
#[derive(Debug)]
pub struct RankMatrix {
    pub(super) row_count: usize,
    pub(super) columns: Vec<RankedColumn>,
    /// `row_count * row_bytes` bytes, then [`PADDING_BYTES`].
    pub(super) row_major: Vec<u8>,
    pub(super) row_bytes: usize,
    pub(super) has_ties: bool,
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub(super) uses_hardware_gather: bool,
}

impl RankMatrix {
    /// Ranks every column, in parallel.
    pub fn new(data: &Data) -> Self {
        let (mut columns, row_count) = (rank_columns(data), data.rows());
        let mut row_bytes = 0;
        for column in &mut columns {
            column.row_offset = row_bytes;
            row_bytes += column.rank_bytes;
        }
        let row_major = transpose(&columns, row_count, row_bytes);
        let uses_hardware_gather = has_fast_gather(row_major.len());
        let has_ties = columns.iter().any(|column| 4 * column.values.len() < row_count);
        Self { row_count, columns, row_major, row_bytes, has_ties, uses_hardware_gather }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// The size of one row's ranks, in bytes.
    #[inline(always)]
    pub fn row_bytes(&self) -> usize {
        self.row_bytes
    }

    /// Whether some column averages over four rows for each value, and so is often constant in a node.
    #[inline(always)]
    pub fn has_ties(&self) -> bool {
        self.has_ties
    }

    /// The largest number of distinct values in a column.
    pub fn max_cardinality(&self) -> usize {
        self.columns.iter().map(|column| column.values.len()).max().unwrap_or(0)
    }

    /// One column.
    #[inline(always)]
    pub fn column(&self, column: usize) -> &RankedColumn {
        &self.columns[column]
    }
}

/// Whether the AVX-512 gather beats scalar loads on a buffer of `byte_count` bytes. It does by a third on
/// Intel CPUs from Sapphire Rapids on. Earlier ones have it slowed by a microcode mitigation.
pub fn has_fast_gather(byte_count: usize) -> bool {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx512fp16") {
        return i32::try_from(byte_count).is_ok();
    }
    let _ = byte_count;
    false
}

fn rank_columns(data: &Data) -> Vec<RankedColumn> {
    let encoders = BufferPool::<RankEncoder>::default();
    let rank_column = |column: usize| {
        let mut encoder = encoders.take().unwrap_or_default();
        let is_categorical = data.schema().columns()[column].levels().is_some();
        let ranked = encoder.rank_column(data.column(column), is_categorical);
        // Unchecked gathers rely on this length.
        assert_eq!(ranked.bytes.len(), data.rows() * ranked.rank_bytes + PADDING_BYTES);
        encoders.put(encoder);
        ranked
    };
    map_indices(data.width(), rank_column)
}

fn transpose(columns: &[RankedColumn], row_count: usize, row_bytes: usize) -> Vec<u8> {
    fn scatter_column<const RANK_BYTES: usize>(
        column: &RankedColumn,
        first_row: usize,
        tile: &mut [u8],
        row_bytes: usize,
    ) {
        let ranks = &column.bytes.as_chunks::<RANK_BYTES>().0[first_row..];
        for (row, rank) in tile.chunks_exact_mut(row_bytes).zip(ranks) {
            row[column.row_offset..][..RANK_BYTES].copy_from_slice(rank);
        }
    }
    let mut row_major = huge_pages::allocate_zeroed(row_count * row_bytes + PADDING_BYTES);
    let tiles = row_major[..row_count * row_bytes].par_chunks_mut(TILE_ROWS * row_bytes.max(1));
    tiles.enumerate().for_each(|(tile_index, tile)| {
        let first_row = tile_index * TILE_ROWS;
        for column in columns {
            match column.rank_bytes {
                1 => scatter_column::<1>(column, first_row, tile, row_bytes),
                2 => scatter_column::<2>(column, first_row, tile, row_bytes),
                3 => scatter_column::<3>(column, first_row, tile, row_bytes),
                _ => scatter_column::<4>(column, first_row, tile, row_bytes),
            }
        }
    });
    row_major
}
