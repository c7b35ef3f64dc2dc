//! The flags of `fit`, and the configuration that they stand for.

use std::path::PathBuf;

use pipeline::{
    ColumnConfig, ImportanceMethod, InspectionOptions, LearnerSpec, ModelKind, ShardIndex,
    StackLoss, TaskKind, TrainingConfig, WeightConstraint,
};

use crate::args::columns::ColumnArgs;
use crate::args::csv::CsvArgs;
use crate::args::parsers::{build_count_parser, parse_shard};
use crate::args::tree::{BaggingArgs, TreeArgs};

#[derive(clap::Args)]
pub struct FitArgs {
    /// The training rows, or - for standard input
    #[arg(value_name = "TRAIN.csv")]
    pub file: PathBuf,
    #[command(flatten)]
    pub csv: CsvArgs,
    #[command(flatten)]
    columns: ColumnArgs,
    /// A column that counts how often each row occurred, in an aggregated table
    #[arg(long, value_name = "COL", conflicts_with = "weight")]
    count: Option<String>,
    /// Read a column as categories, whatever it looks like; may be repeated
    #[arg(long, value_name = "COL")]
    categorical: Vec<String>,
    /// The kind of target [default: classification if it is text or has two values]
    #[arg(long)]
    task: Option<TaskKind>,
    /// The positive one of two classes, for average precision [default: the second in order]
    #[arg(long, value_name = "CLASS", allow_negative_numbers = true)]
    positive: Option<String>,
    /// Where to save the model [default: TRAIN.bagstack in the current directory]
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    /// The kind of model
    #[arg(long, default_value = "stack")]
    model: ModelKind,
    /// A member of the stack, instead of the default members; may be repeated
    ///
    /// One of forest, bagging, extra-trees, tree, linear, logistic, neighbours and constant.
    /// Its own settings may follow, as in forest:leaf=5:trees=300. Members with trees take trees,
    /// features, depth, leaf, leaves, criterion, prune, subspace, samples and charge; linear takes
    /// alpha=N or alpha=tuned; logistic takes alpha=N; and neighbours takes k=N and vote=distance.
    #[arg(long, value_name = "NAME")]
    member: Vec<LearnerSpec>,
    /// The loss that a stack's weights minimize [default: squared]
    #[arg(long)]
    loss: Option<StackLoss>,
    /// The constraint on a stack's weights [default: simplex]
    #[arg(long)]
    weighting: Option<WeightConstraint>,
    /// Score the model by refitting it on this many folds
    #[arg(long, value_name = "N", value_parser = build_count_parser(2))]
    folds: Option<usize>,
    /// Score the model on folds that are stratified by the target
    #[arg(long, conflicts_with = "time")]
    stratify: bool,
    /// Repeat the cross-validation this many times
    #[arg(long, value_name = "N", value_parser = build_count_parser(1), conflicts_with = "time")]
    repeats: Option<usize>,
    /// A column whose equal values keep rows together in folds and bags
    #[arg(long, value_name = "COL")]
    group: Option<String>,
    /// A column of numbers or dates; rows are then scored by models of earlier rows only
    #[arg(long, value_name = "COL")]
    time: Option<String>,
    /// Do not look for an identifier column to hold rows out by
    #[arg(long, conflicts_with = "group")]
    no_group: bool,
    /// Do not look for a time column to hold rows out by
    #[arg(long, conflicts_with = "time")]
    no_time: bool,
    /// Also write each row's held-out prediction, and each member's
    #[arg(long, value_name = "OUT.csv")]
    pub held_out: Option<PathBuf>,
    /// The random seed; the same seed gives the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Also write a page with scores, members, importance, dependence and errors
    #[arg(long, value_name = "OUT.html")]
    pub report: Option<PathBuf>,
    /// Also rank the columns: by shuffling each among held-out rows, or by the gains of its splits
    #[arg(long, value_name = "HOW", num_args = 0..=1, default_missing_value = "permutation")]
    pub importance: Option<ImportanceMethod>,
    /// Also write the out-of-bag error after each tree
    #[arg(long, value_name = "OUT.csv")]
    pub curve: Option<PathBuf>,
    /// Keep the targets in each leaf of a forest, for `predict --quantile`
    #[arg(long)]
    quantiles: bool,
    /// Fit only part I of N of a forest's trees, for `bagstack merge`
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    #[arg(conflicts_with_all = ["folds", "stratify", "repeats", "held_out", "importance", "curve", "report", "quantiles"])]
    pub shard: Option<ShardIndex>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    tree: TreeArgs,
    #[command(flatten)]
    bagging: BaggingArgs,
}

impl FitArgs {
    pub fn to_config(&self) -> TrainingConfig {
        TrainingConfig {
            columns: ColumnConfig {
                target: self.columns.target.clone(),
                task: self.task,
                positive: self.positive.clone(),
                weight: self.columns.weight.clone(),
                count: self.count.clone(),
                no_group: self.no_group,
                no_time: self.no_time,
                group: self.group.clone(),
                time: self.time.clone(),
                ignore: self.columns.ignore.clone(),
                categorical: self.categorical.clone(),
            },
            model: self.model,
            members: self.member.clone(),
            loss: self.loss,
            weighting: self.weighting,
            tree: self.tree.to_params(),
            bagging: self.bagging.to_params(),
            quantiles: self.quantiles,
            folds: self.folds,
            stratify: self.stratify,
            repeats: self.repeats,
            seed: self.seed,
        }
    }

    pub fn to_inspection_options(&self) -> InspectionOptions {
        InspectionOptions {
            importance: self.importance,
            curve: self.curve.is_some(),
            report: self.report.is_some(),
        }
    }
}
