use rayon::prelude::*;

use crate::affine::AffineTransform;
use crate::error::{Error, Result};
use crate::resample::scheme::Resampling;

/// The block lengths that best estimate the variance of a series' mean, by the rule of Politis and
/// White (2004) as corrected by Patton, Politis and White (2009).
///
/// ```
/// use bootstrap::{BlockLength, Bootstrap, Mean};
///
/// let series: Vec<f64> = (0..500).map(|day| (f64::from(day) / 9.0).sin()).collect();
/// let length = BlockLength::of(&series)?;
/// assert!(length.stationary > 10.0);
/// let result = Bootstrap::new(999).scheme(length.stationary_blocks()).run(&series, Mean)?;
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
#[non_exhaustive]
pub struct BlockLength {
    /// The mean length of stationary blocks.
    pub stationary: f64,
    /// The length of circular or moving blocks, before rounding up.
    pub circular: f64,
}

/// A shorter series has too few lags to estimate the range of dependence.
const MIN_SERIES_LENGTH: usize = 12;

impl BlockLength {
    /// Lengths from 1 to 3√n, and at most n/3, for a series of n values in the order of time.
    pub fn of(series: &[f64]) -> Result<Self> {
        if series.len() < MIN_SERIES_LENGTH {
            let allowed = format!("at least {MIN_SERIES_LENGTH} to choose a block length");
            return Err(Error::invalid("the length of the series", series.len(), allowed));
        }
        let (affine, value_count) = (AffineTransform::fit_centered(series)?, series.len() as f64);
        let mut deviations: Vec<f64> =
            series.iter().map(|&value| affine.transform(value)).collect();
        let mean = deviations.iter().sum::<f64>() / value_count;
        deviations.iter_mut().for_each(|value| *value -= mean);
        if deviations.iter().all(|&value| value == 0.0) {
            return Ok(Self { stationary: 1.0, circular: 1.0 });
        }

        // A flat-top window over the lags gives the spectrum at 0, and the bias that blocks cause.
        let covariances = compute_autocovariances(&deviations);
        let (mut spectrum, mut bias) = (covariances[0], 0.0);
        for (lag, covariance) in covariances.iter().enumerate().skip(1) {
            let window = (2.0 - 2.0 * lag as f64 / (covariances.len() - 1) as f64).min(1.0);
            spectrum += 2.0 * window * covariance;
            bias += 2.0 * window * covariance * lag as f64;
        }
        let max_length = (3.0 * value_count.sqrt()).min(value_count / 3.0).ceil();
        let compute_length = |factor: f64| {
            (factor * (bias / spectrum).powi(2) * value_count).cbrt().min(max_length).max(1.0)
        };
        Ok(Self { stationary: compute_length(1.0), circular: compute_length(1.5) })
    }

    /// The stationary bootstrap with this length.
    pub fn stationary_blocks(self) -> Resampling {
        Resampling::StationaryBlocks(self.stationary)
    }

    /// The circular block bootstrap with this length.
    pub fn circular_blocks(self) -> Resampling {
        Resampling::CircularBlocks(self.circular.ceil() as usize)
    }

    /// The moving block bootstrap with this length.
    pub fn moving_blocks(self) -> Resampling {
        Resampling::MovingBlocks(self.circular.ceil() as usize)
    }
}

/// Sums of lagged products, from lag 0 to twice the first lag of a run of insignificant ones.
fn compute_autocovariances(deviations: &[f64]) -> Vec<f64> {
    let value_count = deviations.len() as f64;
    let insignificant_run_length = (value_count.log10() as usize).max(5);
    let max_lag = value_count.sqrt().ceil() as usize + insignificant_run_length;
    let significance_threshold = 2.0 * (value_count.log10() / value_count).sqrt();
    let sum_lagged_products =
        |lag: usize| deviations.iter().zip(&deviations[lag..]).map(|(a, b)| a * b).sum::<f64>();
    let mut sums: Vec<f64> = Vec::new();
    // Most autocorrelations decay early, so lags are computed only as needed.
    let mut last_lag = max_lag;
    while sums.len() <= last_lag {
        sums.par_extend(
            (sums.len()..(sums.len() + 16).min(max_lag + 1))
                .into_par_iter()
                .map(sum_lagged_products),
        );
        let is_insignificant =
            |run: &[f64]| run.iter().all(|sum| sum.abs() < significance_threshold * sums[0]);
        last_lag = sums
            .windows(insignificant_run_length)
            .position(is_insignificant)
            .map_or(max_lag, |lag| max_lag.min(2 * lag));
    }
    sums.truncate(last_lag + 1);
    sums
}
