//! Parallel sums over blocks of rows, in a fixed order.

use std::ops::Range;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, s};

use crate::parallel;

/// Splits `range` into blocks of `len`, of which the last may be shorter.
pub fn chunk_ranges(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(len).map(move |start| start..range.end.min(start + len))
}

/// A matrix of `shape` to which `add` has added the contribution of each block of the rows.
///
/// Threads take stripes of blocks. The stripes depend only on the sizes, and are summed in order.
pub fn sum_over_blocks(
    shape: (usize, usize),
    row_count: usize,
    block_len: usize,
    add: impl Fn(Range<usize>, &mut Array2<f64>) + Sync,
) -> Array2<f64> {
    sum_over_stripes(shape, row_count, block_len, &add)
}

type AddBlock<'a> = dyn Fn(Range<usize>, &mut Array2<f64>) + Sync + 'a;

fn sum_over_stripes(
    shape: (usize, usize),
    row_count: usize,
    block_len: usize,
    add: &AddBlock<'_>,
) -> Array2<f64> {
    const MAX_ELEMENTS: usize = 1 << 23;
    const MAX_STRIPES: usize = 16;
    let stripes = (MAX_ELEMENTS / (shape.0 * shape.1).max(1)).clamp(2, MAX_STRIPES);
    let stripe_len = row_count.div_ceil(stripes).max(1).next_multiple_of(block_len);
    let sum_stripe = |stripe| {
        let mut sum = Array2::zeros(shape);
        chunk_ranges(stripe, block_len).for_each(|block| add(block, &mut sum));
        sum
    };
    let stripes: Vec<_> = chunk_ranges(0..row_count, stripe_len).collect();
    let sums = parallel::map_indices(stripes.len(), |index| sum_stripe(stripes[index].clone()));
    sums.into_iter().reduce(|sum, next| sum + next).unwrap_or_else(|| Array2::zeros(shape))
}

/// The Gram matrix of long vectors that are never stored in full. `get_block` returns their entries
/// for a block of the rows, with one matrix row for each vector.
pub fn gram(
    vector_count: usize,
    row_count: usize,
    block_len: usize,
    get_block: impl Fn(Range<usize>) -> Array2<f64> + Sync,
) -> Array2<f64> {
    compute_gram(vector_count, row_count, block_len, &get_block)
}

fn compute_gram(
    vector_count: usize,
    row_count: usize,
    block_len: usize,
    get_block: &(dyn Fn(Range<usize>) -> Array2<f64> + Sync),
) -> Array2<f64> {
    // Multiplying band by band skips most of the upper triangle.
    const BAND_LEN: usize = 96;
    let mut gram =
        sum_over_blocks((vector_count, vector_count), row_count, block_len, |block, sum| {
            let entries = get_block(block);
            for Range { start, end } in chunk_ranges(0..vector_count, BAND_LEN) {
                let (band, above) =
                    (entries.slice(s![start..end, ..]), entries.slice(s![..end, ..]));
                general_mat_mul(
                    1.0,
                    &band,
                    &above.t(),
                    1.0,
                    &mut sum.slice_mut(s![start..end, ..end]),
                );
            }
        });
    for row in 0..vector_count {
        for column in 0..row {
            gram[[column, row]] = gram[[row, column]];
        }
    }
    gram
}
