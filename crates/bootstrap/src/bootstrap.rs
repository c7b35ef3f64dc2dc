use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use crate::data::{Observations, RowCount};
use crate::error::{Error, Result};
use crate::interval::default::DefaultInterval;
use crate::jackknife::compute_accelerations;
use crate::parallel::map_with_state;
use crate::replicates::{Replicate, Replicates, SchemeCorrections};
use crate::resample::buffer::Resample;
use crate::resample::labels::Labels;
use crate::resample::population::Replacement;
use crate::resample::replicate_id::ReplicateId;
use crate::resample::sampler::Sampler;
use crate::resample::scheme::Resampling;
use crate::resample::unit_counts::UnitCounts;
use crate::sample::Sample;
use crate::seed::Seed;
use crate::statistic::closure::{CountClosure, WeightClosure};
use crate::statistic::prepared::{PreparedStatistic, SampleSlice, Statistic, compute_estimate};
use crate::statistic::value::{Outcome, Value};
use crate::studentize::Studentizer;
use crate::uniform::Generator;

/// [`Replicates`] for each number of a value.
type ReplicateResults<V> = Result<<V as Value>::Each<Replicates>>;

/// Far more replicates than any use needs, so that a mistyped number fails immediately.
const MAX_REPLICATES: usize = 100_000_000;

/// Children of the root seed, far above the replicate indices.
const DATA_ERROR_STREAM: u64 = u64::MAX - 1;
const JACKKNIFE_STREAM: u64 = u64::MAX - 2;

/// The settings of a bootstrap (Efron, 1979): recompute a statistic on many resamples of the data,
/// and read its uncertainty off their spread.
///
/// ```
/// use bootstrap::{Bootstrap, Method, Paired, RatioOfSums};
///
/// let user = ["ann", "ann", "bo", "cy", "cy", "cy", "di", "ed"];
/// let revenue = [0.0, 30.0, 0.0, 12.0, 0.0, 8.0, 5.0, 0.0];
/// let visits = [1.0, 2.0, 1.0, 3.0, 1.0, 1.0, 2.0, 4.0];
/// let by_user = Bootstrap::new(9_999).seed(42).clusters(user);
/// let per_visit = by_user.run(Paired(&revenue, &visits), RatioOfSums)?;
/// assert!(per_visit.interval(Method::Auto, 0.9)?.contains(55.0 / 15.0));
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Bootstrap {
    replicate_count: usize,
    seed: Seed,
    scheme: Resampling,
    strata: Option<Labels>,
    clusters: Option<Labels>,
    rate: f64,
    jackknife: bool,
    studentize: bool,
    progress: ProgressCallback,
}

#[derive(Clone)]
struct ProgressCallback(Arc<dyn Fn() + Send + Sync>);

impl fmt::Debug for ProgressCallback {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("..")
    }
}

impl Bootstrap {
    /// An ordinary bootstrap of this many resamples, from 2 to 100 million, with seed 0.
    pub fn new(replicate_count: usize) -> Self {
        Self {
            replicate_count,
            seed: Seed::new(0),
            scheme: Resampling::Ordinary,
            strata: None,
            clusters: None,
            rate: 0.5,
            jackknife: true,
            studentize: false,
            progress: ProgressCallback(Arc::new(|| ())),
        }
    }

    /// Sets the random seed.
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Sets how resamples are drawn.
    pub fn scheme(self, scheme: Resampling) -> Self {
        Self { scheme, ..self }
    }

    /// Takes a label for each row, and keeps the number of rows, or clusters, that have each label.
    pub fn strata(self, labels: impl IntoIterator<Item: Hash + Eq>) -> Self {
        Self { strata: Some(Labels::new(labels)), ..self }
    }

    /// Takes a label for each row, and draws the rows that share one together.
    #[doc(alias = "groups")]
    pub fn clusters(self, labels: impl IntoIterator<Item: Hash + Eq>) -> Self {
        Self { clusters: Some(Labels::new(labels)), ..self }
    }

    /// Sets the convergence rate: the statistic's error shrinks as n^-rate. The default is 0.5; use
    /// 1 for the maximum of a bounded variable.
    ///
    /// Only [`Resampling::MOutOfN`] needs it, to shrink its replicates towards the estimate until
    /// they have the spread of resamples of all n units.
    pub fn rate(self, rate: f64) -> Self {
        Self { rate, ..self }
    }

    /// Sets whether the jackknife that [`Bca`](crate::Method::Bca) needs is run, as by default.
    ///
    /// It calls a closure once for each of up to 1,000 units. More units are left out in random
    /// groups, one for every ten replicates and at least 100, whose error is far below that of the
    /// replicates. Each sample or stratum gets at least 50 groups, or one for each unit. Built-in
    /// statistics always leave out single units, in linear time. Without the jackknife, the default
    /// interval of a small sample is not studentized.
    pub fn jackknife(self, jackknife: bool) -> Self {
        Self { jackknife, ..self }
    }

    /// Sets whether each resample also gets a standard error, which the
    /// [`Studentized`](crate::Method::Studentized) interval needs.
    ///
    /// The standard error is the jackknife's for built-in statistics other than quantiles, and
    /// otherwise comes from 50 nested resamples. A statistic [`WithError`](crate::WithError) needs
    /// neither. Small samples get the jackknife's regardless, for
    /// [`Method::Auto`](crate::Method::Auto).
    pub fn studentize(self, studentize: bool) -> Self {
        Self { studentize, ..self }
    }

    /// Sets a function that is called, from any thread, after each replicate.
    pub fn progress(self, callback: impl Fn() + Send + Sync + 'static) -> Self {
        Self { progress: ProgressCallback(Arc::new(callback)), ..self }
    }

    /// Resamples the data. A statistic of one number gives [`Replicates`], and one of an array or a
    /// `Vec` gives an array or a `Vec` of them.
    pub fn run<D: Observations, S: Statistic<D::View>>(
        &self,
        data: D,
        statistic: S,
    ) -> ReplicateResults<S::Value> {
        self.validate()?;
        let (view, sample_sizes) = data.view()?;
        let (strata, clusters) = (self.strata.as_ref(), self.clusters.as_ref());
        let sampler = Sampler::from_samples(&sample_sizes, self.scheme, strata, clusters)?;
        self.run_prepared(
            &statistic.prepare(view, SampleSlice::from_all_rows(&sampler, &sample_sizes))?,
            &sampler,
        )
    }

    /// Like [`run`](Self::run), for a statistic that reads a count for each of `row_count` rows and so
    /// needs no copy of them.
    pub fn run_on_counts<O: Outcome>(
        &self,
        row_count: usize,
        statistic: impl Fn(&Sample) -> O + Sync,
    ) -> ReplicateResults<O::Value> {
        self.run(RowCount(row_count), CountClosure(statistic))
    }

    /// Like [`run_on_counts`](Self::run_on_counts), with weights that need not be integers, such as
    /// those of the [Bayesian](Resampling::Bayesian) scheme. On the original data, each is 1.
    pub fn run_on_weights<O: Outcome>(
        &self,
        row_count: usize,
        statistic: impl Fn(&[f64]) -> O + Sync,
    ) -> ReplicateResults<O::Value> {
        self.run(RowCount(row_count), WeightClosure(statistic))
    }

    /// The parametric bootstrap: `simulate` makes each resample, from a model fitted to the data.
    ///
    /// ```
    /// use bootstrap::rand::RngExt;
    /// use bootstrap::rand_distr::Exp;
    /// use bootstrap::{Bootstrap, Mean};
    ///
    /// let hours = [3.0, 5.0, 7.0, 18.0, 43.0, 85.0, 91.0, 98.0, 100.0];
    /// let model = Exp::new(1.0 / 50.0).unwrap();
    /// let mean = Bootstrap::new(9_999)
    ///     .run_parametric(&hours, |rng| rng.sample_iter(model).take(9).collect(), Mean)?;
    /// assert!((mean.standard_error() - 50.0 / 3.0).abs() < 0.5);
    /// # Ok::<(), bootstrap::Error>(())
    /// ```
    pub fn run_parametric<T: Sync, V: Value>(
        &self,
        data: &[T],
        simulate: impl Fn(&mut Generator) -> Vec<T> + Sync,
        statistic: impl for<'a> Statistic<&'a [T], Value = V>,
    ) -> ReplicateResults<V> {
        self.validate()?;
        if self.scheme != Resampling::Ordinary || self.strata.is_some() || self.clusters.is_some() {
            let reason = "a parametric resample comes from the generator alone";
            return Err(Error::Unsupported { what: "a scheme, stratum or cluster", reason });
        }
        let estimate = Replicate::new(compute_estimate(data, &statistic)?);
        if self.studentize && estimate.errors.is_empty() {
            let reason = "in a parametric bootstrap, the statistic must return `WithError`";
            return Err(Error::Unsupported { what: "a standard error for each resample", reason });
        }
        let compute_replicate = |_: &mut (), index| {
            let resample = simulate(&mut self.seed.child(index as u64).rng());
            self.progress.0();
            compute_estimate(&resample, &statistic).ok().map(Replicate::new)
        };
        let replicates = map_with_state(self.replicate_count, || (), compute_replicate);
        let accelerations = Err("its jackknife describes resampled rows, not a model's");
        let corrections = SchemeCorrections {
            accelerations,
            rescaling: None,
            default_interval: DefaultInterval::Bootstrap,
            unit_counts: UnitCounts::new(&[data.len()], None),
        };
        Replicates::from_each_output(&estimate, &replicates, &corrections)
    }

    fn run_prepared<E: PreparedStatistic>(
        &self,
        prepared: &E,
        sampler: &Sampler,
    ) -> ReplicateResults<E::Value> {
        let rescaling = self.compute_rescaling(sampler)?;
        let mut estimate = Replicate::new(prepared.estimate(sampler)?);

        let disabled_reason = (!self.jackknife).then_some("the jackknife was turned off");
        let jackknife_obstacle = self.scheme.find_jackknife_obstacle().or(disabled_reason);
        let default_interval =
            DefaultInterval::select(prepared, sampler, jackknife_obstacle.is_none());
        let is_small_sample = matches!(default_interval, DefaultInterval::SmallSample { .. });
        let mut studentizer = None;
        if (self.studentize || is_small_sample) && estimate.errors.is_empty() {
            let new_studentizer = Studentizer::new(prepared, sampler, estimate.value.numbers())?;
            estimate.errors =
                new_studentizer.compute_data_errors(self.seed.child(DATA_ERROR_STREAM));
            studentizer = Some(new_studentizer);
        }
        let compute_replicate = |(resample, scratch): &mut (Resample<'_>, _), index| {
            let replicate_id =
                ReplicateId { root_seed: self.seed, index, count: self.replicate_count };
            resample.set_replicate(replicate_id);
            let errors = studentizer.as_ref().map(|studentizer| {
                studentizer.compute_errors(resample, scratch, replicate_id.seed())
            });
            let replicate = prepared.evaluate(resample, scratch).ok().map(Replicate::new);
            self.progress.0();
            replicate.map(|replicate| Replicate {
                errors: errors.unwrap_or(replicate.errors),
                ..replicate
            })
        };
        let make_buffers = || (Resample::new(sampler), Default::default());
        let replicates = map_with_state(self.replicate_count, make_buffers, compute_replicate);

        let (numbers, seed) = (estimate.value.numbers(), self.seed.child(JACKKNIFE_STREAM));
        let accelerations = match jackknife_obstacle {
            Some(reason) => Err(reason),
            None => {
                Ok(compute_accelerations(prepared, sampler, numbers, self.replicate_count, seed))
            }
        };
        let corrections = SchemeCorrections {
            accelerations,
            rescaling,
            default_interval,
            unit_counts: sampler.unit_counts,
        };
        Replicates::from_each_output(&estimate, &replicates, &corrections)
    }

    fn validate(&self) -> Result<()> {
        if !(2..=MAX_REPLICATES).contains(&self.replicate_count) {
            let allowed = format!("from 2 to {MAX_REPLICATES}");
            return Err(Error::invalid("the number of replicates", self.replicate_count, allowed));
        }
        let is_valid_rate = self.rate > 0.0 && self.rate.is_finite();
        is_valid_rate.then_some(()).ok_or_else(|| Error::invalid("the rate", self.rate, "above 0"))
    }

    /// The factors that rescale deviations and pivots, if resamples are smaller than the data.
    fn compute_rescaling(&self, sampler: &Sampler) -> Result<Option<(f64, f64)>> {
        let (draw_count, unit_count) = (sampler.draw_count() as f64, sampler.unit_count() as f64);
        let rescaling = match self.scheme {
            Resampling::MOutOfN(_, Replacement::With) => Some((draw_count / unit_count, 1.0)),
            Resampling::MOutOfN(size, _) if draw_count == unit_count => {
                let allowed = format!(
                    "below {unit_count} without replacement, or every resample equals the data"
                );
                return Err(Error::invalid("the size of a resample", size, allowed));
            }
            // Draws without replacement vary less, by the finite population correction.
            Resampling::MOutOfN(..) => Some((
                draw_count / (unit_count - draw_count),
                unit_count / (unit_count - draw_count),
            )),
            _ => None,
        };
        Ok(rescaling
            .map(|(size_ratio, correction)| (size_ratio.powf(self.rate), correction.sqrt())))
    }
}
