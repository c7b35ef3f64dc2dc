//! Detection of a final row of totals, which would otherwise be fitted as an outlier.

/// Fewer non-zero terms can add up to the last value by chance.
const MIN_TERM_COUNT: usize = 5;

/// Whether the last row of `columns` holds the totals of the other rows.
pub fn has_totals_row(columns: &[impl AsRef<[f64]>]) -> bool {
    // A single column of both signs can add up to its last value by chance, but that is no outlier.
    let mut values = columns.iter().map(AsRef::as_ref);
    values.all(|values| ends_in_sum(values) && (columns.len() > 1 || ends_in_outlier(values)))
}

fn ends_in_sum(values: &[f64]) -> bool {
    values.split_last().is_some_and(|(last, others)| {
        let terms = others.iter().filter(|value| value.abs() > 0.0);
        terms.clone().count() >= MIN_TERM_COUNT && (terms.sum::<f64>() / last - 1.0).abs() < 1e-6
    })
}

fn ends_in_outlier(values: &[f64]) -> bool {
    values.split_last().is_some_and(|(last, others)| {
        others.iter().all(|value| value.is_nan() || value.abs() < last.abs())
    })
}
