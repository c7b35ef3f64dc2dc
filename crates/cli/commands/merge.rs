use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::FromArgMatches;
use pipeline::{MergedShards, TrainingConfig};
use stacking::{Loaded, Shard, Tree};

use crate::args::csv::CsvArgs;
use crate::args::fit::FitArgs;
use crate::output::path::OutputPath;
use crate::output::progress::with_progress;
use crate::output::terminal::{print_note, print_paragraphs, print_table_warnings};
use crate::output::warnings::{format_summary, print_training_warnings};

#[derive(clap::Args)]
pub struct MergeArgs {
    /// All the files of `fit --shard`, in any order
    #[arg(value_name = "SHARD", required = true)]
    shards: Vec<PathBuf>,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The training rows, to score the model and, in regression, add its prediction intervals
    #[arg(long, value_name = "TRAIN.csv")]
    data: Option<PathBuf>,
    #[command(flatten)]
    csv: CsvArgs,
}

pub fn run(args: &MergeArgs, build_cli: fn() -> clap::Command) -> Result<()> {
    let inputs = Vec::from_iter(args.shards.iter().chain(&args.data).map(PathBuf::as_path));
    let output = OutputPath::file(&args.output, &inputs)?;
    let files = args.shards.iter().map(load_shard).collect::<Result<Vec<_>>>()?;
    let merged = MergedShards::new(&files)?;

    let parse_arguments = |arguments: &[String]| parse_fit_arguments(build_cli(), arguments);
    let mut result = with_progress(|monitor| merged.finish_format1(&parse_arguments, monitor))?;
    if let Some(path) = args.data.as_ref().filter(|_| result.is_none()) {
        let config = merged.config().context("--data needs shards that store their settings")?;
        let rows = config.columns.read(&args.csv.open(path)?)?;
        print_table_warnings(&rows.warnings);
        result = Some(with_progress(|monitor| merged.finish(&config, rows, monitor))?);
    }
    let (model, summary) = match &result {
        Some(result) => {
            print_training_warnings(&result.summary.warnings, true);
            (&result.model, format_summary(&result.summary))
        }
        None => (&merged.model, format!("Merged {} trees.", merged.tree_count)),
    };
    if result.is_none() && model.schema().classes().is_none() {
        print_note("the model has no prediction intervals; --data TRAIN.csv adds them");
    }
    output.write_model(model)?;
    print_paragraphs([summary, format!("Saved to {output}.")])
}

fn load_shard(path: &PathBuf) -> Result<Loaded> {
    let model = stacking::load(path)?;
    let is_shard = model.downcast::<Shard<Tree>>().is_some();
    ensure!(is_shard, "{} is a whole model, not a shard", path.display());
    Ok(model)
}

/// Parses the command line that a shard of model format 1 stores.
fn parse_fit_arguments(cli: clap::Command, arguments: &[String]) -> Option<TrainingConfig> {
    let matches = cli.no_binary_name(true).try_get_matches_from(arguments).ok()?;
    Some(FitArgs::from_arg_matches(matches.subcommand_matches("fit")?).ok()?.to_config())
}
