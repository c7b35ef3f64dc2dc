//! Seeded resampling, and confidence intervals for any statistic.
//!
//! ```
//! use bootstrap::{Bootstrap, Median, Method};
//!
//! let delays = [3.0, 4.5, 2.0, 8.0, 5.5, 3.5, 12.0, 4.0];
//! let median = Bootstrap::new(9_999).run(&delays, Median)?;
//! assert!(median.interval(Method::Bca, 0.95)?.contains(4.25));
//!
//! let fraction_late = |delays: &[f64]| delays.iter().filter(|&&delay| delay > 5.0).count() as f64 / 8.0;
//! let late = Bootstrap::new(9_999).run(&delays, fraction_late)?;
//! assert!((late.standard_error() - 0.17).abs() < 0.01);
//! # Ok::<(), bootstrap::Error>(())
//! ```
//!
//! [`Bootstrap`] draws resamples of some [`Observations`] by a [`Resampling`] scheme, computes a
//! [`Statistic`] on each, and gives [`Replicates`], from which any number of intervals follow.
//! [`Method::Auto`] selects an interval that is also valid for rare events, extreme quantiles and
//! small samples, where resampling alone is too narrow.
//!
//! A closure gets a copy of the drawn rows. The built-in statistics copy nothing: they read a count
//! for each row, and a quantile is drawn straight from its distribution. Resample `i` depends on the
//! [`Seed`] and `i` alone, so results have the same bits on any number of threads.

mod affine;
mod analytic;
mod bootstrap;
mod data;
mod error;
mod interval;
mod jackknife;
mod parallel;
mod replicates;
mod resample;
mod sample;
mod seed;
mod statistic;
mod studentize;
mod summary;
mod uniform;
mod warning;

pub use rand;
pub use rand_distr;

pub use crate::bootstrap::Bootstrap;
pub use crate::data::{Observations, Paired, Samples, TwoSamples};
pub use crate::error::{Error, Result};
pub use crate::interval::method::{Interval, Method};
pub use crate::jackknife::{Jackknife, LeftOut};
pub use crate::replicates::Replicates;
pub use crate::resample::block_length::BlockLength;
pub use crate::resample::buckets::Buckets;
pub use crate::resample::labels::Labels;
pub use crate::resample::population::{Population, Replacement};
pub use crate::resample::sampler::Sampler;
pub use crate::resample::scheme::Resampling;
pub use crate::sample::Sample;
pub use crate::seed::Seed;
pub use crate::statistic::moments::{Correlation, Mean, RatioOfSums, StandardDeviation, Variance};
pub use crate::statistic::order::{Median, Quantile, TrimmedMean};
pub use crate::statistic::prepared::{Statistic, estimate};
pub use crate::statistic::two_sample::{Difference, RelativeChange};
pub use crate::statistic::value::{Outcome, Value, WithError};
pub use crate::uniform::{Generator, draw_index};
pub use crate::warning::Warning;
