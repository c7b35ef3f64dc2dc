use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use pipeline::EvaluationOptions;
use serde_json::json;
use table::TestTable;

use crate::args::csv::CsvArgs;
use crate::args::threshold::ThresholdArgs;
use crate::load::load_model;
use crate::output::progress::with_progress;
use crate::output::terminal::{print_json, print_paragraphs, print_warnings};
use crate::output::warnings::warnings_to_json;

#[derive(clap::Args)]
pub struct EvaluateArgs {
    /// A file that `fit` saved
    model: PathBuf,
    /// Rows that the model was not fitted to, with their target, or - for standard input
    #[arg(value_name = "TEST.csv")]
    file: PathBuf,
    #[command(flatten)]
    csv: CsvArgs,
    #[command(flatten)]
    threshold: ThresholdArgs,
    /// Also rank the columns, by how much shuffling each one increases the loss
    #[arg(long)]
    importance: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &EvaluateArgs) -> Result<()> {
    let model = load_model(&args.model)?;
    let start = Instant::now();
    let rows = TestTable::read(&args.csv.open(&args.file)?, model.schema())?;
    let read_seconds = start.elapsed().as_secs_f64();

    let options =
        EvaluationOptions { threshold: args.threshold.to_threshold(), importance: args.importance };
    let evaluation = with_progress(|monitor| pipeline::evaluate(&model, &rows, &options, monitor))?;
    print_warnings(&evaluation.warnings);
    if args.json {
        let mut json = json!(evaluation);
        json["warnings"] = warnings_to_json(&evaluation.warnings);
        json["seconds"]["read"] = read_seconds.into();
        return print_json(&json);
    }
    print_paragraphs([evaluation.to_string()])
}
