//! Records the training distribution of each column, and warns about rows that depart from it.

use stacking::ndarray::ArrayView2;
use stacking::{ColumnProfile, Data, Schema, ValueRange};

use crate::warning::Warning;

/// New rows often exceed the training extremes a little. A value counts as out of range beyond this
/// fraction of the range's width.
const RANGE_MARGIN: f64 = 0.5;

pub(crate) fn profile_columns(data: &Data) -> Vec<ColumnProfile> {
    let rows = Vec::from_iter((0..data.rows()).filter(|&row| data.weight(row) > 0.0));
    let build_column_profile = |index: usize| {
        let values = rows.iter().map(|&row| data.column(index)[row]);
        let is_numeric = data.schema().columns()[index].levels().is_none();
        let range = is_numeric.then(|| ValueRange::from_values(values.clone())).flatten();
        let missing_count = values.filter(|value| value.is_nan()).count();
        ColumnProfile {
            range: range.map(ValueRange::round_outward),
            missing_fraction: missing_count as f64 / rows.len() as f64,
        }
    };
    (0..data.width()).map(build_column_profile).collect()
}

/// Warns about values far outside a column's training range, and about missing values in a column
/// that had none. A model of format 1, or from a bare learner, has no profile and gives no warning.
///
/// `read_warnings` are those from reading `inputs`. They report unseen categories, which `inputs`
/// holds as missing values.
pub fn check_inputs(
    schema: &Schema,
    inputs: ArrayView2<'_, f64>,
    read_warnings: &[table::Warning],
) -> Vec<Warning> {
    let profiles = schema.profile().map_or(&[][..], |profile| &profile.columns);
    let mut warnings = Vec::new();
    for ((column, profile), values) in schema.columns().iter().zip(profiles).zip(inputs.columns()) {
        if let Some(range) = profile.range {
            // The last term allows for rounding in a constant column.
            let tolerance =
                1e-6 * range.min.abs().max(range.max.abs()) * f64::from(range.min == range.max);
            let ValueRange { min, max } = range.widen(RANGE_MARGIN);
            let allowed = ValueRange { min: min - tolerance, max: max + tolerance };
            if let row_count @ 1.. = values.iter().filter(|&&value| allowed.excludes(value)).count()
            {
                let [min, max] = [range.min, range.max].map(|bound| format_bound(column, bound));
                warnings.push(Warning::OutOfRange {
                    column: column.name.clone(),
                    row_count,
                    min,
                    max,
                });
            }
        }
        let count_unseen = |warning: &table::Warning| match warning {
            table::Warning::UnseenCategories { column: name, row_count, .. }
                if *name == column.name =>
            {
                *row_count
            }
            _ => 0,
        };
        if profile.missing_fraction == 0.0 {
            let unseen_count = read_warnings.iter().map(count_unseen).sum();
            let missing_count = values.iter().filter(|value| value.is_nan()).count();
            if let row_count @ 1.. = missing_count.saturating_sub(unseen_count) {
                warnings.push(Warning::NewMissingValues { column: column.name.clone(), row_count });
            }
        }
    }
    warnings
}

fn format_bound(column: &stacking::Column, bound: f64) -> String {
    match column.kind {
        stacking::ColumnKind::Numeric => stacking::text::format_number(bound, 6),
        _ => column.format_value(bound),
    }
}
