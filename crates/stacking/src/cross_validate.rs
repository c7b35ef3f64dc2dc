//! Held-out scores of any learner.

use learner::{
    AnyModel, Data, Error, HeldOut, Learner, Progress, Result, Sample, Seed, Shared, Trainer,
    seed_stream,
};

use crate::cv::Scheme;

/// Scores each row of positive weight by a model that never saw it.
///
/// For a [`Stacking`](crate::Stacking) this is nested: the weights too are fitted without the row.
///
/// ```
/// use stacking::metrics::Metric;
/// use stacking::{Linear, Scheme, cross_validate, laws};
///
/// let data = laws::table(200, None, 1)?;
/// let held_out = cross_validate(&Linear::new(), &data, Scheme::Folds(5), 0)?;
/// assert!(held_out.metrics(&data).get(Metric::R2) > Some(0.5));
/// # Ok::<(), stacking::Error>(())
/// ```
pub fn cross_validate(
    learner: &impl Learner,
    data: &Data,
    scheme: Scheme,
    seed: u64,
) -> Result<HeldOut> {
    scheme.check(data)?;
    let trainer = learner.prepare(data, &mut Shared::new())?;
    let (sample, seed, progress) = (data.sample(), seed.into(), Progress::default());
    let validator = CrossValidator { scheme, data, sample: &sample, seed, progress: &progress };
    let model = validator.fit_if_shortcut_applies(&trainer, seed)?;
    let held_out = validator.held_out(&trainer, model.as_ref(), seed)?;
    Ok(model.iter().fold(held_out, |held_out, model| held_out.with_ties_of(model, data)))
}

/// [`cross_validate`] for a learner that is already prepared for `data` and fitted. `model` must be
/// what the trainer gave for `data.sample()` and this seed. Each refit is a step of `progress`.
///
/// ```
/// use stacking::{Learner, Linear, Scheme, Seed, Shared, Trainer, cross_validate_prepared, laws};
///
/// let (data, seed, mut shared) = (laws::table(50, None, 1)?, Seed::new(0), Shared::new());
/// let trainer = Linear::ridge(1.0).prepare(&data, &mut shared)?;
/// let model = trainer.train(&data.sample(), seed)?;
/// let scheme = Scheme::ShortcutOrFolds(10);
/// let held_out = cross_validate_prepared(&trainer, &model, &data, scheme, seed, shared.progress())?;
/// assert_eq!(held_out.label(), "leave-one-out");
/// # Ok::<(), stacking::Error>(())
/// ```
pub fn cross_validate_prepared<T: Trainer>(
    trainer: &T,
    model: &T::Model,
    data: &Data,
    scheme: Scheme,
    seed: Seed,
    progress: &Progress,
) -> Result<HeldOut> {
    scheme.check(data)?;
    let validator = CrossValidator { scheme, data, sample: &data.sample(), seed, progress };
    Ok(validator.held_out(trainer, Some(model), seed)?.with_ties_of(model, data))
}

/// [`cross_validate_prepared`] without a fitted model, so always by refits.
///
/// `data` determine the splits. They must have the trainer's rows, but may add groups or times.
pub fn cross_validate_by_refits(
    trainer: &impl Trainer,
    data: &Data,
    scheme: Scheme,
    seed: Seed,
    progress: &Progress,
) -> Result<HeldOut> {
    scheme.check(data)?;
    CrossValidator { scheme, data, sample: &data.sample(), seed, progress }
        .held_out(trainer, None, seed)
}

/// A scheme applied to a sample. All learners that it runs get the same folds.
pub(crate) struct CrossValidator<'a> {
    pub scheme: Scheme,
    pub data: &'a Data,
    pub sample: &'a Sample,
    /// Determines the folds.
    pub seed: Seed,
    pub progress: &'a Progress,
}

impl CrossValidator<'_> {
    /// The model of the full sample, if a shortcut might need it.
    pub fn fit_if_shortcut_applies<T: Trainer>(
        &self,
        trainer: &T,
        seed: Seed,
    ) -> Result<Option<T::Model>> {
        self.can_skip_refit(trainer).then(|| trainer.train(self.sample, seed)).transpose()
    }

    /// The refits share one seed, so that they differ only by their rows.
    pub fn held_out<T: Trainer>(
        &self,
        trainer: &T,
        model: Option<&T::Model>,
        seed: Seed,
    ) -> Result<HeldOut> {
        if let Some(model) = model.filter(|_| self.can_skip_refit(trainer))
            && let Some(shortcut) = trainer.held_out(model, self.sample, seed)?
            && shortcut.iter().next().is_some()
        {
            self.check(&shortcut)?;
            return Ok(shortcut);
        }
        let fit = |sample: &Sample| Ok(vec![AnyModel::new(trainer.train(sample, seed)?)]);
        Ok(self.refit(1, &fit)?.remove(0))
    }

    /// The held-out scores of each of the `model_count` models that `fit` returns for every
    /// split.
    pub fn refit(
        &self,
        model_count: usize,
        fit: &(dyn Fn(&Sample) -> Result<Vec<AnyModel>> + Sync),
    ) -> Result<Vec<HeldOut>> {
        let mut repeats = vec![Vec::new(); model_count];
        for repeat in 0..self.scheme.repeats() as u64 {
            let seed = if repeat == 0 {
                self.seed
            } else {
                self.seed.child(seed_stream::for_repeat(repeat))
            };
            let splits = self.scheme.make_splits(self.data, self.sample, seed);
            let kind = self.scheme.get_held_out_kind(&splits);
            let scores = splits.refit_and_score(kind, model_count, self.progress, fit)?;
            repeats.iter_mut().zip(scores).for_each(|(repeats, scores)| repeats.push(scores));
        }
        let merge_repeats = |repeats| {
            let held_out = HeldOut::repeated(repeats)?.influenced_by(self.scheme.influence());
            self.check(&held_out).map(|()| held_out)
        };
        repeats.into_iter().map(merge_repeats).collect()
    }

    /// The one check that keeps shortcuts from leaking: no shortcut respects time, and a row-wise
    /// one would score a row by the rest of its group.
    fn can_skip_refit(&self, trainer: &impl Trainer) -> bool {
        self.scheme.allows_shortcut()
            && self.data.times().is_none()
            && (self.data.groups().is_none() || trainer.holds_out_groups())
    }

    fn check(&self, held_out: &HeldOut) -> Result<()> {
        held_out.check_shape(self.data)?;
        for (row, scores) in held_out.iter() {
            if let Some(score) = scores.iter().find(|score| !score.is_finite()) {
                let name = format!("the held-out score of row {row}");
                return Err(Error::invalid(name, score, "a finite number"));
            }
        }
        Ok(())
    }
}
