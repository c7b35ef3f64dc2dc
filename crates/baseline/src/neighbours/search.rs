//! The exact search. Nearby queries traverse the tree as a batch, so that each node is loaded from
//! memory once for all of them.
//!
//! ```text
//! at a leaf, each query takes the points within its radius, which then shrinks
//! at a branch, each query measures its distance to every child's box
//!     for each child, nearest first:
//!         go down with the queries whose radius still reaches its box
//! ```
//!
//! Distances are squared. They are summed axis by axis in every lane, so they have the same bits on
//! any processor, and a box is never further than a point inside it.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use simd::set_bits;

use crate::neighbours::embedding::CATEGORY_MISMATCH_COST;
use crate::neighbours::kd_tree::{AxisBlock, FANOUT, KdTree};
use crate::neighbours::neighbor_list::NeighborList;

/// The maximum number of queries in a batch.
pub(super) const QUERY_BATCH_LEN: usize = 16;

/// The distances to the items of a node.
type DistanceBlock<S> = [f64x8<S>; 2];

pub(super) struct KnnSearch<'a> {
    pub kd_tree: &'a KdTree,
    /// The number of rows at each point of the tree.
    pub counts: &'a [u64],
    /// The coordinates of the queries, one after another, and the result of each.
    pub queries: &'a [f64],
    pub neighbor_lists: &'a mut [NeighborList],
}

impl KnnSearch<'_> {
    #[inline(always)]
    pub fn run<S: Simd>(mut self, simd: S) {
        let (height, all_queries) =
            (self.kd_tree.branches.len(), (1 << self.neighbor_lists.len()) - 1);
        match height {
            0 => self.visit_leaf(simd, 0, all_queries),
            _ => self.visit_branch(simd, height, 0, all_queries),
        }
        self.neighbor_lists.iter_mut().for_each(NeighborList::sort_and_trim);
    }

    /// Recurses at most eight levels deep.
    #[simd]
    fn visit_branch<S: Simd>(&mut self, simd: S, height: usize, node: usize, active: u64) {
        let (kd_tree, child_count) = (self.kd_tree, self.kd_tree.item_count(height, node));
        let mut distances = [[0.0; FANOUT]; QUERY_BATCH_LEN];
        let (mut totals, mut children_in_radius) = ([f64x8::splat(simd, 0.0); 2], 0);
        for query in set_bits(active) {
            let radius = self.neighbor_lists[query].radius();
            let box_distances = compute_distances(
                simd,
                kd_tree,
                kd_tree.branch(height, node),
                self.query(query),
                radius,
            );
            children_in_radius |= mask_within_radius(box_distances, radius);
            totals = [totals[0] + box_distances[0], totals[1] + box_distances[1]];
            distances[query] = to_lanes(box_distances);
        }
        // Each sort key holds the child's index in its low bits.
        let (totals, mut order, mut len) = (to_lanes(totals), [0; FANOUT], 0);
        for child in set_bits(children_in_radius & ((1 << child_count) - 1)) {
            order[len] = totals[child].to_bits() & !(FANOUT as u64 - 1) | child as u64;
            len += 1;
        }
        order[..len].sort_unstable();
        for child in order[..len].iter().map(|&key| key as usize % FANOUT) {
            let mut queries_in_radius = 0;
            for (query, (list, distances)) in self.neighbor_lists.iter().zip(&distances).enumerate()
            {
                queries_in_radius |= u64::from(distances[child] <= list.radius()) << query;
            }
            match (queries_in_radius & active, height) {
                (0, _) => {}
                (active, 1) => self.visit_leaf(simd, node * FANOUT + child, active),
                (active, _) => self.visit_branch(simd, height - 1, node * FANOUT + child, active),
            }
        }
    }

    #[inline(always)]
    fn visit_leaf<S: Simd>(&mut self, simd: S, node: usize, active: u64) {
        let (leaf, occupied_lanes) =
            (self.kd_tree.leaf(node), (1 << self.kd_tree.item_count(0, node)) - 1);
        for query in set_bits(active) {
            let radius = self.neighbor_lists[query].radius();
            let distances = compute_distances(simd, self.kd_tree, leaf, self.query(query), radius);
            let points_in_radius = mask_within_radius(distances, radius) & occupied_lanes;
            if points_in_radius != 0 {
                let distances = to_lanes(distances);
                for lane in set_bits(points_in_radius) {
                    let point = node * FANOUT + lane;
                    self.neighbor_lists[query].push(distances[lane], point, self.counts[point]);
                }
            }
        }
    }

    #[inline(always)]
    fn query(&self, query: usize) -> &[f64] {
        &self.queries[query * self.kd_tree.axis_count..][..self.kd_tree.axis_count]
    }
}

/// The leaf that a query reaches by always descending into the nearest box.
#[inline(always)]
pub(super) fn find_nearest_leaf<S: Simd>(simd: S, kd_tree: &KdTree, query: &[f64]) -> usize {
    let mut node = 0;
    for height in (1..=kd_tree.branches.len()).rev() {
        let distances =
            compute_distances(simd, kd_tree, kd_tree.branch(height, node), query, f64::INFINITY);
        let min_distance = distances[0].min(distances[1]).reduce_min();
        let nearest_child = mask_within_radius(distances, min_distance).trailing_zeros() as usize;
        node = node * FANOUT + nearest_child.min(kd_tree.item_count(height, node) - 1);
    }
    node
}

/// The items of a node along one axis: points, or the extents of boxes.
trait AxisExtent {
    /// The signed distances of eight items from `coordinate`.
    fn compute_differences<S: Simd>(&self, simd: S, half: usize, coordinate: f64x8<S>) -> f64x8<S>;
}

impl AxisExtent for AxisBlock {
    #[inline(always)]
    fn compute_differences<S: Simd>(&self, simd: S, half: usize, coordinate: f64x8<S>) -> f64x8<S> {
        coordinate - load(simd, self, half)
    }
}

impl AxisExtent for [AxisBlock; 2] {
    #[inline(always)]
    fn compute_differences<S: Simd>(&self, simd: S, half: usize, coordinate: f64x8<S>) -> f64x8<S> {
        coordinate - coordinate.max(load(simd, &self[0], half)).min(load(simd, &self[1], half))
    }
}

/// The distance from `query` to each item of `node`, or a partial sum if all exceed `radius`.
#[inline(always)]
fn compute_distances<S: Simd>(
    simd: S,
    kd_tree: &KdTree,
    node: &[impl AxisExtent],
    query: &[f64],
    radius: f64,
) -> DistanceBlock<S> {
    const AXES_PER_CHECK: usize = 32;
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    let mut start = 0;
    while start < kd_tree.numeric_axis_count {
        if start > 0 && mask_within_radius(sums, radius) == 0 {
            return sums;
        }
        let end = kd_tree.numeric_axis_count.min(start + AXES_PER_CHECK);
        for (items, &coordinate) in node[start..end].iter().zip(&query[start..end]) {
            for (half, sum) in sums.iter_mut().enumerate() {
                let differences =
                    items.compute_differences(simd, half, f64x8::splat(simd, coordinate));
                *sum += differences * differences;
            }
        }
        start = end;
    }
    for (items, &coordinate) in node[start..].iter().zip(&query[start..]) {
        for (half, sum) in sums.iter_mut().enumerate() {
            let differences = items.compute_differences(simd, half, f64x8::splat(simd, coordinate));
            *sum += (differences * differences).min(CATEGORY_MISMATCH_COST);
        }
    }
    sums
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &AxisBlock, half: usize) -> f64x8<S> {
    f64x8::from_slice(simd, &lanes[half * FANOUT / 2..][..FANOUT / 2])
}

#[inline(always)]
fn to_lanes<S: Simd>(distances: DistanceBlock<S>) -> AxisBlock {
    let mut lanes = [0.0; FANOUT];
    distances[0].store_slice(&mut lanes[..FANOUT / 2]);
    distances[1].store_slice(&mut lanes[FANOUT / 2..]);
    lanes
}

/// A bit for each item that is no further than the radius.
#[inline(always)]
fn mask_within_radius<S: Simd>([low, high]: DistanceBlock<S>, radius: f64) -> u64 {
    low.simd_le(radius).to_bitmask() | high.simd_le(radius).to_bitmask() << (FANOUT / 2)
}
