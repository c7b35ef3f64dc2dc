//! Warm starts, and the inspection that needs the members' bags.

use learner::importance::by_permutation;
use learner::{
    Dataset, Error, Fitted, Folds, HeldOut, Importance, InBagMasks, Learner, Model, Result, Rows,
    Seed, Shared, Task, Trainer, parallel, seed_stream,
};
use tree::CartTrainer;

use crate::bagged::Bagged;
use crate::bagging::{Bagging, BaggingTrainer, check_size};
use crate::oob_curve::{CurvePoint, compute_oob_curve};
use crate::out_of_bag::compute_in_bag_masks;
use crate::sampling::BagSampler;

const FORWARD_PERIOD_COUNT: usize = 5;

/// A bagged model together with its data and its seed, for warm starts and for inspection that
/// needs the members' bags.
///
/// ```
/// use ensemble::{Bagging, Dataset, Learner, laws};
///
/// let data = Dataset::from(laws::table(300, None, 1)?);
/// let mut forest = Bagging::forest().size(20).grow(&data, 42)?;
/// forest.add_members(30)?;
/// let expected = Bagging::forest().size(50).fit_seeded(&data, 42)?;
/// assert_eq!(forest.model().to_bytes()?, expected.to_bytes()?);
///
/// let curve = forest.out_of_bag_curve()?;
/// assert!(curve[49].error < curve[0].error);
/// let smooth = &forest.importance()?[0];
/// assert!(smooth.value > 3.0 * smooth.standard_error.expect("there are many rows"));
/// # Ok::<(), ensemble::Error>(())
/// ```
pub struct Growing<R: Trainer, T> {
    trainer: BaggingTrainer<R>,
    model: Bagged<R::Model>,
    data: Dataset<T>,
    seed: Seed,
}

impl<L: Learner> Bagging<L> {
    /// Fits the model that [`fit_seeded`](Learner::fit_seeded) does, and scores each training row
    /// by the members that did not draw it.
    ///
    /// A row that every member drew has no scores; [`HeldOut::coverage`] is the fraction that do.
    #[doc(alias = "oob_score")]
    pub fn fit_out_of_bag<T: Task>(
        &self,
        data: &Dataset<T>,
        seed: u64,
    ) -> Result<(Fitted<learner::ModelOf<Self>, T>, HeldOut)> {
        let growing = self.grow(data, seed)?;
        Ok((growing.model(), growing.out_of_bag()?))
    }

    /// Fits the model that [`fit_seeded`](Learner::fit_seeded) does, and keeps it [`Growing`].
    pub fn grow<T: Task>(
        &self,
        data: &Dataset<T>,
        seed: impl Into<Seed>,
    ) -> Result<Growing<L::Trainer, T>> {
        let (trainer, seed) = (self.prepare(data, &mut Shared::new())?, seed.into());
        let model = trainer.train(&data.sample(), seed)?;
        Ok(Growing { trainer, model, data: data.clone(), seed })
    }

    /// Resumes a model of any size that was fitted with these settings, data and seed, such as one
    /// from a file. As a check, its last member is refitted and must give the same scores.
    #[doc(alias = "warm_start")]
    pub fn resume<T: Task>(
        &self,
        model: &Bagged<learner::ModelOf<L>>,
        data: &Dataset<T>,
        seed: impl Into<Seed>,
    ) -> Result<Growing<L::Trainer, T>> {
        model.schema().check_same(data.schema())?;
        let (trainer, seed) = (self.prepare(data, &mut Shared::new())?, seed.into());
        let growing = Growing { trainer, model: model.clone(), data: data.clone(), seed };
        let last = growing.size() - 1;
        let refit = growing.trainer.fit_members(&growing.build_sampler()?, last..last + 1)?;
        let rows = Vec::from_iter((0..data.rows()).step_by(data.rows().div_ceil(1_000)));
        let [stored_scores, refit_scores] = [&model.members()[last], &refit[0]].map(|member| {
            let mut scores = vec![0.0; rows.len() * data.schema().outputs()];
            Rows::with_training_rows(data, &rows, |rows| member.score_rows(rows, &mut scores));
            scores
        });
        let message = "the model was fitted with other settings, other data or another seed";
        if stored_scores == refit_scores && model.vote() == self.vote {
            Ok(growing)
        } else {
            Err(Error::other(message))
        }
    }
}

impl<R: Trainer, T: Task> Growing<R, T> {
    /// The current model.
    pub fn model(&self) -> Fitted<Bagged<R::Model>, T> {
        Fitted::new(self.model.clone(), &self.data)
    }

    /// The number of members.
    pub fn size(&self) -> usize {
        self.model.members().len()
    }

    /// Fits `count` more members: those that a larger ensemble would have had from the start.
    pub fn add_members(&mut self, count: usize) -> Result<()>
    where
        R::Model: Clone,
    {
        let indices = self.size()..self.size().saturating_add(count);
        check_size(indices.end)?;
        self.model.extend(self.trainer.fit_members(&self.build_sampler()?, indices)?);
        Ok(())
    }

    /// Scores each training row by the members that did not draw it, if there are any.
    pub fn out_of_bag(&self) -> Result<HeldOut> {
        let held_out = self.trainer.out_of_bag(&self.model, &self.data.sample(), self.seed)?;
        Ok(held_out.with_ties_of(&self.model, &self.data))
    }

    /// The out-of-bag error of the first member, of the first two, and so on.
    pub fn out_of_bag_curve(&self) -> Result<Vec<CurvePoint>> {
        Ok(compute_oob_curve(&self.model, &self.compute_bags()?, &self.data))
    }

    /// For each column, how much a member's loss increases when that column is permuted among its
    /// out-of-bag rows. See [`importance`](learner::importance).
    ///
    /// If the rows have times, members are refitted to earlier periods and scored on the next one.
    #[doc(alias = "permutation_importance")]
    pub fn importance(&self) -> Result<Vec<Importance>> {
        let (data, seed) = (&*self.data, self.seed.child(seed_stream::PERMUTATION_IMPORTANCE));
        if data.times().is_some() {
            return self.compute_forward_importance(seed);
        }
        let (bags, members) = (&self.compute_bags()?, self.model.members());
        by_permutation(data.schema(), data, seed, members.len(), |index| {
            (&members[index], bags.oob_rows(index).take_while(|&row| row < data.rows()))
        })
    }

    fn compute_forward_importance(&self, seed: Seed) -> Result<Vec<Importance>> {
        let (data, sample) = (&*self.data, self.data.sample());
        let periods = Folds::time_series(data, &sample, FORWARD_PERIOD_COUNT + 1);
        if periods.count() < 2 {
            return Err(Error::invalid(
                "the number of distinct times",
                periods.count(),
                "at least 2",
            ));
        }
        let members_per_period = self.size().div_ceil(periods.count() - 1);
        let mut members = Vec::new();
        for period in 1..periods.count() {
            let sampler = self
                .trainer
                .build_sampler(&periods.train_sample(data, &sample, period, true), self.seed)?;
            let indices = members.len()..members.len() + members_per_period;
            members.extend(self.trainer.fit_members(&sampler, indices)?);
        }
        by_permutation(data.schema(), data, seed, members.len(), |index| {
            (&members[index], periods.rows(1 + index / members_per_period).iter().copied())
        })
    }

    fn build_sampler(&self) -> Result<BagSampler> {
        self.trainer.build_sampler(&self.data.sample(), self.seed)
    }

    fn compute_bags(&self) -> Result<InBagMasks> {
        compute_in_bag_masks(self.size(), &self.build_sampler()?, &self.data)
    }
}

impl<T: Task> Growing<CartTrainer, T> {
    /// Each column's fraction of the gains of all splits. It favours columns of high cardinality,
    /// even if they are noise, so prefer [`importance`](Self::importance).
    #[doc(alias = "feature_importances_")]
    pub fn impurity_importance(&self) -> Result<Vec<Importance>> {
        let (sampler, cart) = (self.build_sampler()?, &self.trainer.settings.learner);
        let trees = self.model.members();
        let compute_tree_gains =
            |index: usize| cart.impurity_decrease(&trees[index], &sampler.draw_bag(index)?);
        let mut gains = vec![0.0; self.data.width()];
        for tree_gains in parallel::try_map_indices(trees.len(), compute_tree_gains)? {
            gains.iter_mut().zip(tree_gains).for_each(|(sum, gain)| *sum += gain);
        }
        Ok(Importance::from_gains(self.data.schema(), &gains))
    }
}
