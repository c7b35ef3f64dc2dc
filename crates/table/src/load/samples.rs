//! Numeric columns and labels for a statistic, read without a model.

use std::borrow::Cow;

use crate::column::buffer::{ColumnBuffer, ParseMode};
use crate::column::dictionary::DictionaryColumn;
use crate::column::strings::StringColumn;
use crate::csv::bytes::CsvSource;
use crate::error::Result;
use crate::load::missing::count_tokens;
use crate::load::table::Table;
use crate::warning::Warning;

/// Numeric and label columns, with a value for each row of the file.
///
/// ```
/// let file = table::CsvSource::memory("sales.csv", "amount,arm\n5,a\n-,b\n7,b\n");
/// let samples = table::SampleTable::read(&file, &["amount".into()], &["arm".into()])?;
/// assert_eq!(samples.complete_rows, [0, 2]);
/// assert!(samples.warnings[0].to_string().contains(r#""-" in 1 row"#));
/// # Ok::<(), table::Error>(())
/// ```
#[derive(Debug)]
pub struct SampleTable {
    /// The numeric columns, with NaN for a missing value.
    pub columns: Vec<Vec<f64>>,
    /// The label columns.
    pub labels: Vec<StringColumn>,
    /// The number of rows in the file.
    pub row_count: usize,
    /// The indices of the rows that have no missing value or label.
    pub complete_rows: Vec<usize>,
    /// The tokens that made rows incomplete, and findings about the file.
    pub warnings: Vec<Warning>,
}

impl SampleTable {
    /// Reads the columns `numeric_names` as numbers, and `label_names` as text.
    pub fn read(
        source: &CsvSource,
        numeric_names: &[String],
        label_names: &[String],
    ) -> Result<Self> {
        let names: Vec<&str> =
            numeric_names.iter().chain(label_names).map(String::as_str).collect();
        let mut table = Table::open(source, &names)?;
        let build_requests = |names: &[String], mode: ParseMode| {
            names
                .iter()
                .map(|name| Ok((table.find_column(name)?, mode.clone())))
                .collect::<Result<Vec<_>>>()
        };
        let numeric_requests =
            build_requests(numeric_names, ParseMode::Numeric(table.inferrer().default_format()))?;
        let label_requests = build_requests(label_names, ParseMode::Raw)?;
        let mut buffers = table.read_columns(&numeric_requests)?;
        table.reparse_failed_columns(&numeric_requests, &mut buffers)?;
        let row_count = table.row_count();
        let mut is_complete = vec![true; row_count];

        let mut columns = Vec::new();
        for (&(index, _), buffer) in numeric_requests.iter().zip(buffers) {
            let values = parse_numbers(&table, index, buffer)?;
            let missing_rows: Vec<usize> =
                (0..row_count).filter(|&row| values[row].is_nan()).collect();
            if !missing_rows.is_empty() {
                let text = table.read_column(index, ParseMode::Raw)?.into_raw();
                exclude_rows(&mut table, index, &text, &missing_rows, &mut is_complete);
            }
            columns.push(values);
        }
        let labels: Vec<_> =
            table.read_columns(&label_requests)?.into_iter().map(ColumnBuffer::into_raw).collect();
        for (&(index, _), text) in label_requests.iter().zip(&labels) {
            let missing_rows = find_missing_labels(&table, text);
            exclude_rows(&mut table, index, text, &missing_rows, &mut is_complete);
        }
        let complete_rows = (0..row_count).filter(|&row| is_complete[row]).collect();
        Ok(Self { columns, labels, row_count, complete_rows, warnings: table.collect_warnings() })
    }
}

fn parse_numbers(table: &Table<'_>, index: usize, buffer: ColumnBuffer) -> Result<Vec<f64>> {
    if let ColumnBuffer::Numeric(values) = buffer {
        return Ok(values);
    }
    let column = buffer.into_dictionary();
    let format = table.inferrer().infer_number_format(&column);
    Ok(column.parse_values(&format.map_err(|error| table.number_error(index, &column, &error))?))
}

fn find_missing_labels(table: &Table<'_>, labels: &StringColumn) -> Vec<usize> {
    let format = &table.inferrer().text_format;
    let mut rows: Vec<usize> =
        (0..table.row_count()).filter(|&row| format.is_missing_category(labels.get(row))).collect();
    if !rows.is_empty() {
        // The other labels decide whether `NA` is a code.
        let decode: fn(&[u8]) -> Cow<'_, str> = String::from_utf8_lossy;
        let column = DictionaryColumn::from_fields(
            &mut (0..table.row_count()).map(|row| labels.get(row).as_bytes()),
            decode,
        );
        let is_missing = column.build_missing_test(format);
        rows.retain(|&row| is_missing(labels.get(row)));
    }
    rows
}

/// Marks `rows` as incomplete, and records a warning if any of them holds a token.
fn exclude_rows(
    table: &mut Table<'_>,
    index: usize,
    text: &StringColumn,
    rows: &[usize],
    is_complete: &mut [bool],
) {
    rows.iter().for_each(|&row| is_complete[row] = false);
    let tokens = count_tokens(&mut rows.iter().map(|&row| (text.get(row), 1)));
    if !tokens.is_empty() {
        table.warnings.push(Warning::MissingValues {
            column: table.names()[index].clone(),
            row_count: rows.len(),
            tokens,
        });
    }
}
