//! Decides which fast paths the hyperparameters allow.
//!
//! Each of these paths ignores some hyperparameters. [`FastPaths::select`] names every field of [`Cart`], so
//! a new one does not compile until its effect on each path has been decided.

use crate::params::cart::Cart;
use crate::params::enums::{ClassWeight, Criterion, Pruning, Splitter};

#[derive(Clone, Copy)]
pub struct FastPaths {
    /// The [two-row search](crate::split::search::two_rows), which computes no gain.
    pub two_rows: bool,
    /// The [batched search](crate::build::small_nodes) of small nodes. Rows must also be unweighted.
    pub batched: bool,
    /// [Gini impurity on 16-bit counts](crate::criterion::gini_u16). Rows must also be unweighted.
    pub packed_gini: bool,
    /// [Compaction](crate::build::compaction) of a subtree's rows, which copies ranks but not values.
    pub compaction: bool,
    /// [Leave-one-out](crate::leave_one_out) predictions without refits.
    pub leave_one_out: bool,
}

impl FastPaths {
    pub fn select(params: &Cart) -> Self {
        let Cart {
            criterion,
            splitter,
            min_impurity_decrease,
            max_leaf_nodes,
            ref class_weight,
            pruning,
            // Every path honors these.
            max_depth: _,
            min_samples_split: _,
            min_samples_leaf: _,
            max_features: _,
            subspace: _,
            cardinality_penalty: _,
        } = *params;
        let is_exhaustive = match splitter {
            Splitter::Best => true,
            Splitter::Random => false,
        };
        let (is_quadratic, has_additive_sums, allows_any_child) = match criterion {
            Criterion::SquaredError | Criterion::Gini => (true, true, true),
            Criterion::Entropy => (false, true, true),
            Criterion::AbsoluteError => (false, false, true),
            Criterion::Poisson => (false, false, false),
        };
        let two_rows = is_exhaustive && allows_any_child && min_impurity_decrease == 0.0;
        // With these, removing a row changes more of the tree than that row's path.
        let couples_nodes = *class_weight == ClassWeight::Balanced
            || max_leaf_nodes.is_some()
            || pruning != Pruning::Alpha(0.0);
        Self {
            two_rows,
            batched: two_rows && is_quadratic && *class_weight == ClassWeight::Equal,
            packed_gini: is_exhaustive && is_quadratic,
            compaction: is_exhaustive,
            leave_one_out: is_exhaustive && has_additive_sums && !couples_nodes,
        }
    }
}

impl Cart {
    /// Whether the tree has exact leave-one-out predictions without refits. It does not with the random
    /// splitter, balanced class weights, `max_leaf_nodes`, pruning, absolute error or Poisson.
    pub fn supports_exact_leave_one_out(&self) -> bool {
        FastPaths::select(self).leave_one_out
    }
}
