//! The columns that relate rows to each other: groups and times.

use learner::{Column, ColumnKind, TextFormat};

use crate::column::buffer::ParseMode;
use crate::column::dictionary::DictionaryColumn;
use crate::column::infer::{InferredType, TypeInferrer};
use crate::column::notation::Notation;
use crate::error::Result;
use crate::hint::Hint;
use crate::load::table::Table;
use crate::message::quote;

/// A group code for each row. Spellings that would be one category are one group.
pub fn read_groups(table: &mut Table<'_>, index: usize) -> Result<Vec<u32>> {
    let column = table.read_column(index, ParseMode::Dictionary)?.into_dictionary();
    let (_, codes) =
        column.encode_categories(&column.build_missing_test(&table.inferrer().text_format));
    check_complete(table, index, &column, &codes, "group")?;
    Ok(codes.into_iter().map(|code| code as u32).collect())
}

/// Group codes for test rows. Each row with a missing value is a group of its own.
pub fn read_test_groups(
    table: &mut Table<'_>,
    index: usize,
    format: &TextFormat,
) -> Result<Vec<u32>> {
    let column = table.read_column(index, ParseMode::Dictionary)?.into_dictionary();
    let (groups, codes) = column.encode_categories(&column.build_missing_test(format));
    let mut unused_codes = groups.len() as u32..;
    let to_group = |code: f64| if code.is_nan() { unused_codes.next() } else { Some(code as u32) };
    Ok(codes.into_iter().filter_map(to_group).collect())
}

/// A time for each row, from numbers or dates.
pub fn read_times(table: &mut Table<'_>, index: usize) -> Result<Vec<f64>> {
    let column = table.read_column(index, ParseMode::Dictionary)?.into_dictionary();
    let format = match table.inferrer().infer_type(&column) {
        InferredType::Numeric(format) | InferredType::Date(format, _) => format,
        InferredType::Ambiguous(error) => return Err(table.inference_error(index, &column, &error)),
        // Rounding a long integer can tie two times, but never reverses them.
        _ => table.inferrer().infer_number_format(&column).map_err(|_| {
            table.column_error(index, "times must be numbers, or dates such as 2024-01-31")
        })?,
    };
    let times = column.parse_values(&format);
    check_complete(table, index, &column, &times, "time")?;
    Ok(times)
}

/// Reads the ignored columns that could be groups or times. The sample selects the candidates.
pub fn read_ignored_columns(
    table: &mut Table<'_>,
    ignored: &[usize],
) -> Result<Vec<(Column, Vec<f64>)>> {
    let candidates = ignored
        .iter()
        .filter(|&&index| convert_ignored(table.inferrer(), table.sample(index)).is_some());
    let requests: Vec<_> = candidates.map(|&index| (index, ParseMode::Dictionary)).collect();
    let columns = table.read_columns(&requests)?.into_iter().zip(requests).filter_map(
        |(buffer, (index, _))| {
            let (kind, values) = convert_ignored(table.inferrer(), &buffer.into_dictionary())?;
            Some((Column { name: table.names()[index].clone(), kind }, values))
        },
    );
    Ok(columns.collect())
}

fn convert_ignored(
    inferrer: &TypeInferrer,
    column: &DictionaryColumn,
) -> Option<(ColumnKind, Vec<f64>)> {
    let is_missing = column.build_missing_test(&inferrer.text_format);
    let has_repeats = column.entries().any(|entry| entry.row_count > 1 && !is_missing(&entry.text));
    match inferrer.infer_type(column) {
        InferredType::Date(format, _) => {
            let Notation::Date(order) = format.notation else { return None };
            Some((ColumnKind::Date(order), column.parse_values(&format)))
        }
        _ if !has_repeats => None,
        InferredType::Numeric(format) => {
            let values = column.parse_values(&format);
            let are_integers = values.iter().all(|value| value.is_nan() || value.fract() == 0.0);
            are_integers.then_some((ColumnKind::Numeric, values))
        }
        _ => {
            let (levels, codes) = column.encode_categories(&is_missing);
            Some((ColumnKind::Categorical(levels), codes))
        }
    }
}

fn check_complete(
    table: &Table<'_>,
    index: usize,
    column: &DictionaryColumn,
    values: &[f64],
    role: &str,
) -> Result<()> {
    let Some(row) = values.iter().position(|value| value.is_nan()) else { return Ok(()) };
    let problem = format!("every row needs a {role}");
    Err(match column.get(row) {
        "" => table.value_error(row, index, &problem),
        token => {
            let problem = format!("{problem}, but {} counts as missing", quote(token));
            table.value_error(row, index, &problem).with_hint(Hint::SetMissingTokens)
        }
    })
}
