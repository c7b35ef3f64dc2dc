//! The [`LeafSink`] that adds leaves to a [`Tally`], the mean of an ensemble.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;
use learner::{RowScorer, Rows, Tally, Vote};
use simd::{detect_level, dispatch};

use super::batch::{predict_leaves_at_level, predict_selected_leaves, should_use_block};
use super::single_row::SingleRowPredictor;
use super::sink::LeafSink;
use crate::structure::leaf::{LeafKind, LeafPayload, as_scalars, decode_top_class};
use crate::tree::Tree;

struct TallySink<'a, 'b> {
    simd_level: Level,
    trees: &'a [Tree],
    tally: &'a mut Tally<'b>,
}

/// Adds the scores of all trees for the rows that they count for.
pub fn accumulate_rows(trees: &[Tree], rows: Rows<'_>, tally: &mut Tally<'_>) {
    if trees.first().is_some_and(|tree| !tree.predicts_target()) {
        let undefined = vec![f64::NAN; tally.outputs()];
        (0..rows.len()).for_each(|row| tally.add(row, &undefined));
    } else if tally.counts_all() || !should_use_block(trees, rows) {
        let simd_level = detect_level();
        predict_leaves_at_level(
            simd_level,
            trees,
            rows,
            &mut TallySink { simd_level, trees, tally },
        );
    } else {
        // Each tree traverses only its out-of-bag rows.
        predict_selected_leaves(
            trees,
            rows,
            tally,
            Tally::counts,
            |tally, tree, selected, leaves| {
                add_leaves(
                    tree,
                    selected.iter().map(|&[row, _]| (row as usize, leaves[row as usize])),
                    tally,
                );
            },
        );
    }
}

/// Indexes the trees for scoring one row at a time.
pub fn build_row_scorer(trees: Arc<Vec<Tree>>) -> Option<RowScorer> {
    if !trees.first()?.predicts_target() {
        return None;
    }
    let (predictor, simd_level) = (SingleRowPredictor::new(trees), detect_level());
    Some(RowScorer::new(move |values, tree_range, tally| {
        predictor.predict_leaves(
            values,
            tree_range,
            &mut TallySink { simd_level, trees: predictor.trees(), tally },
        );
    }))
}

impl LeafSink for TallySink<'_, '_> {
    fn add_tree(&mut self, tree_index: usize, leaves: &[LeafPayload]) {
        let tree = &self.trees[tree_index];
        match tree.leaf_kind() {
            LeafKind::ClassDistribution => {
                add_leaves(tree, leaves.iter().copied().enumerate(), self.tally)
            }
            _ => dispatch!(self.simd_level, _simd => self.tally.add_numbers(as_scalars(leaves))),
        }
    }

    fn add_row(&mut self, row: usize, tree_range: Range<usize>, leaves: &[LeafPayload]) {
        let (leaf_kind, tally) = (self.trees[0].leaf_kind(), &mut *self.tally);
        if tally.counts_all() && leaf_kind != LeafKind::ClassDistribution {
            return tally.add_numbers_to_row(row, as_scalars(leaves));
        }
        for (tree_index, &leaf) in tree_range.zip(leaves) {
            if tally.counts(tree_index, row) {
                add_leaves(&self.trees[tree_index], std::iter::once((row, leaf)), tally);
            }
        }
    }
}

/// Adds `(row, leaf)` pairs of one tree.
#[inline(always)]
fn add_leaves(
    tree: &Tree,
    leaves: impl Iterator<Item = (usize, LeafPayload)>,
    tally: &mut Tally<'_>,
) {
    let structure = tree.structure();
    if structure.leaf_kind != LeafKind::ClassDistribution {
        leaves.for_each(|(row, leaf)| tally.add_numbers_to_row(row, &[f64::from_bits(leaf)]));
    } else if tally.vote() == Vote::Hard || structure.probabilities.is_empty() {
        leaves.for_each(|(row, leaf)| tally.add_probability(row, decode_top_class(leaf), 1.0));
    } else {
        for (row, leaf) in leaves {
            structure.for_each_score(leaf, |class, probability| {
                tally.add_probability(row, class, probability)
            });
        }
    }
}
