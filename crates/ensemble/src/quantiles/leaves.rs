//! The training targets in every leaf of a forest.

use bootstrap::Buckets;
use learner::numeric::chunk_ranges;
use learner::{Data, Rows, Sample, parallel};
use serde::{Deserialize, Serialize};
use tree::Tree;

use crate::quantiles::select::{WeightedQuantileSelector, WeightedRank};

/// The maximum number of (row, tree) pairs whose leaves are looked up at a time.
const MAX_BLOCK_LOOKUPS: usize = 1 << 18;

/// The total quantized weight of a leaf, if the rows are weighted.
const LEAF_WEIGHT_SCALE: f64 = (1 << 30) as f64;

#[derive(Debug, Serialize, Deserialize)]
pub struct LeafTargets {
    /// Distinct, in ascending order.
    values: Vec<f64>,
    trees: Vec<TreeLeafTargets>,
}

#[derive(Debug, Serialize, Deserialize)]
struct TreeLeafTargets {
    /// The offset of each leaf's entries, followed by their total count.
    starts: Vec<u32>,
    entries: Vec<WeightedRank>,
}

impl LeafTargets {
    pub fn new(trees: &[Tree], data: &Data, targets: &[f64], sample: &Sample) -> Self {
        let sampled: Vec<(usize, f64)> = data.weighted_rows(sample).collect();
        let keys = Vec::from_iter(sampled.iter().map(|&(row, _)| targets[row]));
        let order = parallel::argsort(&keys, &|_, _| std::cmp::Ordering::Equal);
        let (rows, weights): (Vec<usize>, Vec<f64>) =
            order.into_iter().map(|index| sampled[index]).unzip();
        let (mut values, mut ranks) = (Vec::new(), Vec::with_capacity(rows.len()));
        for tied in rows.chunk_by(|&a, &b| targets[a] == targets[b]) {
            ranks.extend(std::iter::repeat_n(values.len() as u32, tied.len()));
            values.push(targets[tied[0]] + 0.0);
        }

        let find_leaves = |rows: &[usize]| {
            let mut leaves = vec![0; trees.len() * rows.len()];
            let record_leaf =
                |tree: usize, row: usize, leaf| leaves[tree * rows.len() + row] = leaf as u32;
            Rows::with_training_rows(data, rows, |inputs| {
                Tree::for_each_leaf(trees, inputs, record_leaf)
            });
            leaves
        };
        let block_len = Rows::block_len(rows.len(), data.width(), 1);
        let blocks: Vec<Vec<u32>> = parallel::map_chunks(&rows, block_len, find_leaves);
        let collect_tree_targets = |index: usize| {
            let leaves =
                blocks.iter().flat_map(|block| block.chunks(block.len() / trees.len()).nth(index));
            let buckets = Buckets::new(&Vec::from_iter(leaves).concat(), trees[index].leaves());
            TreeLeafTargets::new(&buckets, &ranks, &weights, data.weights().is_none())
        };
        Self { values, trees: parallel::map_indices(trees.len(), collect_tree_targets) }
    }

    /// Whether every leaf of these trees has targets.
    pub fn is_valid_for(&self, trees: &[Tree]) -> bool {
        let is_valid =
            |entry: &WeightedRank| (entry.rank as usize) < self.values.len() && entry.weight > 0;
        let matches_tree =
            |(TreeLeafTargets { starts, entries }, tree): (&TreeLeafTargets, &Tree)| {
                starts.len() == tree.leaves() + 1
                    && starts.is_sorted_by(|a, b| a < b)
                    && starts[tree.leaves()] as usize == entries.len()
                    && entries.iter().all(is_valid)
            };
        self.values.iter().all(|value| value.is_finite())
            && self.values.is_sorted()
            && self.trees.len() == trees.len()
            && self.trees.iter().zip(trees).all(matches_tree)
    }

    /// Writes each row's quantiles at `probabilities`, which must not be empty.
    pub fn quantiles(
        &self,
        trees: &[Tree],
        rows: Rows<'_>,
        probabilities: &[f64],
        quantiles: &mut [f64],
    ) {
        let (mut selector, mut quantile_rows) =
            (WeightedQuantileSelector::default(), quantiles.chunks_mut(probabilities.len()));
        let mut leaves: Vec<&[WeightedRank]> = Vec::new();
        for block in chunk_ranges(0..rows.len(), (MAX_BLOCK_LOOKUPS / trees.len()).max(1)) {
            leaves.resize(block.len() * trees.len(), &[]);
            Tree::for_each_leaf(trees, rows.slice(block), |tree, row, leaf| {
                let TreeLeafTargets { starts, entries } = &self.trees[tree];
                leaves[row * trees.len() + tree] =
                    &entries[starts[leaf] as usize..starts[leaf + 1] as usize];
            });
            for (leaves, row_quantiles) in leaves.chunks(trees.len()).zip(&mut quantile_rows) {
                selector.load_leaves(leaves);
                for (quantile, &probability) in row_quantiles.iter_mut().zip(probabilities) {
                    *quantile = self.values[selector.find_rank(probability) as usize];
                }
            }
        }
    }
}

impl TreeLeafTargets {
    /// `buckets` holds each leaf's indices into `ranks` and `weights`, which are sorted by rank.
    fn new(buckets: &Buckets, ranks: &[u32], weights: &[f64], has_integer_weights: bool) -> Self {
        let sum_weights =
            |indices: &[u32]| indices.iter().map(|&index| weights[index as usize]).sum::<f64>();
        let (mut starts, mut entries) = (vec![0], Vec::with_capacity(ranks.len()));
        for indices in buckets.iter() {
            let scale =
                if has_integer_weights { 1.0 } else { LEAF_WEIGHT_SCALE / sum_weights(indices) };
            for tied in indices.chunk_by(|&a, &b| ranks[a as usize] == ranks[b as usize]) {
                let weight = ((sum_weights(tied) * scale + 0.5) as u32).max(1);
                entries.push(WeightedRank { rank: ranks[tied[0] as usize], weight });
            }
            starts.push(entries.len() as u32);
        }
        entries.shrink_to_fit();
        Self { starts, entries }
    }
}
