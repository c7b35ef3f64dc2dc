//! Missing-value tokens: the defaults, inferred words and a replaced list.

use learner::{Dataset, Fitted, Model};
use table::{
    CsvSource, Hint, PredictionTable, ReadOptions, SampleTable, TestTable, TokenCount, Warning,
};

use crate::{
    build_csv, create_source, format_data, format_warnings, get_error_message, get_levels,
    read_training,
};

/// Predicts the value of its first column.
struct FirstColumn;

impl Model for FirstColumn {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        scores[0] = row[0];
    }
}

fn replace_tokens(file: &str, tokens: &[&str]) -> CsvSource {
    create_source(file)
        .with_missing_tokens(Vec::from_iter(tokens.iter().map(|&token| token.into())))
}

#[test]
fn word_among_numbers_or_dates_is_missing_at_any_fraction() {
    let cases = [
        ("unknown", 1),
        ("Unknown", 30),
        ("unknown", 60),
        ("not available", 95),
        ("#DIV/0!", 2),
        ("..", 50),
        ("sensor off", 60),
    ];
    for (word, count) in cases {
        for suffix in [".5", "-01-31"] {
            let format_value = |row: usize| {
                if row < count { word.into() } else { format!("{}{suffix}", 1900 + row) }
            };
            let rows =
                read_training(build_csv("x,y", 100, |row| format!("{},{row}", format_value(row))));
            assert_eq!(
                rows.data.column(0).iter().filter(|value| value.is_nan()).count(),
                count,
                "{word}"
            );
            let tokens = vec![TokenCount { token: word.into(), row_count: count }];
            assert_eq!(
                rows.warnings,
                [Warning::InferredMissingTokens { column: "x".into(), tokens }]
            );

            let new_rows = PredictionTable::read(
                &create_source(format!("x\n{word}\n")),
                rows.data.schema(),
                &[],
            );
            assert!(new_rows.unwrap().inputs[[0, 0]].is_nan());
            let model = Fitted::new(FirstColumn, &Dataset::from(rows.data));
            assert!(model.row().set("x", word).unwrap().scores()[0].is_nan());
        }
    }
}

#[test]
fn few_repeated_numbers_with_a_word_remain_categories() {
    let rows = read_training(build_csv("x,y", 40, |row| {
        format!("{},{row}", ["1", "2", "3", "unknown"][row % 4])
    }));
    assert_eq!(get_levels(&rows.data, 0), ["1", "2", "3", "unknown"]);
}

#[test]
fn numeric_target_drops_missing_words_and_rejects_other_words() {
    let build_file = |word: &str| {
        build_csv("x,y", 100, |row| {
            if row < 60 { format!("{row},{word}") } else { format!("{row},{row}.5") }
        })
    };
    let rows = read_training(build_file("unknown"));
    assert_eq!((rows.data.rows(), rows.data.schema().classes()), (40, None));
    assert!(rows.warnings[0].to_string().contains(r#""unknown" in 60 rows"#));
    assert_eq!(
        TestTable::read(&create_source(build_file("unknown")), rows.data.schema())
            .unwrap()
            .inputs
            .nrows(),
        40
    );
    assert!(get_error_message(build_file("free")).contains(r#""free" is not a plain number"#));
}

#[test]
fn dropped_class_is_named_and_a_replaced_list_keeps_it() {
    let file = "x,y\n1,high\n2,null\n3,low\n4,null\n5,\n";
    let tokens = vec![TokenCount { token: "null".into(), row_count: 2 }];
    assert_eq!(
        read_training(file).warnings,
        [Warning::MissingTargets { column: "y".into(), row_count: 3, tokens }]
    );
    let data = ReadOptions::new("y").read(&replace_tokens(file, &[""])).unwrap().data;
    assert_eq!((data.rows(), data.schema().outputs()), (4, 3));
    assert_eq!(
        &TestTable::read(&create_source(file), data.schema()).unwrap().target,
        data.target()
    );
}

#[test]
fn replaced_tokens_are_stored_for_prediction() {
    let file = "x,kind,y\n-999,NA,1\n-999.0,x,2\n3,oak,4\n4,oak,-999\n";
    let data = ReadOptions::new("y").read(&replace_tokens(file, &["-999", "x"])).unwrap().data;
    assert_eq!(
        format_data(&data),
        r#"[("x", [NaN, NaN, 3.0]), ("kind", [0.0, NaN, 1.0])] Values([1.0, 2.0, 4.0])"#
    );
    let read_inputs = |file| {
        PredictionTable::read(&create_source(file), data.schema(), &[])
            .map(|rows| rows.inputs.to_string())
    };
    assert_eq!(read_inputs("x,kind\n-999,NA\n").unwrap(), "[[NaN, 0]]");
    assert_eq!(read_inputs("x,kind\nNA,oak\n").unwrap_err().hint(), Some(Hint::SetMissingTokens));
    let model = Fitted::new(FirstColumn, &Dataset::from(data));
    assert!(model.row().set("x", -999).unwrap().scores()[0].is_nan());
    assert!(model.row().set("x", "NA").is_err());
}

#[test]
fn missing_group_or_time_error_names_the_token() {
    let file = "x,key,y\n1,1,1\n2,null,2\n3,2,4\n";
    for options in [
        ReadOptions::new("y").group("key".to_owned()),
        ReadOptions::new("y").time("key".to_owned()),
    ] {
        assert!(
            options
                .read(&create_source(file))
                .unwrap_err()
                .problem
                .contains(r#""null" counts as missing"#)
        );
    }
    assert!(
        ReadOptions::new("y").group("key".to_owned()).read(&replace_tokens(file, &["NA"])).is_ok()
    );
}

#[test]
fn samples_name_their_tokens_and_reject_those_outside_a_replaced_list() {
    let file = "amount,region\n5,NA\n-,EU\n-,EU\n7,null\n8,EU\n";
    let read_samples = |source| SampleTable::read(&source, &["amount".into()], &["region".into()]);
    let samples = read_samples(create_source(file)).unwrap();
    assert_eq!(samples.complete_rows, [0, 4]);
    let messages = format_warnings(&samples.warnings);
    assert!(messages[0].contains(r#""-" in 2 rows"#) && messages[1].contains(r#""null" in 1 row"#));
    assert_eq!(read_samples(replace_tokens(file, &["NA"])).unwrap_err().line, Some(3));
}
