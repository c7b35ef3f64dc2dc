//! A learner on a fixed subset of the columns.

use std::sync::Arc;

use learner::file::{Kinds, Part};
use learner::{
    AnyModel, Data, Dependence, Description, HeldOut, Learner, Model, Result, Rows, Sample, Schema,
    Seed, Shared, Trainer, scratch,
};

/// A learner that uses only some of the columns. Its model still takes full rows.
///
/// ```
/// use baseline::ndarray::array;
/// use baseline::{Dataset, Learner, Linear, Subset};
///
/// let data = Dataset::regression(array![[1.0, 7.0], [2.0, 3.0], [3.0, 8.0]], [2.0, 4.0, 6.0])?;
/// let model = Subset::new(Linear::new(), [0]).fit(&data)?;
/// assert_eq!(model.predict(&array![[4.0, 0.0]])?, model.predict(&array![[4.0, 99.0]])?);
/// # Ok::<(), baseline::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Subset<L> {
    learner: L,
    column_indices: Arc<[usize]>,
}

/// A prepared [`Subset`].
#[derive(Debug, Clone)]
pub struct SubsetTrainer<T> {
    trainer: T,
    column_indices: Arc<[usize]>,
}

/// A model of some of the columns.
#[derive(Debug, Clone)]
pub struct SubsetModel<M> {
    model: M,
    column_indices: Arc<[usize]>,
}

impl<L: Learner> Subset<L> {
    /// Gives `learner` the columns at these indices, in this order.
    pub fn new(learner: L, column_indices: impl IntoIterator<Item = usize>) -> Self {
        Self { learner, column_indices: column_indices.into_iter().collect() }
    }
}

impl<L: Learner> Learner for Subset<L> {
    type Trainer = SubsetTrainer<L::Trainer>;

    fn prepare(&self, data: &Data, shared: &mut Shared) -> Result<Self::Trainer> {
        // A separate cache keeps the other members' entries from being evicted.
        let mut subset_cache = Shared::with_progress(shared.progress().clone());
        let trainer =
            self.learner.prepare(&data.select(&self.column_indices)?, &mut subset_cache)?;
        Ok(SubsetTrainer { trainer, column_indices: self.column_indices.clone() })
    }
}

impl<T: Trainer> Trainer for SubsetTrainer<T> {
    type Model = SubsetModel<T::Model>;

    fn train(&self, sample: &Sample, seed: Seed) -> Result<Self::Model> {
        let model = self.trainer.train(sample, seed)?;
        Ok(SubsetModel { model, column_indices: self.column_indices.clone() })
    }

    fn held_out(&self, fit: &Self::Model, sample: &Sample, seed: Seed) -> Result<Option<HeldOut>> {
        self.trainer.held_out(&fit.model, sample, seed)
    }

    fn holds_out_groups(&self) -> bool {
        self.trainer.holds_out_groups()
    }
}

impl<M: Model> SubsetModel<M> {
    pub(crate) const KIND: &str = "subset";

    /// The model inside, which takes only the chosen columns.
    pub fn inner(&self) -> &M {
        &self.model
    }

    /// The indices of those columns.
    pub fn positions(&self) -> &[usize] {
        &self.column_indices
    }

    fn with_selected_columns(&self, rows: Rows<'_>, visit: impl FnOnce(Rows<'_>)) {
        let column_count = self.column_indices.len();
        scratch::with_buffer(rows.len() * column_count, |values: &mut [f64]| {
            for (row, values) in rows.iter().zip(values.chunks_exact_mut(column_count.max(1))) {
                values
                    .iter_mut()
                    .zip(&*self.column_indices)
                    .for_each(|(value, &column_index)| *value = row[column_index]);
            }
            visit(Rows::new(values, rows.len(), column_count));
        });
    }
}

impl SubsetModel<AnyModel> {
    pub(crate) fn restore(part: &Part, schema: &Arc<Schema>, kinds: &Kinds) -> Result<AnyModel> {
        let column_indices: Arc<[usize]> = part.state()?;
        let model =
            kinds.restore(part.only_member()?, &Arc::new(schema.select(&column_indices)?))?;
        Ok(AnyModel::new(Self { model, column_indices }))
    }
}

impl<M: Model> Model for SubsetModel<M> {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        self.with_selected_columns(Rows::one(row), |rows| {
            self.model.score_row(rows.row(0), scores)
        });
    }

    fn score_rows(&self, rows: Rows<'_>, scores: &mut [f64]) {
        self.with_selected_columns(rows, |rows| self.model.score_rows(rows, scores));
    }

    fn prepare_single_row(&self) {
        self.model.prepare_single_row();
    }

    fn dependence(&self, rows: Rows<'_>, column: usize, grid: &[f64], means: &mut [f64]) {
        match self.column_indices.iter().position(|&column_index| column_index == column) {
            Some(inner_column) => self.with_selected_columns(rows, |rows| {
                self.model.dependence(rows, inner_column, grid, means)
            }),
            None => Dependence::by_scoring(self, rows, column, grid, means),
        }
    }

    fn describe(&self) -> Description {
        let subset = Description::new(Self::KIND).with("columns", self.column_indices.len());
        Description { members: vec![self.model.describe()], ..subset }
    }

    fn to_part(&self) -> Result<Part> {
        Part::new(Self::KIND, &self.column_indices, vec![self.model.to_part()?])
    }
}
