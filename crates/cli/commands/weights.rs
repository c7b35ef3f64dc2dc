use std::path::PathBuf;

use anyhow::Result;
use pipeline::compute_baseline_metrics;
use pipeline::format::{format_number, format_table};
use serde_json::{Map, Value, json};
use stacking::metrics::{Metric, Metrics};
use stacking::ndarray::{Array2, ShapeBuilder};
use stacking::simplex;
use table::ReadOptions;

use crate::args::columns::ColumnArgs;
use crate::args::csv::CsvArgs;
use crate::output::terminal::{print_json, print_paragraphs, print_table_warnings};

#[derive(clap::Args)]
pub struct WeightsArgs {
    /// The target and a column of held-out predictions for each model, or - for standard input
    #[arg(value_name = "PREDICTIONS.csv")]
    file: PathBuf,
    #[command(flatten)]
    csv: CsvArgs,
    #[command(flatten)]
    columns: ColumnArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &WeightsArgs) -> Result<()> {
    let ColumnArgs { target, weight, ignore } = &args.columns;
    let options = ReadOptions::new(target).weight(weight.clone()).ignore(ignore).numbers_only();
    let rows = options.read(&args.csv.open(&args.file)?)?;
    print_table_warnings(&rows.warnings);
    let (data, all_rows) = (&rows.data, Vec::from_iter(0..rows.data.rows()));
    let shape = (data.rows(), data.width()).f();
    let predictions = Array2::from_shape_fn(shape, |(row, column)| data.column(column)[row]);
    let row_weights = all_rows.iter().map(|&row| data.weight(row));
    let solution =
        simplex::weighted_least_squares(&predictions, data.values("weights")?, row_weights)?;

    let square = |rmse: f64| rmse * rmse;
    let compute_column_loss = |column| {
        let scores = data.column(column).chunks(1).enumerate();
        Metrics::new(data.target(), data.weights(), scores).get(Metric::Rmse).map(square)
    };
    let baseline = compute_baseline_metrics(data.target(), data.weights(), 1, &all_rows);
    let constant = baseline.get(Metric::Rmse).map(square);
    let names = data.schema().columns().iter().map(|column| column.name.clone());
    if args.json {
        let map_by_name = |get_value: &dyn Fn(usize) -> Value| {
            Map::from_iter(names.clone().zip((0..).map(get_value)))
        };
        return print_json(&json!({
            "weights": map_by_name(&|column| solution.weights[column].into()),
            "loss": solution.loss,
            "gap": solution.gap,
            "losses": map_by_name(&|column| compute_column_loss(column).into()),
            "constant": constant,
            "rows": data.rows(),
        }));
    }
    let rows = names.enumerate().map(|(column, name)| {
        [
            name,
            format!("{:.4}", solution.weights[column]),
            format_number(compute_column_loss(column)),
        ]
    });
    let [loss, gap, constant] =
        [Some(solution.loss), Some(solution.gap), constant].map(format_number);
    print_paragraphs([
        format_table(["column", "weight", "squared error"], rows),
        format!(
            "The blend's mean squared error is {loss}, within {gap} of the minimum; a constant's is {constant}."
        ),
    ])
}
