//! Queues small nodes, and grows them level by level with the [batched search](crate::split::search::batched).
//!
//! One at a time, each node would depend on its parent's result, cause branch mispredictions with a new size,
//! and leave most vector lanes empty.
//!
//! It runs for nodes of up to 64 or 128 distinct, unweighted rows, if [`FastPaths`](crate::fast_paths::FastPaths)
//! allows. Without it, forests take 6 to 12% longer to fit for classification (Satellite, flights, Letter), and
//! 27% longer for regression (diamonds).

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use learner::Seed;
use simd::padded_len;
use tree_core::LeafKind;
use tree_core::memory::{array_at, ensure_array_at};
use tree_core::sort::network_sort;

use super::node_splitter::NodeSplitter;
use super::node_writer::{AppliedSplit, NodeWriter};
use super::pending_node::PendingNode;
use crate::context::TrainContext;
use crate::partition::PackedRow;
use crate::seeds::derive_child_seed;
use crate::split::column_sampler::{ColumnSampler, ConstantColumns};
use crate::split::search::batched::gini::BatchedGini;
use crate::split::search::batched::lane_group::BatchedCriterion;
use crate::split::search::batched::squared_error::BatchedSquaredError;
use crate::split::search::batched::{BatchedSearch, BatchedSplit, MAX_CARDINALITY, MAX_ROWS};
use crate::split::search::two_rows::find_two_row_split;
use crate::split::split_info::SplitInfo;

/// Enough for many nodes of each size, and few enough for their ranks to stay in cache.
const MAX_QUEUED_ROWS: usize = 1024;

/// The maximum number of distinct rows in a small node, or 0 if batching does not apply.
pub fn choose_max_small_node_rows(context: &TrainContext) -> usize {
    if !context.fast_paths.batched || context.weights().is_some() {
        return 0;
    }
    match context.ranks.max_cardinality() {
        cardinality if cardinality > MAX_CARDINALITY => 0,
        // Histograms of few values beat sorting early, and a small tree has too few nodes to fill the lanes.
        cardinality if cardinality <= 32 || context.data.rows() < MAX_QUEUED_ROWS => MAX_ROWS / 2,
        _ => MAX_ROWS,
    }
}

/// A compact [`PendingNode`], whose rows are in its [`NodeQueue`].
#[derive(Clone, Copy)]
struct SmallNode {
    seed: Seed,
    constant_columns: ConstantColumns,
    node_index: u32,
    depth: u32,
    sample_count: u32,
    first_row: u16,
    row_count: u16,
}

#[derive(Default)]
struct NodeQueue {
    nodes: Vec<SmallNode>,
    rows: Vec<PackedRow>,
    row_count: usize,
}

#[derive(Default)]
pub struct SmallNodeBuilder {
    next: NodeQueue,
    current: NodeQueue,
    /// `row_count << 16 | index` for each current node, sorted.
    sort_keys: Vec<u32>,
    sampler: ColumnSampler,
    squared_error: BatchedSearch<BatchedSquaredError>,
    gini: BatchedSearch<BatchedGini>,
}

impl NodeQueue {
    #[inline(always)]
    fn get_rows(&self, node: &SmallNode) -> &[PackedRow] {
        &self.rows[node.first_row.into()..][..node.row_count.into()]
    }

    #[inline(always)]
    fn get_node(&self, sort_key: u32) -> &SmallNode {
        &self.nodes[sort_key as usize & 0xffff]
    }

    /// Returns the start of `count` new rows, and an array from there on that any `u8` can index.
    #[inline(always)]
    fn allocate_rows(&mut self, count: usize) -> (u16, &mut [PackedRow; 256]) {
        let start = self.row_count;
        self.row_count += count;
        (start as u16, ensure_array_at(&mut self.rows, start))
    }

    /// Copies a node out of the splitter's partition.
    #[inline(never)]
    fn enqueue_node(&mut self, splitter: &NodeSplitter, context: &TrainContext, node: PendingNode) {
        let (first_row, rows) = self.allocate_rows(node.rows.distinct_count);
        for (row, (index, multiplicity)) in
            rows.iter_mut().zip(splitter.partition.iter_rows(node.rows))
        {
            *row = PackedRow {
                index,
                multiplicity,
                leaf_payload: context.encode_row_leaf(index as usize),
            };
        }
        self.nodes.push(SmallNode {
            seed: node.seed,
            constant_columns: node.constant_columns,
            node_index: node.node_index as u32,
            depth: node.depth as u32,
            sample_count: node.rows.sample_count as u32,
            first_row,
            row_count: node.rows.distinct_count as u16,
        });
    }
}

impl SmallNodeBuilder {
    #[inline(always)]
    pub fn enqueue_node(
        &mut self,
        splitter: &NodeSplitter,
        context: &TrainContext,
        node: PendingNode,
    ) {
        self.next.enqueue_node(splitter, context, node);
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.next.row_count >= MAX_QUEUED_ROWS
    }

    /// Grows the queued nodes to their leaves. The splitter's partition must be unused from `stack_top` on.
    #[inline(never)]
    #[simd]
    pub fn grow_queued_nodes<S: Simd>(
        &mut self,
        simd: S,
        splitter: &mut NodeSplitter,
        context: &TrainContext,
        stack_top: usize,
    ) {
        let Self { next, current, sort_keys, sampler, squared_error, gini } = self;
        while !next.nodes.is_empty() {
            std::mem::swap(current, next);
            next.nodes.clear();
            next.row_count = 0;
            sort_keys.clear();
            sort_keys.extend(
                current
                    .nodes
                    .iter()
                    .zip(0..)
                    .map(|(node, index)| u32::from(node.row_count) << 16 | index),
            );
            sort_keys.resize(padded_len(sort_keys.len()), u32::MAX);
            network_sort(simd, sort_keys);
            let sort_keys = &sort_keys[..current.nodes.len()];
            let (two_row_nodes, larger_nodes) =
                sort_keys.split_at(sort_keys.partition_point(|sort_key| sort_key >> 16 == 2));
            let mut pass = LevelPass { splitter, context, stack_top, current, next };
            pass.split_two_row_nodes(simd, two_row_nodes, sampler);
            match context.leaf_kind {
                LeafKind::Scalar => pass.split_batched(simd, larger_nodes, squared_error),
                _ => pass.split_batched(simd, larger_nodes, gini),
            }
        }
    }
}

/// Splits the nodes of `current`, and queues their children in `next`.
struct LevelPass<'a> {
    splitter: &'a mut NodeSplitter,
    context: &'a TrainContext,
    stack_top: usize,
    current: &'a NodeQueue,
    next: &'a mut NodeQueue,
}

impl LevelPass<'_> {
    #[inline(always)]
    fn can_split(&self, node: &SmallNode) -> bool {
        self.context.params.allows_split(node.depth as usize, node.sample_count as usize)
    }

    #[simd]
    fn split_two_row_nodes<S: Simd>(
        &mut self,
        simd: S,
        sort_keys: &[u32],
        sampler: &mut ColumnSampler,
    ) {
        let current = self.current;
        for node in sort_keys.iter().map(|&sort_key| current.get_node(sort_key)) {
            let rows: &[PackedRow; 2] = array_at(&current.rows, node.first_row.into());
            let sampled_rows =
                [(rows[0].index, rows[0].multiplicity), (rows[1].index, rows[1].multiplicity)];
            match find_two_row_split(self.context, node.seed, sampler, sampled_rows) {
                Some((split, [first_key, second_key])) if self.can_split(node) => {
                    let left = usize::from(first_key > second_key);
                    let children = [&rows[left..=left], &rows[1 - left..=1 - left]];
                    write_nodes(
                        &mut self.splitter.writer,
                        self.context,
                        node,
                        (split, first_key.max(second_key)),
                        children,
                        rows[left].multiplicity,
                    );
                }
                _ => self.split_unbatched(simd, node),
            }
        }
    }

    #[inline(never)]
    #[simd]
    fn split_batched<S: Simd, C: BatchedCriterion>(
        &mut self,
        simd: S,
        mut sort_keys: &[u32],
        search: &mut BatchedSearch<C>,
    ) {
        let (context, current) = (self.context, self.current);
        while !sort_keys.is_empty() {
            search.clear();
            while let Some((&sort_key, remaining)) =
                sort_keys.split_first().filter(|_| !search.is_full())
            {
                let node = current.get_node(sort_key);
                if !(self.can_split(node)
                    && search.add_node(
                        simd,
                        context,
                        node.seed,
                        &node.constant_columns,
                        current.get_rows(node),
                        sort_key,
                    ))
                {
                    self.split_unbatched(simd, node);
                }
                sort_keys = remaining;
            }
            search.run_tasks(simd, context.params.min_samples_leaf);
            for batched_node in search.nodes() {
                let node = current.get_node(batched_node.id);
                let mut constant_columns = node.constant_columns;
                match search.select_best_split(context, batched_node, &mut constant_columns) {
                    Some(split) => self.apply_split(
                        node,
                        constant_columns,
                        &split,
                        search.iter_directions(&split),
                    ),
                    None => self.split_unbatched(simd, &SmallNode { constant_columns, ..*node }),
                }
            }
        }
    }

    #[inline(always)]
    fn apply_split(
        &mut self,
        node: &SmallNode,
        constant_columns: ConstantColumns,
        split: &BatchedSplit,
        goes_left: impl Iterator<Item = bool>,
    ) {
        let (context, rows) = (self.context, self.current.get_rows(node));
        let (first_row, partitioned) = self.next.allocate_rows(rows.len());
        let (mut left_end, mut right_end, mut left_samples) = (0_u8, split.left_row_count, 0);
        for (row, is_left) in rows.iter().zip(goes_left) {
            partitioned[usize::from(select_unpredictable(is_left, left_end, right_end))] = *row;
            (left_end, right_end) = (left_end + u8::from(is_left), right_end + u8::from(!is_left));
            left_samples += select_unpredictable(is_left, row.multiplicity, 0);
        }
        let children: [&[PackedRow]; 2] =
            partitioned[..rows.len()].split_at(left_end.into()).into();
        let left_child = write_nodes(
            &mut self.splitter.writer,
            context,
            node,
            (split.split, split.min_right_key),
            children,
            left_samples,
        );
        let is_leaf = |rows: &[PackedRow]| {
            context.is_trivial_leaf(
                [rows[0].leaf_payload, rows[rows.len() - 1].leaf_payload],
                rows.len(),
            )
        };
        let are_leaves = [is_leaf(children[0]), is_leaf(children[1])];

        let (first_rows, row_counts) = (
            [first_row, first_row + u16::from(left_end)],
            [left_end, right_end - left_end].map(u16::from),
        );
        let (sample_counts, queue) =
            ([left_samples, node.sample_count - left_samples], &mut self.next.nodes);
        for side in 0..2 {
            // Pushing and truncating avoids an unpredictable branch.
            queue.push(SmallNode {
                seed: derive_child_seed(node.seed, side),
                constant_columns,
                node_index: left_child + side as u32,
                depth: node.depth + 1,
                sample_count: sample_counts[side],
                first_row: first_rows[side],
                row_count: row_counts[side],
            });
            queue.truncate(queue.len() - usize::from(are_leaves[side]));
        }
    }

    /// Falls back to the general splitter.
    #[inline(never)]
    fn split_unbatched<S: Simd>(&mut self, simd: S, node: &SmallNode) {
        let Self { splitter, context, stack_top, current, next } = self;
        let rows = splitter.partition.push_node(
            *stack_top,
            current.get_rows(node).iter().map(|row| (row.index, row.multiplicity)),
        );
        let SmallNode { seed, constant_columns, .. } = *node;
        let node = PendingNode {
            node_index: node.node_index as usize,
            rows,
            depth: node.depth as usize,
            seed,
            constant_columns,
        };
        for child in splitter.split_node(simd, context, 0.0, node).into_iter().flatten() {
            if !splitter.write_trivial_leaf(context, child) {
                next.enqueue_node(splitter, context, child);
            }
        }
    }
}

/// Writes a node's split, and each child as a leaf of its first row. Returns the left child's index.
#[inline(always)]
fn write_nodes(
    writer: &mut NodeWriter,
    context: &TrainContext,
    node: &SmallNode,
    (split, min_right_key): (SplitInfo, u32),
    children: [&[PackedRow]; 2],
    left_samples: u32,
) -> u32 {
    let left_child =
        writer.builder.add_leaves([children[0][0].leaf_payload, children[1][0].leaf_payload]);
    writer.builder.record_depth(node.depth as usize + 1);
    let missing_left =
        split.missing_left().unwrap_or(left_samples >= node.sample_count - left_samples);
    let non_default_rows = children[usize::from(missing_left)].iter().map(|row| row.index);
    writer.write_split(
        context,
        node.node_index as usize,
        AppliedSplit { split, min_right_key, missing_left, left_child },
        non_default_rows,
    );
    left_child as u32
}
