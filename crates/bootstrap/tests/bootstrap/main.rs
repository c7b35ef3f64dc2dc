//! The bootstrap against its definitions, reference implementations, other libraries and known
//! values.

mod default_coverage;
mod default_intervals;
mod draws;
mod intervals;
mod references;
mod schemes;
mod statistics;
mod uniform;

use bootstrap::Seed;
use bootstrap::rand::RngExt;
use bootstrap::rand_distr::StandardNormal;
use proptest::test_runner::{Config, RngSeed};

fn make_proptest_config() -> Config {
    Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

fn draw_normals(count: usize, seed: u64) -> Vec<f64> {
    Seed::new(seed).rng().sample_iter(StandardNormal).take(count).collect()
}

fn draw_log_normals(count: usize, seed: u64) -> Vec<f64> {
    draw_normals(count, seed).into_iter().map(f64::exp).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn covariance(x: &[f64], y: &[f64]) -> f64 {
    let (x_mean, y_mean) = (mean(x), mean(y));
    x.iter().zip(y).map(|(x, y)| (x - x_mean) * (y - y_mean)).sum::<f64>() / (x.len() as f64 - 1.0)
}

fn variance(values: &[f64]) -> f64 {
    covariance(values, values)
}

fn correlation(x: &[f64], y: &[f64]) -> f64 {
    covariance(x, y) / (variance(x) * variance(y)).sqrt()
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

fn quantile(values: &[f64], probability: f64) -> f64 {
    let (sorted, position) = (sorted(values), probability * (values.len() - 1) as f64);
    let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
    below + (above - below) * position.fract()
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} for {expected} ± {tolerance}");
}

#[track_caller]
fn assert_error_contains<T: std::fmt::Debug>(result: bootstrap::Result<T>, reason: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(reason), "{error}");
}
