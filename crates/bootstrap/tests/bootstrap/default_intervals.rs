//! Which method is the default, and its values where they are known. Reference values are SciPy's.

use bootstrap::{
    Bootstrap, Difference, Interval, Mean, Median, Method, Quantile, RelativeChange, Result,
    StandardDeviation, TwoSamples, Warning,
};
use proptest::prelude::*;

use crate::{assert_error_contains, assert_near, draw_log_normals, draw_normals};

fn make_events(event_count: usize, row_count: usize) -> Vec<f64> {
    (0..row_count).map(|row| f64::from(row < event_count)).collect()
}

fn compute_mean_interval(values: &[f64]) -> Result<Interval> {
    Bootstrap::new(20).run(values, Mean)?.interval(Method::Auto, 0.95)
}

#[test]
fn proportion_interval_is_clopper_pearson_in_any_coding() -> Result<()> {
    for (event_count, row_count, low, high) in [
        (3, 1_000, 6.19099932e-04, 8.74202324e-03),
        (1, 10, 2.52857854e-03, 4.45016117e-01),
        (10, 20, 2.71957850e-01, 7.28042150e-01),
        (995, 1_000, 9.88370529e-01, 9.98374580e-01),
        (99, 500_000, 1.60927452e-04, 2.41052706e-04),
    ] {
        let events = make_events(event_count, row_count);
        for (offset, scale) in [(0.0, 1.0), (1.0, 1.0), (-1.0, 2.0), (0.0, 100.0), (0.5, 0.25)] {
            let coded = Vec::from_iter(events.iter().map(|event| offset + scale * event));
            let interval = compute_mean_interval(&coded)?;
            assert_eq!(interval.method, Method::Beta);
            assert_near((interval.low - offset) / scale, low, 1e-6 * low);
            assert_near((interval.high - offset) / scale, high, 1e-6 * high);
        }
    }
    Ok(())
}

#[test]
fn three_events_against_none_is_not_significant() -> Result<()> {
    let (treatment, control) = (make_events(3, 1_000), make_events(0, 1_000));
    let replicates = Bootstrap::new(999).run(TwoSamples(&treatment, &control), Difference(Mean))?;
    let interval = replicates.interval(Method::Auto, 0.95)?;
    assert_near(interval.low, -0.001_385, 1e-6);
    assert_near(interval.high, 0.008_742, 1e-6);
    assert!(replicates.warnings(&interval).is_empty());
    assert!(
        replicates.interval(Method::Bca, 0.95)?.high < 0.0085,
        "an explicit method is unchanged"
    );
    Ok(())
}

#[test]
fn clear_difference_of_rare_events_is_significant() -> Result<()> {
    for (event_counts, row_count) in [([25, 8], 1_000), ([9, 0], 1_000), ([150_000, 5], 300_000)] {
        let [treatment, control] = event_counts.map(|count| make_events(count, row_count));
        let replicates =
            Bootstrap::new(20).run(TwoSamples(&treatment, &control), Difference(Mean))?;
        let interval = replicates.interval(Method::Auto, 0.95)?;
        assert!(
            interval.low > 0.0 && interval.high - interval.low < 7.0 * replicates.standard_error()
        );
    }
    Ok(())
}

#[test]
fn no_events_give_a_positive_width() -> Result<()> {
    let zeros = make_events(0, 1_000);
    let replicates = Bootstrap::new(20).run(&zeros, Mean)?;
    let interval = replicates.interval(Method::Auto, 0.95)?;
    let expected = 1.0 - 0.025f64.powf(0.001);
    assert_eq!((interval.low, interval.degenerate), (0.0, false));
    assert_near(interval.high, expected, 1e-9);
    assert_eq!(replicates.warnings(&interval), [Warning::AssumedBinary]);
    assert_near(compute_mean_interval(&[1.0; 1_000])?.low, 1.0 - expected, 1e-9);
    assert!(compute_mean_interval(&[4.25; 1_000])?.degenerate);

    let paired = Bootstrap::new(20).clusters((0..2_000).map(|row| row % 1_000));
    for bootstrap in [Bootstrap::new(20), paired] {
        let replicates = bootstrap.run(TwoSamples(&zeros, &zeros), Difference(Mean))?;
        let interval = replicates.interval(Method::Auto, 0.95)?;
        assert_near(interval.low, -interval.high, 1e-9);
        assert!((0.5 * expected..1.01 * expected).contains(&interval.high), "{interval:?}");
    }
    Ok(())
}

#[test]
fn relative_change_without_treatment_events_starts_at_minus_one() -> Result<()> {
    let (treatment, control) = (make_events(0, 1_000), make_events(3, 1_000));
    let replicates =
        Bootstrap::new(99).run(TwoSamples(&treatment, &control), RelativeChange(Mean))?;
    let interval = replicates.interval(Method::Auto, 0.95)?;
    assert!(interval.low == -1.0 && interval.contains(0.0) && interval.high < 2.0, "{interval:?}");
    assert_error_contains(
        Bootstrap::new(99).run(TwoSamples(&control, &treatment), RelativeChange(Mean)),
        "control's value is 0",
    );
    Ok(())
}

#[test]
fn quantile_interval_has_binomial_ranks() -> Result<()> {
    const INFINITY: f64 = f64::INFINITY;
    for (row_count, probability, low, high) in [
        (100, 0.99, 97.0, INFINITY),
        (100, 0.01, -INFINITY, 4.0),
        (367, 0.99, 359.0, INFINITY),
        (368, 0.99, 360.0, 368.0),
        (5, 0.5, -INFINITY, INFINITY),
        (6, 0.5, 1.0, 6.0),
        (20, 0.5, 6.0, 15.0),
        (50, 1.0, 50.0, INFINITY),
        (50, 0.0, -INFINITY, 1.0),
    ] {
        let ranks = Vec::from_iter((1..=row_count).rev().map(f64::from));
        // Clusters of one row take the general path, and must give the same ranks.
        for bootstrap in [Bootstrap::new(20), Bootstrap::new(20).clusters(0..row_count)] {
            let interval =
                bootstrap.run(&ranks, Quantile(probability))?.interval(Method::Auto, 0.95)?;
            assert_eq!(
                (interval.method, interval.low, interval.high),
                (Method::OrderStatistic, low, high)
            );
            assert_eq!(
                (interval.low_unbounded, interval.high_unbounded),
                (low.is_infinite(), high.is_infinite())
            );
        }
    }
    Ok(())
}

#[test]
fn only_a_requested_end_is_reported_as_unbounded() -> Result<()> {
    let replicates = Bootstrap::new(99).run(&draw_log_normals(100, 1), Quantile(0.99))?;
    assert_eq!(
        replicates.warnings(&replicates.interval(Method::Auto, 0.95)?),
        [Warning::UnboundedAbove]
    );
    assert_eq!(replicates.warnings(&replicates.lower_bound(Method::Auto, 0.95)?), []);
    assert!(replicates.interval(Method::Percentile, 0.95)?.high.is_finite());
    Ok(())
}

#[test]
fn three_values_get_the_t_interval() -> Result<()> {
    let interval = Bootstrap::new(999).run(&[1.0, 2.0, 6.0], Mean)?.interval(Method::Auto, 0.95)?;
    assert_eq!(interval.method, Method::StudentT);
    assert_near(interval.high, 3.0 + 4.302_653 * (7.0f64 / 3.0).sqrt(), 1e-4);
    Ok(())
}

#[test]
fn tiny_sample_is_two_valued_only_if_binary() -> Result<()> {
    let compute = |values| Bootstrap::new(999).run(values, Mean)?.interval(Method::Auto, 0.95);
    assert_near(compute(&[4.0, 6.0][..])?.high, 5.0 + 12.706_205, 1e-4);
    assert!(compute(&[3.0, 3.0, 5.0])?.low < 3.0);
    assert_eq!(compute(&[0.0, 0.0, 1.0])?.method, Method::Beta);
    Ok(())
}

#[test]
fn ordinary_data_keep_bca() -> Result<()> {
    let (bootstrap, values, events) =
        (Bootstrap::new(99), draw_normals(100, 1), make_events(100, 1_000));
    for replicates in [
        bootstrap.run(&values, Mean)?,
        bootstrap.run(&values, Median)?,
        bootstrap.run(&events, Mean)?,
        bootstrap.run(TwoSamples(&events, &events), RelativeChange(Mean))?,
        bootstrap.run(&values[..10], crate::mean)?,
    ] {
        assert_eq!(
            replicates.interval(Method::Auto, 0.95)?,
            replicates.interval(Method::Bca, 0.95)?
        );
        assert_error_contains(replicates.interval(Method::Beta, 0.95), "not available");
    }
    Ok(())
}

proptest! {
    #![proptest_config(crate::make_proptest_config())]

    #[test]
    fn default_interval_is_never_nan_and_widens_with_the_level(
        rows in prop::collection::vec((prop::sample::select(&[0.0, 0.0, 0.0, 1.0, -2.0, 7.5]), 0..12), 2..30),
        split: prop::sample::Index,
        is_clustered: bool,
    ) {
        let (values, clusters): (Vec<f64>, Vec<i32>) = rows.into_iter().unzip();
        let (first, second) = values.split_at(1 + split.index(values.len() - 1));
        let bootstrap = if is_clustered { Bootstrap::new(99).clusters(clusters) } else { Bootstrap::new(99) };
        let results = [
            bootstrap.run(&values, Mean),
            bootstrap.run(&values, Quantile(0.7)),
            bootstrap.run(&values, StandardDeviation),
            bootstrap.run(TwoSamples(first, second), Difference(Mean)),
            bootstrap.run(TwoSamples(first, second), RelativeChange(Mean)),
            bootstrap.run(TwoSamples(first, second), RelativeChange(Median)),
        ];
        for replicates in results.into_iter().flatten() {
            let narrow = replicates.interval(Method::Auto, 0.8)?;
            let wide = replicates.interval(Method::Auto, 0.95)?;
            prop_assert!(narrow.low <= narrow.high && wide.low <= wide.high, "{narrow:?}, {wide:?}");
            if matches!(wide.method, Method::Beta | Method::OrderStatistic) {
                let ends = [wide.low - 1e-9, narrow.low, replicates.estimate(), narrow.high, wide.high + 1e-9];
                prop_assert!(ends.is_sorted(), "{narrow:?}, {wide:?}");
            }
        }
    }
}
