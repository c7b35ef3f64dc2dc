//! Weighted quantiles of a few hundred ranks. They are scattered into bins, and only a bin that
//! holds a quantile is sorted.

use serde::{Deserialize, Serialize};

/// The rows of one leaf that have the same target.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct WeightedRank {
    /// The index of the target among the sorted distinct targets.
    pub rank: u32,
    /// The rows' total weight, on a scale that is specific to the leaf.
    pub weight: u32,
}

const BIN_COUNT: usize = 128;

/// Lets a cumulative weight reach a probability that it misses only by rounding.
const ROUNDING_FACTOR: f64 = 1.0 - 1e-9;

#[derive(Default)]
pub struct WeightedQuantileSelector {
    /// Each rank with its weight, ordered by bin.
    bucketed: Vec<(u32, f64)>,
    /// For each bin, the end of its ranks and the cumulative weight. An empty bin comes first.
    ends: Vec<(usize, f64)>,
}

impl WeightedQuantileSelector {
    /// Gives each leaf a total weight of 1. Leaves must be non-empty and sorted by rank.
    pub fn load_leaves(&mut self, leaves: &[&[WeightedRank]]) {
        // This loop has no branch on what it reads, so all leaves are fetched from memory at once.
        let (mut min_rank, mut max_rank, mut len) = (u32::MAX, 0, 0);
        for leaf in leaves {
            (min_rank, max_rank) =
                (min_rank.min(leaf[0].rank), max_rank.max(leaf[leaf.len() - 1].rank));
            len += leaf.len();
        }
        let shift =
            u32::BITS - (max_rank.saturating_sub(min_rank) / BIN_COUNT as u32).leading_zeros();
        let bin = |rank: u32| (rank.wrapping_sub(min_rank) >> shift) as usize % BIN_COUNT;

        self.bucketed.resize(2 * len, (0, 0.0));
        let (bucketed, gathered) = self.bucketed.split_at_mut(len);
        let (mut bins, mut slots) = ([(0, 0.0); BIN_COUNT], gathered.iter_mut());
        for leaf in leaves {
            let scale = 1.0 / leaf.iter().map(|entry| u64::from(entry.weight)).sum::<u64>() as f64;
            for (&WeightedRank { rank, weight }, slot) in leaf.iter().zip(&mut slots) {
                *slot = (rank, f64::from(weight) * scale);
                let (count, weight) = &mut bins[bin(rank)];
                (*count, *weight) = (*count + 1, *weight + slot.1);
            }
        }
        self.ends.clear();
        self.ends.push((0, 0.0));
        let mut end = (0, 0.0);
        self.ends.extend(bins.iter_mut().map(|(count, weight)| {
            end = (end.0 + std::mem::replace(count, end.0), end.1 + *weight);
            end
        }));
        for &entry in &*gathered {
            let (next, _) = &mut bins[bin(entry.0)];
            bucketed[*next] = entry;
            *next += 1;
        }
    }

    /// The smallest rank at which the cumulative weight reaches `probability` of the total.
    pub fn find_rank(&mut self, probability: f64) -> u32 {
        let (len, total) = self.ends[BIN_COUNT];
        let target_weight =
            if probability < 1.0 { probability * total * ROUNDING_FACTOR } else { f64::INFINITY };
        let bin = self
            .ends
            .partition_point(|&(end, weight)| end == 0 || (weight < target_weight && end < len));
        let ((start, mut weight), (end, _)) = (self.ends[bin - 1], self.ends[bin]);
        let entries = &mut self.bucketed[start..end];
        entries.sort_unstable_by_key(|&(rank, _)| rank);
        let reaches = |&&(_, entry_weight): &&(u32, f64)| {
            weight += entry_weight;
            weight >= target_weight
        };
        entries.iter().find(reaches).unwrap_or(&entries[end - start - 1]).0
    }
}
