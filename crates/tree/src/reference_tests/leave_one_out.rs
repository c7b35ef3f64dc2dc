//! Leave-one-out predictions against a refit for each row.

use learner::{Data, Learner, Model, Rows, Schema, Shared, Target, Trainer};
use proptest::prelude::*;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::test_case::{TestCase, seeded_config};
use crate::leave_one_out::predict_leave_one_out;

impl TestCase {
    /// Refits for up to 100 of the rows.
    fn check_leave_one_out(&self) {
        let trainer = self.params.prepare(&self.data, &mut Shared::new()).unwrap();
        let held_out =
            predict_leave_one_out(&self.create_context(), &self.sample, self.seed).unwrap();
        let row_count = self.list_rows().len();
        assert_eq!(held_out.iter().count(), if row_count > 1 { row_count } else { 0 });
        for (row, scores) in held_out.iter().step_by(1 + row_count / 100) {
            let (tree, mut expected) = (
                trainer.train(&self.sample.without([row]), self.seed).unwrap(),
                vec![f64::NAN; scores.len()],
            );
            Rows::with_training_rows(&self.data, &[row], |rows| {
                tree.score_rows(rows, &mut expected)
            });
            let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-11 * b.abs().max(1.0);
            assert!(
                scores.iter().zip(&expected).all(is_close),
                "row {row}: {scores:?}, expected {expected:?}"
            );
        }
    }

    /// Adds split limits, and rows with extreme targets or weights.
    fn with_outliers_and_limits(self) -> Self {
        let (original, mut rng) = (&self.data, self.seed.child(0).rng());
        let mut contaminate = |value: f64, outliers: &[f64]| {
            if rng.random_bool(0.03) { *outliers.choose(&mut rng).unwrap() } else { value }
        };
        let target = match original.target() {
            Target::Values(values) => Target::Values(
                values.iter().map(|&value| contaminate(value, &[1e3, 1e9])).collect(),
            ),
            classes => classes.clone(),
        };
        let weights =
            (0..original.rows()).map(|row| contaminate(original.weight(row), &[1e-6, 1e3, 1e6]));
        let columns =
            (0..original.width()).map(|column| original.column(column).to_vec()).collect();
        let mut data = Data::new(Schema::clone(original.schema()), columns, target).unwrap();
        if original.weights().is_some() {
            data = data.with_weights(weights.collect()).unwrap();
        }
        let params = self
            .params
            .min_samples_split(*[2, 9].choose(&mut rng).unwrap())
            .min_impurity_decrease(*[0.0, 1e-4, 0.01].choose(&mut rng).unwrap());
        Self { data, params, ..self }
    }
}

proptest! {
    #![proptest_config(seeded_config(400))]

    #[test]
    fn leave_one_out_matches_refits(row_count in 1..120_usize, seed: u64) {
        TestCase::generate(row_count, seed).check_leave_one_out();
    }

    #[test]
    fn leave_one_out_matches_refits_with_outliers_and_limits(row_count in 1..120_usize, seed: u64) {
        TestCase::generate(row_count, seed).with_outliers_and_limits().check_leave_one_out();
    }
}

proptest! {
    #![proptest_config(seeded_config(40))]

    #[test]
    fn leave_one_out_matches_refits_in_large_trees(row_count in 400..1_500_usize, seed: u64) {
        TestCase::generate(row_count, seed).map_params(|params| params.max_depth(usize::MAX)).check_leave_one_out();
    }
}
