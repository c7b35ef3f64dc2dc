use std::path::PathBuf;

use anyhow::Result;
use pipeline::format::{escape_text, format_table, format_target, get_task_name};
use serde_json::{Value, json};
use stacking::{Column, ColumnKind, IntervalModel, Levels, Model};

use crate::output::terminal::{format_description, print_json, print_paragraphs};

const MAX_LISTED_NAMES: usize = 8;

#[derive(clap::Args)]
pub struct DescribeArgs {
    /// A file that `fit` saved
    model: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &DescribeArgs) -> Result<()> {
    let model = stacking::load(&args.model)?;
    let schema = model.schema();
    if args.json {
        return print_json(&json!({
            "task": get_task_name(schema),
            "target": schema.target(),
            "classes": schema.classes(),
            "columns": schema.columns().iter().map(describe_column).collect::<Value>(),
            "intervals": model.downcast::<IntervalModel>().is_some(),
            "model": model.describe(),
        }));
    }
    let classes =
        schema.classes().map(|classes| format!(": {}", escape_text(&list_names(classes))));
    let to_fields = |column: &Column| {
        let categories = column.levels().map(list_names).unwrap_or_default();
        [column.name.clone(), get_kind_name(column).into(), categories]
    };
    print_paragraphs([
        format!("Predicts {}{}", format_target(schema), classes.unwrap_or_default()),
        format_description(&model.describe()),
        format_table(["column", "kind", "categories"], schema.columns().iter().map(to_fields)),
    ])
}

fn describe_column(column: &Column) -> Value {
    let mut json = json!({ "name": column.name, "kind": get_kind_name(column) });
    if let Some(categories) = column.levels() {
        json["levels"] = json!(categories);
    }
    json
}

fn get_kind_name(column: &Column) -> &'static str {
    match column.kind {
        ColumnKind::Numeric => "numeric",
        ColumnKind::Categorical(_) => "categorical",
        ColumnKind::Date(_) => "date",
    }
}

fn list_names(names: &Levels) -> String {
    let (shown, hidden) = names.names().split_at(names.len().min(MAX_LISTED_NAMES));
    match hidden.len() {
        0 => shown.join(", "),
        count => format!("{} and {count} more", shown.join(", ")),
    }
}
