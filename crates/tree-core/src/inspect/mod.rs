//! Model inspection: leaf indices, decision paths, partial dependence and permutation importance.

pub mod condition;
pub mod dependence;
mod leaves;
pub mod permutation;
