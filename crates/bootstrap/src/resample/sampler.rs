use std::ops::Range;

use crate::error::{Error, Result};
use crate::resample::buckets::Buckets;
use crate::resample::labels::Labels;
use crate::resample::population::{Population, Replacement, check_size};
use crate::resample::ranges::to_ranges;
use crate::resample::scheme::Resampling;
use crate::resample::stratum::Stratum;
use crate::resample::unit_counts::UnitCounts;
use crate::sample::Sample;
use crate::seed::Seed;

/// A scheme prepared for a number of rows. It yields resamples without computing a statistic.
///
/// ```
/// use bootstrap::{Labels, Resampling, Sampler, Seed};
///
/// let patients = Labels::new([7, 7, 8, 9, 9, 9]);
/// let by_patient = Sampler::new(6, Resampling::Ordinary, None, Some(&patients))?;
/// let counts = by_patient.sample(Seed::new(1)).counts().to_vec();
/// assert_eq!((counts[0], counts[3]), (counts[1], counts[5]));
///
/// let by_week = Sampler::new(70, Resampling::MovingBlocks(7), None, None)?;
/// let days = by_week.order(Seed::new(1));
/// assert_eq!(days[6], days[0] + 6);
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Sampler {
    pub(crate) scheme: Resampling,
    pub(crate) row_count: usize,
    /// Units are numbered so that each stratum is a contiguous range.
    pub(crate) strata: Vec<Stratum>,
    /// `None` if unit `i` is row `i`.
    pub(crate) cluster_map: Option<ClusterMap>,
    pub(crate) unit_counts: UnitCounts,
}

#[derive(Debug, Clone)]
pub struct ClusterMap {
    pub unit_of_row: Vec<u32>,
    pub rows_of_unit: Buckets,
}

impl Sampler {
    /// Accepts every scheme whose resample is a [`Sample`] determined by its own seed, which
    /// excludes the balanced and Bayesian schemes. A cluster must lie within one stratum.
    pub fn new(
        row_count: usize,
        scheme: Resampling,
        strata: Option<&Labels>,
        clusters: Option<&Labels>,
    ) -> Result<Self> {
        let unsupported = |what, reason| Err(Error::Unsupported { what, reason });
        match scheme {
            Resampling::Balanced => {
                unsupported("a single balanced resample", "each one depends on all the others")
            }
            Resampling::Bayesian => {
                unsupported("a Bayesian sample of rows", "the scheme draws weights, not counts")
            }
            _ => Self::from_samples(&[row_count], scheme, strata, clusters),
        }
    }

    /// The number of rows, or clusters, in each stratum.
    pub fn stratum_sizes(&self) -> Vec<usize> {
        self.stratum_ranges().map(|range| range.len()).collect()
    }

    pub(crate) fn stratum_ranges(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        self.strata.iter().map(|stratum| stratum.units.clone())
    }

    /// Allocates draws to strata in proportion to their sizes, with at least one for each.
    pub fn apportion(sizes: &[usize], draw_count: usize) -> Vec<usize> {
        let unit_count = sizes.iter().sum::<usize>().max(1);
        let count_draws_up_to =
            |end: usize| (end as u64 * draw_count as u64 / unit_count as u64) as usize;
        to_ranges(sizes.iter().copied())
            .map(|range| (count_draws_up_to(range.end) - count_draws_up_to(range.start)).max(1))
            .collect()
    }

    /// Draws `sizes[i]` units from [stratum](Self::stratum_sizes) `i`, regardless of the scheme.
    pub fn sample_each(
        &self,
        sizes: &[usize],
        replacement: Replacement,
        seed: Seed,
    ) -> Result<Sample> {
        if sizes.len() != self.strata.len() {
            return Err(Error::invalid("the number of sizes", sizes.len(), "that of the strata"));
        }
        let mut multiplicities = Vec::with_capacity(self.unit_count());
        for ((stratum, &size), index) in self.strata.iter().zip(sizes).zip(0..) {
            let drawn =
                Population::all(stratum.units.len())?.draw(size, replacement, seed.child(index))?;
            multiplicities.extend(drawn.counts());
        }
        Ok(Sample::from_counts(
            (0..self.row_count).map(|row| multiplicities[self.get_unit(row)]).collect(),
        ))
    }

    /// For independent samples of these sizes, whose rows are numbered one sample after the other.
    pub(crate) fn from_samples(
        sizes: &[usize],
        scheme: Resampling,
        strata: Option<&Labels>,
        clusters: Option<&Labels>,
    ) -> Result<Self> {
        let row_count = sizes.iter().sum();
        sizes.iter().chain([&row_count]).try_for_each(|&size| check_size(size))?;
        strata.map_or(Ok(()), |strata| strata.check("strata", row_count))?;
        clusters.map_or(Ok(()), |clusters| clusters.check("clusters", row_count))?;
        let unit_counts = UnitCounts::new(sizes, clusters);
        let (sizes, cluster_map) = match (strata, clusters) {
            (None, None) => (sizes.to_vec(), None),
            _ => build_cluster_map(sizes, strata, clusters)
                .map(|(sizes, cluster_map)| (sizes, Some(cluster_map)))?,
        };
        let unit_count: usize = sizes.iter().sum();
        let draw_count = if let Resampling::MOutOfN(size, _) = scheme { size } else { unit_count };
        if !(1..=unit_count).contains(&draw_count) {
            let allowed = format!("from 1 to the {unit_count} rows or clusters in the data");
            return Err(Error::invalid("the size of a resample", draw_count, allowed));
        }
        let min_stratum_size = sizes.iter().copied().fold(unit_count, usize::min);
        if let Some(length) = scheme.block_length()
            && !(1.0..=min_stratum_size as f64).contains(&length)
        {
            let allowed =
                format!("from 1 to the length of the shortest series, {min_stratum_size}");
            return Err(Error::invalid("the block length", length, allowed));
        }
        let draw_counts = Self::apportion(&sizes, draw_count);
        let strata = to_ranges(sizes)
            .zip(draw_counts)
            .map(|(range, draw_count)| Stratum::new(range, draw_count))
            .collect();
        Ok(Self { scheme, row_count, strata, cluster_map, unit_counts })
    }

    /// The number of consecutive units that are treated as dependent: 1 unless blocks are drawn.
    pub(crate) fn dependence_length(&self) -> usize {
        self.scheme.block_length().map_or(1, |length| length.ceil() as usize)
    }

    pub(crate) fn unit_count(&self) -> usize {
        self.strata.last().map_or(0, |stratum| stratum.units.end)
    }

    /// The number of units in a resample.
    pub(crate) fn draw_count(&self) -> usize {
        self.strata.iter().map(|stratum| stratum.draw_count).sum()
    }

    pub(crate) fn get_unit(&self, row: usize) -> usize {
        self.cluster_map.as_ref().map_or(row, |cluster_map| cluster_map.unit_of_row[row] as usize)
    }
}

/// Returns the number of units in each stratum, and the mapping between rows and units.
///
/// Each sample is a stratum too, unless a cluster has rows in two of them: those are then not
/// independent, and all their clusters are drawn together.
fn build_cluster_map(
    sizes: &[usize],
    strata: Option<&Labels>,
    clusters: Option<&Labels>,
) -> Result<(Vec<usize>, ClusterMap)> {
    let get_cluster = |row: usize| clusters.map_or(row, |labels| labels.codes()[row] as usize);
    let get_stratum = |row: usize| strata.map_or(0, |labels| labels.codes()[row]);
    let (mut cluster_keys, mut are_independent) = (Vec::<(u32, u32)>::new(), true);
    for (rows, sample) in to_ranges(sizes.iter().copied()).zip(0..) {
        for row in rows {
            match cluster_keys.get(get_cluster(row)) {
                None => cluster_keys.push((sample, get_stratum(row))),
                Some(key) if key.1 != get_stratum(row) => return Err(Error::SplitCluster { row }),
                Some(key) => are_independent &= key.0 == sample,
            }
        }
    }
    let keys = cluster_keys
        .into_iter()
        .map(|(sample, stratum)| (are_independent.then_some(sample), stratum));
    let cluster_keys = Labels::new(keys);
    let strata = Buckets::new(cluster_keys.codes(), cluster_keys.distinct());
    let mut unit_of_cluster = vec![0; cluster_keys.codes().len()];
    for (&cluster, unit) in strata.iter().flatten().zip(0..) {
        unit_of_cluster[cluster as usize] = unit;
    }
    let rows = 0..sizes.iter().sum();
    let unit_of_row: Vec<u32> = rows.map(|row| unit_of_cluster[get_cluster(row)]).collect();
    let rows_of_unit = Buckets::new(&unit_of_row, unit_of_cluster.len());
    Ok((strata.iter().map(<[u32]>::len).collect(), ClusterMap { unit_of_row, rows_of_unit }))
}
