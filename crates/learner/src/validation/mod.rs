//! Folds, refits and held-out scores.

pub(crate) mod folds;
pub(crate) mod held_out;
pub(crate) mod splits;
mod ties;
