//! smartcore, linfa and ONNX Runtime as benchmark workers.

mod onnx;

use anyhow::{Context, Result, bail};
use linfa::prelude::{Dataset, Fit, Predict};
use linfa_ensemble::EnsembleLearnerParams;
use linfa_trees::DecisionTree;
use ndarray::{Array1, Array2};
use protocol::{Job, Worker};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use smartcore::ensemble::random_forest_classifier::{
    RandomForestClassifier, RandomForestClassifierParameters,
};
use smartcore::ensemble::random_forest_regressor::{
    RandomForestRegressor, RandomForestRegressorParameters,
};
use smartcore::linalg::basic::matrix::DenseMatrix;

struct Peer<M, F, P> {
    fit: F,
    predict: P,
    model: Option<M>,
    predicted: Vec<f64>,
}

impl<M, F: Fn() -> Result<M>, P: Fn(&M) -> Result<Vec<f64>>> Worker for Peer<M, F, P> {
    fn run_step(&mut self, step: &str) -> Result<()> {
        match (step, &self.model) {
            ("fit", _) => self.model = Some((self.fit)()?),
            ("predict", Some(model)) => self.predicted = (self.predict)(model)?,
            _ => bail!("step {step:?} is unknown or needs a fitted model"),
        }
        Ok(())
    }

    fn predictions(&self) -> Vec<f64> {
        self.predicted.clone()
    }
}

fn make_peer<M: 'static>(
    fit: impl Fn() -> Result<M> + 'static,
    predict: impl Fn(&M) -> Result<Vec<f64>> + 'static,
) -> Result<Box<dyn Worker>> {
    Ok(Box::new(Peer { fit, predict, model: None, predicted: Vec::new() }))
}

fn read_matrix(job: &Job, array_name: &str) -> Result<Array2<f32>> {
    let values = job.read_array(array_name, |value| value as f32)?;
    Ok(Array2::from_shape_vec((values.len() / job.column_count, job.column_count), values)?)
}

fn open_smartcore(job: &Job) -> Result<Box<dyn Worker>> {
    let read_column_major = |array_name| -> Result<_> {
        let x = read_matrix(job, array_name)?;
        Ok(DenseMatrix::new(x.nrows(), x.ncols(), x.t().iter().copied().collect(), true)?)
    };
    let (x, x_test) = (read_column_major("x_train")?, read_column_major("x_test")?);
    let tree_count = job.tree_count.context("not a forest")?;
    if job.class_count == 0 {
        let y = job.read_array("y_train", f64::from)?;
        let settings = RandomForestRegressorParameters::default()
            .with_n_trees(tree_count)
            .with_m(job.max_features)
            .with_min_samples_leaf(job.min_samples_leaf);
        make_peer(
            move || Ok(RandomForestRegressor::fit(&x, &y, settings.clone())?),
            move |model| Ok(model.predict(&x_test)?),
        )
    } else {
        let y = job.read_array("y_train", |label| label as u32)?;
        let settings = RandomForestClassifierParameters::default()
            .with_n_trees(tree_count.try_into()?)
            .with_m(job.max_features)
            .with_min_samples_leaf(job.min_samples_leaf);
        make_peer(
            move || Ok(RandomForestClassifier::fit(&x, &y, settings.clone())?),
            move |model| Ok(model.predict(&x_test)?.into_iter().map(f64::from).collect()),
        )
    }
}

fn open_linfa(job: &Job) -> Result<Box<dyn Worker>> {
    let labels = Array1::from(job.read_array("y_train", |label| label as usize)?);
    let (data, x_test) =
        (Dataset::new(read_matrix(job, "x_train")?, labels), read_matrix(job, "x_test")?);
    let tree = DecisionTree::params().min_weight_leaf(job.min_samples_leaf as f32);
    let forest = EnsembleLearnerParams::new_fixed_rng(tree, SmallRng::seed_from_u64(0))
        .ensemble_size(job.tree_count.context("not a forest")?)
        // linfa rounds the number of features up.
        .feature_proportion((job.max_features as f64 - 0.5) / job.column_count as f64);
    make_peer(
        move || Ok(forest.fit(&data)?),
        move |model| Ok(model.predict(&x_test).iter().map(|&label: &usize| label as f64).collect()),
    )
}

fn main() -> Result<()> {
    match &std::env::args().collect::<Vec<_>>()[1..] {
        [name] if name == "smartcore" => protocol::serve(open_smartcore),
        [name] if name == "linfa" => protocol::serve(open_linfa),
        [name, library] if name == "onnx" => {
            let runtime = onnx::Runtime::load(library)?;
            protocol::serve(|job| Ok(Box::new(runtime.open(job)?)))
        }
        _ => bail!("usage: peers-worker smartcore | linfa | onnx LIBRARY"),
    }
}
