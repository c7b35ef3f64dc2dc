//! A CSV file whose dialect is known.

use std::sync::Arc;

use encoding_rs::UTF_8;
use learner::TextFormat;
use rayon::prelude::*;

use crate::column::buffer::ParseMode;
use crate::column::dictionary::DictionaryColumn;
use crate::column::infer::TypeInferrer;
use crate::column::locale::{Convention, NumberLocale, are_decimal_fractions};
use crate::csv::bytes::CsvSource;
use crate::csv::chunk::{Chunk, SyntaxError};
use crate::csv::chunk_reader::ChunkReader;
use crate::csv::dialect::CsvDialect;
use crate::csv::scan::{ScanError, scan_columns};
use crate::csv::tokenizer::{MAX_COLUMNS, Record, UNTERMINATED_QUOTE, decode_field};
use crate::error::{Error, Result};
use crate::message::format_count;
use crate::source::{Location, ScanResult, TableSource};
use crate::warning::Warning;

/// Large enough to amortize a task, and small enough that a chunk and its slots stay in cache.
const CHUNK_BYTES: usize = 1 << 17;

/// Chunks of a wide table grow to this many rows, so that appending copies whole cache lines.
const MIN_CHUNK_ROWS: usize = 8;

/// This many rows of decimal fractions are a sufficient sample of a column.
const FRACTION_SAMPLE_ROWS: usize = 8;

const STRAY_QUOTES: &str = "a quote that opens here and a quote on a later line enclose what look like \
    rows; remove them, or write each as two quotes inside a quoted field";

pub struct CsvReader<'a> {
    source: &'a CsvSource,
    dialect: CsvDialect,
    samples: Vec<DictionaryColumn>,
    inferrer: TypeInferrer,
}

impl<'a> CsvReader<'a> {
    /// The `expected_names` help to find the header.
    pub fn open(source: &'a CsvSource, expected_names: &[&str]) -> Result<Self> {
        let dialect = CsvDialect::detect(source, expected_names)?;
        let text_format = Arc::new(TextFormat::from_missing_tokens(source.missing_tokens.clone()));
        let records: Vec<_> = Record::parse_all(&dialect.sample, 0, dialect.delimiter).collect();
        let sample_column = |index| {
            let mut fields = records.iter().filter_map(|record| record.fields.get(index).copied());
            let first_rows = DictionaryColumn::from_fields(
                &mut fields.clone().take(FRACTION_SAMPLE_ROWS),
                decode_field,
            );
            match are_decimal_fractions(&first_rows.collect_values(&text_format)) {
                true => first_rows,
                false => DictionaryColumn::from_fields(&mut fields, decode_field),
            }
        };
        let samples: Vec<_> = (0..dialect.names.len()).into_par_iter().map(sample_column).collect();
        let convention = match dialect.delimiter {
            b',' => Convention::StrongPoint,
            b';' => Convention::Comma,
            _ => Convention::WeakPoint,
        };
        let values: Vec<_> =
            samples.iter().map(|sample| sample.collect_values(&text_format)).collect();
        let locale = NumberLocale::new(convention, source.decimal_mark, &values);
        Ok(Self { source, dialect, samples, inferrer: TypeInferrer { locale, text_format } })
    }

    /// A reader of the rows, and their size in bytes.
    fn open_chunks(&self) -> Result<(ChunkReader<'a>, usize)> {
        let CsvDialect { rows_start, delimiter, ref sample, .. } = self.dialect;
        let row_bytes =
            Record::parse_all(sample, 0, delimiter).next().map_or(0, |record| record.next_start);
        let (reader, total_bytes) = self.source.open_reader(rows_start)?;
        let chunk_bytes = CHUNK_BYTES.max(MIN_CHUNK_ROWS * row_bytes).min(total_bytes + 1);
        Ok((ChunkReader::new(reader, rows_start, delimiter, chunk_bytes), total_bytes))
    }

    fn describe_syntax_error(&self, error: SyntaxError) -> Error {
        match error {
            SyntaxError::InvalidUtf8 { offset } => {
                self.source.error_at(offset, "the text is not valid UTF-8")
            }
            SyntaxError::UnterminatedQuote { offset } => {
                self.source.error_at(offset, UNTERMINATED_QUOTE)
            }
            SyntaxError::StrayQuotes { offset } => self.source.error_at(offset, STRAY_QUOTES),
            SyntaxError::RaggedRow { offset, field_count } => {
                let names = &self.dialect.names;
                let found = format_count(field_count.min(MAX_COLUMNS), "field");
                let qualifier = if field_count > MAX_COLUMNS { "over " } else { "" };
                let problem =
                    format!("the row has {qualifier}{found}, but the header has {}", names.len());
                Error {
                    column: names.get(field_count).cloned(),
                    ..self.source.error_at(offset, problem)
                }
            }
        }
    }

    fn find_row_offset(&self, mut row: usize) -> Option<usize> {
        let (mut reader, mut chunk) = (self.open_chunks().ok()?.0, Chunk::default());
        while reader.read_chunk(&mut chunk).is_ok() && !chunk.text.is_empty() {
            let records = Record::parse_all(&chunk.text, 0, self.dialect.delimiter);
            for record in records.filter(|record| record.is_row(self.dialect.names.len())) {
                match row.checked_sub(1) {
                    Some(remaining) => row = remaining,
                    None => return Some(chunk.offset + record.start),
                }
            }
        }
        None
    }
}

impl TableSource for CsvReader<'_> {
    fn column_names(&self) -> &[String] {
        &self.dialect.names
    }

    fn sample(&self, column_index: usize) -> &DictionaryColumn {
        &self.samples[column_index]
    }

    fn inferrer(&self) -> &TypeInferrer {
        &self.inferrer
    }

    fn read_columns(&self, modes: &[Option<ParseMode>]) -> Result<ScanResult> {
        let (reader, total_bytes) = self.open_chunks()?;
        match scan_columns(reader, total_bytes, modes, self.dialect.delimiter) {
            Ok(result) => Ok(result),
            Err(ScanError::Syntax(SyntaxError::InvalidUtf8 { offset }))
                if self.source.encoding_warning().is_none() =>
            {
                // The dialect stays valid: its prefix is either ASCII, or evidence of UTF-8.
                self.source.transcode((!self.dialect.is_ascii).then_some(UTF_8), offset)?;
                self.read_columns(modes)
            }
            Err(ScanError::Syntax(error)) => Err(self.describe_syntax_error(error)),
            Err(ScanError::Io { offset, error }) => Err(self.source.error_at(offset, error)),
        }
    }

    fn locate(&self, location: Location, problem: String) -> Error {
        let offset = match location {
            Location::File => None,
            Location::Header => Some(self.dialect.header_start),
            Location::Row(row) => self.find_row_offset(row),
        };
        match offset {
            Some(offset) => self.source.error_at(offset, problem),
            None => self.source.error(problem),
        }
    }

    fn collect_warnings(&self) -> Vec<Warning> {
        let line_count = self.dialect.skipped_line_count;
        let skipped = (line_count > 0).then_some(Warning::SkippedLines { line_count });
        self.source.encoding_warning().cloned().into_iter().chain(skipped).collect()
    }
}
