use crate::resample::population::Replacement;

/// How a resample is drawn.
///
/// Each scheme draws *units*: rows or, where there are [clusters](crate::Bootstrap::clusters),
/// whole clusters. Where there are [strata](crate::Bootstrap::strata), it draws from each separately.
///
/// ```
/// use bootstrap::{Bootstrap, Mean, Resampling};
///
/// let seasons: Vec<f64> = (0..600).map(|day| (f64::from(day) / 20.0).sin()).collect();
/// let by_rows = Bootstrap::new(999).run(&seasons, Mean)?;
/// let by_blocks = Bootstrap::new(999).scheme(Resampling::CircularBlocks(30)).run(&seasons, Mean)?;
/// assert!(by_blocks.standard_error() > 4.0 * by_rows.standard_error());
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Resampling {
    /// As many units as there are, independently and with replacement (Efron, 1979).
    #[default]
    Ordinary,
    /// Over all resamples, each unit is drawn equally often (Davison, Hinkley and Schechtman,
    /// 1986). That takes most of the Monte Carlo error out of the bias.
    Balanced,
    /// This many units, for statistics on which the ordinary bootstrap fails, such as a maximum.
    /// They are allocated to strata in proportion to size. See
    /// [`Bootstrap::rate`](crate::Bootstrap::rate).
    MOutOfN(usize, Replacement),
    /// Every unit, with a flat Dirichlet weight (Rubin, 1981). The statistic must take weights.
    Bayesian,
    /// Runs of this many consecutive units, for a time series (Künsch, 1989).
    MovingBlocks(usize),
    /// Moving blocks that wrap around the end, so that every unit is equally likely.
    CircularBlocks(usize),
    /// Circular blocks whose lengths are geometric with this mean (Politis and Romano, 1994).
    StationaryBlocks(f64),
}

impl Resampling {
    pub(crate) const REASON_NEEDS_FULL_SIZE: &str =
        "it is derived for resamples of the data's own size";
    pub(crate) const REASON_IS_POSTERIOR: &str =
        "Bayesian replicates are a posterior, not repeated samples";

    /// The mean length of a block, for the schemes that draw blocks.
    pub fn block_length(self) -> Option<f64> {
        match self {
            Self::MovingBlocks(length) | Self::CircularBlocks(length) => Some(length as f64),
            Self::StationaryBlocks(length) => Some(length),
            _ => None,
        }
    }

    /// The reason that the jackknife is invalid for this scheme, if it is.
    pub(crate) fn find_jackknife_obstacle(self) -> Option<&'static str> {
        match self {
            Self::Ordinary | Self::Balanced => None,
            Self::MOutOfN(..) => Some(Self::REASON_NEEDS_FULL_SIZE),
            Self::Bayesian => Some(Self::REASON_IS_POSTERIOR),
            _ => Some("its jackknife takes rows to be independent, and blocks do not"),
        }
    }
}
