use std::path::PathBuf;

use anyhow::Result;
use pipeline::{Monitor, PredictionOptions, Predictor, check_inputs};
use table::PredictionTable;

use crate::args::csv::CsvArgs;
use crate::args::parsers::parse_probability;
use crate::args::threshold::ThresholdArgs;
use crate::load::load_model;
use crate::output::path::OutputPath;
use crate::output::progress::with_progress;
use crate::output::terminal::{print_formula_warning, print_table_warnings, print_warnings};

#[derive(clap::Args)]
pub struct PredictArgs {
    /// A file that `fit` saved
    model: PathBuf,
    /// The rows to predict, or - for standard input
    #[arg(value_name = "NEW.csv")]
    file: PathBuf,
    #[command(flatten)]
    csv: CsvArgs,
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
    /// Copy a column to the output; may be repeated
    #[arg(long, value_name = "COL")]
    keep: Vec<String>,
    /// Add a column p_CLASS for each class
    #[arg(long)]
    probabilities: bool,
    #[command(flatten)]
    threshold: ThresholdArgs,
    /// Add columns low and high, between which this fraction of the targets should fall
    #[arg(long, value_name = "LEVEL", value_parser = parse_probability)]
    interval: Option<f64>,
    /// Add a column q_LEVEL from a forest that was fitted with --quantiles; may be repeated
    #[arg(long, value_name = "LEVEL", value_parser = parse_probability, value_delimiter = ',')]
    quantile: Vec<f64>,
    /// Add columns leaf and path: a row's leaf in a single tree, and the conditions that lead to it
    #[arg(long)]
    path: bool,
}

pub fn run(args: &PredictArgs) -> Result<()> {
    let output = OutputPath::or_standard(args.output.as_deref(), &[&args.model, &args.file])?;
    let model = load_model(&args.model)?;
    let options = PredictionOptions {
        keep: args.keep.clone(),
        probabilities: args.probabilities,
        threshold: args.threshold.to_threshold(),
        interval: args.interval,
        quantiles: args.quantile.clone(),
        path: args.path,
    };
    let predictor = Predictor::new(&model, &options)?;
    let rows = PredictionTable::read(&args.csv.open(&args.file)?, model.schema(), &options.keep)?;
    print_table_warnings(&rows.warnings);
    print_warnings(&check_inputs(model.schema(), rows.inputs.view(), &rows.warnings));

    let write =
        |monitor: &Monitor| output.write(|out| Ok(predictor.write_csv(&rows, out, monitor)?));
    // On a terminal, a progress bar would be drawn into the rows.
    let result =
        if output.is_standard_output() { write(&Monitor::default()) } else { with_progress(write) };
    result.map(print_formula_warning)
}
