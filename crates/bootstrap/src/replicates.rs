use crate::error::{Error, Result};
use crate::interval::default::DefaultInterval;
use crate::resample::unit_counts::UnitCounts;
use crate::statistic::value::Value;
use crate::summary::MeanStd;

/// A statistic's values on the data and on its resamples.
///
/// ```
/// use bootstrap::{Bootstrap, Mean, Method};
///
/// let mean = Bootstrap::new(9_999).run(&[1.0, 2.0, 2.0, 3.0, 5.0, 8.0, 21.0], Mean)?;
/// assert_eq!((mean.estimate(), mean.values().len()), (6.0, 9_999));
/// let [bca, percentile] = [Method::Bca, Method::Percentile].map(|method| mean.interval(method, 0.95));
/// assert!(bca?.high > percentile?.high);
/// assert!(mean.lower_bound(Method::Bca, 0.99)?.low > 1.0);
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Replicates {
    estimate: f64,
    in_draw_order: Vec<Option<f64>>,
    sorted: Vec<f64>,
    /// The acceleration, or the reason that BCa is unavailable.
    pub(crate) acceleration: Result<Option<f64>, &'static str>,
    pub(crate) is_rescaled: bool,
    /// The estimate's standard error, and the studentized deviations of the replicates in ascending
    /// order.
    pub(crate) pivots: Option<(f64, Vec<f64>)>,
    pub(crate) default_interval: DefaultInterval,
    pub(crate) unit_counts: UnitCounts,
}

/// The statistic's value on one resample, or on the original data.
pub struct Replicate<V> {
    pub value: V,
    /// A standard error for each number, or none.
    pub errors: Vec<f64>,
}

impl<V: Value> Replicate<V> {
    pub fn new(value: V) -> Self {
        Self { errors: value.standard_errors().unwrap_or_default().to_vec(), value }
    }
}

/// What intervals need to know about the scheme and the data.
pub struct SchemeCorrections {
    /// One for each output, or the reason that BCa is unavailable.
    pub accelerations: Result<Vec<Option<f64>>, &'static str>,
    /// For resamples smaller than the data, the factors on deviations and on studentized ones.
    pub rescaling: Option<(f64, f64)>,
    pub default_interval: DefaultInterval,
    pub unit_counts: UnitCounts,
}

impl Replicates {
    pub(crate) fn from_each_output<V: Value>(
        estimate: &Replicate<V>,
        replicates: &[Option<Replicate<V>>],
        corrections: &SchemeCorrections,
    ) -> Result<V::Each<Self>> {
        let output_count = estimate.value.numbers().len();
        let mut output_counts =
            replicates.iter().flatten().map(|replicate| replicate.value.numbers().len());
        if let Some(other) = output_counts.find(|&other| other != output_count) {
            let allowed = format!("{output_count}, as on the data");
            return Err(Error::invalid("the number of values on a resample", other, allowed));
        }
        estimate.value.each(|index| Self::new(index, estimate, replicates, corrections))
    }

    fn new<V: Value>(
        index: usize,
        original: &Replicate<V>,
        replicates: &[Option<Replicate<V>>],
        SchemeCorrections { accelerations, rescaling, default_interval, unit_counts }: &SchemeCorrections,
    ) -> Result<Self> {
        let estimate = original.value.numbers()[index];
        let get_value = |replicate: &Replicate<V>| {
            Some(replicate.value.numbers()[index]).filter(|x| x.is_finite())
        };
        let rescale =
            |value| rescaling.map_or(value, |(factor, _)| estimate + (value - estimate) * factor);
        let in_draw_order: Vec<_> = replicates
            .iter()
            .map(|replicate| get_value(replicate.as_ref()?).map(rescale))
            .collect();
        let sorted = collect_sorted(in_draw_order.iter().flatten().copied());
        if sorted.len() < 2 {
            return Err(Error::TooFewReplicates {
                defined_count: sorted.len(),
                replicate_count: in_draw_order.len(),
            });
        }
        let get_error = |replicate: &Replicate<V>| {
            replicate.errors.get(index).copied().filter(|&error| error >= 0.0)
        };
        let compute_pivot = |replicate: &Replicate<V>| {
            let (deviation, error) = (get_value(replicate)? - estimate, get_error(replicate)?);
            Some(if deviation == 0.0 {
                0.0
            } else {
                deviation / error * rescaling.map_or(1.0, |(_, factor)| factor)
            })
        };
        let pivots = || collect_sorted(replicates.iter().flatten().filter_map(compute_pivot));
        Ok(Self {
            estimate,
            in_draw_order,
            sorted,
            acceleration: accelerations
                .as_ref()
                .map(|values| values[index])
                .map_err(|&reason| reason),
            is_rescaled: rescaling.is_some(),
            pivots: get_error(original)
                .map(|error| (error, pivots()))
                .filter(|(_, pivots)| pivots.len() >= 2),
            default_interval: default_interval.clone(),
            unit_counts: *unit_counts,
        })
    }

    /// The statistic on the original data.
    pub fn estimate(&self) -> f64 {
        self.estimate
    }

    /// The statistic on each resample where it has a value, in ascending order. Those of smaller
    /// resamples are [rescaled](crate::Bootstrap::rate).
    pub fn values(&self) -> &[f64] {
        &self.sorted
    }

    /// The statistic on each resample in draw order, so that the values of several outputs align.
    pub fn in_order(&self) -> &[Option<f64>] {
        &self.in_draw_order
    }

    /// The number of resamples on which the statistic has no finite value. They are excluded from
    /// all results.
    pub fn undefined(&self) -> usize {
        self.in_draw_order.len() - self.sorted.len()
    }

    /// The mean of the replicates minus the estimate.
    pub fn bias(&self) -> f64 {
        MeanStd::from_values(&self.sorted).mean - self.estimate
    }

    /// The standard deviation of the replicates.
    pub fn standard_error(&self) -> f64 {
        MeanStd::from_values(&self.sorted).standard_deviation
    }

    /// How fast the standard error changes with the true value, which BCa corrects for. `None` if
    /// there was no jackknife, or its values were all equal or not all defined.
    pub fn acceleration(&self) -> Option<f64> {
        self.acceleration.ok().flatten()
    }
}

fn collect_sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}
