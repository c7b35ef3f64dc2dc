//! The matrix and float types that are accepted as input.

use ndarray::{ArrayBase, ArrayView2, Axis, Ix2};

use crate::parallel;

/// `f32` or `f64`, or a reference to one. Everything is computed in `f64`.
pub trait Float: Copy + Send + Sync {
    /// The same number, exactly.
    fn to_f64(self) -> f64;

    /// The same slice, if it already holds `f64`.
    fn as_f64_slice(_values: &[Self]) -> Option<&[f64]> {
        None
    }
}

impl Float for f32 {
    #[inline]
    fn to_f64(self) -> f64 {
        self.into()
    }
}

impl Float for f64 {
    #[inline]
    fn to_f64(self) -> f64 {
        self
    }

    fn as_f64_slice(values: &[f64]) -> Option<&[f64]> {
        Some(values)
    }
}

impl<F: Float> Float for &F {
    #[inline]
    fn to_f64(self) -> f64 {
        (*self).to_f64()
    }
}

/// A two-dimensional `ndarray` of floats in any layout: owned, a view, or a reference to either.
pub trait Matrix {
    /// The type of an element.
    type Cell: Float;

    /// Borrows the elements, with one row for each observation.
    fn view(&self) -> ArrayView2<'_, Self::Cell>;
}

impl<S: ndarray::Data<Elem: Float>> Matrix for ArrayBase<S, Ix2> {
    type Cell = S::Elem;

    fn view(&self) -> ArrayView2<'_, S::Elem> {
        ndarray::ArrayRef::view(self)
    }
}

impl<M: Matrix> Matrix for &M {
    type Cell = M::Cell;

    fn view(&self) -> ArrayView2<'_, M::Cell> {
        M::view(self)
    }
}

/// Transposes tile by tile, so that each cache line of the matrix is fetched once in any layout.
pub(crate) fn to_columns<F: Float>(x: ArrayView2<'_, F>) -> Vec<Vec<f64>> {
    const TILE_ROWS: usize = 128;
    const TILE_COLUMNS: usize = 16;
    let transpose = |band: ArrayView2<'_, F>| {
        let mut columns: Vec<_> =
            (0..band.ncols()).map(|_| Vec::with_capacity(x.nrows())).collect();
        for tile in band.axis_chunks_iter(Axis(0), TILE_ROWS) {
            for (column, values) in columns.iter_mut().zip(tile.columns()) {
                column.extend((0..values.len()).map(|row| values[row].to_f64()));
            }
        }
        columns
    };
    let bands: Vec<_> = x.axis_chunks_iter(Axis(1), TILE_COLUMNS).collect();
    parallel::map_indices(bands.len(), |index| transpose(bands[index]))
        .into_iter()
        .flatten()
        .collect()
}
