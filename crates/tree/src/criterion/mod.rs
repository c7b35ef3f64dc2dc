//! Split criteria: they compute the gains of candidate splits in one node.
//!
//! [`traits`] is what the searches call. [`squared_error`], [`absolute_error`], [`poisson`], [`multiclass`] and
//! [`gini_u16`] implement it.

pub mod absolute_error;
pub mod class_impurity;
pub mod class_ranges;
pub mod gini_u16;
pub mod masked;
pub mod multiclass;
pub mod poisson;
pub mod scalar;
pub mod squared_error;
pub mod targets;
pub mod traits;
pub mod weights;
