//! Every prediction path against a node-by-node traversal of `NodeView`.

use std::ops::Range;
use std::sync::Arc;

use learner::{Rows, Seed};
use proptest::prelude::*;
use rand::RngExt;
use tree_core::{
    LeafKind, LeafPayload, LeafSink, NodeReorderer, SingleRowPredictor, SplitRule, Tree,
    TreeBuilder, as_scalars, predict_leaves_at_level,
};

use crate::fixtures::{list_simd_levels, make_schema, seeded_config};

/// Each row's leaf values, in the order received.
struct LeafRecorder(Vec<Vec<f64>>);

impl LeafSink for LeafRecorder {
    fn add_tree(&mut self, _: usize, leaves: &[LeafPayload]) {
        assert_eq!(leaves.len(), self.0.len());
        self.0.iter_mut().zip(as_scalars(leaves)).for_each(|(values, &value)| values.push(value));
    }

    fn add_row(&mut self, row: usize, tree_range: Range<usize>, leaves: &[LeafPayload]) {
        assert_eq!(leaves.len(), tree_range.len());
        self.0[row].extend(as_scalars(leaves));
    }
}

fn build_random_tree(seed: Seed, max_splits: usize, column_count: usize) -> Tree {
    let (mut rng, mut leaves) = (seed.rng(), vec![TreeBuilder::ROOT]);
    let mut builder = TreeBuilder::new(&make_schema(None), LeafKind::Scalar).unwrap();
    for _ in 0..rng.random_range(0..=max_splits) {
        let rule = match rng.random_range(0..column_count) {
            0 => SplitRule::Threshold {
                column: 0,
                threshold: rng.random_range(0..100).into(),
                missing_left: rng.random(),
            },
            column => {
                let categories = (0..[5, 100][column - 1])
                    .filter(|&category| category == 3 || rng.random())
                    .collect();
                SplitRule::Categorical { column, categories, default_left: rng.random() }
            }
        };
        let leaf = leaves.swap_remove(rng.random_range(0..leaves.len()));
        leaves.extend(builder.split_leaf(leaf, &rule).unwrap());
    }
    leaves.into_iter().for_each(|leaf| builder.set_leaf_value(leaf, rng.random()).unwrap());
    let reordered = NodeReorderer::default().reorder_nodes(&builder).finish().unwrap();
    assert_eq!(reordered.to_text(), builder.finish().unwrap().to_text());
    reordered
}

fn traverse_view(tree: &Tree, values: &[f64]) -> f64 {
    let mut node = tree.root();
    while let Some((rule, [left, right])) = node.split_rule().zip(node.children()) {
        node = if rule.goes_left(values[rule.column()]) { left } else { right };
    }
    node.leaf_value().unwrap()
}

proptest! {
    #![proptest_config(seeded_config(60))]

    #[test]
    fn predicted_leaves_match_view_traversal(
        row_count in prop::sample::select(&[1, 9, 70, 300]),
        tree_count in prop::sample::select(&[1, 17, 140]),
        max_splits in prop::sample::select(&[2, 20, 150]),
        split_column_count in 1..=3_usize,
        has_missing: bool,
        seed: u64,
    ) {
        let (seed, mut rng) = (Seed::new(seed), Seed::new(seed).rng());
        let trees = Vec::from_iter((0..tree_count).map(|index| build_random_tree(seed.child(index), max_splits, split_column_count)));
        let unusual = [0.5, f64::INFINITY, f64::NEG_INFINITY, if has_missing { f64::NAN } else { -1.0 }];
        let values = Vec::from_iter((0..3 * row_count).map(|index| {
            unusual.get(rng.random_range(0..30)).copied().unwrap_or(rng.random_range(0..[100, 6, 101][index % 3]).into())
        }));
        let rows = Rows::new(&values, row_count, 3);
        let expected = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(trees.iter().map(|tree| traverse_view(tree, row)))));
        for simd_level in list_simd_levels() {
            let mut recorder = LeafRecorder(vec![Vec::new(); row_count]);
            predict_leaves_at_level(simd_level, &trees, rows, &mut recorder);
            prop_assert!(recorder.0 == expected, "{simd_level:?}");
        }
        let predictor = SingleRowPredictor::new(Arc::new(trees));
        for (row, expected) in rows.iter().zip(expected) {
            let start = rng.random_range(0..=expected.len());
            for tree_range in [0..expected.len(), start..rng.random_range(start..=expected.len())] {
                let mut recorder = LeafRecorder(vec![Vec::new()]);
                predictor.predict_leaves(row, tree_range.clone(), &mut recorder);
                prop_assert_eq!(&recorder.0[0], &expected[tree_range]);
            }
        }
    }
}
