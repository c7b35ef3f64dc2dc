//! Parsing and formatting of dates as days since 1970-01-01.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use serde::{Deserialize, Serialize};

use crate::schema::text::is_missing_numeric;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const SECONDS_PER_DAY: f64 = 86_400.0;

/// The start of the POSIX window for two-digit years.
pub(crate) const DEFAULT_FIRST_YEAR: i16 = 1969;

/// Patterns that have the same meaning under every [`DateOrder`].
const UNAMBIGUOUS_PATTERNS: [&str; 9] = [
    "%Y/%m/%d",
    "%Y-%m-%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%B %d, %Y",
];
const TIME_PATTERNS: [&str; 4] = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p"];

/// The field order of dates such as `01/02/2024`. ISO 8601 and other unambiguous formats are parsed
/// under every order.
///
/// ```
/// use learner::DateOrder;
///
/// assert_eq!(DateOrder::YearFirst.parse_days("1970-01-02T12:00"), Some(1.5));
/// assert_eq!(DateOrder::DayFirst.parse_days("01/02/1970"), Some(31.0));
/// assert_eq!(DateOrder::MonthFirst.parse_days("01/02/1970"), Some(1.0));
/// assert_eq!(DateOrder::YearFirst.parse_days("01/02/1970"), None);
/// ```
// Model files number the variants by position, so new ones go last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    /// Only unambiguous formats, such as `2024-01-31`.
    YearFirst,
    /// `01/02/2024` is February 1.
    DayFirst,
    /// `01/02/2024` is January 2.
    MonthFirst,
    /// `24/01/02` is January 2, 2024.
    TwoDigitYearFirst,
}

/// The result of [`DateOrder::parse_date`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ParsedDate {
    /// Days since 1970-01-01. A time without an offset is UTC.
    pub days: f64,
    /// The year, with its century.
    pub year: i16,
    /// The month, from 1.
    pub month: i8,
    /// The day of the month, from 1.
    pub day: i8,
    /// Whether the text omits the century.
    pub has_two_digit_year: bool,
}

impl DateOrder {
    /// Parses days since 1970-01-01 with the default [`TextFormat`](crate::TextFormat). A missing
    /// value gives NaN.
    pub fn parse_days(self, text: &str) -> Option<f64> {
        let days = self.parse_date(text, DEFAULT_FIRST_YEAR).map(|date| date.days);
        days.or_else(|| is_missing_numeric(text).then_some(f64::NAN))
    }

    /// Parses a date with an optional time. A two-digit year is in the 100 years from `first_year`.
    pub fn parse_date(self, text: &str, first_year: i16) -> Option<ParsedDate> {
        let text = text.trim();
        parse_iso(text).or_else(|| self.parse_local(text, first_year))
    }

    /// Describes the accepted formats, for error messages.
    pub fn expected(self) -> &'static str {
        match self {
            Self::YearFirst => "a date such as 2024-01-31",
            Self::DayFirst => "a date such as 2024-01-31 or 31/01/2024",
            Self::MonthFirst => "a date such as 2024-01-31 or 01/31/2024",
            Self::TwoDigitYearFirst => "a date such as 2024-01-31 or 24/01/31",
        }
    }

    fn parse_local(self, text: &str, first_year: i16) -> Option<ParsedDate> {
        let (patterns, padded_patterns): (&[&str], &[&str]) = match self {
            Self::YearFirst => (&[], &[]),
            Self::DayFirst => (&["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"], &["%d-%m-%y", "%d.%m.%y"]),
            Self::MonthFirst => (&["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"], &["%m-%d-%y"]),
            Self::TwoDigitYearFirst => (&["%y/%m/%d"], &["%y-%m-%d", "%y.%m.%d"]),
        };
        // Unpadded, these patterns would also match version numbers such as 1.2.30.
        let is_padded = text.split(' ').next().is_some_and(|date| date.len() == "31.01.24".len());
        let padded_patterns = if is_padded { padded_patterns } else { &[] };
        patterns.iter().chain(&UNAMBIGUOUS_PATTERNS).chain(padded_patterns).find_map(|pattern| {
            let (mut fields, length) = BrokenDownTime::parse_prefix(pattern, text).ok()?;
            let has_two_digit_year = pattern.contains("%y");
            if has_two_digit_year {
                let offset = fields.year()?.checked_sub(first_year)?.rem_euclid(100);
                fields.set_year(first_year.checked_add(offset)).ok()?;
            }
            // `%Y` also matches one or two digits, which would make a date of version 1.2.3.
            let date = fields.to_date().ok().filter(|date| date.year() >= 1000)?;
            let time = parse_time(text.get(length..)?)?;
            Some(ParsedDate { has_two_digit_year, ..ParsedDate::new(date, time, 0) })
        })
    }
}

impl ParsedDate {
    fn new(date: Date, time: Time, offset_seconds: i32) -> Self {
        let local_seconds = date.to_datetime(time).duration_since(EPOCH).as_secs_f64();
        let days = (local_seconds - f64::from(offset_seconds)) / SECONDS_PER_DAY;
        let (year, month, day) = (date.year(), date.month(), date.day());
        Self { days, year, month, day, has_two_digit_year: false }
    }
}

/// Formats days since 1970-01-01 in ISO 8601, to the millisecond, unless they are out of range.
pub(crate) fn format_days(days: f64) -> Option<String> {
    let milliseconds = days.is_finite().then(|| (days * SECONDS_PER_DAY * 1e3).round())?;
    let datetime = EPOCH.checked_add(SignedDuration::from_millis(milliseconds as i64)).ok()?;
    Some(datetime.to_string().trim_end_matches("T00:00:00").to_owned())
}

fn parse_iso(text: &str) -> Option<ParsedDate> {
    // Without hyphens, a date is indistinguishable from a number.
    text.get(4..)?.strip_prefix('-')?;
    let pieces = Pieces::parse(text.strip_suffix(" UTC").unwrap_or(text)).ok()?;
    let offset = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
    Some(ParsedDate::new(pieces.date(), pieces.time().unwrap_or_default(), offset))
}

fn parse_time(suffix: &str) -> Option<Time> {
    if suffix.is_empty() {
        return Some(Time::midnight());
    }
    let text = suffix.strip_prefix(' ')?;
    TIME_PATTERNS.iter().find_map(|pattern| Time::strptime(pattern, text).ok())
}
