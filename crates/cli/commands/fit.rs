use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use pipeline::{ShardIndex, TrainingConfig, TrainingInput};
use serde_json::json;

use crate::args::fit::FitArgs;
use crate::output::path::OutputPath;
use crate::output::progress::with_progress;
use crate::output::terminal::{
    print_error, print_formula_warning, print_json, print_note, print_paragraphs,
    print_table_warnings,
};
use crate::output::warnings::{format_summary, print_training_warnings, warnings_to_json};

pub fn run(args: &FitArgs) -> Result<()> {
    let (config, inspection_options) = (args.to_config(), args.to_inspection_options());
    config.validate()?;
    inspection_options.validate(&config)?;
    args.shard.map_or(Ok(()), |_| config.validate_for_shards())?;
    let (model_file, [held_out_file, curve_file, report_file]) = check_outputs(args)?;

    let start = Instant::now();
    let rows = config.columns.read(&args.csv.open(&args.file)?)?;
    let read_seconds = start.elapsed().as_secs_f64();
    print_table_warnings(&rows.warnings);
    if let Some(index) = args.shard {
        return fit_shard(args, &config, rows.into(), index, &model_file);
    }
    let result = with_progress(|monitor| pipeline::train(&config, rows, monitor))?;
    print_training_warnings(&result.summary.warnings, !args.json);

    // A failed output does not stop the others.
    let mut errors = Vec::from_iter(model_file.write_model(&result.model).err());
    let is_saved = errors.is_empty();
    if let Some(file) = held_out_file {
        let written = file.write(|out| Ok(result.write_held_out(out)?));
        errors.extend(written.map(print_formula_warning).err());
    }
    let inspection = match result.inspect(inspection_options) {
        Ok(inspection) => inspection,
        Err(error) => {
            errors.iter().for_each(print_error);
            let state = if is_saved { "saved, but" } else { "not saved, and" };
            return Err(error).context(format!("the model is {state} not inspected"));
        }
    };
    if let Some(file) = curve_file {
        errors.extend(file.write(|out| Ok(result.write_curve(&inspection, out)?)).err());
    }
    if let Some(file) = report_file {
        let page = with_progress(|monitor| result.render_report_with(&inspection, monitor));
        let written = page.map_err(Into::into).and_then(|page| file.write_bytes(page.as_bytes()));
        errors.extend(written.err());
    }
    if let Some(last_error) = errors.pop() {
        errors.iter().for_each(print_error);
        if is_saved {
            print_note(format!("the model is saved to {}", model_file.path().display()));
        }
        return Err(last_error);
    }

    let importance = inspection.importance.filter(|_| args.importance.is_some());
    if args.json {
        let mut json = json!(result.summary);
        importance.iter().for_each(|importance| json["importance"] = json!(importance));
        json["warnings"] = warnings_to_json(&result.summary.warnings);
        json["file"] = model_file.path().to_string_lossy().into();
        json["seconds"]["read"] = read_seconds.into();
        return print_json(&json);
    }
    let saved = format!("Saved to {model_file}.");
    let importance = importance.map(|importance| importance.to_string());
    print_paragraphs([format_summary(&result.summary)].into_iter().chain(importance).chain([saved]))
}

fn fit_shard(
    args: &FitArgs,
    config: &TrainingConfig,
    input: TrainingInput,
    index: ShardIndex,
    file: &OutputPath,
) -> Result<()> {
    let (shard, warnings) = pipeline::train_shard(config, input, index)?;
    print_training_warnings(&warnings, false);
    file.write_model(&shard)?;
    let (ShardIndex { number, count }, path) = (index, file.path().to_string_lossy());
    match args.json {
        true => print_json(&json!({ "shard": number, "shards": count, "file": path })),
        false => print_paragraphs([format!("Saved shard {number} of {count} to {file}.")]),
    }
}

/// The model's file, and those of `--held-out`, `--curve` and `--report`.
fn check_outputs(args: &FitArgs) -> Result<(OutputPath, [Option<OutputPath>; 3])> {
    let inputs = [args.file.as_path()];
    let model = match &args.output {
        Some(path) => OutputPath::file(path, &inputs)?,
        None => OutputPath::file(&get_default_path(args), &inputs)?.with_backup(),
    };
    let check_path = |path: &Path| OutputPath::beside_summary(path, &inputs);
    let mut files = [None, None, None];
    let flags =
        [("--held-out", &args.held_out), ("--curve", &args.curve), ("--report", &args.report)];
    for (index, (flag, path)) in flags.into_iter().enumerate() {
        let Some(file) = path.as_deref().map(check_path).transpose()? else { continue };
        let name = file.path().display();
        ensure!(
            !file.conflicts_with(&model),
            "{flag} names the model's own file or its backup, {name}"
        );
        let is_taken = files.iter().flatten().any(|other| file.conflicts_with(other));
        ensure!(!is_taken, "{flag} names the file of another flag, {name}");
        files[index] = Some(file);
    }
    Ok((model, files))
}

fn get_default_path(args: &FitArgs) -> PathBuf {
    let is_compressed = args.file.extension().is_some_and(|extension| extension == "gz");
    let file = if is_compressed { args.file.with_extension("") } else { args.file.clone() };
    let stem = file.file_stem().filter(|_| file != Path::new("-"));
    let shard = args.shard.map(|ShardIndex { number, count }| format!("{number}-of-{count}."));
    PathBuf::from(stem.unwrap_or("model".as_ref()))
        .with_added_extension(shard.unwrap_or_default() + "bagstack")
}
