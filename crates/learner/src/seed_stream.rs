//! The indices of the [child seeds](bootstrap::Seed::child) that have a fixed purpose.
//!
//! An ensemble gives its members the children from 0, so other purposes count down from the top.
//! The values determine every fitted model, and must not change.

/// Extra members for the rows that are in every bag.
pub const EXTRA_BAGS: u64 = u64::MAX;

/// The assignment of groups to folds.
pub const FOLD_ASSIGNMENT: u64 = u64::MAX - 1;

/// The shuffles of out-of-bag permutation importance.
pub const PERMUTATION_IMPORTANCE: u64 = u64::MAX - 2;

/// The forest that predicts the scale of residuals, for prediction intervals.
pub const RESIDUAL_SCALE: u64 = 1 << 60;

/// Under a member's seed: the draw of its rows or columns.
pub const MEMBER_SAMPLING: u64 = 0;

/// Under a member's seed: the fit of its learner.
pub const MEMBER_FIT: u64 = 1;

/// The folds of one repeat of cross-validation, from 1. Repeat 0 uses the parent seed.
pub const fn for_repeat(repeat: u64) -> u64 {
    FOLD_ASSIGNMENT - repeat
}
