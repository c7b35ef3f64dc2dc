//! The values that a [`Row`](crate::Row) accepts, and their encoding.

use crate::error::Result;
use crate::schema::definition::Schema;

/// A value for [`Row::set`](crate::Row::set): a number, a boolean, text, or `None` for a missing
/// value.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// A number, or a category whose name is a number. NaN is missing.
    Number(f64),
    /// A category's name, a number or a date, [read](crate::text) as in a CSV file.
    Text(&'a str),
    /// An integer, which is matched to a category's name without rounding.
    Integer(i128),
    /// 0 or 1, or a category such as `yes` or `False`.
    Boolean(bool),
}

/// The value of `value` in the column at `index`. An unknown category gives `None`.
pub(super) fn encode_cell(schema: &Schema, index: usize, cell: Cell<'_>) -> Result<Option<f64>> {
    let column = &schema.columns()[index];
    let format = schema.text_format(&column.name);
    let number = format.mask_sentinel(match cell {
        Cell::Text(text) => return column.parse_with_format(text, format),
        Cell::Number(number) => number,
        Cell::Integer(integer) => integer as f64,
        Cell::Boolean(value) => value.into(),
    });
    let Some(categories) = column.levels().filter(|_| !number.is_nan()) else {
        return Ok(Some(number));
    };
    let code = match cell {
        Cell::Integer(integer) => categories.find_integer(integer),
        Cell::Boolean(value) => categories.find(if value { "true" } else { "false" }),
        _ => categories.find_number(number),
    };
    Ok(code.map(|code| code as f64))
}

impl From<f64> for Cell<'_> {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<f32> for Cell<'_> {
    fn from(number: f32) -> Self {
        Self::Number(number.into())
    }
}

macro_rules! impl_from_integer {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Cell<'_> {
            fn from(integer: $integer) -> Self {
                Self::Integer(integer as i128)
            }
        }
    )*};
}

impl_from_integer!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize);

impl From<u128> for Cell<'_> {
    fn from(integer: u128) -> Self {
        i128::try_from(integer).map_or(Self::Number(integer as f64), Self::Integer)
    }
}

impl From<bool> for Cell<'_> {
    fn from(value: bool) -> Self {
        Self::Boolean(value)
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a String> for Cell<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text)
    }
}

impl<'a, C: Into<Cell<'a>>> From<Option<C>> for Cell<'a> {
    fn from(cell: Option<C>) -> Self {
        cell.map_or(Self::Number(f64::NAN), Into::into)
    }
}
