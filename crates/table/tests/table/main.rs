//! Integration tests of reading and writing tables.

mod dates;
mod errors;
mod formats;
mod inference;
mod missing;
mod prediction;
mod writing;

use learner::Data;
use table::{CsvSource, ReadOptions, TrainingTable};

const CLEAN: &str = "size,kind,y\n1.5,oak,10\n2.25,élan,12.5\n,ash,17\n4,oak,3\n";

fn create_source(file: impl Into<Vec<u8>>) -> CsvSource {
    CsvSource::memory("t.csv", file)
}

fn read_training(file: impl Into<Vec<u8>>) -> TrainingTable {
    ReadOptions::new("y").read(&create_source(file)).unwrap()
}

fn get_error_message(file: impl Into<Vec<u8>>) -> String {
    ReadOptions::new("y").read(&create_source(file)).unwrap_err().to_string()
}

/// NaN equals NaN in this form.
fn format_data(data: &Data) -> String {
    let columns =
        (0..data.width()).map(|index| (&data.schema().columns()[index].name, data.column(index)));
    format!("{:?} {:?}", Vec::from_iter(columns), data.target())
}

fn format_warnings(warnings: &[table::Warning]) -> Vec<String> {
    warnings.iter().map(ToString::to_string).collect()
}

fn get_levels(data: &Data, index: usize) -> Vec<&str> {
    data.schema().columns()[index].levels().unwrap().names().iter().map(|name| &**name).collect()
}

fn build_csv(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |file, index| file + &row(index) + "\n")
}
