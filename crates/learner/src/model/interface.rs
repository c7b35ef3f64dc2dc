//! The trait of fitted models.

use std::any::{Any, type_name};
use std::sync::Arc;

use crate::data::row_block::Rows;
use crate::error::{Error, Result};
use crate::file::part::Part;
use crate::inspect::dependence::compute_dependence;
use crate::inspect::permutation::Swaps;
use crate::model::accumulator::{RowScorer, Tally};
use crate::model::description::Description;
use crate::numeric::block_sum::sum_over_blocks;
use crate::numeric::scratch;

/// A fitted model. It gives each row its scores: one value in regression, or a probability for
/// every class of the schema, including those that are absent from its sample.
///
/// Only [`score_row`](Self::score_row) is required. [`Fitted`](crate::Fitted) checks the input and
/// distributes large batches over threads, so a model does neither.
///
/// ```
/// use learner::ndarray::array;
/// use learner::{Dataset, Fitted, Model};
///
/// /// Takes the probability of the second class from the first column.
/// struct Given;
///
/// impl Model for Given {
///     fn score_row(&self, row: &[f64], scores: &mut [f64]) {
///         scores.copy_from_slice(&[1.0 - row[0], row[0]]);
///     }
/// }
///
/// let model = Fitted::new(Given, &Dataset::classification(array![[0.0], [1.0]], ["no", "yes"])?);
/// assert_eq!(model.predict(array![[0.8]])?, ["yes"]);
/// # Ok::<(), learner::Error>(())
/// ```
pub trait Model: Any + Send + Sync {
    /// Overwrites `scores` with those of one row.
    fn score_row(&self, row: &[f64], scores: &mut [f64]);

    /// Overwrites `scores` with those of each row in turn: the same bits as row by row.
    fn score_rows(&self, rows: Rows<'_>, scores: &mut [f64]) {
        if let Some(model) = self.wrapped() {
            return model.score_rows(rows, scores);
        }
        let output_count = scores.len().checked_div(rows.len()).unwrap_or(1);
        for (row, scores) in rows.iter().zip(scores.chunks_exact_mut(output_count)) {
            self.score_row(row, scores);
        }
    }

    /// Like [`score_rows`](Self::score_rows), for a caller that needs only each row's prediction or
    /// [top class](crate::top_class). Any scores with the same top class are valid.
    fn decide_rows(&self, rows: Rows<'_>, scores: &mut [f64]) {
        match (self.wrapped(), rows.len()) {
            (Some(model), _) => model.decide_rows(rows, scores),
            (None, 1) => self.score_row(rows.row(0), scores),
            (None, _) => self.score_rows(rows, scores),
        }
    }

    /// The lower and upper bound of one row's prediction interval. The default forwards to the
    /// [wrapped](Self::wrapped) model, and otherwise fails.
    fn score_row_interval(&self, row: &[f64], confidence_level: f64) -> Result<[f64; 2]> {
        let missing = || Error::other("the model was fitted without prediction intervals");
        self.wrapped().ok_or_else(missing)?.score_row_interval(row, confidence_level)
    }

    /// Adds the scores of each member to `tally`, in the members' order. Like `Hash::hash_slice`,
    /// this lets models of one type share work.
    fn tally(members: &[Self], rows: Rows<'_>, tally: &mut Tally<'_>)
    where
        Self: Sized,
    {
        let output_count = tally.outputs();
        scratch::with_buffer(rows.len() * output_count, |scores| {
            for (index, member) in members.iter().enumerate() {
                member.score_rows(rows, scores);
                for (row, scores) in scores.chunks_exact(output_count).enumerate() {
                    if tally.counts(index, row) {
                        tally.add(row, scores);
                    }
                }
            }
        });
    }

    /// Builds an index for a faster [`tally`](Self::tally) of single rows, if the type has one.
    fn build_row_scorer(members: Arc<Vec<Self>>) -> Option<RowScorer>
    where
        Self: Sized,
    {
        let _ = members;
        None
    }

    /// Does, once, any work that speeds up [`score_row`](Self::score_row) and changes no score.
    /// [`Fitted::row`](crate::Fitted::row) calls it, and a model forwards it to its members.
    fn prepare_single_row(&self) {
        self.wrapped().into_iter().for_each(Model::prepare_single_row);
    }

    /// Writes to `means`, for each value of `grid`, the mean scores of `rows` with `column` set to
    /// that value. Neither `rows` nor `grid` is empty.
    fn dependence(&self, rows: Rows<'_>, column: usize, grid: &[f64], means: &mut [f64]) {
        match self.wrapped() {
            Some(model) => model.dependence(rows, column, grid, means),
            None => compute_dependence(
                &|rows, scores| self.score_rows(rows, scores),
                rows,
                column,
                grid,
                means,
            ),
        }
    }

    /// The mean of the [`dependence`](Self::dependence) of `members`, which is not empty.
    fn mean_dependence(
        members: &[Self],
        rows: Rows<'_>,
        column: usize,
        grid: &[f64],
        means: &mut [f64],
    ) where
        Self: Sized,
    {
        let (member_count, len) = (members.len(), means.len());
        let sums = sum_over_blocks((1, len), member_count, 1, |member, sums| {
            let mut member_means = vec![0.0; len];
            members[member.start].dependence(rows, column, grid, &mut member_means);
            sums.iter_mut().zip(member_means).for_each(|(sum, member_means)| *sum += member_means);
        });
        means.iter_mut().zip(sums).for_each(|(mean, sum)| *mean = sum / member_count as f64);
    }

    /// Records how each row's loss increases when one value at a time is taken from another row.
    fn score_swaps(&self, swaps: &mut Swaps<'_>) {
        match self.wrapped() {
            Some(model) => model.score_swaps(swaps),
            None => swaps.score_each_with(&|rows, scores| self.score_rows(rows, scores)),
        }
    }

    /// An inner model that gives the same scores, if this one is only a wrapper. The optional
    /// methods except [`to_part`](Self::to_part) then forward to it, and
    /// [`AnyModel::downcast`](crate::AnyModel::downcast) finds it.
    fn wrapped(&self) -> Option<&dyn Model> {
        None
    }

    /// A summary of the model, for display and for JSON.
    fn describe(&self) -> Description {
        self.wrapped().map_or_else(|| Description::new(type_name::<Self>()), Model::describe)
    }

    /// The model's entry in a [model file](crate::file).
    fn to_part(&self) -> Result<Part> {
        Err(Error::Unsavable(type_name::<Self>()))
    }
}
