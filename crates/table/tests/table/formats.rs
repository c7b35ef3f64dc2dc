//! Delimiters, encodings, headers and number formats.

use table::{CsvSource, PredictionTable, ReadOptions, Warning};

use crate::{
    CLEAN, build_csv, create_source, format_data, get_error_message, get_levels, read_training,
};

#[test]
fn all_file_variants_give_the_same_data() {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(order).collect()
    };
    let lines = |change: &dyn Fn(usize, &str) -> String| -> Vec<u8> {
        CLEAN
            .lines()
            .enumerate()
            .map(|(index, line)| change(index, line) + "\n")
            .collect::<String>()
            .into()
    };
    let files: Vec<Vec<u8>> = vec![
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace('\n', "\n\n  \n").into(),
        CLEAN.trim_end().into(),
        CLEAN.replace(',', "\t").into(),
        CLEAN.replace(',', "|").into(),
        CLEAN.replace(',', ";").into(),
        CLEAN.replace(',', ";").replace('.', ",").into(),
        CLEAN.replace(',', "\t").replace('.', ",").into(),
        CLEAN.replace(',', " , ").into(),
        CLEAN.replace("\n,", "\nn/a,").into(),
        CLEAN.replace("\n,", "\n-,").into(),
        CLEAN.replacen("oak", "ｏａｋ", 1).into(),
        CLEAN.replace('é', "e\u{301}").into(),
        format!("\u{feff}{CLEAN}").into(),
        format!("Trees of 2024\n\n{CLEAN}").into(),
        format!("Exported,today,\nRows,4,\n,,\n{CLEAN},,\n,,\n").into(),
        format!("sep=;\n{}", CLEAN.replace(',', ";")).into(),
        CLEAN.chars().map(|c| c as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        lines(&|_, line| format!("\"{}\"", line.replace(',', "\", \""))),
        lines(&|_, line| format!("{line},")),
        lines(&|index, line| if index == 0 { line.into() } else { format!("{line},") }),
        lines(&|index, line| {
            if index == 0 { format!(",{line}") } else { format!("{index},{line}") }
        }),
        lines(&|index, line| if index == 0 { line.into() } else { format!("\"{index}\",{line}") }),
    ];
    let clean = read_training(CLEAN).data;
    assert_eq!(
        format_data(&clean),
        r#"[("size", [1.5, 2.25, NaN, 4.0]), ("kind", [1.0, 2.0, 0.0, 1.0])] Values([10.0, 12.5, 17.0, 3.0])"#
    );
    let new = |file: &[u8]| {
        PredictionTable::read(&create_source(file), clean.schema(), &[]).unwrap().inputs.to_string()
    };
    for file in files {
        let shown = String::from_utf8_lossy(&file);
        assert_eq!(format_data(&read_training(&*file).data), format_data(&clean), "{shown}");
        assert_eq!(new(&file), new(CLEAN.as_bytes()), "{shown}");
    }
}

#[test]
fn utf16_file_is_read_from_disk() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let bytes: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(&file, bytes).unwrap();
    let training = ReadOptions::new("y").read(&CsvSource::open(&file).unwrap()).unwrap();
    assert_eq!(format_data(&training.data), format_data(&read_training(CLEAN).data));
}

#[test]
fn wide_table_is_read_completely() {
    let line =
        |field: &dyn Fn(usize) -> String| (0..10_000).map(field).collect::<Vec<_>>().join(",");
    let header = line(&|column| format!("x{column}")) + ",y";
    let data = read_training(build_csv(&header, 40, |row| {
        line(&|column| (row * column).to_string()) + &format!(",{row}")
    }))
    .data;
    assert_eq!((data.rows(), data.width(), data.column(9_999)[39]), (40, 10_000, 39.0 * 9_999.0));
}

#[test]
fn unambiguous_thousands_separators_are_parsed() {
    let numbers = |file: &str| {
        let rows = ReadOptions::new("y").read(&CsvSource::memory("t.csv", file));
        rows.map(|rows| rows.data.column(0).to_vec()).map_err(|error| error.to_string())
    };
    for file in [
        "x,y\n\"1,234\",1\n\"-1,000,000.5\",2\n7.25,3\n",
        "x;y\n1.234,0;1\n-1.000.000,5;2\n7,25;3\n",
        "x;y\n1\u{a0}234;1\n-1\u{a0}000\u{a0}000,5;2\n7,25;3\n",
        "x;z;y\n1.234;1.000,5;1\n-1.000.000,5;2;2\n7,25;3;3\n",
        "x\ty\n1,234\t1\n-1,000,000.5\t2\n7.25\t3\n",
        "x;y\n1'234;1\n-1'000'000.5;2\n7.25;3\n",
    ] {
        assert_eq!(numbers(file), Ok(vec![1_234.0, -1_000_000.5, 7.25]), "{file}");
    }
    for file in [
        "x,y\n\"1,234\",1\n5,2\n7,3\n",
        "x,y\n\"1,234.5\",1\n\"12,34.5\",2\n7,3\n",
        "x;y\n2.078;1\n831;2\n7;3\n",
        "x;z;y\n1,975;564,064.50;1\n5;2;2\n7;3;3\n",
        "x\ty\n2.387.914\t1\n900.000\t2\n7\t3\n",
        "x,y\n6.202,1\n1.234.567,2\n7.125,3\n",
    ] {
        assert!(numbers(file).is_err_and(|error| error.contains("not a plain number")), "{file}");
    }
}

#[test]
fn decimal_separator_comes_from_other_columns_or_the_option() {
    let numbers = |file: &str, mark| {
        let source = CsvSource::memory("t.csv", file).with_decimal_mark(mark);
        ReadOptions::new("y").read(&source).map(|rows| rows.data.column(0).to_vec())
    };
    let (point, comma) = (Some(table::DecimalMark::Point), Some(table::DecimalMark::Comma));
    for (file, mark, first) in [
        ("x;y\n2.078;1,5\n831;2\n7;3\n", None, 2_078.0),
        ("x;y\n2.078;1.250.000\n831;2\n7;3\n", None, 2_078.0),
        ("x,y\n\"2,078\",1.5\n831,2\n7,3\n", None, 2_078.0),
        ("x;y\n2.078;1.5\n831;2\n7;3\n", None, 2.078),
        ("x;y\n2,078;1\n831;2\n7;3\n", None, 2.078),
        ("x,y\n2.078,1\n831,2\n7,3\n", None, 2.078),
        ("x;y\n2.078;1\n831;2\n7;3\n", comma, 2_078.0),
        ("x;y\n2.078;1\n831;2\n7;3\n", point, 2.078),
        ("x;y\n2,078;1\n831;2\n7;3\n", point, 2_078.0),
        ("x\ty\n2.078\t1\n831\t2\n7\t3\n", comma, 2_078.0),
    ] {
        assert_eq!(numbers(file, mark).unwrap(), [first, 831.0, 7.0], "{file}");
    }
    // The ambiguity may appear long after the sample, and in repeated values.
    let late = format!("x;y\n{}1.500;1\n1.500;2\n", "831;1\n7;2\n9;3\n".repeat(20_000));
    assert!(numbers(&late, None).unwrap_err().to_string().contains("`decimal=point`"));
}

#[test]
fn header_search_ignores_values_equal_to_the_target_name() {
    for file in ["answer,z\ny,1\nn,2\nn,3\n", "answer,b,c\nn,u,v\ny,u,v\nn,w,w\n"] {
        assert!(
            get_error_message(file).contains(r#"line 1: there is no column "y""#),
            "{}",
            get_error_message(file)
        );
    }
}

#[test]
fn legacy_encodings_are_detected_once_for_the_file() {
    let cases = [
        (encoding_rs::WINDOWS_1251, ["Москва", "Новосибирск"]),
        (encoding_rs::SHIFT_JIS, ["ポーランド", "東京都の表示"]),
        (encoding_rs::WINDOWS_1252, ["Besançon", "Orléans"]),
    ];
    // With many ASCII rows first, only the scan meets the other bytes.
    for ((encoding, names), ascii_row_count) in
        cases.into_iter().flat_map(|case| [(case, 2), (case, 40_000)])
    {
        let get_city = |row: usize| if row < ascii_row_count { "Aa" } else { names[row % 2] };
        let file = build_csv("city|y", ascii_row_count + 20, |row| {
            format!("{}|{}", get_city(row), row % 7)
        });
        let rows = read_training(encoding.encode(&file).0);
        assert_eq!(get_levels(&rows.data, 0), ["Aa", names[0], names[1]]);
        assert_eq!(rows.warnings, [Warning::DetectedEncoding { encoding: encoding.name().into() }]);
    }
}

#[test]
fn one_invalid_byte_does_not_garble_a_utf8_file() {
    for row_count in [4, 40_000] {
        let file = build_csv("café,y", row_count, |row| format!("élan,{}", row % 7));
        let rows = read_training([file.as_bytes(), b"a\xc3,1\n"].concat());
        assert_eq!(get_levels(&rows.data, 0), ["a\u{fffd}", "élan"]);
        assert_eq!(rows.warnings, [Warning::InvalidUtf8 { line: row_count + 2 }]);
    }
}
