//! A model together with its schema: prediction, inspection, saving and loading.

pub(crate) mod cell;
mod dependence;
pub(crate) mod fitted_model;
pub mod importance;
pub(crate) mod registry;
pub(crate) mod row;
