//! Grows a tree up to `max_leaf_nodes`, always by the split of largest gain.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use learner::{Result, Seed};
use tree_core::{SplitRule, Tree, to_ordered_bits};

use super::depth_first::DepthFirstBuilder;
use super::parallel::BuilderPool;
use crate::node_stats::ImpurityEvaluator;
use crate::partition::SampledRow;

/// A leaf that can still be split.
struct FrontierNode {
    rows: Vec<SampledRow>,
    loss: f64,
    depth: usize,
    seed: Seed,
}

/// The best split of a frontier node.
struct SplitCandidate {
    gain: f64,
    rule: SplitRule,
    children: [FrontierNode; 2],
}

pub fn grow_best_first(
    evaluator: ImpurityEvaluator<'_>,
    builders: &BuilderPool,
    rows: Vec<SampledRow>,
    seed: Seed,
    min_gain: f64,
    max_leaf_nodes: usize,
) -> Result<Tree> {
    let evaluate_node =
        |node: FrontierNode| Some((find_candidate(evaluator, builders, min_gain, &node), node));
    let root = FrontierNode { loss: evaluator.compute_stats(&rows).loss, rows, depth: 0, seed };
    let mut builder = evaluator.context.create_builder();
    // Indexed by node, and `None` once the node is split. Among equal gains the oldest node wins.
    let (mut frontier, mut queue, mut queued_count) =
        (vec![evaluate_node(root)], BinaryHeap::new(), 0);
    for _ in 1..max_leaf_nodes {
        for (node_index, entry) in frontier.iter().enumerate().skip(queued_count) {
            if let Some((Some(SplitCandidate { gain, .. }), _)) = entry {
                queue.push((to_ordered_bits(*gain), Reverse(node_index)));
            }
        }
        queued_count = frontier.len();
        let Some((_, Reverse(node_index))) = queue.pop() else { break };
        let candidate = frontier[node_index]
            .take()
            .and_then(|(candidate, _)| candidate)
            .expect("a queued node has a candidate");
        builder.split_leaf(node_index, &candidate.rule)?;
        let [left, right] = candidate.children;
        let is_parallel =
            left.rows.len().min(right.rows.len()) >= evaluator.context.thresholds.min_parallel_rows;
        frontier.extend(<[_; 2]>::from(match is_parallel {
            true => rayon::join(|| evaluate_node(left), || evaluate_node(right)),
            false => (evaluate_node(left), evaluate_node(right)),
        }));
    }
    for (node_index, entry) in frontier.into_iter().enumerate() {
        if let Some((_, node)) = entry {
            let payload = evaluator.encode_leaf(&mut builder, &node.rows);
            builder.set_leaf_payload(node_index, payload);
        }
    }
    builder.finish()
}

fn find_candidate(
    evaluator: ImpurityEvaluator<'_>,
    builders: &BuilderPool,
    min_gain: f64,
    node: &FrontierNode,
) -> Option<SplitCandidate> {
    let mut builder = builders.take().unwrap_or_else(|| DepthFirstBuilder::new(evaluator.context));
    let splitter = &mut builder.splitter;
    let root = splitter.init_root(node.rows.iter().copied(), node.depth, node.seed);
    let candidate =
        splitter.split_single_node(evaluator.context, min_gain, root).map(|(rule, children)| {
            let children = children.map(|child| {
                let rows: Vec<SampledRow> = splitter.partition.iter_rows(child.rows).collect();
                FrontierNode {
                    loss: evaluator.compute_stats(&rows).loss,
                    rows,
                    depth: child.depth,
                    seed: child.seed,
                }
            });
            SplitCandidate { gain: node.loss - children[0].loss - children[1].loss, rule, children }
        });
    builders.put(builder);
    candidate
}
