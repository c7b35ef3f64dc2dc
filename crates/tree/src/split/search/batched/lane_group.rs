//! A group of eight lane tasks, and the criterion that scans it.
//!
//! A [`LaneRow`] holds one row of each task, as `key << TAG_BITS | tag`. The criterion defines the tag.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i32x8, u32x8};
use tree_core::memory::array_at;
use tree_core::sort::{BATCH_LANES, LaneRow, sort_lanewise};

use crate::categorical::cardinality_penalty::SumsOfSquares;
use crate::criterion::scalar::compute_tolerance;
use crate::partition::PackedRow;
use crate::split::split_info::MissingPosition;

pub const TAG_BITS: u32 = 8;
pub const TAG_COUNT: usize = 1 << TAG_BITS;

/// Fills a lane after its last row.
const PADDING: u32 = u32::MAX;

pub trait BatchedCriterion: Default {
    /// A node can store one item for each row, plus one.
    type Item: Copy + Default;

    /// Writes a node's items and its rows' tags. Returns `None` if the node exceeds this criterion's limits.
    fn encode_node(
        rows: &[PackedRow],
        tags: &mut [u32],
        items: &mut [Self::Item; TAG_COUNT],
    ) -> Option<NodeTotals>;

    fn compute_weighted_impurity(totals: NodeTotals) -> f64;

    /// As in `SplitCriterion`, for a node's tags, items and totals. `sums` is scratch space for each category.
    fn compute_category_scores(
        &mut self,
        node: (&[u32], &[Self::Item; TAG_COUNT], NodeTotals),
        categories: &[u32],
        scores: &mut [f64],
        sums: &mut [[f64; 2]],
    ) -> SumsOfSquares;

    /// Finds each lane's best split in sorted rows. Among ties it takes the first.
    fn scan_lanes<S: Simd>(
        simd: S,
        rows: &[LaneRow],
        inputs: LaneInputs<'_, S, Self::Item>,
    ) -> LaneBestSplits<S>;
}

#[derive(Clone, Copy)]
pub struct NodeTotals {
    pub sample_count: u32,
    /// Defined by the [`BatchedCriterion`].
    pub criterion_sum: f64,
    /// The size of the sums whose rounding errors reach a gain.
    pub error_scale: f64,
}

impl NodeTotals {
    #[inline(always)]
    pub fn tolerance(self) -> f64 {
        compute_tolerance(self.error_scale, self.sample_count as usize)
    }

    #[inline(always)]
    pub fn weight(self) -> f64 {
        self.sample_count.into()
    }
}

/// The node of each lane.
pub struct LaneInputs<'a, S: Simd, Item> {
    pub items: [&'a [Item; TAG_COUNT]; BATCH_LANES],
    pub weights: f64x8<S>,
    pub criterion_sums: f64x8<S>,
    pub tolerances: f64x8<S>,
    pub min_samples_leaf: usize,
}

pub struct LaneBestSplits<S: Simd> {
    pub gains: f64x8<S>,
    /// In the form of [`encode_splits`].
    pub splits: [u32x8<S>; 2],
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct LaneGroup {
    pub weights: [f64; BATCH_LANES],
    pub criterion_sums: [f64; BATCH_LANES],
    pub tolerances: [f64; BATCH_LANES],
    pub penalties: [f64; BATCH_LANES],
    pub row_counts: LaneRow,
    pub first_items: LaneRow,
    pub columns: LaneRow,
    pub missing: [MissingPosition; BATCH_LANES],
    pub first_lane_row: usize,
    /// The best splits, in the form of [`encode_splits`].
    pub last_left: LaneRow,
    pub first_right: LaneRow,
}

impl LaneGroup {
    /// Copies this group's part of `lane_rows` to `sorted`, pads it and sorts it.
    #[inline(always)]
    pub fn sort_rows<S: Simd>(&self, simd: S, lane_rows: &[LaneRow], sorted: &mut [LaneRow]) {
        let (mut remaining, padding) = (
            u32x8::load_array(simd, self.row_counts).bitcast::<i32x8<S>>(),
            u32x8::splat(simd, PADDING),
        );
        for (sorted, lane_row) in sorted.iter_mut().zip(&lane_rows[self.first_lane_row..]) {
            *sorted = remaining
                .simd_gt(0)
                .select(u32x8::load_array_ref(simd, lane_row), padding)
                .to_array();
            remaining -= 1;
        }
        sort_lanewise(simd, sorted);
    }

    /// Stores each lane's best split, and returns its penalized gain.
    #[inline(always)]
    pub fn scan_rows<S: Simd, C: BatchedCriterion>(
        &mut self,
        simd: S,
        sorted: &[LaneRow],
        all_items: &[C::Item],
        min_samples_leaf: usize,
    ) -> [f64; BATCH_LANES] {
        let mut items = [array_at(all_items, 0); BATCH_LANES];
        for (items, &first_item) in items.iter_mut().zip(&self.first_items) {
            *items = array_at(all_items, first_item as usize);
        }
        let inputs = LaneInputs {
            items,
            weights: f64x8::load_array(simd, self.weights),
            criterion_sums: f64x8::load_array(simd, self.criterion_sums),
            tolerances: f64x8::load_array(simd, self.tolerances),
            min_samples_leaf,
        };
        let LaneBestSplits { gains, splits: [last_left, first_right] } =
            C::scan_lanes(simd, sorted, inputs);
        (self.last_left, self.first_right) = (last_left.to_array(), first_right.to_array());
        (gains - f64x8::load_array(simd, self.penalties)).to_array()
    }
}

/// The splits between two adjacent rows: the first row with `left_row_count` as its tag, and the second row.
/// Both are 0 in a lane whose keys are equal or whose rows have ended.
#[inline(always)]
pub fn encode_splits<S: Simd>(
    simd: S,
    [row, next]: &[LaneRow; 2],
    left_row_count: u32x8<S>,
) -> [u32x8<S>; 2] {
    const KEY_MASK: u32 = u32::MAX << TAG_BITS;
    let (key, next) =
        (u32x8::load_array_ref(simd, row) & KEY_MASK, u32x8::load_array_ref(simd, next));
    let (is_invalid, zero) =
        (key.simd_eq(next & KEY_MASK) | next.simd_eq(PADDING), u32x8::splat(simd, 0));
    [is_invalid.select(zero, key | left_row_count), is_invalid.select(zero, next)]
}
