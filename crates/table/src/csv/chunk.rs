//! Parses a chunk of complete records into column-major slots.

use fearless_simd::prelude::*;
use simd::{detect_level, dispatch};

use crate::column::buffer::{ColumnBuffer, ParseMode};
use crate::csv::parse_field::{PARSE_FAILURE, parse_field, unpack_range};
use crate::csv::stray_quotes::hides_rows;
use crate::csv::tokenizer::{Record, decode_field, find_field_end, skip_line_end};

/// Invalid input, with its offset in the file.
#[derive(Debug)]
pub enum SyntaxError {
    InvalidUtf8 { offset: usize },
    UnterminatedQuote { offset: usize },
    StrayQuotes { offset: usize },
    RaggedRow { offset: usize, field_count: usize },
}

/// Complete records, and their slots once parsed. Its buffers are reused.
#[derive(Debug, Default)]
pub struct Chunk {
    pub offset: usize,
    pub text: Vec<u8>,
    pub row_count: usize,
    /// The rows in which every field is empty, in order.
    pub blank_rows: Vec<usize>,
    /// The results of [`parse_field`], column by column.
    slots: Vec<u64>,
    stride: usize,
}

impl Chunk {
    /// Parses the fields that have a mode. `modes` has an entry for every field of a row.
    pub fn parse(&mut self, modes: &[Option<ParseMode>], delimiter: u8) -> Result<(), SyntaxError> {
        let valid_length = encoding_rs::Encoding::utf8_valid_up_to(&self.text);
        if valid_length < self.text.len() {
            return Err(SyntaxError::InvalidUtf8 { offset: self.offset + valid_length });
        }
        dispatch!(detect_level(), simd => self.parse_records(simd, modes, delimiter))
    }

    #[inline(always)]
    fn parse_records<S: Simd>(
        &mut self,
        simd: S,
        modes: &[Option<ParseMode>],
        delimiter: u8,
    ) -> Result<(), SyntaxError> {
        let text = &self.text[..];
        let line_end_bytes = count_line_end_bytes(simd, text);
        // An odd stride keeps the columns from competing for the same cache sets.
        self.stride = (line_end_bytes.min(text.len() / modes.len()) + 1) | 1;
        self.slots.resize(self.stride * modes.iter().flatten().count(), 0);
        self.blank_rows.clear();
        self.row_count = 0;

        let (mut start, mut terminator_bytes) = (0, 0);
        while start < text.len() {
            let offset = self.offset + start;
            let parse_record = || {
                Record::parse(text, start, delimiter)
                    .map_err(|_| SyntaxError::UnterminatedQuote { offset })
            };
            let is_filler = |byte: u8| byte == delimiter || matches!(byte, b' ' | b'\t' | b'"');
            if matches!(
                text[start..].iter().find(|&&byte| !is_filler(byte)),
                None | Some(b'\n' | b'\r')
            ) {
                let record = parse_record()?;
                if !record.is_row(modes.len()) {
                    terminator_bytes += measure_terminator(&text[start..record.next_start]);
                    start = record.next_start;
                    continue;
                }
                self.blank_rows.extend((record.count_filled() == 0).then_some(self.row_count));
            }
            let slots = self.slots.get_mut(self.row_count..).unwrap_or_default();
            let Some(end) = parse_row(simd, text, start, modes, delimiter, slots, self.stride)
            else {
                let ragged =
                    SyntaxError::RaggedRow { offset, field_count: parse_record()?.fields.len() };
                return self.check_quotes(start, delimiter).and(Err(ragged));
            };
            start = skip_line_end(text, end);
            terminator_bytes += start - end;
            self.row_count += 1;
        }
        // Any other line end is inside quotes.
        if terminator_bytes < line_end_bytes {
            self.check_quotes(text.len(), delimiter)
        } else {
            Ok(())
        }
    }

    /// Rejects stray quotes in the records before `end`.
    #[cold]
    fn check_quotes(&self, end: usize, delimiter: u8) -> Result<(), SyntaxError> {
        match Record::parse_all(&self.text[..end], 0, delimiter)
            .find(|record| hides_rows(record, delimiter))
        {
            Some(record) => Err(SyntaxError::StrayQuotes { offset: self.offset + record.start }),
            None => Ok(()),
        }
    }

    /// Appends to `buffer` the column at `index` among the parsed columns.
    pub fn append_column(&self, index: usize, buffer: &mut ColumnBuffer) {
        let slots = &self.slots[index * self.stride..][..self.row_count];
        let ranges = slots.iter().copied().map(unpack_range);
        match buffer {
            ColumnBuffer::Numeric(_) if slots.contains(&PARSE_FAILURE) => {
                *buffer = ColumnBuffer::ParseFailed
            }
            ColumnBuffer::Numeric(values) => {
                values.extend(slots.iter().copied().map(f64::from_bits))
            }
            ColumnBuffer::ParseFailed => {}
            ColumnBuffer::Dictionary(column) => column.extend(&self.text, ranges, decode_field),
            ColumnBuffer::Hashes(hashes) => hashes.extend(slots),
            ColumnBuffer::Raw(column) => {
                ranges.for_each(|range| column.push(&decode_field(&self.text[range])))
            }
        }
    }
}

/// The number of CR and LF bytes in `text`.
#[inline(always)]
fn count_line_end_bytes<S: Simd>(simd: S, text: &[u8]) -> usize {
    let vectors = text.chunks_exact(S::u8s::LEN);
    let mut count = vectors.remainder().iter().filter(|byte| matches!(byte, b'\n' | b'\r')).count();
    for bytes in vectors {
        let bytes = S::u8s::from_slice(simd, bytes);
        count += (bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r')).to_bitmask().count_ones() as usize;
    }
    count
}

fn measure_terminator(record: &[u8]) -> usize {
    record.iter().rev().take_while(|byte| matches!(byte, b'\n' | b'\r')).count()
}

/// Writes a row's slots `stride` apart, and returns the offset of its line end, or `None` if it is invalid.
#[inline(always)]
fn parse_row<S: Simd>(
    simd: S,
    text: &[u8],
    mut offset: usize,
    modes: &[Option<ParseMode>],
    delimiter: u8,
    slots: &mut [u64],
    stride: usize,
) -> Option<usize> {
    let mut slot_index = 0;
    for (column_index, mode) in modes.iter().enumerate() {
        if column_index > 0 {
            (text.get(offset) == Some(&delimiter)).then(|| offset += 1)?;
        }
        if let Some(mode) = mode {
            (slots[slot_index], offset) = parse_field(simd, text, offset, mode, delimiter).ok()?;
            slot_index += stride;
        } else {
            offset = find_field_end(text, offset, delimiter).ok()?;
        }
    }
    (text.get(offset) != Some(&delimiter)).then_some(offset)
}
