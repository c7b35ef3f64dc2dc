//! Prediction of single rows, by column name.

use crate::data::row_block::Rows;
use crate::data::task::{Task, to_prediction};
use crate::error::{Error, Result};
use crate::fitted::cell::{Cell, encode_cell};
use crate::fitted::fitted_model::Fitted;
use crate::model::interface::Model;
use crate::schema::definition::Schema;
use crate::schema::text;

/// One row of input for a model, filled by column name. Columns that were never set are missing.
///
/// Reuse it: scoring allocates nothing and uses no other thread. Nor does setting allocate, unless
/// a category is not spelt as in training.
///
/// ```
/// # struct Sum;
/// # impl learner::Model for Sum {
/// #     fn score_row(&self, row: &[f64], scores: &mut [f64]) {
/// #         scores[0] = row.iter().sum();
/// #     }
/// # }
/// # let data = learner::Dataset::regression(learner::ndarray::array![[1.0, 2.0]], [3.0])?;
/// # let model = learner::Fitted::new(Sum, &data.with_names(["a", "b"])?);
/// // This model adds up its two columns.
/// let mut row = model.row();
/// assert_eq!(row.set("a", 1.0)?.set("b", "2.5")?.predict(), 3.5);
/// assert_eq!(row.set("a", 2.0)?.predict(), 4.5);
/// # Ok::<(), learner::Error>(())
/// ```
pub struct Row<'a, M, T> {
    fitted: &'a Fitted<M, T>,
    values: Vec<f64>,
    unseen: Vec<bool>,
    scores: Vec<f64>,
}

impl<M: Model, T: Task> Fitted<M, T> {
    /// A reusable row, to fill by name and score without threads or allocation.
    ///
    /// The first call builds a forest's single-row index, so make it before serving.
    pub fn row(&self) -> Row<'_, M, T> {
        Row::new(self)
    }
}

impl<'a, M: Model, T: Task> Row<'a, M, T> {
    fn new(fitted: &'a Fitted<M, T>) -> Self {
        fitted.prepare_single_row();
        let column_count = fitted.schema().columns().len();
        let scores = vec![0.0; fitted.schema().outputs()];
        Self {
            fitted,
            values: vec![f64::NAN; column_count],
            unseen: vec![false; column_count],
            scores,
        }
    }

    /// Sets one column. A category that the model has not seen counts as missing, and
    /// [`unseen`](Self::unseen) reports it.
    pub fn set<'c>(&mut self, column: &str, value: impl Into<Cell<'c>>) -> Result<&mut Self> {
        let schema = self.fitted.schema();
        let index =
            schema.position(column).map_err(|error| suggest_column(schema, column, error))?;
        let value = encode_cell(schema, index, value.into())?;
        self.values[index] = value.unwrap_or(f64::NAN);
        self.unseen[index] = value.is_none();
        Ok(self)
    }

    /// Sets every column at once, in the schema's order, with categories as codes.
    pub fn set_all(&mut self, values: &[f64]) -> Result<&mut Self> {
        Error::check_length("columns", values.len(), self.values.len())?;
        self.values.copy_from_slice(values);
        self.unseen.fill(false);
        Ok(self)
    }

    /// Makes every column missing.
    pub fn clear(&mut self) -> &mut Self {
        self.values.fill(f64::NAN);
        self.unseen.fill(false);
        self
    }

    /// The columns that hold a category which the model has not seen.
    pub fn unseen(&self) -> impl Iterator<Item = &str> {
        let columns = self.fitted.schema().columns().iter().zip(&self.unseen);
        columns.filter(|(_, unseen)| **unseen).map(|(column, _)| column.name.as_str())
    }

    /// A probability for each class in order, or one value.
    pub fn scores(&mut self) -> &[f64] {
        self.fitted.score_row(&self.values, &mut self.scores);
        &self.scores
    }

    /// The lower and upper bound of the prediction interval at `confidence_level`, with the same
    /// bits as in a batch. Fails unless the model was fitted with intervals.
    pub fn interval(&self, confidence_level: f64) -> Result<[f64; 2]> {
        self.fitted.score_row_interval(&self.values, confidence_level)
    }

    /// The predicted value or label.
    pub fn predict(&mut self) -> T::Prediction {
        let (schema, task) = (self.fitted.schema(), self.fitted.task());
        self.fitted.decide_rows(Rows::one(&self.values), &mut self.scores);
        task.decode(schema, to_prediction(schema, &self.scores))
    }
}

/// Adds the most similar column name, if there is one, to the `error` for an unknown `name`.
#[cold]
fn suggest_column(schema: &Schema, name: &str, error: Error) -> Error {
    let names: Vec<&str> = schema.columns().iter().map(|column| column.name.as_str()).collect();
    match text::find_similar_name(name, &names) {
        Some(similar) => Error::other(format!("{error}; did you mean {similar:?}?")),
        None => error,
    }
}
