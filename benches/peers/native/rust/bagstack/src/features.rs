//! The tasks of docs/performance-features.md.

use std::hint::black_box;

use anyhow::{Context, Result, bail};
use protocol::{Job, Worker};
use stacking::ndarray::Array2;
use stacking::{
    Bagging, Cart, CartTrainer, Dataset, Growing, Learner, QuantileForest, QuantileModel, Task,
};

use crate::read_matrix;

pub fn open<T: Task + 'static>(job: &Job, cart: Cart, data: Dataset<T>) -> Result<Box<dyn Worker>> {
    let x = read_matrix(job, if job.task == "quantiles" { "x_test" } else { "x_train" })?;
    let (job, medians) = (job.clone(), Vec::new());
    Ok(Box::new(FeatureWorker { job, cart, data, x, forest: None, quantiles: None, medians }))
}

struct FeatureWorker<T> {
    job: Job,
    cart: Cart,
    data: Dataset<T>,
    x: Array2<f64>,
    forest: Option<Growing<CartTrainer, T>>,
    quantiles: Option<QuantileModel>,
    medians: Vec<f64>,
}

impl<T: Task> Worker for FeatureWorker<T> {
    fn run_step(&mut self, step: &str) -> Result<()> {
        let Self { job, cart, data, x, forest, quantiles, medians } = self;
        let bagging = Bagging::new(cart.clone()).size(job.tree_count.unwrap_or(1));
        let fitted = forest.as_ref().context("no model has been fitted");
        match (job.task.as_str(), step) {
            ("quantiles", "fit") => {
                *quantiles = Some(QuantileModel::clone(&*QuantileForest::of(bagging).fit(data)?));
            }
            ("quantiles", "predict") => {
                let model = quantiles.as_ref().context("no model has been fitted")?;
                *medians = model.quantiles(&*x, &[0.05, 0.5, 0.95])?.column(1).to_vec();
            }
            (_, "fit") => *forest = Some(bagging.grow(data, 0)?),
            ("importance", _) => drop(black_box(fitted?.importance()?)),
            ("dependence", _) => drop(black_box(fitted?.model().partial_dependence(&*x, "x0")?)),
            ("pruning", _) => drop(black_box(cart.pruning_path(data, 0)?)),
            (other, _) => bail!("bagstack has no task {other:?}"),
        }
        Ok(())
    }

    fn predictions(&self) -> Vec<f64> {
        self.medians.clone()
    }
}
