//! bagstack's library as a benchmark worker.

mod features;
mod stacks;

use anyhow::{Context, Result, bail};
use protocol::{Job, Worker};
use stacking::ndarray::Array2;
use stacking::{
    Bagging, Cart, Criterion, Dataset, Fitted, Learner, MaxFeatures, Model, Prediction, Task,
};

struct ModelWorker<M, T: Task, F> {
    job: Job,
    /// Fits the model, or loads the one that the command fitted.
    fit: F,
    model: Option<Fitted<M, T>>,
    x_test: Array2<f64>,
    predicted: Vec<T::Prediction>,
    to_number: fn(&T::Prediction) -> f64,
}

impl<M: Model, T: Task, F: Fn() -> stacking::Result<Fitted<M, T>>> Worker for ModelWorker<M, T, F> {
    fn run_step(&mut self, step: &str) -> Result<()> {
        if step == "fit" {
            self.model = Some((self.fit)()?);
            return Ok(());
        }
        let model = self.model.as_ref().context("no model has been fitted")?;
        match step {
            "predict" => self.predicted = model.predict(&self.x_test)?,
            "predict_rows" => {
                let (mut row, values) =
                    (model.row(), self.x_test.as_slice().context("x_test is not contiguous")?);
                self.predicted.clear();
                for row_values in values.chunks_exact(self.job.column_count) {
                    self.predicted.push(row.set_all(row_values)?.predict());
                }
            }
            "scores" => {
                protocol::write_doubles(&self.job.output_path, model.scores(&self.x_test)?)?
            }
            "save" => model.save(&self.job.model_path)?,
            "load" => drop(stacking::load(&self.job.model_path)?),
            _ => bail!("bagstack has no step {step:?}"),
        }
        Ok(())
    }

    fn predictions(&self) -> Vec<f64> {
        self.predicted.iter().map(self.to_number).collect()
    }
}

fn make_worker<M: Model, T: Task + 'static>(
    job: &Job,
    fit: impl Fn() -> stacking::Result<Fitted<M, T>> + 'static,
    to_number: fn(&T::Prediction) -> f64,
) -> Result<Box<dyn Worker>> {
    let (job, x_test) = (job.clone(), read_matrix(job, "x_test")?);
    Ok(Box::new(ModelWorker { job, fit, model: None, x_test, predicted: Vec::new(), to_number }))
}

fn read_matrix(job: &Job, array_name: &str) -> Result<Array2<f64>> {
    let values = job.read_array(array_name, f64::from)?;
    Ok(Array2::from_shape_vec((values.len() / job.column_count, job.column_count), values)?)
}

fn open_trees<T: Task + 'static>(
    job: &Job,
    mut data: Dataset<T>,
    to_number: fn(&T::Prediction) -> f64,
) -> Result<Box<dyn Worker>> {
    for (column, &category_count) in job.category_counts.iter().enumerate() {
        data = data.with_categorical(&format!("x{column}"), 0..category_count)?;
    }
    if job.data_directory.join("weights").exists() {
        data = data.with_weights(job.read_array("weights", f64::from)?)?;
    }
    let mut cart = Cart::new()
        .max_features(MaxFeatures::Count(job.max_features))
        .min_samples_leaf(job.min_samples_leaf);
    if let Some(depth) = job.max_depth {
        cart = cart.max_depth(depth);
    }
    if job.use_entropy {
        cart = cart.criterion(Criterion::Entropy);
    }
    match job.task.as_str() {
        "" => {}
        "absolute" => cart = cart.criterion(Criterion::AbsoluteError),
        _ => return features::open(job, cart, data),
    }
    match job.tree_count {
        None => make_worker(job, move || cart.fit(&data), to_number),
        Some(tree_count) => {
            let forest = Bagging::new(cart).size(tree_count);
            make_worker(job, move || forest.fit(&data), to_number)
        }
    }
}

fn open(job: &Job) -> Result<Box<dyn Worker>> {
    if ["tree", "ridge", "stack", "solver"].contains(&job.task.as_str()) {
        return stacks::open(job);
    }
    if job.use_defaults {
        let path = job.model_path.clone();
        let to_number = |prediction: &Prediction| prediction.to_string().parse().unwrap();
        return make_worker(job, move || stacking::load(&path), to_number);
    }
    let x = read_matrix(job, "x_train")?;
    if job.class_count == 0 {
        open_trees(job, Dataset::regression(x, job.read_array("y_train", f64::from)?)?, |&value| {
            value
        })
    } else {
        let labels = job.read_array("y_train", |label| label as u32)?;
        open_trees(job, Dataset::classification(x, labels)?, |&label| label.into())
    }
}

fn main() -> Result<()> {
    protocol::serve(open)
}
