//! Finds the delimiter and the header among a file's first lines.

use std::cmp::Reverse;
use std::io::{BufRead, BufReader, Read};

use foldhash::HashSet;
use memchr::{memchr_iter, memchr2_iter};

use crate::csv::bytes::CsvSource;
use crate::csv::tokenizer::{
    MAX_COLUMNS, MAX_RECORD_BYTES, RECORD_TOO_LONG, Record, UNTERMINATED_QUOTE, decode_field,
    is_blank,
};
use crate::error::Result;
use crate::source::normalize_name;

const DELIMITERS: [u8; 4] = *b",;\t|";

/// The header must be among this many records that are not blank.
const HEADER_SEARCH_RECORDS: usize = 40;

const MAX_ROWS: usize = 1_000_000_000;

#[derive(Debug)]
pub struct CsvDialect {
    pub delimiter: u8,
    /// One for each field of a row. It is empty where the header gives none.
    pub names: Vec<String>,
    pub header_start: usize,
    pub rows_start: usize,
    /// The number of non-blank records above the header.
    pub skipped_line_count: usize,
    /// The first few rows.
    pub sample: Vec<u8>,
    /// Whether the prefix from which the dialect was detected is ASCII.
    pub is_ascii: bool,
}

impl CsvDialect {
    /// The header is the record that has the most of the `expected` names.
    pub fn detect(source: &CsvSource, expected: &[&str]) -> Result<Self> {
        let (prefix, is_complete) = read_prefix(source)?;
        // The prefix can end in the middle of a character.
        if let Err(error) = str::from_utf8(&prefix)
            && (is_complete || error.error_len().is_some())
            && source.encoding_warning().is_none()
        {
            source.transcode(None, error.valid_up_to())?;
            return Self::detect(source, expected);
        }
        let start = if prefix.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let expected: HashSet<String> = expected.iter().map(|name| normalize_name(name)).collect();
        let records = |delimiter| {
            let complete = Record::parse_all(&prefix, start, delimiter).filter(|record| {
                (is_complete || record.next_start < prefix.len()) && record.count_filled() > 0
            });
            complete.take(HEADER_SEARCH_RECORDS).collect::<Vec<_>>()
        };
        let occurs = |&delimiter: &u8| delimiter == b',' || prefix.contains(&delimiter);
        let candidates = DELIMITERS.into_iter().filter(occurs).filter_map(|delimiter| {
            let records = records(delimiter);
            Some((find_best_header(&records, &expected)?, delimiter, records))
        });
        let Some((score, delimiter, records)) = candidates.rev().max_by_key(|(score, ..)| *score)
        else {
            return Err(match Record::parse(&prefix, start, b',') {
                Ok(_) => source.error("the file is empty"),
                Err(_) => source.error_at(start, UNTERMINATED_QUOTE),
            });
        };
        let (header, rows) = (&records[score.index.0], &records[score.index.0 + 1..]);
        let sample = Record::parse_all(&prefix, header.next_start, delimiter)
            .map(|record| record.next_start);
        let sample_end = sample.take_while(|&next| is_complete || next < prefix.len()).last();
        if header.fields.len() > MAX_COLUMNS {
            return Err(source.error(format!("it has over {MAX_COLUMNS} columns")));
        }
        check_row_count(source, &prefix)?;
        Ok(Self {
            delimiter,
            names: align_names(header, rows),
            header_start: header.start,
            rows_start: header.next_start,
            is_ascii: prefix.is_ascii(),
            skipped_line_count: score.index.0,
            sample: prefix[header.next_start..sample_end.unwrap_or(header.next_start)].to_vec(),
        })
    }
}

/// The start of the file, long enough for a header and some rows, and whether that is all of it.
fn read_prefix(source: &CsvSource) -> Result<(Vec<u8>, bool)> {
    let (mut reader, length) = source.open_reader(0)?;
    let mut prefix = Vec::new();
    loop {
        let requested_bytes = prefix.len().clamp(1 << 16, MAX_RECORD_BYTES / 4) as u64;
        let read = (&mut reader).take(requested_bytes).read_to_end(&mut prefix);
        let is_complete = read.map_err(|error| source.error(error))? == 0 || prefix.len() >= length;
        if prefix[..prefix.len().min(16)].iter().any(|&byte| byte < b'\t') {
            return Err(source.error("this is not plain text; save or unpack it as a CSV file"));
        }
        let line_ends = memchr2_iter(b'\n', b'\r', &prefix)
            .filter(|&offset| !prefix[offset..].starts_with(b"\r\n"));
        let min_line_count = if prefix.len() < 1 << 19 { HEADER_SEARCH_RECORDS } else { 4 };
        let (mut line_count, mut max_line_bytes, mut start) = (0, 0, 0);
        for end in line_ends {
            (line_count, max_line_bytes, start) =
                (line_count + 1, max_line_bytes.max(end - start), end);
        }
        if max_line_bytes.max(prefix.len() - start) > MAX_RECORD_BYTES {
            return Err(source.error(RECORD_TOO_LONG));
        } else if is_complete || line_count > min_line_count {
            return Ok((prefix, is_complete));
        }
    }
}

/// Counts the lines without buffering them, if the prefix suggests that they exceed `MAX_ROWS`.
fn check_row_count(source: &CsvSource, prefix: &[u8]) -> Result<()> {
    let count = |text: &[u8]| b"\n\r".map(|end| memchr_iter(end, text).count()).into_iter().max();
    let (reader, length) = source.open_reader(0)?;
    if count(prefix).unwrap_or(0) as f64 * length as f64 / (prefix.len() as f64)
        < MAX_ROWS as f64 / 2.0
    {
        return Ok(());
    }
    let (mut reader, mut line_count) = (BufReader::with_capacity(1 << 18, reader), 0);
    while line_count <= MAX_ROWS + HEADER_SEARCH_RECORDS {
        let text = reader.fill_buf().map_err(|error| source.error(error))?;
        let (read @ 1.., Some(added_lines)) = (text.len(), count(text)) else { return Ok(()) };
        line_count += added_lines;
        reader.consume(read);
    }
    Err(source.error(format!("it has over {MAX_ROWS} rows")))
}

/// How likely a record is to be the header. Fields are compared in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HeaderScore {
    expected_name_count: usize,
    has_row_width: bool,
    is_mostly_filled: bool,
    row_width: usize,
    index: Reverse<usize>,
}

fn find_best_header(records: &[Record<'_>], expected: &HashSet<String>) -> Option<HeaderScore> {
    let widths = records.iter().map(|record| record.fields.len());
    let column_count = widths.clone().max_by_key(|&column_count| {
        widths.clone().filter(|&other| other == column_count).count()
    })?;
    // Normalization is slow, and never shrinks a name by this much.
    let max_name_bytes = 16 * expected.iter().map(String::len).max().unwrap_or(0);
    let (mut scores, mut full_record_count) = (Vec::new(), 0);
    for (index, record) in records.iter().enumerate() {
        let values = || record.fields.iter().map(|field| decode_field(field));
        let is_mostly_filled = record.count_filled() > column_count / 2;
        // Data start after the first one or two full records, and may hold a column's name as a value.
        if full_record_count > 1
            || full_record_count > 0 && values().any(|value| value.parse::<f64>().is_ok())
        {
            break;
        }
        full_record_count +=
            usize::from(is_mostly_filled && record.count_filled() >= column_count.min(3));
        let names = values().filter(|value| value.len() <= max_name_bytes);
        let names: HashSet<String> = names.map(|value| normalize_name(&value)).collect();
        scores.push(HeaderScore {
            expected_name_count: names.intersection(expected).count(),
            has_row_width: column_count > 1 && record.fields.len() + 1 >= column_count.max(3),
            is_mostly_filled,
            row_width: column_count,
            index: Reverse(index),
        });
    }
    scores
        .into_iter()
        .filter(|score| score.index.0 == 0 || !has_recurring_field(&records[score.index.0..]))
        .max()
}

/// Whether a field of the first record recurs in its column, as values do and names do not.
fn has_recurring_field(records: &[Record<'_>]) -> bool {
    records[1..].iter().any(|row| {
        let mut pairs = records[0].fields.iter().zip(&row.fields);
        pairs.any(|(name, value)| name == value && !is_blank(name))
    })
}

/// The header's names, aligned with the rows where one of the two has fields that the other lacks.
fn align_names(header: &Record<'_>, rows: &[Record<'_>]) -> Vec<String> {
    let mut names: Vec<String> =
        header.fields.iter().map(|field| decode_field(field).into()).collect();
    let Some(column_count) = rows.first().map(|row| row.fields.len()) else { return names };
    if rows.iter().any(|row| row.fields.len() != column_count) {
        return names;
    }
    let count = names.len();
    let has_blank_tail =
        |row: &Record<'_>| row.fields.iter().skip(count).all(|field| is_blank(field));
    let first_fields: HashSet<&[u8]> = rows.iter().map(|row| row.fields[0]).collect();
    if names.iter().skip(column_count).all(String::is_empty) && rows.iter().all(has_blank_tail) {
        names.resize(column_count, String::new());
    } else if column_count == count + 1
        && count > 1
        && rows.len() > 1
        && first_fields.len() == rows.len()
    {
        // R's `write.table` gives its row names no field in the header.
        let is_row_name = |(field, number): (&[u8], usize)| {
            field.starts_with(b"\"") || decode_field(field).parse() == Ok(number)
        };
        if rows.iter().map(|row| row.fields[0]).zip(1..).all(is_row_name) {
            names.insert(0, String::new());
        }
    }
    names
}
