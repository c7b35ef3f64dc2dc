//! The types that the steps of the leave-one-out computation exchange.

use learner::{HeldOut, Seed};
use tree_core::SplitRule;

use crate::context::TrainContext;
use crate::partition::SampledRow;

#[derive(Clone, Copy)]
pub struct LooContext<'a> {
    pub context: &'a TrainContext,
    /// The weight of the full sample.
    pub total_weight: f64,
}

impl LooContext<'_> {
    /// The minimum gain of a split, as weight times impurity, in the tree without this row.
    pub fn compute_min_gain(self, (row, multiplicity): SampledRow) -> f64 {
        let row_weight = self.context.data.weight(row as usize) * f64::from(multiplicity);
        self.context.params.min_impurity_decrease * (self.total_weight - row_weight)
    }
}

/// A node whose rows still include the left-out rows that reach it.
pub struct LooNode {
    /// In the context's row order.
    pub rows: Vec<SampledRow>,
    /// Indices into `rows`.
    pub left_out_rows: Vec<u32>,
    pub depth: usize,
    pub seed: Seed,
}

/// What a node becomes without one of its rows.
pub enum LooDecision {
    Leaf,
    Split(SplitRule),
    /// The outcome depends on rounding, so the node must be refitted.
    Ambiguous,
}

/// The rows that have reached their leaves, with their scores.
pub struct LooPredictions {
    output_count: usize,
    rows: Vec<u32>,
    scores: Vec<f64>,
}

impl LooPredictions {
    pub fn new(output_count: usize) -> Self {
        Self { output_count, rows: Vec::new(), scores: Vec::new() }
    }

    /// Returns the row's scores, initialized to zero.
    pub fn add_row(&mut self, row: u32) -> &mut [f64] {
        let start = self.scores.len();
        self.rows.push(row);
        self.scores.resize(start + self.output_count, 0.0);
        &mut self.scores[start..]
    }

    pub fn drain_into(&mut self, held_out: &mut HeldOut) {
        for (row, scores) in self.rows.drain(..).zip(self.scores.chunks(self.output_count)) {
            held_out.set(row as usize, scores);
        }
        self.scores.clear();
    }
}
