//! Turns a column's ranks into the keys that order a node's rows.
//!
//! Missing values, categories and `min_samples_leaf` for weighted rows are all handled here, by changing
//! the keys. The criteria know of none of them.

use fearless_simd::prelude::*;
use fearless_simd::u32x4;
use fearless_simd_macros::simd;
use simd::set_bits;
use tree_core::memory::ensure_len;
use tree_core::ranks::RankedColumn;

use super::split_info::{KeyEncoding, MissingPosition, SampledColumn};
use crate::categorical::order::{CategorySorter, dedup_codes};
use crate::context::NodeContext;
use crate::criterion::traits::SplitCriterion;
use crate::partition::NodeRows;

/// Takes each row's category, writes each category's score, and returns the number of penalized categories.
/// The last argument is scratch space for each category.
pub type CategoryScorer<'a> = dyn FnMut(&[u32], &mut [f64], &mut [[f64; 2]]) -> f64 + 'a;

#[derive(Default)]
pub struct SortKeyEncoder {
    is_seen: Vec<bool>,
    row_categories: Vec<u32>,
    /// Maps a rank to its category within the node, and later to its key.
    rank_map: Vec<u32>,
    present_ranks: Vec<u32>,
    category_sums: Vec<[f64; 2]>,
    scores: Vec<f64>,
    sorter: CategorySorter,
    keys_with_multiplicity: Vec<(u32, u32)>,
}

impl SortKeyEncoder {
    /// Writes a column's keys, in chunks of `CHUNK`, with any missing values first or last.
    #[inline(always)]
    pub fn encode_column<S: Simd, const CHUNK: usize>(
        &mut self,
        simd: S,
        node: &NodeContext<'_>,
        criterion: &mut dyn SplitCriterion<S>,
        sampled: SampledColumn,
        missing_first: bool,
        keys: &mut [u32],
    ) -> KeyEncoding {
        let NodeContext { context, rows, .. } = *node;
        context.ranks.gather::<S, CHUNK>(simd, sampled.column as usize, rows.indices, keys);
        let mut score_categories =
            |categories: &[u32], scores: &mut [f64], sums: &mut [[f64; 2]]| {
                let sums_of_squares = criterion.compute_category_scores(categories, scores);
                sums_of_squares.count_penalized_categories(
                    scores.len(),
                    compute_mean_inverse_size(node, categories, sums),
                )
            };
        let ranked = context.ranked_column(sampled.column);
        let (missing, penalized_categories) = self.remap_ranks(
            simd,
            ranked,
            missing_first,
            keys,
            rows.distinct_count,
            &mut score_categories,
        );
        if context.needs_key_clamping() {
            self.clamp_keys_to_min_leaf(simd, rows, context.params.min_samples_leaf, keys);
        }
        KeyEncoding { sampled, missing, penalized_categories }
    }

    /// Turns ranks into keys in place. Returns where missing values are, and the number of penalized categories.
    #[inline(always)]
    pub fn remap_ranks<S: Simd>(
        &mut self,
        simd: S,
        ranked: &RankedColumn,
        missing_first: bool,
        keys: &mut [u32],
        row_count: usize,
        score_categories: &mut CategoryScorer<'_>,
    ) -> (MissingPosition, f64) {
        if ranked.needs_category_order() {
            return self.order_categories(simd, ranked, keys, row_count, score_categories);
        }
        let missing = match ranked.missing_rank() {
            Some(missing_rank) if missing_first => {
                keys.iter_mut()
                    .for_each(|key| *key = if *key == missing_rank { 0 } else { *key + 1 });
                MissingPosition::First
            }
            Some(missing_rank)
                if keys.iter().fold(false, |found, &key| found | (key == missing_rank)) =>
            {
                MissingPosition::Last
            }
            _ => MissingPosition::Absent,
        };
        (missing, 0.0)
    }

    /// Replaces each row's rank by its category's index in score order.
    #[inline(never)]
    #[simd]
    fn order_categories<S: Simd>(
        &mut self,
        _: S,
        ranked: &RankedColumn,
        keys: &mut [u32],
        row_count: usize,
        score_categories: &mut CategoryScorer<'_>,
    ) -> (MissingPosition, f64) {
        let (cardinality, ranks) = (ranked.values().len(), &mut self.present_ranks);
        let rank_map = ensure_len(&mut self.rank_map, cardinality);
        ranks.clear();
        if cardinality <= 64 {
            for rank in set_bits(keys.iter().fold(0_u64, |present, rank| present | 1 << rank)) {
                ranks.push(rank as u32);
            }
        } else {
            ranks.extend(&keys[..row_count]);
            dedup_codes(ranks, ensure_len(&mut self.is_seen, cardinality));
        }
        if ranks.len() == 1 {
            return (MissingPosition::Absent, 0.0);
        }

        let (scores, mut penalized_categories) = (ensure_len(&mut self.scores, ranks.len()), 0.0);
        if let [first, second] = ranks[..] {
            // Both orders of two categories give the same split.
            scores.copy_from_slice(&[first.into(), second.into()]);
        } else {
            (0..).zip(&*ranks).for_each(|(category, &rank)| rank_map[rank as usize] = category);
            let categories = ensure_len(&mut self.row_categories, row_count);
            categories
                .iter_mut()
                .zip(&*keys)
                .for_each(|(category, &rank)| *category = rank_map[rank as usize]);
            penalized_categories = score_categories(
                categories,
                scores,
                ensure_len(&mut self.category_sums, ranks.len()),
            );
        }
        let mut missing = MissingPosition::Absent;
        for (key, rank) in (0..).zip(self.sorter.sort_by_score(scores, ranks)) {
            rank_map[rank as usize] = key;
            missing = if ranked.missing_rank() == Some(rank) {
                MissingPosition::AtKey(key)
            } else {
                missing
            };
        }
        keys.iter_mut().for_each(|rank| *rank = rank_map[*rank as usize]);
        (missing, penalized_categories)
    }

    /// Gives the `min_samples_leaf` rows at each end equal keys, so that no split leaves a smaller child.
    #[inline(never)]
    #[simd]
    fn clamp_keys_to_min_leaf<S: Simd>(
        &mut self,
        simd: S,
        rows: NodeRows<'_>,
        min_samples_leaf: usize,
        keys: &mut [u32],
    ) {
        let [min_key, max_key] = if min_samples_leaf <= 16 {
            scan_for_end_keys(simd, keys, rows.multiplicities, min_samples_leaf as u32)
        } else {
            [0, u32::MAX]
                .map(|flip_mask| self.select_nth_key(rows, min_samples_leaf, keys, flip_mask))
        };
        keys.iter_mut().for_each(|key| *key = (*key).min(max_key).max(min_key));
    }

    /// The key of the `sample_count`-th smallest row or, if `flip_mask` is all ones, of that largest row.
    #[inline(never)]
    fn select_nth_key(
        &mut self,
        rows: NodeRows<'_>,
        sample_count: usize,
        keys: &[u32],
        flip_mask: u32,
    ) -> u32 {
        let (entries, flipped_keys) = (
            &mut self.keys_with_multiplicity,
            keys[..rows.distinct_count].iter().map(|key| key ^ flip_mask),
        );
        entries.clear();
        entries.extend(flipped_keys.zip(rows.multiplicities.iter().copied()));
        let prefix_len = sample_count.min(rows.distinct_count);
        entries.select_nth_unstable(prefix_len - 1);
        entries[..prefix_len].sort_unstable();
        let mut cumulative_count = 0;
        let reaches_count = |&&(_, multiplicity): &&(u32, u32)| {
            cumulative_count += multiplicity as usize;
            cumulative_count >= sample_count
        };
        entries.iter().find(reaches_count).expect("the node is large enough for two leaves").0
            ^ flip_mask
    }
}

/// The argument of `SumsOfSquares::count_penalized_categories`. `sums` is scratch space for each category.
#[inline]
fn compute_mean_inverse_size(
    node: &NodeContext<'_>,
    categories: &[u32],
    sums: &mut [[f64; 2]],
) -> f64 {
    let Some(weights) = node.context.weights() else {
        return sums.len() as f64 / node.rows.sample_count as f64;
    };
    let rows = node.rows.indices.as_slice().iter().zip(node.rows.multiplicities);
    let rows = rows.map(|(&row, &multiplicity)| (weights[row as usize], f64::from(multiplicity)));
    let inverse_total =
        1.0 / rows.clone().map(|(weight, multiplicity)| weight * multiplicity).sum::<f64>();
    sums.fill([0.0; 2]);
    for (&category, (weight, multiplicity)) in categories.iter().zip(rows) {
        let ([sum, squared_sum], fraction) = (&mut sums[category as usize], weight * inverse_total);
        (*sum, *squared_sum) =
            (*sum + multiplicity * fraction, *squared_sum + multiplicity * fraction * fraction);
    }
    sums.iter().map(|[sum, squared_sum]| squared_sum / sum).sum()
}

/// Steps inwards from both ends, one distinct key at a time, until each end covers `sample_count` rows.
#[inline(always)]
fn scan_for_end_keys<S: Simd>(
    simd: S,
    keys: &[u32],
    multiplicities: &[u32],
    sample_count: u32,
) -> [u32; 2] {
    let (zero, max_key) = (u32x4::splat(simd, 0), u32x4::splat(simd, u32::MAX));
    let mut ends = [(0, false); 2];
    while !(ends[0].1 && ends[1].1) {
        for ((end_key, is_done), flip_mask) in ends.iter_mut().zip([0, u32::MAX]) {
            let (mut covered_count, mut next_key) = (zero, max_key);
            for (keys, multiplicities) in keys.chunks_exact(4).zip(multiplicities.chunks_exact(4)) {
                let key = u32x4::from_slice(simd, keys) ^ flip_mask;
                let is_covered = key.simd_le(*end_key);
                covered_count += is_covered.select(u32x4::from_slice(simd, multiplicities), zero);
                next_key = next_key.min(is_covered.select(max_key, key));
            }
            *is_done = covered_count.reduce_sum() >= sample_count;
            *end_key = std::hint::select_unpredictable(*is_done, *end_key, next_key.reduce_min());
        }
    }
    [ends[0].0, !ends[1].0]
}
