//! Why stacking weights its members on held-out predictions: nested linear models on the first
//! 1, 2, …, 15 inputs, of which only the first five carry signal.
//!
//! `cargo run --release --example stacked_linear [PLOT.svg]`

use std::error::Error;

use rand::RngExt;
use rand_distr::StandardNormal;
use report::{Axis, Figure, Panel};
use stacking::ndarray::{Array1, Array2, aview1, s};
use stacking::{Dataset, Learner, Linear, Result, Seed, Stacking, Subset, Weighting, simplex};

const INPUT_COUNT: usize = 15;
const COEFFICIENTS: [f64; 5] = [1.0, 0.8, 0.6, 0.4, 0.2];
const SET_COUNT: u64 = 200;
const METHODS: [&str; 3] = ["training weights", "cross-validation's pick", "leave-one-out weights"];

/// Independent standard normal inputs, and noise of variance 1, the lowest possible test error.
fn generate_rows(rows: usize, seed: Seed) -> (Array2<f64>, Array1<f64>) {
    let mut rng = seed.rng();
    let mut normal = || rng.sample::<f64, _>(StandardNormal);
    let x = Array2::from_shape_simple_fn((rows, INPUT_COUNT), &mut normal);
    let signal = x.slice(s![.., ..COEFFICIENTS.len()]).dot(&aview1(&COEFFICIENTS));
    (x, signal + Array1::from_shape_simple_fn(rows, normal))
}

fn select_leading_inputs(inputs: usize) -> impl Learner {
    Subset::new(Linear::least_squares(), 0..inputs)
}

struct Outcome {
    weights: Array1<f64>,
    test_error: f64,
}

/// The outcome of each of the `METHODS` on one training set of 40 rows.
fn run_trial(seed: u64) -> Result<[Outcome; 3]> {
    let (x, y) = generate_rows(40, Seed::new(seed));
    let (test_x, test_y) = generate_rows(1_000, Seed::new(SET_COUNT + seed));
    let data = Dataset::regression(&x, &y)?;

    let mut stacking = Stacking::new();
    let mut on_training = Array2::zeros((x.nrows(), INPUT_COUNT));
    let mut on_test = Array2::zeros((test_x.nrows(), INPUT_COUNT));
    for inputs in 1..=INPUT_COUNT {
        let model = select_leading_inputs(inputs).fit(&data)?;
        on_training.column_mut(inputs - 1).assign(&aview1(&model.predict(&x)?));
        on_test.column_mut(inputs - 1).assign(&aview1(&model.predict(&test_x)?));
        stacking = stacking.member(format!("first {inputs}"), select_leading_inputs(inputs));
    }
    let weights = [
        simplex::least_squares(&on_training, &y)?.weights,
        stacking.clone().weighting(Weighting::Best).fit(&data)?.weights(),
        stacking.fit(&data)?.weights(),
    ];
    Ok(weights.map(Array1::from).map(|weights| {
        let test_error = (on_test.dot(&weights) - &test_y).pow2().sum() / test_y.len() as f64;
        Outcome { weights, test_error }
    }))
}

fn run_trials() -> Result<Vec<[Outcome; 3]>> {
    (0..SET_COUNT).map(run_trial).collect()
}

fn average_outcomes(trials: &[[Outcome; 3]], method: usize) -> Outcome {
    let outcomes = trials.iter().map(|trial| &trial[method]);
    let weights =
        outcomes.clone().fold(Array1::zeros(INPUT_COUNT), |sum, outcome| sum + &outcome.weights);
    let test_error: f64 = outcomes.map(|outcome| outcome.test_error).sum();
    Outcome { weights: weights / SET_COUNT as f64, test_error: test_error / SET_COUNT as f64 }
}

fn main() -> Result<(), Box<dyn Error>> {
    let trials = run_trials()?;
    let mut panels = Vec::new();
    println!("over {SET_COUNT} training sets   weight of the largest model  test error");
    for (method, name) in METHODS.into_iter().enumerate() {
        let Outcome { weights, test_error } = average_outcomes(&trials, method);
        println!("{name:23}  {:27.3}  {test_error:10.3}", weights[INPUT_COUNT - 1]);
        let x = Axis::categories("inputs in the model", 1..=INPUT_COUNT);
        let y = Axis::linear("mean weight").including([1.0]);
        panels.push(Panel::new(format!("Test error {test_error:.3}"), x, y).bars(name, weights));
    }
    let wins =
        trials.iter().filter(|[_, selected, stack]| stack.test_error < selected.test_error).count();
    println!("The stack beats the selected model on {wins} of {SET_COUNT} sets.");

    let path = std::env::args().nth(1).unwrap_or("target/plots/stacked_linear.svg".into());
    Figure::new(panels).save(&path)?;
    println!("The plot is in {path}");
    Ok(())
}

#[test]
fn only_training_weights_concentrate_on_the_largest_model() -> Result<()> {
    let trials = run_trials()?;
    for [on_training, _, held_out] in &trials {
        assert!(on_training.weights[INPUT_COUNT - 1] > 1.0 - 1e-6);
        assert!(held_out.weights[INPUT_COUNT - 1] < 0.9);
    }
    assert!(average_outcomes(&trials, 2).weights[INPUT_COUNT - 1] < 0.1);
    Ok(())
}

#[test]
fn test_error_orders_stack_selection_and_training_weights() -> Result<()> {
    let trials = run_trials()?;
    let [on_training, selected, stack] =
        [0, 1, 2].map(|method| average_outcomes(&trials, method).test_error);
    assert!(1.0 < stack && stack < selected && selected < on_training);
    Ok(())
}
