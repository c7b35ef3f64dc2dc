//! Keeps the names of rare categories, such as e-mail addresses, out of the model file.

use stacking::{Column, ColumnKind, Data, Levels};

use crate::error::Result;
use crate::warning::Warning;

pub(crate) const MIN_CATEGORY_ROWS: usize = 3;

/// Makes each category of fewer than [`MIN_CATEGORY_ROWS`] rows a missing value, as an unseen one is.
pub(crate) fn remove_rare_categories(data: Data, warnings: &mut Vec<Warning>) -> Result<Data> {
    let mut replacements = Vec::new();
    for (index, column) in data.schema().columns().iter().enumerate() {
        let Some(categories) = column.levels() else { continue };
        let codes = data.column(index).iter().map(|&value| categories.index_of_value(value));
        let mut row_counts = vec![0; categories.len()];
        for (row, code) in codes.clone().enumerate() {
            code.into_iter()
                .for_each(|code| row_counts[code] += usize::from(data.weight(row) > 0.0));
        }
        let kept = Vec::from_iter(
            (0..categories.len()).filter(|&code| row_counts[code] >= MIN_CATEGORY_ROWS),
        );
        if kept.len() == categories.len() {
            continue;
        }
        warnings.push(Warning::RareCategories {
            column: column.name.clone(),
            category_count: categories.len() - kept.len(),
            row_count: row_counts.iter().filter(|&&count| count < MIN_CATEGORY_ROWS).sum(),
            min_row_count: MIN_CATEGORY_ROWS,
        });
        let mut new_codes = vec![f64::NAN; categories.len()];
        kept.iter().enumerate().for_each(|(new_code, &code)| new_codes[code] = new_code as f64);
        let values = codes.map(|code| code.map_or(f64::NAN, |code| new_codes[code])).collect();
        let mut column: Column = column.clone();
        column.kind = ColumnKind::Categorical(Levels::new(
            kept.iter().map(|&code| &categories.names()[code]),
        )?);
        replacements.push((index, column, values));
    }
    Ok(if replacements.is_empty() { data } else { data.replace_columns(replacements)? })
}
