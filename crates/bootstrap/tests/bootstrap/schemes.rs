//! Each scheme against its definition.

use bootstrap::rand::RngExt;
use bootstrap::rand_distr::Exp1;
use bootstrap::{
    BlockLength, Bootstrap, Mean, Median, Method, Quantile, Replacement, Resampling, Result,
    Sample, Sampler, Seed, TrimmedMean,
};

use crate::{assert_error_contains, assert_near, draw_log_normals, draw_normals, mean, variance};

const SCHEMES: [Resampling; 8] = [
    Resampling::Ordinary,
    Resampling::Balanced,
    Resampling::MOutOfN(100, Replacement::With),
    Resampling::MOutOfN(250, Replacement::Without),
    Resampling::Bayesian,
    Resampling::MovingBlocks(2),
    Resampling::CircularBlocks(2),
    Resampling::StationaryBlocks(2.0),
];

#[test]
fn all_schemes_estimate_standard_error_of_independent_rows() -> Result<()> {
    let values = draw_normals(400, 1);
    let trimmed = Bootstrap::new(4_000).run(&values, TrimmedMean(0.25))?.standard_error();
    for scheme in SCHEMES {
        let bootstrap = Bootstrap::new(4_000).scheme(scheme);
        let error = bootstrap.run(&values, Mean)?.standard_error();
        assert_near(error / (variance(&values) / 400.0).sqrt(), 1.0, 0.08);
        assert_near(
            bootstrap.run(&values, TrimmedMean(0.25))?.standard_error() / trimmed,
            1.0,
            0.1,
        );
    }
    Ok(())
}

#[test]
fn results_do_not_depend_on_thread_count() {
    let values = draw_log_normals(1_200, 2);
    for scheme in SCHEMES {
        let run = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let bootstrap = Bootstrap::new(100).scheme(scheme);
            pool.install(|| {
                [
                    bootstrap.run(&values, Mean),
                    bootstrap.run(&values, Median),
                    bootstrap.run(&values, mean),
                ]
            })
        };
        assert!(run(1) == run(3) && run(1)[0].is_ok(), "{scheme:?}");
    }
}

#[test]
fn bca_is_default_only_for_supported_schemes() -> Result<()> {
    for (index, scheme) in SCHEMES.into_iter().enumerate() {
        let result = Bootstrap::new(99).scheme(scheme).run(&draw_normals(400, 3), Mean)?;
        let expected = if index < 2 { Method::Bca } else { Method::Percentile };
        assert_eq!(result.interval(Method::Auto, 0.9)?, result.interval(expected, 0.9)?);
        if expected != Method::Bca {
            assert_error_contains(result.interval(Method::Bca, 0.9), "BCa is not available: ");
        }
    }
    Ok(())
}

#[test]
fn resamples_preserve_stratum_sizes_and_complete_clusters() -> Result<()> {
    let rows = Vec::from_iter(0..24usize);
    let (stratum, cluster) = (|row: usize| row % 12 < 3, |row: usize| row % 12);
    let bootstrap = Bootstrap::new(200).jackknife(false).strata((0..24).map(stratum));
    let check = |drawn: &[usize]| {
        let count_copies = |row| drawn.iter().filter(|&&other| other == row).count();
        assert!((0..12).all(|row| count_copies(row) == count_copies(row + 12)));
        [drawn.iter().filter(|&&row| stratum(row)).count() as f64, count_copies(0) as f64]
    };
    let [in_stratum, copy_count] = bootstrap.clusters((0..24).map(cluster)).run(&rows, check)?;
    assert_eq!(in_stratum.values(), [6.0; 200]);
    assert_eq!((copy_count.values()[0], copy_count.values()[199]), (0.0, 3.0));
    Ok(())
}

#[test]
fn duplicates_within_clusters_leave_interval_unchanged() -> Result<()> {
    let (values, bootstrap) = (draw_log_normals(40, 4), Bootstrap::new(999));
    let independent = bootstrap.run(&values, Mean)?.interval(Method::Bca, 0.95)?;
    let by_cluster = bootstrap.clusters((0..200).map(|row| row % 40));
    let copied = by_cluster.run(&values.repeat(5), Mean)?.interval(Method::Bca, 0.95)?;
    assert_near(copied.low, independent.low, 1e-9);
    assert_near(copied.high, independent.high, 1e-9);
    Ok(())
}

#[test]
fn balanced_resamples_use_each_row_equally_often() -> Result<()> {
    let counts =
        |sample: &Sample| Vec::from_iter(sample.counts().iter().map(|&count| f64::from(count)));
    for row in Bootstrap::new(2_001).scheme(Resampling::Balanced).run_on_counts(13, counts)? {
        assert_eq!(row.values().iter().sum::<f64>(), 2_001.0);
        assert_near(variance(row.values()), 12.0 / 13.0, 0.12);
    }
    Ok(())
}

#[test]
fn bayesian_weights_are_dirichlet() -> Result<()> {
    let bayesian = Bootstrap::new(20_000).scheme(Resampling::Bayesian);
    let [first, total] =
        bayesian.run_on_weights(2, |weights| [weights[0], weights.iter().sum()])?;
    let half = first.interval(Method::Percentile, 0.5)?;
    assert_near(half.low, 0.5, 0.02);
    assert_near(half.high, 1.5, 0.02);
    assert_near(total.standard_error(), 0.0, 1e-6);
    assert_error_contains(bayesian.run(&[1.0, 2.0], mean), "`run_on_weights`");
    Ok(())
}

#[test]
fn m_out_of_n_covers_maximum_where_ordinary_fails() -> Result<()> {
    let mut covered = [0.0; 2];
    for seed in 0..300 {
        let values: Vec<f64> = Seed::new(seed).rng().random_iter().take(1_000).collect();
        let small =
            Bootstrap::new(499).scheme(Resampling::MOutOfN(30, Replacement::With)).rate(1.0);
        for (covered, bootstrap) in covered.iter_mut().zip([small, Bootstrap::new(499)]) {
            let bound = bootstrap.run(&values, Quantile(1.0))?.upper_bound(Method::Basic, 0.95)?;
            *covered += f64::from(bound.contains(1.0)) / 300.0;
        }
    }
    assert!((0.91..0.98).contains(&covered[0]) && covered[1] < 0.88, "{covered:?}");
    Ok(())
}

#[test]
fn blocks_contain_consecutive_rows() -> Result<()> {
    let orders = |scheme| -> Result<Vec<Vec<usize>>> {
        let sampler = Sampler::new(50, scheme, None, None)?;
        Ok((0..400).map(|seed| sampler.order(Seed::new(seed))).collect())
    };
    let is_consecutive = |pair: &[usize]| pair[1] == (pair[0] + 1) % 50;
    for (scheme, wraps) in
        [(Resampling::MovingBlocks(7), false), (Resampling::CircularBlocks(7), true)]
    {
        let orders = orders(scheme)?;
        let mut blocks = orders.iter().flat_map(|order| order.chunks(7));
        assert!(blocks.clone().all(|block| block.windows(2).all(is_consecutive)));
        assert!(blocks.clone().any(|block| block.contains(&49)));
        assert_eq!(blocks.any(|block| !block.is_sorted()), wraps);
    }
    let orders = orders(Resampling::StationaryBlocks(4.0))?;
    let breaks =
        orders.iter().flat_map(|order| order.windows(2)).filter(|pair| !is_consecutive(pair));
    assert_near(breaks.count() as f64 / (400.0 * 49.0), 0.25 * 0.98, 0.012);
    Ok(())
}

#[test]
fn estimated_block_length_recovers_standard_error_of_ar1() -> Result<()> {
    let mut series = draw_normals(20_000, 5);
    (1..20_000).for_each(|day| series[day] += 0.6 * series[day - 1]);
    let length = BlockLength::of(&series)?;
    for scheme in [length.moving_blocks(), length.circular_blocks(), length.stationary_blocks()] {
        let error = Bootstrap::new(999).scheme(scheme).run(&series, Mean)?.standard_error();
        assert_near(error * 20_000f64.sqrt(), 1.0 / 0.4, 0.25);
    }
    Ok(())
}

#[test]
fn parametric_replicates_follow_model() -> Result<()> {
    let simulate = |rng: &mut bootstrap::Generator| vec![rng.sample(Exp1)];
    let result = Bootstrap::new(20_000).run_parametric(&[1.0], simulate, mean)?;
    let interval = result.interval(Method::Auto, 0.9)?;
    assert_near(interval.high, 20f64.ln(), 4.0 * interval.high_error);
    assert_error_contains(result.interval(Method::Bca, 0.9), "not a model's");
    Ok(())
}

#[test]
fn invalid_schemes_give_specific_errors() {
    let run = |bootstrap: Bootstrap| bootstrap.run(&[1.0, 2.0, 3.0], Mean);
    let with_scheme = |scheme| Bootstrap::new(9).scheme(scheme);
    assert_error_contains(run(with_scheme(Resampling::MovingBlocks(0))), "block length is 0");
    assert_error_contains(
        run(with_scheme(Resampling::StationaryBlocks(f64::NAN))),
        "block length is NaN",
    );
    assert_error_contains(
        run(with_scheme(Resampling::MOutOfN(4, Replacement::With))),
        "from 1 to the 3",
    );
    assert_error_contains(
        run(with_scheme(Resampling::MOutOfN(3, Replacement::Without))),
        "below 3",
    );
    assert_error_contains(
        run(with_scheme(Resampling::CircularBlocks(2)).studentize(true)),
        "dependence",
    );
    assert_error_contains(run(Bootstrap::new(9).rate(-1.0)), "rate is -1");
    assert_error_contains(run(Bootstrap::new(9).clusters([1, 2])), "2 given for 3 rows");
    assert_error_contains(
        run(Bootstrap::new(9).clusters([1, 1, 2]).strata([1, 2, 2])),
        "two strata",
    );
}
