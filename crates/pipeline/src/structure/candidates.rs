//! Nominates the columns that may identify groups or order the rows in time.

use foldhash::HashMap;
use serde::Serialize;
use stacking::{Column, ColumnKind, Data, Target, parallel};

use crate::config::columns::ColumnConfig;
use crate::error::Result;
use crate::input::TrainingInput;
use crate::prepare::row_hashes::to_canonical_bits;
use crate::structure::column_names::ColumnName;

/// Each candidate costs two cross-validations of a small forest.
const MAX_CANDIDATES_PER_KIND: usize = 3;

/// The fewest distinct values of a group column that is named as an entity, as any other
/// identifier, or neither.
const MIN_ENTITY_COUNT: usize = 10;
const MIN_IDENTIFIER_COUNT: usize = 20;
const MIN_UNNAMED_COUNT: usize = 30;

/// Text codes with more rows each are taken as ordinary categories, unless the name says otherwise.
const MAX_ROWS_PER_UNNAMED_CODE: usize = 12;

/// Columns are nominated by their values from this many leading rows.
const MAX_SCREENED_ROWS: usize = 10_000;

/// How rows depend on each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StructureKind {
    /// Rows with equal values belong together.
    Group,
    /// Rows are ordered in time.
    Time,
}

/// A column by which rows may have to be held out.
#[derive(Debug, Clone)]
pub(crate) struct Structure {
    pub kind: StructureKind,
    pub column: String,
    /// Sorts or groups the rows.
    pub values: Vec<f64>,
}

impl Structure {
    /// The data with these groups or times. A row without a value is its own group, or the earliest.
    pub fn apply_to(&self, data: &Data) -> Result<Data> {
        let values = self.values.iter().copied();
        Ok(match self.kind {
            StructureKind::Group => {
                let to_label = |(row, value): (usize, f64)| {
                    (to_canonical_bits(value), value.is_nan().then_some(row))
                };
                data.clone().with_groups(values.enumerate().map(to_label))?
            }
            StructureKind::Time => {
                data.clone().with_times(values.map(|time| time.max(f64::MIN)))?
            }
        })
    }
}

/// Looks among the inputs and the ignored columns, since ignoring a column does not make rows independent.
pub(crate) fn find_candidates(config: &ColumnConfig, input: &TrainingInput) -> Vec<Structure> {
    let data = &input.data;
    if data.groups().is_some() || data.times().is_some() || config.group.is_some() {
        return Vec::new();
    }
    let inputs = data
        .schema()
        .columns()
        .iter()
        .enumerate()
        .map(|(index, column)| (column, data.column(index)));
    let ignored = input.ignored_columns.iter().map(|(column, values)| (column, &values[..]));
    let columns = Vec::from_iter(inputs.chain(ignored));
    let select =
        |kind, is_disabled: bool, is_candidate: &(dyn Fn(&Column, &[f64]) -> bool + Sync)| {
            let mask = parallel::map_indices(columns.len(), |index| {
                !is_disabled && is_candidate(columns[index].0, columns[index].1)
            });
            let selected = columns
                .iter()
                .zip(mask)
                .filter_map(|(column, is_selected)| is_selected.then_some(column));
            let to_structure = |(column, values): &(&Column, &[f64])| Structure {
                kind,
                column: column.name.clone(),
                values: values.to_vec(),
            };
            Vec::from_iter(selected.take(MAX_CANDIDATES_PER_KIND).map(to_structure))
        };
    let mut candidates = select(StructureKind::Time, config.no_time, &is_time_candidate);
    candidates.extend(select(StructureKind::Group, config.no_group, &|column, values| {
        is_group_candidate(column, values, data)
    }));
    candidates
}

fn is_time_candidate(column: &Column, values: &[f64]) -> bool {
    let name = ColumnName::new(&column.name);
    let count_steps = |is_step: fn(&f64, &f64) -> bool| {
        values.array_windows().filter(|[a, b]| is_step(a, b)).count()
    };
    // The fewer and the more of the increases and the decreases from one row to the next.
    let get_step_counts = || {
        let (increases, decreases) = (count_steps(f64::lt), count_steps(f64::gt));
        (increases.min(decreases), increases.max(decreases))
    };
    let is_time = match column.kind {
        _ if name.is_birth_date() || column.levels().is_some() => false,
        ColumnKind::Numeric if name.is_year() => {
            matches!(get_step_counts(), (fewer, more) if more > 3 * fewer)
        }
        // Small numbers under such a name are more likely a month or a weekday.
        ColumnKind::Numeric
            if name.is_timestamp() && !values.iter().any(|&time| time < 1_000.0) =>
        {
            true
        }
        ColumnKind::Numeric => {
            (name.is_timestamp() || name.is_period()) && get_step_counts().0 == 0
        }
        _ => true,
    };
    is_time
        && 5 * values.iter().filter(|time| time.is_nan()).count() <= values.len()
        && count_values(values).len() >= 3
}

fn is_group_candidate(column: &Column, values: &[f64], data: &Data) -> bool {
    let name = ColumnName::new(&column.name);
    let is_code = column.levels().is_some()
        || (column.kind == ColumnKind::Numeric
            && values.iter().all(|value| value.is_nan() || value.fract() == 0.0));
    let has_repeats = |min_value_count| {
        let counts = count_values(values);
        let repeated_row_count: usize = counts.values().filter(|&&count| count > 1).sum();
        counts.len() >= min_value_count && 20 * repeated_row_count >= values.len()
    };
    match column.levels() {
        _ if !is_code => false,
        _ if name.is_entity() => has_repeats(MIN_ENTITY_COUNT),
        _ if name.is_recurring() => false,
        _ if name.is_identifier() => has_repeats(MIN_IDENTIFIER_COUNT),
        Some(categories) => {
            let has_digit =
                |name: &str| name.contains(|character: char| character.is_ascii_digit());
            values.len() <= MAX_ROWS_PER_UNNAMED_CODE * categories.len()
                && categories.names().iter().all(|name| has_digit(name) && !name.contains(' '))
                && has_repeats(MIN_UNNAMED_COUNT)
        }
        None => acts_as_label(&values[..values.len().min(MAX_SCREENED_ROWS)], data.target()),
    }
}

/// Whether rows with equal integers have similar targets while rows with adjacent ones do not. For
/// a quantity, adjacent values are nearly as similar as equal ones.
fn acts_as_label(values: &[f64], target: &Target) -> bool {
    let counts = count_values(values);
    if counts.len() < MIN_UNNAMED_COUNT || counts.values().any(|&count| 10 * count > values.len()) {
        return false;
    }
    let mut rows = Vec::from_iter((0..values.len()).filter(|&row| !values[row].is_nan()));
    rows.sort_by_cached_key(|&row| values[row] as i64);
    let runs = Vec::from_iter(rows.chunk_by(|&a, &b| values[a] == values[b]));
    let compute_mean_distance = |pairs: &mut dyn Iterator<Item = (&usize, &usize)>| {
        let distances = Vec::from_iter(pairs.map(|(&a, &b)| match target {
            Target::Values(targets) => (targets[a] - targets[b]).abs(),
            Target::Classes(codes) => f64::from(codes[a] != codes[b]),
        }));
        (distances.len() >= MIN_UNNAMED_COUNT)
            .then(|| distances.iter().sum::<f64>() / distances.len() as f64)
    };
    let equal = compute_mean_distance(&mut runs.iter().flat_map(|run| run.iter().zip(&run[1..])));
    let adjacent =
        compute_mean_distance(&mut runs.array_windows().flat_map(|[a, b]| a.iter().zip(*b)));
    let distant = compute_mean_distance(&mut rows.iter().zip(&rows[rows.len() / 2..]));
    matches!((equal, adjacent, distant), (Some(equal), Some(adjacent), Some(distant))
        if equal <= 0.7 * adjacent && adjacent >= 0.7 * distant)
}

fn count_values(values: &[f64]) -> HashMap<u64, usize> {
    let mut counts = HashMap::default();
    for &value in values.iter().filter(|value| !value.is_nan()) {
        *counts.entry(to_canonical_bits(value)).or_default() += 1;
    }
    counts
}
