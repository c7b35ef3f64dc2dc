//! Seeded simulation of how often the default 95% interval contains the true value.
//!
//! `COVERAGE_TRIALS=2000 cargo test -p bagstack-bootstrap default_coverage -- --nocapture` prints the
//! figures of docs/bootstrap.md.

use std::f64::consts::LN_2;

use bootstrap::rand::RngExt;
use bootstrap::rand_distr::{Exp1, StandardNormal};
use bootstrap::{
    Bootstrap, Correlation, Difference, Generator, Mean, Median, Method, Paired, Quantile,
    RatioOfSums, RelativeChange, Replicates, Resampling, Result, Seed, StandardDeviation,
    TrimmedMean, TwoSamples,
};

const DEFAULT_TRIAL_COUNT: u64 = 400;

/// The mean of a log-normal variable with σ = 1.
const LOG_NORMAL_MEAN: f64 = 1.648_721_270_700_128;

/// Prints the coverage of the default and of BCa, and asserts that the first is at least `minimum`.
#[track_caller]
fn assert_coverage(
    name: &str,
    true_value: f64,
    minimum: f64,
    simulate: impl Fn(Bootstrap, &mut Generator) -> Result<Replicates>,
) {
    let configured = std::env::var("COVERAGE_TRIALS").ok().map(|text| text.parse().unwrap());
    let (trial_count, replicate_count) =
        configured.map_or((DEFAULT_TRIAL_COUNT, 199), |count| (count, 999));
    let (mut hit_counts, mut defined_count) = ([0.0; 2], 0.0);
    for seed in (0..trial_count).map(Seed::new) {
        let bootstrap = Bootstrap::new(replicate_count).seed(seed.child(0));
        // A relative change is undefined if the control has no events.
        let Ok(replicates) = simulate(bootstrap, &mut seed.child(1).rng()) else { continue };
        defined_count += 1.0;
        for (hit_count, method) in hit_counts.iter_mut().zip([Method::Auto, Method::Bca]) {
            let interval = replicates.interval(method, 0.95);
            *hit_count += f64::from(interval.is_ok_and(|interval| interval.contains(true_value)));
        }
    }
    let [default, bca] = hit_counts.map(|hit_count| 100.0 * hit_count / defined_count);
    println!("| {name} | {default:.1}% | {bca:.1}% |");
    assert!(defined_count > 0.8 * trial_count as f64 && default >= minimum, "{name}: {default}%");
}

fn draw_events(rng: &mut Generator, count: usize, probability: f64) -> Vec<f64> {
    (0..count).map(|_| f64::from(rng.random::<f64>() < probability)).collect()
}

fn draw_normals(rng: &mut Generator, count: usize) -> Vec<f64> {
    rng.sample_iter(StandardNormal).take(count).collect()
}

fn draw_log_normals(rng: &mut Generator, count: usize) -> Vec<f64> {
    draw_normals(rng, count).into_iter().map(f64::exp).collect()
}

fn draw_exponentials(rng: &mut Generator, count: usize) -> Vec<f64> {
    rng.sample_iter(Exp1).take(count).collect()
}

/// Zero, or with this probability a log-normal amount.
fn draw_revenue(rng: &mut Generator, count: usize, probability: f64) -> Vec<f64> {
    let events = draw_events(rng, count, probability);
    events.iter().zip(draw_log_normals(rng, count)).map(|(event, amount)| event * amount).collect()
}

fn repeat_each(values: &[f64], count: usize) -> Vec<f64> {
    values.iter().flat_map(|&value| std::iter::repeat_n(value, count)).collect()
}

#[test]
fn proportion_is_covered() {
    for (count, probability) in [(1_000, 0.0002), (1_000, 0.002), (1_000, 0.998), (20, 0.3)] {
        assert_coverage(
            &format!("proportion {probability} of {count}"),
            probability,
            94.0,
            |bootstrap, rng| bootstrap.run(&draw_events(rng, count, probability), Mean),
        );
    }
}

#[test]
fn equal_arms_rarely_differ() {
    for (counts, probability) in
        [([1_000, 1_000], 0.002), ([200, 2_000], 0.005), ([1_000, 1_000], 0.03)]
    {
        let draw_arms =
            |rng: &mut Generator| counts.map(|count| draw_events(rng, count, probability));
        assert_coverage(
            &format!("difference at {probability}, {counts:?}"),
            0.0,
            94.0,
            |bootstrap, rng| {
                let [treatment, control] = draw_arms(rng);
                bootstrap.run(TwoSamples(&treatment, &control), Difference(Mean))
            },
        );
    }
}

#[test]
fn relative_change_of_rare_events_is_covered() {
    for (probability, change) in [(0.002, 0.0), (0.004, 2.0), (0.01, -0.8)] {
        assert_coverage(
            &format!("relative change {change} at {probability}"),
            change,
            94.0,
            |bootstrap, rng| {
                let [treatment, control] =
                    [1.0 + change, 1.0].map(|factor| draw_events(rng, 1_000, factor * probability));
                bootstrap.run(TwoSamples(&treatment, &control), RelativeChange(Mean))
            },
        );
    }
}

#[test]
fn mostly_zero_amounts_are_covered() {
    for probability in [0.003, 0.01, 0.05] {
        assert_coverage(
            &format!("revenue at {probability}"),
            probability * LOG_NORMAL_MEAN,
            91.0,
            |bootstrap, rng| bootstrap.run(&draw_revenue(rng, 1_000, probability), Mean),
        );
        assert_coverage(
            &format!("revenue difference at {probability}"),
            0.0,
            94.0,
            |bootstrap, rng| {
                let [treatment, control] = [(); 2].map(|()| draw_revenue(rng, 1_000, probability));
                bootstrap.run(TwoSamples(&treatment, &control), Difference(Mean))
            },
        );
    }
}

#[test]
fn unequal_revenue_arms_rarely_differ() {
    assert_coverage("revenue difference at 0.01, [200, 2000]", 0.0, 94.0, |bootstrap, rng| {
        let [treatment, control] = [200, 2_000].map(|count| draw_revenue(rng, count, 0.01));
        bootstrap.run(TwoSamples(&treatment, &control), Difference(Mean))
    });
}

#[test]
fn dependent_rare_events_are_covered() {
    assert_coverage("proportion in 200 clusters of 5 equal rows", 0.01, 94.0, |bootstrap, rng| {
        bootstrap
            .clusters((0..1_000).map(|row| row / 5))
            .run(&repeat_each(&draw_events(rng, 200, 0.01), 5), Mean)
    });
    assert_coverage("proportion in blocks", 0.01, 94.0, |bootstrap, rng| {
        let series = repeat_each(&draw_events(rng, 201, 0.01), 5);
        bootstrap.scheme(Resampling::CircularBlocks(20)).run(&series[2..], Mean)
    });
    assert_coverage("conversions per visit", 0.002, 94.0, |bootstrap, rng| {
        let visits = Vec::from_iter((0..300).map(|user| f64::from(user % 7)));
        let count_conversions =
            |&visits: &f64| draw_events(rng, visits as usize, 0.002).iter().sum();
        let conversions: Vec<f64> = visits.iter().map(count_conversions).collect();
        bootstrap.run(Paired(&conversions, &visits), RatioOfSums)
    });
    assert_coverage("500 pairs, 0.6% discordant", 0.0, 94.0, |bootstrap, rng| {
        let (before, flips) = (draw_events(rng, 500, 0.5), draw_events(rng, 500, 0.006));
        let after =
            Vec::from_iter(before.iter().zip(flips).map(|(value, flip)| (value - flip).abs()));
        bootstrap
            .clusters((0..1_000).map(|row| row % 500))
            .run(TwoSamples(&after, &before), Difference(Mean))
    });
}

#[test]
fn quantile_with_few_rows_beyond_is_covered() {
    for (count, probability) in
        [(100, 0.99), (100, 0.01), (400, 0.99), (30, 0.9), (5, 0.5), (7, 0.5), (60, 0.5)]
    {
        let true_value = -f64::ln(1.0 - probability);
        assert_coverage(
            &format!("quantile {probability} of {count}"),
            true_value,
            93.0,
            |bootstrap, rng| bootstrap.run(&draw_exponentials(rng, count), Quantile(probability)),
        );
    }
}

#[test]
fn clustered_and_compared_quantiles_are_covered() {
    for (cluster_count, probability, normal_quantile) in [(15, 0.5, 0.0), (100, 0.95, 1.644_854)] {
        assert_coverage(
            &format!("quantile {probability} of {cluster_count} clusters"),
            normal_quantile,
            93.0,
            |bootstrap, rng| {
                let effects = repeat_each(&draw_normals(rng, cluster_count), 8);
                let noise = draw_normals(rng, effects.len());
                let values = Vec::from_iter(
                    effects.iter().zip(noise).map(|(effect, noise)| 0.8 * effect + 0.6 * noise),
                );
                bootstrap
                    .clusters((0..values.len()).map(|row| row / 8))
                    .run(&values, Quantile(probability))
            },
        );
    }
    for (count, probability) in [(400, 0.99), (15, 0.5)] {
        assert_coverage(
            &format!("relative change of quantile {probability} of {count}"),
            1.0,
            93.0,
            |bootstrap, rng| {
                let treatment =
                    Vec::from_iter(draw_exponentials(rng, count).iter().map(|value| 2.0 * value));
                bootstrap.run(
                    TwoSamples(&treatment, &draw_exponentials(rng, count)),
                    RelativeChange(Quantile(probability)),
                )
            },
        );
    }
}

#[test]
fn small_samples_are_covered() {
    for count in [3, 5, 10, 40] {
        assert_coverage(&format!("mean of {count} normal"), 0.0, 92.0, |bootstrap, rng| {
            bootstrap.run(&draw_normals(rng, count), Mean)
        });
    }
    for count in [10, 40] {
        assert_coverage(
            &format!("mean of {count} log-normal"),
            LOG_NORMAL_MEAN,
            88.0,
            |bootstrap, rng| bootstrap.run(&draw_log_normals(rng, count), Mean),
        );
    }
    assert_coverage("standard deviation of 15 normal", 1.0, 90.0, |bootstrap, rng| {
        bootstrap.run(&draw_normals(rng, 15), StandardDeviation)
    });
    assert_coverage("trimmed mean of 15 normal", 0.0, 92.0, |bootstrap, rng| {
        bootstrap.run(&draw_normals(rng, 15), TrimmedMean(0.2))
    });
    assert_coverage("difference of 8 normal", 0.0, 92.0, |bootstrap, rng| {
        bootstrap.run(TwoSamples(&draw_normals(rng, 8), &draw_normals(rng, 8)), Difference(Mean))
    });
    assert_coverage("relative change of 15 exponential", 0.0, 90.0, |bootstrap, rng| {
        bootstrap.run(
            TwoSamples(&draw_exponentials(rng, 15), &draw_exponentials(rng, 15)),
            RelativeChange(Mean),
        )
    });
    assert_coverage("mean of 60 strata of 2", 0.0, 92.0, |bootstrap, rng| {
        bootstrap.strata((0..120).map(|row| row / 2)).run(&draw_normals(rng, 120), Mean)
    });
}

/// The smallest samples for which the default is BCa.
#[test]
fn bca_is_accurate_where_it_is_the_default() {
    assert_coverage("proportion 0.1 of 1000", 0.1, 91.0, |bootstrap, rng| {
        bootstrap.run(&draw_events(rng, 1_000, 0.1), Mean)
    });
    assert_coverage("median of 100", LN_2, 91.0, |bootstrap, rng| {
        bootstrap.run(&draw_exponentials(rng, 100), Median)
    });
    assert_coverage("quantile 0.95 of 1000", 20f64.ln(), 91.0, |bootstrap, rng| {
        bootstrap.run(&draw_exponentials(rng, 1_000), Quantile(0.95))
    });
    assert_coverage("mean of 100 normal", 0.0, 91.0, |bootstrap, rng| {
        bootstrap.run(&draw_normals(rng, 100), Mean)
    });
    assert_coverage("correlation of 15 normal", 0.0, 90.0, |bootstrap, rng| {
        bootstrap.run(Paired(&draw_normals(rng, 15), &draw_normals(rng, 15)), Correlation)
    });
}
