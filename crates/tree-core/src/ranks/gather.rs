//! Reads the ranks of given rows. Every row index is checked before its unchecked read, either by
//! [`RowIndices`] or one at a time.
#![allow(unsafe_code)]

use fearless_simd::prelude::*;
use simd::MAX_LANES;

use super::column::RankedColumn;
use super::matrix::RankMatrix;
use super::row_indices::RowIndices;

impl RankMatrix {
    /// The address of the column's rank for row 0, and the stride between rows.
    #[inline(always)]
    fn locate_column(&self, column: &RankedColumn, is_row_major: bool) -> (*const u8, usize) {
        match is_row_major {
            true => (self.row_major.as_ptr().wrapping_add(column.row_offset), self.row_bytes),
            false => (column.bytes.as_ptr(), column.rank_bytes),
        }
    }

    /// The ranks of a few scattered rows in one column. The iterator panics on a row that is out of range.
    #[inline(always)]
    pub fn gather_rows(
        &self,
        column: usize,
        rows: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = u32> {
        let (column, row_count) = (self.column(column), self.row_count);
        let ((base, stride), mask) = (self.locate_column(column, true), column.rank_mask);
        rows.map(move |row| {
            assert!((row as usize) < row_count, "a row index is out of range");
            // SAFETY: the assertion above, and the iterator borrows `self`.
            unsafe { read_rank(base, stride, row) & mask }
        })
    }

    /// Writes the ranks of `rows` in one column to `ranks`, in chunks of `CHUNK`. Callers pad both slices
    /// to a multiple of it. Chunks narrower than [`MAX_LANES`] always read the row-major copy.
    ///
    /// # Panics
    /// If `rows` was checked against a larger row count than this matrix has.
    #[inline(always)]
    pub fn gather<S: Simd, const CHUNK: usize>(
        &self,
        simd: S,
        column: usize,
        rows: RowIndices<'_>,
        ranks: &mut [u32],
    ) {
        let (column, rows) = (self.column(column), rows.for_table(self.row_count));
        let (base, stride) =
            self.locate_column(column, CHUNK < MAX_LANES || column.is_sparse_access(rows.len()));
        #[cfg(target_arch = "x86_64")]
        if CHUNK == MAX_LANES && self.uses_hardware_gather && simd.level().as_avx512().is_some() {
            // SAFETY: `for_table` checked the rows, the token proves AVX-512, and `has_fast_gather`
            // checked that the byte offsets fit in an `i32`.
            return unsafe { gather_avx512(base, stride, column.rank_mask, rows, ranks) };
        }
        let _ = simd;
        let mask = column.rank_mask;
        for (ranks, rows) in
            ranks.as_chunks_mut::<CHUNK>().0.iter_mut().zip(rows.as_chunks::<CHUNK>().0)
        {
            for (rank, &row) in ranks.iter_mut().zip(rows) {
                // SAFETY: `for_table` checked the rows.
                *rank = unsafe { read_rank(base, stride, row) } & mask;
            }
        }
    }
}

/// Four bytes that start with a row's rank.
///
/// # Safety
/// `base` and `stride` must come from `locate_column`, and `row` must be below the matrix's row count.
#[inline(always)]
unsafe fn read_rank(base: *const u8, stride: usize, row: u32) -> u32 {
    // SAFETY: both layouts have a rank for each row, followed by `PADDING_BYTES`.
    u32::from_le_bytes(unsafe { base.add(row as usize * stride).cast::<[u8; 4]>().read() })
}

/// # Safety
/// As [`read_rank`] for each row. `row * stride` must also fit in an `i32`.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
#[inline]
unsafe fn gather_avx512(
    base: *const u8,
    stride: usize,
    mask: u32,
    rows: &[u32],
    ranks: &mut [u32],
) {
    use std::arch::x86_64::*;
    for (ranks, &rows) in
        ranks.as_chunks_mut::<MAX_LANES>().0.iter_mut().zip(rows.as_chunks::<MAX_LANES>().0)
    {
        let offsets = _mm512_mullo_epi32(bytemuck::cast(rows), _mm512_set1_epi32(stride as i32));
        // SAFETY: guaranteed by the caller.
        let words = unsafe { _mm512_i32gather_epi32::<1>(offsets, base.cast()) };
        *ranks = bytemuck::cast(_mm512_and_si512(words, _mm512_set1_epi32(mask as i32)));
    }
}
