use rand::Rng;

use crate::error::{Error, Result};
use crate::sample::Sample;
use crate::seed::Seed;
use crate::uniform::draw_index;

/// Whether a row can be drawn again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Replacement {
    /// The bootstrap.
    #[default]
    With,
    /// Subsampling.
    Without,
}

/// The rows that are drawn from, each with equal probability.
///
/// ```
/// use bootstrap::{Population, Replacement, Seed};
///
/// let bag = Population::all(1_000)?.draw(1_000, Replacement::With, Seed::new(1))?;
/// assert_eq!(bag.size(), 1_000);
/// assert!((330..410).contains(&bag.out_of_bag().count()));
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Population {
    table_row_count: usize,
    /// Each row index repeated by its multiplicity, or `None` if all multiplicities are 1.
    expanded_rows: Option<Vec<u32>>,
}

impl Population {
    /// Each of `row_count` rows, once.
    pub fn all(row_count: usize) -> Result<Self> {
        check_size(row_count)?;
        Ok(Self { table_row_count: row_count, expanded_rows: None })
    }

    /// The rows of a sample, with multiplicity.
    pub fn of(sample: &Sample) -> Result<Self> {
        let mut population = Self::all(sample.counts().len())?;
        if sample.counts().iter().any(|&count| count != 1) {
            check_size(sample.size())?;
            let repeat_row = |(row, count)| std::iter::repeat_n(row as u32, count as usize);
            population.expanded_rows = Some(sample.rows().flat_map(repeat_row).collect());
        }
        Ok(population)
    }

    /// The number of rows to draw from, with multiplicity.
    pub fn size(&self) -> usize {
        self.expanded_rows.as_ref().map_or(self.table_row_count, Vec::len)
    }

    /// Draws `size` rows.
    pub fn draw(&self, size: usize, replacement: Replacement, seed: Seed) -> Result<Sample> {
        check_size(size)?;
        let row_count = self.size();
        let mut counts = vec![0; row_count];
        match replacement {
            Replacement::With => {
                visit_uniform_indices(row_count as u32, size, seed, |index| counts[index] += 1)
            }
            Replacement::Without if size > row_count => {
                return Err(Error::DrawTooLarge { size, row_count });
            }
            Replacement::Without => mark_distinct(&mut counts, size, seed),
        }
        if let Some(expanded_rows) = &self.expanded_rows {
            let drawn = std::mem::replace(&mut counts, vec![0; self.table_row_count]);
            for (&row, count) in expanded_rows.iter().zip(drawn) {
                counts[row as usize] += count;
            }
        }
        Ok(Sample::from_counts(counts))
    }
}

pub(super) fn check_size(row_count: usize) -> Result<()> {
    match u32::try_from(row_count) {
        Ok(0) => Err(Error::NoRows),
        Ok(_) => Ok(()),
        Err(_) => Err(Error::TooManyRows(row_count)),
    }
}

/// Visits `draw_count` exactly uniform indices below `bound`, two for each word of the generator, by
/// Lemire's multiply and reject.
#[inline]
fn visit_uniform_indices(bound: u32, draw_count: usize, seed: Seed, mut visit: impl FnMut(usize)) {
    let mut rng = seed.rng();
    let rejection_threshold = bound.wrapping_neg() % bound;
    let mut remaining = draw_count;
    while remaining > 0 {
        let word = rng.next_u64();
        for half_word in [word >> 32, word & 0xffff_ffff] {
            let product = half_word * u64::from(bound);
            if product as u32 >= rejection_threshold && remaining > 0 {
                visit((product >> 32) as usize);
                remaining -= 1;
            }
        }
    }
}

/// Sets `size` of the marks to 1, by Floyd's algorithm.
fn mark_distinct(marks: &mut [u32], size: usize, seed: Seed) {
    let mut rng = seed.rng();
    for last in marks.len() - size..marks.len() {
        let index = draw_index(&mut rng, last + 1);
        marks[if marks[index] == 0 { index } else { last }] = 1;
    }
}
