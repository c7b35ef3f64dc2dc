//! Row-major blocks of inputs.

use ndarray::{Array2, ArrayView2, Axis};

use crate::data::matrix::{Float, Matrix};
use crate::data::table::Data;
use crate::error::{Error, Result};
use crate::numeric::scratch;
use crate::parallel;
use crate::schema::definition::Schema;

/// A batch this large is scored inside rayon's pool, whose idle threads can help with other blocks.
const MIN_POOLED_ROWS: usize = 1024;

/// Overwrites a slice with the scores of a block of rows.
pub(crate) type ScoreRows<'a> = dyn Fn(Rows<'_>, &mut [f64]) + Sync + 'a;

/// A row-major block of input rows, as a [`Model`](crate::Model) takes them.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    values: &'a [f64],
    len: usize,
    column_count: usize,
}

impl<'a> Rows<'a> {
    /// Panics unless `values` has `len * column_count` elements.
    pub fn new(values: &'a [f64], len: usize, column_count: usize) -> Self {
        assert_eq!(
            Some(values.len()),
            len.checked_mul(column_count),
            "the number of values must be len * column_count"
        );
        Self { values, len, column_count }
    }

    /// A block of one row.
    pub fn one(row: &'a [f64]) -> Self {
        Self::new(row, 1, row.len())
    }

    /// Passes the inputs of some training rows to `visit` as a block.
    pub fn with_training_rows<R>(
        data: &Data,
        rows: &[usize],
        visit: impl FnOnce(Rows<'_>) -> R,
    ) -> R {
        scratch::with_buffer(rows.len() * data.width(), |values| {
            data.copy_rows(rows, values);
            visit(Rows::new(values, rows.len(), data.width()))
        })
    }

    /// Passes a matrix to `visit` as a block, copying it only if its type or layout differs.
    pub(crate) fn with_matrix<F: Float, R>(
        x: ArrayView2<'_, F>,
        visit: impl FnOnce(Rows<'_>) -> R,
    ) -> R {
        let (len, column_count) = x.dim();
        if let Some(values) = x.as_slice().and_then(F::as_f64_slice) {
            return visit(Rows::new(values, len, column_count));
        }
        scratch::with_buffer(x.len(), |values| {
            let mut copy = ndarray::ArrayViewMut2::from_shape((len, column_count), &mut *values)
                .expect("the buffer has the matrix's size");
            copy.zip_mut_with(&x, |element, value| *element = value.to_f64());
            visit(Rows::new(values, len, column_count))
        })
    }

    /// Checks `x` against `schema`, and lets `fill` write `results_per_row` numbers for each of its
    /// rows, block by block, on all threads.
    pub fn map_blocks(
        schema: &Schema,
        x: impl Matrix,
        results_per_row: usize,
        fill: impl Fn(Rows<'_>, &mut [f64]) + Sync,
    ) -> Result<Array2<f64>> {
        let x = x.view();
        Error::check_length("columns", x.ncols(), schema.columns().len())?;
        let mut results = vec![0.0; x.nrows() * results_per_row];
        let block_len = Rows::block_len(x.nrows(), x.ncols(), schema.outputs());
        let fill_block = |index: usize, results: &mut [f64]| {
            let rows = index * block_len..index * block_len + results.len() / results_per_row;
            Rows::with_matrix(x.slice_axis(Axis(0), rows.into()), |rows| fill(rows, results));
        };
        let (chunk_len, enters_pool) =
            (block_len * results_per_row.max(1), x.nrows() >= MIN_POOLED_ROWS);
        parallel::for_each_chunk_mut_with_caller(&mut results, chunk_len, enters_pool, &fill_block);
        Ok(Array2::from_shape_vec((x.nrows(), results_per_row), results)
            .expect("each row has its numbers"))
    }

    /// How many of `row_count` rows to score at a time on each thread.
    ///
    /// Large blocks let a model reuse each of its members while it is in cache. The limit on
    /// elements keeps the extra memory small and independent of the batch.
    pub fn block_len(row_count: usize, column_count: usize, output_count: usize) -> usize {
        const MAX_ELEMENTS: usize = 1 << 16;
        const MIN_ROWS: usize = 32;
        if row_count <= MIN_ROWS {
            return MIN_ROWS;
        }
        let max_block_len = (MAX_ELEMENTS / (column_count + output_count)).max(MIN_ROWS);
        let block_count =
            row_count.div_ceil(max_block_len).next_multiple_of(rayon::current_num_threads());
        row_count.div_ceil(block_count).max(MIN_ROWS)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of values in a row.
    pub fn width(&self) -> usize {
        self.column_count
    }

    /// All values, in row-major order.
    pub fn values(&self) -> &'a [f64] {
        self.values
    }

    /// Whether any value is NaN.
    #[inline(always)]
    pub fn has_missing(&self) -> bool {
        self.values.iter().fold(false, |found, value| found | value.is_nan())
    }

    /// The values of one row. Panics unless `index` is below [`len`](Self::len).
    #[inline]
    pub fn row(&self, index: usize) -> &'a [f64] {
        &self.values[index * self.column_count..][..self.column_count]
    }

    /// The rows in `range`. Panics if it is out of bounds.
    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        let values = &self.values[range.start * self.column_count..range.end * self.column_count];
        Self::new(values, range.len(), self.column_count)
    }

    /// Each row in turn.
    pub fn iter(self) -> impl ExactSizeIterator<Item = &'a [f64]> {
        (0..self.len).map(move |index| self.row(index))
    }
}
