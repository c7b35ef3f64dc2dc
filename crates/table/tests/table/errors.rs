//! Messages for files that cannot be read.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use table::{CsvSource, Hint, PredictionTable, ReadOptions, TestTable};

use crate::{CLEAN, build_csv, create_source, get_error_message, read_training};

#[test]
fn late_text_in_numeric_column_is_reported_with_its_line() {
    let file = build_csv("x,y", 1_000_000, |row| {
        if row == 899_999 { "oops,1".into() } else { format!("{},{}", row % 97, row % 5) }
    });
    assert!(
        get_error_message(&*file)
            .starts_with(r#"t.csv, line 900001, column "x": "oops" is not a plain number"#)
    );
}

#[test]
fn errors_give_the_physical_line() {
    let cases = [
        (
            "x,y\n1,2\n3\n4,5\n",
            r#"t.csv, line 3, column "y": the row has 1 field, but the header has 2"#,
        ),
        (
            "x,y\r\n\"a\r\nb\",2\r\n\r\nc,4,5\r\n",
            "t.csv, line 5: the row has 3 fields, but the header has 2",
        ),
        ("x,y\n1,2,3\n2,5,6\n1,8,9\n", "t.csv, line 2: the row has 3 fields"),
        ("x,z,x,y\n1,2,3,4\n", r#"t.csv, line 1: columns 1 and 3 are both named "x""#),
        ("x,y\na,1\n\"b,2\nc,3\n", "t.csv, line 3: a quote is opened and not closed"),
        ("x,y\n\"b,2\nc,3\n\"d,4\n", "t.csv, line 2: a quote is opened and not closed"),
        ("x,y\n1,\n\n2,5\n3,6\n4,inf\n", r#"t.csv, line 6, column "y": the target is infinite"#),
        (
            "x,y\n1,4\n2,5\n3,six\n4,7\n",
            r#"t.csv, line 4, column "y": "six" is not a plain number"#,
        ),
        ("x,y\n\"1,234\",4\n7,5\n", r#"t.csv, line 2, column "x": "1,234" is not a plain number"#),
        (
            "x;y\n1.234;4\n7;5\n",
            r#"t.csv, line 2, column "x": "1.234" is not a plain number, and the file does not show"#,
        ),
        ("x,y\n$4,4\n$5.50,5\n", r#"t.csv, line 2, column "x": "$4" is not a plain number"#),
        (
            "x,y\n01/02/2024,4\n03/04/2024,5\n",
            r#"t.csv, line 2, column "x": "01/02/2024" may have its day or its month first"#,
        ),
        (
            "x,y\n2024-01-02,4\n2024-01-03,4\n2024-02-30,5\n",
            r#"t.csv, line 4, column "x": "2024-02-30" is not a date"#,
        ),
        (
            "k,x,y\na,1,1\nb,1,2\na,1,3\nb,1,4\na,1,5\nTotal,5,15\n",
            r#"t.csv, line 7, column "y": the last row holds the totals"#,
        ),
        ("x,y\n", "t.csv: there are no rows below the header"),
        ("\n\n", "t.csv: the file is empty"),
        ("PK\u{3}\u{4}", "t.csv: this is not plain text"),
    ];
    for (file, message) in cases {
        assert!(get_error_message(file).starts_with(message), "{}", get_error_message(file));
    }
}

#[test]
fn unknown_column_error_suggests_a_name() {
    let error = ReadOptions::new("knd").read(&create_source(CLEAN)).unwrap_err();
    assert_eq!(
        error.to_string(),
        r#"t.csv, line 1: there is no column "knd"; did you mean "kind"?"#
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3_000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn arbitrary_input_gives_data_or_a_located_error(
        file in "(size,kind,y\n|y\n|y,size\n|)(1|2\\.5|NA|oak|é|y|1/2/2024|,|,|,|;|\"| |\t|\n|\n|\r){0,40}",
    ) {
        let (file, clean) = (create_source(file), read_training(CLEAN).data);
        let errors = [
            ReadOptions::new("y").read(&file).err(),
            PredictionTable::read(&file, clean.schema(), &["y".into()]).err(),
            TestTable::read(&file, clean.schema()).err(),
        ];
        prop_assert!(errors.iter().flatten().all(|error| error.to_string().starts_with("t.csv")));
    }
}

#[test]
fn chance_sum_is_not_a_totals_row() {
    let source = CsvSource::memory("t.csv", "team,y\na,2\nb,-1\na,3\nb,-2\na,1\nb,-2\na,1\n");
    assert_eq!(ReadOptions::new("y").read(&source).unwrap().data.rows(), 7);
}

#[test]
fn stray_quotes_around_rows_are_an_error_in_any_column_and_dialect() {
    for (delimiter, line_end) in [(",", "\n"), (";", "\r\n"), ("\t", "\n"), ("|", "\r")] {
        for (column, last_row, is_numeric) in (0..3).flat_map(|column| {
            [(column, 21, true), (column, 120, true), (column, 21, false), (column, 120, false)]
        }) {
            let file = build_csv("a,b,c,y", 150, |row| {
                let mut fields = vec![if is_numeric { format!("{row}") } else { "oak".into() }; 4];
                fields[column] = match row {
                    20 => "\"Big bolt".into(),
                    _ if row == last_row => "nail 5\"".into(),
                    _ => "rod".into(),
                };
                fields.join(",")
            });
            let message = get_error_message(file.replace(',', delimiter).replace('\n', line_end));
            assert!(message.starts_with("t.csv, line 22: a quote that opens here"), "{message}");
        }
    }
}

#[test]
fn multi_line_text_is_not_mistaken_for_stray_quotes() {
    for (header, record) in [
        ("x,note,y", "1,\"12 Main St, Apt 4\nSpringfield, IL\",5"),
        ("x,note,y", "1,\"red,green\nblue,grey\",5"),
        ("note,y", "\"12 Main St, Apt 4\nSpringfield, IL\nUSA\",yes"),
        ("y,note", "5,\"one\n\ntwo\nthree\""),
    ] {
        assert_eq!(read_training(build_csv(header, 3, |_| record.into())).data.rows(), 3);
    }
}

#[test]
fn only_the_hint_names_a_flag() {
    let error = ReadOptions::new("y").read(&create_source("x,y\n$4,4\n$5.50,5\n")).unwrap_err();
    assert_eq!(error.hint(), Some(Hint::IgnoreOrSetCategorical));
    assert!(!error.to_message().contains('`') && error.to_string().contains("`categorical`"));
}
