use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use stacking::{Model, Vote, Voting};

use crate::load::load_model;
use crate::output::path::OutputPath;
use crate::output::terminal::{format_description, print_paragraphs};

#[derive(clap::Args)]
pub struct VoteArgs {
    /// Files of models that have the same columns, categories and classes
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// Where to save the voted model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// A weight for each model, such as 2,1,1 [default: all the same]
    #[arg(long, value_name = "W,W", value_delimiter = ',', allow_negative_numbers = true)]
    weights: Vec<f64>,
    /// Count each model's most probable class, instead of its probabilities
    #[arg(long)]
    hard: bool,
}

pub fn run(args: &VoteArgs) -> Result<()> {
    let VoteArgs { models, weights, .. } = args;
    let output =
        OutputPath::file(&args.output, &Vec::from_iter(models.iter().map(PathBuf::as_path)))?;
    let (found, expected) = (weights.len(), models.len());
    ensure!([0, expected].contains(&found), "got {found} weights for {expected} models");
    let mut voting = Voting::new(if args.hard { Vote::Hard } else { Vote::Soft });
    for (index, path) in models.iter().enumerate() {
        voting = voting.member(load_model(path)?, weights.get(index).copied().unwrap_or(1.0));
    }
    let voted = voting.join().context("the models cannot vote together")?.erased();
    let is_classification = voted.schema().classes().is_some();
    ensure!(
        is_classification || !args.hard,
        "--hard needs classifiers, but these are regression models"
    );
    output.write_model(&voted)?;
    let saved = format!("Saved to {output}.");
    print_paragraphs([format_description(&voted.describe()), saved])
}
