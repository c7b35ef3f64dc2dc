//! Restores the ties of a two-class model among its held-out scores.
//!
//! Rows that one model scores equally, such as those of a leaf, get their held-out scores from
//! different models. Leaving out a positive row lowers its own score and leaving out a negative row
//! raises it, so rank metrics would order every tied pair the wrong way. Mapping nearby held-out
//! scores back to the tied value removes that bias. The map is monotone, so it cannot leak a
//! target.

use crate::data::row_block::Rows;
use crate::data::table::Data;
use crate::model::interface::Model;

/// Scoring this many rows finds every tie that holds 1% of the rows. Smaller ties hardly matter.
const MAX_SCORED_ROWS: usize = 2_000;
const MIN_TIED_ROWS: usize = 10;

/// A fold's estimate of a tied probability has half the standard error of the full estimate, so
/// this is three of its standard errors.
const TOLERANCE_IN_STANDARD_ERRORS: f64 = 1.5;

/// Positive-class probabilities that a model gives to many training rows, in ascending order.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct TiedScores(Vec<Tie>);

#[derive(Debug, Clone, Copy, PartialEq)]
struct Tie {
    probability: f64,
    tolerance: f64,
}

impl TiedScores {
    /// Empty unless there are two classes.
    pub fn find(model: &dyn Model, data: &Data) -> Self {
        if data.schema().classes().is_none_or(|classes| classes.len() != 2) {
            return Self::default();
        }
        let stride = data.rows().div_ceil(MAX_SCORED_ROWS);
        let rows = Vec::from_iter((0..data.rows()).step_by(stride));
        let mut scores = vec![0.0; 2 * rows.len()];
        Rows::with_training_rows(data, &rows, |inputs| model.score_rows(inputs, &mut scores));
        let mut probabilities = Vec::from_iter(scores.into_iter().skip(1).step_by(2));
        probabilities.sort_unstable_by(f64::total_cmp);
        let runs = probabilities.chunk_by(|a, b| a == b).filter(|run| run.len() >= MIN_TIED_ROWS);
        let to_tie = |run: &[f64]| {
            let (probability, row_count) = (run[0], (run.len() * stride) as f64);
            let standard_error = (probability * (1.0 - probability) / row_count).sqrt();
            let tolerance = TOLERANCE_IN_STANDARD_ERRORS * standard_error.max(row_count.recip());
            Tie { probability, tolerance }
        };
        Self(runs.map(to_tie).collect())
    }

    /// The nearest tied probability if `probability` is within its tolerance, or else
    /// `probability`.
    pub fn snap(&self, probability: f64) -> f64 {
        let next = self.0.partition_point(|tie| tie.probability < probability);
        let neighbors = self.0[next.saturating_sub(1)..].iter().take(2);
        let get_distance = |tie: &Tie| (tie.probability - probability).abs();
        let nearest = neighbors.min_by(|a, b| get_distance(a).total_cmp(&get_distance(b)));
        nearest
            .filter(|tie| get_distance(tie) <= tie.tolerance)
            .map_or(probability, |tie| tie.probability)
    }
}
