//! Rows that are read against a model's schema.

use learner::{ColumnProfile, Target, TrainingProfile};
use table::{CsvSource, PredictionTable, ReadOptions, TestTable};

use crate::{CLEAN, build_csv, create_source, format_warnings, read_training};

#[test]
fn new_rows_take_types_from_the_schema() {
    let training = ReadOptions::new("y")
        .categorical(["zip"])
        .read(&create_source("zip,x,y\n10,1,1\n20,2,2\n30,3,3\n"));
    let data = training.unwrap().data;
    let read_training = |file| PredictionTable::read(&create_source(file), data.schema(), &[]);
    assert_eq!(
        read_training("other,X,zip\n?,5,30.0\n").unwrap().inputs.row(0).to_vec(),
        [2.0, 5.0]
    );

    let unseen = read_training("zip,x\n40,1\n40,1\nNA,1\n").unwrap();
    assert!(unseen.inputs.column(0).iter().all(|field| field.is_nan()));
    assert_eq!(
        format_warnings(&unseen.warnings),
        [
            r#"values of "zip" that are not among the model's categories count as missing, in 2 rows: "40""#
        ]
    );

    assert!(
        read_training("x\n1\n").unwrap_err().problem.starts_with(r#"there is no column "zip""#)
    );
    let error = read_training("zip,x\n10,low\n10,high\n").unwrap_err();
    assert_eq!((error.line, error.column.as_deref()), (Some(2), Some("x")));
}

#[test]
fn empty_row_keeps_its_index() {
    let rows = PredictionTable::read(
        &create_source("size,kind\n1,oak\n,\n3,ash\n,\n"),
        read_training(CLEAN).data.schema(),
        &["size".into()],
    )
    .unwrap();
    assert_eq!((rows.inputs.nrows(), rows.kept[0].get(1), rows.kept[0].get(2)), (3, "", "3"));
}

#[test]
fn test_rows_allow_missing_targets_and_unknown_classes() {
    let data = read_training("x,y\n1,no\n2,yes\n").data;
    let rows = TestTable::read(&create_source("y,x\nyes,1\n,2\nmaybe,3\n"), data.schema()).unwrap();
    assert_eq!(rows.target, Target::Classes(vec![1, 2]));
    assert_eq!((rows.inputs.column(0).to_vec(), rows.warnings.len()), (vec![1.0, 3.0], 2));
}

#[test]
fn new_dates_may_have_another_unambiguous_order() {
    let training = CsvSource::memory("t.csv", "day,y\n1970-01-01,1\n1970-01-02,2\n1970-01-03,4\n");
    let data = ReadOptions::new("y").read(&training).unwrap().data;
    let days =
        |file| PredictionTable::read(&CsvSource::memory("new.csv", file), data.schema(), &[]);
    assert_eq!(
        days("day\n01/02/1970\n13/01/1970\n").unwrap().inputs.column(0).to_vec(),
        [31.0, 12.0]
    );
    assert!(days("day\n01/02/1970\n").is_err());
}

#[test]
fn booleans_match_in_any_spelling_for_inputs_and_classes() {
    let spellings = [["False", "True"], ["0", "1"], ["no", "yes"], ["N", "Y"], ["F", "T"]];
    let build_file =
        |pair: [&str; 2]| build_csv("flag,y", 4, |row| format!("{0},{0}", pair[row % 2]));
    for (training, test) in spellings.iter().flat_map(|&a| spellings.map(|b| (a, b))) {
        let data = read_training(build_file(training)).data;
        let rows = TestTable::read(&create_source(build_file(test)), data.schema()).unwrap();
        assert_eq!(rows.inputs.column(0).to_vec(), [0.0, 1.0, 0.0, 1.0], "{training:?} {test:?}");
        assert_eq!((&rows.target, rows.warnings.len()), (data.target(), 0));
    }
    let counts = read_training("x,y\n0,1\n1,2\n2,3\n").data;
    assert!(PredictionTable::read(&create_source("x\nT\n"), counts.schema(), &[]).is_err());
}

#[test]
fn class_codes_match_without_their_padding() {
    let data = read_training("x,y\n1,01\n2,02\n3,07\n").data;
    let rows = TestTable::read(&create_source("x,y\n1,7\n2,1.0\n"), data.schema()).unwrap();
    assert_eq!(rows.target, Target::Classes(vec![2, 0]));
}

#[test]
fn test_rows_have_the_groups_of_the_profile() {
    let data = read_training("x,y\n1,1\n2,2\n3,4\n").data;
    let columns = vec![ColumnProfile { range: None, missing_fraction: 0.0 }];
    let profile =
        TrainingProfile { columns, group_column: Some("person".into()), count_column: None };
    let schema = data.schema().select(&[0]).unwrap().with_profile(profile).unwrap();
    let read_groups = |file| TestTable::read(&create_source(file), &schema).unwrap().groups;
    assert_eq!(read_groups("x,person,y\n1,b,1\n1,,1\n1,a,\n1,,1\n1,b,1\n"), Some(vec![0, 1, 2, 0]));
    assert_eq!(read_groups("x,y\n1,1\n"), None);
}
