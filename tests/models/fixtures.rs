//! A small model of each kind, and the scores that are saved beside its file.

use std::path::{Path, PathBuf};

use stacking::ndarray::array;
use stacking::{
    AnyLearner, Bagging, Cart, Clamped, Constant, Data, IntervalModel, Intervals, Learner, Linear,
    Loaded, Logistic, Neighbours, QuantileForest, QuantileModel, Sample, Scheme, Seed, Shard,
    Stacking, Subset, Tree, Vote, Voted, Voting, Weighting, from_fn, laws,
};

/// Fits a model of each kind, and returns model with the name of its file.
pub fn fit_models() -> stacking::Result<Vec<(&'static str, Loaded)>> {
    let mut models = Vec::new();
    for (name, class_count, learner) in list_learners() {
        models.push((name, learner.fit(&laws::table(40, class_count, 1)?.into())?));
    }
    let timed = laws::table(40, None, 1)?;
    let timed = timed.clone().with_times(timed.column(0))?;
    let mut config = bagstack::TrainingConfig::default();
    config.bagging.trees = Some(2);
    let result = bagstack::train(&config, timed, &bagstack::Monitor::default());
    models.push(("default-stack-forecast", result.map_err(stacking::Error::other)?.model));
    Ok(models)
}

/// Each with the name of its file, and the number of classes that model is fitted to.
fn list_learners() -> Vec<(&'static str, Option<usize>, AnyLearner)> {
    let bagged_linear = Bagging::new(Linear::new()).size(3).vote(Vote::Hard);
    let stacking = Stacking::new()
        .member("forest", Bagging::forest().size(2))
        .member("linear", Linear::tuned())
        .member("constant", Constant);
    let repeated = Scheme::Repeated { folds: 2, repeats: 2, stratified: true };
    let by_log_loss = stacking.clone().weighting(Weighting::LogLoss).scheme(repeated);
    vec![
        ("tree-values", None, AnyLearner::new(Cart::new())),
        ("tree-classes", Some(3), AnyLearner::new(Cart::new().min_samples_leaf(3))),
        ("forest", Some(2), AnyLearner::new(Bagging::forest().size(3))),
        ("extra-trees", None, AnyLearner::new(Bagging::extra_trees().size(2))),
        ("bagged-lines", Some(3), AnyLearner::new(bagged_linear)),
        ("ridge", None, AnyLearner::new(Linear::new())),
        ("discriminant", Some(3), AnyLearner::new(Linear::new())),
        ("logistic", Some(3), AnyLearner::new(Logistic::new())),
        ("neighbours-values", None, AnyLearner::new(Neighbours::new().by_distance(true))),
        ("neighbours-classes", Some(3), AnyLearner::new(Neighbours::new())),
        ("clamped", None, AnyLearner::new(Clamped::new(Linear::new()).extrapolate(0))),
        ("constant", Some(3), AnyLearner::new(Constant)),
        ("subset", None, AnyLearner::new(Subset::new(Linear::new(), [2, 0]))),
        ("stack-simplex", None, AnyLearner::new(stacking.clone())),
        ("stack-non-negative", None, AnyLearner::new(stacking.weighting(Weighting::NonNegative))),
        ("stack-log-loss", Some(3), AnyLearner::new(by_log_loss)),
        ("quantiles", None, AnyLearner::new(QuantileForest::of(Bagging::forest().size(2)))),
        ("intervals", None, AnyLearner::new(Intervals::new(Linear::new()))),
        ("voting", Some(3), AnyLearner::new(from_fn(fit_vote))),
        ("shard", Some(2), AnyLearner::new(from_fn(fit_shard))),
    ]
}

fn fit_vote(data: &Data, _: &Sample, _: Seed) -> stacking::Result<Voted> {
    let data = data.clone().into();
    let voting = Voting::new(Vote::Hard).member(Cart::new().fit(&data)?, 2.0);
    Ok(Voted::clone(&*voting.member(Linear::new().fit(&data)?, 1.0).join()?))
}

fn fit_shard(data: &Data, _: &Sample, _: Seed) -> stacking::Result<Shard<Tree>> {
    let shard = Bagging::forest().size(4).fit_shard(&data.clone().into(), 0, 2, 2)?;
    Ok(shard.with_attachment(vec![7]))
}

/// The directory of a model format's files.
pub fn get_directory(format: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/models/format-{format}"))
}

/// For rows with every category, and with missing, unseen and extreme values.
pub fn compute_scores(model: &Loaded) -> Vec<f64> {
    let nan = f64::NAN;
    let rows = array![
        [0.05, 0.0, 0.0],
        [0.35, 4.0, 1.0],
        [0.65, nan, 2.0],
        [0.95, 2.0, 3.0],
        [nan, 1.0, nan],
        [-7.0, 50.0, 9.0],
    ];
    let quantiles =
        model.downcast().map(|model: &QuantileModel| model.quantiles(&rows, &[0.2, 0.7]));
    let intervals = model.downcast().map(|model: &IntervalModel| model.interval(&rows, 0.8));
    [model.scores(&rows)]
        .into_iter()
        .chain(quantiles)
        .chain(intervals)
        .flat_map(Result::unwrap)
        .collect()
}
