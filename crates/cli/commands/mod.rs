//! The subcommands. Comments on variants and on the fields of their arguments are the help text.

mod bootstrap;
mod dependence;
mod describe;
mod evaluate;
mod export;
mod fit;
mod merge;
mod predict;
mod vote;
mod weights;

use std::io::{self, Write};

use anyhow::Result;

use crate::args::fit::FitArgs;
use crate::args::parsers::format_examples;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fit a model, score it on held-out rows and save it
    #[command(after_help = format_examples(&[
        "fit penguins.csv --target species",
        "fit sales.csv --target units --time day --report sales.html",
        "fit claims.csv --target fraud --model forest --class-weight balanced --importance",
        "fit houses.csv --target price --model tree --prune 1se",
    ]))]
    Fit(Box<FitArgs>),
    /// Write a prediction for each row of a file
    #[command(after_help = format_examples(&[
        "predict penguins.bagstack new.csv --keep id --probabilities -o out.csv",
        "predict houses.bagstack new.csv --interval 0.9",
    ]))]
    Predict(predict::PredictArgs),
    /// Score a model on a test file, with confidence intervals
    #[command(after_help = format_examples(&[
        "evaluate houses.bagstack test.csv --importance",
        "evaluate claims.bagstack test.csv --positive fraud --threshold 0.2",
    ]))]
    Evaluate(evaluate::EvaluateArgs),
    /// Show a model's members, target and columns
    #[command(after_help = format_examples(&["describe houses.bagstack --json"]))]
    Describe(describe::DescribeArgs),
    /// Write the rules of a tree, as text or for Graphviz
    #[command(after_help = format_examples(&["export houses.bagstack --format graphviz | dot -Tsvg -o tree.svg"]))]
    Export(export::ExportArgs),
    /// Write how a model's mean prediction follows one column
    #[command(after_help = format_examples(&["dependence houses.bagstack houses.csv --column area"]))]
    Dependence(dependence::DependenceArgs),
    /// Merge the shards of a forest into one model
    #[command(after_help = format_examples(&[
        "fit big.csv --target y --model forest --shard 1/2",
        "fit big.csv --target y --model forest --shard 2/2",
        "merge big.1-of-2.bagstack big.2-of-2.bagstack --data big.csv -o big.bagstack",
    ]))]
    Merge(merge::MergeArgs),
    /// Combine fitted models by a weighted vote
    #[command(after_help = format_examples(&["vote forest.bagstack stack.bagstack --weights 1,2 -o both.bagstack"]))]
    Vote(vote::VoteArgs),
    /// Find the best blend of any tools' held-out predictions
    #[command(after_help = format_examples(&["weights held-out.csv --target price"]))]
    Weights(weights::WeightsArgs),
    /// Give a confidence interval for a statistic of a file's columns, or for an A/B test
    #[command(after_help = format_examples(&[
        "bootstrap orders.csv --column total --statistic median",
        "bootstrap orders.csv --column total --by variant --control A",
    ]))]
    Bootstrap(Box<bootstrap::BootstrapArgs>),
    /// Write a script with which a shell completes commands and flags
    #[command(after_help = format_examples(&["completions bash > ~/.local/share/bash-completion/completions/bagstack"]))]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// `build_cli` describes the whole program, for completions and stored command lines.
    pub fn run(&self, build_cli: fn() -> clap::Command) -> Result<()> {
        match self {
            Self::Fit(args) => fit::run(args),
            Self::Predict(args) => predict::run(args),
            Self::Evaluate(args) => evaluate::run(args),
            Self::Describe(args) => describe::run(args),
            Self::Export(args) => export::run(args),
            Self::Dependence(args) => dependence::run(args),
            Self::Merge(args) => merge::run(args, build_cli),
            Self::Vote(args) => vote::run(args),
            Self::Weights(args) => weights::run(args),
            Self::Bootstrap(args) => bootstrap::run(args),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut build_cli(), "bagstack", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
        }
    }
}
