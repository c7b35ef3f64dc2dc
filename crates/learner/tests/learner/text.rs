//! Parsing of text values, and `Row::set`.

use learner::ndarray::array;
use learner::{Column, ColumnKind, Dataset, DateOrder, Fitted, Levels, Model, TextFormat, text};

#[test]
fn date_formats_parse_to_the_same_day() {
    let forms = [
        "2024-01-31",
        "2024-1-31",
        "2024/01/31",
        "31.01.2024",
        "31 Jan 2024",
        "31 January 2024",
        "31-Jan-24",
        "Jan 31, 2024",
        "31/01/2024",
        "31/1/24",
        "31.01.24",
        "31-01-24",
        "2024-01-31 00:00:00 UTC",
        "2024-01-31T02:00:00+02:00",
    ];
    for form in forms {
        assert_eq!(DateOrder::DayFirst.parse_days(form), Some(19_753.0), "{form}");
    }
    for form in ["1/31/2024 18:00", "1/31/2024 6:00:00 PM", "2024-01-31T18:00:00.000Z"] {
        assert_eq!(DateOrder::MonthFirst.parse_days(form), Some(19_753.75), "{form}");
    }
}

#[test]
fn date_parser_rejects_other_text() {
    for text in [
        "2023-02-29",
        "1.2.3",
        "1.2.30",
        "20240131",
        "45322",
        "01/31/2024",
        "31/01/2024x",
        "日本語",
    ] {
        assert_eq!(DateOrder::DayFirst.parse_days(text), None, "{text}");
    }
}

#[test]
fn category_lookup_normalizes_and_precedes_missing_tokens() -> learner::Result<()> {
    let levels = Levels::new(["1", "NA", "True", "é"])?;
    let column = Column { name: "x".into(), kind: ColumnKind::Categorical(levels) };
    for (code, text) in ["1.0", " NA ", "TRUE", "e\u{301}"].into_iter().enumerate() {
        assert_eq!(column.parse_value(text)?, Some(code as f64));
    }
    assert!(column.parse_value("n/a")?.is_some_and(f64::is_nan));
    assert_eq!(column.parse_value("01")?, Some(0.0));
    Ok(())
}

#[test]
fn normalization_keeps_case_of_codes_only() {
    for (a, b) in [("Oak", "OAK"), ("New York", "new york"), ("No", "NO"), ("ｏａｋ", "oak")] {
        assert_eq!(text::normalize_category(a), text::normalize_category(b));
    }
    for (a, b) in [("A", "a"), ("Co", "CO"), ("AABB", "aabb"), ("xYz", "xyZ"), ("1.10", "1.1")] {
        assert_ne!(text::normalize_category(a), text::normalize_category(b));
    }
}

#[test]
fn two_digit_years_fall_in_the_window_from_first_year() {
    let parse_year =
        |order: DateOrder, text, first_year| Some(order.parse_date(text, first_year)?.year);
    assert_eq!(parse_year(DateOrder::MonthFirst, "06/20/55", 1920), Some(1955));
    assert_eq!(parse_year(DateOrder::YearFirst, "20-Jun-19", 1920), Some(2019));
    assert_eq!(parse_year(DateOrder::TwoDigitYearFirst, "20/06/19", 1920), Some(1920));
    assert_eq!(parse_year(DateOrder::DayFirst, "29/02/00", 1900), None);
    assert_eq!(parse_year(DateOrder::DayFirst, "01/02/03", i16::MIN), None);
    assert_eq!(
        DateOrder::DayFirst.parse_days("01/01/68"),
        DateOrder::DayFirst.parse_days("2068-01-01")
    );
}

#[test]
fn category_lookup_matches_equal_booleans_and_numbers_only() -> learner::Result<()> {
    let cases: [(&[&str], &str, Option<usize>); 15] = [
        (&["False", "True"], "1", Some(1)),
        (&["False", "True"], "n", Some(0)),
        (&["0", "1"], "YES", Some(1)),
        (&["N", "Y"], "0.0", Some(0)),
        (&["no", "unknown", "yes"], "T", Some(2)),
        (&["01", "02"], "2", Some(1)),
        (&["1", "2.5"], "02.50", Some(1)),
        (&["F", "M"], "0", None),
        (&["E", "N", "S"], "no", None),
        (&["A", "F", "T"], "1", None),
        (&["0", "1", "2"], "yes", None),
        (&["01", "001"], "1", None),
        (&["10"], "1", None),
        (&["-1"], "1", None),
        (&["1234567890123456701"], "1234567890123456702", None),
    ];
    for (names, name, expected) in cases {
        assert_eq!(Levels::new(names)?.find(name), expected, "{name} in {names:?}");
    }
    Ok(())
}

#[test]
fn missing_tokens_replace_the_defaults() {
    let format = TextFormat::from_missing_tokens(Some(vec!["-999".into(), "9999-12-31".into()]));
    assert!(["", "-999", "-999.0"].iter().all(|text| format.parse_number(text).unwrap().is_nan()));
    assert!(format.parse_days(DateOrder::YearFirst, "9999-12-31").unwrap().is_nan());
    assert_eq!((format.parse_number("-"), format.is_missing_category("null")), (None, false));
}

/// Predicts the value of its first column.
struct FirstColumn;

impl Model for FirstColumn {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        scores[0] = row[0];
    }
}

#[test]
fn row_set_accepts_integers_booleans_and_dates() -> learner::Result<()> {
    let data = Dataset::regression(array![[0.0]], [0.0])?.with_names(["length"])?;
    let numeric = Fitted::new(FirstColumn, &data);
    assert_eq!(numeric.row().set("length", 7_usize)?.predict(), 7.0);
    assert_eq!(numeric.row().set("length", true)?.predict(), 1.0);
    let error = numeric.row().set("lenght", 1_u8).err().unwrap();
    assert_eq!(error.to_string(), r#"there is no column "lenght"; did you mean "length"?"#);

    let flags = Fitted::new(FirstColumn, &data.clone().with_categorical("length", ["Y", "N"])?);
    assert_eq!(flags.row().set("length", false)?.predict(), 1.0);
    assert_eq!(flags.row().set("length", 1)?.predict(), 0.0);

    let long_codes = [1_234_567_890_123_456_701_u64, 1_234_567_890_123_456_702];
    let codes = Fitted::new(FirstColumn, &data.clone().with_categorical("length", long_codes)?);
    assert_eq!(codes.row().set("length", long_codes[1])?.predict(), 1.0);
    assert!(codes.row().set("length", long_codes[1] as f64)?.unseen().eq(["length"]));

    let dates = Fitted::new(FirstColumn, &data.with_dates("length")?);
    assert_eq!(dates.row().set("length", "1970-02-01")?.predict(), 31.0);
    Ok(())
}
