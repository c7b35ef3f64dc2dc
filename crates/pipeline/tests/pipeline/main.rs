//! The pipeline, through its public interface.

mod control;
mod duplicates;
mod predictions;
mod privacy;
mod structure;

use pipeline::{ModelKind, Monitor, TrainingConfig, TrainingResult, train};
use rand::RngExt;
use rand_distr::StandardNormal;
use stacking::Seed;
use stacking::metrics::Metric;
use table::CsvSource;

/// Seeded random numbers for generated tables.
struct Random(bootstrap::Generator);

impl Random {
    fn new(seed: u64) -> Self {
        Self(Seed::new(seed).rng())
    }

    fn draw_uniform(&mut self) -> f64 {
        self.0.random()
    }

    fn draw_normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    fn draw_index(&mut self, bound: usize) -> usize {
        (self.draw_uniform() * bound as f64) as usize
    }
}

/// `generate_rows` returns the text of one or more rows for each index.
fn generate_csv(
    header: &str,
    count: usize,
    seed: u64,
    mut generate_rows: impl FnMut(usize, &mut Random) -> String,
) -> String {
    let mut random = Random::new(seed);
    (0..count)
        .fold(format!("{header}\n"), |csv, index| csv + &generate_rows(index, &mut random) + "\n")
}

fn repeat_row(row: String, count: usize) -> String {
    vec![row; count].join("\n")
}

/// An ISO date, for consecutive indices in 28-day months.
fn format_date(index: usize) -> String {
    format!("{}-{:02}-{:02}", 2020 + index / 336, 1 + index / 28 % 12, 1 + index % 28)
}

/// A model of the column `y`, with few trees.
fn build_config(model: ModelKind) -> TrainingConfig {
    let mut config = TrainingConfig { model, ..TrainingConfig::new("y") };
    config.bagging.trees = (model != ModelKind::Tree).then_some(30);
    config
}

fn fit(config: &TrainingConfig, csv: &str) -> TrainingResult {
    let rows = config.columns.read(&CsvSource::memory("train.csv", csv)).unwrap();
    train(config, rows, &Monitor::default()).unwrap()
}

/// The accuracy or the R².
fn get_score(metrics: &pipeline::MetricValues) -> f64 {
    metrics.get(Metric::Accuracy).or(metrics.get(Metric::R2)).unwrap()
}
