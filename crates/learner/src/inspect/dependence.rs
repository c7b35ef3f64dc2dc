//! Partial dependence (Friedman, 2001).

use ndarray::Array2;

use crate::data::row_block::{Rows, ScoreRows};
use crate::numeric::block_sum::chunk_ranges;
use crate::numeric::scratch;
use crate::parallel;

/// A column with more distinct values than this is evaluated at this many quantiles.
const MAX_GRID_POINTS: usize = 50;

/// A model's mean scores as a function of one column, with the other columns unchanged.
///
/// ```
/// use learner::ndarray::array;
/// use learner::{Dataset, Fitted, Model};
///
/// struct Product;
/// impl Model for Product {
///     fn score_row(&self, row: &[f64], scores: &mut [f64]) {
///         scores[0] = row[0] * row[1];
///     }
/// }
/// let x = array![[1.0, 10.0], [2.0, 30.0]];
/// let model = Fitted::new(Product, &Dataset::regression(&x, [10.0, 60.0])?);
/// let dependence = model.partial_dependence(&x, "x0")?;
/// assert_eq!((dependence.grid, dependence.scores), (vec![1.0, 2.0], array![[20.0], [40.0]]));
/// # Ok::<(), learner::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Dependence {
    /// The values that the column was set to.
    pub grid: Vec<f64>,
    /// For each grid value, the mean prediction, or the mean probability of each class.
    pub scores: Array2<f64>,
}

impl Dependence {
    /// The distinct numbers among `values` or, for more than 50, that many quantiles.
    pub fn grid(values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut values =
            Vec::from_iter(values.filter(|value| !value.is_nan()).map(|value| value + 0.0));
        values.sort_unstable_by(f64::total_cmp);
        if values.chunk_by(|a, b| a == b).count() > MAX_GRID_POINTS {
            let quantile = |point| values[(2 * point + 1) * values.len() / (2 * MAX_GRID_POINTS)];
            values = (0..MAX_GRID_POINTS).map(quantile).collect();
        }
        values.dedup();
        values
    }
}

/// Writes the mean scores at each value of `grid`, by scoring every row at every value.
pub(crate) fn compute_dependence(
    score_rows: &ScoreRows<'_>,
    rows: Rows<'_>,
    column: usize,
    grid: &[f64],
    means: &mut [f64],
) {
    let (column_count, output_count) = (rows.width(), means.len() / grid.len());
    let block_len = Rows::block_len(rows.len(), column_count, output_count);
    parallel::for_each_chunk_mut(means, output_count, &|grid_index, means| {
        means.fill(0.0);
        for block in chunk_ranges(0..rows.len(), block_len) {
            scratch::with_buffer(
                block.len() * (column_count + output_count),
                |buffer: &mut [f64]| {
                    let (inputs, scores) = buffer.split_at_mut(block.len() * column_count);
                    inputs.copy_from_slice(rows.slice(block.clone()).values());
                    let value = grid[grid_index];
                    inputs.chunks_exact_mut(column_count).for_each(|row| row[column] = value);
                    score_rows(Rows::new(inputs, block.len(), column_count), scores);
                    for scores in scores.chunks_exact(output_count) {
                        means.iter_mut().zip(scores).for_each(|(sum, score)| *sum += score);
                    }
                },
            );
        }
        means.iter_mut().for_each(|sum| *sum /= rows.len() as f64);
    });
}
