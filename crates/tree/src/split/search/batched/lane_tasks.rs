//! The queue of lane tasks, in groups of eight.

use std::hint::select_unpredictable;

use tree_core::memory::ensure_len;
use tree_core::sort::{BATCH_LANES, LaneRow};

use super::lane_group::{LaneGroup, TAG_BITS};

#[derive(Default)]
pub struct LaneTasks {
    pub task_count: usize,
    pub groups: Vec<LaneGroup>,
    /// The unsorted rows of each group in turn.
    pub lane_rows: Vec<LaneRow>,
    /// The start and end of the last group in `lane_rows`.
    pub last_group_rows: [usize; 2],
}

/// Appends one node's tasks without a capacity check for each. The caller copies its counters back.
pub struct LaneTaskWriter<'a> {
    groups: &'a mut [LaneGroup],
    lane_rows: &'a mut [LaneRow],
    pub task_count: usize,
    pub last_group_rows: [usize; 2],
}

impl LaneTasks {
    #[inline(always)]
    pub fn reserve_tasks(&mut self, max_tasks: usize, row_count: usize) -> LaneTaskWriter<'_> {
        let (task_count, last_group_rows, max_groups) =
            (self.task_count, self.last_group_rows, max_tasks / BATCH_LANES + 2);
        let groups = ensure_len(&mut self.groups, task_count / BATCH_LANES + max_groups);
        let lane_rows =
            ensure_len(&mut self.lane_rows, last_group_rows[1] + max_groups * (row_count + 8));
        LaneTaskWriter { groups, lane_rows, task_count, last_group_rows }
    }

    /// A task's group and lane.
    #[inline(always)]
    pub fn locate_task(&self, task: usize) -> (&LaneGroup, usize) {
        (&self.groups[task / BATCH_LANES], task % BATCH_LANES)
    }
}

impl LaneTaskWriter<'_> {
    /// Appends a task with at least as many rows as the previous one, and returns its group and lane.
    #[inline(always)]
    pub fn push_task(
        &mut self,
        keys: impl Iterator<Item = u32>,
        tags: &[u32],
    ) -> (&mut LaneGroup, usize) {
        let (group, lane) =
            (&mut self.groups[self.task_count / BATCH_LANES], self.task_count % BATCH_LANES);
        let start =
            select_unpredictable(lane == 0, self.last_group_rows[1], self.last_group_rows[0]);
        (self.task_count, self.last_group_rows) =
            (self.task_count + 1, [start, start + tags.len().next_multiple_of(8)]);
        for (lane_row, (key, tag)) in
            self.lane_rows[start..][..tags.len()].iter_mut().zip(keys.zip(tags))
        {
            lane_row[lane] = key << TAG_BITS | tag;
        }
        (group.first_lane_row, group.row_counts[lane]) = (start, tags.len() as u32);
        (group, lane)
    }
}
