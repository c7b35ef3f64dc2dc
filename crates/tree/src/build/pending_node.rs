//! A node that has not been split yet.

use learner::Seed;

use crate::partition::RowRange;
use crate::split::column_sampler::ConstantColumns;

#[derive(Clone, Copy)]
pub struct PendingNode {
    pub node_index: usize,
    pub rows: RowRange,
    pub depth: usize,
    pub seed: Seed,
    pub constant_columns: ConstantColumns,
}
