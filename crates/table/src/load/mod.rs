//! Builds training data, prediction inputs and samples from a table.

mod features;
mod group_time;
mod missing;
pub mod options;
pub mod prediction;
mod roles;
pub mod samples;
mod table;
mod target;
pub mod totals;
pub mod training;
mod weights;
