//! A tree's nodes in memory, and the ways to build and read them.

pub mod builder;
mod check;
pub mod leaf;
pub mod merge;
pub mod node;
pub mod reorder;
pub mod rule;
pub mod storage;
pub mod view;
