//! What is computed on each resample: a closure, or a built-in statistic with its fast paths.

pub mod closure;
pub mod moment_statistic;
pub mod moments;
pub mod order;
pub mod order_statistics;
pub mod prepared;
pub mod two_sample;
pub mod value;
pub mod weighted_sums;
