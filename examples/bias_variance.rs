//! Over many training sets, bagging reduces a tree's variance but not a straight line's.
//!
//! `cargo run --release --example bias_variance [PLOT.svg]`

use std::error::Error;
use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::StandardNormal;
use report::{Axis, Figure, Panel};
use stacking::ndarray::{Array1, Array2, Axis as ArrayAxis, aview1};
use stacking::{Bagging, Cart, Dataset, Learner, Linear, Regression, Result, Seed};

const SET_COUNT: usize = 200;

/// 50 points of sin x, with noise of 0.3.
fn generate_training_set(seed: u64) -> Result<Dataset<Regression>> {
    let mut rng = Seed::new(seed).rng();
    let x = Array2::from_shape_simple_fn((50, 1), || rng.random_range(0.0..TAU));
    let y = x.iter().map(|x| x.sin() + 0.3 * rng.sample::<f64, _>(StandardNormal));
    Dataset::regression(&x, y)
}

fn build_grid() -> Array1<f64> {
    Array1::linspace(0.0, TAU, 200)
}

/// A learner's predictions on the grid, with a row for each training set.
struct Fits(Array2<f64>);

impl Fits {
    fn new(learner: impl Learner) -> Result<Self> {
        let x = build_grid().insert_axis(ArrayAxis(1));
        let mut fits = Array2::zeros((SET_COUNT, x.nrows()));
        for (seed, mut fit) in (0..).zip(fits.rows_mut()) {
            fit.assign(&aview1(
                &learner.fit_seeded(&generate_training_set(seed)?, seed)?.predict(&x)?,
            ));
        }
        Ok(Self(fits))
    }

    /// How far the mean fit is from the truth.
    fn squared_bias(&self) -> f64 {
        let mean_fit = self.0.sum_axis(ArrayAxis(0)) / SET_COUNT as f64;
        (mean_fit - build_grid().sin()).pow2().sum() / self.0.ncols() as f64
    }

    /// How far the fits are from their mean, at each point of the grid.
    fn variances(&self) -> Array1<f64> {
        self.0.var_axis(ArrayAxis(0), 0.0)
    }

    fn variance(&self) -> f64 {
        self.variances().sum() / self.0.ncols() as f64
    }
}

fn fit_all_learners() -> Result<[(&'static str, Fits); 4]> {
    Ok([
        ("tree", Fits::new(Cart::new())?),
        ("bagged trees", Fits::new(Bagging::new(Cart::new()))?),
        ("line", Fits::new(Linear::least_squares())?),
        ("bagged lines", Fits::new(Bagging::new(Linear::least_squares()))?),
    ])
}

/// Plots a learner beside its bagged form.
fn plot_learners(title: &str, learners: &[(&str, Fits)]) -> [Panel; 2] {
    let variance = Axis::linear("variance").including([0.0]);
    let mut along_x = Panel::new(format!("{title}, along x"), Axis::linear("x"), variance);
    let components = Axis::categories("", ["squared bias", "variance"]);
    let mut overall =
        Panel::new(format!("{title}, overall"), components, Axis::linear("squared error"));
    for (name, (_, fits)) in ["single", "100 bagged"].into_iter().zip(learners) {
        along_x = along_x.line(name, build_grid().into_iter().zip(fits.variances()));
        overall = overall.bars(name, [fits.squared_bias(), fits.variance()]);
    }
    [along_x, overall]
}

fn main() -> Result<(), Box<dyn Error>> {
    let learners = fit_all_learners()?;
    println!("over {SET_COUNT} sets  squared bias  variance");
    for (name, fits) in &learners {
        println!("{name:13}  {:12.4}  {:8.4}", fits.squared_bias(), fits.variance());
    }
    let (trees, lines) = learners.split_at(2);
    let figure =
        Figure::new([plot_learners("Trees", trees), plot_learners("Lines", lines)].concat());
    let path = std::env::args().nth(1).unwrap_or("target/plots/bias_variance.svg".into());
    figure.save(&path)?;
    println!("The plot is in {path}");
    Ok(())
}

#[test]
fn bagging_reduces_only_the_variance_of_trees() -> Result<()> {
    let [tree, bagged_trees, line, bagged_lines] = fit_all_learners()?.map(|(_, fits)| fits);
    assert!(bagged_trees.variance() < 0.6 * tree.variance());
    assert!((bagged_lines.variance() / line.variance() - 1.0).abs() < 0.1);
    assert!((bagged_trees.squared_bias() - tree.squared_bias()).abs() < 0.005);
    assert!((bagged_lines.squared_bias() - line.squared_bias()).abs() < 0.005);
    Ok(())
}
