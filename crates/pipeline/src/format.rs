//! Plain-text formatting of numbers, names and tables.

pub use stacking::escape::escape_text;
use stacking::{Fact, Schema};

/// The maximum width to which a table column is padded.
const MAX_PADDED_WIDTH: usize = 60;

/// Four significant digits, or `undefined`.
pub fn format_number(number: impl Into<Option<f64>>) -> String {
    match number.into() {
        None => "undefined".into(),
        Some(0.0) => "0".into(),
        Some(number) => Fact::Number(number).to_string(),
    }
}

/// Such as "1 row" or "2 rows".
pub fn format_count(count: usize, singular: &str, plural: &str) -> String {
    format!("{count} {}", if count == 1 { singular } else { plural })
}

/// Such as "48.2 GB" or "150.0 MB", in decimal units.
pub fn format_bytes(byte_count: u64) -> String {
    match byte_count {
        ..1_000_000_000 => format!("{:.1} MB", byte_count as f64 / 1e6),
        _ => format!("{:.1} GB", byte_count as f64 / 1e9),
    }
}

/// Such as "species (3 classes)".
pub fn format_target(schema: &Schema) -> String {
    let task = match (get_positive_class(schema), schema.classes()) {
        (Some(positive), _) => format!("2 classes, positive: {positive}"),
        (None, Some(classes)) => format_count(classes.len(), "class", "classes"),
        (None, None) => "regression".into(),
    };
    escape_text(&format!("{} ({task})", schema.target()))
}

/// `regression` or `classification`.
pub fn get_task_name(schema: &Schema) -> &'static str {
    if schema.classes().is_some() { "classification" } else { "regression" }
}

/// The second of two classes, to which AUC and average precision refer.
pub fn get_positive_class(schema: &Schema) -> Option<&str> {
    schema.classes().filter(|classes| classes.len() == 2).map(|classes| &*classes.names()[1])
}

/// The output column `p_CLASS` of each class. Empty for regression.
pub fn get_probability_names(schema: &Schema) -> Vec<String> {
    let classes = schema.classes().map_or(&[][..], |classes| classes.names());
    classes.iter().map(|class| format!("p_{class}")).collect()
}

/// Aligns the fields of `rows` in columns under `titles`.
pub fn format_table<R: IntoIterator<Item = String>>(
    titles: impl IntoIterator<Item = impl Into<String>>,
    rows: impl IntoIterator<Item = R>,
) -> String {
    let titles = Vec::from_iter(titles.into_iter().map(Into::into));
    align_rows(Vec::from_iter([titles].into_iter().chain(rows.into_iter().map(Vec::from_iter))))
}

fn align_rows(mut rows: Vec<Vec<String>>) -> String {
    rows.iter_mut().flatten().for_each(|field| *field = escape_text(field));
    let mut widths = vec![0; rows[0].len()];
    for (column, field) in rows.iter().flat_map(|row| (0..).zip(row)) {
        widths[column] = field.chars().count().clamp(widths[column], MAX_PADDED_WIDTH);
    }
    let format_row = |row: &Vec<String>| {
        let fields = row.iter().zip(&widths).map(|(field, &width)| format!("{field:width$}  "));
        fields.collect::<String>().trim_end().to_owned()
    };
    Vec::from_iter(rows.iter().map(format_row)).join("\n")
}
