//! The analytic interval of a built-in statistic of one sample or of two.

use crate::analytic::mean::{MeanBounds, MeanSample, has_rare_events};
use crate::analytic::mover::{Contrast, Margins};
use crate::analytic::quantile::QuantileBounds;
use crate::analytic::side::Side;

/// What an analytic interval needs of one sample.
pub enum SampleSummary {
    Mean(MeanSample),
    Quantile(QuantileBounds),
}

/// The confidence bounds of one sample's statistic, at any level.
#[derive(Debug, Clone, PartialEq)]
pub enum SampleBounds {
    Mean(MeanBounds),
    Quantile(QuantileBounds),
}

#[derive(Debug, Clone, PartialEq)]
pub struct AnalyticModel {
    pub first: SampleBounds,
    /// The sample that `first` is compared with, if any.
    pub second: Option<(Contrast, SampleBounds)>,
}

impl AnalyticModel {
    /// `block_length` is 1 unless the scheme draws blocks.
    pub fn from_sample(summary: SampleSummary, block_length: usize) -> Option<Self> {
        let first = match summary {
            SampleSummary::Mean(sample) => {
                SampleBounds::Mean(sample.merge_blocks(block_length).fit_bounds(None)?)
            }
            SampleSummary::Quantile(bounds) => SampleBounds::Quantile(bounds),
        };
        Some(Self { first, second: None })
    }

    /// `has_sparse_sample` says whether either sample alone would need an analytic interval. Paired
    /// samples also need one if few of their pairs differ.
    pub fn from_two_samples(
        summaries: [SampleSummary; 2],
        contrast: Contrast,
        has_sparse_sample: bool,
        block_length: usize,
    ) -> Option<Self> {
        let [first, second] = match summaries {
            [SampleSummary::Mean(first), SampleSummary::Mean(second)] => {
                if contrast == Contrast::Difference
                    && let Some(differences) = first.subtract_paired(&second)
                {
                    let has_few_differences =
                        has_rare_events(differences.units.iter().map(|unit| unit.value));
                    (has_sparse_sample || has_few_differences).then_some(())?;
                    let bounds =
                        differences.merge_blocks(block_length).fit_paired_bounds(&second)?;
                    return Some(Self { first: SampleBounds::Mean(bounds), second: None });
                }
                has_sparse_sample.then_some(())?;
                let [first, second] =
                    [first, second].map(|sample| sample.merge_blocks(block_length));
                [first.fit_bounds(Some(&second))?, second.fit_bounds(Some(&first))?]
                    .map(SampleBounds::Mean)
            }
            [SampleSummary::Quantile(first), SampleSummary::Quantile(second)]
                if has_sparse_sample =>
            {
                [first, second].map(SampleBounds::Quantile)
            }
            _ => return None,
        };
        Some(Self { first, second: Some((contrast, second)) })
    }

    /// The one-sided bound that fails with probability `tail_probability`.
    pub fn compute_bound(&self, side: Side, tail_probability: f64) -> f64 {
        match &self.second {
            None => self.first.compute_bound(side, tail_probability),
            Some((contrast, second)) => {
                let [first, second] =
                    [&self.first, second].map(|bounds| bounds.compute_margins(tail_probability));
                contrast.compute_bound(side, first, second)
            }
        }
    }

    pub fn assumes_binary(&self) -> bool {
        matches!(&self.first, SampleBounds::Mean(bounds) if bounds.assumes_binary)
    }
}

impl SampleBounds {
    fn compute_bound(&self, side: Side, tail_probability: f64) -> f64 {
        match self {
            Self::Mean(bounds) => bounds.compute_bound(side, tail_probability),
            Self::Quantile(bounds) => bounds.compute_bound(side, tail_probability),
        }
    }

    fn compute_margins(&self, tail_probability: f64) -> Margins {
        let estimate = match self {
            Self::Mean(bounds) => bounds.estimate,
            Self::Quantile(bounds) => bounds.estimate,
        };
        let [below, above] = Side::BOTH.map(|side| {
            (side.sign() * (self.compute_bound(side, tail_probability) - estimate)).max(0.0)
        });
        Margins { estimate, below, above }
    }
}
