//! Dense ranks of a table's columns. They are computed once, and shared by all trees fitted to the table.
//!
//! A histogram learner maps each column's ranks to bins, and takes its thresholds from
//! [`RankedColumn::values`].

mod column;
mod encoder;
mod gather;
mod histogram;
mod matrix;
mod row_indices;
mod subset;

pub use self::column::RankedColumn;
pub use self::histogram::HistogramBuilder;
pub use self::matrix::RankMatrix;
pub use self::row_indices::RowIndices;
