//! Fits a plan and computes its held-out scores, from one preparation of the learner.

use std::time::{Duration, Instant};

use stacking::{
    AnyModel, Data, HeldOut, Learner, Scheme, Shared, Stack, Trainer, cross_validate_by_refits,
    cross_validate_prepared,
};

use crate::error::Result;
use crate::monitor::{Monitor, Stage};
use crate::plan::TrainingPlan;
use crate::structure::comparison::measure_loss_increase;

pub(crate) struct ScoredModel {
    pub model: AnyModel,
    /// The scores to report.
    pub scores: Scores,
    /// The scores of shuffled rows, if `scores` hold out by a detected group or time column.
    pub shuffled: Option<HeldOut>,
    /// The training data with the groups or times that `scores` respect.
    pub data: Data,
    pub fit_time: Duration,
    pub held_out_time: Duration,
}

pub(crate) struct Scores {
    pub held_out: HeldOut,
    /// For a stack, its best member's scores from as many training rows as the stack's own had.
    pub best_member: Option<HeldOut>,
}

/// Refits the model on the splits of some data.
type Refit = Box<dyn Fn(&Data, Scheme) -> Result<Scores>>;

struct FittedModel {
    model: AnyModel,
    scores: Scores,
    fit_time: Duration,
    refit: Refit,
}

/// `pretrained` is the plan's model if it was fitted elsewhere, as shards are.
pub(crate) fn fit_and_score(
    plan: &TrainingPlan,
    data: &Data,
    pretrained: Option<AnyModel>,
    monitor: &Monitor,
) -> Result<ScoredModel> {
    let start = Instant::now();
    plan.config.resolve_scheme().check(data)?;
    monitor.start_stage(Stage::Fitting, plan.estimate_fit_steps(data));
    let FittedModel { model, mut scores, fit_time, refit } = match plan.is_stack() {
        true => fit_stack(plan, data, monitor)?,
        false => fit_single(plan, data, pretrained, monitor)?,
    };
    let (mut data, mut shuffled) = (data.clone(), None);
    if let Some(structure) = &plan.structure {
        let structured = structure.apply_to(&data)?;
        let scheme = Scheme::ShortcutOrFolds(plan.config.fold_count());
        start_scoring(plan, scheme, &data, monitor);
        let strict = refit(&structured, scheme)?;
        if measure_loss_increase(&strict.held_out, &scores.held_out, &structured).is_some() {
            (shuffled, scores, data) = (Some(scores.held_out), strict, structured);
        }
    }
    let held_out_time = start.elapsed() - fit_time;
    Ok(ScoredModel { model, scores, shuffled, data, fit_time, held_out_time })
}

fn fit_single(
    plan: &TrainingPlan,
    data: &Data,
    pretrained: Option<AnyModel>,
    monitor: &Monitor,
) -> Result<FittedModel> {
    let (start, progress) = (Instant::now(), monitor.to_progress());
    let (scheme, seed) = (plan.config.resolve_scheme(), plan.seed());
    let trainer =
        plan.to_single_learner().prepare(data, &mut Shared::with_progress(progress.clone()))?;
    let model = pretrained.map_or_else(|| trainer.train(&data.sample(), seed), Ok)?;
    let fit_time = start.elapsed();

    start_scoring(plan, scheme, data, monitor);
    let held_out = cross_validate_prepared(&trainer, &model, data, scheme, seed, &progress)?;
    let full_model = model.clone();
    let refit = move |data: &Data, scheme| {
        let held_out = cross_validate_by_refits(&trainer, data, scheme, seed, &progress)?;
        Ok(Scores { held_out: held_out.with_ties_of(&full_model, data), best_member: None })
    };
    let scores = Scores { held_out, best_member: None };
    Ok(FittedModel { model, scores, fit_time, refit: Box::new(refit) })
}

fn fit_stack(plan: &TrainingPlan, data: &Data, monitor: &Monitor) -> Result<FittedModel> {
    let (scheme, seed) = (plan.config.resolve_scheme(), plan.seed());
    let trainer =
        plan.to_stacking()?.prepare(data, &mut Shared::with_progress(monitor.to_progress()))?;
    let stack = trainer.train(&data.sample(), seed)?;
    let fit_time = stack.timings().unwrap_or_default().iter().map(|timing| timing.fit).sum();

    let full_stack = stack.clone();
    let refit = move |data: &Data, scheme| {
        let nested = trainer.nested_on(data, &full_stack.best_member().name, scheme, seed)?;
        Ok(restore_ties(&full_stack, nested.stack, nested.member, data))
    };
    let scores = if plan.can_cross_fit(data) {
        let index = stack.members().iter().position(|member| member == stack.best_member());
        let members = stack.held_out().expect("the stack was fitted to all rows");
        restore_ties(&stack, stack.cross_fitted(data)?, members[index.unwrap_or(0)].clone(), data)
    } else {
        start_scoring(plan, scheme, data, monitor);
        refit(data, scheme)?
    };
    Ok(FittedModel { model: AnyModel::new(stack), scores, fit_time, refit: Box::new(refit) })
}

fn restore_ties(stack: &Stack, held_out: HeldOut, best_member: HeldOut, data: &Data) -> Scores {
    let member_model = stack.model(&stack.best_member().name).into_iter();
    Scores {
        held_out: held_out.with_ties_of(stack, data),
        best_member: Some(
            member_model.fold(best_member, |scores, model| scores.with_ties_of(model, data)),
        ),
    }
}

/// Each refit takes the steps of one fit, and is a step itself.
fn start_scoring(plan: &TrainingPlan, scheme: Scheme, data: &Data, monitor: &Monitor) {
    let step_count = scheme.refits(data).saturating_mul(plan.estimate_fit_steps(data) + 1);
    monitor.start_stage(Stage::Scoring, step_count);
}
