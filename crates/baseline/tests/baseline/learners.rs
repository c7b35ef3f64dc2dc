//! The baseline learners against the conformance checks, known answers and edge cases.

use baseline::file::Part;
use baseline::ndarray::{Array1, Array2, Axis, array};
use baseline::{
    AnyLearner, Constant, Dataset, Learner, Linear, Model, Neighbours, Seed, Subset, kinds, laws,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

fn assert_close<'a>(found: impl IntoIterator<Item = &'a f64>, expected: &[f64]) {
    let found: Vec<f64> = found.into_iter().copied().collect();
    let is_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-8);
    assert!(is_close && found.len() == expected.len(), "{found:?} for {expected:?}");
}

fn generate_uniform(row_count: usize, column_count: usize, seed: u64) -> Array2<f64> {
    let mut rng = Seed::new(seed).rng();
    Array2::from_shape_simple_fn((row_count, column_count), || rng.random())
}

#[test]
fn baseline_learners_pass_learner_checks() {
    fn check(learner: impl Learner) {
        for class_count in [None, Some(1), Some(2), Some(5)] {
            let data = laws::table(600, class_count, 2).unwrap();
            laws::check_all(&learner, &data).unwrap();
            laws::survives_the_model_file(&learner, &data, &kinds()).unwrap();
        }
    }
    check(Linear::new());
    check(Linear::least_squares());
    check(Constant);
    check(Neighbours::new());
    check(Neighbours::new().count(40).by_distance(true));
    check(Subset::new(Linear::new(), [2, 1]));
    check(Subset::new(Linear::least_squares(), []));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::with_cases(64)
    })]

    #[test]
    fn ridge_satisfies_normal_equations(
        row_count in 2..700usize,
        column_count in 1..8usize,
        alpha in prop_oneof![Just(0.0), 0.0..50.0],
        seed: u64,
    ) {
        let (x, extra) = (generate_uniform(row_count, column_count, seed), generate_uniform(2, row_count, !seed));
        let (y, weights) = (extra.row(0), extra.row(1));
        let model = Linear::ridge(alpha).fit(&Dataset::regression(&x, y)?.with_weights(weights)?)?;
        let predict = |x: &Array2<f64>| Array1::from(model.predict(x).unwrap());
        let errors = (&y - predict(&x)) * weights / weights.mean().unwrap();
        let coefficients = predict(&Array2::eye(column_count)) - predict(&Array2::zeros((1, column_count)));
        assert_close(&[errors.sum()], &[0.0]);
        assert_close(&errors.dot(&x), &(coefficients * x.var_axis(Axis(0), 0.0) * alpha).to_vec());
    }

    #[test]
    fn linear_is_invariant_to_column_scale_and_offset(power in -1000..1020i32, seed: u64) {
        let x = generate_uniform(30, 2, seed).mapv(|input| (input * 8.0).floor());
        let moved = &x * &array![2f64.powi(power), 1.0] + array![0.0, 1e6];
        let y = generate_uniform(30, 1, !seed);
        let labels = || y.iter().map(|&y| y > 0.5);
        let score_regression = |x| Linear::new().fit(&Dataset::regression(x, &y)?)?.scores(x);
        let score_classification = |x| Linear::new().fit(&Dataset::classification(x, labels())?)?.scores(x);
        assert_close(&score_regression(&moved)?, score_regression(&x)?.as_slice().unwrap());
        assert_close(&score_classification(&moved)?, score_classification(&x)?.as_slice().unwrap());
    }

    #[test]
    fn scores_are_finite_for_any_inputs(
        inputs in prop::collection::vec(prop::num::f64::ANY, 24),
        y in prop::collection::vec(-1e290..1e290, 4),
    ) {
        let x = Array2::from_shape_vec((8, 3), inputs)?;
        let training_inputs = x.view().split_at(Axis(0), 4).0;
        let linear = [Linear::new(), Linear::least_squares(), Linear::tuned()].map(AnyLearner::new);
        let neighbours = AnyLearner::new(Neighbours::new().count(2).by_distance(true));
        for learner in linear.into_iter().chain([neighbours]) {
            let regression_scores = learner.fit(&Dataset::regression(training_inputs, &y)?)?.scores(&x)?;
            let probabilities = learner.fit(&Dataset::classification(training_inputs, [0, 1, 1, 2])?)?.scores(&x)?;
            prop_assert!(regression_scores.iter().chain(&probabilities).all(|score| score.is_finite()));
        }
    }
}

#[test]
fn constant_target_is_predicted_exactly() {
    let x = generate_uniform(10, 2, 0);
    let data = Dataset::regression(&x, [0.7; 10]).unwrap();
    assert_eq!(Linear::new().fit(&data).unwrap().predict(&x).unwrap(), [0.7; 10]);
    assert_eq!(Constant.fit(&data).unwrap().predict(&x).unwrap(), [0.7; 10]);
    assert_eq!(Neighbours::new().fit(&data).unwrap().predict(&x).unwrap(), [0.7; 10]);
}

#[test]
fn constant_applies_sample_weights_once() {
    let x = Array2::<f64>::zeros((3, 1));
    let regression =
        Dataset::regression(&x, [0.0, 0.0, 12.0]).unwrap().with_weights([1.0, 1.0, 4.0]);
    assert_close(&Constant.fit(&regression.unwrap()).unwrap().predict(&x).unwrap(), &[8.0; 3]);
    let classification =
        Dataset::classification(&x, [0, 0, 1]).unwrap().with_weights([1.0, 1.0, 6.0]);
    assert_close(
        Constant.fit(&classification.unwrap()).unwrap().scores(&x).unwrap().row(0),
        &[0.25, 0.75],
    );
}

#[test]
fn least_squares_splits_coefficient_between_duplicate_columns() {
    let data = Dataset::regression(array![[0.0, 0.0], [1.0, 1.0], [2.0, 2.0]], [0.0, 2.0, 4.0]);
    let model = Linear::least_squares().fit(&data.unwrap()).unwrap();
    assert_close(
        &model.predict(&array![[1.0, 0.0], [0.0, 1.0], [5.0, 5.0]]).unwrap(),
        &[1.0, 1.0, 10.0],
    );
}

#[test]
fn missing_and_infinite_values_share_an_indicator() {
    let x = array![[1.0], [2.0], [f64::NAN], [f64::INFINITY], [3.0]];
    let data = Dataset::regression(&x, [1.0, 2.0, 8.0, 10.0, 3.0]).unwrap();
    let model = Linear::least_squares().fit(&data).unwrap();
    assert_close(&model.predict(&x).unwrap(), &[1.0, 2.0, 9.0, 9.0, 3.0]);
}

#[test]
fn rare_unseen_and_missing_categories_score_equally() {
    let x = array![[2.0], [2.0], [1.0], [1.0], [0.0], [f64::NAN]];
    let data = Dataset::regression(&x, [5.0, 5.0, 1.0, 1.0, 8.0, 10.0]).unwrap();
    let data = data.with_categorical("x0", ["ash", "elm", "oak", "yew"]).unwrap();
    let model = Linear::least_squares().max_levels(2).fit(&data).unwrap();
    let new = array![[2.0], [1.0], [0.0], [3.0], [f64::NAN], [1.5], [-1.0]];
    assert_close(&model.predict(&new).unwrap(), &[5.0, 1.0, 9.0, 9.0, 9.0, 9.0, 9.0]);
}

#[test]
fn discriminant_matches_gaussian_posterior() {
    // The means are 1 and 5, the scatter within the classes is 10, and the prior odds are a half.
    let x = array![[0.0], [2.0], [3.0], [7.0], [1.0], [1.0]];
    let total = x.var(0.0);
    let data = Dataset::classification(&x, ["a", "a", "b", "b", "a", "a"]).unwrap();
    let scores = Linear::ridge(2.0).fit(&data).unwrap().scores(array![[4.0]]).unwrap();
    let variance = (10.0 + 2.0 * total) / 8.0;
    let odds = 0.5 * f64::exp((9.0 - 1.0) / (2.0 * variance));
    assert_close(&scores, &[1.0 / (1.0 + odds), odds / (1.0 + odds)]);
}

#[test]
fn unpenalized_discriminant_uses_separating_column() {
    let x = array![[0.0, 3.0], [0.0, 1.0], [1.0, 2.0], [1.0, 2.5]];
    let data = Dataset::classification(&x, [7, 7, 9, 9]).unwrap();
    assert_eq!(Linear::least_squares().fit(&data).unwrap().predict(&x).unwrap(), [7, 7, 9, 9]);
}

#[test]
fn linear_rejects_invalid_alpha_and_too_many_features() {
    let wide = Dataset::regression(generate_uniform(3, 2_049, 0), [1.0, 2.0, 3.0]).unwrap();
    assert_eq!(Linear::new().terms(&wide), Linear::MOST_TERMS + 1);
    let error = Linear::new().fit(&wide).unwrap_err().to_string();
    assert!(error.contains("2049") && error.contains("2048"), "{error}");
    for alpha in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(Linear::ridge(alpha).fit(&wide).unwrap_err().to_string().starts_with("alpha is"));
    }
    assert!(Subset::new(Constant, [5_000]).fit(&wide).unwrap_err().to_string().contains("5000"));
}

#[test]
fn restore_rejects_part_that_mismatches_schema() {
    let data = Dataset::from(laws::table(20, Some(3), 0).unwrap());
    let other = laws::table(20, None, 0).unwrap().select(&[0]).unwrap();
    let parts: [Part; 4] = [
        Neighbours::new().fit(&data).unwrap().to_part().unwrap(),
        Linear::new().fit(&data).unwrap().to_part().unwrap(),
        Constant.fit(&data).unwrap().to_part().unwrap(),
        Subset::new(Constant, [2]).fit(&data).unwrap().to_part().unwrap(),
    ];
    for part in parts {
        assert!(kinds().restore(&part, data.schema()).is_ok());
        assert!(kinds().restore(&part, other.schema()).is_err());
    }
}
