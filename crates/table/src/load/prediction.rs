//! Rows for a fitted model, whose schema gives each column's type and text format.

use learner::ndarray::{Array2, ShapeBuilder};
use learner::{Column, ColumnKind, DateOrder, Schema, Target, TextFormat};
use rayon::prelude::*;

use crate::column::buffer::{ColumnBuffer, ParseMode};
use crate::column::dates::infer_date_format;
use crate::column::dictionary::DictionaryColumn;
use crate::column::format::ValueFormat;
use crate::column::inference_error::InferenceError;
use crate::column::notation::Notation;
use crate::column::strings::StringColumn;
use crate::csv::bytes::CsvSource;
use crate::error::Result;
use crate::load::group_time::read_test_groups;
use crate::load::table::{ColumnRequest, Table};
use crate::load::target::TargetColumn;
use crate::load::weights::read_counts;
use crate::message::join_quoted;
use crate::warning::Warning;

/// Rows to predict. The [crate's page](crate) has an example.
#[derive(Debug)]
pub struct PredictionTable {
    /// A row for each row of the file, with the schema's columns. An unknown category is NaN.
    pub inputs: Array2<f64>,
    /// The columns that were requested as text.
    pub kept: Vec<StringColumn>,
    /// Unknown categories, and findings about the file.
    pub warnings: Vec<Warning>,
}

/// Rows to test a model on: those of a file that have a target.
#[derive(Debug)]
pub struct TestTable {
    /// As in [`PredictionTable`].
    pub inputs: Array2<f64>,
    /// Every class that the model lacks has the code after its last class.
    pub target: Target,
    /// Each row's group, if the model has a group column and the table has that column.
    pub groups: Option<Vec<u32>>,
    /// How often each row occurred, if the model has a count column and the table has that column.
    pub counts: Option<Vec<f64>>,
    /// Unknown categories and classes, and rows that were left out.
    pub warnings: Vec<Warning>,
}

impl PredictionTable {
    /// Finds the schema's columns by name, and also reads the columns in `keep` as text.
    pub fn read(source: &CsvSource, schema: &Schema, keep: &[String]) -> Result<Self> {
        let (mut table, requests) = open_table(source, schema)?;
        let keep = keep.iter().map(|name| Ok((table.find_column(name)?, ParseMode::Raw)));
        let keep = keep.collect::<Result<Vec<_>>>()?;
        let buffers = table.read_columns(&requests)?;
        let inputs = parse_inputs(&mut table, schema, &requests, buffers)?;
        let kept = table.read_columns(&keep)?.into_iter().map(ColumnBuffer::into_raw).collect();
        Ok(Self { inputs, kept, warnings: table.collect_warnings() })
    }
}

impl TestTable {
    /// Finds the schema's columns and its target by name.
    pub fn read(source: &CsvSource, schema: &Schema) -> Result<Self> {
        let (mut table, mut requests) = open_table(source, schema)?;
        let kind = schema.classes().cloned().map_or(ColumnKind::Numeric, ColumnKind::Categorical);
        let column = Column { name: schema.target().to_owned(), kind };
        requests.push(build_request(&table, schema, &column)?);
        let index = requests[requests.len() - 1].0;
        let mut buffers = table.read_columns(&requests)?;
        let mut target_buffer = buffers.split_off(requests.len() - 1);
        table.reparse_failed_columns(&requests[buffers.len()..], &mut target_buffer)?;

        let text_format = get_text_format(&table, schema, &column.name);
        let (values, text) = match target_buffer.swap_remove(0) {
            ColumnBuffer::Numeric(values) => (values, None),
            buffer => {
                let text = buffer.into_dictionary();
                (
                    parse_text(&mut table, index, &column, &text, text_format.clone(), true)?,
                    Some(text),
                )
            }
        };
        let mut target =
            TargetColumn { index, classes: schema.classes().cloned(), values, text_format, text };
        target.drop_missing_rows(&mut table, &mut buffers)?;
        if let Some(classes) = schema.classes()
            && target.values.iter().all(|&code| code as usize == classes.len())
        {
            let problem = format!(
                "no row has one of the model's classes, which are {}",
                join_quoted(classes.names())
            );
            return Err(table.column_error(index, &problem));
        }
        let inputs = parse_inputs(&mut table, schema, &requests, buffers)?;
        let mut groups = None;
        if let Some(name) = schema.profile().and_then(|profile| profile.group_column.as_deref())
            && let Ok(index) = table.find_column(name)
        {
            let format = get_text_format(&table, schema, name);
            groups = Some(read_test_groups(&mut table, index, &format)?);
        }
        let count_column = schema.profile().and_then(|profile| profile.count_column.as_deref());
        let count_index = count_column.and_then(|name| table.find_column(name).ok());
        let counts = count_index.map(|index| read_counts(&mut table, index)).transpose()?;
        Ok(Self {
            inputs,
            target: target.into_target(),
            groups,
            counts,
            warnings: table.collect_warnings(),
        })
    }
}

fn open_table<'a>(
    source: &'a CsvSource,
    schema: &Schema,
) -> Result<(Table<'a>, Vec<ColumnRequest>)> {
    let names: Vec<&str> = schema.columns().iter().map(|column| column.name.as_str()).collect();
    let table = Table::open(source, &names)?;
    let requests = schema.columns().iter().map(|column| build_request(&table, schema, column));
    let requests = requests.collect::<Result<_>>()?;
    Ok((table, requests))
}

/// The model's format for the column `name`. Missing-value tokens given for this table replace its own.
fn get_text_format(table: &Table<'_>, schema: &Schema, name: &str) -> TextFormat {
    let mut format = schema.text_format(name).clone();
    format.missing_tokens =
        table.inferrer().text_format.missing_tokens.clone().or(format.missing_tokens);
    format
}

fn build_request(table: &Table<'_>, schema: &Schema, column: &Column) -> Result<ColumnRequest> {
    let index = table.find_column(&column.name)?;
    let build_format =
        |notation| ValueFormat::new(notation, get_text_format(table, schema, &column.name));
    let mode = match column.kind {
        ColumnKind::Numeric => {
            ParseMode::Numeric(build_format(table.inferrer().locale.default_notation()))
        }
        ColumnKind::Date(order) => {
            ParseMode::for_dates(build_format(Notation::Date(order)), table.sample(index))
        }
        ColumnKind::Categorical(_) => ParseMode::Dictionary,
    };
    Ok((index, mode))
}

fn parse_inputs(
    table: &mut Table<'_>,
    schema: &Schema,
    requests: &[ColumnRequest],
    mut buffers: Vec<ColumnBuffer>,
) -> Result<Array2<f64>> {
    table.reparse_failed_columns(requests, &mut buffers)?;
    let mut columns = Vec::new();
    for ((column, &(index, _)), buffer) in schema.columns().iter().zip(requests).zip(buffers) {
        columns.push(match buffer {
            ColumnBuffer::Numeric(values) => values,
            buffer => {
                let format = get_text_format(table, schema, &column.name);
                parse_text(table, index, column, &buffer.into_dictionary(), format, false)?
            }
        });
    }
    // Each column is freed as it is copied, so the table is never in memory twice.
    let shape = (table.row_count(), columns.len());
    let mut matrix = vec![0.0; shape.0 * shape.1];
    let destinations = matrix.par_chunks_mut(shape.0.max(1));
    destinations
        .zip(columns)
        .for_each(|(destination, values)| destination.copy_from_slice(&values));
    Ok(Array2::from_shape_vec(shape.f(), matrix).expect("each column has every row"))
}

fn parse_text(
    table: &mut Table<'_>,
    index: usize,
    column: &Column,
    text: &DictionaryColumn,
    format: TextFormat,
    is_target: bool,
) -> Result<Vec<f64>> {
    let notation = match column.kind {
        ColumnKind::Numeric => {
            table.inferrer().locale.infer_notation(&text.collect_values(&format))
        }
        ColumnKind::Date(order) => select_date_order(text, order, &format).map(Notation::Date),
        ColumnKind::Categorical(_) => {
            return Ok(encode_categories(table, column, text, &format, is_target));
        }
    };
    let notation = notation.map_err(|error| table.number_error(index, text, &error))?;
    Ok(text.parse_values(&ValueFormat::new(notation, format)))
}

/// The model's `order` if it parses every value, or else the column's own, if that is unambiguous.
fn select_date_order(
    text: &DictionaryColumn,
    order: DateOrder,
    format: &TextFormat,
) -> Result<DateOrder, InferenceError> {
    let values = text.collect_values(format);
    let check_order =
        |order| match values.iter().find(|entry| format.parse_days(order, &entry.text).is_none()) {
            Some(entry) => Err(InferenceError::unparsable(&entry.text, Notation::Date(order))),
            None => Ok(order),
        };
    check_order(order).or_else(|error| check_order(infer_date_format(&values).ok_or(error)??.order))
}

/// Each row's code, with a warning for unknown values. An unknown category is NaN, and an unknown
/// class has the code after the last.
fn encode_categories(
    table: &mut Table<'_>,
    column: &Column,
    text: &DictionaryColumn,
    format: &TextFormat,
    is_target: bool,
) -> Vec<f64> {
    let unknown_code =
        column.levels().filter(|_| is_target).map_or(f64::NAN, |classes| classes.len() as f64);
    let (mut names, mut row_count) = (Vec::new(), 0);
    let codes = text.map(&mut |entry| {
        let code = column.parse_with_format(&entry.text, format).ok().flatten();
        // Training dropped such targets if it inferred the classes from numbers.
        let is_inferred_missing =
            || !format.inferred_missing_tokens.is_empty() && format.is_missing_numeric(&entry.text);
        code.or_else(|| is_inferred_missing().then_some(f64::NAN)).unwrap_or_else(|| {
            names.push(entry.text.clone());
            row_count += entry.row_count;
            unknown_code
        })
    });
    if row_count > 0 {
        let column = column.name.clone();
        table.warnings.push(match is_target {
            true => Warning::UnseenClasses { column, row_count, classes: names },
            false => Warning::UnseenCategories { column, row_count, categories: names },
        });
    }
    codes
}
