//! The stacking learner.

use std::time::{Duration, Instant};

use learner::{
    AnyLearner, AnyModel, AnyTrainer, Data, Error, HeldOut, Learner, Levels, Progress, Result,
    Sample, Seed, Shared, Trainer, parallel,
};

use crate::cross_validate::CrossValidator;
use crate::cv::Scheme;
use crate::member::{Member, Timing};
use crate::out_of_fold::OutOfFoldPredictions;
use crate::stack::{FitDiagnostics, Stack, StackState};
use crate::weighting::Weighting;

/// A learner that blends other learners, with weights fitted to their held-out scores.
///
/// ```
/// use stacking::{Dataset, Learner, Linear, Scheme, Stacking, Weighting, laws};
///
/// // Let five-fold cross-validation choose a penalty.
/// let choice = Stacking::new()
///     .member("light", Linear::ridge(1.0))
///     .member("heavy", Linear::ridge(1e4))
///     .scheme(Scheme::Folds(5))
///     .weighting(Weighting::Best)
///     .fit(&Dataset::from(laws::table(100, None, 1)?))?;
/// assert_eq!(choice.weights(), [1.0, 0.0]);
/// # Ok::<(), stacking::Error>(())
/// ```
///
/// Wolpert (1992), "Stacked generalization"; Breiman (1996), "Stacked regressions".
#[derive(Clone, Default)]
pub struct Stacking {
    members: Vec<(String, AnyLearner)>,
    scheme: Scheme,
    weighting: Weighting,
    timed: bool,
}

/// A prepared [`Stacking`].
///
/// It offers no [shortcut](Trainer::held_out): every row's target reaches the weights, so only a
/// refit holds it out.
pub struct StackingTrainer {
    members: Vec<PreparedMember>,
    scheme: Scheme,
    weighting: Weighting,
    timed: bool,
    data: Data,
    progress: Progress,
}

struct PreparedMember {
    name: String,
    trainer: AnyTrainer,
    time: Duration,
}

/// A stack and one of its members, scored by the same refits.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Nested {
    /// What [`cross_validate`](crate::cross_validate()) gives.
    pub stack: HeldOut,
    /// The member's scores from inside each refit, so from as many rows as the stack had.
    pub member: HeldOut,
}

impl Stacking {
    /// No members yet, leave-one-out, and weights on the simplex.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a learner under a unique name.
    pub fn member(mut self, name: impl Into<String>, learner: impl Learner) -> Self {
        self.members.push((name.into(), AnyLearner::new(learner)));
        self
    }

    /// How the members' held-out scores are made.
    pub fn scheme(self, scheme: Scheme) -> Self {
        Self { scheme, ..self }
    }

    /// How the weights follow from those scores.
    pub fn weighting(self, weighting: Weighting) -> Self {
        Self { weighting, ..self }
    }

    /// Sets whether to record [`Stack::timings`]. The members are then fitted one after another
    /// instead of concurrently. The model is the same.
    pub fn timed(self, timed: bool) -> Self {
        Self { timed, ..self }
    }
}

impl Learner for Stacking {
    type Trainer = StackingTrainer;

    fn prepare(&self, data: &Data, shared: &mut Shared) -> Result<StackingTrainer> {
        let &Self { ref members, scheme, weighting, timed } = self;
        if members.is_empty() {
            return Err(Error::invalid("the number of members", 0, "at least 1"));
        }
        Levels::distinct("members", members.iter().map(|(name, _)| name))?;
        scheme.check(data)?;
        weighting.check(data)?;
        let prepare = |(name, learner): &(String, AnyLearner)| {
            let mut time = Duration::ZERO;
            let trainer = with_member_context(
                name,
                measure_time(&mut time, || learner.prepare(data, shared)),
            )?;
            Ok(PreparedMember { name: name.clone(), trainer, time })
        };
        let members = members.iter().map(prepare).collect::<Result<_>>()?;
        let (data, progress) = (data.clone(), shared.progress().clone());
        Ok(StackingTrainer { members, scheme, weighting, timed, data, progress })
    }
}

impl Trainer for StackingTrainer {
    type Model = Stack;

    fn train(&self, sample: &Sample, seed: Seed) -> Result<Stack> {
        let &Self { scheme, weighting, ref data, ref progress, .. } = self;
        data.check_sample(sample)?;
        let is_full_sample = *sample == data.sample();
        let is_sequential = self.timed && is_full_sample;
        let validator = CrossValidator { scheme, data, sample, seed, progress };
        let runs = self.map_members(is_sequential, seed, |index, trainer, seed| {
            let mut time = Timing { fit: self.members[index].time, held_out: Duration::ZERO };
            let model =
                measure_time(&mut time.fit, || validator.fit_if_shortcut_applies(trainer, seed))?;
            let score = || validator.held_out(trainer, model.as_ref(), seed);
            Ok((measure_time(&mut time.held_out, score)?, (model, time)))
        })?;
        let (held_out, fitted): (Vec<_>, Vec<_>) = runs.into_iter().unzip();

        let predictions = OutOfFoldPredictions::new(data, sample, &held_out);
        let weights = predictions.fit_weights(weighting)?;
        let kept = self.map_members(is_sequential, seed, |index, trainer, seed| {
            let (model, mut time) = fitted[index].clone();
            let fit = || model.map_or_else(|| trainer.train(sample, seed), Ok);
            let model =
                measure_time(&mut time.fit, || (weights[index] > 0.0).then(fit).transpose())?;
            Ok((model, time))
        })?;
        let (models, timings) = kept.into_iter().unzip();

        let summarize_member = |index: usize| Member {
            name: self.members[index].name.clone(),
            weight: weights[index],
            kind: held_out[index].kind(),
            influence: held_out[index].influence(),
            loss: predictions.loss(index, weighting),
        };
        let members = parallel::map_indices(self.members.len(), summarize_member);
        let state = StackState { weighting, rows: predictions.row_count(), members };
        // The stacks inside a bagged model would otherwise each keep a copy.
        let diagnostics =
            FitDiagnostics { held_out, timings: is_sequential.then_some(timings), seed };
        Ok(Stack::new(state, models, data.schema(), is_full_sample.then_some(diagnostics)))
    }
}

impl StackingTrainer {
    /// Refits the whole stack for each split of the scheme, and scores the named member beside it.
    ///
    /// A refit sees fewer rows than the models behind [`Member::loss`], so this is the unbiased way
    /// to compare the stack with a member. It costs little more than the stack's scores alone.
    ///
    /// ```
    /// use stacking::{Constant, Learner, Linear, Scheme, Seed, Shared, Stacking, laws};
    ///
    /// let data = laws::table(100, None, 1)?;
    /// let stacking = Stacking::new().member("linear", Linear::new()).member("mean", Constant);
    /// let trainer = stacking.prepare(&data, &mut Shared::new())?;
    /// let nested = trainer.nested("mean", Scheme::Folds(5), Seed::new(0))?;
    /// let rmse = |s: stacking::HeldOut| s.metrics(&data).get(stacking::metrics::Metric::Rmse);
    /// assert!(rmse(nested.stack) < rmse(nested.member));
    /// # Ok::<(), stacking::Error>(())
    /// ```
    pub fn nested(&self, member: &str, scheme: Scheme, seed: Seed) -> Result<Nested> {
        self.nested_on(&self.data, member, scheme, seed)
    }

    /// [`nested`](Self::nested) with the outer splits of `data`, which must have this trainer's
    /// rows but may add groups or times. Each refit is the same as without them.
    pub fn nested_on(
        &self,
        data: &Data,
        member: &str,
        scheme: Scheme,
        seed: Seed,
    ) -> Result<Nested> {
        let Self { members, progress, .. } = self;
        Error::check_length("rows", data.rows(), self.data.rows())?;
        let index = members.iter().position(|known| known.name == member);
        let index =
            index.ok_or_else(|| Error::invalid("the member", member, "one of the stack's"))?;
        scheme.check(data)?;
        let validator = CrossValidator { scheme, data, sample: &data.sample(), seed, progress };
        let mut held_out = validator.refit(2, &|sample| {
            let stack = self.train(sample, seed)?;
            let fit = || members[index].trainer.train(sample, seed.child(index as u64));
            let member_model =
                with_member_context(member, stack.model(member).cloned().map_or_else(fit, Ok))?;
            Ok(vec![AnyModel::new(stack), member_model])
        })?;
        Ok(Nested { stack: held_out.remove(0), member: held_out.remove(0) })
    }

    /// Runs `task` for every member, each with its own seed, and reports the first that fails.
    fn map_members<R: Send>(
        &self,
        is_sequential: bool,
        seed: Seed,
        task: impl Fn(usize, &AnyTrainer, Seed) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let run = |index: usize| {
            let PreparedMember { name, trainer, .. } = &self.members[index];
            with_member_context(name, task(index, trainer, seed.child(index as u64)))
        };
        if is_sequential {
            return (0..self.members.len()).map(run).collect();
        }
        parallel::try_map_indices(self.members.len(), run)
    }
}

fn with_member_context<R>(name: &str, result: Result<R>) -> Result<R> {
    result.map_err(|error| Error::Member { name: name.to_owned(), error: Box::new(error) })
}

fn measure_time<R>(total: &mut Duration, task: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = task();
    *total += start.elapsed();
    result
}
