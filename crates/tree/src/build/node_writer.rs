//! Writes splits to the tree, and converts their keys to thresholds and category sets.

use simd::prefetch;
use tree_core::memory::ensure_len;
use tree_core::{Node, TreeBuilder, threshold_between, to_ordered_bits};

use crate::categorical::order::dedup_codes;
use crate::context::TrainContext;
use crate::split::split_info::SplitInfo;

/// Enough for the prefetched values to arrive, and few enough for the nodes to stay in cache.
const MAX_DEFERRED_THRESHOLDS: usize = 128;

pub struct NodeWriter {
    pub builder: TreeBuilder,
    /// The nodes whose payload still holds the two ranks around their threshold.
    deferred_nodes: Vec<u32>,
    categories: Vec<u32>,
    is_seen: Vec<bool>,
}

/// A split whose rows have been partitioned.
#[derive(Clone, Copy)]
pub struct AppliedSplit {
    pub split: SplitInfo,
    pub min_right_key: u32,
    pub missing_left: bool,
    pub left_child: usize,
}

impl NodeWriter {
    pub fn new(context: &TrainContext) -> Self {
        Self {
            builder: context.create_builder(),
            deferred_nodes: Vec::new(),
            categories: Vec::new(),
            is_seen: Vec::new(),
        }
    }

    /// `non_default_rows` are those of the child that missing values do not go to. A categorical split lists
    /// their categories.
    #[inline(always)]
    pub fn write_split(
        &mut self,
        context: &TrainContext,
        node_index: usize,
        applied: AppliedSplit,
        non_default_rows: impl Iterator<Item = u32>,
    ) {
        let AppliedSplit { split, min_right_key, missing_left, left_child } = applied;
        let (column, ranked) = (split.column() as usize, context.ranked_column(split.column()));
        if ranked.is_categorical() {
            self.categories.clear();
            self.categories.extend(context.ranks.gather_rows(column, non_default_rows));
            return self.write_categorical_split(
                context,
                node_index,
                column,
                missing_left,
                left_child,
            );
        }
        if self.deferred_nodes.len() == MAX_DEFERRED_THRESHOLDS {
            self.resolve_thresholds(context);
        }
        let (rank_below, rank_above) =
            (split.decode_rank(split.threshold), split.decode_rank(min_right_key));
        for rank in [rank_below, rank_above] {
            prefetch(ranked.values().as_ptr().wrapping_add(rank as usize));
        }
        self.deferred_nodes.push(node_index as u32);
        let ranks = u64::from(rank_below) << 32 | u64::from(rank_above);
        self.builder
            .set_node(node_index, Node::new_threshold(column, ranks, missing_left, left_child));
    }

    /// Takes the rows' ranks in `self.categories`.
    #[inline(never)]
    fn write_categorical_split(
        &mut self,
        context: &TrainContext,
        node_index: usize,
        column: usize,
        default_left: bool,
        left_child: usize,
    ) {
        let codes = context.ranks.column(column).values();
        dedup_codes(&mut self.categories, ensure_len(&mut self.is_seen, codes.len()));
        self.categories.iter_mut().for_each(|rank| *rank = codes[*rank as usize] as u32);
        self.categories.sort_unstable();
        let node = self.builder.encode_categorical_split(
            column,
            &self.categories,
            default_left,
            left_child,
        );
        self.builder.set_node(node_index, node);
    }

    /// Replaces the deferred ranks by thresholds. The tree is not valid until this has run.
    #[inline(never)]
    pub fn resolve_thresholds(&mut self, context: &TrainContext) {
        for node_index in self.deferred_nodes.drain(..) {
            let node = self.builder.structure().nodes()[node_index as usize];
            let (values, ranks) = (context.ranks.column(node.column()).values(), node.payload());
            let threshold =
                threshold_between(values[(ranks >> 32) as usize], values[ranks as u32 as usize]);
            self.builder
                .set_node(node_index as usize, node.with_payload(to_ordered_bits(threshold)));
        }
    }
}
