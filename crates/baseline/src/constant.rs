//! The learner that ignores its inputs.

use std::sync::Arc;

use learner::file::{Kinds, Part};
use learner::{
    AnyModel, Data, Description, Error, HeldOut, HeldOutKind, Learner, Model, Result, Sample,
    Schema, Seed, Shared, Trainer,
};

use crate::target_stats::TargetStats;

/// Ignores the inputs, and predicts the mean target or the class frequencies.
///
/// ```
/// use baseline::ndarray::array;
/// use baseline::{Constant, Dataset, Learner};
///
/// let data = Dataset::regression(array![[1.0], [2.0]], [5.0, 7.0])?;
/// assert_eq!(Constant.fit(&data)?.predict(&array![[9.0]])?, [6.0]);
/// # Ok::<(), baseline::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Constant;

/// A prepared [`Constant`].
#[derive(Debug, Clone)]
pub struct ConstantTrainer(Data);

/// The same scores for every row.
#[derive(Debug, Clone, PartialEq)]
pub struct ConstantModel(Vec<f64>);

impl Learner for Constant {
    type Trainer = ConstantTrainer;

    fn prepare(&self, data: &Data, _: &mut Shared) -> Result<ConstantTrainer> {
        Ok(ConstantTrainer(data.clone()))
    }
}

impl Trainer for ConstantTrainer {
    type Model = ConstantModel;

    fn train(&self, sample: &Sample, _: Seed) -> Result<ConstantModel> {
        let mut scores = vec![0.0; self.0.schema().outputs()];
        TargetStats::write_scores(
            self.collect_row_stats(sample)?,
            self.is_regression(),
            &mut scores,
        );
        Ok(ConstantModel(scores))
    }

    fn held_out(&self, _: &ConstantModel, sample: &Sample, _: Seed) -> Result<Option<HeldOut>> {
        let row_stats = self.collect_row_stats(sample)?;
        let mut held_out = HeldOut::new(HeldOutKind::LeaveOneOut, &self.0);
        let mut scores = vec![0.0; self.0.schema().outputs()];
        let rows: Vec<_> = self.0.weighted_rows(sample).collect();
        if rows.len() > 1 {
            TargetStats::for_each_leave_one_out(&row_stats, |index, others| {
                TargetStats::write_scores(
                    others.iter().copied(),
                    self.is_regression(),
                    &mut scores,
                );
                held_out.set(rows[index].0, &scores);
            });
        }
        Ok(Some(held_out))
    }
}

impl ConstantTrainer {
    fn is_regression(&self) -> bool {
        self.0.schema().classes().is_none()
    }

    fn collect_row_stats(&self, sample: &Sample) -> Result<Vec<TargetStats>> {
        self.0.check_sample(sample)?;
        let to_stats = |(row, weight)| TargetStats::from_row(&self.0, row, weight);
        Ok(self.0.weighted_rows(sample).map(to_stats).collect())
    }
}

impl ConstantModel {
    pub(crate) const KIND: &str = "constant";

    pub(crate) fn restore(part: &Part, schema: &Arc<Schema>, _: &Kinds) -> Result<AnyModel> {
        let scores: Vec<f64> = part.state()?;
        let is_valid =
            scores.len() == schema.outputs() && scores.iter().all(|score| score.is_finite());
        Error::check_intact(is_valid, "a constant model does not match the schema")?;
        Ok(AnyModel::new(Self(scores)))
    }
}

impl Model for ConstantModel {
    fn score_row(&self, _: &[f64], scores: &mut [f64]) {
        scores.copy_from_slice(&self.0);
    }

    fn describe(&self) -> Description {
        Description::new(Self::KIND)
    }

    fn to_part(&self) -> Result<Part> {
        Part::new(Self::KIND, &self.0, Vec::new())
    }
}
