use std::path::PathBuf;

use anyhow::{Context, Result};
use pipeline::format::get_probability_names;
use stacking::{ColumnKind, Dependence, Levels};
use table::{PredictionTable, write};

use crate::args::csv::CsvArgs;
use crate::load::load_model;
use crate::output::path::OutputPath;
use crate::output::terminal::{print_formula_warning, print_table_warnings};

#[derive(clap::Args)]
pub struct DependenceArgs {
    /// A file that `fit` saved
    model: PathBuf,
    /// The rows to average over, such as the training rows, or - for standard input
    #[arg(value_name = "DATA.csv")]
    file: PathBuf,
    #[command(flatten)]
    csv: CsvArgs,
    /// The column to vary
    #[arg(long, value_name = "COL")]
    column: String,
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
}

pub fn run(args: &DependenceArgs) -> Result<()> {
    let output = OutputPath::or_standard(args.output.as_deref(), &[&args.model, &args.file])?;
    let model = load_model(&args.model)?;
    let (schema, name) = (model.schema(), &args.column);
    let known = Levels::new(schema.columns().iter().map(|column| &column.name))?;
    let unknown = || {
        format!("the model has no column {name:?}; {}", table::suggest_name(name, known.names()))
    };
    let column = &schema.columns()[known.find(name).with_context(unknown)?];
    let PredictionTable { inputs, warnings, .. } =
        PredictionTable::read(&args.csv.open(&args.file)?, schema, &[])?;
    print_table_warnings(&warnings);

    let Dependence { grid, scores, .. } = model.partial_dependence(&inputs, &column.name)?;
    let mut names = match schema.classes() {
        Some(_) => get_probability_names(schema),
        None => vec!["prediction".into()],
    };
    names
        .insert(0, if names.contains(&column.name) { "value".into() } else { column.name.clone() });
    let escaped_count = output.write(|out| {
        let escaped_name_count = write::header(out, names)?;
        let escaped_field_count = write::rows(out, grid.len(), |point, record| {
            match column.kind {
                ColumnKind::Numeric => record.number(grid[point]),
                _ => record.text(&column.format_value(grid[point])),
            };
            record.numbers(&scores.row(point).to_vec());
        })?;
        Ok(escaped_name_count + escaped_field_count)
    })?;
    print_formula_warning(escaped_count);
    Ok(())
}
