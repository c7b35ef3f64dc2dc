//! The hyperparameters of a tree.

pub mod cart;
pub mod enums;
