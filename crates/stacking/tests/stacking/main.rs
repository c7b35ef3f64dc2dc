//! Stacking, through its public interface.

mod bias;
mod held_out;
mod intervals;
mod nested;
mod schemes;
mod simplex;
mod stacks;
mod weightings;

use std::sync::{Arc, Mutex};

use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;
use stacking::ndarray::Array2;
use stacking::{Data, Learner, Sample, Seed, Shared, Trainer, from_fn};

type Calls = Arc<Mutex<Vec<(Sample, Seed)>>>;

/// The same learner without its shortcut, and a record of its fits.
fn record_fits(learner: impl Learner) -> (impl Learner, Calls) {
    let calls = Calls::default();
    let record = calls.clone();
    let learner = from_fn(move |data: &Data, sample: &Sample, seed| {
        record.lock().unwrap().push((sample.clone(), seed));
        learner.prepare(data, &mut Shared::new())?.train(sample, seed)
    });
    (learner, calls)
}

/// Uniform between -1 and 1.
fn generate_uniform(row_count: usize, column_count: usize, seed: u64) -> Array2<f64> {
    let mut rng = Seed::new(seed).rng();
    Array2::from_shape_simple_fn((row_count, column_count), || rng.random_range(-1.0..1.0))
}

fn build_proptest_config(cases: u32) -> Config {
    Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::with_cases(cases) }
}
