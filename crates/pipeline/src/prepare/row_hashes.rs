//! Finds equal rows by hashing.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use stacking::{Data, Target};

/// A set of rows with equal inputs and targets.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pattern {
    pub first_row: usize,
    pub row_count: usize,
    /// The wrapping sum of [`hash_value`] over the columns, so one column can be subtracted from it.
    pub hash: u64,
}

/// The distinct rows of positive weight. The target counts as column number `data.width()`.
pub(crate) struct Patterns {
    pub patterns: Vec<Pattern>,
    /// For each row of positive weight, the index of its pattern.
    pub indices: Vec<Option<u32>>,
}

impl Patterns {
    pub fn new(data: &Data) -> Self {
        // Rows at different times are different observations, also if the time is not an input.
        let hash_time =
            |row| data.times().map_or(0, |times| hash_value(usize::MAX, f64::from(times[row])));
        let hash_target = |row| hash_value(data.width(), get_value(data, data.width(), row));
        let mut hashes = Vec::from_iter(
            (0..data.rows()).map(|row| hash_target(row).wrapping_add(hash_time(row))),
        );
        for column in 0..data.width() {
            for (hash, &value) in hashes.iter_mut().zip(data.column(column)) {
                *hash = hash.wrapping_add(hash_value(column, value));
            }
        }
        let mut index_by_hash = HashMap::with_capacity_and_hasher(data.rows(), Default::default());
        let mut patterns = Vec::new();
        let add_row = |(row, &hash): (usize, &u64)| {
            (data.weight(row) > 0.0).then(|| {
                let index = *index_by_hash.entry(hash).or_insert_with(|| {
                    patterns.push(Pattern { first_row: row, row_count: 0, hash });
                    patterns.len() as u32 - 1
                });
                patterns[index as usize].row_count += 1;
                index
            })
        };
        let indices = hashes.iter().enumerate().map(add_row).collect();
        Self { patterns, indices }
    }

    pub fn row_count(&self) -> usize {
        self.patterns.iter().map(|pattern| pattern.row_count).sum()
    }

    /// For each pattern, the number of other rows that differ from it in `column` alone, and the
    /// fraction of other rows that have its value in `column`.
    pub fn count_neighbors(&self, data: &Data, column: usize) -> Vec<(usize, f64)> {
        let hash_column =
            |pattern: &Pattern| hash_value(column, get_value(data, column, pattern.first_row));
        let mut counts_by_value: HashMap<u64, usize> = HashMap::default();
        let mut counts_by_other_columns: HashMap<u64, usize> = HashMap::default();
        for pattern in &self.patterns {
            let hash = hash_column(pattern);
            *counts_by_value.entry(hash).or_default() += pattern.row_count;
            *counts_by_other_columns.entry(pattern.hash.wrapping_sub(hash)).or_default() +=
                pattern.row_count;
        }
        let total = self.row_count();
        let count = |pattern: &Pattern| {
            let (hash, own_count) = (hash_column(pattern), pattern.row_count);
            let frequency =
                (counts_by_value[&hash] - own_count) as f64 / (total - own_count).max(1) as f64;
            (counts_by_other_columns[&pattern.hash.wrapping_sub(hash)] - own_count, frequency)
        };
        self.patterns.iter().map(count).collect()
    }
}

/// An input's value or, for column number `data.width()`, the target's value or class.
pub(crate) fn get_value(data: &Data, column: usize, row: usize) -> f64 {
    match data.target() {
        _ if column < data.width() => data.column(column)[row],
        Target::Values(values) => values[row],
        Target::Classes(codes) => codes[row].into(),
    }
}

/// Equal for equal numbers, and for all NaNs.
pub(crate) fn to_canonical_bits(value: f64) -> u64 {
    if value.is_nan() { f64::NAN.to_bits() } else { (value + 0.0).to_bits() }
}

#[inline]
fn hash_value(column: usize, value: f64) -> u64 {
    FixedState::default().hash_one((column, to_canonical_bits(value)))
}
