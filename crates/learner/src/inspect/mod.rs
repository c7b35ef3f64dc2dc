//! Model inspection by brute force, given a function that scores rows.

pub(crate) mod dependence;
pub(crate) mod permutation;
