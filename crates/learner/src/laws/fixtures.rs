//! Inputs for the conformance checks.

use bootstrap::Seed;
use ndarray::Array2;
use rand::RngExt;

use crate::data::table::Data;
use crate::data::target::Target;
use crate::error::Result;
use crate::schema::column::{Column, ColumnKind};
use crate::schema::definition::Schema;
use crate::schema::levels::Levels;

/// A seeded table with a continuous column, one with ties and missing values, and a categorical
/// one. It has `class_count` classes, or is a regression for `None`.
pub fn table(rows: usize, class_count: Option<usize>, seed: u64) -> Result<Data> {
    let mut rng = Seed::new(seed).rng();
    let mut draw =
        |transform: fn(f64) -> f64| (0..rows).map(|_| transform(rng.random())).collect::<Vec<_>>();
    let smooth = draw(|u| u);
    let tied = draw(|u| if u < 0.85 { (u * 7.0).floor() } else { f64::NAN });
    let colour = draw(|u| (u * 4.0).floor());
    let noise = draw(|u| u);
    let signal = |row: usize| smooth[row] + tied[row].min(3.0) / 6.0 + colour[row] % 2.0 / 2.0;
    let values = (0..rows).map(|row| (signal(row) + noise[row]) / 3.0);
    let target = match class_count {
        Some(count) => Target::Classes(values.map(|y| (y * count as f64) as u32).collect()),
        None => Target::Values(values.collect()),
    };
    let colours = ColumnKind::Categorical(Levels::new(["red", "green", "blue", "grey"])?);
    let kinds =
        [("smooth", ColumnKind::Numeric), ("tied", ColumnKind::Numeric), ("colour", colours)];
    let columns = kinds.map(|(name, kind)| Column { name: name.into(), kind }).into();
    let class_count = class_count.map(|count| Levels::new(0..count)).transpose()?;
    Data::new(Schema::new(columns, "y".into(), class_count)?, vec![smooth, tied, colour], target)
}

/// The inputs of a table, as `predict` takes them.
pub fn inputs(data: &Data) -> Array2<f64> {
    Array2::from_shape_fn((data.rows(), data.width()), |(row, column)| data.column(column)[row])
}
