//! The weight, impurity and value of nodes. A tree stores none of these, so pruning, best-first growth and
//! impurity importance compute them from the rows.

use learner::numeric::floor_pow2;
use learner::{Result, Sample, Target};
use tree_core::{LeafPayload, Node, TreeBuilder, TreeStructure};

use crate::context::TrainContext;
use crate::criterion::scalar::{
    compute_class_loss, compute_mean, compute_median, compute_regression_loss,
};
use crate::params::enums::Criterion;
use crate::partition::SampledRow;

/// The statistics of a node, treated as a leaf.
#[derive(Clone, Copy, Default)]
pub struct NodeStats {
    pub weight: f64,
    /// Weight times impurity, in the evaluator's scale.
    pub loss: f64,
    /// The predicted value, or the code of the majority class.
    pub value: f64,
}

/// Evaluates the criterion on lists of rows, which must be in the context's row order.
#[derive(Clone, Copy)]
pub struct ImpurityEvaluator<'a> {
    pub context: &'a TrainContext,
    /// Targets are divided by this power of two, which keeps every loss finite.
    target_scale: f64,
}

impl<'a> ImpurityEvaluator<'a> {
    /// An evaluator for any subset of `sample`.
    pub fn new(context: &'a TrainContext, sample: &Sample) -> Self {
        let target_scale = match context.data.target() {
            Target::Values(values) => {
                floor_pow2(context.data.weighted_rows(sample).map(|(row, _)| values[row]))
            }
            Target::Classes(_) => 1.0,
        };
        Self { context, target_scale }
    }

    pub fn compute_stats(self, rows: &[SampledRow]) -> NodeStats {
        let (weight, criterion) =
            (rows.iter().map(|&row| self.get_weight(row)).sum(), self.context.params.criterion);
        match self.context.data.target() {
            _ if rows.is_empty() => NodeStats::default(),
            Target::Values(targets) => {
                let rows = rows.iter().map(|&row| (targets[row.0 as usize], self.get_weight(row)));
                let value = match criterion {
                    Criterion::AbsoluteError => compute_median(rows.clone()),
                    _ => compute_mean(rows.clone(), weight),
                };
                let loss = rows
                    .map(|(target, weight)| weight * self.compute_scaled_loss(target, value))
                    .sum();
                NodeStats { weight, loss, value }
            }
            Target::Classes(classes) => {
                let (mut loss, mut majority) = (0.0, (0, 0.0));
                for (class, class_weight) in self.sum_class_weights(classes, rows) {
                    loss += compute_class_loss(criterion, class_weight, weight);
                    majority =
                        if class_weight > majority.1 { (class, class_weight) } else { majority };
                }
                NodeStats { weight, loss, value: majority.0.into() }
            }
        }
    }

    /// Encodes a leaf of these rows for `builder`.
    pub fn encode_leaf(self, builder: &mut TreeBuilder, rows: &[SampledRow]) -> LeafPayload {
        let NodeStats { weight, value, .. } = self.compute_stats(rows);
        let Target::Classes(classes) = self.context.data.target() else { return value.to_bits() };
        match Vec::from_iter(self.sum_class_weights(classes, rows))[..] {
            [(class, _)] => self.context.leaf_kind.encode_class(class),
            ref weights => builder.encode_distribution(
                weights.iter().map(|&(class, class_weight)| (class, class_weight / weight)),
            ),
        }
    }

    /// The error of predicting `value` for `row`: the criterion's loss, or the 0-1 loss in classification.
    pub fn compute_error(self, row: usize, value: f64) -> f64 {
        match self.context.data.target() {
            Target::Values(targets) => self.compute_scaled_loss(targets[row], value),
            Target::Classes(classes) => (f64::from(classes[row]) != value).into(),
        }
    }

    /// Converts a loss to the units of the targets.
    pub fn unscale_loss(self, loss: f64) -> f64 {
        match self.context.params.criterion {
            Criterion::AbsoluteError | Criterion::Poisson => loss * self.target_scale,
            _ => loss * self.target_scale * self.target_scale,
        }
    }

    #[inline]
    pub fn get_weight(self, (row, multiplicity): SampledRow) -> f64 {
        self.context.data.weight(row as usize) * f64::from(multiplicity)
    }

    #[inline]
    fn compute_scaled_loss(self, target: f64, value: f64) -> f64 {
        compute_regression_loss(
            self.context.params.criterion,
            target / self.target_scale,
            value / self.target_scale,
        )
    }

    fn sum_class_weights(
        self,
        classes: &[u32],
        rows: &[SampledRow],
    ) -> impl Iterator<Item = (u32, f64)> {
        let get_class = |row: &SampledRow| classes[row.0 as usize];
        let ranges = rows.chunk_by(move |a, b| get_class(a) == get_class(b));
        ranges.map(move |rows| {
            (get_class(&rows[0]), rows.iter().map(|&row| self.get_weight(row)).sum())
        })
    }
}

/// The statistics of every node of a tree, on its training sample.
pub struct TreeStats<'a> {
    pub evaluator: ImpurityEvaluator<'a>,
    pub nodes: Vec<NodeStats>,
    pub rows: Vec<SampledRow>,
}

impl<'a> TreeStats<'a> {
    pub fn new(
        evaluator: ImpurityEvaluator<'a>,
        tree: &TreeStructure,
        sample: &Sample,
    ) -> Result<Self> {
        let rows = evaluator.context.collect_sampled_rows(sample)?;
        let mut nodes = vec![NodeStats::default(); tree.nodes().len()];
        visit_node_rows(evaluator.context, tree, rows.clone(), (), |node_index, rows, ()| {
            nodes[node_index] = evaluator.compute_stats(rows);
            Some([(); 2])
        });
        Ok(Self { evaluator, nodes, rows })
    }

    /// The decrease of the loss by a split.
    pub fn compute_gain(&self, node_index: usize, node: Node) -> f64 {
        let get_loss = |node_index: usize| self.nodes[node_index].loss;
        (get_loss(node_index) - get_loss(node.left_child()) - get_loss(node.left_child() + 1))
            .max(0.0)
    }

    /// Divides a loss by the sample's total weight.
    pub fn normalize_loss(&self, loss: f64) -> f64 {
        loss / self.nodes[0].weight
    }
}

/// Routes `rows` down the tree in preorder, keeping their order, and calls `visit(node_index, rows, state)`.
/// That returns the states of the two children, or `None` to skip them.
pub fn visit_node_rows<State>(
    context: &TrainContext,
    tree: &TreeStructure,
    mut rows: Vec<SampledRow>,
    root_state: State,
    mut visit: impl FnMut(usize, &[SampledRow], State) -> Option<[State; 2]>,
) {
    let (mut pending, mut right_rows) = (vec![(0, 0..rows.len(), root_state)], rows.clone());
    while let Some((node_index, range, state)) = pending.pop() {
        let (node, rows) = (tree.nodes()[node_index], &mut rows[range.clone()]);
        let Some([left_state, right_state]) =
            visit(node_index, rows, state).filter(|_| !tree.is_leaf(node_index))
        else {
            continue;
        };
        let (values, mut left_count) = (context.data.column(node.column()), 0);
        for index in 0..rows.len() {
            let row = rows[index];
            (rows[left_count], right_rows[index - left_count]) = (row, row);
            left_count += usize::from(tree.goes_left(node, values[row.0 as usize]));
        }
        rows[left_count..].copy_from_slice(&right_rows[..range.len() - left_count]);
        let (left, middle) = (node.left_child(), range.start + left_count);
        pending.extend([
            (left + 1, middle..range.end, right_state),
            (left, range.start..middle, left_state),
        ]);
    }
}
