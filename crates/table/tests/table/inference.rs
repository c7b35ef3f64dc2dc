//! Column types and roles in a training table.

use learner::{ColumnKind, DateOrder, Target};
use table::{CsvSource, ReadOptions, TaskKind, TrainingTable, Warning};

use crate::{build_csv, create_source, format_warnings, get_levels, read_training};

#[test]
fn category_order_is_independent_of_row_order() {
    let rows = ["b,10", "a,9", "C,-1", "b,9.0"];
    for file in [rows.join("\n"), rows.iter().rev().copied().collect::<Vec<_>>().join("\n")] {
        let training = ReadOptions::new("y").task(TaskKind::Classification);
        let data = training.read(&create_source(format!("x,y\n{file}"))).unwrap().data;
        assert_eq!(get_levels(&data, 0), ["C", "a", "b"]);
        assert_eq!(data.schema().classes().unwrap().names().join(" "), "-1 9 10");
    }
}

#[test]
fn text_or_binary_target_is_classification() {
    let classes = |targets: &str| {
        let rows: String = targets.split(' ').map(|y| format!("1,{y}\n")).collect();
        read_training(format!("x,y\n{rows}"))
            .data
            .schema()
            .classes()
            .map(|classes| classes.names().join(" "))
    };
    assert_eq!(classes("1 0 NA 1.0 0.0").unwrap(), "0 1");
    assert_eq!(classes("True FALSE TRUE").unwrap(), "FALSE TRUE");
    assert_eq!(classes("yes No no YES no yes").unwrap(), "no yes");
    assert_eq!(classes("+ - +").unwrap(), "+ -");
    assert_eq!(classes("0 1 2"), None);
}

#[test]
fn na_is_a_category_only_among_country_codes() {
    let data = read_training(
        "country,sex,roof,y\nNA,NA,None,1\nDE,MALE,Tile,2\nUS,FEMALE,Tile,3\n,MALE,?,4\n",
    )
    .data;
    assert_eq!(get_levels(&data, 0), ["DE", "NA", "US"]);
    assert_eq!(get_levels(&data, 1), ["FEMALE", "MALE"]);
    assert_eq!(get_levels(&data, 2), ["None", "Tile"]);
    assert!(data.column(0)[3].is_nan() && data.column(1)[0].is_nan());
}

#[test]
fn unusable_columns_and_rows_are_dropped_with_warnings() {
    let row = |row: usize| {
        format!(
            "{row},user {row},,{},{}",
            row % 3,
            if row == 4 { "NA".into() } else { row.to_string() }
        )
    };
    let TrainingTable { data, used, warnings, .. } =
        read_training(build_csv("Id,name,spare,x,y", 30, row));
    assert_eq!((data.rows(), data.width(), used[3], used[4]), (29, 1, true, false));
    assert_eq!(
        format_warnings(&warnings),
        [
            r#"left out 1 row without a target, counting as missing "NA" in 1 row; `missing` replaces the list of missing-value tokens"#,
            r#"left out "spare" as empty"#,
            r#"left out "Id", "name" as an identifier or free text"#,
        ]
    );
}

#[test]
fn column_type_does_not_depend_on_the_sample() {
    let row = |row: usize| {
        let late = if row < 30_000 { "" } else { ["oak", "ash"][row % 2] };
        let day = if row < 30_000 { 1 } else { 13 };
        format!("{late},level{},{day}/2/1970,{}", row % 20_000, row % 7)
    };
    let data = read_training(build_csv("late,many,when,y", 40_000, row)).data;
    assert_eq!(get_levels(&data, 0), ["ash", "oak"]);
    assert_eq!(get_levels(&data, 1).len(), 20_000);
    assert_eq!(data.schema().columns()[2].kind, ColumnKind::Date(DateOrder::DayFirst));
    assert_eq!((data.column(2)[0], data.column(2)[39_999]), (31.0, 43.0));
}

#[test]
fn few_repeated_mixed_values_are_categories() {
    let training = read_training(build_csv("children,y", 12, |row| {
        format!("{},{row}", ["0", "1", "2", "3+"][row % 4])
    }));
    assert_eq!(get_levels(&training.data, 0), ["0", "1", "2", "3+"]);
    assert_eq!(
        format_warnings(&training.warnings),
        [r#"read "children" as categories, since it holds "3+""#]
    );
}

#[test]
fn options_set_ignored_categorical_and_weight_columns() {
    let training = ReadOptions::new("y").ignore(["x"]).categorical(["zip"]).weight("w".to_owned());
    let data = training
        .read(&create_source("x,x,zip,w,y\n1,a,020,1,1\n2,3,3,4,2\n2,3,3,0,3\n"))
        .unwrap()
        .data;
    assert_eq!((data.width(), get_levels(&data, 0)), (1, vec!["3", "020"]));
    assert_eq!(data.weights().unwrap(), [0.25, 1.0, 0.0]);
    let error = training.read(&create_source("x,zip,w,y\n1,1,1,1\n2,3,-4,2\n")).unwrap_err();
    assert_eq!((error.line, error.column.as_deref()), (Some(3), Some("w")));
}

#[test]
fn numbers_only_rejects_other_values() {
    let training = ReadOptions::new("y").numbers_only();
    let data = training.read(&create_source("a,y\n0.2,0\n0.7,1\n")).unwrap().data;
    assert_eq!(data.target(), &Target::Values(vec![0.0, 1.0]));
    for file in ["a,y\n0.2,0\n,1\n", "a,y\n0.2,0\ninf,1\n", "a,y\n,0\noak,1\n"] {
        assert_eq!(training.read(&create_source(file)).unwrap_err().line, Some(3));
    }
}

#[test]
fn high_cardinality_target_needs_explicit_task() {
    let rows = (0..9_000).map(|row| format!("{},case {}\n", row % 7, row / 3));
    let source = CsvSource::memory("t.csv", String::from("x,y\n") + &String::from_iter(rows));
    let training = ReadOptions::new("y");
    assert!(training.read(&source).unwrap_err().to_string().contains("`task=classification`"));
    let asked = training.task(TaskKind::Classification).read(&source).unwrap();
    assert_eq!(asked.data.schema().outputs(), 3_000);
}

#[test]
fn quarters_and_playing_cards_are_categories() {
    let cards = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];
    let line =
        |row: usize| format!("{} Q{},{},{row}\n", 1981 + row % 3, 1 + row % 4, cards[row % 13]);
    let file = String::from("quarter,card,y\n") + &String::from_iter((0..52).map(line));
    let data = ReadOptions::new("y").read(&CsvSource::memory("t.csv", file)).unwrap().data;
    let levels = data.schema().columns().iter().map(|column| column.levels().unwrap().len());
    assert!(levels.eq([12, 13]));
}

#[test]
fn integers_that_f64_merges_are_categories() {
    let format_code = |row: usize| format!("12345678901234567{:02}", row % 10);
    let rows = read_training(build_csv("code,y", 100, |row| {
        format!("{},{}", format_code(row), format_code(row))
    }));
    assert_eq!((get_levels(&rows.data, 0).len(), rows.data.schema().outputs()), (10, 10));
    assert!(matches!(rows.warnings[..], [Warning::ClassCodes { .. }, Warning::LongCodes { .. }]));

    let format_row = |row: usize| {
        format!("{},{},{row}", 1_700_000_000_000_000_000 + row * 1_000_001, (1 << 62) + row)
    };
    let rows = read_training(build_csv("nanoseconds,serial,y", 100, format_row));
    assert_eq!(rows.data.schema().columns()[0].kind, ColumnKind::Numeric);
    assert_eq!(rows.warnings, [Warning::IdentifierColumns { columns: vec!["serial".into()] }]);
}

#[test]
fn zero_padded_targets_are_classes_unless_nearly_all_differ() {
    let count_outputs = |row_count, format_target: &dyn Fn(usize) -> String| {
        read_training(build_csv("x,y", row_count, |row| format!("{row},{}", format_target(row))))
            .data
            .schema()
            .outputs()
    };
    assert_eq!(count_outputs(9, &|row| ["01", "02", "07"][row % 3].into()), 3);
    assert_eq!(
        count_outputs(30_000, &|row| format!("{:02}", if row < 29_000 { 10 + row % 5 } else { 7 })),
        6
    );
    assert_eq!(count_outputs(9, &|row| ["1", "2", "7"][row % 3].into()), 1);
    assert_eq!(count_outputs(200, &|row| format!("{row:05}")), 1);
}

#[test]
fn raw_weights_and_ignored_columns_cover_the_used_rows() {
    let file = "day,person,score,name,w,x,y\n2024-01-01,7,0.5,a,2,1,1\n2024-01-02,7,0.5,b,9,2,\n2024-01-03,7,0.5,c,4,3,3\n";
    let options =
        ReadOptions::new("y").weight("w".to_owned()).ignore(["day", "person", "score", "name"]);
    let rows = options.read(&create_source(file)).unwrap();
    assert_eq!(rows.raw_weights, Some(vec![2.0, 4.0]));
    let ignored: Vec<_> =
        rows.ignored_columns.iter().map(|(column, values)| (&*column.name, &values[..])).collect();
    assert_eq!(ignored, [("day", &[19_723.0, 19_725.0][..]), ("person", &[7.0, 7.0])]);
}
