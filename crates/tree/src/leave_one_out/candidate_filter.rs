//! Divide-and-conquer matching of left-out rows with the few splits that can be best for them.
//!
//! Removing a row changes only the proxy gain of its child, convexly in the row's sums. So for left-out
//! rows of one class, the extremes of their sums bound a split's proxy gain. Bisecting the rows tightens
//! the bound and shortens the list of candidates.

use super::best_split::LooBestSplit;
use super::statistics::{ChildSums, NodeSums, RowSums};

/// With fewer (row, candidate) pairs, evaluating all of them costs less than bisecting.
const MIN_BISECTED_PAIRS: usize = 128;

/// A split, for the left-out rows in one of its children.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub split_index: u32,
    pub is_left: bool,
    pub child: ChildSums,
    pub sibling_proxy_gain: f64,
    /// Bounds the proxy gain for the current group of rows.
    pub upper_bound: f64,
}

/// Bounds over a group of left-out rows of one class, sorted by weighted sum.
#[derive(Clone, Copy)]
struct RowGroupBounds {
    extremes: [RowSums; 2],
    min_gain_threshold: f64,
}

impl RowGroupBounds {
    #[inline(always)]
    fn new(node: &NodeSums, trackers: &[LooBestSplit]) -> Self {
        let mut extremes = [trackers[0].row_sums, trackers[trackers.len() - 1].row_sums];
        let (mut min_gain_threshold, mut max_weight) = (f64::INFINITY, 0.0);
        for tracker in trackers {
            min_gain_threshold = tracker.gain_threshold(0.0).min(min_gain_threshold);
            max_weight = tracker.row_sums.weight.max(max_weight);
        }
        if node.is_squared_error() {
            extremes = extremes.map(|row| RowSums { weight: max_weight, ..row });
        }
        Self { extremes, min_gain_threshold }
    }

    /// Returns the candidate with this group's upper bound, if that reaches some row's threshold.
    #[inline(always)]
    fn bound_candidate(&self, node: &NodeSums, candidate: Candidate) -> Option<Candidate> {
        let (child, [low, high]) = (candidate.child, self.extremes);
        let proxy_gain = if node.is_squared_error() {
            let is_low_farther =
                child.class_sum - low.weighted_sum > high.weighted_sum - child.class_sum;
            node.compute_proxy_gain_without(child, if is_low_farther { low } else { high })
        } else if child.class_sum < low.weight {
            return None;
        } else if low == high {
            node.compute_proxy_gain_without(child, low)
        } else {
            let max_weight = high.weight.min(child.class_sum);
            let high = RowSums { weight: max_weight, weighted_sum: max_weight, ..high };
            node.compute_proxy_gain_without(child, low)
                .max(node.compute_proxy_gain_without(child, high))
        };
        let upper_bound = proxy_gain + candidate.sibling_proxy_gain + node.ambiguity_margin;
        (upper_bound >= self.min_gain_threshold).then_some(Candidate { upper_bound, ..candidate })
    }
}

/// A stack of candidate lists, each a subset of the one below.
#[derive(Default)]
pub struct CandidateFilter(Vec<Candidate>);

impl CandidateFilter {
    /// Calls `evaluate` for each tracker with at least those candidates, in order, that can reach its threshold.
    #[inline(always)]
    pub fn evaluate_candidates(
        &mut self,
        node: &NodeSums,
        candidates: impl Iterator<Item = Candidate>,
        trackers: &mut [LooBestSplit],
        evaluate: &mut impl FnMut(&mut LooBestSplit, &[Candidate]),
    ) {
        let bounds = RowGroupBounds::new(node, trackers);
        self.0.clear();
        candidates
            .filter_map(|candidate| bounds.bound_candidate(node, candidate))
            .for_each(|candidate| self.0.push(candidate));
        self.bisect_rows(node, 0, trackers, evaluate);
    }

    fn bisect_rows(
        &mut self,
        node: &NodeSums,
        start: usize,
        trackers: &mut [LooBestSplit],
        evaluate: &mut impl FnMut(&mut LooBestSplit, &[Candidate]),
    ) {
        let (end, candidate_count) = (self.0.len(), self.0.len() - start);
        if candidate_count == 0 {
            return;
        }
        if trackers.len() < 4
            || candidate_count < 4
            || trackers.len() * candidate_count < MIN_BISECTED_PAIRS
        {
            return trackers.iter_mut().for_each(|tracker| evaluate(tracker, &self.0[start..]));
        }
        for half in trackers.chunks_mut(trackers.len().div_ceil(2)) {
            let bounds = RowGroupBounds::new(node, half);
            for index in start..end {
                self.0.extend(bounds.bound_candidate(node, self.0[index]));
            }
            self.bisect_rows(node, end, half, evaluate);
            self.0.truncate(end);
        }
    }
}
