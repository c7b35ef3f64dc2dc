//! Conformance checks that every learner should pass, including your own.
//!
//! Each takes a learner and a small table, such as one from [`table`], and returns an error that
//! describes any violation. [`check_all`] runs those that need no loader.

mod fixtures;

use bootstrap::{Sample, Seed};

use crate::data::dataset::Dataset;
use crate::data::table::Data;
use crate::data::target::Target;
use crate::data::task::AnyTask;
use crate::error::{Error, Result};
use crate::fitted::fitted_model::Fitted;
use crate::fitted::registry::Kinds;
use crate::model::interface::Model;
use crate::train::learner::{Learner, ModelOf, Trainer};
use crate::train::shared::Shared;

pub use self::fixtures::{inputs, table};

const SEED: Seed = Seed::new(7);

/// Runs every check except [`survives_the_model_file`].
pub fn check_all(learner: &impl Learner, data: &Data) -> Result<()> {
    check_determinism(learner, data)?;
    check_batch_invariance(learner, data)?;
    check_finite_scores(learner, data)?;
    check_sample_isolation(learner, data)?;
    check_no_leakage(learner, data)?;
    check_weight_scale_invariance(learner, data)
}

/// A fit gives the same scores, bit for bit, on one thread and on three.
pub fn check_determinism(learner: &impl Learner, data: &Data) -> Result<()> {
    compare_thread_counts(&|| fit_and_score(learner, data, &data.sample()))
}

fn compare_thread_counts(compute_scores: &(dyn Fn() -> Result<Vec<f64>> + Sync)) -> Result<()> {
    let run = |thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build();
        pool.map_err(Error::other)?.install(compute_scores)
    };
    check_law(run(1)? == run(3)?, "the scores depend on the number of threads")
}

/// A row's scores do not depend on the other rows of its batch.
pub fn check_batch_invariance(learner: &impl Learner, data: &Data) -> Result<()> {
    let model = learner.fit(&data.clone().into())?;
    let x = inputs(data);
    let mut single_row_scores = vec![f64::NAN; data.schema().outputs()];
    for (row, batch_scores) in x.rows().into_iter().zip(model.scores(&x)?.rows()) {
        model.score_row(&row.to_vec(), &mut single_row_scores);
        check_law(
            batch_scores.iter().eq(&single_row_scores),
            "a row alone scores differently than in a batch",
        )?;
    }
    Ok(())
}

/// Scores are finite, and probabilities cover every class and sum to 1, even for a sample of three
/// rows and for rows whose values are missing or unseen.
pub fn check_finite_scores(learner: &impl Learner, data: &Data) -> Result<()> {
    let mut x = inputs(data);
    x.rows_mut()
        .into_iter()
        .zip([f64::NAN, 1e6, -0.5])
        .for_each(|(mut row, value)| row.fill(value));
    let all = data.sample();
    for sample in [all.without(all.rows().skip(3).map(|(row, _)| row)), all] {
        let scores = fit(learner, data, &sample)?.scores(&x)?;
        check_law(scores.iter().all(|score| score.is_finite()), "a score is not finite")?;
        if data.schema().classes().is_some() {
            check_law(scores.iter().all(|&p| p >= 0.0), "a probability is negative")?;
            let sum_to_one = scores.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-9);
            check_law(sum_to_one, "a row's probabilities do not sum to 1")?;
        }
    }
    Ok(())
}

/// The target of a row outside the sample does not affect the model, not even through `prepare`.
pub fn check_sample_isolation(learner: &impl Learner, data: &Data) -> Result<()> {
    let sample = data.sample().without([0]);
    let before = fit_and_score(learner, data, &sample)?;
    let after = fit_and_score(learner, &with_changed_targets(data, [0])?, &sample)?;
    check_law(are_close(&before, &after), "a row outside the sample changed the model")
}

/// Changing a row's target does not change its [`Trainer::held_out`] scores. Nor does changing the
/// targets of its group, if the trainer [claims that](Trainer::holds_out_groups). Scores that
/// declare an [`Influence`](crate::Influence) are exempt.
pub fn check_no_leakage(learner: &impl Learner, data: &Data) -> Result<()> {
    let held_out = |data: &Data| {
        let (trainer, sample) = (learner.prepare(data, &mut Shared::new())?, data.sample());
        trainer.held_out(&trainer.train(&sample, SEED)?, &sample, SEED)
    };
    let Some(before) = held_out(data)?.filter(|held_out| held_out.influence().is_none()) else {
        return Ok(());
    };
    let by_group = learner.prepare(data, &mut Shared::new())?.holds_out_groups();
    for (row, before) in before.iter().step_by(data.rows().div_ceil(8)) {
        let is_held_out =
            |&other: &usize| other == row || (by_group && data.group(other) == data.group(row));
        let after = held_out(&with_changed_targets(data, (0..data.rows()).filter(is_held_out))?)?;
        let after = after.as_ref().and_then(|after| after.get(row));
        let unchanged = after.is_some_and(|after| are_close(before, after));
        check_law(unchanged, "a row's own target, or its group's, changed its held-out scores")?;
    }
    Ok(())
}

/// Scaling all weights changes nothing, and the target of a row of weight 0 does not count.
pub fn check_weight_scale_invariance(learner: &impl Learner, data: &Data) -> Result<()> {
    let weighted = |data: Data, scale: f64| {
        let weights = (0..data.rows()).map(|row| (row % 4) as f64 * scale).collect();
        let data = data.with_weights(weights)?;
        fit_and_score(learner, &data, &data.sample())
    };
    let changed = weighted(with_changed_targets(data, [0])?, 3e-12)?;
    check_law(
        are_close(&weighted(data.clone(), 1.0)?, &changed),
        "the scale of the weights matters",
    )
}

/// A saved model loads with the same schema, description, scores and bytes.
pub fn survives_the_model_file(learner: &impl Learner, data: &Data, kinds: &Kinds) -> Result<()> {
    let model = learner.fit(&data.clone().into())?;
    let bytes = model.to_bytes()?;
    let loaded = kinds.load_bytes(&bytes)?;
    check_law(loaded.schema() == model.schema(), "loading changed the schema")?;
    check_law(loaded.describe() == model.describe(), "loading changed the description")?;
    let x = inputs(data);
    check_law(loaded.scores(&x)? == model.scores(&x)?, "loading changed the scores")?;
    check_law(loaded.to_bytes()? == bytes, "a loaded model saves other bytes")
}

fn fit<L: Learner>(
    learner: &L,
    data: &Data,
    sample: &Sample,
) -> Result<Fitted<ModelOf<L>, AnyTask>> {
    let model = learner.prepare(data, &mut Shared::new())?.train(sample, SEED)?;
    Ok(Fitted::new(model, &Dataset::from(data.clone())))
}

fn fit_and_score(learner: &impl Learner, data: &Data, sample: &Sample) -> Result<Vec<f64>> {
    Ok(fit(learner, data, sample)?.scores(inputs(data))?.into_iter().collect())
}

fn with_changed_targets(data: &Data, rows: impl IntoIterator<Item = usize>) -> Result<Data> {
    let (mut target, class_count) = (data.target().clone(), data.schema().outputs() as u32);
    for row in rows {
        match &mut target {
            Target::Values(values) => values[row] += 10.0 * (1.0 + values[row].abs()),
            Target::Classes(codes) => codes[row] = (codes[row] + 1) % class_count,
        }
    }
    data.clone().with_target(target)
}

fn are_close(a: &[f64], b: &[f64]) -> bool {
    let scale = a.iter().fold(0.0, |max: f64, value| max.max(value.abs()));
    a.iter().zip(b).all(|(a, b)| (a - b).abs() <= 1e-7 * scale)
}

fn check_law(condition: bool, violation: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::other(format!("a law is broken: {violation}"))) }
}
