//! Metrics against their definitions, with a row of weight w repeated w times.

use learner::metrics::{Metric, Metrics};
use learner::{Sample, Target};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn metrics<const K: usize>(
    target: Target,
    weights: Option<&[f64]>,
    scores: &[[f64; K]],
) -> Metrics {
    Metrics::new(&target, weights, scores.iter().map(|scores| &scores[..]).enumerate())
}

/// The rows without their weights, the weights, and the rows repeated by weight.
fn unpack<T: Copy>(weighted: &[(T, usize)]) -> (Vec<T>, Vec<f64>, Vec<T>) {
    let (rows, weights) = weighted.iter().map(|&(row, weight)| (row, weight as f64)).unzip();
    (rows, weights, weighted.iter().flat_map(|&(row, weight)| vec![row; weight]).collect())
}

fn mean<T>(rows: &[T], value: impl Fn(&T) -> f64) -> f64 {
    rows.iter().map(value).sum::<f64>() / rows.len() as f64
}

/// A naive value that is not finite stands for no value.
#[track_caller]
fn assert_agrees(found: Option<f64>, naive: f64) {
    let agrees = found.map_or(!naive.is_finite(), |x| (x - naive).abs() <= 1e-10 * (1.0 + x.abs()));
    assert!(agrees, "{found:?} is not {naive}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn regression_metrics_match_their_definitions(
        weighted in prop::collection::vec(((-3..3i32, -3.0..3.0f64), 0..4usize), 0..20),
    ) {
        let (rows, weights, repeated) = unpack(&weighted);
        let (y, scores): (_, Vec<_>) = rows.iter().map(|&(y, p)| (f64::from(y), [p])).unzip();
        let metrics = metrics(Target::Values(y), Some(&weights), &scores);

        let squared_error = mean(&repeated, |&(y, p)| (p - f64::from(y)).powi(2));
        let mean_target = mean(&repeated, |&(y, _)| y.into());
        let variance = mean(&repeated, |&(y, _)| (f64::from(y) - mean_target).powi(2));
        assert_agrees(metrics.get(Metric::R2), 1.0 - squared_error / variance);
        assert_agrees(metrics.get(Metric::Rmse), squared_error.sqrt());
        assert_agrees(metrics.get(Metric::Mae), mean(&repeated, |&(y, p)| (p - f64::from(y)).abs()));
    }

    #[test]
    fn two_class_metrics_match_their_definitions_with_tied_scores(
        weighted in prop::collection::vec(
            ((any::<bool>(), (1..8u32).prop_map(|p| f64::from(p) / 8.0)), 0..4usize),
            0..30,
        ),
    ) {
        let (rows, weights, repeated) = unpack(&weighted);
        let (y, scores): (_, Vec<_>) = rows.iter().map(|&(y, p)| (u32::from(y), [1.0 - p, p])).unzip();
        let metrics = metrics(Target::Classes(y), Some(&weights), &scores);

        let compute_error = |&(y, p): &(bool, f64)| (f64::from(y) - p).abs();
        assert_agrees(metrics.get(Metric::Accuracy), mean(&repeated, |&(y, p)| (y == (p > 0.5)).into()));
        assert_agrees(metrics.get(Metric::Brier), mean(&repeated, |row| compute_error(row).powi(2)));
        assert_agrees(metrics.get(Metric::LogLoss), mean(&repeated, |row| -(1.0 - compute_error(row)).ln()));

        let (positives, negatives): (Vec<(bool, f64)>, Vec<_>) = repeated.iter().partition(|row| row.0);
        let wins = |&(_, p): &(bool, f64)| mean(&negatives, |&(_, n)| f64::from(p > n) + f64::from(p == n) / 2.0);
        assert_agrees(metrics.get(Metric::Auc), mean(&positives, wins));
        let precision = |&(_, p): &(bool, f64)| {
            mean(&Vec::from_iter(repeated.iter().filter(|row| row.1 >= p)), |row| row.0.into())
        };
        assert_agrees(metrics.get(Metric::AveragePrecision), mean(&positives, precision));
    }

    #[test]
    fn resampled_metric_matches_weighted_metric(
        rows in prop::collection::vec((-3.0..3.0f64, 0..3u32), 1..20),
    ) {
        let (y, counts): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let scores: Vec<_> = y.iter().map(|y| [y.sin()]).collect();
        let weights: Vec<f64> = counts.iter().map(|&count| count.into()).collect();
        let weighted = metrics(Target::Values(y.clone()), Some(&weights), &scores);
        let (base, sample) = (metrics(Target::Values(y), None, &scores), Sample::from_counts(counts));
        for &metric in base.kinds() {
            assert_agrees(base.resampled(metric, &sample), weighted.get(metric).unwrap_or(f64::NAN));
        }
    }
}

#[test]
fn multiclass_brier_score_sums_over_classes() {
    let metrics = metrics(Target::Classes(vec![0, 2]), None, &[[0.5, 0.5, 0.0], [1.0, 0.0, 0.0]]);
    assert_eq!(metrics.get(Metric::Brier), Some(1.25));
    assert_eq!(metrics.get(Metric::Accuracy), Some(0.5));
    assert_agrees(metrics.get(Metric::LogLoss), -(0.5_f64.ln() + 1e-15_f64.ln()) / 2.0);
    assert_eq!(metrics.get(Metric::Auc), None);
}

#[test]
fn metrics_neither_overflow_nor_underflow() {
    for scale in [2_f64.powi(-600), 2_f64.powi(600)] {
        let metrics =
            metrics(Target::Values(vec![0.0, 4.0 * scale]), None, &[[scale], [3.0 * scale]]);
        assert_eq!(metrics.get(Metric::Rmse), Some(scale));
        assert_eq!(metrics.get(Metric::R2), Some(0.75));
    }
}

#[test]
fn r2_is_undefined_for_constant_target() {
    assert_eq!(metrics(Target::Values(vec![0.7; 10]), None, &[[0.6]; 10]).get(Metric::R2), None);
}
