//! Published answers, and those of other libraries: SciPy 1.18 with a million replicates, R's boot
//! 1.3-28 with 400,000, and arch 9.0.

use bootstrap::{
    BlockLength, Bootstrap, Correlation, Difference, Jackknife, Mean, Method, Paired, Replicates,
    Result, TwoSamples, WithError,
};

use crate::{assert_near, mean, variance};

/// Efron and Tibshirani's law schools.
const LSAT: [f64; 15] =
    [576., 635., 558., 578., 666., 580., 555., 661., 651., 605., 653., 575., 545., 572., 594.];
const GPA: [f64; 15] =
    [3.39, 3.30, 2.81, 3.03, 3.44, 3.07, 3.00, 3.43, 3.36, 3.13, 3.12, 2.74, 2.76, 2.88, 2.96];

/// Hours between failures of air conditioning: `aircondit` in boot.
const HOURS: [f64; 12] = [3., 5., 7., 18., 43., 85., 91., 98., 100., 130., 230., 487.];

fn make_bootstrap() -> Bootstrap {
    Bootstrap::new(50_000)
}

/// To within four of our own Monte Carlo errors, which must themselves be small.
#[track_caller]
fn assert_agrees(result: &Replicates, method: Method, [low, high]: [f64; 2]) {
    let actual = result.interval(method, 0.95).unwrap();
    assert_near(actual.low, low, 4.0 * actual.low_error);
    assert_near(actual.high, high, 4.0 * actual.high_error);
    assert!(actual.low_error.max(actual.high_error) < 0.015 * (high - low));
}

#[test]
fn law_school_correlation_matches_published_values_and_scipy() -> Result<()> {
    let result = make_bootstrap().run(Paired(&LSAT, &GPA), Correlation)?;
    assert_near(result.estimate(), 0.776, 0.0005);
    assert_near(result.standard_error(), 0.1335, 0.002);
    assert_agrees(&result, Method::Percentile, [0.46045, 0.96191]);
    assert_agrees(&result, Method::Basic, [0.59084, 1.09230]);
    assert_agrees(&result, Method::Bca, [0.33204, 0.94181]);
    assert_near(
        Jackknife::new().run(Paired(&LSAT, &GPA), Correlation)?.standard_error,
        0.1425,
        1e-4,
    );
    Ok(())
}

#[test]
fn skewed_mean_matches_boot_for_every_method() -> Result<()> {
    let mean_with_error = |hours: &[f64]| WithError {
        value: mean(hours),
        standard_error: (variance(hours) / 12.0).sqrt(),
    };
    let built_in = make_bootstrap().studentize(true).run(&HOURS, Mean)?;
    for result in [built_in, make_bootstrap().run(&HOURS, mean_with_error)?] {
        assert_agrees(&result, Method::Normal, [34.378, 181.901]);
        assert_agrees(&result, Method::Basic, [25.0, 169.5]);
        assert_agrees(&result, Method::Percentile, [46.667, 191.167]);
        assert_agrees(&result, Method::Bca, [57.0, 226.167]);
        assert_agrees(&result, Method::Studentized, [47.102, 292.456]);
    }
    Ok(())
}

#[test]
fn two_samples_match_scipy() -> Result<()> {
    let treated = [94., 197., 16., 38., 99., 141., 23.];
    let control = [52., 104., 146., 10., 51., 30., 40., 27., 46.];
    let result = make_bootstrap().run(TwoSamples(&treated, &control), Difference(Mean))?;
    assert_agrees(&result, Method::Percentile, [-21.032, 84.095]);
    assert_agrees(&result, Method::Basic, [-22.825, 82.302]);
    assert_agrees(&result, Method::Bca, [-19.476, 85.898]);
    Ok(())
}

#[test]
fn block_lengths_match_arch() -> Result<()> {
    for (coefficient, stationary, circular) in
        [(0.3, 6.807_280, 7.792_390), (0.7, 20.964_372, 23.998_215), (0.9, 30.618_768, 35.049_740)]
    {
        let (mut state, mut value) = (1u64, 0.0);
        let step = |_| {
            state = state * 48_271 % 2_147_483_647;
            value = coefficient * value + state as f64 / 2_147_483_647.0;
            value
        };
        let length = BlockLength::of(&Vec::from_iter((0..1_000).map(step)))?;
        assert_near(length.stationary, stationary, 1e-5);
        assert_near(length.circular, circular, 1e-5);
    }
    assert_eq!(BlockLength::of(&[2.5; 40])?.stationary, 1.0);
    Ok(())
}
