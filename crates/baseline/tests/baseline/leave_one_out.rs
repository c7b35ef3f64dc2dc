//! Closed-form leave-one-out scores against refits.

use baseline::metrics::Metric;
use baseline::ndarray::{Array2, array};
use baseline::{
    Constant, Data, Dataset, HeldOut, HeldOutKind, Influence, Learner, Linear, Model, Neighbours,
    Rows, Sample, Seed, Shared, Subset, Trainer, laws,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

const SEED: Seed = Seed::new(0);

fn assert_equals_refits(learner: &impl Learner, data: &Data, sample: &Sample) -> HeldOut {
    let trainer = learner.prepare(data, &mut Shared::new()).unwrap();
    let model = trainer.train(sample, SEED).unwrap();
    let held_out = trainer.held_out(&model, sample, SEED).unwrap().unwrap();
    assert_eq!(held_out.kind(), HeldOutKind::LeaveOneOut);
    let rows: Vec<usize> = data.weighted_rows(sample).map(|(row, _)| row).collect();
    assert!(held_out.iter().map(|(row, _)| row).eq(rows.iter().copied()));
    for &row in rows.iter().step_by(rows.len().div_ceil(40)) {
        let refit = trainer.train(&sample.without([row]), SEED).unwrap();
        let mut expected = vec![0.0; data.schema().outputs()];
        Rows::with_training_rows(data, &[row], |rows| refit.score_rows(rows, &mut expected));
        for (found, expected) in held_out.get(row).unwrap().iter().zip(expected) {
            let is_close = (found - expected).abs() <= 1e-6 * (1.0 + expected.abs());
            assert!(is_close, "row {row}: {found} for {expected}");
        }
    }
    held_out
}

fn build_linear_learners() -> [Linear; 3] {
    [Linear::new(), Linear::least_squares(), Linear::ridge(30.0)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Tables this small have categories and classes of one row, and more features than rows.
    #[test]
    fn loo_matches_refits_with_multiplicities_weights_and_missing_values(
        mut rows in prop::collection::vec((0..3u32, 0..4u32), 2..30),
        class_count in prop::option::of(1..6usize),
        seed: u64,
    ) {
        rows[..2].iter_mut().for_each(|(count, weight)| (*count, *weight) = (*count + 1, *weight + 1));
        let weights = rows.iter().map(|&(_, weight)| weight.into()).collect();
        let data = laws::table(rows.len(), class_count, seed)?.with_weights(weights)?;
        let sample = Sample::from_counts(rows.iter().map(|&(count, _)| count).collect());
        for linear in build_linear_learners() {
            assert_equals_refits(&linear, &data, &sample);
        }
        assert_equals_refits(&Constant, &data, &sample);
        assert_equals_refits(&Neighbours::new(), &data, &sample);
        assert_equals_refits(&Subset::new(Neighbours::new().count(2), [1, 2]), &data, &sample);
        assert_equals_refits(&Subset::new(Linear::new(), [2, 0]), &data, &sample);
    }

    #[test]
    fn linear_loo_matches_refits_on_wide_and_collinear_tables(
        row_count in 2..14usize,
        column_count in 0..14usize,
        seed: u64,
    ) {
        let mut rng = Seed::new(seed).rng();
        let mut x = Array2::from_shape_simple_fn((row_count, column_count + 2), || f64::from(rng.random_range(-2..3)));
        x.rows_mut().into_iter().for_each(|mut row| row[column_count + 1] = 1e9 * (row[0] + row[column_count]));
        let data = Dataset::regression(x, (0..row_count).map(|_| rng.random::<f64>()))?;
        for linear in build_linear_learners() {
            assert_equals_refits(&linear, &data, &data.sample());
        }
    }
}

#[test]
fn linear_loo_matches_refits_across_blocks() {
    let mut rng = Seed::new(1).rng();
    let x = Array2::from_shape_simple_fn((600, 110), || rng.random::<f64>());
    let y: Vec<f64> =
        x.rows().into_iter().map(|row| row[0] + row[109] + rng.random::<f64>()).collect();
    let regression = Dataset::regression(&x, &y).unwrap();
    assert_equals_refits(&Linear::least_squares(), &regression, &regression.sample());
    let classification = Dataset::classification(&x, y.iter().map(|&y| y as u8)).unwrap();
    assert_equals_refits(&Linear::new(), &classification, &classification.sample());
}

#[test]
fn loo_matches_refits_with_target_outlier() {
    let x = array![[0.0], [1.0], [2.0], [3.0], [5.0]];
    let data = Dataset::regression(x, [1e30, 1.0, 2.0, 3.0, 6.0]).unwrap();
    assert_eq!(assert_equals_refits(&Constant, &data, &data.sample()).get(0), Some(&[3.0][..]));
    assert_equals_refits(&Linear::new(), &data, &data.sample());
    assert_equals_refits(&Subset::new(Neighbours::new(), []), &data, &data.sample());
}

#[test]
fn loo_matches_refits_with_dominant_weight() {
    for class_count in [None, Some(2)] {
        let weights = (0..12).map(|row| if row == 4 { 1e20 } else { 1.0 }).collect();
        let data = laws::table(12, class_count, 3).unwrap().with_weights(weights).unwrap();
        assert_equals_refits(&Constant, &data, &data.sample());
        assert_equals_refits(&Linear::new(), &data, &data.sample());
    }
}

#[test]
fn linear_loo_matches_refits_with_input_outlier() {
    for far in [1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e9, 1e30] {
        let x = array![[0.0, 1.0], [1.0, 0.0], [2.0, 1.0], [3.0, 3.0], [5.0, 2.0], [far, 1.0]];
        let data = Dataset::regression(x, [1.0, 1.0, 2.0, 3.0, 6.0, 4.0]).unwrap();
        for linear in build_linear_learners() {
            assert_equals_refits(&linear, &data, &data.sample());
        }
    }
}

#[test]
fn single_row_has_no_held_out_score() {
    fn coverage(learner: impl Learner) -> f64 {
        let data = laws::table(1, None, 0).unwrap();
        let trainer = learner.prepare(&data, &mut Shared::new()).unwrap();
        let model = trainer.train(&data.sample(), SEED).unwrap();
        trainer.held_out(&model, &data.sample(), SEED).unwrap().unwrap().coverage()
    }
    assert_eq!([coverage(Linear::new()), coverage(Constant)], [0.0; 2]);
    assert_eq!([coverage(Linear::tuned()), coverage(Neighbours::new())], [0.0; 2]);
}

#[test]
fn tuned_alpha_minimizes_loo_loss_and_declares_influence() {
    let mut rng = Seed::new(2).rng();
    let x = Array2::from_shape_simple_fn((60, 20), || rng.random::<f64>());
    let mut alphas = Vec::new();
    for noise in [0.01, 1.0, 4.0] {
        let y: Vec<f64> =
            x.rows().into_iter().map(|row| row.sum() + noise * rng.random::<f64>()).collect();
        let regression = Data::clone(&Dataset::regression(&x, &y).unwrap());
        let classification = Data::clone(
            &Dataset::classification(&x, y.iter().map(|&y| y > 10.0 + noise / 2.0)).unwrap(),
        );
        for (data, metric) in [(regression, Metric::Rmse), (classification, Metric::Brier)] {
            let trainer = Linear::tuned().prepare(&data, &mut Shared::new()).unwrap();
            let model = trainer.train(&data.sample(), SEED).unwrap();
            let tuned = trainer.held_out(&model, &data.sample(), SEED).unwrap().unwrap();
            let fixed = |alpha| assert_equals_refits(&Linear::ridge(alpha), &data, &data.sample());
            assert_eq!(tuned, fixed(model.alpha()).influenced_by(Influence::Tuning));
            let loss = |held_out: &HeldOut| held_out.metrics(&data).get(metric).unwrap();
            for alpha in (-8..8).map(|power| 3f64.powi(power)) {
                assert!(
                    loss(&tuned) <= 1.01 * loss(&fixed(alpha)),
                    "{alpha} for {}",
                    model.alpha()
                );
            }
            laws::check_sample_isolation(&Linear::tuned(), &data).unwrap();
            alphas.push(model.alpha());
        }
    }
    assert!(alphas[0] < alphas[2] && alphas[2] < alphas[4], "more noise needs more: {alphas:?}");
}
