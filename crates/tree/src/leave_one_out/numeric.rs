//! The splits of a numeric column, for all left-out rows at once.
//!
//! Every split of the rows without one row is also a split of all rows, so one scan finds them all.

use tree_core::memory::ensure_len;
use tree_core::ranks::RankedColumn;
use tree_core::{SplitRule, threshold_between};

use super::best_split::LooBestSplit;
use super::candidate_filter::{Candidate, CandidateFilter};
use super::statistics::{ChildSums, CumulativeSums, NodeSums};
use crate::criterion::scalar::SumImpurity;
use crate::split::split_info::SampledColumn;

/// A node's rows sorted by one column, with any missing values first or last.
pub struct SortedColumn<'a> {
    pub sampled: SampledColumn,
    pub ranked: &'a RankedColumn,
    pub ranks: &'a [u32],
    pub local_rows: &'a [u32],
    pub missing_count: usize,
    pub missing_left: bool,
}

#[derive(Default)]
pub struct NumericLooSearch {
    sums: CumulativeSums,
    /// The index of each split that satisfies `min_samples_leaf`, with its children's proxy gains.
    valid_splits: Vec<(u32, [f64; 2])>,
    /// The largest proxy gain among the columns since the last reset, with no row left out.
    best_proxy_gain: f64,
    positions: SortedPositions,
    filter: CandidateFilter,
}

/// The indices of rows in a [`SortedColumn`].
#[derive(Default)]
struct SortedPositions {
    /// Indexed by local row.
    sorted_indices: Vec<u32>,
    /// Grouped by class: each row's sorted index, and the class's cumulative weight up to it.
    class_prefixes: Vec<(u32, f64)>,
    /// For each class, the next entry of `class_prefixes` to write, and its weight so far.
    class_cursors: Vec<(usize, f64)>,
}

impl NumericLooSearch {
    pub fn reset(&mut self) {
        self.best_proxy_gain = f64::NEG_INFINITY;
    }

    /// Submits the column's splits to the trackers, which are sorted by class and weighted sum.
    #[inline(never)]
    pub fn search_column(
        &mut self,
        node: &NodeSums,
        column: &SortedColumn<'_>,
        min_samples_leaf: u32,
        trackers: &mut [LooBestSplit],
    ) {
        let Self { sums, valid_splits, positions, filter, .. } = self;
        sums.compute_sums(node, column.local_rows, &node.rows);
        valid_splits.clear();
        // Missing values alone on the left are the same split as alone on the right.
        let first_split = if column.missing_left { column.missing_count } else { 0 };
        let (mut best_proxy_gain, mut best_index) = (f64::NEG_INFINITY, 0);
        for split_index in first_split..column.ranks.len() - 1 {
            let [left, right] = sums.get_children(split_index);
            if column.ranks[split_index] != column.ranks[split_index + 1]
                && left.sample_count.min(right.sample_count) >= min_samples_leaf
            {
                let [left_gain, right_gain] =
                    [node.compute_proxy_gain(left), node.compute_proxy_gain(right)];
                valid_splits.push((split_index as u32, [left_gain, right_gain]));
                if left_gain + right_gain > best_proxy_gain {
                    (best_proxy_gain, best_index) =
                        (left_gain + right_gain, valid_splits.len() - 1);
                }
            }
        }
        if valid_splits.is_empty() {
            return;
        }
        positions.index_column(node, column);
        let (sums, positions) = (&*sums, &*positions);
        let make_candidates =
            |local_class: u32, &(split_index, [left_gain, right_gain]): &(u32, [f64; 2])| {
                let [left, right] =
                    positions.get_children_for_class(node, local_class, sums, split_index);
                let candidate = Candidate {
                    split_index,
                    is_left: true,
                    child: left,
                    sibling_proxy_gain: right_gain,
                    upper_bound: f64::MAX,
                };
                [
                    candidate,
                    Candidate {
                        is_left: false,
                        child: right,
                        sibling_proxy_gain: left_gain,
                        ..candidate
                    },
                ]
            };
        let compute_proxy_gain = |tracker: &LooBestSplit, candidate: &Candidate| {
            let is_in_child = (positions.sorted_indices[tracker.local_row as usize]
                <= candidate.split_index)
                == candidate.is_left;
            (is_in_child
                && candidate.child.sample_count - tracker.row_sums.sample_count >= min_samples_leaf)
                .then(|| {
                    node.compute_proxy_gain_without(candidate.child, tracker.row_sums)
                        + candidate.sibling_proxy_gain
                })
        };
        let is_same_class =
            |a: &LooBestSplit, b: &LooBestSplit| a.row_sums.local_class == b.row_sums.local_class;

        // The best split of all rows is nearly the best without any one of them, so it gives a tight bound.
        if best_proxy_gain > self.best_proxy_gain {
            self.best_proxy_gain = best_proxy_gain;
            for trackers in trackers.chunk_by_mut(is_same_class) {
                let [left, right] =
                    make_candidates(trackers[0].row_sums.local_class, &valid_splits[best_index]);
                for tracker in trackers {
                    if let Some(proxy_gain) = compute_proxy_gain(tracker, &left)
                        .or_else(|| compute_proxy_gain(tracker, &right))
                    {
                        tracker.raise_lower_bound(proxy_gain);
                    }
                }
            }
        }
        if !node.is_squared_error() {
            let thresholds = trackers.iter().map(|tracker| {
                tracker.gain_threshold(0.0) - bound_proxy_gain_increase(node, tracker)
            });
            let min_threshold = thresholds.fold(f64::INFINITY, f64::min);
            valid_splits
                .retain(|(_, [left_gain, right_gain])| left_gain + right_gain >= min_threshold);
        }
        let mut evaluate = |tracker: &mut LooBestSplit, candidates: &[Candidate]| {
            let mut gain_threshold = tracker.gain_threshold(0.0);
            for candidate in candidates {
                if candidate.upper_bound >= gain_threshold
                    && let Some(proxy_gain) = compute_proxy_gain(tracker, candidate)
                    && proxy_gain >= gain_threshold
                {
                    let (sorted_index, weight) = (
                        positions.sorted_indices[tracker.local_row as usize],
                        tracker.row_sums.weight,
                    );
                    let make_rule =
                        || column.make_rule(node, candidate, sorted_index as usize, weight);
                    tracker.update_best(proxy_gain, 0.0, column.sampled.draw_index, make_rule);
                    gain_threshold = tracker.gain_threshold(0.0);
                }
            }
        };
        for trackers in trackers.chunk_by_mut(is_same_class) {
            let local_class = trackers[0].row_sums.local_class;
            let candidates =
                valid_splits.iter().flat_map(|split| make_candidates(local_class, split));
            filter.evaluate_candidates(node, candidates, trackers, &mut evaluate);
        }
    }
}

/// The most that removing the tracker's row can increase any child's proxy gain, in classification.
fn bound_proxy_gain_increase(node: &NodeSums, tracker: &LooBestSplit) -> f64 {
    let weight = tracker.row_sums.weight;
    match node.impurity {
        SumImpurity::Entropy => weight * ((node.total.weight / weight).ln() + 1.0),
        _ => weight,
    }
}

impl SortedColumn<'_> {
    /// The candidate's rule without the row at `left_out_index`, whose removal can move the midpoint.
    fn make_rule(
        &self,
        node: &NodeSums,
        candidate: &Candidate,
        left_out_index: usize,
        left_out_weight: f64,
    ) -> SplitRule {
        let last_left = candidate.split_index as usize;
        let neighbors = [
            last_left - usize::from(left_out_index == last_left),
            last_left + 1 + usize::from(left_out_index == last_left + 1),
        ];
        let [below, above] =
            neighbors.map(|index| self.ranked.values()[self.ranks[index] as usize]);
        let mut missing_left = self.missing_left;
        if self.missing_count == 1 && Some(self.ranks[left_out_index]) == self.ranked.missing_rank()
        {
            let (child_weight, sibling_weight) = (
                candidate.child.weight - left_out_weight,
                node.total.weight - candidate.child.weight,
            );
            let (left, right) = if candidate.is_left {
                (child_weight, sibling_weight)
            } else {
                (sibling_weight, child_weight)
            };
            missing_left = node.is_left_majority(left, right);
        }
        SplitRule::Threshold {
            column: self.sampled.column as usize,
            threshold: threshold_between(below, above),
            missing_left,
        }
    }
}

impl SortedPositions {
    #[inline(always)]
    fn index_column(&mut self, node: &NodeSums, column: &SortedColumn<'_>) {
        let sorted_indices = ensure_len(&mut self.sorted_indices, column.local_rows.len());
        (0..).zip(column.local_rows).for_each(|(sorted_index, &local_row)| {
            sorted_indices[local_row as usize] = sorted_index
        });
        if node.is_squared_error() {
            return;
        }
        let class_prefixes = ensure_len(&mut self.class_prefixes, column.local_rows.len());
        self.class_cursors.clear();
        self.class_cursors.push((0, 0.0));
        self.class_cursors.extend(node.class_ranges.iter().map(|range| (range.end, 0.0)));
        for (sorted_index, &local_row) in (0..).zip(column.local_rows) {
            let row = node.rows[local_row as usize];
            let (cursor, weight) = &mut self.class_cursors[row.local_class as usize];
            *weight += row.weight;
            class_prefixes[*cursor] = (sorted_index, *weight);
            *cursor += 1;
        }
    }

    /// The children of a split, with `class_sum` set to that of `local_class`.
    #[inline(always)]
    fn get_children_for_class(
        &self,
        node: &NodeSums,
        local_class: u32,
        sums: &CumulativeSums,
        split_index: u32,
    ) -> [ChildSums; 2] {
        let [left, right] = sums.get_children(split_index as usize);
        if node.is_squared_error() {
            return [left, right];
        }
        let range = node.class_ranges[local_class as usize];
        let start = local_class
            .checked_sub(1)
            .map_or(0, |previous| node.class_ranges[previous as usize].end);
        let prefixes = &self.class_prefixes[start..range.end];
        let left_sum = prefixes[..prefixes.partition_point(|prefix| prefix.0 <= split_index)]
            .last()
            .map_or(0.0, |prefix| prefix.1);
        [
            ChildSums { class_sum: left_sum, ..left },
            ChildSums { class_sum: range.weight - left_sum, ..right },
        ]
    }
}
