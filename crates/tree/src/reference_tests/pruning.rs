//! Pruning, best-first growth and impurity importance against their definitions.

use learner::{
    Dataset, Folds, Learner, Model, Rows, Seed, Shared, Target, Trainer, laws, top_class,
};
use proptest::prelude::*;
use tree_core::Tree;

use super::test_case::{TestCase, list_rules, seeded_config};
use crate::node_stats::ImpurityEvaluator;
use crate::params::cart::Cart;
use crate::params::enums::Pruning;
use crate::prune::path::ValidatedStep;
use crate::seeds::derive_pruning_fold_seed;

impl TestCase {
    /// The rows of each node.
    fn route_rows(&self, tree: &Tree) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); tree.structure().nodes().len()];
        rows[0] = self.list_rows();
        for (node_index, node) in tree.structure().splits() {
            let (left, rule) =
                (node.left_child(), tree.structure().split_rule(node_index).unwrap());
            (rows[left], rows[left + 1]) = self.partition_rows(&rows[node_index], &rule);
        }
        rows
    }

    /// The mean impurity of a tree's leaves. Also checks each leaf's scores against its rows.
    fn compute_tree_impurity(&self, tree: &Tree) -> f64 {
        let (rows, structure) = (self.route_rows(tree), tree.structure());
        let check_leaf = |node_index: usize| {
            let mut differences = self.compute_leaf_scores(&rows[node_index]);
            structure.for_each_score(structure.nodes()[node_index].payload(), |output, score| {
                differences[output] -= score
            });
            assert!(differences.iter().all(|difference| difference.abs() < 1e-10));
            self.compute_impurity(&rows[node_index])
        };
        (0..rows.len())
            .filter(|&node_index| structure.is_leaf(node_index))
            .map(check_leaf)
            .sum::<f64>()
            / self.sum_weights(&rows[0])
    }

    /// The minimum cost of any subtree, and the fewest leaves that reach it.
    fn find_optimal_subtree(&self, tree: &Tree, alpha: f64) -> (f64, usize) {
        let rows = self.route_rows(tree);
        let total_weight = self.sum_weights(&rows[0]);
        let mut best = Vec::from_iter(
            rows.iter().map(|rows| (self.compute_impurity(rows) / total_weight + alpha, 1)),
        );
        for (node_index, node) in tree.structure().splits().rev() {
            let [left, right] = [0, 1].map(|side| best[node.left_child() + side]);
            if left.0 + right.0 < best[node_index].0 {
                best[node_index] = (left.0 + right.0, left.1 + right.1);
            }
        }
        best[0]
    }
}

proptest! {
    #![proptest_config(seeded_config(120))]

    #[test]
    fn pruning_path_steps_are_optimal_subtrees(row_count in 1..120_usize, seed: u64) {
        let case = TestCase::generate(row_count, seed).with_any_criterion();
        let case = TestCase { sample: case.data.sample(), seed: Seed::new(0), ..case };
        let (full_tree, path) = (case.grow_tree(), case.params.pruning_path(&case.data, 0)?);
        prop_assert_eq!((path[0].leaves, path[path.len() - 1].leaves), (full_tree.leaves(), 1));
        for (index, step) in path.iter().enumerate().step_by(1 + path.len() / 10) {
            let pruned = case.grow_with_params(case.params.clone().ccp_alpha(step.alpha));
            prop_assert_eq!(pruned.leaves(), step.leaves);
            prop_assert!((case.compute_tree_impurity(&pruned) - step.impurity).abs() < 1e-10);
            let next_alpha = path.get(index + 1).map_or(step.alpha + 1.0, |next| next.alpha);
            if next_alpha - step.alpha > 1e-9 {
                let midpoint = (step.alpha + next_alpha) / 2.0;
                let (cost, leaf_count) = case.find_optimal_subtree(&full_tree, midpoint);
                prop_assert_eq!(leaf_count, step.leaves);
                prop_assert!((cost - step.impurity - midpoint * leaf_count as f64).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn best_first_takes_split_of_largest_gain(row_count in 1..150_usize, leaf_count in 1..12_usize, seed: u64) {
        let case = TestCase::generate(row_count, seed).with_any_criterion();
        let grow_limited = |leaf_count| case.grow_with_params(case.params.clone().max_leaf_nodes(leaf_count));
        let (full_tree, limited, unlimited) = (case.grow_tree(), grow_limited(leaf_count), grow_limited(usize::MAX));
        prop_assert!(list_rules(&unlimited) == list_rules(&full_tree) && unlimited.depth() == full_tree.depth());
        prop_assert_eq!(limited.leaves(), leaf_count.min(full_tree.leaves()));

        let (full_rows, limited_rows) = (case.route_rows(&full_tree), case.route_rows(&limited));
        let is_frontier = |rows: &Vec<usize>| (0..limited_rows.len()).any(|index| limited.structure().is_leaf(index) && limited_rows[index] == *rows);
        let gains = full_tree.structure().splits().filter(|(index, _)| is_frontier(&full_rows[*index])).map(|(index, node)| {
            let get_impurity = |index: usize| case.compute_impurity(&full_rows[index]);
            get_impurity(index) - get_impurity(node.left_child()) - get_impurity(node.left_child() + 1)
        });
        let decrease = case.compute_tree_impurity(&limited) - case.compute_tree_impurity(&grow_limited(leaf_count + 1));
        prop_assert!((decrease - gains.fold(0.0, f64::max) / case.sum_weights(&full_rows[0])).abs() < 1e-10);
    }

    #[test]
    fn impurity_importance_sums_to_total_decrease(row_count in 1..150_usize, seed: u64) {
        let case = TestCase::generate(row_count, seed).with_any_criterion();
        let (tree, trainer) = (case.grow_tree(), case.params.prepare(&case.data, &mut Shared::new())?);
        let root_only = case.grow_with_params(case.params.clone().max_depth(0));
        let expected = case.compute_tree_impurity(&root_only) - case.compute_tree_impurity(&tree);
        let scaled_sum = trainer.impurity_decrease(&tree, &case.sample)?.iter().sum();
        let actual = ImpurityEvaluator::new(&trainer.grower.context, &case.data.sample()).unscale_loss(scaled_sum);
        prop_assert!((actual - expected).abs() < 1e-10);
    }
}

#[test]
fn validated_path_errors_match_pruned_refits() -> learner::Result<()> {
    for class_count in [None, Some(3)] {
        let (data, seed) = (Dataset::from(laws::table(120, class_count, 3)?), Seed::new(0));
        let path = Cart::new().validated_pruning_path(&data, 0)?;
        let folds = Folds::random(&data, &data.sample(), 10, derive_pruning_fold_seed(seed));
        for (index, validated) in path.iter().enumerate() {
            let get_midpoint =
                |next: &ValidatedStep| validated.step.alpha.sqrt() * next.step.alpha.sqrt();
            let params = Cart::new().ccp_alpha(path.get(index + 1).map_or(1e300, get_midpoint));
            let (trainer, mut errors) = (params.prepare(&data, &mut Shared::new())?, Vec::new());
            for fold in 0..10 {
                let tree =
                    trainer.train(&folds.train_sample(&data, &data.sample(), fold, false), seed)?;
                for &row in folds.rows(fold) {
                    let mut scores = vec![0.0; data.schema().outputs()];
                    Rows::with_training_rows(&data, &[row], |rows| {
                        tree.score_rows(rows, &mut scores)
                    });
                    errors.push(match data.target() {
                        Target::Values(values) => (values[row] - scores[0]).powi(2),
                        Target::Classes(codes) => {
                            f64::from(top_class(&scores) != codes[row] as usize)
                        }
                    });
                }
            }
            let errors = learner::ndarray::Array1::from(errors);
            assert!((validated.error - errors.sum() / 120.0).abs() < 1e-12);
            assert!((validated.standard_error - errors.std(0.0) / 120_f64.sqrt()).abs() < 1e-10);
        }
        let best = path.iter().rev().min_by(|a, b| a.error.total_cmp(&b.error)).unwrap();
        let one_error = path
            .iter()
            .rfind(|validated| validated.error <= best.error + best.standard_error)
            .unwrap();
        for (pruning, expected) in
            [(Pruning::LeastError, best), (Pruning::OneStandardError, one_error)]
        {
            assert_eq!(Cart::new().pruning(pruning).fit(&data)?.leaves(), expected.step.leaves);
        }
    }
    Ok(())
}
