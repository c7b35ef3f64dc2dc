//! One tree beside 200 bagged trees, fitted to 30 of 100 points of a sine.
//!
//! `cargo run --release --example bagged_sine [PLOT.svg]`

use std::error::Error;
use std::f64::consts::TAU;

use ensemble::metrics::{Metric, Metrics};
use ensemble::ndarray::{Array1, Array2, Axis as ArrayAxis};
use ensemble::{Bagging, Cart, Dataset, Learner, Result, Seed, Target};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;
use report::{Axis, Figure, Panel};

const TRAINING_POINT_COUNT: usize = 30;
const SEED_COUNT: u64 = 200;
const NOISE: f64 = 0.3;

/// One draw of the training points, and the fits of both models.
struct Trial {
    training: Vec<(f64, f64)>,
    tree: Fit,
    bagged: Fit,
}

struct Fit {
    curve: Vec<(f64, f64)>,
    /// On the 70 points that were not trained on.
    r2: f64,
    r2_of_all_points: f64,
}

fn to_matrix(x: impl IntoIterator<Item = f64>) -> Array2<f64> {
    Array1::from_iter(x).insert_axis(ArrayAxis(1))
}

fn build_grid(points: u32) -> impl Iterator<Item = f64> + Clone {
    (0..points).map(move |step| TAU * f64::from(step) / f64::from(points - 1))
}

fn run_trial(noise: f64, seed: u64) -> Result<Trial> {
    let mut rng = Seed::new(seed).rng();
    let observe = |x: f64| (x, x.sin() + noise * rng.sample::<f64, _>(StandardNormal));
    let mut points: Vec<_> = build_grid(100).map(observe).collect();
    points.shuffle(&mut rng);
    Ok(Trial {
        tree: fit_curve(Cart::new(), &points, seed)?,
        bagged: fit_curve(Bagging::new(Cart::new()).size(200), &points, seed)?,
        training: points[..TRAINING_POINT_COUNT].to_vec(),
    })
}

fn fit_curve(learner: impl Learner, points: &[(f64, f64)], seed: u64) -> Result<Fit> {
    let (x, y): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
    let data = Dataset::regression(
        to_matrix(x[..TRAINING_POINT_COUNT].to_vec()),
        &y[..TRAINING_POINT_COUNT],
    )?;
    let model = learner.fit_seeded(&data, seed)?;

    let (predictions, target) = (model.predict(to_matrix(x))?, Target::Values(y));
    let compute_r2_from = |first| {
        let metrics = Metrics::new(&target, None, predictions.chunks(1).enumerate().skip(first));
        metrics.get(Metric::R2).expect("a sine is not constant")
    };
    let curve = build_grid(500).zip(model.predict(to_matrix(build_grid(500)))?).collect();
    Ok(Fit {
        curve,
        r2: compute_r2_from(TRAINING_POINT_COUNT),
        r2_of_all_points: compute_r2_from(0),
    })
}

/// For how many seeds bagging has the higher R²: on the unseen points, and on all.
fn count_wins(noise: f64) -> Result<(u32, u32)> {
    (0..SEED_COUNT).try_fold((0, 0), |(unseen, all), seed| {
        let Trial { tree, bagged, .. } = run_trial(noise, seed)?;
        let wins_on_all = bagged.r2_of_all_points > tree.r2_of_all_points;
        Ok((unseen + u32::from(bagged.r2 > tree.r2), all + u32::from(wins_on_all)))
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut panels = Vec::new();
    println!("       R² on unseen points   wins of bagging in {SEED_COUNT} seeds");
    println!("noise  one tree  200 bagged  unseen points  all points");
    for noise in [0.0, NOISE] {
        let (Trial { training, tree, bagged }, (unseen, all)) =
            (run_trial(noise, 0)?, count_wins(noise)?);
        println!("{noise:5.1}  {:8.3}  {:10.3}  {unseen:13}  {all:10}", tree.r2, bagged.r2);
        for (name, Fit { curve, r2, .. }) in [("one tree", tree), ("200 bagged trees", bagged)] {
            let title = format!("Noise {noise}, {name}: R² = {r2:.3}");
            let panel = Panel::new(title, Axis::linear("x"), Axis::linear("y"))
                .reference("sin x", build_grid(100).map(|x| (x, x.sin())))
                .line(name, curve)
                .points("training points", training.clone());
            panels.push(panel);
        }
    }
    let path = std::env::args().nth(1).unwrap_or("target/plots/bagged_sine.svg".into());
    Figure::new(panels).save(&path)?;
    println!("The plot is in {path}");
    Ok(())
}

#[test]
fn both_models_fit_a_noiseless_sine() -> Result<()> {
    let Trial { tree, bagged, .. } = run_trial(0.0, 0)?;
    assert!(tree.r2 > 0.9 && bagged.r2 > 0.9);
    Ok(())
}

#[test]
fn without_noise_bagging_wins_for_a_small_majority_of_seeds() -> Result<()> {
    let (unseen, all) = count_wins(0.0)?;
    assert!(100 < all && all < unseen && unseen < 170);
    Ok(())
}

#[test]
fn with_noise_bagging_nearly_always_wins() -> Result<()> {
    let (unseen, all) = count_wins(NOISE)?;
    assert!(unseen >= 190 && all >= 160);
    Ok(())
}
