//! CSV files as training data, as new rows for a model, and as output.
//!
//! ```
//! use table::{PredictionTable, CsvSource, ReadOptions};
//!
//! let file = CsvSource::memory("trees.csv", "height;kind;price\n1,5;oak;10\n2,25;ash;12\n3;oak;17\n");
//! let training = ReadOptions::new("price").read(&file)?;
//! assert_eq!(training.data.column(0), [1.5, 2.25, 3.0]);
//!
//! let file = CsvSource::memory("new.csv", "kind,height\noak,4\n");
//! let rows = PredictionTable::read(&file, training.data.schema(), &[])?;
//! assert_eq!(rows.inputs.row(0).to_vec(), [4.0, 1.0]);
//! # Ok::<(), table::Error>(())
//! ```
//!
//! A file is streamed in chunks that are parsed in parallel, so memory use is that of the columns.
//! A sample of the first rows selects a fast parse mode for each column, but not its type: a column
//! that does not fit its mode is read again as text, and its type is inferred from all of its values.
//!
//! `csv` implements the `TableSource` trait, `column` holds values and infers their types for any
//! file format, and `load` builds datasets from the two.

mod column;
mod csv;
mod error;
mod hint;
mod load;
mod message;
mod source;
mod warning;
pub mod write;

pub use crate::column::identifier::is_identifier_name;
pub use crate::column::notation::DecimalMark;
pub use crate::column::strings::StringColumn;
pub use crate::csv::bytes::CsvSource;
pub use crate::error::{Error, Result};
pub use crate::hint::Hint;
pub use crate::load::options::{ReadOptions, TaskKind};
pub use crate::load::prediction::{PredictionTable, TestTable};
pub use crate::load::samples::SampleTable;
pub use crate::load::totals::has_totals_row;
pub use crate::load::training::TrainingTable;
pub use crate::message::suggest_name;
pub use crate::warning::{TokenCount, Warning};
