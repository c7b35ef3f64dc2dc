//! [`Tree`] as a [`Model`].

use std::sync::Arc;

use learner::file::Part;
use learner::importance::Swaps;
use learner::{Description, Model, Result, RowScorer, Rows, Tally, Vote};

use crate::inspect::dependence::compute_partial_dependence;
use crate::inspect::permutation::add_permutation_losses;
use crate::predict::accumulate::{accumulate_rows, build_row_scorer};
use crate::serialize::serialize_tree;
use crate::tree::Tree;

impl Model for Tree {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        self.score_rows(Rows::one(row), scores);
    }

    fn score_rows(&self, rows: Rows<'_>, scores: &mut [f64]) {
        Tally::mean(self.schema(), Vote::Soft, 1, None, scores, |tally| {
            Self::tally(std::slice::from_ref(self), rows, tally)
        });
    }

    fn tally(members: &[Self], rows: Rows<'_>, tally: &mut Tally<'_>) {
        accumulate_rows(members, rows, tally);
    }

    fn build_row_scorer(members: Arc<Vec<Self>>) -> Option<RowScorer> {
        build_row_scorer(members)
    }

    fn dependence(&self, rows: Rows<'_>, column: usize, grid: &[f64], means: &mut [f64]) {
        Self::mean_dependence(std::slice::from_ref(self), rows, column, grid, means);
    }

    fn mean_dependence(
        members: &[Self],
        rows: Rows<'_>,
        column: usize,
        grid: &[f64],
        means: &mut [f64],
    ) {
        match members.iter().all(Self::predicts_target) {
            true => compute_partial_dependence(members, rows, column, grid, means),
            false => means.fill(f64::NAN),
        }
    }

    fn score_swaps(&self, swaps: &mut Swaps<'_>) {
        match self.predicts_target() {
            true => add_permutation_losses(self, swaps),
            false => swaps.score_each(self),
        }
    }

    fn describe(&self) -> Description {
        Description::new(Self::KIND).with("leaves", self.leaves()).with("depth", self.depth())
    }

    fn to_part(&self) -> Result<Part> {
        serialize_tree(self)
    }
}
