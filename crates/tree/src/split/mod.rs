//! Finds the best split of one node.
//!
//! [`column_sampler`] picks columns, [`sort_keys`] orders the rows by each, a [`search`] has a criterion
//! compute the gains, and [`best_split`] keeps the best. [`finder`] selects the search.

pub mod best_split;
pub mod column_sampler;
pub mod finder;
mod frequent_keys;
pub mod search;
mod sort_keys;
pub mod split_info;
