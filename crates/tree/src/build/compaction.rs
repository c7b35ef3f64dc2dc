//! Decides when a subtree's rows are copied into a table of their own.
//!
//! Deep in a large table, each row of a node is on a different memory page. Once copied, they fit in cache.
//! That happens in tables of over 8 MiB of ranks and targets. Without it, one tree on the numeric columns of
//! flights takes 23% longer to fit, and a forest on all its columns 6%.

use super::pending_node::PendingNode;
use crate::context::TrainContext;

/// A subtree is copied once the table has at least this many times its rows.
const MIN_ROW_RATIO: usize = 8;

/// The copy includes all columns, so it pays only if a split reads enough of each row.
const MAX_ROW_BYTES_PER_SAMPLED_COLUMN: usize = 32;

/// It also pays only if the limits allow this many further levels.
const MIN_REMAINING_DEPTH: usize = 4;

/// Depends only on the node, and not on the threads.
#[inline(always)]
pub(super) fn should_compact(context: &TrainContext, node: PendingNode) -> bool {
    let (row_count, row_bytes) = (context.ranks.row_count(), context.ranks.row_bytes());
    (context.thresholds.min_parallel_rows..=row_count / MIN_ROW_RATIO)
        .contains(&node.rows.distinct_count)
        && row_count * (row_bytes + size_of::<f64>()) > context.thresholds.max_cached_bytes
        && (1..=MAX_ROW_BYTES_PER_SAMPLED_COLUMN * context.max_features).contains(&row_bytes)
        && context.params.allows_split(
            node.depth + MIN_REMAINING_DEPTH,
            node.rows.sample_count >> MIN_REMAINING_DEPTH,
        )
        && context.fast_paths.compaction
}
