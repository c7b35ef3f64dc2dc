//! The beta interval of a weighted mean whose units mostly have one value.
//!
//! For each end, one pseudo-unit at that extreme joins the sample, and the bound is a quantile of
//! the Bayesian bootstrap of the result, approximated by a beta distribution. For independent rows
//! with two values that is exactly the Clopper-Pearson interval. For rare amounts it approaches the
//! gamma interval of Fay and Feuer (1997).

use crate::analytic::beta::ScaledBeta;
use crate::analytic::side::Side;

/// With this many units that differ from the majority value, BCa has its nominal coverage.
const MIN_EVENTS_FOR_BOOTSTRAP: usize = 100;

/// In a smaller sample, ties are no evidence that the population has a baseline value: any two
/// numbers are "two-valued". Values of 0 and 1 are exempt.
const MIN_UNITS_FOR_BASELINE: usize = 10;

/// The largest of k amounts is a poor guide to the next one, so the pseudo-unit is larger by the
/// factor `1 + AMOUNT_INFLATION / k`. The value is calibrated on log-normal amounts with σ = 1.
const AMOUNT_INFLATION: f64 = 3.0;

/// Whether the nonzero values are amounts rather than a code for "yes": they differ, or there is
/// only one and it is not an integer.
pub fn contains_amounts(values: &[f64]) -> bool {
    let mut events = values.iter().filter(|&&value| value != 0.0).peekable();
    match (events.next(), events.peek()) {
        (Some(first), Some(_)) => events.any(|value| value != first),
        (Some(only), None) => only.fract() != 0.0,
        (None, _) => false,
    }
}

/// The mean of one row or cluster, and its positive weight in the overall mean.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct UnitMean {
    pub unit: usize,
    pub value: f64,
    pub weight: f64,
}

/// The value of at least half of the units, if fewer than [`MIN_EVENTS_FOR_BOOTSTRAP`] differ from it.
///
/// Such a value is the median of a short prefix, so ordinary data are rejected in constant time.
fn find_baseline(values: impl Iterator<Item = f64> + Clone) -> Option<f64> {
    let mut prefix = Vec::from_iter(values.clone().take(2 * MIN_EVENTS_FOR_BOOTSTRAP));
    prefix.sort_unstable_by(f64::total_cmp);
    let medians = [*prefix.get(prefix.len() / 2)?, prefix[(prefix.len() - 1) / 2]];
    let max_event_count = (prefix.len() / 2).min(MIN_EVENTS_FOR_BOOTSTRAP - 1);
    medians.into_iter().find(|&baseline| {
        values.clone().filter(|&value| value != baseline).nth(max_event_count).is_none()
    })
}

/// Whether the values consist of a baseline and few events.
pub fn has_rare_events(values: impl Iterator<Item = f64> + Clone) -> bool {
    let is_long_enough = values.clone().nth(MIN_UNITS_FOR_BASELINE - 1).is_some();
    let is_binary = || values.clone().all(|value| value == 0.0 || value == 1.0);
    (is_long_enough || is_binary()) && find_baseline(values).is_some()
}

/// The units of one sample. There is at least one.
pub struct MeanSample {
    pub units: Vec<UnitMean>,
    /// Whether events have varying sizes, as revenue does. See [`contains_amounts`].
    pub has_amounts: bool,
}

/// The distributions whose quantiles are the lower and the upper bounds of a mean.
#[derive(Debug, Clone, PartialEq)]
pub struct MeanBounds {
    pub estimate: f64,
    pub distributions: [ScaledBeta; 2],
    /// All values were 0, or all were 1, and were taken as outcomes of 0 or 1.
    pub assumes_binary: bool,
}

impl MeanSample {
    /// The differences within each unit, if both samples have the same units and weights.
    pub fn subtract_paired(&self, other: &Self) -> Option<Self> {
        let subtract = |(first, second): (&UnitMean, &UnitMean)| {
            let is_pair = first.unit == second.unit && first.weight == second.weight;
            is_pair.then_some(UnitMean { value: first.value - second.value, ..*first })
        };
        let differences = self.units.iter().zip(&other.units).map(subtract).collect::<Option<_>>();
        let units = differences.filter(|_| self.units.len() == other.units.len())?;
        Some(Self { units, has_amounts: false })
    }

    /// Merges each run of `block_length` units, so that dependence within a block counts.
    pub fn merge_blocks(self, block_length: usize) -> Self {
        let merge = |block: &[UnitMean]| UnitMean {
            unit: block[0].unit,
            value: compute_mean(block),
            weight: block.iter().map(|unit| unit.weight).sum(),
        };
        if block_length == 1 {
            return self;
        }
        Self { units: self.units.chunks(block_length).map(merge).collect(), ..self }
    }

    /// `other` is the sample that this one is compared with. It shows how large an event can be
    /// when this sample has few or none. `None` if nothing indicates the scale of the values.
    pub fn fit_bounds(&self, other: Option<&Self>) -> Option<MeanBounds> {
        let estimate = compute_mean(&self.units);
        let extremes = Side::BOTH.map(|side| self.find_extreme(side, estimate, other));
        let is_constant = extremes[0].value == extremes[1].value;
        if is_constant && (estimate == 0.0 || estimate == 1.0) {
            let outcomes = [0.0, 1.0].map(|value| self.make_typical_unit(value));
            return Some(MeanBounds { assumes_binary: true, ..self.fit_with_extremes(outcomes)? });
        }
        let inflation = self.compute_inflation(other);
        let inflate = |side: Side| {
            let extreme = extremes[side as usize];
            let factor = if side.sign() * extreme.value > 0.0 { inflation } else { 1.0 };
            UnitMean { value: extreme.value * factor, ..extreme }
        };
        self.fit_with_extremes(Side::BOTH.map(inflate))
    }

    fn compute_inflation(&self, other: Option<&Self>) -> f64 {
        let samples = std::iter::once(self).chain(other);
        let is_mostly_zero = find_baseline(self.units.iter().map(|unit| unit.value)) == Some(0.0);
        if !(is_mostly_zero && samples.clone().any(|sample| sample.has_amounts)) {
            return 1.0;
        }
        let events = samples.flat_map(|sample| &sample.units).filter(|unit| unit.value != 0.0);
        1.0 + AMOUNT_INFLATION / events.count().max(1) as f64
    }

    /// For differences within pairs. If most are 0, an unobserved one can have either sign, and if
    /// all are, it can be as large as the range of the values in `original`.
    pub fn fit_paired_bounds(&self, original: &Self) -> Option<MeanBounds> {
        if find_baseline(self.units.iter().map(|unit| unit.value)) != Some(0.0) {
            return self.fit_bounds(None);
        }
        let magnitude = |unit: &UnitMean| unit.value.abs() * unit.weight;
        let mut largest =
            *self.units.iter().max_by(|a, b| magnitude(a).total_cmp(&magnitude(b)))?;
        let mut assumes_binary = false;
        if largest.value == 0.0 {
            let bounds = original.fit_bounds(None)?;
            let ScaledBeta { low, high, .. } = bounds.distributions[0];
            (largest, assumes_binary) = (self.make_typical_unit(high - low), bounds.assumes_binary);
        }
        let mirror = |side: Side| UnitMean { value: side.sign() * largest.value.abs(), ..largest };
        Some(MeanBounds { assumes_binary, ..self.fit_with_extremes(Side::BOTH.map(mirror))? })
    }

    fn make_typical_unit(&self, value: f64) -> UnitMean {
        let weight =
            self.units.iter().map(|unit| unit.weight).sum::<f64>() / self.units.len() as f64;
        UnitMean { unit: usize::MAX, value, weight }
    }

    /// The unit that pulls the mean furthest towards `side`.
    fn find_extreme(&self, side: Side, estimate: f64, other: Option<&Self>) -> UnitMean {
        let residual = |unit: &UnitMean| side.sign() * (unit.value - estimate) * unit.weight;
        let descending = |a: &UnitMean, b: &UnitMean| residual(b).total_cmp(&residual(a));
        let is_beyond = |unit: &UnitMean| residual(unit) > 0.0;
        let borrowed = other.and_then(|other| {
            // The maximum of a much larger sample would overstate this one's, so the rank is scaled.
            let mut candidates = Vec::from_iter(other.units.iter().copied().filter(is_beyond));
            let beyond_count = self.units.iter().copied().filter(is_beyond).count();
            let rank = candidates.len().checked_sub(1)? / (2 * (beyond_count + 1));
            Some(*candidates.select_nth_unstable_by(rank, descending).1)
        });
        self.units.iter().copied().chain(borrowed).min_by(descending).expect("a sample has a unit")
    }

    fn fit_with_extremes(&self, extremes: [UnitMean; 2]) -> Option<MeanBounds> {
        let values = self.units.iter().chain(&extremes).map(|unit| unit.value);
        let low = values.clone().fold(f64::INFINITY, f64::min);
        let high = values.fold(f64::NEG_INFINITY, f64::max);
        let span = Some(high - low).filter(|span| span.is_finite() && *span > 0.0)?;
        let distributions = extremes.map(|extreme| {
            let units = self.units.iter().chain([&extreme]);
            let terms = units.map(|unit| (unit.weight, (unit.value - low) / span));
            let total_weight: f64 = terms.clone().map(|(weight, _)| weight).sum();
            let mean = terms.clone().map(|(weight, x)| weight * x).sum::<f64>() / total_weight;
            let sum_of_squares: f64 =
                terms.map(|(weight, x)| (weight / total_weight * (x - mean)).powi(2)).sum();
            let unit_count = self.units.len() as f64 + 1.0;
            ScaledBeta {
                low,
                high,
                mean,
                variance: sum_of_squares * unit_count / (unit_count + 1.0),
            }
        });
        Some(MeanBounds {
            estimate: compute_mean(&self.units),
            distributions,
            assumes_binary: false,
        })
    }
}

impl MeanBounds {
    /// The one-sided bound that fails with probability `tail_probability`.
    pub fn compute_bound(&self, side: Side, tail_probability: f64) -> f64 {
        match side {
            Side::Lower => self.distributions[0].quantile(tail_probability),
            Side::Upper => self.distributions[1].quantile(1.0 - tail_probability),
        }
    }
}

/// Sums deviations from the first value, so that the mean of equal values is exact.
fn compute_mean(units: &[UnitMean]) -> f64 {
    let (origin, total_weight) =
        (units[0].value, units.iter().map(|unit| unit.weight).sum::<f64>());
    origin
        + units.iter().map(|unit| unit.weight * (unit.value - origin)).sum::<f64>() / total_weight
}
