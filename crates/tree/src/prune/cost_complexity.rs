//! The effective alpha of each split: the alpha at which it is pruned.
//!
//! Repeatedly removing the weakest link takes quadratic time. One bottom-up pass finds the same alphas:
//!
//! ```text
//! a group is a set of splits that are pruned together, at their mean gain
//! each split starts a new group, and merges its children's max-heaps of groups
//! while the heap's top group has at least the new group's mean gain, it joins the new group
//! ```

use std::collections::BinaryHeap;

use learner::{Result, Sample, Seed};
use tree_core::{Tree, TreeBuilder};

use super::path::PruningStep;
use crate::build::grower::TreeGrower;
use crate::node_stats::{ImpurityEvaluator, TreeStats, visit_node_rows};

/// Alphas within this ratio differ only by rounding, and form one step of the path.
const TIE_RATIO: f64 = 1.0 + 1e-10;

/// Losses and alphas are in the evaluator's scale, where they neither overflow nor underflow.
pub struct EffectiveAlphas<'a> {
    pub tree: Tree,
    pub stats: TreeStats<'a>,
    /// For each node, the smallest alpha at which it is not a split: 0 for a leaf, and at most its parent's.
    pub alphas: Vec<f64>,
}

impl<'a> EffectiveAlphas<'a> {
    /// Grows an unpruned tree, and computes its alphas.
    pub fn grow(
        grower: &TreeGrower,
        evaluator: ImpurityEvaluator<'a>,
        sample: &Sample,
        seed: Seed,
    ) -> Result<Self> {
        let tree = grower.grow_tree(sample, seed)?;
        let structure = tree.structure();
        let stats = TreeStats::new(evaluator, structure, sample)?;
        let mut alphas = vec![0.0; structure.nodes().len()];
        // A group is the bits of its non-negative mean gain, which sort like the gain, and its split count.
        let mut heaps = Vec::<BinaryHeap<(u64, u32)>>::new();
        for (node_index, _) in Vec::from_iter(structure.preorder()).into_iter().rev() {
            if structure.is_leaf(node_index) {
                heaps.push(BinaryHeap::new());
                continue;
            }
            let mut smaller_heap = heaps.pop().expect("the left child was visited");
            let heap = heaps.last_mut().expect("the right child was visited");
            if heap.len() < smaller_heap.len() {
                std::mem::swap(heap, &mut smaller_heap);
            }
            heap.extend(smaller_heap);
            let (mut gain, mut split_count) =
                (stats.compute_gain(node_index, structure.nodes()[node_index]), 1);
            while let Some(&(top_mean, top_count)) = heap.peek()
                && f64::from_bits(top_mean) * f64::from(split_count) >= gain
            {
                gain += f64::from_bits(top_mean) * f64::from(top_count);
                split_count += top_count;
                heap.pop();
            }
            let mean_gain = gain / f64::from(split_count);
            heap.push((mean_gain.to_bits(), split_count));
            // Alpha 0 keeps every split, even one of zero gain.
            alphas[node_index] = stats.normalize_loss(mean_gain).max(f64::MIN_POSITIVE);
        }
        for (node_index, node) in structure.splits() {
            for child in [node.left_child(), node.left_child() + 1] {
                alphas[child] = alphas[child].min(alphas[node_index]);
            }
        }
        Ok(Self { tree, stats, alphas })
    }

    pub fn compute_path(&self) -> Vec<PruningStep> {
        let (structure, Self { stats, alphas, .. }) = (self.tree.structure(), self);
        let to_sort_key = |(node_index, node): (usize, _)| {
            (alphas[node_index].to_bits(), stats.compute_gain(node_index, node).to_bits())
        };
        let mut splits: Vec<(u64, u64)> = structure.splits().map(to_sort_key).collect();
        splits.sort_unstable();
        let leaves = structure.preorder().filter(|&(node_index, _)| structure.is_leaf(node_index));
        let mut loss: f64 = leaves.map(|(node_index, _)| stats.nodes[node_index].loss).sum();
        let mut leaf_count = splits.len() + 1;
        let mut path = vec![PruningStep {
            alpha: 0.0,
            leaves: leaf_count,
            impurity: stats.normalize_loss(loss),
        }];
        for tied in splits.chunk_by(|a, b| f64::from_bits(b.0) <= f64::from_bits(a.0) * TIE_RATIO) {
            loss += tied.iter().map(|&(_, gain)| f64::from_bits(gain)).sum::<f64>();
            leaf_count -= tied.len();
            let alpha = f64::from_bits(tied[tied.len() - 1].0);
            path.push(PruningStep {
                alpha,
                leaves: leaf_count,
                impurity: stats.normalize_loss(loss),
            });
        }
        path
    }

    /// The tree without the splits whose alpha satisfies `is_pruned`, which must hold for 0.
    pub fn prune_splits(self, is_pruned: &dyn Fn(f64) -> bool) -> Result<Tree> {
        let (structure, TreeStats { evaluator, rows, .. }) = (self.tree.structure(), self.stats);
        let mut builder = evaluator.context.create_builder();
        visit_node_rows(
            evaluator.context,
            structure,
            rows,
            TreeBuilder::ROOT,
            |node_index, rows, new_index| {
                if is_pruned(self.alphas[node_index]) {
                    let payload = evaluator.encode_leaf(&mut builder, rows);
                    builder.set_leaf_payload(new_index, payload);
                    return None;
                }
                let rule = structure.split_rule(node_index)?;
                Some(
                    builder.split_leaf(new_index, &rule).expect("the rule comes from a valid tree"),
                )
            },
        );
        builder.finish()
    }
}
