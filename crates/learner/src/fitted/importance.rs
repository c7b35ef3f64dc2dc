//! Permutation importance: how much a model's loss increases when one column is shuffled among rows
//! that it has not seen (Breiman, 2001).
//!
//! The loss is the squared error, or in classification the Brier score. Rows are put in a random
//! order, and each takes one value at a time from the next.

use bootstrap::Seed;

use crate::data::table::Data;
use crate::data::task::Task;
use crate::error::Result;
use crate::fitted::fitted_model::Fitted;
use crate::inspect::permutation::compute_permutation_importance;
use crate::model::interface::Model;
use crate::schema::definition::Schema;

pub use crate::inspect::permutation::{Importance, Swaps};

/// More shuffles, or more permuted rows in total, hardly reduce the variance.
const MAX_SHUFFLES: usize = 5;
const TARGET_PERMUTED_ROWS: usize = 10_000;

impl<M: Model, T: Task> Fitted<M, T> {
    /// The [permutation importance](self) of each column on test data. Up to 2,000 rows are
    /// shuffled five times, and 10,000 or more once.
    #[doc(alias = "permutation_importance")]
    pub fn importance(&self, test: &Data, seed: impl Into<Seed>) -> Result<Vec<Importance>> {
        let (model, rows) = (&**self, 0..test.rows());
        let shuffle_count = TARGET_PERMUTED_ROWS.div_ceil(test.rows()).min(MAX_SHUFFLES);
        by_permutation(self.schema(), test, seed.into(), shuffle_count, |_| (model, rows.clone()))
    }
}

/// Pools `repeat_count` repeats. `get_repeat` returns a model of `schema`, and the rows of `data`
/// that it has not seen.
pub fn by_permutation<'m, M: Model, R: Iterator<Item = usize>>(
    schema: &Schema,
    data: &Data,
    seed: Seed,
    repeat_count: usize,
    get_repeat: impl Fn(usize) -> (&'m M, R) + Sync,
) -> Result<Vec<Importance>> {
    let list_rows = |repeat| {
        let mut rows = Vec::with_capacity(data.rows());
        get_repeat(repeat).1.for_each(|row| rows.push(row));
        rows
    };
    let score_swaps = |repeat, swaps: &mut Swaps<'_>| get_repeat(repeat).0.score_swaps(swaps);
    compute_permutation_importance(schema, data, seed, repeat_count, &list_rows, &score_swaps)
}

impl Swaps<'_> {
    /// The default of [`Model::score_swaps`]: it scores every row with every swap that changes it.
    pub fn score_each(&mut self, model: &(impl Model + ?Sized)) {
        self.score_each_with(&|rows, scores| model.score_rows(rows, scores));
    }
}
