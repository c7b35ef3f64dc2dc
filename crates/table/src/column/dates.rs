//! Inference of a date column's field order and century. Neither depends on the current date.

use std::collections::BTreeSet;

use learner::{DateOrder, ParsedDate, TextFormat};
use rayon::prelude::*;

use crate::column::dictionary::{DictionaryEntry, count_rows};
use crate::column::inference_error::InferenceError;
use crate::column::notation::Notation;

/// Two-digit years get the century that moves the middle of their range closest to this year.
const REFERENCE_YEAR: i16 = 1990;

/// Where gaps between two-digit years tie, the range starts as close as possible to this year.
const PREFERRED_START: i16 = 25;

/// The inferred format of a date column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DateFormat {
    pub order: DateOrder,
    /// As in [`TextFormat::first_year`].
    pub first_year: i16,
    /// The earliest and the latest of the two-digit years, if there are any.
    pub two_digit_years: Option<[i16; 2]>,
}

/// A column's values as parsed under one order.
struct Candidate {
    order: DateOrder,
    dates: Vec<Option<ParsedDate>>,
    row_count: usize,
}

impl Candidate {
    fn new(values: &[&DictionaryEntry], order: DateOrder) -> Self {
        let parse = |entry: &&DictionaryEntry| {
            may_be_date(&entry.text)
                .then(|| order.parse_date(&entry.text, TextFormat::DEFAULT.first_year))?
        };
        let dates: Vec<_> = values.par_iter().with_min_len(1 << 10).map(parse).collect();
        let parsed = values.iter().zip(&dates).filter(|(_, date)| date.is_some());
        Self { order, row_count: parsed.map(|(entry, _)| entry.row_count).sum(), dates }
    }

    fn find_unparsable<'a>(&self, values: &[&'a DictionaryEntry]) -> Option<&'a str> {
        self.dates.iter().position(Option::is_none).map(|index| values[index].text.as_str())
    }

    fn collect_field(&self, get_field: fn(&ParsedDate) -> i16) -> BTreeSet<i16> {
        let mut field = BTreeSet::new();
        field.extend(
            self.dates.iter().flatten().filter(|date| date.has_two_digit_year).map(get_field),
        );
        field
    }

    fn to_format(&self) -> DateFormat {
        let full_years = self.dates.iter().flatten().filter(|date| !date.has_two_digit_year);
        let full_range =
            full_years.map(|date| [date.year; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let reference_year = full_range.map_or(REFERENCE_YEAR, |[min, max]| min.midpoint(max));
        let years = Vec::from_iter(self.collect_field(|date| date.year % 100));
        let two_digit_years = assign_century(&years, reference_year);
        let first_year =
            two_digit_years.or(full_range).map_or(TextFormat::DEFAULT.first_year, center_window);
        DateFormat { order: self.order, first_year, two_digit_years }
    }
}

/// The format of a column's non-missing `values`, or `None` unless most of its rows are dates.
pub fn infer_date_format(
    values: &[&DictionaryEntry],
) -> Option<Result<DateFormat, InferenceError>> {
    let row_count = count_rows(values);
    let unambiguous = Candidate::new(values, DateOrder::YearFirst);
    let Some(example) = unambiguous.find_unparsable(values) else {
        return Some(Ok(unambiguous.to_format()));
    };
    let [day, month, year] =
        [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::TwoDigitYearFirst]
            .map(|order| Candidate::new(values, order));
    let year_last = if day.row_count >= month.row_count { &day } else { &month };
    if 2 * year_last.row_count.max(year.row_count) <= row_count {
        return None;
    }
    // One invalid date must not flip the order, so the field values decide whenever both nearly fit.
    let nearly_fits = |candidate: &Candidate| 10 * candidate.row_count >= 9 * row_count;
    let is_contested =
        nearly_fits(&day) && nearly_fits(&year) && year.row_count > unambiguous.row_count;
    let is_year_first = match is_contested {
        true => starts_with_year(&year, nearly_fits(&month)),
        false => Some(year.row_count > year_last.row_count),
    };
    let is_tied = |other: &Candidate| other.row_count == year_last.row_count;
    let best = match is_year_first {
        None if is_tied(&year) && day.row_count != month.row_count => {
            return Some(Err(InferenceError::new(
                example,
                "may have its day or its year first, unlike 2024-01-31",
            )));
        }
        Some(true) => &year,
        None if year.row_count > year_last.row_count => &year,
        _ => year_last,
    };
    Some(match best.find_unparsable(values) {
        Some(value) => Err(InferenceError::unparsable(value, Notation::Date(best.order))),
        None if best.order != year.order && day.row_count == month.row_count => Err(
            InferenceError::new(example, "may have its day or its month first, unlike 2024-01-31"),
        ),
        None => Ok(best.to_format()),
    })
}

/// Chooses between `yy/mm/dd` and `dd/mm/yy` by which outer field is distributed like days of a month.
fn starts_with_year(year_first: &Candidate, may_start_with_month: bool) -> Option<bool> {
    let first = year_first.collect_field(|date| date.year % 100);
    let month_count = year_first.collect_field(|date| date.month.into()).len();
    let last = year_first.collect_field(|date| date.day.into());
    let get_bounds = |field: &BTreeSet<i16>| Some((*field.first()?, *field.last()?));
    let (first_bounds, last_bounds) = (get_bounds(&first)?, get_bounds(&last)?);
    let spans_month = |(min, max)| min <= 7 && max >= 28;
    // Monthly data fall on the first, the middle or the last day.
    let is_monthly =
        |(min, max)| max == 1 || (month_count >= 4 && (min >= 28 || (min, max) == (15, 15)));
    match (spans_month(first_bounds), spans_month(last_bounds)) {
        (true, true) => None,
        (true, false) => Some(false),
        (false, true) if first_bounds.1 == 1 || (may_start_with_month && month_count == 1) => None,
        (false, true) => Some(true),
        _ if is_monthly(first_bounds) && !is_monthly(last_bounds) => Some(false),
        _ if is_monthly(last_bounds) && !is_monthly(first_bounds) => {
            (!may_start_with_month && month_count >= 4).then_some(true)
        }
        _ => (last_bounds.1 - last_bounds.0 <= first_bounds.1 - first_bounds.0).then_some(false),
    }
}

/// The earliest and the latest full year of the sorted two-digit `years`. The range starts after the
/// widest gap in the cycle of 100 years, which keeps the dates together.
fn assign_century(years: &[i16], reference_year: i16) -> Option<[i16; 2]> {
    let previous_years = years.last().into_iter().chain(years);
    let gaps = years
        .iter()
        .zip(previous_years)
        .map(|(&year, &previous)| ((year - previous - 1).rem_euclid(100) + 1, year));
    let widest = gaps.clone().max_by_key(|&(gap, year)| (gap, -(year - PREFERRED_START).abs()))?;
    // A nearly as wide gap at the POSIX pivot wins, as for recent dates with a placeholder of 1970.
    let at_pivot = gaps.clone().find(|&(_, year)| year >= TextFormat::DEFAULT.first_year % 100);
    let (gap, start) =
        at_pivot.filter(|&(gap, _)| gap >= 20 && 4 * gap >= 3 * widest.0).unwrap_or(widest);
    let span = 100 - gap;
    let earliest = start + 100 * (reference_year + 49 - start - span / 2).div_euclid(100);
    Some([earliest, earliest + span])
}

/// The first of the 100 years that are centred on a range. For a longer range, they are its last.
pub fn center_window([earliest, latest]: [i16; 2]) -> i16 {
    let span = (latest - earliest).min(99);
    latest - span - (99 - span) / 2
}

/// Whether `range` is the one that inference assigns to a column with just these two-digit years.
pub fn is_inferred_century(range: [i16; 2]) -> bool {
    let years = BTreeSet::from(range.map(|year| year.rem_euclid(100)));
    assign_century(&Vec::from_iter(years), REFERENCE_YEAR) == Some(range)
}

/// The years of the earliest and the latest of `days`, which can be off by one around New Year.
pub fn estimate_year_range(days: &[f64]) -> [i16; 2] {
    let bounds = [f64::min, f64::max].map(|select| days.iter().copied().fold(f64::NAN, select));
    bounds.map(|days| (1970.0 + (days + 1.0) / 365.2425) as i16)
}

/// A cheap test that spares most text the date patterns.
fn may_be_date(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    text.starts_with(is_digit) || text.contains(", ") && text.contains(is_digit)
}
