//! Histograms of several low-cardinality columns, built in one pass over the rows.
#![allow(unsafe_code)]

use super::column::RankedColumn;
use super::matrix::RankMatrix;
use super::row_indices::RowIndices;
use crate::memory::ensure_len;

const MAX_COLUMNS: usize = 4;

/// The layout of up to four columns' histograms, one after another, with a bin for each rank.
#[derive(Debug, Clone, Copy)]
pub struct HistogramBuilder<'a> {
    ranks: &'a RankMatrix,
    columns: [&'a RankedColumn; MAX_COLUMNS],
    first_bins: [usize; MAX_COLUMNS],
    column_count: usize,
    bin_count: usize,
}

impl<'a> HistogramBuilder<'a> {
    /// With more columns, the pointers of one pass would not fit in registers.
    pub const MAX_COLUMNS: usize = MAX_COLUMNS;

    /// The largest number of distinct values in a column: its ranks must be one byte.
    pub const MAX_CARDINALITY: usize = 256;

    /// Pads each column's histogram to a multiple of `alignment` bins.
    ///
    /// # Panics
    /// Unless there are 1 to 4 columns, each within [`MAX_CARDINALITY`](Self::MAX_CARDINALITY), and
    /// `alignment` is a power of two.
    #[inline(always)]
    pub fn new(ranks: &'a RankMatrix, columns: impl Iterator<Item = usize>, alignment: u8) -> Self {
        assert!(alignment.is_power_of_two(), "alignment must be a power of two");
        let mut builder = Self {
            ranks,
            columns: [ranks.column(0); MAX_COLUMNS],
            first_bins: [0; MAX_COLUMNS],
            column_count: 0,
            bin_count: 0,
        };
        let alignment_mask = usize::from(alignment) - 1;
        for (index, column) in columns.map(|column| ranks.column(column)).enumerate() {
            assert!(
                column.rank_bytes == 1,
                "a histogram column must have at most 256 distinct values"
            );
            (builder.columns[index], builder.first_bins[index]) = (column, builder.bin_count);
            builder.bin_count += (column.values.len() + alignment_mask) & !alignment_mask;
            builder.column_count += 1;
        }
        assert!(builder.column_count > 0, "a histogram needs a column");
        builder
    }

    /// The number of bins of all columns, with padding.
    #[inline(always)]
    pub fn bin_count(&self) -> usize {
        self.bin_count
    }

    /// The bins of the `index`-th of the columns, without padding.
    #[inline(always)]
    pub fn bin_range(&self, index: usize) -> std::ops::Range<usize> {
        self.first_bins[index]..self.first_bins[index] + self.columns[index].values.len()
    }

    /// Adds `items[i]` to the bin of `rows[i]` in each column. The rows come in consecutive groups that
    /// end at `group_ends`, and each group gets [`bin_count`](Self::bin_count) zeroed bins of its own.
    ///
    /// # Panics
    /// If `rows` was checked against a larger row count than the matrix has.
    #[inline(always)]
    pub fn fill<T: Copy + Default>(
        &self,
        bins: &mut Vec<T>,
        rows: RowIndices<'_>,
        group_ends: impl ExactSizeIterator<Item = usize>,
        items: &[T],
        add: impl Fn(T, T) -> T,
    ) {
        let (rows, bins) = (
            rows.for_table(self.ranks.row_count),
            ensure_len(bins, group_ends.len() * self.bin_count),
        );
        bins.fill(T::default());
        let mut start = 0;
        for (group, end) in group_ends.enumerate() {
            let bins = &mut bins[group * self.bin_count..][..self.bin_count];
            let (rows, items) = (&rows[start..end], &items[start..end]);
            // SAFETY: `for_table` checked the rows, `bins` has `bin_count` elements, and `N` is the
            // column count.
            unsafe {
                match self.column_count {
                    1 => self.add_rows::<T, 1>(bins, rows, items, &add),
                    2 => self.add_rows::<T, 2>(bins, rows, items, &add),
                    3 => self.add_rows::<T, 3>(bins, rows, items, &add),
                    _ => self.add_rows::<T, 4>(bins, rows, items, &add),
                }
            }
            start = end;
        }
    }

    /// Not inlined, so that all of its pointers stay in registers.
    ///
    /// # Safety
    /// `rows` must be below the matrix's row count, `bins` must have `bin_count` elements, and `N` must
    /// be `column_count`.
    #[inline(never)]
    unsafe fn add_rows<T: Copy, const N: usize>(
        &self,
        bins: &mut [T],
        rows: &[u32],
        items: &[T],
        add: impl Fn(T, T) -> T,
    ) {
        let bins = bins.as_mut_ptr();
        let columns: [*const u8; N] =
            std::array::from_fn(|index| self.columns[index].bytes.as_ptr());
        // Hiding the common base keeps the compiler from adding each offset again for every row.
        let histograms: [*mut T; N] = std::hint::black_box(std::array::from_fn(|index| {
            bins.wrapping_add(self.first_bins[index])
        }));
        for (&row, &item) in rows.iter().zip(items) {
            // All ranks are loaded first, because the CPU may delay a load behind earlier stores.
            // SAFETY: `new` checked that each column has one byte for each row.
            let ranks = columns.map(|column| usize::from(unsafe { *column.add(row as usize) }));
            for (histogram, rank) in histograms.into_iter().zip(ranks) {
                // SAFETY: a rank is below its column's cardinality, for which `new` reserved bins.
                let bin = unsafe { &mut *histogram.add(rank) };
                *bin = add(*bin, item);
            }
        }
    }
}
