//! The read-only inputs of tree growth.

use std::sync::Arc;

use fearless_simd::Level;
use learner::{Data, Error, Result, Sample, Seed, Target};
use simd::detect_level;
use tree_core::ranks::{RankMatrix, RankedColumn, RowIndices};
use tree_core::sort::radix_sort;
use tree_core::{LeafKind, LeafPayload, TreeBuilder, to_ordered_bits};

use crate::fast_paths::FastPaths;
use crate::params::cart::Cart;
use crate::params::enums::Criterion;
use crate::partition::{NodeRows, SampledRow};

/// The sizes at which the paths for large trees start. They do not change the tree, and tests lower them.
#[derive(Clone, Copy)]
pub struct FastPathThresholds {
    /// A smaller subtree does not repay a parallel task.
    pub min_parallel_rows: usize,
    /// A table of at most this size is assumed to fit in cache, and is never compacted.
    pub max_cached_bytes: usize,
}

/// What all trees with the same hyperparameters and data share.
#[derive(Clone)]
pub struct TrainContext {
    pub params: Cart,
    pub fast_paths: FastPaths,
    pub thresholds: FastPathThresholds,
    /// The resolved number of columns to sample for a split.
    pub max_features: usize,
    /// The columns to sample from.
    pub columns: Vec<u32>,
    /// Always the full table. After compaction, row indices refer to `ranks`, [`target`](Self::target)
    /// and [`weights`](Self::weights) instead.
    pub data: Data,
    pub ranks: Arc<RankMatrix>,
    pub leaf_kind: LeafKind,
    pub simd_level: Level,
    /// The rows of positive weight, sorted by class or, for absolute error, by target. Partitions are
    /// stable, so every node has this order. Empty after compaction.
    row_order: Arc<Vec<u32>>,
    compacted: Option<CompactedRows>,
}

/// The targets and weights of a subtree's rows.
#[derive(Clone)]
struct CompactedRows {
    target: Target,
    weights: Option<Vec<f64>>,
}

impl TrainContext {
    pub fn new(params: Cart, max_features: usize, data: Data, ranks: Arc<RankMatrix>) -> Self {
        let mut row_order: Vec<u32> = data.sample().rows().map(|(row, _)| row as u32).collect();
        match data.target() {
            Target::Classes(classes) => {
                let to_entry = |&row: &u32| u64::from(classes[row as usize]) << 32 | u64::from(row);
                let mut entries = row_order.iter().map(to_entry).collect();
                radix_sort(&mut entries, &mut Vec::new(), data.schema().outputs().ilog2() + 1);
                row_order = entries.into_iter().map(|entry| entry as u32).collect();
            }
            Target::Values(values) if params.criterion == Criterion::AbsoluteError => {
                row_order.sort_by_cached_key(|&row| to_ordered_bits(values[row as usize]));
            }
            Target::Values(_) => {}
        }
        Self {
            fast_paths: FastPaths::select(&params),
            thresholds: FastPathThresholds { min_parallel_rows: 2048, max_cached_bytes: 8 << 20 },
            params,
            max_features,
            columns: (0..data.width() as u32).collect(),
            leaf_kind: LeafKind::for_schema(data.schema()),
            data,
            ranks,
            simd_level: detect_level(),
            row_order: row_order.into(),
            compacted: None,
        }
    }

    /// A context in which row `i` is `rows[i]` of this one.
    pub fn select_rows(&self, rows: &[u32]) -> Self {
        fn gather_items<T: Copy>(items: &[T], rows: &[u32]) -> Vec<T> {
            rows.iter().map(|&row| items[row as usize]).collect()
        }
        let target = match self.target() {
            Target::Values(values) => Target::Values(gather_items(values, rows)),
            Target::Classes(classes) => Target::Classes(gather_items(classes, rows)),
        };
        let weights = self.weights().map(|weights| gather_items(weights, rows));
        let rows =
            RowIndices::new(rows, self.ranks.row_count()).expect("the rows are this context's");
        Self {
            ranks: Arc::new(self.ranks.select_rows(rows)),
            compacted: Some(CompactedRows { target, weights }),
            params: self.params.clone(),
            columns: self.columns.clone(),
            data: self.data.clone(),
            row_order: Arc::default(),
            ..*self
        }
    }

    /// The target of each row of `ranks`.
    #[inline(always)]
    pub fn target(&self) -> &Target {
        self.compacted.as_ref().map_or(self.data.target(), |compacted| &compacted.target)
    }

    /// The weight of each row of `ranks`, unless all are equal.
    #[inline(always)]
    pub fn weights(&self) -> Option<&[f64]> {
        self.compacted
            .as_ref()
            .map_or(self.data.weights(), |compacted| compacted.weights.as_deref())
    }

    #[inline(always)]
    pub fn ranked_column(&self, column: u32) -> &RankedColumn {
        self.ranks.column(column as usize)
    }

    /// With row weights a child's weight does not give its size, so the sort keys must enforce
    /// `min_samples_leaf`.
    #[inline(always)]
    pub fn needs_key_clamping(&self) -> bool {
        self.params.min_samples_leaf > 1 && self.weights().is_some()
    }

    /// The payload of a leaf that holds only `row`.
    #[inline(always)]
    pub fn encode_row_leaf(&self, row: usize) -> LeafPayload {
        match self.target() {
            Target::Values(values) => (values[row] + 0.0).to_bits(),
            Target::Classes(classes) => self.leaf_kind.encode_class(classes[row]),
        }
    }

    /// Whether the leaf payloads of a node's first and last row prove it pure. Rows are sorted by class.
    #[inline(always)]
    pub fn is_trivial_leaf(
        &self,
        [first, last]: [LeafPayload; 2],
        distinct_row_count: usize,
    ) -> bool {
        (first == last) & ((self.leaf_kind != LeafKind::Scalar) | (distinct_row_count <= 2))
    }

    pub fn create_builder(&self) -> TreeBuilder {
        TreeBuilder::new(self.data.schema(), self.leaf_kind)
            .expect("prepare checked the column count")
    }

    /// The rows of positive weight in node order, with their multiplicity in `sample`, which can be 0.
    pub fn order_rows(&self, sample: &Sample) -> Result<impl ExactSizeIterator<Item = SampledRow>> {
        // A tree has up to two nodes for each row, and node indices have 32 bits.
        const MAX_SAMPLE_SIZE: usize = i32::MAX as usize;
        self.data.check_sample(sample)?;
        if sample.size() > MAX_SAMPLE_SIZE {
            return Err(Error::invalid(
                "the sample's size",
                sample.size(),
                format!("at most {MAX_SAMPLE_SIZE}"),
            ));
        }
        Ok(self.row_order.iter().map(|&row| (row, sample.counts()[row as usize])))
    }

    /// [`order_rows`](Self::order_rows) without the rows that are not in `sample`.
    pub fn collect_sampled_rows(&self, sample: &Sample) -> Result<Vec<SampledRow>> {
        Ok(self.order_rows(sample)?.filter(|&(_, multiplicity)| multiplicity > 0).collect())
    }
}

/// The node being split.
#[derive(Clone, Copy)]
pub struct NodeContext<'a> {
    pub context: &'a TrainContext,
    pub rows: NodeRows<'a>,
    pub seed: Seed,
}
