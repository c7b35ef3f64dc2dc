//! Finds the leaves that rows reach in many trees, and passes them to a [`sink`].
//!
//! A [`row_block`] goes through one tree at a time, which keeps that tree in cache. A [`single_row`]
//! goes through all trees at once. [`batch`] chooses between the two.

pub mod accumulate;
pub mod batch;
pub mod encoded_rows;
mod ordered_steal;
mod quickscorer_batch;
mod quickscorer_row;
mod row_block;
pub mod single_row;
pub mod sink;
pub mod traverse;
