//! Prediction and serialization of a nearest-neighbour model.

use std::cell::RefCell;
use std::sync::Arc;

use learner::file::{Kinds, Part};
use learner::{AnyModel, Description, Error, Model, Result, Rows, Schema, scratch};
use serde::{Deserialize, Serialize};
use simd::{detect_level, dispatch};

use crate::neighbours::embedding::FeatureEmbedding;
use crate::neighbours::kd_tree::KdTree;
use crate::neighbours::neighbor_list::{Neighbor, NeighborList, compute_weight_fractions};
use crate::neighbours::search::{KnnSearch, QUERY_BATCH_LEN, find_nearest_leaf};
use crate::scaler::{MAX_ABS_PREDICTION, MAX_Z_SCORE};
use crate::target_stats::TargetStats;

/// A fitted [`Neighbours`](super::Neighbours). It holds the training rows.
#[derive(Debug, Clone, PartialEq)]
pub struct NeighboursModel {
    pub(super) targets: NeighborTargets,
    pub(super) kd_tree: KdTree,
    pub(super) is_regression: bool,
}

/// The model's state, except the coordinates. Rows with equal inputs are one point.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct NeighborTargets {
    pub embedding: Arc<FeatureEmbedding>,
    pub neighbor_count: u64,
    pub by_distance: bool,
    /// The number of rows at each point.
    pub counts: Vec<u64>,
    /// Point `i` has `target_stats[starts[i]..starts[i + 1]]`: one entry for each of its classes.
    pub starts: Vec<usize>,
    pub target_stats: Vec<TargetStats>,
}

impl NeighboursModel {
    pub(crate) const KIND: &str = "neighbours";

    pub(crate) fn restore(part: &Part, schema: &Arc<Schema>, _: &Kinds) -> Result<AnyModel> {
        let (targets, coordinates): (NeighborTargets, Vec<f64>) = part.state()?;
        let NeighborTargets { embedding, neighbor_count, counts, starts, target_stats, .. } =
            &targets;
        let is_valid_stats = |stats: &TargetStats| {
            (stats.class as usize) < schema.outputs()
                && (1e-200..1e20).contains(&stats.weight)
                && stats.mean.abs() < MAX_ABS_PREDICTION
        };
        let row_count = counts.iter().try_fold(0u64, |sum, &count| sum.checked_add(count));
        let is_valid = embedding.is_valid_for(schema.columns().len())
            && *neighbor_count > 0
            && row_count.is_some_and(|count| count > 0 && !counts.contains(&0))
            && coordinates.len() == counts.len() * embedding.axis_count()
            && coordinates.iter().all(|coordinate| coordinate.abs() <= MAX_Z_SCORE)
            && starts.len() == counts.len() + 1
            && starts.is_sorted_by(|start, next| start < next)
            && starts.last() == Some(&target_stats.len())
            && target_stats.iter().all(is_valid_stats);
        Error::check_intact(is_valid, "a nearest-neighbour model does not match the schema")?;
        let kd_tree = KdTree::new(
            &coordinates.chunks_exact(embedding.axis_count()).collect::<Vec<_>>(),
            embedding,
        );
        Ok(AnyModel::new(Self { targets, kd_tree, is_regression: schema.classes().is_none() }))
    }

    /// Finds its count of neighbours for each point of `queries`, and passes the lists to `visit`.
    pub(super) fn search(
        &self,
        queries: &[f64],
        neighbor_counts: impl ExactSizeIterator<Item = u64>,
        visit: impl FnOnce(&[NeighborList]),
    ) {
        thread_local!(static NEIGHBOR_LISTS: RefCell<[NeighborList; QUERY_BATCH_LEN]> = RefCell::default());
        NEIGHBOR_LISTS.with_borrow_mut(|lists| {
            let lists = &mut lists[..neighbor_counts.len()];
            lists.iter_mut().zip(neighbor_counts).for_each(|(list, count)| list.reset(count));
            let search = KnnSearch {
                kd_tree: &self.kd_tree,
                counts: &self.targets.counts,
                queries,
                neighbor_lists: lists,
            };
            dispatch!(detect_level(), simd => search.run(simd));
            visit(lists);
        });
    }

    pub(super) fn get_target_stats(&self, point: usize) -> &[TargetStats] {
        &self.targets.target_stats[self.targets.starts[point]..self.targets.starts[point + 1]]
    }

    /// Averages the targets of `neighbors`, which are in ascending order of distance.
    pub(super) fn write_scores<'a>(
        &self,
        neighbors: impl Iterator<Item = Neighbor> + Clone,
        target_stats: impl Fn(usize) -> &'a [TargetStats],
        scores: &mut [f64],
    ) {
        let min_distance = neighbors.clone().next().map_or(0.0, |nearest| nearest.distance);
        let votes = compute_weight_fractions(neighbors, self.targets.neighbor_count).flat_map(
            |(neighbor, mut fraction)| {
                // Relative to the nearest point, so that one at distance 0 gets all the weight.
                if self.targets.by_distance && neighbor.distance > min_distance {
                    fraction *= (min_distance / neighbor.distance).sqrt();
                }
                target_stats(neighbor.point)
                    .iter()
                    .map(move |&stats| TargetStats { weight: stats.weight * fraction, ..stats })
            },
        );
        TargetStats::write_scores(votes, self.is_regression, scores);
    }

    /// Scores the rows at the indices in `batch`, which should be close together.
    fn score_batch(&self, rows: Rows<'_>, batch: &[usize], scores: &mut [f64]) {
        let (axis_count, output_count) = (self.kd_tree.axis_count, scores.len() / rows.len());
        scratch::with_buffer(batch.len() * axis_count, |queries| {
            for (&row, query) in batch.iter().zip(queries.chunks_exact_mut(axis_count)) {
                self.targets.embedding.embed_row(|column_index| rows.row(row)[column_index], query);
            }
            let neighbor_counts = batch.iter().map(|_| self.targets.neighbor_count);
            self.search(queries, neighbor_counts, |lists| {
                for (&row, list) in batch.iter().zip(lists) {
                    let scores = &mut scores[row * output_count..][..output_count];
                    let neighbors = list.neighbors().iter().copied();
                    self.write_scores(neighbors, |point| self.get_target_stats(point), scores);
                }
            });
        });
    }

    fn find_nearest_leaf(&self, row: &[f64]) -> usize {
        scratch::with_buffer(self.kd_tree.axis_count, |query| {
            self.targets.embedding.embed_row(|column_index| row[column_index], query);
            dispatch!(detect_level(), simd => find_nearest_leaf(simd, &self.kd_tree, query))
        })
    }
}

impl Model for NeighboursModel {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        self.score_batch(Rows::one(row), &[0], scores);
    }

    fn score_rows(&self, rows: Rows<'_>, scores: &mut [f64]) {
        scratch::with_buffer(rows.len(), |order: &mut [usize]| {
            order.iter_mut().enumerate().for_each(|(row, slot)| *slot = row);
            order.sort_by_cached_key(|&row| self.find_nearest_leaf(rows.row(row)));
            order.chunks(QUERY_BATCH_LEN).for_each(|batch| self.score_batch(rows, batch, scores));
        });
    }

    fn describe(&self) -> Description {
        Description::new(Self::KIND)
            .with("neighbours", self.targets.neighbor_count as usize)
            .with("vote", if self.targets.by_distance { "by distance" } else { "uniform" })
            .with("rows", self.targets.counts.iter().sum::<u64>() as usize)
    }

    fn to_part(&self) -> Result<Part> {
        let coordinates: Vec<f64> =
            (0..self.kd_tree.point_count).flat_map(|point| self.kd_tree.point(point)).collect();
        Part::new(Self::KIND, &(&self.targets, coordinates), Vec::new())
    }
}
