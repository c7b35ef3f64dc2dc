//! Inference of a file's decimal and thousands separators.
//!
//! `2.078` and `2,078` are each ambiguous. The file's convention gives a default decimal separator,
//! and the other character is a thousands separator only where the file proves it. New rows that lack
//! the proof are therefore rejected, and never parsed differently from the training rows.

use crate::column::dictionary::DictionaryEntry;
use crate::column::inference_error::InferenceError;
use crate::column::notation::{DecimalMark, Notation, may_separate_thousands};

/// What a file's format implies about its decimal separator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    /// Commas separate fields, so a decimal comma is unlikely.
    StrongPoint,
    /// Either is plausible, and the point is the default.
    WeakPoint,
    /// The decimal comma is the default.
    Comma,
}

/// A file's decimal separator, and the evidence for it.
#[derive(Debug, Clone, Copy)]
pub struct NumberLocale {
    convention: Convention,
    separator: DecimalMark,
    evidence: Evidence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Evidence {
    Convention,
    Values,
    User,
}

impl NumberLocale {
    /// Infers the locale from the sampled values of every column, unless the user gave the separator.
    pub fn new(
        convention: Convention,
        given: Option<DecimalMark>,
        samples: &[Vec<&DictionaryEntry>],
    ) -> Self {
        use DecimalMark::{Comma, Point};
        let has_points = || samples.iter().any(|values| proves_separator(values, Point));
        let has_commas = samples.iter().any(|values| {
            proves_separator(values, Comma)
                && (convention == Convention::Comma || is_unambiguous(values, Comma))
        });
        let (separator, evidence) = match given {
            Some(separator) => (separator, Evidence::User),
            None if has_commas && (convention != Convention::StrongPoint || !has_points()) => {
                (Comma, Evidence::Values)
            }
            None if has_points() => (Point, Evidence::Values),
            None if convention == Convention::Comma => (Comma, Evidence::Convention),
            None => (Point, Evidence::Convention),
        };
        Self { convention, separator, evidence }
    }

    /// The notation that a column has unless its own values show another.
    pub fn default_notation(self) -> Notation {
        self.separator.to_ungrouped()
    }

    /// The notation of a column's non-missing `values`. One that is not the default must be unambiguous.
    pub fn infer_notation(self, values: &[&DictionaryEntry]) -> Result<Notation, InferenceError> {
        let default = self.default_notation();
        let Some(first_unparsable) = find_unparsable(values, default) else { return Ok(default) };
        let (separator, opposite) = (self.separator, self.separator.to_opposite());
        let (grouped, opposite_grouped) =
            (Notation::Grouped(separator), Notation::Grouped(opposite));
        if self.evidence == Evidence::User {
            let reject = |value| Err(InferenceError::unparsable(value, default));
            return find_unparsable(values, grouped).map_or(Ok(grouped), reject);
        }
        let allows_comma = self.convention != Convention::StrongPoint;
        if (allows_comma || opposite == DecimalMark::Point)
            && is_unambiguous(values, opposite)
            && parses_all(values, opposite.to_ungrouped())
        {
            Ok(opposite.to_ungrouped())
        } else if self.accepts_grouping(values, separator, self.evidence == Evidence::Values) {
            Ok(grouped)
        } else if self.evidence == Evidence::Convention
            && allows_comma
            && proves_separator(values, opposite)
            && self.accepts_grouping(values, opposite, false)
        {
            Ok(opposite_grouped)
        } else if parses_all(values, grouped)
            || (parses_all(values, opposite_grouped)
                && !parses_all(values, opposite.to_ungrouped()))
        {
            Err(InferenceError::ambiguous_separator(first_unparsable))
        } else {
            Err(InferenceError::unparsable(first_unparsable, default))
        }
    }

    /// Whether `values` are grouped numbers with the decimal `separator`. A value with only the
    /// thousands separator needs both the convention and proof from the file or the column.
    fn accepts_grouping(
        self,
        values: &[&DictionaryEntry],
        separator: DecimalMark,
        is_proved_by_file: bool,
    ) -> bool {
        let is_ambiguous = |entry: &&DictionaryEntry| {
            entry.text.contains(separator.to_opposite().to_char())
                && !entry.text.contains(separator.to_char())
        };
        let is_conventional =
            (separator == DecimalMark::Comma) == (self.convention == Convention::Comma);
        parses_all(values, Notation::Grouped(separator))
            && (!values.iter().any(is_ambiguous)
                || (is_conventional && (is_proved_by_file || proves_separator(values, separator))))
    }
}

/// Whether `values` are several numbers with an unambiguous decimal point.
pub fn are_decimal_fractions(values: &[&DictionaryEntry]) -> bool {
    values.len() > 3
        && parses_all(values, Notation::Point)
        && is_unambiguous(values, DecimalMark::Point)
}

/// The first value that is not a number in `notation`.
pub fn find_unparsable<'a>(values: &[&'a DictionaryEntry], notation: Notation) -> Option<&'a str> {
    values.iter().map(|entry| entry.text.as_str()).find(|text| notation.read(text).is_none())
}

fn parses_all(values: &[&DictionaryEntry], notation: Notation) -> bool {
    find_unparsable(values, notation).is_none()
}

/// Whether `values` are numbers with the decimal `separator`, and not with the opposite one.
fn proves_separator(values: &[&DictionaryEntry], separator: DecimalMark) -> bool {
    parses_all(values, Notation::Grouped(separator))
        && !parses_all(values, Notation::Grouped(separator.to_opposite()))
}

/// Whether some value has `separator` where it cannot separate thousands.
fn is_unambiguous(values: &[&DictionaryEntry], separator: DecimalMark) -> bool {
    let separator = separator.to_char();
    values.iter().any(|entry| {
        entry.text.contains(separator) && !may_separate_thousands(&entry.text, separator)
    })
}
