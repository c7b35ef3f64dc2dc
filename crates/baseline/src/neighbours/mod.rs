//! k-nearest neighbours. `embedding` maps rows to points, which `kd_tree` indexes. `search` fills a
//! `neighbor_list` for each query, and `model` turns it into scores.

mod embedding;
mod kd_tree;
mod model;
mod neighbor_list;
mod search;

use std::sync::Arc;

use learner::{
    Data, Error, HeldOut, HeldOutKind, Learner, Result, Sample, Seed, Shared, Trainer, parallel,
};

use crate::neighbours::embedding::FeatureEmbedding;
use crate::neighbours::kd_tree::{KdTree, partition_points};
use crate::neighbours::model::NeighborTargets;
use crate::neighbours::neighbor_list::Neighbor;
use crate::neighbours::search::QUERY_BATCH_LEN;
use crate::target_stats::TargetStats;

pub use self::model::NeighboursModel;

/// Predicts the mean target, or the class frequencies, of the nearest training rows.
///
/// Distance is Euclidean over standardized columns. A missing value is imputed by its column's mean
/// and adds 1 to its squared distance from a known value; two different categories add 2. Rows that
/// tie for the k-th distance share its weight. The search is exact, and **the model holds the
/// training rows**.
///
/// ```
/// use baseline::ndarray::array;
/// use baseline::{Dataset, Learner, Neighbours};
///
/// let data = Dataset::regression(array![[1.0], [2.0], [3.0], [9.0]], [10.0, 20.0, 40.0, 0.0])?;
/// let model = Neighbours::new().count(2).fit(&data)?;
/// assert_eq!(model.predict(&array![[2.8]])?, [30.0]);
/// # Ok::<(), baseline::Error>(())
/// ```
///
/// Cover and Hart (1967), "Nearest neighbor pattern classification".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[doc(alias = "knn", alias = "KNeighborsRegressor", alias = "KNeighborsClassifier")]
pub struct Neighbours {
    count: usize,
    by_distance: bool,
}

impl Neighbours {
    /// Five neighbours, with equal votes.
    pub fn new() -> Self {
        Self { count: 5, by_distance: false }
    }

    /// Sets the number of neighbours, counting multiplicity. If there are fewer rows, all are used.
    #[doc(alias = "n_neighbors")]
    pub fn count(self, count: usize) -> Self {
        Self { count, ..self }
    }

    /// Sets whether each vote is divided by its distance. Rows at distance 0 then get all the
    /// weight.
    #[doc(alias = "weights")]
    pub fn by_distance(self, by_distance: bool) -> Self {
        Self { by_distance, ..self }
    }
}

impl Default for Neighbours {
    fn default() -> Self {
        Self::new()
    }
}

impl Learner for Neighbours {
    type Trainer = NeighboursTrainer;

    fn prepare(&self, data: &Data, shared: &mut Shared) -> Result<NeighboursTrainer> {
        if self.count == 0 {
            return Err(Error::invalid("the number of neighbours", 0, "at least 1"));
        }
        let embedded = shared.get_or_make(data, || EmbeddedRows::new(data));
        Ok(NeighboursTrainer { settings: *self, data: data.clone(), embedded })
    }
}

/// The points of all rows.
#[derive(Debug)]
struct EmbeddedRows {
    embedding: Arc<FeatureEmbedding>,
    coordinates: Vec<f64>,
    /// The rows, sorted so that equal points are adjacent.
    order: Vec<usize>,
}

impl EmbeddedRows {
    fn new(data: &Data) -> Self {
        let embedding = Arc::new(FeatureEmbedding::new(data));
        const ROWS_PER_TASK: usize = 1024;
        let axis_count = embedding.axis_count();
        let mut coordinates = vec![0.0; data.rows() * axis_count];
        let chunk_len = ROWS_PER_TASK * axis_count;
        parallel::for_each_chunk_mut(&mut coordinates, chunk_len, &|task, points| {
            for (row, point) in (task * ROWS_PER_TASK..).zip(points.chunks_exact_mut(axis_count)) {
                embedding.embed_row(|column_index| data.column(column_index)[row], point);
            }
        });
        let first_coordinates = Vec::from_iter(coordinates.iter().copied().step_by(axis_count));
        let embedded = Self { embedding, coordinates, order: Vec::new() };
        let order = parallel::argsort(&first_coordinates, &|a, b| {
            embedded.point(a).partial_cmp(embedded.point(b)).expect("coordinates are finite")
        });
        Self { order, ..embedded }
    }

    fn point(&self, row: usize) -> &[f64] {
        &self.coordinates[row * self.embedding.axis_count()..][..self.embedding.axis_count()]
    }
}

/// A prepared [`Neighbours`]. Its distances are the same for every sample.
#[derive(Debug, Clone)]
pub struct NeighboursTrainer {
    settings: Neighbours,
    data: Data,
    embedded: Arc<EmbeddedRows>,
}

/// A distinct point, and the rows of a sample that map to it.
type UniquePoint<'a> = (&'a [f64], &'a [usize]);

impl NeighboursTrainer {
    /// Passes the sample's distinct points to `visit`, in the order of the k-d tree.
    fn with_unique_points<R>(
        &self,
        sample: &Sample,
        visit: impl FnOnce(&[UniquePoint<'_>]) -> R,
    ) -> Result<R> {
        self.data.check_sample(sample)?;
        let embedded = &*self.embedded;
        let is_sampled = |&row: &usize| sample.contains(row) && self.data.weight(row) > 0.0;
        let rows: Vec<usize> = embedded.order.iter().copied().filter(is_sampled).collect();
        let runs = rows.chunk_by(|&a, &b| embedded.point(a) == embedded.point(b));
        let mut unique_points: Vec<UniquePoint<'_>> =
            runs.map(|rows| (embedded.point(rows[0]), rows)).collect();
        partition_points(&mut unique_points, &embedded.embedding);
        Ok(visit(&unique_points))
    }

    fn iter_row_stats(&self, rows: &[usize], sample: &Sample) -> impl Iterator<Item = TargetStats> {
        let weight = |row| self.data.weight(row) * f64::from(sample.counts()[row]);
        rows.iter().map(move |&row| TargetStats::from_row(&self.data, row, weight(row)))
    }

    /// The rows of a batch of points, and their leave-one-out scores. One search serves all rows of
    /// a point, by requesting as many extra neighbours as their largest multiplicity.
    fn predict_leave_one_out(
        &self,
        model: &NeighboursModel,
        sample: &Sample,
        (batch, unique_points): (usize, &[UniquePoint<'_>]),
    ) -> (Vec<usize>, Vec<f64>) {
        let get_multiplicity = |row: &usize| u64::from(sample.counts()[*row]);
        let neighbor_counts = unique_points.iter().map(|(_, rows)| {
            let max_multiplicity = rows.iter().map(get_multiplicity).max().unwrap_or(0);
            model.targets.neighbor_count.saturating_add(max_multiplicity)
        });
        let queries: Vec<f64> =
            unique_points.iter().flat_map(|(point, _)| *point).copied().collect();
        let (mut scored_rows, mut all_scores) = (Vec::new(), Vec::new());
        let mut scores = vec![0.0; self.data.schema().outputs()];
        model.search(&queries, neighbor_counts, |lists| {
            for (query_point, ((_, rows), list)) in
                (batch * QUERY_BATCH_LEN..).zip(unique_points.iter().zip(lists))
            {
                let row_stats: Vec<TargetStats> = self.iter_row_stats(rows, sample).collect();
                TargetStats::for_each_leave_one_out(&row_stats, |index, others| {
                    let remove_row = |&neighbor: &Neighbor| {
                        let removed_count = if neighbor.point == query_point {
                            get_multiplicity(&rows[index])
                        } else {
                            0
                        };
                        (neighbor.count > removed_count).then_some(Neighbor {
                            count: neighbor.count - removed_count,
                            ..neighbor
                        })
                    };
                    let target_stats = |point| {
                        if point == query_point { others } else { model.get_target_stats(point) }
                    };
                    let neighbors = list.neighbors().iter().filter_map(remove_row);
                    model.write_scores(neighbors, target_stats, &mut scores);
                    scored_rows.push(rows[index]);
                    all_scores.extend(&scores);
                });
            }
        });
        (scored_rows, all_scores)
    }
}

impl Trainer for NeighboursTrainer {
    type Model = NeighboursModel;

    fn train(&self, sample: &Sample, _: Seed) -> Result<NeighboursModel> {
        self.with_unique_points(sample, |unique_points| {
            let mut targets = NeighborTargets {
                embedding: self.embedded.embedding.clone(),
                neighbor_count: self.settings.count as u64,
                by_distance: self.settings.by_distance,
                counts: Vec::new(),
                starts: vec![0],
                target_stats: Vec::new(),
            };
            let mut row_stats = Vec::new();
            for (_, rows) in unique_points {
                row_stats.clear();
                row_stats.extend(self.iter_row_stats(rows, sample));
                row_stats.sort_by_key(|stats| stats.class);
                let classes = row_stats.chunk_by(|a, b| a.class == b.class);
                let merge =
                    |stats: &[TargetStats]| stats.iter().copied().reduce(TargetStats::merge);
                targets.target_stats.extend(classes.filter_map(merge));
                targets.starts.push(targets.target_stats.len());
                targets.counts.push(rows.iter().map(|&row| u64::from(sample.counts()[row])).sum());
            }
            let points: Vec<_> = unique_points.iter().map(|&(point, _)| point).collect();
            let kd_tree = KdTree::new(&points, &targets.embedding);
            NeighboursModel {
                targets,
                kd_tree,
                is_regression: self.data.schema().classes().is_none(),
            }
        })
    }

    fn held_out(
        &self,
        model: &NeighboursModel,
        sample: &Sample,
        _: Seed,
    ) -> Result<Option<HeldOut>> {
        let mut held_out = HeldOut::new(HeldOutKind::LeaveOneOut, &self.data);
        let batches: Vec<_> = self.with_unique_points(sample, |unique_points| {
            let is_single_row = matches!(unique_points, [(_, [_])]);
            let batches =
                Vec::from_iter(unique_points.chunks(QUERY_BATCH_LEN).filter(|_| !is_single_row));
            parallel::map_indices(batches.len(), |index| {
                self.predict_leave_one_out(model, sample, (index, batches[index]))
            })
        })?;
        for (rows, scores) in batches {
            held_out.set_rows(&rows, &scores);
        }
        Ok(Some(held_out))
    }
}
