//! The bagging learner.

use std::hash::Hash;
use std::ops::Range;

use bootstrap::{Labels, Replacement, Resampling};
use learner::{
    Data, Error, HeldOut, Influence, Learner, Progress, Result, Sample, Seed, Shared, Trainer,
    Vote, parallel,
};

use crate::bagged::Bagged;
use crate::out_of_bag::{fill_missing_oob, predict_oob};
use crate::sampling::{BagSampler, SampleSize, SamplingParams};

/// Far more members than any use needs, and few enough that a mistyped size fails at once.
const MAX_MEMBERS: usize = 1_000_000;

/// Bootstrap aggregation (Breiman, 1996): fit a learner to many resamples of the rows, and average.
///
/// Averaging reduces variance but not bias, so it helps most for a high-variance learner, such as a
/// fully grown tree. Member `i` depends only on the seed and `i`: a larger ensemble starts with the
/// members of a smaller one.
///
/// ```
/// use ensemble::{Bagging, Cart, Dataset, Learner, Vote, laws};
///
/// let data = Dataset::from(laws::table(200, Some(3), 1)?);
/// let on_halves = Bagging::new(Cart::new().max_depth(3)).bootstrap(false).max_samples(0.5);
/// let model = on_halves.size(50).vote(Vote::Hard).fit(&data)?;
/// assert_eq!(model.members().len(), 50);
/// # Ok::<(), ensemble::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Bagging<L> {
    pub(crate) learner: L,
    pub(crate) size: usize,
    pub(crate) vote: Vote,
    scheme: SamplingParams,
}

impl<L: Learner> Bagging<L> {
    /// 100 members with a soft vote, each fitted to a bootstrap sample as large as the data.
    pub fn new(learner: L) -> Self {
        Self { learner, size: 100, vote: Vote::Soft, scheme: SamplingParams::BOOTSTRAP }
    }

    /// Sets the number of members, from 1 to 1,000,000.
    #[doc(alias = "n_estimators")]
    pub fn size(self, size: usize) -> Self {
        Self { size, ..self }
    }

    /// Sets how classifiers combine.
    pub fn vote(self, vote: Vote) -> Self {
        Self { vote, ..self }
    }

    /// Sets whether members draw with replacement. Without it, and with
    /// [`max_samples`](Self::max_samples) left at 1, every member gets all rows.
    pub fn bootstrap(mut self, with_replacement: bool) -> Self {
        self.scheme.replacement =
            if with_replacement { Replacement::With } else { Replacement::Without };
        self
    }

    /// Sets each member's draws as a fraction of the rows or groups: above 0, and at most 1,000, or
    /// 1 without replacement. The number is rounded, and is at least one.
    pub fn max_samples(mut self, fraction: f64) -> Self {
        self.scheme.size = SampleSize::Share(fraction);
        self
    }

    /// Sets each member's draws as a number of rows or groups, instead of a fraction.
    pub fn sample_size(mut self, draw_count: usize) -> Self {
        self.scheme.size = SampleSize::Count(draw_count);
        self
    }

    /// Sets how bags are drawn: by any scheme but the balanced and the Bayesian one, whose draws
    /// are not counts that follow from one member's seed.
    ///
    /// Blocks run along the data's times, or without any, along the rows.
    ///
    /// ```
    /// use ensemble::bootstrap::Resampling;
    /// use ensemble::{Bagging, Dataset, Learner, laws};
    ///
    /// let days = Dataset::from(laws::table(140, None, 1)?);
    /// let by_weeks = Bagging::forest().scheme(Resampling::CircularBlocks(7)).fit(&days)?;
    /// # Ok::<(), ensemble::Error>(())
    /// ```
    pub fn scheme(mut self, scheme: Resampling) -> Self {
        self.scheme.resampling = scheme;
        self
    }

    /// Takes a label for each row, and gives every bag the same number of rows, or groups, of each
    /// label. For the classes, use [`stratify`](Self::stratify).
    pub fn strata(mut self, labels: impl IntoIterator<Item: Hash + Eq>) -> Self {
        self.scheme.strata = Some(Labels::new(labels));
        self
    }

    /// Sets whether the classes are the [strata](Self::strata), so that no bag lacks a rare one.
    /// The bags then depend on the targets, which the out-of-bag scores declare.
    pub fn stratify(mut self, by_class: bool) -> Self {
        self.scheme.by_class = by_class;
        self
    }

    /// Sets whether every bag draws the same number from each class (Chen, Liaw and Breiman, 2004).
    ///
    /// That is the size of the smallest class, times [`max_samples`](Self::max_samples), or else an
    /// equal part of the [`sample_size`](Self::sample_size). Probabilities then assume equal class
    /// priors.
    pub fn equal_classes(mut self, equal: bool) -> Self {
        self.scheme.equal_classes = equal;
        self
    }

    /// Sets whether bags draw whole groups where the data have any, as by default. Bags of single
    /// rows hold nearly every large group, which leaves few members to score it out of bag.
    pub fn whole_groups(mut self, whole_groups: bool) -> Self {
        self.scheme.whole_groups = whole_groups;
        self
    }
}

impl<L: Learner> Learner for Bagging<L> {
    type Trainer = BaggingTrainer<L::Trainer>;

    fn prepare(&self, data: &Data, shared: &mut Shared) -> Result<Self::Trainer> {
        check_size(self.size)?;
        let scheme = self.scheme.prepare(data)?;
        Ok(BaggingTrainer {
            settings: Bagging {
                learner: self.learner.prepare(data, shared)?,
                size: self.size,
                vote: self.vote,
                scheme,
            },
            data: data.clone(),
            progress: shared.progress().clone(),
        })
    }
}

pub(crate) fn check_size(size: usize) -> Result<()> {
    let out_of_range =
        || Error::invalid("the number of members", size, format!("from 1 to {MAX_MEMBERS}"));
    if (1..=MAX_MEMBERS).contains(&size) { Ok(()) } else { Err(out_of_range()) }
}

/// A prepared [`Bagging`]. Its [held-out scores](Trainer::held_out) are the out-of-bag ones, with
/// extra members fitted for any rows that are in every bag.
pub struct BaggingTrainer<T> {
    /// With the prepared learner instead of the learner.
    pub(crate) settings: Bagging<T>,
    data: Data,
    progress: Progress,
}

impl<T: Trainer> BaggingTrainer<T> {
    pub(crate) fn build_sampler(&self, sample: &Sample, seed: Seed) -> Result<BagSampler> {
        BagSampler::new(&self.settings.scheme, &self.data, sample, seed)
    }

    fn fit_member(&self, sampler: &BagSampler, index: usize) -> Result<T::Model> {
        self.progress.check_cancelled()?;
        let with_member_context =
            |error| Error::Member { name: index.to_string(), error: Box::new(error) };
        let (bag, seed) = (sampler.draw_bag(index)?, sampler.get_fit_seed(index));
        let member = self.settings.learner.train(&bag, seed).map_err(with_member_context)?;
        self.progress.step();
        Ok(member)
    }

    pub(crate) fn fit_members(
        &self,
        sampler: &BagSampler,
        indices: Range<usize>,
    ) -> Result<Vec<T::Model>> {
        parallel::try_map_indices(indices.len(), |offset| {
            self.fit_member(sampler, indices.start + offset)
        })
    }

    pub(crate) fn out_of_bag(
        &self,
        model: &Bagged<T::Model>,
        sample: &Sample,
        seed: Seed,
    ) -> Result<HeldOut> {
        let scores = predict_oob(model, &self.build_sampler(sample, seed)?, &self.data, sample)?;
        Ok(scores.influenced_by(
            self.settings.scheme.is_stratified_by_class().then_some(Influence::Strata),
        ))
    }
}

impl<T: Trainer> Trainer for BaggingTrainer<T> {
    type Model = Bagged<T::Model>;

    fn train(&self, sample: &Sample, seed: Seed) -> Result<Self::Model> {
        let Bagging { size, vote, .. } = &self.settings;
        let members = self.fit_members(&self.build_sampler(sample, seed)?, 0..*size)?;
        Ok(Bagged::new(members, *vote, self.data.schema()))
    }

    fn held_out(
        &self,
        model: &Self::Model,
        sample: &Sample,
        seed: Seed,
    ) -> Result<Option<HeldOut>> {
        let fit_extra =
            |sample: &Sample, seed| self.fit_member(&self.build_sampler(sample, seed)?, 0);
        let held_out = self.out_of_bag(model, sample, seed)?;
        fill_missing_oob(held_out, model, &self.data, sample, seed, &fit_extra).map(Some)
    }

    fn holds_out_groups(&self) -> bool {
        true
    }
}
