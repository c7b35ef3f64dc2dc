//! Writes CSV in which no text becomes a spreadsheet formula.
//!
//! ```
//! let mut file = Vec::new();
//! table::write::header(&mut file, ["name", "change"])?;
//! let escaped_count = table::write::rows(&mut file, 1, |_row, line| {
//!     line.text("=1+1").number(-0.5);
//! })?;
//! assert_eq!(file, b"name,change\n'=1+1,-0.5\n");
//! assert_eq!(escaped_count, 1);
//! # Ok::<(), std::io::Error>(())
//! ```

use std::borrow::Cow;
use std::io::{self, Write};

use learner::escape::is_nonprinting;
use rayon::prelude::*;

use crate::column::notation::Notation;

/// The characters that start a formula, with their full-width and small forms.
const FORMULA_PREFIXES: [char; 12] =
    ['=', '+', '-', '@', '＝', '＋', '－', '＠', '﹦', '﹢', '﹣', '﹫'];

/// A spreadsheet that splits on semicolons or tabs does not recognize a quote after a comma, so
/// each of these can start a cell even inside a quoted field.
const CELL_SEPARATORS: [char; 9] =
    [';', '\t', '\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];

/// The record being written. Each call appends a field.
#[derive(Debug, Default)]
pub struct RecordWriter {
    bytes: Vec<u8>,
    record_start: usize,
    escaped_count: usize,
}

impl RecordWriter {
    /// The shortest digits that parse to the same number. NaN is an empty field.
    pub fn number(&mut self, number: f64) -> &mut Self {
        if !number.is_nan() {
            self.bytes.extend(zmij::Buffer::new().format(number).as_bytes());
        }
        self.end_field()
    }

    /// A field for each number.
    pub fn numbers(&mut self, numbers: &[f64]) -> &mut Self {
        numbers.iter().fold(self, |line, &number| line.number(number))
    }

    /// Text, quoted if necessary, with an apostrophe wherever a formula could start.
    pub fn text(&mut self, text: &str) -> &mut Self {
        let escaped = escape_formulas(text);
        self.escaped_count += usize::from(escaped.len() != text.len());
        if escaped.bytes().any(|byte| b",;\t\"\r\n".contains(&byte)) {
            self.bytes.push(b'"');
            self.bytes.extend(escaped.replace('"', "\"\"").as_bytes());
            self.bytes.push(b'"');
        } else {
            self.bytes.extend(escaped.as_bytes());
        }
        self.end_field()
    }

    fn end_field(&mut self) -> &mut Self {
        self.bytes.push(b',');
        self
    }

    fn end_record(&mut self) {
        self.bytes.truncate(self.record_start.max(self.bytes.len().saturating_sub(1)));
        if self.bytes.len() == self.record_start {
            // Readers skip a blank line.
            self.bytes.extend(b"\"\"");
        }
        self.bytes.push(b'\n');
        self.record_start = self.bytes.len();
    }
}

/// Writes the column names, and returns how many of them got an apostrophe.
pub fn header(
    out: &mut dyn Write,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> io::Result<usize> {
    let mut line = RecordWriter::default();
    for name in names {
        line.text(name.as_ref());
    }
    line.end_record();
    out.write_all(&line.bytes).map(|()| line.escaped_count)
}

/// Writes `row_count` records in order, while `fill_record` formats them in parallel. Returns how
/// many fields got an apostrophe.
pub fn rows(
    out: &mut dyn Write,
    row_count: usize,
    fill_record: impl Fn(usize, &mut RecordWriter) + Sync,
) -> io::Result<usize> {
    const TASK_ROWS: usize = 512;
    const BATCH_ROWS: usize = 64 * TASK_ROWS;
    let append_record = |mut line: RecordWriter, row| {
        fill_record(row, &mut line);
        line.end_record();
        line
    };
    let mut escaped_count = 0;
    for start in (0..row_count).step_by(BATCH_ROWS) {
        let batch = (start..row_count.min(start + BATCH_ROWS)).into_par_iter();
        let chunks: Vec<RecordWriter> =
            batch.with_min_len(TASK_ROWS).fold(RecordWriter::default, append_record).collect();
        for chunk in chunks {
            out.write_all(&chunk.bytes)?;
            escaped_count += chunk.escaped_count;
        }
    }
    Ok(escaped_count)
}

fn escape_formulas(text: &str) -> Cow<'_, str> {
    if !text.contains(FORMULA_PREFIXES) {
        return text.into();
    }
    let mut escaped = String::from(if is_formula(text) { "'" } else { "" });
    for (index, segment) in text.split_inclusive(CELL_SEPARATORS).enumerate() {
        // Such a cell runs on into the next fields, so even a number or a lone sign is unsafe. Its
        // leading quotes are doubled in the file, and then parse as an empty string.
        let content = segment.trim_start_matches(|it| it == '"' || is_padding(it));
        if index > 0 && content.starts_with(FORMULA_PREFIXES) {
            escaped.push('\'');
        }
        escaped.push_str(segment);
    }
    escaped.into()
}

fn is_formula(field: &str) -> bool {
    let field = field.trim_matches(is_padding);
    let is_number = |notation: Notation| notation.read(field).is_some_and(f64::is_finite);
    field.strip_prefix(FORMULA_PREFIXES).is_some_and(|operand| !operand.is_empty())
        && !(is_number(Notation::Point) || is_number(Notation::Comma))
}

/// Whether a spreadsheet might strip this character from the start of a cell.
fn is_padding(character: char) -> bool {
    character.is_whitespace() || is_nonprinting(character)
}
