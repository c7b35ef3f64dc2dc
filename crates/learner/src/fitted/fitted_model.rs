//! Batch prediction and saving.

use std::fmt;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use ndarray::Array2;

use crate::data::dataset::Dataset;
use crate::data::matrix::Matrix;
use crate::data::row_block::Rows;
use crate::data::task::{AnyTask, Task, to_prediction};
use crate::error::Result;
use crate::file::codec;
use crate::model::any_model::AnyModel;
use crate::model::interface::Model;
use crate::numeric::scratch;
use crate::schema::definition::Schema;

/// A model from a file: of any kind, for either task.
pub type Loaded = Fitted<AnyModel, AnyTask>;

/// A model with its schema. It checks inputs, decodes predictions, saves, and derefs to the model.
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
/// use learner::ndarray::array;
///
/// // This model adds up its two columns.
/// assert_eq!(model.predict(array![[1.0, 2.0], [5.0, 5.0]])?, [3.0, 10.0]);
/// assert!(model.predict(array![[1.0]]).is_err());
/// # Ok::<(), learner::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Fitted<M, T> {
    model: M,
    schema: Arc<Schema>,
    task: T,
}

impl Loaded {
    pub(crate) fn loaded(model: AnyModel, schema: Arc<Schema>) -> Self {
        Self { model, schema, task: AnyTask }
    }
}

impl<M: Model, T: Task> Fitted<M, T> {
    /// Pairs a model with the data that it was trained on.
    pub fn new(model: M, data: &Dataset<T>) -> Self {
        Self { model, schema: data.schema().clone(), task: data.task().clone() }
    }

    /// The value or label of each row. A category is given by its code, and any other number in a
    /// categorical column counts as missing.
    pub fn predict(&self, x: impl Matrix) -> Result<Vec<T::Prediction>> {
        let (model, schema) = (&self.model, &*self.schema);
        let predictions = Rows::map_blocks(schema, x, 1, |rows, predictions| {
            scratch::with_buffer(rows.len() * schema.outputs(), |scores| {
                model.decide_rows(rows, scores);
                for (prediction, scores) in
                    predictions.iter_mut().zip(scores.chunks(schema.outputs()))
                {
                    *prediction = to_prediction(schema, scores);
                }
            });
        })?;
        let (predictions, _) = predictions.into_raw_vec_and_offset();
        Ok(predictions.into_iter().map(|prediction| self.task.decode(schema, prediction)).collect())
    }

    /// The scores of each row: a probability for each class in order, or one column of predictions.
    #[doc(alias = "predict_proba", alias = "probabilities")]
    pub fn scores(&self, x: impl Matrix) -> Result<Array2<f64>> {
        let (model, schema) = (&self.model, &*self.schema);
        Rows::map_blocks(schema, x, schema.outputs(), |rows, scores| model.score_rows(rows, scores))
    }

    /// Writes the [model file](crate::file). An existing file is replaced atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        codec::save(path.as_ref(), &self.schema, &self.model.to_part()?)
    }

    /// The bytes that [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        codec::write(&mut bytes, &self.schema, &self.model.to_part()?)?;
        Ok(bytes)
    }

    /// The names and kinds of the inputs and the target.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The marker that decodes predictions. For a classifier it has the labels.
    pub fn task(&self) -> &T {
        &self.task
    }

    /// Pairs another model of the same inputs and target with this schema and task.
    pub fn with_model<N: Model>(&self, model: N) -> Fitted<N, T> {
        Fitted { model, schema: self.schema.clone(), task: self.task.clone() }
    }

    /// The same model with its type erased.
    pub fn erased(self) -> Fitted<AnyModel, T> {
        Fitted { model: AnyModel::new(self.model), schema: self.schema, task: self.task }
    }
}

impl<M, T> Deref for Fitted<M, T> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.model
    }
}

impl<M: Model, T> fmt::Display for Fitted<M, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.model.describe().fmt(f)
    }
}
