//! Flags that assign roles to columns.

#[derive(clap::Args)]
pub struct ColumnArgs {
    /// The column to predict
    #[arg(long, value_name = "COL")]
    pub target: String,
    /// A column of row weights
    #[arg(long, value_name = "COL")]
    pub weight: Option<String>,
    /// Leave a column out; may be repeated
    #[arg(long, value_name = "COL")]
    pub ignore: Vec<String>,
}
