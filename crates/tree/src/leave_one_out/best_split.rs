//! Tracks a node's best split with one row left out.

use tree_core::SplitRule;

use super::state::LooDecision;
use super::statistics::{RemainingNode, RowSums, UNRELIABLE};

/// Proxy gains here round differently from the regular search's gains. So two splits count as tied only
/// well within that search's tolerance, and as distinct only well beyond it. In between they are ambiguous.
pub struct LooBestSplit {
    pub local_row: u32,
    pub row_sums: RowSums,
    /// The proxy gain of not splitting.
    pub node_proxy_gain: f64,
    pub penalty_per_category: f64,
    /// The proxy gain that just satisfies `min_impurity_decrease`.
    min_proxy_gain: f64,
    tie_tolerance: f64,
    ambiguity_margin: f64,
    /// A penalized proxy gain that some split is known to reach.
    lower_bound: f64,
    best_penalized_gain: f64,
    best_draw_index: u32,
    best_rule: Option<SplitRule>,
    is_ambiguous: bool,
    has_valid_split: bool,
}

impl LooBestSplit {
    pub fn new(
        local_row: u32,
        row_sums: RowSums,
        node: RemainingNode,
        min_gain: f64,
        penalty_per_category: f64,
        ambiguity_margin: f64,
    ) -> Self {
        Self {
            local_row,
            row_sums,
            node_proxy_gain: node.proxy_gain,
            penalty_per_category,
            min_proxy_gain: if min_gain > 0.0 {
                node.proxy_gain + min_gain
            } else {
                f64::NEG_INFINITY
            },
            tie_tolerance: node.tolerance / 2.0,
            ambiguity_margin,
            lower_bound: f64::NEG_INFINITY,
            best_penalized_gain: f64::NEG_INFINITY,
            best_draw_index: 0,
            best_rule: None,
            is_ambiguous: false,
            has_valid_split: false,
        }
    }

    /// The proxy gain below which a split with this penalty has no effect.
    #[inline(always)]
    pub fn gain_threshold(&self, penalty: f64) -> f64 {
        let min_proxy_gain =
            if self.has_valid_split { self.min_proxy_gain } else { f64::NEG_INFINITY };
        (self.lower_bound + penalty).max(min_proxy_gain) - self.ambiguity_margin
    }

    /// Takes the proxy gain of an unpenalized split that will be submitted later.
    #[inline(always)]
    pub fn raise_lower_bound(&mut self, proxy_gain: f64) {
        self.has_valid_split = true;
        if proxy_gain > self.min_proxy_gain + self.ambiguity_margin && proxy_gain != UNRELIABLE {
            self.lower_bound = self.lower_bound.max(proxy_gain);
        }
    }

    /// A column's splits must be submitted in tie-breaking order.
    #[inline(always)]
    pub fn update_best(
        &mut self,
        proxy_gain: f64,
        penalty: f64,
        draw_index: u32,
        make_rule: impl FnOnce() -> SplitRule,
    ) {
        if proxy_gain < self.gain_threshold(penalty) {
            return;
        }
        self.has_valid_split = true;
        if proxy_gain == UNRELIABLE
            || (proxy_gain - self.min_proxy_gain).abs() <= self.ambiguity_margin
        {
            return self.mark_ambiguous();
        }
        if proxy_gain < self.min_proxy_gain {
            return;
        }
        let penalized_gain = proxy_gain - penalty;
        let is_better = penalized_gain > self.best_penalized_gain + self.ambiguity_margin;
        let is_tied = (penalized_gain - self.best_penalized_gain).abs() <= self.tie_tolerance;
        self.is_ambiguous = !is_better && (self.is_ambiguous || !is_tied);
        if is_better || is_tied && draw_index < self.best_draw_index {
            (self.best_draw_index, self.best_rule) = (draw_index, Some(make_rule()));
        }
        self.best_penalized_gain = self.best_penalized_gain.max(penalized_gain);
        self.lower_bound = self.lower_bound.max(penalized_gain);
    }

    /// No later split can undo this.
    pub fn mark_ambiguous(&mut self) {
        (self.lower_bound, self.best_penalized_gain) = (UNRELIABLE, UNRELIABLE);
        (self.is_ambiguous, self.has_valid_split) = (true, true);
    }

    /// Whether the regular search would sample no further columns. Marks the result ambiguous if that
    /// depends on rounding.
    pub fn can_stop_sampling(&mut self) -> bool {
        let gain = self.best_penalized_gain - self.node_proxy_gain;
        if gain.abs() <= self.ambiguity_margin
            && matches!(self.best_rule, Some(SplitRule::Categorical { .. }))
        {
            self.mark_ambiguous();
        }
        self.has_valid_split
            && (gain >= -self.ambiguity_margin || self.best_penalized_gain == f64::NEG_INFINITY)
    }

    pub fn into_decision(self) -> LooDecision {
        match self.is_ambiguous {
            true => LooDecision::Ambiguous,
            false => self.best_rule.map_or(LooDecision::Leaf, LooDecision::Split),
        }
    }
}
