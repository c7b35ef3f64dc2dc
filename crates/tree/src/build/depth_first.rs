//! Grows one subtree depth first, on one thread.

use fearless_simd::Simd;
use simd::dispatch;
use tree_core::{NodeReorderer, TreeBuilder};

use super::compaction::should_compact;
use super::node_splitter::NodeSplitter;
use super::pending_node::PendingNode;
use super::small_nodes::{SmallNodeBuilder, choose_max_small_node_rows};
use crate::context::TrainContext;
use crate::partition::SampledRow;

/// Checking for idle threads after a smaller node costs more than it gains.
const MIN_ROWS_FOR_IDLE_CHECK: usize = 256;

/// Takes a node and its rows, to grow as a separate subtree on any thread.
pub type SpawnSubtree<'a> = dyn FnMut(PendingNode, Vec<SampledRow>) + 'a;

/// The buffers of one thread, for one [`TrainContext`] and its compactions.
pub struct DepthFirstBuilder {
    pub splitter: NodeSplitter,
    pub reorderer: NodeReorderer,
    pending: Vec<PendingNode>,
    small_nodes: SmallNodeBuilder,
    max_small_node_rows: usize,
}

impl DepthFirstBuilder {
    pub fn new(context: &TrainContext) -> Box<Self> {
        Box::new(Self {
            splitter: NodeSplitter::new(context),
            reorderer: NodeReorderer::default(),
            pending: Vec::new(),
            small_nodes: SmallNodeBuilder::default(),
            max_small_node_rows: choose_max_small_node_rows(context),
        })
    }

    /// Grows `root`, which comes from `splitter.init_root`. Spawned nodes remain as placeholder leaves.
    pub fn grow_subtree(
        &mut self,
        context: &TrainContext,
        min_gain: f64,
        root: PendingNode,
        spawn: &mut SpawnSubtree<'_>,
    ) -> TreeBuilder {
        // Reserved up front, because a buffer that grows is copied and gets no huge pages.
        self.splitter.writer.builder.reserve(
            2 * context.params.bound_leaf_count(root.rows.distinct_count, root.rows.sample_count),
        );
        if !self.splitter.write_trivial_leaf(context, root) {
            self.pending.push(root);
        }
        dispatch!(context.simd_level, simd => self.split_pending_nodes(simd, context, min_gain, spawn));
        self.splitter.writer.resolve_thresholds(context);
        self.reorderer.reorder_nodes(&self.splitter.writer.builder)
    }

    #[inline(always)]
    fn split_pending_nodes<S: Simd>(
        &mut self,
        simd: S,
        context: &TrainContext,
        min_gain: f64,
        spawn: &mut SpawnSubtree<'_>,
    ) {
        while let Some(node) = self.pending.pop() {
            if (3..=self.max_small_node_rows).contains(&node.rows.distinct_count) {
                self.small_nodes.enqueue_node(&self.splitter, context, node);
                if self.small_nodes.is_full() {
                    self.small_nodes.grow_queued_nodes(
                        simd,
                        &mut self.splitter,
                        context,
                        node.rows.start,
                    );
                }
                continue;
            }
            if should_compact(context, node) {
                self.spawn_node(node, spawn);
                continue;
            }
            let Some([left, right]) = self.splitter.split_node(simd, context, min_gain, node)
            else {
                continue;
            };
            for child in [right, left] {
                // Pushing and truncating avoids an unpredictable branch.
                let is_leaf = self.splitter.write_trivial_leaf(context, child);
                self.pending.push(child);
                self.pending.truncate(self.pending.len() - usize::from(is_leaf));
            }
            if node.rows.distinct_count >= MIN_ROWS_FOR_IDLE_CHECK && may_have_idle_threads() {
                self.spawn_largest_pending(context, spawn);
            }
        }
        self.small_nodes.grow_queued_nodes(simd, &mut self.splitter, context, 0);
    }

    /// Spawns the largest pending node that has at most half of the pending rows. That leaves few subtrees to
    /// merge, and no other thread's buffers grow as large as these.
    #[inline(never)]
    fn spawn_largest_pending(&mut self, context: &TrainContext, spawn: &mut SpawnSubtree<'_>) {
        let row_counts = self.pending.iter().map(|node| node.rows.distinct_count);
        let eligible = context.thresholds.min_parallel_rows..=row_counts.clone().sum::<usize>() / 2;
        if let Some((_, index)) =
            row_counts.zip(0..).filter(|(row_count, _)| eligible.contains(row_count)).max()
        {
            let node = self.pending.remove(index);
            self.spawn_node(node, spawn);
        }
    }

    #[inline(never)]
    fn spawn_node(&self, node: PendingNode, spawn: &mut SpawnSubtree<'_>) {
        spawn(node, self.splitter.partition.iter_rows(node.rows).collect());
    }
}

/// If this thread still has queued tasks, no other thread is idle.
fn may_have_idle_threads() -> bool {
    rayon_core::current_thread_has_pending_tasks() == Some(false)
        && rayon::current_num_threads() > 1
}
