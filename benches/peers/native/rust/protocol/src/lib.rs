//! The workers' side of the protocol that `harness/protocol.py` describes.

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, io};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

/// See `harness/workload.py`.
#[derive(Clone, Deserialize)]
pub struct Job {
    pub data_directory: PathBuf,
    pub column_count: usize,
    pub class_count: usize,
    pub max_features: usize,
    pub tree_count: Option<usize>,
    pub max_depth: Option<usize>,
    pub min_samples_leaf: usize,
    pub use_entropy: bool,
    pub category_counts: Vec<usize>,
    pub use_defaults: bool,
    pub task: String,
    pub thread_count: usize,
    pub model_path: PathBuf,
    pub output_path: PathBuf,
}

impl Job {
    /// Reads one of the dataset's arrays, in row-major order.
    pub fn read_array<N>(&self, array_name: &str, convert: impl Fn(f64) -> N) -> Result<Vec<N>> {
        let bytes = fs::read(self.data_directory.join(array_name))?;
        Ok(bytes.as_chunks().0.iter().map(|&value| convert(f64::from_le_bytes(value))).collect())
    }
}

/// A library with a job's data in memory.
pub trait Worker {
    /// Runs one timed step.
    fn run_step(&mut self, step: &str) -> Result<()>;

    /// The predictions of the last step.
    fn predictions(&self) -> Vec<f64>;
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Request {
    Open { open: Job },
    Run { step: String, repeat_count: u32 },
}

/// Answers requests until standard input ends.
pub fn serve(open_job: impl Fn(&Job) -> Result<Box<dyn Worker>>) -> Result<()> {
    let mut current = None;
    for line in io::stdin().lines() {
        match serde_json::from_str(&line?)? {
            Request::Open { open } => {
                current = Some((open_job(&open)?, open.output_path));
                println!("{{}}");
            }
            Request::Run { step, repeat_count } => {
                let (worker, output_path) = current.as_mut().context("no job is open")?;
                let start = Instant::now();
                match step.as_str() {
                    "write_predictions" => write_doubles(output_path, worker.predictions())?,
                    step => (0..repeat_count).try_for_each(|_| worker.run_step(step))?,
                }
                println!(
                    "{}",
                    json!({ step: start.elapsed().as_secs_f64() / f64::from(repeat_count) })
                );
            }
        }
    }
    Ok(())
}

/// Writes little-endian doubles.
pub fn write_doubles(path: &Path, values: impl IntoIterator<Item = f64>) -> Result<()> {
    Ok(fs::write(path, values.into_iter().flat_map(f64::to_le_bytes).collect::<Vec<_>>())?)
}
