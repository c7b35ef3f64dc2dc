//! The interface of fitted models.

pub(crate) mod accumulator;
pub(crate) mod any_model;
pub(crate) mod description;
pub(crate) mod interface;
