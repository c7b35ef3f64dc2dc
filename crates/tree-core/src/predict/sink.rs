//! The interface between tree traversal and an ensemble's aggregation.

use std::ops::Range;

use crate::structure::leaf::LeafPayload;

/// Receives the leaves that rows reach. Each pair of a tree and a row is passed exactly once, through
/// either method, and each row gets its trees in ascending order, so sums do not depend on threads.
///
/// [`as_scalars`](crate::as_scalars) and [`TreeStructure::for_each_score`](crate::TreeStructure::for_each_score)
/// decode the payloads.
pub trait LeafSink {
    /// Receives one tree's leaf for every row.
    fn add_tree(&mut self, tree_index: usize, leaves: &[LeafPayload]);

    /// Receives one row's leaf in each tree of `tree_range`.
    fn add_row(&mut self, row: usize, tree_range: Range<usize>, leaves: &[LeafPayload]);
}
