//! The tasks of docs/performance-stacking.md.

use anyhow::{Result, bail};
use protocol::{Job, Worker};
use stacking::ndarray::{Array1, Array2, Axis, aview1};
use stacking::{
    AnyTask, Bagging, Cart, Data, Dataset, HeldOut, Learner, Linear, MaxFeatures, Neighbours,
    Scheme, Stacking, cross_validate, simplex,
};

use crate::{make_worker, read_matrix};

pub fn open(job: &Job) -> Result<Box<dyn Worker>> {
    let (x, y) = (read_matrix(job, "x_train")?, job.read_array("y_train", f64::from)?);
    let tree = Cart::new().min_samples_leaf(job.min_samples_leaf);
    match job.task.as_str() {
        "tree" => LeaveOneOut::open(job, tree, x, y),
        "ridge" => LeaveOneOut::open(job, Linear::new(), x, y),
        "stack" => {
            let forest =
                Bagging::new(tree.clone().max_features(MaxFeatures::Count(job.max_features)));
            let stacking = Stacking::new()
                .member("forest", forest.size(job.tree_count.unwrap_or(1)))
                .member("tree", tree)
                .member("ridge", Linear::ridge(1.0))
                .member("neighbours", Neighbours::new());
            let data = Dataset::regression(x, y)?;
            make_worker(job, move || stacking.fit(&data), |&value| value)
        }
        "solver" => {
            let residuals = &x - &aview1(&y).insert_axis(Axis(1));
            let gram = residuals.t().dot(&residuals) / y.len() as f64;
            Ok(Box::new(Solver { x, gram, weights: Vec::new(), predicted: Array1::zeros(0) }))
        }
        other => bail!("bagstack has no task {other:?}"),
    }
}

struct LeaveOneOut<L> {
    learner: L,
    data: Dataset<AnyTask>,
    held_out: Option<HeldOut>,
}

impl<L: Learner + 'static> LeaveOneOut<L> {
    fn open(job: &Job, learner: L, x: Array2<f64>, y: Vec<f64>) -> Result<Box<dyn Worker>> {
        let data = match job.class_count {
            0 => Data::clone(&*Dataset::regression(x, y)?),
            _ => Data::clone(&*Dataset::classification(x, y.iter().map(|&label| label as u32))?),
        };
        Ok(Box::new(Self { learner, data: data.into(), held_out: None }))
    }
}

impl<L: Learner> Worker for LeaveOneOut<L> {
    fn run_step(&mut self, step: &str) -> Result<()> {
        let Self { learner, data, held_out } = self;
        match step {
            "fit" => drop(learner.fit(data)?),
            "held_out" => *held_out = Some(cross_validate(learner, data, Scheme::LeaveOneOut, 0)?),
            _ => bail!("leave-one-out has no step {step:?}"),
        }
        Ok(())
    }

    fn predictions(&self) -> Vec<f64> {
        let predict = |(_, scores): (usize, &[f64])| match scores {
            [value] => *value,
            _ => (0..scores.len()).min_by(|&a, &b| scores[b].total_cmp(&scores[a])).unwrap() as f64,
        };
        self.held_out.iter().flat_map(HeldOut::iter).map(predict).collect()
    }
}

struct Solver {
    x: Array2<f64>,
    gram: Array2<f64>,
    weights: Vec<f64>,
    predicted: Array1<f64>,
}

impl Worker for Solver {
    fn run_step(&mut self, step: &str) -> Result<()> {
        match step {
            "fit" => self.weights = simplex::from_gram(&self.gram)?.weights,
            "predict" => self.predicted = self.x.dot(&aview1(&self.weights)),
            _ => bail!("the solver has no step {step:?}"),
        }
        Ok(())
    }

    fn predictions(&self) -> Vec<f64> {
        self.predicted.to_vec()
    }
}
