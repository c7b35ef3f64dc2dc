//! The steps of a pruning path.

use crate::node_stats::ImpurityEvaluator;

/// One of the subtrees that pruning can select.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct PruningStep {
    /// The smallest alpha that selects it.
    pub alpha: f64,
    /// Its number of leaves.
    pub leaves: usize,
    /// The mean impurity of the training rows in its leaves.
    pub impurity: f64,
}

/// A [`PruningStep`] with its cross-validated error.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ValidatedStep {
    /// The subtree.
    pub step: PruningStep,
    /// Its cross-validated error, as [`Pruning`](crate::Pruning) defines it.
    pub error: f64,
    /// The standard error of that mean over the rows.
    pub standard_error: f64,
}

impl PruningStep {
    pub(super) fn into_target_units(self, evaluator: ImpurityEvaluator<'_>) -> Self {
        Self {
            alpha: unscale_alpha(evaluator, self.alpha),
            impurity: evaluator.unscale_loss(self.impurity),
            ..self
        }
    }
}

impl ValidatedStep {
    pub(super) fn into_target_units(self, evaluator: ImpurityEvaluator<'_>) -> Self {
        Self {
            step: self.step.into_target_units(evaluator),
            error: evaluator.unscale_loss(self.error),
            standard_error: evaluator.unscale_loss(self.standard_error),
        }
    }
}

/// Converts an alpha to the units of the targets. A positive alpha stays positive.
pub fn unscale_alpha(evaluator: ImpurityEvaluator<'_>, alpha: f64) -> f64 {
    evaluator.unscale_loss(alpha).max(alpha.min(f64::MIN_POSITIVE))
}
