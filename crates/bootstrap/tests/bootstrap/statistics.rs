//! Each built-in statistic's fast paths, compared with a naive closure.

use bootstrap::{
    Bootstrap, Correlation, Difference, Jackknife, Mean, Median, Observations, Paired, Quantile,
    RatioOfSums, RelativeChange, Resampling, Result, Sample, Samples, StandardDeviation, Statistic,
    TrimmedMean, TwoSamples, Variance, estimate,
};
use ndarray::{Array2, ArrayView2, ShapeBuilder};
use proptest::prelude::*;

use crate::{
    assert_error_contains, assert_near, correlation, draw_log_normals, mean, quantile, sorted,
    variance,
};

fn trimmed_mean(values: &[f64], fraction: f64) -> f64 {
    let trimmed_count = (fraction * values.len() as f64) as usize;
    mean(&sorted(values)[trimmed_count..values.len() - trimmed_count])
}

#[track_caller]
fn assert_same(fast: Option<f64>, reference: Option<f64>) {
    assert_eq!(fast.is_some(), reference.is_some(), "{fast:?} for {reference:?}");
    if let Some((fast, reference)) = fast.zip(reference) {
        assert_near(fast, reference, 1e-9 * (1.0 + reference.abs()));
    }
}

/// Blocks are drawn alike as counts and as rows, so replicates can be compared one by one.
#[track_caller]
fn assert_matches_reference<D: Observations + Copy>(
    data: D,
    clusters: &[usize],
    fast: impl Statistic<D::View, Value = f64> + Copy,
    reference: impl Statistic<D::View, Value = f64> + Copy,
) {
    let blocks = Bootstrap::new(12).scheme(Resampling::CircularBlocks(1)).clusters(clusters);
    match (blocks.run(data, fast), blocks.run(data, reference)) {
        (Ok(fast), Ok(reference)) => {
            assert_same(Some(fast.estimate()), Some(reference.estimate()));
            fast.in_order().iter().zip(reference.in_order()).for_each(|(&a, &b)| assert_same(a, b));
        }
        (fast, reference) => {
            assert!(fast.is_err() && reference.is_err(), "{fast:?} for {reference:?}")
        }
    }
    for jackknife in [Jackknife::new(), Jackknife::new().clusters(clusters)] {
        match (jackknife.run(data, fast), jackknife.run(data, reference)) {
            (Ok(fast), Ok(reference)) => {
                fast.values
                    .iter()
                    .zip(reference.values)
                    .for_each(|(&a, b)| assert_same(Some(a), Some(b)));
            }
            (fast, reference) => {
                assert!(fast.is_err() && reference.is_err(), "{fast:?} for {reference:?}")
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::make_proptest_config())]

    #[test]
    fn built_in_statistics_match_reference_closures(
        rows in prop::collection::vec((-9..9, 1..9, 0..40usize), 2..70),
        fraction in 0.0..0.5,
        split: prop::sample::Index,
    ) {
        let (x, y): (Vec<f64>, Vec<f64>) =
            rows.iter().map(|row| (f64::from(row.0), f64::from(row.1))).unzip();
        let clusters = &Vec::from_iter(rows.iter().map(|row| row.2));
        assert_matches_reference(&x, clusters, Mean, mean);
        assert_matches_reference(&x, clusters, Variance, variance);
        assert_matches_reference(&x, clusters, StandardDeviation, |x: &[f64]| variance(x).sqrt());
        assert_matches_reference(&x, clusters, Quantile(2.0 * fraction), |x: &[f64]| quantile(x, 2.0 * fraction));
        assert_matches_reference(&x, clusters, TrimmedMean(fraction), |x: &[f64]| trimmed_mean(x, fraction));
        assert_matches_reference(Paired(&x, &y), clusters, Correlation, correlation);
        assert_matches_reference(Paired(&x, &y), clusters, RatioOfSums, |x: &[f64], y: &[f64]| mean(x) / mean(y));

        let (first, second) = y.split_at(1 + split.index(y.len() - 1));
        let median_difference = |a: &[f64], b: &[f64]| quantile(a, 0.5) - quantile(b, 0.5);
        assert_matches_reference(TwoSamples(first, second), clusters, Difference(Median), median_difference);
        let change = |a: &[f64], b: &[f64]| mean(a) / mean(b) - 1.0;
        assert_matches_reference(TwoSamples(first, second), clusters, RelativeChange(Mean), change);
    }
}

/// The largest gap between two empirical distribution functions.
fn compute_ks_distance(a: &[f64], b: &[f64]) -> f64 {
    let fraction = |sorted: &[f64], point: f64| {
        sorted.partition_point(|&value| value <= point + 1e-9) as f64 / sorted.len() as f64
    };
    a.iter().map(|&point| (fraction(a, point) - fraction(b, point)).abs()).fold(0.0, f64::max)
}

#[test]
fn fast_paths_match_distribution_of_explicit_resamples() -> Result<()> {
    // Two samples of 20,000 from one distribution are this far apart once in 1,000 times.
    let (bootstrap, limit) = (Bootstrap::new(20_000), 0.0195);
    for (size, probability) in
        [(1, 0.5), (2, 0.5), (7, 0.5), (8, 0.5), (9, 0.0), (9, 1.0), (30, 0.83)]
    {
        let values = draw_log_normals(size, 1);
        let drawn = bootstrap.run(&values, Quantile(probability))?;
        let resampled = bootstrap.run(&values, |values: &[f64]| quantile(values, probability))?;
        assert!(
            compute_ks_distance(drawn.values(), resampled.values()) < limit,
            "{size} values at {probability}"
        );
        assert_same(drawn.acceleration(), resampled.acceleration());
    }
    let values = draw_log_normals(250, 2);
    let (counted, resampled) = (bootstrap.run(&values, Mean)?, bootstrap.run(&values, mean)?);
    assert!(compute_ks_distance(counted.values(), resampled.values()) < limit);

    let both = TwoSamples(&values[..9], &values[..9]);
    let median_difference = |a: &[f64], b: &[f64]| quantile(a, 0.5) - quantile(b, 0.5);
    let (drawn, resampled) =
        (bootstrap.run(both, Difference(Median))?, bootstrap.run(both, median_difference)?);
    assert!(compute_ks_distance(drawn.values(), resampled.values()) < limit);
    Ok(())
}

#[test]
fn estimates_match_reference_on_long_columns() -> Result<()> {
    let values = draw_log_normals(5_003, 3);
    assert_near(estimate(&values, Variance)?, variance(&values), 1e-10);
    assert_near(estimate(&values, Quantile(0.77))?, quantile(&values, 0.77), 0.0);
    assert_near(estimate(&values, TrimmedMean(0.1))?, trimmed_mean(&values, 0.1), 1e-12);
    Ok(())
}

#[test]
fn estimates_are_accurate_with_offsets_and_outliers() -> Result<()> {
    assert_eq!(estimate(&[1e12 + 1.0, 1e12 + 2.0, 1e12 + 3.0], Variance)?, 1.0);
    assert_eq!(estimate(&[1.5e308, 1.7e308], Mean)?, 1.6e308);
    assert_eq!(estimate(&[-1.6e308, 1.6e308], Median)?, 0.0);
    assert_eq!(Jackknife::new().run(&[1.0, 2.0, 3.0, 1e15], Variance)?.values[3], 1.0);
    Ok(())
}

#[test]
fn jackknife_matches_closed_forms() -> Result<()> {
    let values = draw_log_normals(200_000, 4);
    let mean_result = Jackknife::new().run(&values, Mean)?;
    assert_near(mean_result.standard_error, (variance(&values) / 2e5).sqrt(), 1e-10);
    assert_eq!(Jackknife::new().run(&values, Median)?.values.len(), 200_000);

    let values = &values[..20];
    let plug_in = |values: &[f64]| variance(values) * (1.0 - 1.0 / values.len() as f64);
    let plug_in_result = Jackknife::new().run(values, plug_in)?;
    assert_near(plug_in_result.estimate - plug_in_result.bias, variance(values), 1e-10);

    let stratified = Jackknife::new().strata([0, 1, 0, 1]).run(&[1.0, 50.0, 3.0, 50.0], Mean)?;
    assert_near(stratified.values[1], 18.0, 1e-12);
    assert_error_contains(Jackknife::new().run(&[1.0, 2.0], Variance), "without row 0");
    Ok(())
}

#[test]
fn all_data_shapes_get_identical_resamples() -> Result<()> {
    let (x, y, bootstrap) = (draw_log_normals(60, 5), draw_log_normals(60, 6), Bootstrap::new(50));
    let paired = bootstrap.run(Paired(&x, &y), correlation)?;
    let matrix = Array2::from_shape_vec((60, 2).f(), [&x[..], &y].concat()).unwrap();
    let matrix_correlation =
        |rows: ArrayView2<'_, f64>| correlation(&rows.column(0).to_vec(), &rows.column(1).to_vec());
    assert_eq!(bootstrap.run(&matrix, matrix_correlation)?, paired);
    let pairs = Vec::from_iter(x.iter().copied().zip(y.iter().copied()));
    assert_eq!(bootstrap.run(&pairs, Correlation)?, bootstrap.run(Paired(&x, &y), Correlation)?);

    let two = bootstrap.run(TwoSamples(&x, &y[..7]), |a: &[f64], b: &[f64]| [mean(a), mean(b)])?;
    let means = |samples: &[Vec<f64>]| Vec::from_iter(samples.iter().map(|sample| mean(sample)));
    assert_eq!(bootstrap.run(Samples(&[x.clone(), y[..7].to_vec()]), means)?, two);

    let total =
        |sample: &Sample| sample.rows().map(|(row, count)| x[row] * f64::from(count)).sum::<f64>();
    let by_counts = bootstrap.run_on_counts(60, |sample| total(sample) / 60.0)?;
    assert_near(by_counts.standard_error(), bootstrap.run(&x, Mean)?.standard_error(), 1e-12);
    Ok(())
}

#[test]
fn failure_is_counted_on_resamples_and_is_error_on_data() -> Result<()> {
    let bootstrap = Bootstrap::new(900);
    let result = bootstrap.run(&[(1.0, 2.0), (2.0, 1.0), (4.0, 8.0)], Correlation)?;
    assert!((70..130).contains(&result.undefined()), "one resample in 9 repeats one pair");
    assert_eq!(result.values().len() + result.undefined(), 900);
    assert!(result.standard_error().is_finite());

    let positive =
        |x: &[f64]| if mean(x) > 0.0 { Ok(mean(x)) } else { Err("the mean is not positive") };
    let result = bootstrap.run(&[-1.0, 3.0], positive)?;
    assert!((180..270).contains(&result.undefined()) && result.values()[0] == 1.0);
    assert_error_contains(bootstrap.run(&[-3.0, 1.0], positive), "the mean is not positive");
    Ok(())
}

#[test]
fn invalid_data_give_specific_errors() {
    let bootstrap = Bootstrap::new(99);
    assert_error_contains(bootstrap.run(&[], mean), "no rows");
    assert_error_contains(bootstrap.run(TwoSamples(&[1.0], &[]), Difference(Mean)), "no rows");
    assert_error_contains(bootstrap.run(&[1.0, f64::NAN], Median), "row 1 is NaN");
    assert_error_contains(bootstrap.run(&[f64::INFINITY], Mean), "row 0 is inf");
    assert_error_contains(
        bootstrap.run(Paired(&[1.0, 2.0], &[1.0]), RatioOfSums),
        "1 given for 2 rows",
    );
    assert_error_contains(bootstrap.run(&[1.0], Quantile(f64::NAN)), "from 0 to 1");
    assert_error_contains(bootstrap.run(&[1.0], TrimmedMean(0.5)), "below 0.5");
    let ragged = |values: &[f64]| vec![0.0; values[0] as usize];
    assert_error_contains(bootstrap.run(&[1.0, 2.0], ragged), "1, as on the data");
}
