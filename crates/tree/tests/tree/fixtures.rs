//! Inputs that several test modules use.

use tree::ndarray::Array2;

pub fn make_column(values: impl IntoIterator<Item = f64>) -> Array2<f64> {
    let values: Vec<f64> = values.into_iter().collect();
    Array2::from_shape_vec((values.len(), 1), values).unwrap()
}

/// One column with the values 0, 1, 2, …
pub fn make_index_column(row_count: usize) -> Array2<f64> {
    make_column((0..row_count).map(|row| row as f64))
}
