use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use pipeline::format::escape_text;
use stacking::{AnyModel, Bagged, Stack, Tree};

use crate::args::parsers::build_count_parser;
use crate::output::path::OutputPath;

#[derive(clap::Args)]
pub struct ExportArgs {
    /// A file that `fit` saved
    model: PathBuf,
    /// The output format
    #[arg(long, default_value = "text")]
    format: Format,
    /// Which tree of a forest, from 1
    #[arg(long, value_name = "N", value_parser = build_count_parser(1))]
    tree: Option<usize>,
    /// Which member of a stack
    #[arg(long, value_name = "NAME")]
    member: Option<String>,
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    /// For `dot -Tsvg`
    #[value(alias = "dot")]
    Graphviz,
}

pub fn run(args: &ExportArgs) -> Result<()> {
    let output = OutputPath::or_standard(args.output.as_deref(), &[&args.model])?;
    let model = stacking::load(&args.model)?;
    let tree = select_tree(select_member(&model, args.member.as_deref())?, args.tree)?;
    let text = match args.format {
        Format::Text => tree.to_text(),
        Format::Graphviz => tree.to_graphviz(),
    };
    output.write_bytes(text.as_bytes())
}

fn select_member<'a>(model: &'a AnyModel, name: Option<&str>) -> Result<&'a AnyModel> {
    let Some(stack) = model.downcast::<Stack>() else {
        return if name.is_none() { Ok(model) } else { bail!("--member needs a stack") };
    };
    let weighted = stack
        .members()
        .iter()
        .filter_map(|member| Some((&*member.name, stack.model(&member.name)?)));
    let with_trees = Vec::from_iter(weighted.filter(|(_, model)| get_trees(model).is_some()));
    ensure!(!with_trees.is_empty(), "no member of this stack that has weight has trees");
    // The settings after a member's kind may be omitted.
    let matches_name = |full_name: &str| name == Some(full_name);
    let by_name = with_trees.iter().find(|(full_name, _)| matches_name(full_name));
    let by_kind = || {
        with_trees
            .iter()
            .find(|(full_name, _)| full_name.split(':').next().is_some_and(matches_name))
    };
    by_name.or_else(by_kind).map(|&(_, model)| model).with_context(|| {
        let names = Vec::from_iter(with_trees.iter().map(|(name, _)| escape_text(name)));
        format!(
            "this is a stack; give --member, one of those with weight and trees: {}",
            names.join(", ")
        )
    })
}

fn get_trees(model: &AnyModel) -> Option<&[Tree]> {
    let forest = || model.downcast::<Bagged<Tree>>().map(Bagged::members);
    model.downcast::<Tree>().map(std::slice::from_ref).or_else(forest)
}

fn select_tree(model: &AnyModel, number: Option<usize>) -> Result<&Tree> {
    let trees = get_trees(model).context("only a tree or a forest has rules to export")?;
    let number = number.or((trees.len() == 1).then_some(1));
    let hint = || format!("give --tree, with a number from 1 to {}", trees.len());
    number.and_then(|number| trees.get(number - 1)).with_context(hint)
}
