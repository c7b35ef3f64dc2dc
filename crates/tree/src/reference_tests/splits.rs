//! Every node of a grown tree against a brute-force search.

use std::collections::BTreeMap;

use learner::{
    Data, Dataset, Fitted, Learner, Model, Sample, Schema, Seed, Shared, Target, Trainer, laws,
};
use proptest::prelude::*;
use tree_core::{SplitRule, Tree};

use super::test_case::{TestCase, list_narrower_simd_levels, list_rules, seeded_config};
use crate::context::TrainContext;
use crate::params::cart::Cart;
use crate::params::enums::{Criterion, Splitter};
use crate::split::column_sampler::ColumnSampler;

impl TestCase {
    /// Checks one node against all splits of the columns that it should have sampled.
    fn check_best_split(
        &self,
        rows: &[usize],
        rule: Option<&SplitRule>,
        seed: Seed,
        context: &TrainContext,
    ) {
        let (mut sampler, mut candidates, mut is_exhaustive) =
            (ColumnSampler::default(), Vec::new(), true);
        sampler.reset(&context.columns);
        let (impurity, tolerance) =
            (self.compute_impurity(rows), 1e-11 * self.compute_impurity(rows).max(1.0));
        let has_gain = |(cost, _): &(f64, SplitRule)| *cost <= impurity + tolerance;
        while sampler.sampled_count() < context.max_features
            || (sampler.sampled_count() < context.columns.len()
                && is_exhaustive
                && !candidates.iter().any(has_gain))
        {
            let rules = self.enumerate_splits(rows, sampler.sample_column(seed).column as usize);
            is_exhaustive &= rules.is_some();
            candidates.extend(
                rules
                    .into_iter()
                    .flatten()
                    .filter_map(|rule| Some((self.compute_cost(rows, &rule)?, rule))),
            );
        }
        let Some(rule) = rule else {
            return assert!(candidates.is_empty(), "a leaf has a valid split");
        };
        let max_cost =
            candidates.iter().map(|(cost, _)| *cost).fold(f64::INFINITY, f64::min) + tolerance;
        assert!(
            self.compute_cost(rows, rule).expect("the split is valid") <= max_cost,
            "the split is not the best"
        );
        if is_exhaustive {
            let (_, expected) = candidates.iter().find(|(cost, _)| *cost <= max_cost).unwrap();
            assert_eq!(
                rule.column(),
                expected.column(),
                "a tie must go to the first sampled column"
            );
            if let (
                SplitRule::Threshold { threshold, .. },
                SplitRule::Threshold { threshold: expected, .. },
            ) = (rule, expected)
            {
                assert_eq!(threshold, expected, "a tie must go to the lowest threshold");
            }
        }
        if !rows.iter().any(|&row| self.data.column(rule.column())[row].is_nan()) {
            let (left, right) = self.partition_rows(rows, rule);
            let is_left_majority = self.sum_weights(&left) >= self.sum_weights(&right) - 1e-9;
            assert_eq!(
                rule.goes_left(f64::NAN),
                is_left_majority,
                "NaN must go to the child of larger weight"
            );
        }
    }

    /// A random split must be valid, and without constraints must exist wherever rows differ.
    fn check_random_split(&self, rows: &[usize], rule: Option<&SplitRule>, context: &TrainContext) {
        if let Some(rule) = rule {
            return assert!(self.compute_cost(rows, rule).is_some(), "a child is too small");
        }
        let is_constant = |&column: &u32| {
            let get_bits = |row: usize| self.data.column(column as usize)[row].to_bits();
            rows.iter().all(|&row| get_bits(row) == get_bits(rows[0]))
        };
        let has_constraints =
            self.params.min_samples_leaf > 1 || self.params.criterion == Criterion::Poisson;
        assert!(has_constraints || context.columns.iter().all(is_constant));
    }

    /// Checks every node, and returns the expected scores of each leaf.
    fn check_nodes(&self, tree: &Tree) -> BTreeMap<usize, Vec<f64>> {
        let context = self.create_context();
        let (mut pending, mut leaves) =
            (vec![(tree.root(), self.list_rows(), 0, self.seed)], BTreeMap::new());
        while let Some((node, rows, depth, seed)) = pending.pop() {
            let rule = node.split_rule();
            if depth == self.params.max_depth || self.is_pure(&rows) {
                assert_eq!(rule, None);
            } else if self.params.splitter == Splitter::Random {
                self.check_random_split(&rows, rule.as_ref(), &context);
            } else {
                self.check_best_split(&rows, rule.as_ref(), seed, &context);
            }
            let Some((rule, [left, right])) = rule.zip(node.children()) else {
                leaves.insert(node.index(), self.compute_leaf_scores(&rows));
                continue;
            };
            let (left_rows, right_rows) = self.partition_rows(&rows, &rule);
            pending.extend([
                (left, left_rows, depth + 1, seed.child(0)),
                (right, right_rows, depth + 1, seed.child(1)),
            ]);
        }
        leaves
    }

    fn check_tree(&self) {
        let tree = Fitted::new(self.grow_tree(), &Dataset::from(self.data.clone()));
        for simd_level in list_narrower_simd_levels() {
            let other = self.grow_with_context(|context| context.simd_level = simd_level);
            assert!(other.to_part().unwrap() == tree.to_part().unwrap(), "{simd_level:?} differs");
        }
        let (leaves, x) = (self.check_nodes(&tree), laws::inputs(&self.data));
        for x in [
            x.mapv(|value| value + 0.5),
            x.mapv(|value| value.max(0.0).next_up()),
            x.mapv(|value| value.max(1.0)),
            x,
        ] {
            for (row, scores) in x.rows().into_iter().zip(tree.scores(&x).unwrap().rows()) {
                let mut node = tree.root();
                while let Some((rule, [left, right])) = node.split_rule().zip(node.children()) {
                    node = if rule.goes_left(row[rule.column()]) { left } else { right };
                }
                assert!(
                    scores.iter().zip(&leaves[&node.index()]).all(|(a, b)| (a - b).abs() < 1e-10)
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded_config(600))]

    #[test]
    fn best_split_matches_brute_force_in_small_trees(row_count in 1..150_usize, seed: u64) {
        TestCase::generate(row_count, seed).check_tree();
    }

    #[test]
    fn best_split_matches_brute_force_for_regression_criteria(row_count in 1..150_usize, seed: u64) {
        TestCase::generate_with(row_count, seed, &[None], 0.3).with_any_criterion().check_tree();
    }

    #[test]
    fn random_splits_are_valid(row_count in 1..400_usize, seed: u64) {
        let case = TestCase::generate(row_count, seed).with_any_criterion();
        case.map_params(|params| params.splitter(Splitter::Random)).check_tree();
    }

    #[test]
    fn sample_gives_same_tree_as_table_of_its_rows(
        row_count in 1..600_usize,
        splitter in prop::sample::select(&[Splitter::Best, Splitter::Best, Splitter::Random]),
        seed: u64,
    ) {
        let case = TestCase::generate(row_count, seed).with_any_criterion().map_params(|params| params.splitter(splitter));
        let rows: Vec<usize> = case.sample.rows().flat_map(|(row, multiplicity)| vec![row; multiplicity as usize]).collect();
        let gather_values = |values: &[f64]| rows.iter().map(|&row| values[row]).collect::<Vec<f64>>();
        let target = match case.data.target() {
            Target::Values(values) => Target::Values(gather_values(values)),
            Target::Classes(classes) => Target::Classes(rows.iter().map(|&row| classes[row]).collect()),
        };
        let columns = (0..case.data.width()).map(|column| gather_values(case.data.column(column))).collect();
        let expanded = Data::new(Schema::clone(case.data.schema()), columns, target)?
            .with_weights(rows.iter().map(|&row| case.data.weight(row)).collect())?;
        let expected = case.params.prepare(&expanded, &mut Shared::new())?.train(&expanded.sample(), case.seed)?;
        prop_assert!(list_rules(&case.grow_tree()) == list_rules(&expected));
    }
}

#[test]
fn low_weight_outlier_in_first_row_does_not_hide_best_split() -> learner::Result<()> {
    let data = Dataset::regression(
        learner::ndarray::array![[1.0], [0.0], [2.0], [3.0]],
        [0.0, 1.0, 1.0, 1.00001],
    )?;
    let sample = Sample::from_counts(vec![1, 300_000_000, 300_000_000, 300_000_000]);
    let tree = Cart::new().prepare(&data, &mut Shared::new())?.train(&sample, Seed::new(0))?;
    assert!(matches!(tree.root().split_rule(), Some(SplitRule::Threshold { threshold: 2.5, .. })));
    Ok(())
}

proptest! {
    #![proptest_config(seeded_config(80))]

    #[test]
    fn best_split_matches_brute_force_in_large_nodes(row_count in 400..1_800_usize, seed: u64) {
        TestCase::generate(row_count, seed).with_any_criterion().check_tree();
    }

    #[test]
    fn best_split_matches_brute_force_near_u16_limit(row_count in 2..600_usize, size in 32_766..32_770_u32, uses_packed_gini: bool, seed: u64) {
        let mut case = match uses_packed_gini {
            true => TestCase::generate_quadratic(row_count, seed, Some(&[Some(2), Some(5), Some(60)])),
            false => TestCase::generate(row_count, seed),
        };
        let factor = size / case.sample.size() as u32;
        let mut multiplicities: Vec<u32> = case.sample.counts().iter().map(|count| count * factor).collect();
        multiplicities[0] += size - multiplicities.iter().sum::<u32>();
        case.sample = Sample::from_counts(multiplicities);
        case.check_tree();
    }
}
