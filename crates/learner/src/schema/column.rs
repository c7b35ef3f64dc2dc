//! The name and kind of one column.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::schema::date::{DateOrder, format_days};
use crate::schema::levels::Levels;
use crate::schema::text;
use crate::schema::text_format::TextFormat;

pub(super) static DEFAULT_TEXT_FORMAT: TextFormat = TextFormat::DEFAULT;

/// What the numbers in a column mean. In any column, NaN is a missing value.
// Model files number the variants by position, so new ones go last.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ColumnKind {
    /// Numbers.
    Numeric,
    /// The codes 0, 1, 2, … of unordered categories.
    Categorical(Levels),
    /// Days since 1970-01-01, with the field order of its text.
    Date(DateOrder),
}

/// One input of a model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Unique within a schema.
    pub name: String,
    /// What its numbers mean.
    pub kind: ColumnKind,
}

impl Column {
    /// The categories, if the column is categorical.
    #[inline]
    pub fn levels(&self) -> Option<&Levels> {
        match &self.kind {
            ColumnKind::Numeric | ColumnKind::Date(_) => None,
            ColumnKind::Categorical(categories) => Some(categories),
        }
    }

    /// [Parses](Self::parse_with_format) `text` with the default format. For a model's column,
    /// [`Schema::text_format`](crate::Schema::text_format) has the format that training used.
    pub fn parse_value(&self, text: &str) -> Result<Option<f64>> {
        self.parse_with_format(text, &DEFAULT_TEXT_FORMAT)
    }

    /// Parses `text` as a value of this column. An unknown category gives `None`.
    pub fn parse_with_format(&self, text: &str, format: &TextFormat) -> Result<Option<f64>> {
        let (value, allowed) = match &self.kind {
            ColumnKind::Numeric => (format.parse_number(text), "a number"),
            ColumnKind::Date(order) => (format.parse_days(*order, text), order.expected()),
            ColumnKind::Categorical(categories) => {
                if format.is_missing_category(text) {
                    // A default token can be a category, as `NA` is among country codes.
                    let code =
                        categories.code(text.trim()).filter(|_| format.missing_tokens.is_none());
                    return Ok(Some(code.map_or(f64::NAN, |code| code as f64)));
                }
                return Ok(categories.find(text).map(|code| code as f64));
            }
        };
        let name = format_args!("column {:?}", self.name);
        value.map(Some).ok_or_else(|| Error::invalid(name, format_args!("{text:?}"), allowed))
    }

    /// Formats `value` as a category name, a date or a number.
    pub fn format_value(&self, value: f64) -> String {
        let text = match &self.kind {
            ColumnKind::Numeric => None,
            ColumnKind::Date(_) => format_days(value),
            ColumnKind::Categorical(categories) => {
                categories.index_of_value(value).map(|code| categories.names()[code].to_string())
            }
        };
        text.unwrap_or_else(|| {
            // Hides the rounding error of thresholds such as 0.15000000000000002.
            let rounded = text::format_number(value, 12);
            let is_adjacent = |parsed: f64| (value.next_down()..=value.next_up()).contains(&parsed);
            if rounded.parse().is_ok_and(is_adjacent) {
                rounded
            } else {
                text::format_number(value, 17)
            }
        })
    }
}
