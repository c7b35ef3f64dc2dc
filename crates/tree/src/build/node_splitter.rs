//! Splits one node: selects the criterion, finds the best split, and partitions the rows.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use learner::{Seed, Target};
use simd::dispatch;
use tree_core::{LeafPayload, Node, SplitRule, TreeBuilder, to_ordered_bits};

use super::node_writer::{AppliedSplit, NodeWriter};
use super::pending_node::PendingNode;
use crate::context::{NodeContext, TrainContext};
use crate::criterion::absolute_error::AbsoluteErrorCriterion;
use crate::criterion::class_impurity::{Entropy, Gini};
use crate::criterion::class_ranges::ClassRanges;
use crate::criterion::gini_u16::{PackedGiniBuffers, PackedGiniCriterion};
use crate::criterion::multiclass::{MulticlassBuffers, MulticlassCriterion};
use crate::criterion::poisson::PoissonCriterion;
use crate::criterion::squared_error::SquaredErrorCriterion;
use crate::criterion::targets::NodeTargets;
use crate::criterion::weights::QuantizedWeights;
use crate::params::enums::{Criterion, Splitter};
use crate::partition::{PartitionResult, RowPartition, SampledRow};
use crate::seeds::derive_child_seed;
use crate::split::column_sampler::ConstantColumns;
use crate::split::finder::SplitFinder;
use crate::split::split_info::SplitInfo;

enum NodeDecision {
    Leaf(LeafPayload),
    Split(SplitInfo),
}

/// The buffers of one thread, for one [`TrainContext`] and its compactions. Most nodes allocate nothing.
pub struct NodeSplitter {
    pub partition: RowPartition,
    pub writer: NodeWriter,
    finder: SplitFinder,
    criteria: CriterionBuffers,
}

#[derive(Default)]
struct CriterionBuffers {
    weights: QuantizedWeights,
    targets: NodeTargets,
    classes: ClassRanges,
    squared_error: SquaredErrorCriterion,
    absolute_error: AbsoluteErrorCriterion,
    poisson: PoissonCriterion,
    multiclass: MulticlassBuffers,
    packed_gini: PackedGiniBuffers,
}

impl NodeSplitter {
    pub fn new(context: &TrainContext) -> Self {
        Self {
            partition: RowPartition::default(),
            writer: NodeWriter::new(context),
            finder: SplitFinder::default(),
            criteria: CriterionBuffers::default(),
        }
    }

    /// Starts a tree or subtree on the rows of positive multiplicity, and returns its root.
    pub fn init_root(
        &mut self,
        rows: impl ExactSizeIterator<Item = SampledRow>,
        depth: usize,
        seed: Seed,
    ) -> PendingNode {
        self.writer.builder.reset();
        self.writer.builder.record_depth(depth);
        let rows = self.partition.push_node(0, rows);
        PendingNode {
            node_index: TreeBuilder::ROOT,
            rows,
            depth,
            seed,
            constant_columns: ConstantColumns::default(),
        }
    }

    /// [`split_node`](Self::split_node) with the finished rule. Either child can be split next, but not both.
    pub fn split_single_node(
        &mut self,
        context: &TrainContext,
        min_gain: f64,
        node: PendingNode,
    ) -> Option<(SplitRule, [PendingNode; 2])> {
        let children =
            dispatch!(context.simd_level, simd => self.split_node(simd, context, min_gain, node))?;
        self.writer.resolve_thresholds(context);
        Some((self.writer.builder.structure().split_rule(node.node_index)?, children))
    }

    /// Writes `node` as a leaf of its first row, and returns whether that is final. Half of all nodes are
    /// such leaves, unpredictably, so the write is unconditional.
    #[inline(always)]
    pub fn write_trivial_leaf(&mut self, context: &TrainContext, node: PendingNode) -> bool {
        let (payload, is_leaf) = self.check_trivial_leaf(context, node);
        self.writer.builder.set_leaf_payload(node.node_index, payload);
        is_leaf
    }

    /// Writes the top node of the partition as a leaf or a split, and returns a split's children.
    /// `min_gain` is in units of weight times impurity.
    #[inline(never)]
    #[simd]
    pub fn split_node<S: Simd>(
        &mut self,
        simd: S,
        context: &TrainContext,
        min_gain: f64,
        node: PendingNode,
    ) -> Option<[PendingNode; 2]> {
        match self.decide_node(simd, context, min_gain, node) {
            NodeDecision::Split(split) => Some(self.apply_split(simd, context, node, split)),
            NodeDecision::Leaf(payload) => {
                self.writer.builder.set_leaf_payload(node.node_index, payload);
                None
            }
        }
    }

    #[inline(always)]
    fn decide_node<S: Simd>(
        &mut self,
        simd: S,
        context: &TrainContext,
        min_gain: f64,
        pending: PendingNode,
    ) -> NodeDecision {
        if let (payload, true) = self.check_trivial_leaf(context, pending) {
            return NodeDecision::Leaf(payload);
        }
        let (params, finder) = (&context.params, &mut self.finder);
        let CriterionBuffers {
            weights,
            targets,
            classes,
            squared_error,
            absolute_error,
            poisson,
            multiclass,
            packed_gini,
        } = &mut self.criteria;
        let rows = self.partition.pad_top_node(simd, pending.rows, &context.ranks);
        let node = &NodeContext { context, rows, seed: pending.seed };
        let can_split = params.allows_split(pending.depth, rows.sample_count);
        finder.constant_columns = pending.constant_columns;
        weights.init_node(simd, rows, context.weights(), params.min_samples_leaf);
        if rows.distinct_count == 2
            && can_split
            && context.fast_paths.two_rows
            && let Some(split) = finder.split_two_rows(simd, node)
        {
            return NodeDecision::Split(split);
        }
        let min_gain = min_gain * weights.scale;

        match context.target() {
            Target::Values(values) => {
                let stats = targets.gather_targets(simd, rows, weights, values);
                let (mut leaf_value, can_split) = (stats.mean, can_split && stats.range > 0.0);
                let split = match params.criterion {
                    Criterion::AbsoluteError => {
                        leaf_value = absolute_error.init_node(stats.targets, weights, min_gain);
                        if can_split {
                            finder.find_best_split(simd, node, absolute_error)
                        } else {
                            None
                        }
                    }
                    _ if !can_split => None,
                    Criterion::Poisson => {
                        poisson.init_node(simd, weights, stats, min_gain);
                        finder.find_best_split(simd, node, poisson)
                    }
                    _ => {
                        squared_error.init_regression_node(simd, weights, stats, min_gain);
                        finder.find_best_split(simd, node, squared_error)
                    }
                };
                split.map_or(NodeDecision::Leaf(leaf_value.to_bits()), NodeDecision::Split)
            }
            Target::Classes(codes) => {
                classes.init_node(simd, rows, weights, codes);
                let split = match (classes.as_slice(), params.criterion) {
                    _ if !can_split => None,
                    (_, Criterion::Entropy) => finder.find_best_split(
                        simd,
                        node,
                        &mut MulticlassCriterion::<Entropy>::new(
                            simd, multiclass, classes, weights, min_gain,
                        ),
                    ),
                    _ if context.fast_paths.packed_gini
                        && context.weights().is_none()
                        && PackedGiniCriterion::is_applicable(rows, classes) =>
                    {
                        let general =
                            MulticlassCriterion::new(simd, multiclass, classes, weights, min_gain);
                        finder.find_best_split(
                            simd,
                            node,
                            &mut PackedGiniCriterion::new(simd, packed_gini, rows, general),
                        )
                    }
                    // The Gini impurity of two classes is twice the squared error of 0 and 1.
                    (&[first, _], _) => {
                        squared_error.init_binary_node(simd, weights, first, min_gain / 2.0);
                        finder.find_best_split(simd, node, squared_error)
                    }
                    _ => finder.find_best_split(
                        simd,
                        node,
                        &mut MulticlassCriterion::<Gini>::new(
                            simd, multiclass, classes, weights, min_gain,
                        ),
                    ),
                };
                let probabilities = classes
                    .as_slice()
                    .iter()
                    .map(|range| (range.class, range.weight / weights.total));
                split.map_or_else(
                    || NodeDecision::Leaf(self.writer.builder.encode_distribution(probabilities)),
                    NodeDecision::Split,
                )
            }
        }
    }

    /// The leaf payload of the node's first row, and whether the node is certainly that leaf.
    #[inline(always)]
    fn check_trivial_leaf(&self, context: &TrainContext, node: PendingNode) -> (LeafPayload, bool) {
        let [first_row, last_row] = self.partition.first_and_last_row(node.rows);
        let payloads = [context.encode_row_leaf(first_row), context.encode_row_leaf(last_row)];
        (payloads[0], context.is_trivial_leaf(payloads, node.rows.distinct_count))
    }

    /// Partitions the node's rows, and writes its split.
    #[inline(always)]
    fn apply_split<S: Simd>(
        &mut self,
        simd: S,
        context: &TrainContext,
        node: PendingNode,
        split: SplitInfo,
    ) -> [PendingNode; 2] {
        let keys = self.finder.best_keys();
        let PartitionResult { left, right, min_right_key } =
            self.partition.partition_rows(simd, node.rows, keys, split.threshold);
        let (left_child, depth) = (self.writer.builder.add_leaves([0; 2]), node.depth + 1);
        self.writer.builder.record_depth(depth);

        let missing_left = split.missing_left().unwrap_or_else(|| match context.weights() {
            None => left.sample_count >= right.sample_count,
            Some(_) => self
                .criteria
                .weights
                .is_left_majority(&keys[..node.rows.distinct_count], split.threshold),
        });
        if context.params.splitter == Splitter::Random
            && !context.ranked_column(split.column()).is_categorical()
        {
            let threshold = to_ordered_bits(self.finder.random_threshold());
            self.writer.builder.set_node(
                node.node_index,
                Node::new_threshold(split.column() as usize, threshold, missing_left, left_child),
            );
        } else {
            let non_default_rows = self
                .partition
                .iter_rows(if missing_left { right } else { left })
                .map(|(row, _)| row);
            self.writer.write_split(
                context,
                node.node_index,
                AppliedSplit { split, min_right_key, missing_left, left_child },
                non_default_rows,
            );
        }
        let constant_columns = self.finder.constant_columns;
        let make_child = |side, rows| PendingNode {
            node_index: left_child + side,
            rows,
            depth,
            seed: derive_child_seed(node.seed, side),
            constant_columns,
        };
        [make_child(0, left), make_child(1, right)]
    }
}
