//! A square root of the pseudo-inverse of a scatter matrix.

use std::ops::Range;

use learner::ndarray::linalg::general_mat_mul;
use learner::ndarray::{Array2, ArrayView2, aview1, s};
use learner::numeric::chunk_ranges;
use learner::parallel;

/// A matrix `T` for which `TᵀT` is the pseudo-inverse of a scatter matrix. It maps features to
/// uncorrelated coordinates of unit scatter.
pub(super) struct Whitening {
    /// The feature index of each column of the matrix.
    order: Vec<usize>,
    /// Shape (coordinates, features). Lower triangular if it is square.
    matrix: Array2<f64>,
}

impl Whitening {
    /// Adds `penalty` to the diagonal, and drops the directions below `rank_tolerance`.
    pub fn new(scatter: ArrayView2<'_, f64>, penalty: f64, rank_tolerance: f64) -> Self {
        let (order, factor) = compute_pivoted_cholesky(scatter, penalty, rank_tolerance);
        if factor.is_square() {
            return Self { order, matrix: invert_lower_triangular(&factor) };
        }
        // The pseudo-inverse of a tall factor L is (LᵀL)⁻¹Lᵀ.
        let inner = Self::new(factor.t().dot(&factor).view(), 0.0, 0.0);
        Self { order, matrix: inner.apply_transpose(inner.apply(factor.t()).view()) }
    }

    /// `T` times each column.
    pub fn apply(&self, features: ArrayView2<'_, f64>) -> Array2<f64> {
        const BAND_LEN: usize = 96;
        let mut ordered = Array2::zeros(features.dim());
        for (mut row, &feature) in ordered.rows_mut().into_iter().zip(&self.order) {
            row.assign(&features.row(feature));
        }
        let mut whitened = Array2::zeros((self.matrix.nrows(), features.ncols()));
        for Range { start, end } in chunk_ranges(0..self.matrix.nrows(), BAND_LEN) {
            let column_count = if self.matrix.is_square() { end } else { self.order.len() };
            let band = self.matrix.slice(s![start..end, ..column_count]);
            let mut result = whitened.slice_mut(s![start..end, ..]);
            general_mat_mul(1.0, &band, &ordered.slice(s![..column_count, ..]), 0.0, &mut result);
        }
        whitened
    }

    /// `Tᵀ` times each column.
    pub fn apply_transpose(&self, coordinates: ArrayView2<'_, f64>) -> Array2<f64> {
        let ordered = self.matrix.t().dot(&coordinates);
        let mut features = Array2::zeros(ordered.dim());
        for (row, &feature) in ordered.rows().into_iter().zip(&self.order) {
            features.row_mut(feature).assign(&row);
        }
        features
    }
}

/// A permutation of the features, and a factor `L` with as many columns as the rank, such that
/// `LLᵀ` is the permuted matrix. Each step pivots on the largest residual diagonal.
fn compute_pivoted_cholesky(
    scatter: ArrayView2<'_, f64>,
    penalty: f64,
    rank_tolerance: f64,
) -> (Vec<usize>, Array2<f64>) {
    struct CholeskyRow {
        feature: usize,
        residual_diagonal: f64,
        factor: Vec<f64>,
    }
    let make_row = |(feature, diagonal): (usize, &f64)| CholeskyRow {
        feature,
        residual_diagonal: diagonal + penalty,
        factor: vec![],
    };
    let mut rows: Vec<CholeskyRow> = scatter.diag().into_iter().enumerate().map(make_row).collect();
    let mut rank = 0;
    while let Some(next) = (rank..rows.len())
        .filter(|&index| rows[index].residual_diagonal > rank_tolerance)
        .max_by(|&a, &b| rows[a].residual_diagonal.total_cmp(&rows[b].residual_diagonal))
    {
        rows.swap(rank, next);
        let (pivot, remaining_rows) =
            rows[rank..].split_first_mut().expect("the pivot is among them");
        let pivot_sqrt = pivot.residual_diagonal.sqrt();
        for row in remaining_rows {
            let explained = aview1(&row.factor).dot(&aview1(&pivot.factor));
            let entry = (scatter[[pivot.feature, row.feature]] - explained) / pivot_sqrt;
            row.residual_diagonal -= entry * entry;
            row.factor.push(entry);
        }
        pivot.factor.push(pivot_sqrt);
        rank += 1;
    }
    let entry = |(row, column): (usize, usize)| *rows[row].factor.get(column).unwrap_or(&0.0);
    let factor = Array2::from_shape_fn((rows.len(), rank), entry);
    (rows.iter().map(|row| row.feature).collect(), factor)
}

/// The inverse of a lower triangle, by forward substitution for each column.
fn invert_lower_triangular(factor: &Array2<f64>) -> Array2<f64> {
    const COLUMNS_PER_TASK: usize = 64;
    let size = factor.nrows();
    let mut inverse = Array2::eye(size).reversed_axes();
    let elements = inverse.as_slice_memory_order_mut().expect("the matrix is contiguous");
    parallel::for_each_chunk_mut(elements, COLUMNS_PER_TASK * size.max(1), &|task, columns| {
        for (first, column) in (task * COLUMNS_PER_TASK..).zip(columns.chunks_exact_mut(size)) {
            for row in first..size {
                let solved_sum =
                    factor.slice(s![row, first..row]).dot(&aview1(&column[first..row]));
                column[row] = (column[row] - solved_sum) / factor[[row, row]];
            }
        }
    });
    inverse
}
