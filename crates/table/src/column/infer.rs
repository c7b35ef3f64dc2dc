//! Infers a column's type from its distinct values.

use std::sync::Arc;

use learner::TextFormat;

use crate::column::dates::infer_date_format;
use crate::column::dictionary::{DictionaryColumn, DictionaryEntry, count_rows};
use crate::column::format::ValueFormat;
use crate::column::identifier::{find_merged_integers, is_nearly_unique};
use crate::column::inference_error::InferenceError;
use crate::column::locale::NumberLocale;
use crate::column::missing_words::is_missing_word;
use crate::column::notation::{Notation, is_formatted_number};

/// Up to this many repeated values, such as `1`, `2` and `3+`, are categories and not typos.
const MAX_MIXED_CATEGORIES: usize = 12;

/// A column with more distinct words than this is text, whatever the words are.
const MAX_MISSING_WORDS: usize = 16;

#[derive(Debug, Clone, PartialEq)]
pub enum InferredType {
    Empty,
    Numeric(ValueFormat),
    /// With the range of the two-digit years, if there are any.
    Date(ValueFormat, Option<[i16; 2]>),
    Categorical,
    /// A few categories, most of which are numbers, with one that is not.
    MixedCategorical(String),
    /// Repeated integers that `f64` merges, with one of them.
    LongCodes(String),
    /// Nearly every row has a distinct value.
    Identifier,
    Ambiguous(InferenceError),
}

/// Type inference for the columns of one table.
#[derive(Debug, Clone)]
pub struct TypeInferrer {
    pub locale: NumberLocale,
    /// The missing-value tokens that apply to every column.
    pub text_format: Arc<TextFormat>,
}

impl TypeInferrer {
    /// The format of a column of ordinary numbers.
    pub fn default_format(&self) -> ValueFormat {
        ValueFormat::new(self.locale.default_notation(), self.text_format.clone())
    }

    pub fn infer_type(&self, column: &DictionaryColumn) -> InferredType {
        let is_missing = column.build_missing_test(&self.text_format);
        if column.entries().all(|entry| is_missing(&entry.text)) {
            return InferredType::Empty;
        }
        let values = column.collect_values(&self.text_format);
        match self.infer_from_values(&values, self.text_format.clone()) {
            inferred @ (InferredType::Numeric(_)
            | InferredType::Date(..)
            | InferredType::MixedCategorical(_)) => inferred,
            inferred => self.infer_without_words(&values, &inferred).unwrap_or(inferred),
        }
    }

    /// The format of a column that must be numeric. Known missing-value words count as missing.
    pub fn infer_number_format(
        &self,
        column: &DictionaryColumn,
    ) -> Result<ValueFormat, InferenceError> {
        let infers_words = self.text_format.missing_tokens.is_none();
        let (words, numbers): (Vec<_>, Vec<_>) =
            (column.collect_values(&self.text_format).into_iter())
                .partition(|entry| infers_words && is_missing_word(&entry.text));
        Ok(ValueFormat::new(self.locale.infer_notation(&numbers)?, self.add_missing_words(&words)))
    }

    /// The type of a column whose few words stand for missing values, if that fits better than
    /// `with_words`. The fraction of rows that hold a known word does not matter.
    fn infer_without_words(
        &self,
        values: &[&DictionaryEntry],
        with_words: &InferredType,
    ) -> Option<InferredType> {
        let is_word = |entry: &&DictionaryEntry| match entry.text.contains(char::is_numeric) {
            true => entry.text.starts_with('#') && is_missing_word(&entry.text),
            false => Notation::Point.read(&entry.text).is_none(),
        };
        let (words, others): (Vec<_>, Vec<_>) = values.iter().copied().partition(is_word);
        if self.text_format.missing_tokens.is_some()
            || others.is_empty()
            || !(1..=MAX_MISSING_WORDS).contains(&words.len())
        {
            return None;
        }
        let has_many_values = others.len() > MAX_MIXED_CATEGORIES;
        let other_words: Vec<_> =
            words.iter().copied().filter(|entry| !is_missing_word(&entry.text)).collect();
        if let Some(first) = other_words.first() {
            // Any one word qualifies if it is too frequent to be a typo. Several are categories.
            let row_count = count_rows(&other_words);
            let is_one_word =
                other_words.iter().all(|entry| entry.text.eq_ignore_ascii_case(&first.text));
            if !(is_one_word
                && has_many_values
                && row_count >= 3
                && 20 * row_count >= count_rows(values))
            {
                return None;
            }
        }
        // A few repeated numbers beside a frequent word remain categories.
        let is_continuous =
            has_many_values || (others.len() > 2 && 2 * others.len() > count_rows(&others));
        let was_rejected = matches!(with_words, InferredType::Ambiguous(_));
        match self.infer_from_values(&others, self.add_missing_words(&words)) {
            inferred @ InferredType::Date(..) => Some(inferred),
            inferred @ InferredType::Numeric(_) if is_continuous || was_rejected => Some(inferred),
            inferred @ InferredType::Ambiguous(_)
                if was_rejected || (has_many_values && other_words.is_empty()) =>
            {
                Some(inferred)
            }
            inferred @ InferredType::LongCodes(_) => Some(inferred),
            _ => None,
        }
    }

    fn add_missing_words(&self, words: &[&DictionaryEntry]) -> Arc<TextFormat> {
        let mut format = TextFormat::clone(&self.text_format);
        let tokens = &mut format.inferred_missing_tokens;
        tokens.extend(words.iter().map(|entry| entry.text.to_ascii_lowercase()));
        tokens.sort_unstable();
        tokens.dedup();
        Arc::new(format)
    }

    fn infer_from_values(
        &self,
        values: &[&DictionaryEntry],
        mut text_format: Arc<TextFormat>,
    ) -> InferredType {
        if values.is_empty() {
            return InferredType::Categorical;
        }
        let row_count = count_rows(values);
        let error = match self.locale.infer_notation(values) {
            Ok(notation) => {
                return infer_from_numbers(values, ValueFormat::new(notation, text_format));
            }
            Err(error) if error.is_ambiguous_separator() => return InferredType::Ambiguous(error),
            Err(error) => error,
        };
        let is_number =
            |entry: &DictionaryEntry| self.locale.default_notation().read(&entry.text).is_some();
        let numbers =
            values.iter().filter(|entry| is_number(entry) || is_formatted_number(&entry.text));
        if 2 * numbers.map(|entry| entry.row_count).sum::<usize>() > row_count {
            // Several words, as among playing cards, are not typos either.
            let word_count =
                values.iter().filter(|entry| !entry.text.contains(char::is_numeric)).count();
            let are_few = values.len() <= MAX_MIXED_CATEGORIES
                || (word_count >= 3 && 5 * word_count >= values.len());
            return match are_few
                && values.iter().all(|entry| entry.row_count > 1 || is_number(entry))
            {
                true => InferredType::MixedCategorical(error.value),
                false => InferredType::Ambiguous(error),
            };
        }
        match infer_date_format(values) {
            Some(Ok(dates)) => {
                Arc::make_mut(&mut text_format).first_year = dates.first_year;
                InferredType::Date(
                    ValueFormat::new(Notation::Date(dates.order), text_format),
                    dates.two_digit_years,
                )
            }
            Some(Err(error)) => InferredType::Ambiguous(error),
            None if is_nearly_unique(values.len(), row_count) => InferredType::Identifier,
            None => InferredType::Categorical,
        }
    }
}

fn infer_from_numbers(values: &[&DictionaryEntry], format: ValueFormat) -> InferredType {
    let merged = find_merged_integers(values);
    match merged.first() {
        None => InferredType::Numeric(format),
        Some(&example) if !is_nearly_unique(values.len(), count_rows(values)) => {
            InferredType::LongCodes(example.to_owned())
        }
        // A few collisions among distinct values, as of nanosecond timestamps, lose little.
        Some(_) if 10 * merged.len() < values.len() => InferredType::Numeric(format),
        Some(_) => InferredType::Identifier,
    }
}
