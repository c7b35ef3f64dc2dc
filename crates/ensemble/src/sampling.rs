//! The sampling of each member's bag.

use bootstrap::{Labels, Population, Replacement, Resampling, Sampler};
use learner::{Data, Error, Result, Sample, Seed, Target, seed_stream};

/// Trees index their nodes with 32 bits, and a mistyped size should fail at once.
const MAX_DRAWS: usize = i32::MAX as usize;

/// How each member draws its rows.
// Shards store a checksum of the `Debug` text, so renaming this type or a field invalidates them.
#[derive(Debug, Clone)]
pub(crate) struct SamplingParams {
    pub resampling: Resampling,
    pub replacement: Replacement,
    pub size: SampleSize,
    pub strata: Option<Labels>,
    /// Whether the classes are the strata.
    pub by_class: bool,
    /// Whether the classes are the strata, with the same number of draws each.
    pub equal_classes: bool,
    pub whole_groups: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum SampleSize {
    /// A fraction of the rows or groups.
    Share(f64),
    Count(usize),
}

impl SamplingParams {
    pub const BOOTSTRAP: Self = Self {
        resampling: Resampling::Ordinary,
        replacement: Replacement::With,
        size: SampleSize::Share(1.0),
        strata: None,
        by_class: false,
        equal_classes: false,
        whole_groups: true,
    };

    /// Checks the settings against the data, and takes any strata from them.
    pub fn prepare(&self, data: &Data) -> Result<Self> {
        self.check_size(data)?;
        if self.resampling != Resampling::Ordinary && !self.has_full_bags() {
            let allowed =
                "`Ordinary` without `max_samples`, `sample_size`, `bootstrap` or `equal_classes`";
            return Err(Error::invalid("the scheme", format!("{:?}", self.resampling), allowed));
        }
        let strata = match data.target() {
            _ if !self.is_stratified_by_class() => self.strata.clone(),
            Target::Classes(codes) => Some(Labels::new(codes)),
            Target::Values(_) => {
                let name = if self.by_class { "stratify" } else { "equal_classes" };
                return Err(Error::invalid(
                    name,
                    true,
                    "false in regression; set `strata` instead",
                ));
            }
        };
        strata.as_ref().map_or(Ok(()), |strata| strata.check("strata", data.rows()))?;
        Ok(Self { strata, ..*self })
    }

    pub fn is_stratified_by_class(&self) -> bool {
        self.by_class || self.equal_classes
    }

    fn check_size(&self, data: &Data) -> Result<()> {
        if self.size == SampleSize::Share(1.0) {
            return Ok(());
        }
        let sample = data.sample();
        let unit_count = if self.whole_groups { data.count_groups(&sample) } else { sample.size() };
        let (max_count, qualifier) = match self.replacement {
            Replacement::With => (MAX_DRAWS, ""),
            Replacement::Without => (unit_count, " without replacement"),
        };
        let max_fraction = (max_count / unit_count).min(1_000) as f64;
        match self.size {
            SampleSize::Share(fraction) if !(fraction > 0.0 && fraction <= max_fraction) => {
                let allowed = format!("above 0 and at most {max_fraction}{qualifier}");
                Err(Error::invalid("max_samples", fraction, allowed))
            }
            SampleSize::Count(count) if !(1..=max_count).contains(&count) => Err(Error::invalid(
                "the sample size",
                count,
                format!("from 1 to {max_count}{qualifier}"),
            )),
            _ => Ok(()),
        }
    }

    fn has_full_bags(&self) -> bool {
        (self.replacement, self.size, self.equal_classes)
            == (Replacement::With, SampleSize::Share(1.0), false)
    }

    /// How many a bag draws from each stratum, given their numbers of rows or groups.
    fn compute_stratum_draw_counts(&self, strata: &[usize]) -> Vec<usize> {
        let min_stratum_size = strata.iter().copied().min().unwrap_or(0);
        let unit_count =
            if self.equal_classes { min_stratum_size * strata.len() } else { strata.iter().sum() };
        let drawn = match self.size {
            SampleSize::Share(fraction) => (fraction * unit_count as f64).round() as usize,
            SampleSize::Count(count) => count,
        };
        // A fold has fewer rows than the data that the size was checked against.
        let drawn =
            if self.replacement == Replacement::With { drawn } else { drawn.min(unit_count) };
        if self.equal_classes {
            return vec![(drawn / strata.len()).max(1); strata.len()];
        }
        Sampler::apportion(strata, drawn)
    }
}

/// Derives each member's bag and seed. A bag is cheap to draw again, so no model stores one.
pub(crate) struct BagSampler {
    kind: SamplerKind,
    replacement: Replacement,
    seed: Seed,
}

enum SamplerKind {
    /// Unstratified single rows, and the number to draw.
    Uniform(Population, usize),
    /// Draws indices into `expanded_rows`, which repeats each row by its multiplicity.
    Structured {
        sampler: Sampler,
        /// The draws from each stratum, unless bags are full.
        sizes: Option<Vec<usize>>,
        expanded_rows: Vec<usize>,
        row_count: usize,
    },
}

impl BagSampler {
    /// Draws are uniform over the sample's rows of positive weight. The weights themselves are left
    /// to the members' loss, or they would count twice.
    pub fn new(scheme: &SamplingParams, data: &Data, sample: &Sample, seed: Seed) -> Result<Self> {
        data.check_sample(sample)?;
        let sample = sample.without((0..data.rows()).filter(|&row| data.weight(row) == 0.0));
        let groups = data.groups().filter(|_| scheme.whole_groups);
        let &SamplingParams { resampling, replacement, .. } = scheme;
        if resampling == Resampling::Ordinary && scheme.strata.is_none() && groups.is_none() {
            let population = Population::of(&sample)?;
            let size = scheme.compute_stratum_draw_counts(&[population.size()])[0];
            return Ok(Self { kind: SamplerKind::Uniform(population, size), replacement, seed });
        }

        let repeat_row = |(row, count)| std::iter::repeat_n(row, count as usize);
        let mut expanded_rows: Vec<usize> = sample.rows().flat_map(repeat_row).collect();
        if resampling.block_length().is_some() {
            expanded_rows.sort_by_key(|&row| data.time(row));
        }
        let to_expanded_labels =
            |codes: &[u32]| Labels::new(expanded_rows.iter().map(|&row| codes[row]));
        let strata = scheme.strata.as_ref().map(|strata| to_expanded_labels(strata.codes()));
        let groups = groups.map(to_expanded_labels);
        let sampler =
            Sampler::new(expanded_rows.len(), resampling, strata.as_ref(), groups.as_ref())
                .map_err(|error| match error {
                    bootstrap::Error::SplitCluster { row } => {
                        bootstrap::Error::SplitCluster { row: expanded_rows[row] }
                    }
                    error => error,
                })?;
        let sizes = (!scheme.has_full_bags())
            .then(|| scheme.compute_stratum_draw_counts(&sampler.stratum_sizes()));
        let kind =
            SamplerKind::Structured { sampler, sizes, expanded_rows, row_count: data.rows() };
        Ok(Self { kind, replacement, seed })
    }

    /// The rows that a member is fitted to.
    pub fn draw_bag(&self, member: usize) -> Result<Sample> {
        let seed = self.seed.child(member as u64).child(seed_stream::MEMBER_SAMPLING);
        match &self.kind {
            SamplerKind::Uniform(population, size) => {
                Ok(population.draw(*size, self.replacement, seed)?)
            }
            SamplerKind::Structured { sampler, sizes, expanded_rows, row_count } => {
                let drawn = match sizes {
                    Some(sizes) => sampler.sample_each(sizes, self.replacement, seed)?,
                    None => sampler.sample(seed),
                };
                let mut counts = vec![0; *row_count];
                drawn.rows().for_each(|(index, count)| counts[expanded_rows[index]] += count);
                Ok(Sample::from_counts(counts))
            }
        }
    }

    /// The seed that a member is fitted with.
    pub fn get_fit_seed(&self, member: usize) -> Seed {
        self.seed.child(member as u64).child(seed_stream::MEMBER_FIT)
    }
}
