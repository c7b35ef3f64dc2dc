//! bagstack's bootstrap as a benchmark worker. `harness/protocol.py` describes the protocol. A
//! job's `model_path` is a JSON file with a case from `datasets/bootstrap_cases.py`.

use std::path::PathBuf;
use std::time::Instant;
use std::{fs, io};

use anyhow::{Context, Result, bail};
use bootstrap::rand::RngExt;
use bootstrap::rand_distr::LogNormal;
use bootstrap::{
    Bootstrap, Correlation, Interval, Mean, Median, Method, Paired, Replacement, Resampling,
};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Case {
    statistic: String,
    method: String,
    scheme: String,
    replicate_count: usize,
    block_length: usize,
    data_path: PathBuf,
}

fn compute_interval(case: &Case, x: &[f64], y: &[f64]) -> Result<Interval> {
    let method = match &*case.method {
        "percentile" => Method::Percentile,
        "BCa" => Method::Bca,
        "studentized" => Method::Studentized,
        other => bail!("unknown method {other}"),
    };
    // By default the jackknife runs for every interval method, so it is always timed.
    let base = Bootstrap::new(case.replicate_count).studentize(method == Method::Studentized);
    let bootstrap = match &*case.scheme {
        "ordinary" | "parametric" => base,
        "stratified" => base.strata((0..x.len()).map(|row| row % 10)),
        "clusters" => base.clusters((0..x.len()).map(|row| row / 10)),
        "balanced" => base.scheme(Resampling::Balanced),
        "m out of n" => base.scheme(Resampling::MOutOfN(x.len() / 10, Replacement::With)),
        "subsamples" => base.scheme(Resampling::MOutOfN(x.len() / 10, Replacement::Without)),
        "Bayesian" => base.scheme(Resampling::Bayesian),
        "moving blocks" => base.scheme(Resampling::MovingBlocks(case.block_length)),
        "circular blocks" => base.scheme(Resampling::CircularBlocks(case.block_length)),
        "stationary blocks" => base.scheme(Resampling::StationaryBlocks(case.block_length as f64)),
        other => bail!("unknown scheme {other}"),
    };
    let replicates = match &*case.statistic {
        "mean" if case.scheme == "parametric" => {
            let model = LogNormal::new(0.0, 1.0)?;
            bootstrap.run_parametric(x, |rng| rng.sample_iter(model).take(x.len()).collect(), Mean)
        }
        "mean" => bootstrap.run(x, Mean),
        "median" => bootstrap.run(x, Median),
        "correlation" => bootstrap.run(Paired(x, y), Correlation),
        "closure" => bootstrap.run(x, |x: &[f64]| x.iter().sum::<f64>() / x.len() as f64),
        other => bail!("unknown statistic {other}"),
    };
    Ok(replicates?.interval(method, 0.95)?)
}

fn main() -> Result<()> {
    let mut current: Option<(Case, Vec<f64>)> = None;
    for line in io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        if let Some(path) = request["open"]["model_path"].as_str() {
            let case: Case = serde_json::from_slice(&fs::read(path)?)?;
            let bytes = fs::read(&case.data_path)?;
            current = Some((
                case,
                bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect(),
            ));
            println!("{{}}");
            continue;
        }
        let (case, columns) = current.as_ref().context("no job is open")?;
        let (x, y) = columns.split_at(columns.len() / 2);
        let (repeat_count, start) = (
            request["repeat_count"].as_u64().context("the request has no repeat_count")?,
            Instant::now(),
        );
        let last = (1..repeat_count)
            .fold(compute_interval(case, x, y), |_, _| compute_interval(case, x, y))?;
        let seconds = start.elapsed().as_secs_f64() / repeat_count as f64;
        println!("{}", json!({ "fit": seconds, "low": last.low, "high": last.high }));
    }
    Ok(())
}
