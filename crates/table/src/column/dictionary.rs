//! Dictionary-encoded text columns.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;
use learner::{Levels, TextFormat, text};
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use crate::column::format::ValueFormat;
use crate::column::row_mask::RowMask;

/// Converts a field as the file stores it to its text.
pub type DecodeFn = fn(&[u8]) -> Cow<'_, str>;

/// A column as a code for each row, so that each distinct field is decoded and parsed once.
#[derive(Debug, Default)]
pub struct DictionaryColumn {
    /// Fields of under 16 bytes, packed with their length so that comparison is one instruction.
    short_codes: HashMap<u128, u32>,
    long_codes: HashMap<Box<[u8]>, u32>,
    entries: Vec<DictionaryEntry>,
    codes: Vec<u32>,
}

/// One distinct field of a column.
#[derive(Debug)]
pub struct DictionaryEntry {
    pub text: String,
    pub row_count: usize,
}

impl DictionaryColumn {
    pub fn from_fields(fields: &mut dyn Iterator<Item = &[u8]>, decode: DecodeFn) -> Self {
        let mut column = Self::default();
        column.short_codes.reserve(fields.size_hint().1.unwrap_or(0));
        for field in fields {
            let code = column.find_or_insert(field, decode);
            column.entries[code as usize].row_count += 1;
            column.codes.push(code);
        }
        column
    }

    /// Appends the fields at `ranges` of `bytes`.
    pub fn extend(
        &mut self,
        bytes: &[u8],
        ranges: impl Iterator<Item = Range<usize>>,
        decode: DecodeFn,
    ) {
        let (first_row, mut codes) = (self.codes.len(), std::mem::take(&mut self.codes));
        codes.extend(ranges.map(|range| {
            let window = bytes.get(range.start..).and_then(<[u8]>::first_chunk);
            let code =
                window.and_then(|&window| self.short_codes.get(&pack_key(window, range.len())?));
            code.copied().unwrap_or_else(|| self.find_or_insert(&bytes[range], decode))
        }));
        codes[first_row..].iter().for_each(|&code| self.entries[code as usize].row_count += 1);
        self.codes = codes;
    }

    /// Reserves capacity for `row_count` more rows, if the memory is available.
    pub fn try_reserve(&mut self, row_count: usize) {
        _ = self.codes.try_reserve_exact(row_count);
    }

    /// The general lookup, kept out of the loop that finds known short fields.
    #[inline(never)]
    fn find_or_insert(&mut self, field: &[u8], decode: DecodeFn) -> u32 {
        let mut insert = || {
            self.entries.push(DictionaryEntry { text: decode(field).trim().into(), row_count: 0 });
            self.entries.len() as u32 - 1
        };
        let window = std::array::from_fn(|index| field.get(index).copied().unwrap_or(0));
        if let Some(key) = pack_key(window, field.len()) {
            return *self.short_codes.entry(key).or_insert_with(insert);
        }
        let code = self.long_codes.get(field).copied();
        code.unwrap_or_else(|| *self.long_codes.entry(field.into()).or_insert(insert()))
    }

    pub fn retain(&mut self, mask: &RowMask) {
        if mask.selected_count() < self.codes.len() {
            mask.apply(&mut self.codes);
            self.entries.iter_mut().for_each(|entry| entry.row_count = 0);
            self.codes.iter().for_each(|&code| self.entries[code as usize].row_count += 1);
        }
    }

    /// The entries that some row holds, in order of first appearance.
    pub fn entries(&self) -> impl Iterator<Item = &DictionaryEntry> + Clone {
        self.entries.iter().filter(|entry| entry.row_count > 0)
    }

    /// The entries that a numeric or date column must parse: all but missing values and booleans.
    pub fn collect_values(&self, format: &TextFormat) -> Vec<&DictionaryEntry> {
        self.entries().filter(|entry| format.parse_word(&entry.text).is_none()).collect()
    }

    /// The text of `row`.
    pub fn get(&self, row: usize) -> &str {
        &self.entries[self.codes[row] as usize].text
    }

    /// The first row that holds `text`, which must be an entry's.
    pub fn find_row(&self, text: &str) -> usize {
        (0..self.codes.len()).find(|&row| self.get(row) == text).unwrap_or(0)
    }

    /// A number for each row, with one call of `convert` for each entry.
    pub fn map(&self, convert: &mut dyn FnMut(&DictionaryEntry) -> f64) -> Vec<f64> {
        let convert =
            |entry: &DictionaryEntry| if entry.row_count > 0 { convert(entry) } else { f64::NAN };
        let values: Vec<f64> = self.entries.iter().map(convert).collect();
        self.codes.par_iter().with_min_len(1 << 16).map(|&code| values[code as usize]).collect()
    }

    /// Each row's value. Text that `format` cannot parse gives NaN.
    pub fn parse_values(&self, format: &ValueFormat) -> Vec<f64> {
        self.map(&mut |entry| format.parse(&entry.text).unwrap_or(f64::NAN))
    }

    /// The categories, in an order that does not depend on the row order, and each row's code.
    /// A category is named by its most frequent spelling.
    pub fn encode_categories(&self, is_missing: &dyn Fn(&str) -> bool) -> (Levels, Vec<f64>) {
        let rank = |entry: &DictionaryEntry| (Reverse(entry.row_count), entry.text.len());
        let mut representatives: HashMap<Cow<'_, str>, &DictionaryEntry> = HashMap::default();
        for entry in self.entries().filter(|entry| !is_missing(&entry.text)) {
            let best =
                representatives.entry(text::normalize_category(&entry.text)).or_insert(entry);
            if (rank(entry), &entry.text) < (rank(best), &best.text) {
                *best = entry;
            }
        }
        let names =
            sort_categories(representatives.into_values().map(|entry| &*entry.text).collect());
        let codes: HashMap<_, u32> =
            names.iter().map(|name| text::normalize_category(name)).zip(0..).collect();
        let values = self.map(&mut |entry| match is_missing(&entry.text) {
            true => f64::NAN,
            false => codes[&*text::normalize_category(&entry.text)].into(),
        });
        (Levels::new(names).expect("each category has one representative"), values)
    }

    /// The test for a missing category. By default, `NA` is a code among codes of two capitals.
    pub fn build_missing_test<'a>(
        &self,
        format: &'a TextFormat,
    ) -> impl Fn(&str) -> bool + use<'a> {
        let names = self.entries().map(|entry| &entry.text).filter(|name| !text::is_missing(name));
        let is_code =
            |name: &&String| name.len() == 2 && name.bytes().all(|byte| byte.is_ascii_uppercase());
        let is_na_code = format.missing_tokens.is_none()
            && 2 * names.clone().filter(is_code).count() > names.count();
        move |name| format.is_missing_category(name) && !(is_na_code && name == "NA")
    }
}

/// The total number of rows that hold `entries`.
pub fn count_rows(entries: &[&DictionaryEntry]) -> usize {
    entries.iter().map(|entry| entry.row_count).sum()
}

/// Sorts by value if all names are numbers, and otherwise by text.
fn sort_categories(mut names: Vec<&str>) -> Vec<&str> {
    names.sort_by_cached_key(|name| name.nfc().collect::<String>());
    let parse = |name: &str| name.replace(',', ".").parse::<f64>().ok();
    let numbers: Option<Vec<_>> = names.iter().map(|&name| Some((parse(name)?, name))).collect();
    let Some(mut numbers) = numbers else { return names };
    numbers.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    numbers.into_iter().map(|(_, name)| name).collect()
}

/// The first `length` bytes of `window`, with `length` in the last byte. `None` if `length` is over 15.
#[inline]
fn pack_key(window: [u8; 16], length: usize) -> Option<u128> {
    const MASKS: [u128; 16] = {
        let (mut masks, mut length) = ([0; 16], 1);
        while length < 16 {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    Some(u128::from_le_bytes(window) & MASKS.get(length)? | (length as u128) << 120)
}
