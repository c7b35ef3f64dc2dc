//! Breiman's "Bagging Predictors" (1996) on its generated data: one pruned tree against bagged trees.
//!
//! `cargo run --release --example bagging_predictors [PLOT.svg]`

use std::error::Error;
use std::f64::consts::PI;

use ensemble::metrics::{Metric, Metrics};
use ensemble::ndarray::{Array1, Array2};
use ensemble::{Bagging, Cart, Data, Dataset, Learner, Pruning, Result, Seed, Vote, laws};
use rand::RngExt;
use rand_distr::StandardNormal;
use report::{Axis, Figure, Panel};

const RUN_COUNT: u64 = 100;
const MODELS: [&str; 2] = ["one pruned tree", "bagged trees"];

struct Study {
    name: &'static str,
    metric_name: &'static str,
    generate: fn(usize, Seed) -> Result<Data>,
    /// The numbers of training and test rows.
    row_counts: [usize; 2],
    tree_count: usize,
    /// For each of the `MODELS`.
    published: [f64; 2],
}

const STUDIES: [Study; 2] = [
    Study {
        name: "waveform",
        metric_name: "% of wrong classes",
        generate: generate_waveform,
        row_counts: [300, 1_500],
        tree_count: 50,
        published: [29.1, 19.3],
    },
    Study {
        name: "Friedman 1",
        metric_name: "mean squared error",
        generate: generate_friedman,
        row_counts: [200, 1_000],
        tree_count: 25,
        published: [11.4, 6.1],
    },
];

/// Each class mixes two of three triangular waves, and each of the 21 readings has noise.
fn generate_waveform(row_count: usize, seed: Seed) -> Result<Data> {
    let mut rng = seed.rng();
    let classes = Vec::from_iter((0..row_count).map(|_| bootstrap::draw_index(&mut rng, 3) as u8));
    let mixes = Vec::from_iter((0..row_count).map(|_| rng.random::<f64>()));
    let x = Array2::from_shape_fn((row_count, 21), |(row, column)| {
        let peaks = [[10, 14], [10, 6], [14, 6]][usize::from(classes[row])];
        let [first, second] =
            peaks.map(|peak| 6_usize.saturating_sub(column.abs_diff(peak)) as f64);
        mixes[row] * first + (1.0 - mixes[row]) * second + rng.sample::<f64, _>(StandardNormal)
    });
    Ok(Data::clone(&*Dataset::classification(x, classes)?))
}

/// Five of ten uniform inputs matter, and the noise has a variance of 1.
fn generate_friedman(row_count: usize, seed: Seed) -> Result<Data> {
    let mut rng = seed.rng();
    let x = Array2::from_shape_simple_fn((row_count, 10), || rng.random::<f64>());
    let y = x.rows().into_iter().map(|x| {
        let curved = 10.0 * (PI * x[0] * x[1]).sin() + 20.0 * (x[2] - 0.5).powi(2);
        curved + 10.0 * x[3] + 5.0 * x[4] + rng.sample::<f64, _>(StandardNormal)
    });
    Ok(Data::clone(&*Dataset::regression(&x, y)?))
}

fn compute_test_error(learner: impl Learner, train: &Data, test: &Data, seed: u64) -> Result<f64> {
    let scores = learner.fit_seeded(&train.clone().into(), seed)?.scores(laws::inputs(test))?;
    let rows = scores.rows().into_iter().map(|row| row.to_slice().expect("scores are row-major"));
    let metrics = Metrics::new(test.target(), None, rows.enumerate());
    let error_percentage = metrics.get(Metric::Accuracy).map(|accuracy| 100.0 * (1.0 - accuracy));
    Ok(error_percentage
        .or(metrics.get(Metric::Rmse).map(|rmse| rmse * rmse))
        .expect("there are rows"))
}

impl Study {
    /// For each of the `MODELS`, the mean error over fresh data, and the standard error of that.
    fn run(&self, runs: u64) -> Result<[(f64, f64); 2]> {
        let mut errors = [Vec::new(), Vec::new()];
        for run in 0..runs {
            let generate = |split_index: usize| {
                (self.generate)(
                    self.row_counts[split_index],
                    Seed::new(run).child(split_index as u64),
                )
            };
            let (train, test) = (generate(0)?, generate(1)?);
            let bagged = Bagging::new(Cart::new()).size(self.tree_count).vote(Vote::Hard);
            errors[0].push(compute_test_error(
                Cart::new().pruning(Pruning::LeastError),
                &train,
                &test,
                run,
            )?);
            errors[1].push(compute_test_error(bagged, &train, &test, run)?);
        }
        let runs = runs as f64;
        Ok(errors
            .map(Array1::from)
            .map(|errors| (errors.sum() / runs, errors.std(1.0) / runs.sqrt())))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut panels = Vec::new();
    for study in &STUDIES {
        let Study { name, metric_name, published, .. } = *study;
        let measured = study.run(RUN_COUNT)?;
        println!("{:34}{:>7}{:>14}", format!("{name}, {metric_name}"), "Breiman", "bagstack");
        for ((model, published), (mean, error)) in MODELS.iter().zip(published).zip(measured) {
            println!("  {model:32}{published:7.1}{mean:7.1} ± {error:.2}");
        }
        let panel = Panel::new(name, Axis::categories("", MODELS), Axis::linear(metric_name));
        panels.push(
            panel.bars("Breiman", published).bars("bagstack", measured.map(|(mean, _)| mean)),
        );
    }
    let path = std::env::args().nth(1).unwrap_or("target/plots/bagging_predictors.svg".into());
    Figure::new(panels).save(&path)?;
    println!("The plot is in {path}");
    Ok(())
}

#[test]
fn errors_are_within_a_tenth_of_the_published_ones() -> Result<()> {
    for study in &STUDIES {
        for ((measured, _), published) in study.run(30)?.into_iter().zip(study.published) {
            assert!((measured / published - 1.0).abs() < 0.1, "{}: {measured}", study.name);
        }
    }
    Ok(())
}
