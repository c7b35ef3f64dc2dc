//! Limits how far a learner extrapolates.

use std::sync::Arc;

use learner::file::{Kinds, Part};
use learner::{
    AnyModel, Data, Description, Error, HeldOut, Learner, Model, Result, Sample, Schema, Seed,
    Shared, Target, Trainer, ValueRange, scratch,
};
use serde::{Deserialize, Serialize};

/// The margin on each side of a training range, as a fraction of its width. With the outward
/// rounding, predictions stay within a quarter of the targets' range.
const INPUT_MARGIN: f64 = 1.0;
const TARGET_MARGIN: f64 = 0.2;

/// A learner whose predictions stay bounded for extreme inputs, such as an age of 9999.
///
/// Each numeric input is clamped to its training range, extended on each side by its own width. A
/// regression's prediction is clamped to the targets' range, extended by at most a quarter of it.
///
/// ```
/// use baseline::ndarray::array;
/// use baseline::{Clamped, Dataset, Learner, Linear};
///
/// let data = Dataset::regression(array![[0.0], [5.0], [10.0]], [0.0, 50.0, 100.0])?;
/// let model = Clamped::new(Linear::least_squares());
/// assert!(model.clone().fit(&data)?.predict(array![[9999.0]])?[0] <= 125.0);
/// assert!(model.extrapolate(0).fit(&data)?.predict(array![[30.0]])?[0] > 299.0);
/// # Ok::<(), baseline::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Clamped<L> {
    learner: L,
    free_column: Option<usize>,
}

/// A prepared [`Clamped`].
#[derive(Debug, Clone)]
pub struct ClampedTrainer<T> {
    trainer: T,
    free_column: Option<usize>,
    data: Data,
}

/// A model with bounds on its inputs and its prediction.
#[derive(Debug, Clone)]
pub struct ClampedModel<M> {
    model: M,
    bounds: Bounds,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Bounds {
    /// `None` for a column without numbers.
    inputs: Vec<Option<ValueRange>>,
    /// `None` in classification.
    prediction: Option<ValueRange>,
    free_column: Option<usize>,
}

impl<L: Learner> Clamped<L> {
    /// Clamps every numeric input.
    pub fn new(learner: L) -> Self {
        Self { learner, free_column: None }
    }

    /// Lets the model follow a trend along one column, such as time, without bound.
    pub fn extrapolate(self, column_index: impl Into<Option<usize>>) -> Self {
        Self { free_column: column_index.into(), ..self }
    }
}

impl<L: Learner> Learner for Clamped<L> {
    type Trainer = ClampedTrainer<L::Trainer>;

    fn prepare(&self, data: &Data, shared: &mut Shared) -> Result<Self::Trainer> {
        if let Some(index) = self.free_column.filter(|&index| index >= data.width()) {
            return Err(Error::invalid("column_index", index, format!("below {}", data.width())));
        }
        let trainer = self.learner.prepare(data, shared)?;
        Ok(ClampedTrainer { trainer, free_column: self.free_column, data: data.clone() })
    }
}

impl<T: Trainer> Trainer for ClampedTrainer<T> {
    type Model = ClampedModel<T::Model>;

    fn train(&self, sample: &Sample, seed: Seed) -> Result<Self::Model> {
        let model = self.trainer.train(sample, seed)?;
        Ok(ClampedModel { model, bounds: Bounds::new(&self.data, sample, self.free_column) })
    }

    /// The inner learner's held-out scores, with predictions clamped. Their inputs are not clamped.
    fn held_out(&self, fit: &Self::Model, sample: &Sample, seed: Seed) -> Result<Option<HeldOut>> {
        let mut held_out = self.trainer.held_out(&fit.model, sample, seed)?;
        if let (Some(held_out), Target::Values(targets)) = (&mut held_out, self.data.target()) {
            clamp_held_out(held_out, targets, &list_rows(&self.data, sample));
        }
        Ok(held_out)
    }

    /// In regression, the bounds depend on the targets of a row's group.
    fn holds_out_groups(&self) -> bool {
        self.data.schema().classes().is_some() && self.trainer.holds_out_groups()
    }
}

impl Bounds {
    fn new(data: &Data, sample: &Sample, free_column: Option<usize>) -> Self {
        let rows = list_rows(data, sample);
        let compute_input_bounds = |index: usize| {
            let margin = if free_column == Some(index) { 0.0 } else { INPUT_MARGIN };
            let is_numeric = data.schema().columns()[index].levels().is_none();
            is_numeric.then(|| compute_bounds(data.column(index), rows.iter().copied(), margin))?
        };
        let prediction = match data.target() {
            Target::Values(targets) => compute_bounds(targets, rows.iter().copied(), TARGET_MARGIN),
            Target::Classes(_) => None,
        };
        Self {
            inputs: (0..data.width()).map(compute_input_bounds).collect(),
            prediction,
            free_column,
        }
    }
}

impl<M: Model> ClampedModel<M> {
    pub(crate) const KIND: &str = "clamped";

    /// The model without the bounds.
    pub fn inner(&self) -> &M {
        &self.model
    }
}

impl ClampedModel<AnyModel> {
    pub(crate) fn restore(part: &Part, schema: &Arc<Schema>, kinds: &Kinds) -> Result<AnyModel> {
        let (bounds, column_count): (Bounds, _) = (part.state()?, schema.columns().len());
        let ranges = || bounds.inputs.iter().chain([&bounds.prediction]).flatten();
        let is_valid = ranges().all(|range| range.min <= range.max)
            && bounds.inputs.len() == column_count
            && bounds.free_column.is_none_or(|index| index < column_count)
            && (bounds.prediction.is_none() || schema.classes().is_none());
        Error::check_intact(is_valid, "the bounds of a clamped model do not match the schema")?;
        Ok(AnyModel::new(Self { model: kinds.restore(part.only_member()?, schema)?, bounds }))
    }
}

impl<M: Model> Model for ClampedModel<M> {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        let Bounds { inputs, prediction, free_column } = &self.bounds;
        scratch::with_buffer(row.len(), |clamped: &mut [f64]| {
            for ((clamped, &value), range) in clamped.iter_mut().zip(row).zip(inputs) {
                // Learners treat an infinite value as missing.
                let range = range.filter(|_| value.is_finite());
                *clamped = range.map_or(value, |range| value.clamp(range.min, range.max));
            }
            self.model.score_row(clamped, scores);
            let excess = prediction.map(|range| scores[0] - scores[0].clamp(range.min, range.max));
            let is_beyond_range =
                |&index: &usize| clamped[index] != row[index] && !row[index].is_nan();
            match (free_column.filter(is_beyond_range), prediction) {
                (Some(index), _) => {
                    clamped[index] = row[index];
                    self.model.score_row(clamped, scores);
                    scores[0] -= excess.unwrap_or(0.0);
                }
                (None, Some(range)) => scores[0] = scores[0].clamp(range.min, range.max),
                (None, None) => {}
            }
        });
    }

    fn prepare_single_row(&self) {
        self.model.prepare_single_row();
    }

    fn describe(&self) -> Description {
        let description = self.model.describe();
        match self.bounds.prediction {
            Some(range) => description.with("min", range.min).with("max", range.max),
            None => description,
        }
    }

    fn to_part(&self) -> Result<Part> {
        Part::new(Self::KIND, &self.bounds, vec![self.model.to_part()?])
    }
}

fn list_rows(data: &Data, sample: &Sample) -> Vec<usize> {
    data.weighted_rows(sample).map(|(row, _)| row).collect()
}

fn compute_bounds(
    values: &[f64],
    rows: impl Iterator<Item = usize>,
    margin: f64,
) -> Option<ValueRange> {
    Some(ValueRange::from_values(rows.map(|row| values[row]))?.widen(margin).round_outward())
}

/// Clamps each row's prediction to the bounds of the other rows' targets.
fn clamp_held_out(held_out: &mut HeldOut, targets: &[f64], rows: &[usize]) {
    let compute_bounds_without = |left_out: Option<usize>| {
        let others = rows.iter().copied().filter(|&row| Some(row) != left_out);
        compute_bounds(targets, others, TARGET_MARGIN)
    };
    let by_target = |a: &usize, b: &usize| targets[*a].total_cmp(&targets[*b]);
    let extreme_rows =
        [rows.iter().copied().min_by(by_target), rows.iter().copied().max_by(by_target)];
    let full_bounds = compute_bounds_without(None);
    for &row in rows {
        let is_extreme = extreme_rows.contains(&Some(row));
        let bounds = if is_extreme { compute_bounds_without(Some(row)) } else { full_bounds };
        if let (Some(&[prediction]), Some(bounds)) = (held_out.get(row), bounds) {
            held_out.set(row, &[prediction.clamp(bounds.min, bounds.max)]);
        }
    }
}
