//! Refits a left-out row's path with the regular split search.

use tree_core::SplitRule;

use super::state::{LooContext, LooNode, LooPredictions};
use crate::build::node_splitter::NodeSplitter;
use crate::context::TrainContext;

pub struct PathRefitter(NodeSplitter);

impl PathRefitter {
    pub fn new(context: &TrainContext) -> Self {
        Self(NodeSplitter::new(context))
    }

    /// Grows at most `max_nodes` nodes of the row's path, and returns the rule of the last. If that is a
    /// leaf, it adds the row's prediction and returns `None`.
    pub fn refit_path(
        &mut self,
        loo: LooContext<'_>,
        start: &LooNode,
        left_out_row: u32,
        mut max_nodes: usize,
        predictions: &mut LooPredictions,
    ) -> Option<SplitRule> {
        let (context, splitter) = (loo.context, &mut self.0);
        let sampled_row @ (row, _) = start.rows[left_out_row as usize];
        let min_gain = loo.compute_min_gain(sampled_row);
        let other_rows = start
            .rows
            .iter()
            .map(|&(other, multiplicity)| (other, if other == row { 0 } else { multiplicity }));
        let mut node = splitter.init_root(other_rows, start.depth, start.seed);
        loop {
            let Some((rule, [left, right])) = splitter.split_single_node(context, min_gain, node)
            else {
                let (structure, scores) =
                    (splitter.writer.builder.structure(), predictions.add_row(row));
                structure.for_each_score(
                    structure.nodes()[node.node_index].payload(),
                    |output, score| scores[output] = score,
                );
                return None;
            };
            max_nodes -= 1;
            if max_nodes == 0 {
                return Some(rule);
            }
            node = if rule.goes_left(context.data.column(rule.column())[row as usize]) {
                left
            } else {
                right
            };
        }
    }
}
