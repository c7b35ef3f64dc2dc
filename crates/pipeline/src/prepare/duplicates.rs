//! Merges rows that repeat more often than chance explains.
//!
//! A copy of a held-out row among the training rows makes any score optimistic. Merging the copies
//! into one row that has their total weight holds them out together in every bag, fold and
//! calibration, keeps every exact shortcut valid, and makes leaf sizes count distinct rows.
//!
//! Rows also repeat by chance, and then new rows will repeat them too. Chance is estimated from near
//! misses: where rows agree in all other columns, one more column agrees about as often as its
//! values do anywhere. That needs no assumption that the columns are independent.

use foldhash::HashSet;
use stacking::{Data, Target};

use crate::error::Result;
use crate::input::TrainingInput;
use crate::prepare::row_hashes::{Pattern, Patterns, to_canonical_bits};
use crate::warning::Warning;

/// A table with fewer distinct rows, or more rows for each, enumerates a small set of cases.
const MIN_DISTINCT_ROWS: usize = 20;
const MAX_MEAN_MULTIPLICITY: usize = 50;

/// Fewer repeats than this, within a class, cannot move a score noticeably.
const MIN_REPEATED_PATTERNS: usize = 5;
const MIN_COPY_FRACTION: f64 = 0.01;

/// A numeric column with at most this many values can be covered by the training rows.
const MAX_DISCRETE_VALUES: usize = 32;

/// Near misses are counted for at most about this many columns.
const MAX_TESTED_COLUMNS: usize = 64;

/// Replaces each set of copies by one weighted row.
pub(crate) fn merge_duplicates(
    input: &mut TrainingInput,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let data = &input.data;
    let Some(originals) = find_originals(data) else { return Ok(()) };
    let kept_rows = Vec::from_iter((0..data.rows()).filter(|&row| originals[row] == row));
    let new_rows =
        Vec::from_iter(originals.iter().map(|row| kept_rows.partition_point(|kept| kept < row)));
    let mut weights = vec![0.0; kept_rows.len()];
    new_rows.iter().enumerate().for_each(|(row, &new_row)| weights[new_row] += data.weight(row));
    let distinct_row_count = weights.iter().filter(|&&weight| weight > 0.0).count();
    warnings.push(Warning::DuplicateRows {
        copy_count: data.rows() - kept_rows.len(),
        distinct_row_count,
    });
    input.select_rows(&kept_rows, weights, &new_rows)
}

/// For each row, the first row of its set of copies. `None` if chance explains all repeats.
pub(crate) fn find_originals(data: &Data) -> Option<Vec<usize>> {
    let table = Patterns::new(data);
    let (pattern_count, row_count) = (table.patterns.len(), table.row_count());
    if row_count - pattern_count < MIN_REPEATED_PATTERNS
        || pattern_count < MIN_DISTINCT_ROWS
        || row_count > MAX_MEAN_MULTIPLICITY * pattern_count
        || are_copies_within_groups(data, &table)
        || is_lookup_table(data, &table)
    {
        return None;
    }
    let set_sizes = compute_set_sizes(data, &table);
    // For each pattern, the first row of its current set and the number of rows seen.
    let mut open_sets = vec![(0, 0); pattern_count];
    let find_original = |(row, index): (usize, &Option<u32>)| {
        let Some(index) = index.map(|index| index as usize) else { return row };
        let (original, seen_count) = &mut open_sets[index];
        if *seen_count % set_sizes[index] == 0 {
            *original = row;
        }
        *seen_count += 1;
        *original
    };
    set_sizes
        .iter()
        .any(|&size| size > 1)
        .then(|| table.indices.iter().enumerate().map(find_original).collect())
}

/// For each pattern, how many of its rows are copies of one original.
fn compute_set_sizes(data: &Data, table: &Patterns) -> Vec<usize> {
    // Oversampling copies some classes only, so each class is tested separately.
    let mut classes = vec![Vec::new(); data.schema().outputs()];
    for (index, pattern) in table.patterns.iter().enumerate() {
        match data.target() {
            Target::Classes(codes) => classes[codes[pattern.first_row] as usize].push(index),
            Target::Values(_) => classes[0].push(index),
        }
    }
    let get_count = |&index: &usize| table.patterns[index].row_count;
    classes.retain(|class| {
        let row_count: usize = class.iter().map(get_count).sum();
        class.iter().filter(|index| get_count(index) > 1).count() >= MIN_REPEATED_PATTERNS
            && (row_count - class.len()) as f64 >= MIN_COPY_FRACTION * row_count as f64
    });
    let mut set_sizes = vec![1; table.patterns.len()];
    for (class, rates) in classes.iter().zip(estimate_chance_rates(data, table, &classes)) {
        let mut repeats = Vec::from_iter(class.iter().map(get_count).filter(|&count| count > 1));
        let expected = count_expected_repeats(&rates);
        let has_copies = repeats.len() as f64 > 2.0 * expected + 3.0 * expected.sqrt();
        // A far more frequent pattern, such as a row of zeros, is a common case and not a copy.
        repeats.sort_unstable();
        let max_copy_count = 10 * repeats[repeats.len() / 2];
        // A table that was appended to itself has a common factor, however discrete its columns are.
        let common_factor = class.iter().map(get_count).fold(0, compute_gcd);
        for (index, rate) in class.iter().zip(rates) {
            let count = get_count(index);
            set_sizes[*index] = match count {
                _ if has_copies && count <= max_copy_count && 2.0 * rate < (count - 1) as f64 => {
                    count
                }
                _ if class.len() >= MIN_DISTINCT_ROWS => common_factor,
                _ => 1,
            };
        }
    }
    set_sizes
}

/// For each class and each of its patterns, the expected number of other rows that equal it, by the
/// column whose near misses explain the most repeats in that class.
fn estimate_chance_rates(data: &Data, table: &Patterns, classes: &[Vec<usize>]) -> Vec<Vec<f64>> {
    let mut best_rates = Vec::from_iter(classes.iter().map(|class| vec![0.0; class.len()]));
    let stride = data.width().div_ceil(MAX_TESTED_COLUMNS).max(1);
    for column in (0..=data.width()).rev().step_by(stride).filter(|_| !classes.is_empty()) {
        let neighbors = table.count_neighbors(data, column);
        let estimate_rate = |&index: &usize| match neighbors[index] {
            (0, _) => 0.0,
            (count, frequency) => count as f64 * frequency / (1.0 - frequency),
        };
        for (class, best) in classes.iter().zip(&mut best_rates) {
            let rates = Vec::from_iter(class.iter().map(estimate_rate));
            if count_expected_repeats(&rates) > count_expected_repeats(best) {
                *best = rates;
            }
        }
    }
    best_rates
}

/// `rate / (1 + rate)` is the chance of a repeat if the true rate is as uncertain as it is large.
fn count_expected_repeats(rates: &[f64]) -> f64 {
    rates.iter().map(|rate| rate / (1.0 + rate)).sum()
}

/// Whether the groups already keep nearly all equal rows together.
fn are_copies_within_groups(data: &Data, table: &Patterns) -> bool {
    let is_apart = |(row, index): &(usize, &Option<u32>)| {
        index.is_some_and(|index| {
            data.group(*row) != data.group(table.patterns[index as usize].first_row)
        })
    };
    let apart_count = table.indices.iter().enumerate().filter(is_apart).count();
    data.groups().is_some() && (apart_count as f64) < MIN_COPY_FRACTION * data.rows() as f64
}

/// Whether the inputs determine the target and cover most combinations of discrete values, as in a
/// price list. New rows can then only repeat the training rows.
fn is_lookup_table(data: &Data, table: &Patterns) -> bool {
    let mut combination_count = 1.0;
    for (index, column) in data.schema().columns().iter().enumerate() {
        let get_bits = |pattern: &Pattern| to_canonical_bits(data.column(index)[pattern.first_row]);
        let value_count = table.patterns.iter().map(get_bits).collect::<HashSet<_>>().len();
        combination_count *= value_count as f64;
        let is_discrete = column.levels().is_some() || value_count <= MAX_DISCRETE_VALUES;
        if !is_discrete || combination_count > 2.0 * table.patterns.len() as f64 {
            return false;
        }
    }
    table.count_neighbors(data, data.width()).iter().all(|&(count, _)| count == 0)
}

fn compute_gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { compute_gcd(b, a % b) }
}
