//! Training data, prediction inputs and tasks.

pub(crate) mod dataset;
pub(crate) mod matrix;
pub(crate) mod row_block;
mod select;
mod structure;
pub(crate) mod table;
pub(crate) mod target;
pub(crate) mod task;
pub(crate) mod weights;
