//! A tree's inspection methods against the model-agnostic ones.

use learner::ndarray::Array2;
use learner::{Dataset, Fitted, Importance, Learner, Model, Rows, Seed, laws};
use proptest::prelude::*;
use tree_core::Tree;

use super::test_case::{TestCase, seeded_config};
use crate::params::cart::Cart;

/// A tree that exposes only `score_row`.
struct BlackBoxModel(Tree);

impl Model for BlackBoxModel {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        self.0.score_row(row, scores);
    }
}

proptest! {
    #![proptest_config(seeded_config(150))]

    #[test]
    fn dependence_and_importance_match_brute_force(row_count in 1..300_usize, seed: u64) {
        let case = TestCase::generate(row_count, seed);
        let tree = Fitted::new(case.grow_tree(), &Dataset::from(case.data.clone()));
        let black_box = tree.with_model(BlackBoxModel(Tree::clone(&tree)));
        let (x, grid) = (laws::inputs(&case.data), [0.0, 1.0, f64::NAN, 2.0, 0.5, 5.0, 37.0, 1e11, -1.0]);
        let [actual, expected] = [tree.partial_dependence_at(&x, "0", grid)?, black_box.partial_dependence_at(&x, "0", grid)?];
        prop_assert!((actual.scores - expected.scores).iter().all(|difference| difference.abs() < 1e-11));

        let other_tree = TestCase { seed: case.seed.child(0), ..TestCase::generate(row_count, seed) }.grow_tree();
        let (trees, grid) = ([Tree::clone(&tree), other_tree], Vec::from_iter((0..70).map(|point| f64::from(point * 7 % 45))));
        let [mut actual, mut expected] = [(); 2].map(|()| vec![f64::NAN; grid.len() * case.data.schema().outputs()]);
        Rows::with_training_rows(&case.data, &Vec::from_iter(0..row_count), |rows| {
            Tree::mean_dependence(&trees, rows, 0, &grid, &mut actual);
            BlackBoxModel::mean_dependence(&trees.clone().map(BlackBoxModel), rows, 0, &grid, &mut expected);
        });
        prop_assert!(actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 1e-11));

        let (actual, expected) = (tree.importance(&case.data, seed)?, black_box.importance(&case.data, seed)?);
        prop_assert_eq!([actual.len(), expected.len()], [case.data.width(); 2]);
        for (actual, expected) in actual.iter().zip(&expected) {
            let get_error = |importance: &Importance| importance.standard_error.unwrap_or(-1.0);
            prop_assert!((actual.value - expected.value).abs() + (get_error(actual) - get_error(expected)).abs() < 1e-10);
        }
    }

    #[test]
    fn apply_and_path_match_scalar_traversal(row_count in 1..700_usize, seed: u64) {
        let case = TestCase::generate(row_count, seed);
        let (tree, x) = (case.grow_tree(), laws::inputs(&case.data));
        let structure = tree.structure();
        let leaves = Vec::from_iter(structure.preorder().filter(|&(node_index, _)| structure.is_leaf(node_index)));
        for x in [&x + 0.5, x] {
            for (row, leaf_index) in x.rows().into_iter().zip(tree.apply(&x)?) {
                let ((node_index, depth), path) = (leaves[leaf_index], tree.path(&row.to_vec())?);
                prop_assert_eq!(structure.decision_path(|column| row[column]).last(), Some(node_index));
                prop_assert_eq!(path.len(), depth);
                for condition in path {
                    prop_assert!(condition.contains(row[tree.schema().position(&condition.column().name)?]));
                }
            }
        }
    }
}

#[test]
fn dependence_is_exact_where_quantized_codes_collide() -> learner::Result<()> {
    let extremes = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, f64::MIN, 0.0, -0.0];
    let scales: [fn(f64) -> f64; 5] = [
        |step| step * 5e-324,
        |step| step * 3e306,
        |step| step * 1e305 - f64::MAX,
        |step| 10_f64.powf(step),
        |step| 1.0 + step * f64::EPSILON,
    ];
    for (scale, seed) in scales.into_iter().zip(0..) {
        let x = Array2::from_shape_fn((400, 3), |(row, column)| {
            let draw = Seed::new(seed).child((3 * row + column) as u64).below(107);
            extremes.get(draw).copied().unwrap_or_else(|| scale(draw as f64 - 57.0))
        });
        let tree =
            Cart::new().fit(&Dataset::regression(&x, (0..400).map(|row| f64::from(row % 17)))?)?;
        let (black_box, grid) =
            (tree.with_model(BlackBoxModel(Tree::clone(&tree))), x.column(0).to_vec());
        let actual = tree.partial_dependence_at(&x, "x0", grid.clone())?.scores;
        let expected = black_box.partial_dependence_at(&x, "x0", grid)?.scores;
        assert!(
            (actual - expected).iter().all(|difference| difference.abs() < 1e-11),
            "scale {seed}"
        );
    }
    Ok(())
}
