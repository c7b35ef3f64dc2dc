//! A 16-ary k-d tree, so that one pass of vector instructions computes the distances to all points
//! of a leaf, or to all bounding boxes of a branch.
//!
//! The tree is implicit: node `i` holds items `16i..16i + 16` of the level below.

use learner::parallel;

use crate::neighbours::embedding::{CATEGORY_MISMATCH_COST, FeatureEmbedding};

pub(super) const FANOUT: usize = 16;

/// One coordinate of each item in a node. Absent items are at infinity.
pub(super) type AxisBlock = [f64; FANOUT];

#[derive(Debug, Clone, PartialEq)]
pub(super) struct KdTree {
    pub axis_count: usize,
    pub numeric_axis_count: usize,
    pub point_count: usize,
    /// For each leaf and axis, its points.
    pub leaves: Vec<AxisBlock>,
    /// From the leaves' parents up to the root. For each node and axis, the lower and upper bounds
    /// of its children.
    pub branches: Vec<Vec<[AxisBlock; 2]>>,
}

impl KdTree {
    /// Any order of the points gives the same answers, but only that of [`arrange`] prunes well.
    pub fn new(points: &[&[f64]], embedding: &FeatureEmbedding) -> Self {
        let axis_count = embedding.axis_count();
        let mut leaves = vec![[f64::INFINITY; FANOUT]; points.len().div_ceil(FANOUT) * axis_count];
        for (leaf, points) in leaves.chunks_exact_mut(axis_count).zip(points.chunks(FANOUT)) {
            for (lane, point) in points.iter().enumerate() {
                leaf.iter_mut().zip(*point).for_each(|(lanes, &value)| lanes[lane] = value);
            }
        }
        let mut branches: Vec<Vec<[AxisBlock; 2]>> = Vec::new();
        while branches.last().map_or(leaves.len(), Vec::len) > axis_count {
            branches.push(match branches.last() {
                None => build_parent_level(&leaves, axis_count, |points| [points, points]),
                Some(child_level) => {
                    build_parent_level(child_level, axis_count, |[starts, ends]| [starts, ends])
                }
            });
        }
        Self {
            axis_count,
            numeric_axis_count: embedding.numeric_axis_count(),
            point_count: points.len(),
            leaves,
            branches,
        }
    }

    /// The coordinates of one point.
    pub fn point(&self, index: usize) -> impl Iterator<Item = f64> {
        self.leaf(index / FANOUT).iter().map(move |lanes| lanes[index % FANOUT])
    }

    #[inline]
    pub fn leaf(&self, node: usize) -> &[AxisBlock] {
        &self.leaves[node * self.axis_count..][..self.axis_count]
    }

    /// A node that is `height` levels above the leaves.
    #[inline]
    pub fn branch(&self, height: usize, node: usize) -> &[[AxisBlock; 2]] {
        &self.branches[height - 1][node * self.axis_count..][..self.axis_count]
    }

    /// The number of items in a node, which is less than [`FANOUT`] only at the end of a level.
    #[inline]
    pub fn item_count(&self, height: usize, node: usize) -> usize {
        (((self.point_count - 1) >> (FANOUT.ilog2() as usize * height)) + 1 - node * FANOUT)
            .min(FANOUT)
    }
}

/// The level above `nodes`, given the lower and upper bounds of their items along each axis.
fn build_parent_level<T>(
    nodes: &[T],
    axis_count: usize,
    get_extents: fn(&T) -> [&AxisBlock; 2],
) -> Vec<[AxisBlock; 2]> {
    let mut level = vec![
        [[f64::INFINITY; FANOUT]; 2];
        (nodes.len() / axis_count).div_ceil(FANOUT) * axis_count
    ];
    for (index, node) in nodes.chunks_exact(axis_count).enumerate() {
        for (parent, [starts, ends]) in
            level[index / FANOUT * axis_count..].iter_mut().zip(node.iter().map(get_extents))
        {
            let finite_ends = ends.iter().copied().filter(|end| end.is_finite());
            parent[0][index % FANOUT] = starts.iter().copied().fold(f64::INFINITY, f64::min);
            parent[1][index % FANOUT] = finite_ends.fold(f64::NEG_INFINITY, f64::max);
        }
    }
    level
}

/// Orders items so that every node of the tree has a small bounding box: recursively splits them
/// along the axis of largest variance, at a node boundary.
pub(super) fn partition_points<T: Send>(items: &mut [(&[f64], T)], embedding: &FeatureEmbedding) {
    if items.len() <= FANOUT {
        return;
    }
    let child_len = FANOUT.pow((items.len() - 1).ilog(FANOUT));
    let middle = items.len().div_ceil(child_len) / 2 * child_len;
    let axis = find_widest_axis(items, embedding);
    items.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    const MIN_PARALLEL_ITEMS: usize = 512;
    let (left, right) = items.split_at_mut(middle);
    if middle < MIN_PARALLEL_ITEMS {
        partition_points(left, embedding);
        partition_points(right, embedding);
    } else {
        parallel::join(&mut || partition_points(left, embedding), &mut || {
            partition_points(right, embedding)
        });
    }
}

/// The axis of largest variance in a sample of the items.
fn find_widest_axis<T>(items: &[(&[f64], T)], embedding: &FeatureEmbedding) -> usize {
    const MAX_SAMPLED_POINTS: usize = 64;
    let sampled_points =
        items.iter().step_by(items.len().div_ceil(MAX_SAMPLED_POINTS)).map(|item| item.0);
    let (origin, count) = (items[0].0, sampled_points.len() as f64);
    let mut moments = vec![(0.0, 0.0); embedding.axis_count()];
    for point in sampled_points {
        for ((sum, squares), (value, origin)) in moments.iter_mut().zip(point.iter().zip(origin)) {
            *sum += value - origin;
            *squares += (value - origin) * (value - origin);
        }
    }
    let variance = |axis: usize| {
        let variance = (moments[axis].1 - moments[axis].0.powi(2) / count) / count;
        if axis < embedding.numeric_axis_count() {
            variance
        } else {
            variance.min(CATEGORY_MISMATCH_COST / 2.0)
        }
    };
    (0..embedding.axis_count()).max_by(|&a, &b| variance(a).total_cmp(&variance(b))).unwrap_or(0)
}
