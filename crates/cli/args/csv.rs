//! Flags for reading a table.

use std::path::Path;

use clap::ValueEnum;
use table::{CsvSource, DecimalMark};

#[derive(clap::Args)]
pub struct CsvArgs {
    /// The decimal separator, for a file in which 2.078 or 2,078 is ambiguous
    #[arg(long, value_name = "MARK", display_order = 99)]
    decimal: Option<DecimalSeparatorArg>,
    /// A missing-value token, instead of the defaults (NA, null, ?, ...); repeat for several. An empty field is always missing
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true, display_order = 99)]
    missing: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum DecimalSeparatorArg {
    Point,
    Comma,
}

impl CsvArgs {
    pub fn open(&self, path: &Path) -> table::Result<CsvSource> {
        let missing_tokens = (!self.missing.is_empty()).then(|| self.missing.clone());
        let source = CsvSource::open(path)?.with_missing_tokens(missing_tokens);
        Ok(source.with_decimal_mark(self.decimal.map(|separator| match separator {
            DecimalSeparatorArg::Point => DecimalMark::Point,
            DecimalSeparatorArg::Comma => DecimalMark::Comma,
        })))
    }
}
