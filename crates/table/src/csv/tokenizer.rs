//! The CSV tokenizer, which finds the ends of fields and records.
//!
//! It accepts RFC 4180 with these extensions: any line end, spaces around a quoted field, and a quote
//! inside an unquoted field, as in `5'10"`, which is an ordinary character.
//!
//! Unlike `csv-core`, it copies nothing, and lets the number parser find a field's end. On 500,000 rows
//! of 21 short decimals, the whole read takes 0.30 s of CPU time on one thread, while `csv-core` and
//! `fast_float2` take 0.48 s only to split and parse.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2, memrchr_iter, memrchr2};

/// This also keeps offsets in a chunk within 32 bits.
pub const MAX_RECORD_BYTES: usize = 1 << 28;
pub const UNTERMINATED_QUOTE: &str = "a quote is opened and not closed";
pub const RECORD_TOO_LONG: &str = "the row is longer than 256 MiB; check for an unclosed quote";

/// A record keeps at most one field more, so that a line of delimiters takes little memory.
pub const MAX_COLUMNS: usize = 1_000_000;

/// A 1 in every byte.
const ONES: u64 = u64::MAX / 255;

/// A quoted field that never ends, or ends in the middle of a field on a later line.
#[derive(Debug, Clone, Copy)]
pub struct UnterminatedQuote;

/// The fields of one record, with their quotes and spaces.
#[derive(Debug)]
pub struct Record<'a> {
    pub start: usize,
    pub fields: Vec<&'a [u8]>,
    /// Where the next record starts.
    pub next_start: usize,
}

impl<'a> Record<'a> {
    pub fn parse(text: &'a [u8], start: usize, delimiter: u8) -> Result<Self, UnterminatedQuote> {
        let (mut fields, mut offset) = (Vec::new(), start);
        loop {
            let end = find_field_end(text, offset, delimiter)?;
            if fields.len() <= MAX_COLUMNS {
                fields.push(&text[offset..end]);
            }
            if text.get(end) != Some(&delimiter) {
                return Ok(Self { start, fields, next_start: skip_line_end(text, end) });
            }
            offset = end + 1;
        }
    }

    /// The records up to the end of the text or the first open quote.
    pub fn parse_all(
        text: &'a [u8],
        mut start: usize,
        delimiter: u8,
    ) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let record = Self::parse(text, start, delimiter).ok().filter(|_| start < text.len())?;
            start = record.next_start;
            Some(record)
        })
    }

    /// The number of non-blank fields.
    pub fn count_filled(&self) -> usize {
        self.fields.iter().filter(|field| !is_blank(field)).count()
    }

    /// A blank line is not a row, but every field of a row may be empty.
    pub fn is_row(&self, column_count: usize) -> bool {
        self.fields.len() == column_count
            || self.fields.len() > MAX_COLUMNS
            || self.count_filled() > 0
    }
}

/// The offset of the delimiter or line end after the field that begins at `start`.
#[inline(always)]
pub fn find_field_end(
    text: &[u8],
    start: usize,
    delimiter: u8,
) -> Result<usize, UnterminatedQuote> {
    let first = start + text[start..].iter().take_while(|&&byte| byte == b' ').count();
    if text.get(first) != Some(&b'"') {
        return Ok(find_separator(text, first, delimiter));
    }
    let quoted_end = skip_quoted(text, first).ok_or(UnterminatedQuote)?;
    let end = find_separator(text, quoted_end, delimiter);
    // Two stray quotes would otherwise merge the rows between them.
    let has_stray_quotes = !text[quoted_end..end].trim_ascii().is_empty()
        && memchr2(b'\n', b'\r', &text[first..quoted_end]).is_some();
    if has_stray_quotes { Err(UnterminatedQuote) } else { Ok(end) }
}

#[inline]
pub fn skip_line_end(text: &[u8], end: usize) -> usize {
    if text[end..].starts_with(b"\r\n") { end + 2 } else { text.len().min(end + 1) }
}

/// The end of the last complete record in `text`, which may be truncated anywhere.
///
/// Only the last few quotes are visited, and a text without any costs one fast search.
pub fn find_last_record_end(text: &[u8], delimiter: u8) -> Option<usize> {
    // A line feed may follow in the next read.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    let opens_field = |quote: usize| {
        let before = text[..quote].iter().rfind(|&&byte| byte != b' ');
        before.is_none_or(|&byte| is_separator(byte, delimiter))
    };
    let line_end = memrchr2(b'\n', b'\r', text)?;
    // An unpaired quote that can't open a field closes one or is a plain character. Either way, what
    // follows it is outside quotes, so nothing before it matters.
    let ends_quoting =
        |&quote: &usize| !opens_field(quote) && text[quote - 1] != b'"' && text[quote + 1] != b'"';
    let start =
        memrchr_iter(b'"', &text[..line_end]).find(ends_quoting).map_or(0, |quote| quote + 1);
    let (mut is_quoted, mut closing_quote) = (false, None);
    for quote in memchr_iter(b'"', &text[start..line_end]).map(|quote| start + quote) {
        if is_quoted {
            (is_quoted, closing_quote) = (false, Some(quote));
        } else {
            is_quoted = closing_quote.is_some_and(|closing_quote| closing_quote + 1 == quote)
                || opens_field(quote);
        }
    }
    if !is_quoted {
        return Some(line_end + 1);
    }
    // That line end is within a field, so only a full parse finds the start of its record.
    Record::parse_all(&text[..line_end], 0, delimiter).last().map(|record| record.next_start)
}

/// A field's text, without its quotes and the surrounding whitespace.
pub fn decode_field(field: &[u8]) -> Cow<'_, str> {
    let field = field.trim_ascii();
    match strip_quotes(field) {
        Some(inner) if memchr(b'"', inner).is_some() => {
            String::from_utf8_lossy(inner.trim_ascii()).replace("\"\"", "\"").into()
        }
        inner => String::from_utf8_lossy(inner.unwrap_or(field).trim_ascii()),
    }
}

/// Like [`decode_field`], but leaves escaped quotes as they are.
#[inline]
pub fn trim_field(field: &[u8]) -> &[u8] {
    let field = field.trim_ascii();
    strip_quotes(field).map_or(field, <[u8]>::trim_ascii)
}

pub fn is_blank(field: &[u8]) -> bool {
    trim_field(field).is_empty()
}

#[inline]
pub fn is_separator(byte: u8, delimiter: u8) -> bool {
    byte == delimiter || byte == b'\n' || byte == b'\r'
}

#[inline]
fn strip_quotes(field: &[u8]) -> Option<&[u8]> {
    field.strip_prefix(b"\"")?.strip_suffix(b"\"")
}

#[inline]
fn skip_quoted(text: &[u8], mut open: usize) -> Option<usize> {
    loop {
        let quoted_end = find_any_byte(text, open + 1, [b'"']) + 1;
        if text.get(quoted_end) != Some(&b'"') {
            return (quoted_end <= text.len()).then_some(quoted_end);
        }
        open = quoted_end;
    }
}

#[inline]
fn find_separator(text: &[u8], offset: usize, delimiter: u8) -> usize {
    find_any_byte(text, offset, [delimiter, b'\n', b'\r'])
}

/// The offset of the next of these bytes, or else the text's length. Most fields are too short to
/// amortize a call to `memchr`.
#[inline]
fn find_any_byte<const N: usize>(text: &[u8], mut offset: usize, bytes: [u8; N]) -> usize {
    while let Some(&word) = text[offset..].first_chunk() {
        match find_in_word(u64::from_le_bytes(word), bytes) {
            8 => offset += 8,
            index => return offset + index,
        }
    }
    offset + text[offset..].iter().take_while(|byte| !bytes.contains(byte)).count()
}

/// The index of the word's lowest byte that is one of these, or else 8.
#[inline]
fn find_in_word<const N: usize>(word: u64, bytes: [u8; N]) -> usize {
    // A zero byte borrows, which flags it. That may also flag higher bytes, but never a lower one.
    let flag = |flags, byte: u8| {
        let difference = word ^ (ONES * u64::from(byte));
        flags | difference.wrapping_sub(ONES) & !difference
    };
    (bytes.into_iter().fold(0, flag) & (ONES << 7)).trailing_zeros() as usize / 8
}
