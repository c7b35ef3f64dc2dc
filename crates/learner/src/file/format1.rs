//! The schema as model format 1 stores it. These declarations are frozen, since postcard encodes
//! fields and variants by position. Parts have the same encoding in formats 1 and 2.

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::schema::column::{Column, ColumnKind};
use crate::schema::date::DateOrder;
use crate::schema::definition::Schema;
use crate::schema::levels::Levels;

#[derive(Deserialize)]
pub(crate) struct StoredSchema {
    columns: Vec<(String, StoredColumnKind)>,
    target: String,
    classes: Option<Levels>,
}

#[derive(Deserialize)]
enum StoredColumnKind {
    Numeric,
    Categorical(Levels),
    Date(StoredDateOrder),
}

#[derive(Deserialize)]
enum StoredDateOrder {
    Year,
    Day,
    Month,
}

/// Converts a stored schema to the current one, with default text formats and no training profile.
pub(crate) fn migrate(stored: StoredSchema) -> Result<Schema> {
    let columns = stored.columns.into_iter().map(|(name, kind)| {
        let kind = match kind {
            StoredColumnKind::Numeric => ColumnKind::Numeric,
            StoredColumnKind::Categorical(categories) => ColumnKind::Categorical(categories),
            StoredColumnKind::Date(order) => ColumnKind::Date(match order {
                StoredDateOrder::Year => DateOrder::YearFirst,
                StoredDateOrder::Day => DateOrder::DayFirst,
                StoredDateOrder::Month => DateOrder::MonthFirst,
            }),
        };
        Column { name, kind }
    });
    Schema::new(columns.collect(), stored.target, stored.classes)
        .map_err(|error| Error::Damaged(error.to_string()))
}
