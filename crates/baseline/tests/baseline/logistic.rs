//! Logistic regression against its optimality conditions, and its folds against refits.

use baseline::ndarray::{Array1, Array2, Axis, array};
use baseline::{Dataset, Fitted, Folds, Learner, Logistic, Seed, Shared, Trainer, kinds, laws};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

const SEED: Seed = Seed::new(0);

#[test]
fn logistic_passes_learner_checks() {
    for class_count in [1, 2, 5] {
        let data = laws::table(600, Some(class_count), 2).unwrap();
        laws::check_all(&Logistic::new(), &data).unwrap();
        laws::survives_the_model_file(&Logistic::new(), &data, &kinds()).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::with_cases(100)
    })]

    /// Without noise, the classes are linearly separable.
    #[test]
    fn logistic_gradient_is_zero_at_solution(
        row_count in 4..600usize,
        column_count in prop_oneof![9 => 1..8usize, 1 => 64..70usize],
        class_count in 2..6usize,
        alpha in prop_oneof![Just(1e-6), 0.01..100.0],
        noise in prop_oneof![Just(0.0), Just(0.5)],
        seed: u64,
    ) {
        let mut rng = Seed::new(seed).rng();
        let x = Array2::from_shape_simple_fn((row_count, column_count), || rng.random::<f64>());
        let x = (&x - x.mean_axis(Axis(0)).unwrap()) / x.std_axis(Axis(0), 0.0);
        let weights = Array1::from_shape_simple_fn(row_count, || rng.random_range(0.1..3.0));
        let mut label = |input: f64| ((input / 3.5 + 0.5 + noise * rng.random::<f64>()) * class_count as f64) as usize;
        let labels: Vec<usize> = x.column(0).iter().map(|&input| label(input).min(class_count - 1)).collect();
        let mut present = labels.clone();
        present.sort_unstable();
        present.dedup();
        let data = Dataset::classification(&x, labels.clone())?.with_weights(&weights)?;
        let model = Logistic::new().alpha(alpha).fit(&data)?;

        let is_true_class = |(row, class): (usize, usize)| f64::from(labels[row] == present[class]);
        let errors = Array2::from_shape_fn((row_count, present.len()), is_true_class) - model.scores(&x)?;
        let errors = &errors.t() * (&weights / weights.mean().unwrap());
        // Small steps from the origin, where no probability underflows, reveal the slopes.
        let logits = |x: Array2<f64>| {
            let logs = model.scores(x).unwrap().ln();
            &logs - logs.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1))
        };
        let coefficients = (logits(Array2::eye(column_count) * 1e-3) - logits(Array2::zeros((1, column_count)))) * 1e3;
        let penalty_factor = if present.len() == 2 { 2.0 } else { 1.0 };
        let loss_gradient = errors.dot(&x);
        let is_near_zero = |value: &f64| value.abs() < 1e-6;
        prop_assert!(errors.sum_axis(Axis(1)).iter().all(is_near_zero), "{}", errors.sum_axis(Axis(1)));
        if coefficients.iter().all(|value| value.is_finite()) {
            let gradient = loss_gradient - &coefficients.t() * alpha * penalty_factor;
            prop_assert!(gradient.iter().all(is_near_zero), "{gradient}");
        }
    }

    #[test]
    fn logistic_scores_are_finite_for_any_inputs_and_weights(
        inputs in prop::collection::vec(prop::num::f64::ANY, 24),
        powers in prop::collection::vec(-300..300i32, 5),
        alpha in prop_oneof![Just(1e-6), Just(1.0), Just(1e100)],
    ) {
        let x = Array2::from_shape_vec((8, 3), inputs)?;
        let data = Dataset::classification(x.view().split_at(Axis(0), 5).0, [0, 1, 1, 2, 0])?;
        let data = data.with_weights(powers.iter().map(|&power| 10f64.powi(power)))?;
        let scores = Logistic::new().alpha(alpha).fit(&data)?.scores(&x)?;
        prop_assert!(scores.iter().all(|score| score.is_finite()), "{scores}");
    }
}

#[test]
fn logistic_held_out_matches_fold_refits() {
    let base = laws::table(30, Some(3), 1).unwrap();
    let grouped = base.clone().with_groups((0..30).map(|row| row / 3)).unwrap();
    for (data, folds, label) in
        [(&base, 5, "5 folds"), (&base, 99, "leave-one-out"), (&grouped, 4, "4 folds by group")]
    {
        let trainer = Logistic::new().folds(folds).prepare(data, &mut Shared::new()).unwrap();
        let model = trainer.train(&data.sample(), SEED).unwrap();
        let held_out = trainer.held_out(&model, &data.sample(), SEED).unwrap().unwrap();
        assert_eq!((&*held_out.label(), held_out.coverage()), (label, 1.0));
        let rows = Folds::random(data, &data.sample(), folds, SEED).rows(1).to_vec();
        let refit = trainer.train(&data.sample().without(rows.clone()), SEED).unwrap();
        let scores =
            Fitted::new(refit, &Dataset::from(data.clone())).scores(laws::inputs(data)).unwrap();
        assert!(rows.iter().all(|&row| scores.row(row).iter().eq(held_out.get(row).unwrap())));
    }
}

#[test]
fn logistic_rejects_regression_and_invalid_settings() {
    let get_error = |logistic: Logistic, class_count| {
        logistic
            .fit(&Dataset::from(laws::table(9, class_count, 0).unwrap()))
            .unwrap_err()
            .to_string()
    };
    assert!(get_error(Logistic::new(), None).contains("regression; it must be classification"));
    assert!(get_error(Logistic::new().alpha(0.0), Some(2)).starts_with("alpha is 0.0"));
    assert!(get_error(Logistic::new().alpha(f64::NAN), Some(2)).starts_with("alpha is NaN"));
    assert!(get_error(Logistic::new().folds(1), Some(2)).starts_with("the number of folds is 1"));
}

#[test]
fn logistic_without_features_predicts_class_frequencies() {
    let data = Dataset::classification(Array2::<f64>::ones((4, 1)), [0, 0, 1, 2]).unwrap();
    let scores = Logistic::new().fit(&data).unwrap().scores(array![[1.0]]).unwrap();
    assert!((scores - array![0.5, 0.25, 0.25]).iter().all(|error| error.abs() < 1e-12));
}
