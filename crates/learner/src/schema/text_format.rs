//! The parsing rules that training fixed for one column.

use serde::{Deserialize, Serialize};

use crate::schema::date::{DEFAULT_FIRST_YEAR, DateOrder};
use crate::schema::text;

/// How a column's text is parsed. A model stores it, so that new rows are read as in training.
///
/// ```
/// let format = learner::TextFormat::from_missing_tokens(Some(vec!["-999".into()]));
/// assert!(format.parse_number("-999.0").is_some_and(f64::is_nan));
/// assert_eq!(format.parse_number("NA"), None);
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TextFormat {
    /// Replaces the default missing-value tokens. An empty field is always missing.
    pub missing_tokens: Option<Vec<String>>,
    /// Further words that are missing values in this numeric or date column, in any case.
    pub inferred_missing_tokens: Vec<String>,
    /// A two-digit year is in the 100 years that start with this one.
    pub first_year: i16,
    /// Whether this numeric column held only 0 and 1, so that it also accepts `true`, `no` and the
    /// like.
    pub is_boolean: bool,
}

impl TextFormat {
    /// The format of a column for which none is stored.
    pub const DEFAULT: Self = Self {
        missing_tokens: None,
        inferred_missing_tokens: Vec::new(),
        first_year: DEFAULT_FIRST_YEAR,
        is_boolean: false,
    };

    /// The default format, with `missing_tokens` instead of the default tokens if it is given.
    pub fn from_missing_tokens(missing_tokens: Option<Vec<String>>) -> Self {
        Self { missing_tokens, ..Self::DEFAULT }
    }

    /// Whether `text` is a missing value in a categorical column.
    pub fn is_missing_category(&self, text: &str) -> bool {
        let Some(tokens) = &self.missing_tokens else { return text::is_missing(text) };
        let text = text.trim();
        text.is_empty() || tokens.iter().any(|token| token.trim() == text)
    }

    /// Whether `text` is a missing value in a numeric or date column.
    pub fn is_missing_numeric(&self, text: &str) -> bool {
        let text = text.trim();
        let mut tokens = self.missing_tokens.iter().flatten().chain(&self.inferred_missing_tokens);
        tokens.any(|token| token.trim().eq_ignore_ascii_case(text))
            || text.is_empty()
            || (self.missing_tokens.is_none() && text::is_missing_numeric(text))
    }

    /// NaN if `number` equals a numeric missing-value token such as `-999`, and otherwise `number`.
    pub fn mask_sentinel(&self, number: f64) -> f64 {
        let mut tokens = self.missing_tokens.iter().flatten();
        if tokens.any(|token| token.trim().parse() == Ok(number)) { f64::NAN } else { number }
    }

    /// Parses text that is not a number in a numeric column: a missing value, or a boolean.
    pub fn parse_word(&self, text: &str) -> Option<f64> {
        if self.is_missing_numeric(text) {
            return Some(f64::NAN);
        }
        self.is_boolean.then(|| text::parse_boolean(text)).flatten().map(f64::from)
    }

    /// Parses a number with a decimal point. A missing value gives NaN.
    pub fn parse_number(&self, text: &str) -> Option<f64> {
        let number = text.trim().parse().ok().map(|number| self.mask_sentinel(number));
        number.or_else(|| self.parse_word(text))
    }

    /// Parses a date as days since 1970-01-01. A missing value gives NaN.
    pub fn parse_days(&self, order: DateOrder, text: &str) -> Option<f64> {
        // A token can itself be a date, such as 9999-12-31.
        if self.is_missing_numeric(text) {
            return Some(f64::NAN);
        }
        order.parse_date(text, self.first_year).map(|date| date.days)
    }
}

impl Default for TextFormat {
    fn default() -> Self {
        Self::DEFAULT
    }
}
