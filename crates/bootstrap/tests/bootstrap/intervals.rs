//! Properties of each interval method, including edge cases.

use bootstrap::{
    Bootstrap, Difference, Error, Jackknife, Mean, Median, Method, Result, TrimmedMean, TwoSamples,
};
use proptest::prelude::*;

use crate::{assert_error_contains, assert_near, draw_log_normals, draw_normals, mean, variance};

const METHODS: [Method; 6] = [
    Method::Percentile,
    Method::Basic,
    Method::Normal,
    Method::BiasCorrected,
    Method::Bca,
    Method::Studentized,
];

proptest! {
    #![proptest_config(crate::make_proptest_config())]

    #[test]
    fn intervals_are_nested_and_scale_equivariant(size in 8..30usize, seed: u64) {
        let run = |scale: f64| {
            let values = Vec::from_iter(draw_log_normals(size, seed).iter().map(|value| value * scale));
            Bootstrap::new(99).studentize(true).run(&values, Mean)
        };
        let (result, huge, tiny) = (run(1.0)?, run(1e120)?, run(1e-200)?);
        for method in METHODS {
            let [narrow, middle, wide] =
                [0.8, 0.9, 0.99].map(|level| result.interval(method, level).unwrap());
            let ends = [wide.low, middle.low, narrow.low, narrow.high, middle.high, wide.high];
            prop_assert!(ends.is_sorted());
            assert_near(huge.interval(method, 0.9)?.high / 1e120, middle.high, 1e-9);
            assert_near(tiny.interval(method, 0.9)?.low / 1e-200, middle.low, 1e-9);
            assert_near(result.lower_bound(method, 0.95)?.low, middle.low, 1e-9);
            assert_near(result.upper_bound(method, 0.95)?.high, middle.high, 1e-9);
        }
    }
}

#[test]
fn constant_data_give_degenerate_interval() -> Result<()> {
    let bootstrap = Bootstrap::new(99).studentize(true);
    for result in [bootstrap.run(&[4.25; 12], Mean)?, bootstrap.run(&[4.25; 12], mean)?] {
        for method in METHODS {
            let interval = result.interval(method, 0.95)?;
            assert_eq!((interval.low, interval.high, interval.degenerate), (4.25, 4.25, true));
            assert_eq!(interval.low_error, 0.0);
        }
        assert_eq!((result.standard_error(), result.bias()), (0.0, 0.0));
    }
    Ok(())
}

#[test]
fn bca_of_tied_median_is_unaccelerated() -> Result<()> {
    let median = Bootstrap::new(9_999).run(&[2.0, 4.0, 5.0, 5.0, 5.0, 7.0, 9.0], Median)?;
    let interval = median.interval(Method::Bca, 0.95)?;
    assert!(2.0 <= interval.low && interval.low < interval.high && interval.high <= 9.0);
    assert!(interval.unaccelerated && interval.method == Method::Bca);
    Ok(())
}

#[test]
fn grouped_jackknife_approximates_exact_acceleration() -> Result<()> {
    // Sorted, so that groups of consecutive rows would bias the acceleration.
    let values = crate::sorted(&draw_log_normals(3_000, 1));
    let exact = Jackknife::new().run(&values, Mean)?.acceleration.unwrap();
    for (replicates, tolerance) in [(200, 0.012), (9_999, 0.002)] {
        let result = Bootstrap::new(replicates).run(&values, mean)?;
        assert!(result.interval(Method::Bca, 0.95)?.contains(result.estimate()));
        assert_near(result.acceleration().unwrap(), exact, tolerance);
    }
    Ok(())
}

#[test]
fn swapping_samples_negates_interval() -> Result<()> {
    let (small_sample, large_sample, bootstrap) =
        (draw_log_normals(7, 2), draw_log_normals(19, 3), Bootstrap::new(20_000));
    let forward = bootstrap.run(TwoSamples(&small_sample, &large_sample), Difference(Mean))?;
    let reversed = bootstrap.run(TwoSamples(&large_sample, &small_sample), Difference(Mean))?;
    assert_near(forward.acceleration().unwrap(), -reversed.acceleration().unwrap(), 1e-12);
    let (forward, reversed) =
        (forward.interval(Method::Bca, 0.95)?, reversed.interval(Method::Bca, 0.95)?);
    assert_near(forward.low, -reversed.high, 4.0 * forward.low_error.hypot(reversed.high_error));
    assert_near(forward.high, -reversed.low, 4.0 * forward.high_error.hypot(reversed.low_error));
    Ok(())
}

#[test]
fn monte_carlo_error_matches_standard_deviation_over_seeds() -> Result<()> {
    let values = draw_log_normals(25, 4);
    let run = |seed: u64| Bootstrap::new(2_000).seed(seed).studentize(true).run(&values, Mean);
    let runs = (0..200).map(run).collect::<Result<Vec<_>>>()?;
    for method in METHODS {
        let intervals = runs.iter().map(|run| run.interval(method, 0.9).unwrap());
        let low: (Vec<_>, Vec<_>) =
            intervals.clone().map(|interval| (interval.low, interval.low_error)).unzip();
        for (ends, errors) in
            [low, intervals.map(|interval| (interval.high, interval.high_error)).unzip()]
        {
            assert_near(mean(&errors) / variance(&ends).sqrt(), 1.0, 0.17);
        }
    }
    Ok(())
}

#[test]
fn nested_studentization_matches_jackknife() -> Result<()> {
    let (values, bootstrap) = (draw_normals(30, 5), Bootstrap::new(4_000).studentize(true));
    let built_in = bootstrap.run(&values, Mean)?.interval(Method::Studentized, 0.9)?;
    let nested = bootstrap.run(&values, mean)?.interval(Method::Studentized, 0.9)?;
    let error = (variance(&values) / 30.0).sqrt();
    assert_near(nested.low, built_in.low, 0.2 * error);
    assert_near(nested.high, built_in.high, 0.2 * error);
    for robust in [bootstrap.run(&values, Median)?, bootstrap.run(&values, TrimmedMean(0.2))?] {
        let interval = robust.interval(Method::Studentized, 0.9)?;
        assert_near((interval.high - interval.low) / robust.standard_error(), 3.6, 1.0);
    }
    Ok(())
}

#[test]
fn bias_and_standard_error_match_their_formulas() -> Result<()> {
    let (values, bootstrap) = ([1.0, 2.0, 3.0, 4.0, 5.0], Bootstrap::new(50_000));
    let [mean, plug_in] = bootstrap.run(&values, |x: &[f64]| [mean(x), 0.8 * variance(x)])?;
    assert_near(mean.standard_error(), 0.4f64.sqrt(), 0.008);
    assert_near(plug_in.bias(), -0.4, 0.02);
    Ok(())
}

#[test]
fn extreme_flag_marks_too_few_replicates() -> Result<()> {
    let result = Bootstrap::new(99).run(&draw_log_normals(20, 6), Mean)?;
    assert!(!result.interval(Method::Bca, 0.5)?.extreme);
    let widest = result.interval(Method::Bca, 1.0f64.next_down())?;
    assert!(widest.extreme && widest.contains(result.estimate()));
    Ok(())
}

#[test]
fn unavailable_intervals_give_specific_errors() -> Result<()> {
    let values = [0.0, 0.0, 0.0, 1.0];
    assert_error_contains(Bootstrap::new(1).run(&values, Mean), "replicates is 1");
    let result = Bootstrap::new(99).jackknife(false).run(&values, Mean)?;
    assert_eq!(result.interval(Method::Percentile, 95.0), Err(Error::Level(95.0)));
    assert_error_contains(result.interval(Method::Bca, 0.9), "turned off");
    assert_error_contains(result.interval(Method::Studentized, 0.9), "`studentize`");
    let result = Bootstrap::new(99).studentize(true).run(&values, Mean)?;
    assert_error_contains(result.interval(Method::Studentized, 0.9), "standard error of 0");
    Ok(())
}

#[test]
fn single_row_sample_only_shifts_difference() -> Result<()> {
    let (values, bootstrap) =
        ([5.0, 7.0, 9.0, 12.0, 6.0, 8.0], Bootstrap::new(9_999).studentize(true));
    let unshifted = bootstrap.run(&values, Mean)?;
    let shifted = bootstrap.run(TwoSamples(&values, &[4.0]), Difference(Mean))?;
    assert_near(shifted.acceleration().unwrap(), unshifted.acceleration().unwrap(), 1e-9);
    for method in [Method::Bca, Method::Studentized] {
        let (unshifted, shifted) =
            (unshifted.interval(method, 0.8)?, shifted.interval(method, 0.8)?);
        assert!((unshifted.low - 4.0 - shifted.low).abs() < 0.35, "{unshifted:?} and {shifted:?}");
        assert!(
            (unshifted.high - 4.0 - shifted.high).abs() < 0.35,
            "{unshifted:?} and {shifted:?}"
        );
    }
    Ok(())
}
