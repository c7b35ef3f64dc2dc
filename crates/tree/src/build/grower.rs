//! Grows unpruned trees on samples of one table.

use learner::{Result, Sample, Seed};
use tree_core::Tree;

use super::best_first::grow_best_first;
use super::parallel::{BuilderPool, grow_depth_first};
use crate::context::TrainContext;
use crate::node_stats::ImpurityEvaluator;

/// A context, with buffers that its trees reuse. A clone starts without buffers, so its context can be changed.
#[derive(Clone)]
pub struct TreeGrower {
    pub context: TrainContext,
    builders: BuilderPool,
}

impl TreeGrower {
    pub fn new(context: TrainContext) -> Self {
        Self { context, builders: BuilderPool::default() }
    }

    #[allow(unsafe_code)]
    pub fn grow_tree(&self, sample: &Sample, seed: Seed) -> Result<Tree> {
        let Self { context, builders } = self;
        let rows = context.order_rows(sample)?;
        let min_gain = match context.params.min_impurity_decrease {
            0.0 => 0.0,
            decrease => {
                decrease * context.data.weighted_rows(sample).map(|(_, weight)| weight).sum::<f64>()
            }
        };
        if let Some(max_leaf_nodes) = context.params.max_leaf_nodes {
            let (evaluator, rows) =
                (ImpurityEvaluator::new(context, sample), context.collect_sampled_rows(sample)?);
            return grow_best_first(evaluator, builders, rows, seed, min_gain, max_leaf_nodes);
        }
        let builder = grow_depth_first(context, builders, rows, seed, min_gain);
        // SAFETY: every split is written with two leaves from `add_leaves`, a column of the schema and its
        // children's depth, and each subtree's thresholds are resolved. Debug builds check every tree.
        Ok(unsafe { builder.finish_unchecked() })
    }
}
