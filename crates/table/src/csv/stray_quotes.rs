//! Detects two stray quotes that turn the rows between them into one valid quoted field.
//!
//! A field such as `"Big bolt` and a later one such as `nail 5"` in the same column are valid CSV, so
//! only the content shows the fault: the lines inside the quotes have the shape of the table's rows.

use crate::csv::tokenizer::{Record, decode_field, trim_field};

/// Whether a quoted field of `record` consists of table rows.
pub fn hides_rows(record: &Record<'_>, delimiter: u8) -> bool {
    (0..record.fields.len()).any(|column| field_hides_rows(record, column, delimiter))
}

fn field_hides_rows(record: &Record<'_>, column: usize, delimiter: u8) -> bool {
    let is_line_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let field = record.fields[column];
    if !field.iter().any(is_line_end) {
        return false;
    }
    let lines = field.split(is_line_end).filter(|line| !line.trim_ascii().is_empty());
    let lines: Vec<Vec<&[u8]>> =
        lines.map(|line| line.split(|&byte| byte == delimiter).collect()).collect();
    let [first, inner @ .., last] = &lines[..] else { return false };
    let column_count = record.fields.len();
    if first.len() != column_count - column || last.len() != column + 1 {
        return false;
    }
    let rows: Vec<_> = inner.iter().filter(|line| line.len() == column_count).collect();
    if column_count == 1 {
        return !rows.is_empty();
    }
    // Prose has a space after its commas, which this table's rows do not.
    let is_padded = |fields: &[&[u8]]| fields.iter().skip(1).any(|field| field.starts_with(b" "));
    let padded_count = lines.iter().filter(|line| is_padded(line)).count();
    let is_prose = 2 * padded_count >= lines.len() && !is_padded(&record.fields);

    // Where the record has a number, the hidden rows must mostly have one too.
    let (mut compared_count, mut number_count) = (0, 0);
    for index in
        (0..column_count).filter(|&index| index != column && is_number(record.fields[index]))
    {
        let edge_field = if index > column { first[index - column] } else { last[index] };
        for field in rows.iter().map(|row| row[index]).chain([edge_field]) {
            compared_count += usize::from(!learner::text::is_missing_numeric(&decode_field(field)));
            number_count += usize::from(is_number(field));
        }
    }
    let has_row_types = 2 * number_count >= compared_count;
    2 * rows.len() >= inner.len() && has_row_types && (!is_prose || number_count >= 3)
}

/// Also accepts dates, times and grouped numbers.
fn is_number(field: &[u8]) -> bool {
    let text = trim_field(field);
    text.iter().any(u8::is_ascii_digit)
        && text.iter().all(|byte| byte.is_ascii_digit() || b"+-.,:/eE".contains(byte))
}
