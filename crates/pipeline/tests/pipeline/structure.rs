//! Group and time columns that the configuration does not name.

use pipeline::{
    EvaluationOptions, ImportanceMethod, InspectionOptions, ModelKind, Monitor, Warning, evaluate,
};
use table::{CsvSource, TestTable};

use crate::{Random, build_config, fit, format_date, generate_csv, get_score};

/// 150 patients with six visits each. A patient's class is a coin flip, and `height` is constant.
fn generate_visits(column: &str, format_identifier: fn(usize) -> String, seed: u64) -> String {
    generate_csv(&format!("{column},height,x,y"), 150, seed, |patient, random| {
        let (height, class) = (random.draw_uniform(), random.draw_index(2));
        let format_visit = |_| {
            format!("{},{height},{},{class}", format_identifier(patient), random.draw_uniform())
        };
        Vec::from_iter((0..6).map(format_visit)).join("\n")
    })
}

fn generate_random_walk(column: &str, format_time: fn(usize) -> String) -> String {
    let mut position = 0.0;
    generate_csv(&format!("{column},x,y"), 600, 1, |row, random| {
        position += random.draw_normal();
        format!("{},{},{position}", format_time(row), random.draw_uniform())
    })
}

#[test]
fn repeated_identifier_is_scored_on_new_groups() {
    type FormatIdentifier = fn(usize) -> String;
    let (number, text): (FormatIdentifier, FormatIdentifier) =
        (|index| (1_000 + index).to_string(), |index| format!("P{index:04}"));
    for (column, format_identifier) in
        [("patient_id", number), ("CustomerNo", text), ("k", number), ("k", text)]
    {
        let summary =
            fit(&build_config(ModelKind::Forest), &generate_visits(column, format_identifier, 1))
                .summary;
        assert_eq!(
            (summary.held_out.column.as_deref(), summary.group_count),
            (Some(column), Some(150))
        );
        assert!(summary.column_count == 3 && summary.held_out.kind == "5 folds by group");
        assert!((get_score(&summary.held_out.metrics) - 0.5).abs() < 0.12, "{summary}");
        assert!(get_score(&summary.held_out_shuffled.unwrap().metrics) > 0.8);
    }
}

#[test]
fn detection_changes_the_score_and_not_the_predictions() {
    let csv = generate_visits("patient_id", |index| index.to_string(), 2);
    let mut config = build_config(ModelKind::Stack);
    let detected = fit(&config, &csv);
    config.columns.no_group = true;
    let shuffled = fit(&config, &csv);
    assert!(shuffled.summary.held_out_shuffled.is_none() && shuffled.summary.warnings.is_empty());
    assert_eq!(
        detected.summary.held_out_shuffled.unwrap().metrics,
        shuffled.summary.held_out.metrics
    );
    let row = stacking::ndarray::array![[7.0, 0.5, 0.5]];
    assert_eq!(detected.model.scores(&row).unwrap(), shuffled.model.scores(&row).unwrap());
}

#[test]
fn ignored_identifier_still_groups_the_score() {
    let mut config = build_config(ModelKind::Forest);
    config.columns.ignore = vec!["patient_id".into()];
    let summary =
        fit(&config, &generate_visits("patient_id", |index| format!("P{index}"), 3)).summary;
    assert!(summary.column_count == 2 && get_score(&summary.held_out.metrics) < 0.62, "{summary}");
}

#[test]
fn time_column_is_scored_forward() {
    type FormatTime = fn(usize) -> String;
    let columns: [(&str, FormatTime); 3] = [
        ("when", format_date),
        ("timestamp", |row| (1_700_000_000 + 60 * row).to_string()),
        ("week", |row| row.to_string()),
    ];
    for (column, format_time) in columns {
        let (mut config, csv) =
            (build_config(ModelKind::Stack), generate_random_walk(column, format_time));
        let result = fit(&config, &csv);
        let summary = &result.summary;
        assert_eq!(summary.held_out.kind, "nested, 5 periods forward in time");
        let shuffled = get_score(&summary.held_out_shuffled.as_ref().unwrap().metrics);
        assert!(shuffled > 0.9 && get_score(&summary.held_out.metrics) < 0.75, "{summary}");
        let options = InspectionOptions {
            importance: Some(ImportanceMethod::Permutation),
            ..Default::default()
        };
        let importance = result.inspect(options).unwrap().importance.unwrap();
        assert!(
            importance.columns.iter().any(|entry| entry.column == column && entry.value == 0.0)
        );
        config.columns.no_time = true;
        assert_eq!(get_score(&fit(&config, &csv).summary.held_out.metrics), shuffled);
    }
}

#[test]
fn columns_without_an_effect_on_the_score_are_left_alone() {
    let generate = |column: &str, generate_field: &dyn Fn(&mut Random) -> (String, f64)| {
        generate_csv(&format!("{column},x,y"), 600, 4, |_, random| {
            let ((field, effect), x) = (generate_field(random), random.draw_uniform());
            format!("{field},{x},{}", effect + 5.0 * x + random.draw_normal())
        })
    };
    let draw_date = |random: &mut Random, slope: f64| {
        let day = random.draw_index(5_000);
        (format_date(day), slope * day as f64)
    };
    let draw_code = |random: &mut Random, prefix: &str, count, period| {
        let code = random.draw_index(count);
        (format!("{prefix}{code}"), (code % period) as f64)
    };
    let tables = [
        generate("signup", &|random| draw_date(random, 0.0)),
        generate("date_of_birth", &|random| draw_date(random, 0.01)),
        generate("user_id", &|random| draw_code(random, "", 100, 1)),
        generate("region_id", &|random| draw_code(random, "", 40, 7)),
        generate("city", &|random| draw_code(random, "c", 60, 7)),
        generate("quantity", &|random| draw_code(random, "", 60, 60)),
        generate("date", &|random| draw_code(random, "", 7, 7)),
    ];
    for csv in tables {
        let summary = fit(&build_config(ModelKind::Forest), &csv).summary;
        assert!(
            summary.held_out_shuffled.is_none() && summary.held_out.kind == "out-of-bag",
            "{csv:.30}: {summary}"
        );
    }
}

#[test]
fn evaluation_resamples_the_model_s_groups() {
    let mut config = build_config(ModelKind::Forest);
    config.columns.group = Some("site".into());
    config.columns.ignore = vec!["x".into()];
    let model = fit(&config, &generate_visits("site", |index| index.to_string(), 5)).model;
    let evaluate_on = |column| {
        let mut csv = generate_visits(column, |index| (500 + index).to_string(), 6);
        // A different digit in each row keeps a group's rows from being duplicates.
        csv = csv
            .lines()
            .enumerate()
            .map(|(row, line)| line.replacen(",0.", &format!(",0.0000{}", row % 10), 1) + "\n")
            .collect();
        let rows = TestTable::read(&CsvSource::memory("test.csv", csv), model.schema()).unwrap();
        evaluate(&model, &rows, &EvaluationOptions::default(), &Monitor::default()).unwrap()
    };
    let (grouped, ungrouped) = (evaluate_on("site"), evaluate_on("other"));
    let [grouped_width, ungrouped_width] = [&grouped, &ungrouped].map(|evaluation| {
        let interval = evaluation.metrics[0].interval.unwrap();
        interval.high - interval.low
    });
    assert!(grouped.group_count == Some(150) && grouped_width > 2.0 * ungrouped_width);
    assert!(ungrouped.warnings.contains(&Warning::GroupColumnAbsent { column: "site".into() }));
}
