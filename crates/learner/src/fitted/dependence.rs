//! The partial dependence of a fitted model.

use std::collections::BTreeSet;

use ndarray::Array2;

use crate::data::matrix::{Float, Matrix};
use crate::data::row_block::Rows;
use crate::data::task::Task;
use crate::error::{Error, Result};
use crate::fitted::fitted_model::Fitted;
use crate::inspect::dependence::{Dependence, compute_dependence};
use crate::model::interface::Model;

impl<M: Model, T: Task> Fitted<M, T> {
    /// The partial dependence on a column, over the rows of `x`: at each category or number that
    /// occurs there or, for more than 50 distinct numbers, at 50 quantiles.
    pub fn partial_dependence(&self, x: impl Matrix, column: &str) -> Result<Dependence> {
        let (x, column_index) = (x.view(), self.schema().position(column)?);
        Error::check_length("columns", x.ncols(), self.schema().columns().len())?;
        let values = x.column(column_index).into_iter().map(|value| value.to_f64());
        let grid = match self.schema().columns()[column_index].levels() {
            None => Dependence::grid(values),
            Some(categories) => {
                let codes = BTreeSet::from_iter(
                    values.filter_map(|value| categories.index_of_value(value)),
                );
                codes.into_iter().map(|code| code as f64).collect()
            }
        };
        self.partial_dependence_at(x, column, grid)
    }

    /// The partial dependence at the values of `grid`. NaN is the missing value.
    pub fn partial_dependence_at(
        &self,
        x: impl Matrix,
        column: &str,
        grid: impl IntoIterator<Item = f64>,
    ) -> Result<Dependence> {
        let (x, column_index) = (x.view(), self.schema().position(column)?);
        Error::check_length("columns", x.ncols(), self.schema().columns().len())?;
        let grid = Vec::from_iter(grid);
        if x.nrows() == 0 || grid.is_empty() {
            let name = format!("the number of rows with a value of {column:?}");
            return Err(Error::invalid(name, 0, "at least 1"));
        }
        let mut scores = Array2::zeros((grid.len(), self.schema().outputs()));
        let (model, means) = (&**self, scores.as_slice_mut().expect("the matrix is row-major"));
        Rows::with_matrix(x, |rows| model.dependence(rows, column_index, &grid, means));
        Ok(Dependence { grid, scores })
    }
}

impl Dependence {
    /// The default of [`Model::dependence`]: it scores every row at every value of `grid`.
    pub fn by_scoring(
        model: &(impl Model + ?Sized),
        rows: Rows<'_>,
        column: usize,
        grid: &[f64],
        means: &mut [f64],
    ) {
        compute_dependence(
            &|rows, scores| model.score_rows(rows, scores),
            rows,
            column,
            grid,
            means,
        );
    }
}
