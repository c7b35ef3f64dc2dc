//! Expands an aggregated table, in which a column counts how often each row occurred.
//!
//! Holding out a row with its whole count would remove every observation of its kind from training.

use crate::error::{Error, Result, require};
use crate::input::TrainingInput;
use crate::prepare::row_hashes::Patterns;
use crate::warning::Warning;

/// Counts are expanded to at most about this many rows, or to this many times the table's rows if
/// that is more. Beyond that, each expanded row stands for several.
const MAX_EXPANDED_ROWS: usize = 200_000;
const MAX_EXPANSION_FACTOR: usize = 10;

/// Targets with a lower chance of being equal are continuous, and would be distinct in any table.
const MIN_TARGET_TIE_PROBABILITY: f64 = 0.01;

/// The rows of an expanded table.
pub(crate) struct Expansion {
    /// For each expanded row, its original row.
    pub rows: Vec<usize>,
    /// For each expanded row, the count that it stands for.
    pub weights: Vec<f64>,
    /// For each original row, its first expanded row, or `usize::MAX` if its count is 0.
    pub new_rows: Vec<usize>,
}

impl Expansion {
    pub fn new(counts: &[f64]) -> Self {
        let max_row_count = MAX_EXPANDED_ROWS.max(MAX_EXPANSION_FACTOR * counts.len());
        let count_per_row = (counts.iter().sum::<f64>() / max_row_count as f64).max(1.0);
        let (mut rows, mut weights, mut new_rows) = (Vec::new(), Vec::new(), Vec::new());
        for (row, &count) in counts.iter().enumerate() {
            let copy_count = (count / count_per_row).ceil() as usize;
            new_rows.push(if copy_count > 0 { rows.len() } else { usize::MAX });
            rows.extend(std::iter::repeat_n(row, copy_count));
            weights.resize(rows.len(), count / copy_count as f64);
        }
        Self { rows, weights, new_rows }
    }
}

/// Expands the rows if the weights are counts: by the configuration if `is_declared`, or visibly.
/// Returns whether they are.
pub(crate) fn expand_counts(
    input: &mut TrainingInput,
    is_declared: bool,
    warnings: &mut Vec<Warning>,
) -> Result<bool> {
    let Some(counts) = input.raw_weights.take() else {
        require(!is_declared, "`count` needs a table that was read with its count column")?;
        return Ok(false);
    };
    match counts.iter().find(|count| count.fract() != 0.0) {
        Some(count) if is_declared => {
            return Err(Error::invalid_config(format!(
                "`count` needs whole numbers, but the column contains {count}; pass it as `weight`"
            )));
        }
        None if is_declared || (input.data.weights().is_some() && is_aggregated(input)) => {}
        _ => return Ok(false),
    }
    let Expansion { rows, weights, new_rows } = Expansion::new(&counts);
    let total: f64 = counts.iter().sum();
    input.represented_row_count = total as usize;
    if !is_declared {
        warnings.push(Warning::WeightsReadAsCounts {
            row_count: counts.len(),
            total_count: total as usize,
        });
    }
    input.select_rows(&rows, weights, &new_rows)?;
    Ok(true)
}

/// Whether most inputs occur with several targets, yet no row repeats although chance would repeat
/// some. Sampling weights on individual observations do not look like that.
fn is_aggregated(input: &TrainingInput) -> bool {
    let table = Patterns::new(&input.data);
    let row_count = table.row_count();
    if table.patterns.len() < row_count {
        return false;
    }
    let neighbors = table.count_neighbors(&input.data, input.data.width());
    let shared_input_count = neighbors.iter().filter(|&&(count, _)| count > 0).count();
    let tie_probability =
        neighbors.iter().map(|(_, frequency)| frequency).sum::<f64>() / row_count as f64;
    2 * shared_input_count >= row_count && tie_probability >= MIN_TARGET_TIE_PROBABILITY
}
