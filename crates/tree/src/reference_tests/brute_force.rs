//! Impurities and splits computed from their definitions.

use std::collections::{BTreeMap, BTreeSet};

use learner::Target;
use tree_core::SplitRule;

use super::test_case::TestCase;
use crate::categorical::cardinality_penalty::SumsOfSquares;
use crate::params::enums::Criterion;

impl TestCase {
    fn get_weight(&self, row: usize) -> f64 {
        self.data.weight(row) * f64::from(self.sample.counts()[row])
    }

    pub fn sum_weights(&self, rows: &[usize]) -> f64 {
        rows.iter().map(|&row| self.get_weight(row)).sum()
    }

    fn count_samples(&self, rows: &[usize]) -> usize {
        rows.iter().map(|&row| self.sample.counts()[row] as usize).sum()
    }

    pub fn compute_leaf_scores(&self, rows: &[usize]) -> Vec<f64> {
        let total_weight = self.sum_weights(rows);
        if let (Target::Values(values), Criterion::AbsoluteError) =
            (self.data.target(), self.params.criterion)
        {
            let mut rows = rows.to_vec();
            rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
            let find_median = |rows: &[usize]| {
                let mut cumulative_weight = 0.0;
                let median_row = rows.iter().find(|&&row| {
                    cumulative_weight += self.get_weight(row);
                    cumulative_weight >= total_weight * (0.5 - 1e-12)
                });
                median_row.map_or(0.0, |&row| values[row])
            };
            let lower_median = find_median(&rows);
            rows.reverse();
            return vec![(lower_median + find_median(&rows)) / 2.0];
        }
        let mut scores = vec![0.0; self.data.schema().outputs()];
        for &row in rows {
            match self.data.target() {
                Target::Values(values) => {
                    scores[0] += self.get_weight(row) * values[row] / total_weight
                }
                Target::Classes(classes) => {
                    scores[classes[row] as usize] += self.get_weight(row) / total_weight
                }
            }
        }
        scores
    }

    pub fn is_pure(&self, rows: &[usize]) -> bool {
        rows.iter().all(|&row| match self.data.target() {
            Target::Values(values) => values[row] == values[rows[0]],
            Target::Classes(classes) => classes[row] == classes[rows[0]],
        })
    }

    /// Weight times impurity.
    pub fn compute_impurity(&self, rows: &[usize]) -> f64 {
        let scores = self.compute_leaf_scores(rows);
        let compute_loss = |row: usize| match (self.data.target(), self.params.criterion) {
            (Target::Values(values), Criterion::AbsoluteError) => (values[row] - scores[0]).abs(),
            (Target::Values(values), Criterion::Poisson) if values[row] == 0.0 => scores[0],
            (Target::Values(values), Criterion::Poisson) => {
                values[row] * (values[row] / scores[0]).ln() - values[row] + scores[0]
            }
            (Target::Values(values), _) => (values[row] - scores[0]).powi(2),
            (Target::Classes(classes), Criterion::Entropy) => -scores[classes[row] as usize].log2(),
            (Target::Classes(classes), _) => 1.0 - scores[classes[row] as usize],
        };
        rows.iter().map(|&row| self.get_weight(row) * compute_loss(row)).sum()
    }

    pub fn partition_rows(&self, rows: &[usize], rule: &SplitRule) -> (Vec<usize>, Vec<usize>) {
        rows.iter().partition(|&&row| rule.goes_left(self.data.column(rule.column())[row]))
    }

    fn count_penalized_categories(&self, rows: &[usize], column: usize) -> f64 {
        let mut categories = BTreeMap::<u64, Vec<usize>>::new();
        rows.iter().for_each(|&row| {
            categories.entry(self.data.column(column)[row].to_bits()).or_default().push(row)
        });
        let center = self.compute_leaf_scores(rows)[0];
        let encode_target = |row: usize| match (self.data.target(), self.params.criterion) {
            (Target::Classes(classes), _) => (classes[row] as usize, 1.0),
            (Target::Values(values), Criterion::AbsoluteError) if values[row] == center => (0, 0.0),
            (Target::Values(values), Criterion::AbsoluteError) => {
                (0, (values[row] - center).signum())
            }
            (Target::Values(values), _) => (0, values[row] - center),
        };
        let sum_squares = |rows: &[usize]| {
            let mut sums = vec![0.0; self.data.schema().outputs()];
            rows.iter().for_each(|&row| {
                sums[encode_target(row).0] += self.get_weight(row) * encode_target(row).1
            });
            sums.iter().map(|sum| sum * sum).sum::<f64>() / self.sum_weights(rows)
        };
        let sums_of_squares = SumsOfSquares {
            by_node: sum_squares(rows),
            by_category: categories.values().map(|rows| sum_squares(rows)).sum(),
            by_row: rows.chunks(1).map(sum_squares).sum(),
        };
        let compute_inverse_size = |rows: &Vec<usize>| {
            rows.iter().map(|&row| self.get_weight(row) * self.data.weight(row)).sum::<f64>()
                / self.sum_weights(rows)
        };
        let mean_inverse_size =
            categories.values().map(compute_inverse_size).sum::<f64>() / self.sum_weights(rows);
        sums_of_squares.count_penalized_categories(categories.len(), mean_inverse_size)
    }

    /// The children's impurity plus the column's cardinality penalty, if the split is valid.
    pub fn compute_cost(&self, rows: &[usize], rule: &SplitRule) -> Option<f64> {
        let (left, right) = self.partition_rows(rows, rule);
        let mut cost = self.compute_impurity(&left) + self.compute_impurity(&right);
        if let SplitRule::Categorical { column, .. } = *rule {
            let penalty =
                self.params.cardinality_penalty * self.count_penalized_categories(rows, column);
            cost += penalty * self.compute_impurity(rows) / self.count_samples(rows) as f64;
        }
        let is_valid = |rows: &[usize]| {
            self.count_samples(rows) >= self.params.min_samples_leaf
                && (self.params.criterion != Criterion::Poisson
                    || self.compute_leaf_scores(rows)[0] > 0.0)
        };
        (is_valid(&left) && is_valid(&right)).then_some(cost)
    }

    /// Every split of a column, in tie-breaking order. Returns `None` for a categorical column with too many
    /// subsets, or whose search is not exact.
    pub fn enumerate_splits(&self, rows: &[usize], column: usize) -> Option<Vec<SplitRule>> {
        let values = rows.iter().map(|&row| self.data.column(column)[row]);
        let values: BTreeSet<u64> =
            values.filter(|value| !value.is_nan()).map(|value| value as u64).collect();
        if self.data.schema().columns()[column].levels().is_none() {
            let midpoints =
                values.iter().zip(values.iter().skip(1)).map(|(a, b)| (a + b) as f64 / 2.0);
            let thresholds = midpoints.chain([f64::INFINITY]);
            let make_rules = |missing_left| {
                thresholds.clone().map(move |threshold| SplitRule::Threshold {
                    column,
                    threshold,
                    missing_left,
                })
            };
            return Some(make_rules(false).chain(make_rules(true)).collect());
        }
        let is_exact = self.compute_leaf_scores(rows).iter().filter(|&&score| score != 0.0).count()
            <= 2
            && match (self.data.target(), self.params.criterion) {
                (Target::Values(targets), Criterion::Poisson) => {
                    rows.iter().all(|&row| targets[row] > 0.0)
                }
                (_, criterion) => criterion != Criterion::AbsoluteError,
            };
        let make_rule = |bits: u32| {
            let selected = values.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
            SplitRule::Categorical {
                column,
                categories: selected.map(|(_, &category)| category as u32).collect(),
                default_left: true,
            }
        };
        (is_exact && self.params.min_samples_leaf == 1 && values.len() <= 6)
            .then(|| (0..1 << values.len()).map(make_rule).collect())
    }
}
