//! Searches many small nodes at once. Each vector lane takes a *lane task*: one column of one node.
//!
//! Eight tasks are sorted and scanned together, with no cross-lane operation and no data-dependent branch.
//! [`small_nodes`](crate::build::small_nodes) says when it runs, and what it gains.

pub mod gini;
pub mod lane_group;
mod lane_tasks;
pub mod squared_error;

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use learner::Seed;
use tree_core::memory::{ensure_array_at, ensure_len};
use tree_core::sort::{BATCH_LANES, LaneRow};

use self::lane_group::{BatchedCriterion, LaneGroup, TAG_BITS, TAG_COUNT};
use self::lane_tasks::LaneTasks;
use crate::context::TrainContext;
use crate::criterion::traits::INVALID_GAIN;
use crate::partition::PackedRow;
use crate::split::column_sampler::{ColumnSampler, ConstantColumns};
use crate::split::sort_keys::SortKeyEncoder;
use crate::split::split_info::{KeyEncoding, MissingPosition, SampledColumn, SplitInfo};

/// A key must fit above a tag, even with missing values first, and stay below the padding value.
pub const MAX_CARDINALITY: usize = (1 << (u32::BITS - TAG_BITS)) - 2;
pub const MAX_ROWS: usize = TAG_COUNT / 2;

/// This many lane rows, with their nodes' data, fit in the L1 cache.
const MAX_LANE_ROWS: usize = 256;

pub struct BatchedNode {
    /// The caller's identifier.
    pub id: u32,
    first_task: u32,
    end_task: u32,
    tolerance: f64,
}

pub struct BatchedSplit {
    pub split: SplitInfo,
    pub min_right_key: u32,
    pub left_row_count: u8,
    task: usize,
}

#[derive(Default)]
pub struct BatchedSearch<C: BatchedCriterion> {
    criterion: C,
    sampler: ColumnSampler,
    candidate_columns: Vec<SampledColumn>,
    encoder: SortKeyEncoder,
    tags: Vec<u32>,
    keys: Vec<u32>,
    nodes: Vec<BatchedNode>,
    items: Vec<C::Item>,
    item_count: usize,
    tasks: LaneTasks,
    sorted_rows: Vec<LaneRow>,
    /// The best gain of each task, minus its penalty.
    penalized_gains: Vec<f64>,
}

impl<C: BatchedCriterion> BatchedSearch<C> {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.nodes.clear();
        (self.tasks.task_count, self.tasks.last_group_rows, self.item_count) = (0, [0; 2], 0);
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.tasks.last_group_rows[1] >= MAX_LANE_ROWS
    }

    /// Adds a node with at least as many rows as the previous one. Returns `false` if it exceeds the
    /// criterion's limits.
    #[inline(always)]
    pub fn add_node<S: Simd>(
        &mut self,
        simd: S,
        context: &TrainContext,
        node_seed: Seed,
        constant: &ConstantColumns,
        rows: &[PackedRow],
        id: u32,
    ) -> bool {
        let Self { criterion, encoder, .. } = self;
        let (first_item, first_task) = (self.item_count, self.tasks.task_count as u32);
        let (tags, items) =
            (ensure_len(&mut self.tags, rows.len()), ensure_array_at(&mut self.items, first_item));
        let Some(totals) = C::encode_node(rows, tags, items) else { return false };
        let tolerance = totals.tolerance();
        let set_lane = |(group, lane): (&mut LaneGroup, usize),
                        column: u32,
                        missing: MissingPosition,
                        penalty| {
            (group.weights[lane], group.criterion_sums[lane]) =
                (totals.weight(), totals.criterion_sum);
            (group.tolerances[lane], group.penalties[lane]) = (tolerance, penalty);
            (group.columns[lane], group.missing[lane]) = (column, missing);
            group.first_items[lane] = first_item as u32;
        };
        let columns = self.sampler.sample_initial_columns(
            context,
            node_seed,
            constant,
            &mut self.candidate_columns,
        );
        let (ranks, indices) = (&*context.ranks, rows.iter().map(|row| row.index));
        let mut writer = self.tasks.reserve_tasks(2 * columns.len(), rows.len());
        for &SampledColumn { column, .. } in columns {
            let ranked = ranks.column(column as usize);
            if ranked.is_directly_ordered() {
                set_lane(
                    writer.push_task(ranks.gather_rows(column as usize, indices.clone()), tags),
                    column,
                    MissingPosition::Absent,
                    0.0,
                );
                continue;
            }
            for missing_first in [false, true] {
                self.keys.clear();
                self.keys.extend(ranks.gather_rows(column as usize, indices.clone()));
                let mut score_categories =
                    |categories: &[u32], scores: &mut [f64], sums: &mut [[f64; 2]]| {
                        let sums_of_squares = criterion.compute_category_scores(
                            (tags, items, totals),
                            categories,
                            scores,
                            sums,
                        );
                        sums_of_squares.count_penalized_categories(
                            scores.len(),
                            scores.len() as f64 / totals.weight(),
                        )
                    };
                let (missing, penalized_categories) = encoder.remap_ranks(
                    simd,
                    ranked,
                    missing_first,
                    &mut self.keys,
                    rows.len(),
                    &mut score_categories,
                );
                let penalty = penalized_categories
                    * context.params.compute_category_penalty(
                        C::compute_weighted_impurity(totals),
                        totals.sample_count as usize,
                    );
                set_lane(
                    writer.push_task(self.keys.iter().copied(), tags),
                    column,
                    missing,
                    penalty,
                );
                if missing != MissingPosition::Last {
                    break;
                }
            }
        }
        (self.tasks.task_count, self.tasks.last_group_rows) =
            (writer.task_count, writer.last_group_rows);
        self.nodes.push(BatchedNode {
            id,
            first_task,
            end_task: self.tasks.task_count as u32,
            tolerance,
        });
        self.item_count += rows.len() + 1;
        true
    }

    /// Finds the best split of every task.
    #[inline(never)]
    #[simd]
    pub fn run_tasks<S: Simd>(&mut self, simd: S, min_samples_leaf: usize) {
        let LaneTasks { task_count, groups, lane_rows, .. } = &mut self.tasks;
        let gains = ensure_len(&mut self.penalized_gains, task_count.next_multiple_of(BATCH_LANES))
            .as_chunks_mut()
            .0;
        for (group, first_task) in groups.iter_mut().zip((0..*task_count).step_by(BATCH_LANES)) {
            let row_count =
                group.row_counts[(BATCH_LANES - 1).min(*task_count - 1 - first_task)] as usize;
            let sorted = ensure_len(&mut self.sorted_rows, row_count.next_multiple_of(8));
            group.sort_rows(simd, lane_rows, sorted);
            gains[first_task / BATCH_LANES] =
                group.scan_rows::<S, C>(simd, &sorted[..row_count], &self.items, min_samples_leaf);
        }
    }

    #[inline(always)]
    pub fn nodes(&self) -> &[BatchedNode] {
        &self.nodes
    }

    /// Returns `None` if the node needs more columns, or if only missing values would go left.
    #[inline(always)]
    pub fn select_best_split(
        &self,
        context: &TrainContext,
        node: &BatchedNode,
        constant: &mut ConstantColumns,
    ) -> Option<BatchedSplit> {
        let tasks = node.first_task as usize..node.end_task as usize;
        let gains = &self.penalized_gains[tasks.clone()];
        let max_gain =
            gains.iter().fold(INVALID_GAIN, |max, &gain| if gain > max { gain } else { max });
        // With a larger `min_samples_leaf`, categories can have no valid split here and yet one in a descendant.
        if context.ranks.has_ties() && context.params.min_samples_leaf == 1 {
            for (task, &gain) in tasks.clone().zip(gains) {
                let (group, lane) = self.tasks.locate_task(task);
                constant.insert_if(group.columns[lane], gain == INVALID_GAIN);
            }
        }
        if max_gain < -node.tolerance {
            return None;
        }
        let min_tied = max_gain - node.tolerance;
        let task = tasks
            .zip(gains)
            .rev()
            .fold(0, |first, (task, &gain)| select_unpredictable(gain >= min_tied, task, first));
        let (group, lane) = self.tasks.locate_task(task);
        let sampled = SampledColumn { column: group.columns[lane], draw_index: 0 };
        let encoding =
            KeyEncoding { missing: group.missing[lane], ..KeyEncoding::from_ranks(sampled) };
        let (last_left, min_right_key) =
            (group.last_left[lane], group.first_right[lane] >> TAG_BITS);
        let split = SplitInfo { encoding, threshold: last_left >> TAG_BITS };
        (!split.has_only_missing_left()).then_some(BatchedSplit {
            split,
            min_right_key,
            left_row_count: last_left as u8,
            task,
        })
    }

    /// Whether each row of the split's node goes left. The iterator continues past the node's rows.
    #[inline(always)]
    pub fn iter_directions(&self, split: &BatchedSplit) -> impl Iterator<Item = bool> {
        let ((group, lane), first_right) =
            (self.tasks.locate_task(split.task), split.min_right_key << TAG_BITS);
        self.tasks.lane_rows[group.first_lane_row..]
            .iter()
            .map(move |lane_row| lane_row[lane] < first_right)
    }
}
