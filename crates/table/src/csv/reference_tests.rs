//! Compares the parallel scan with the `csv` crate, using chunks so small that they end everywhere.

use learner::{TextFormat, text};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::column::buffer::{ColumnBuffer, ParseMode};
use crate::column::format::ValueFormat;
use crate::column::notation::Notation;
use crate::csv::chunk_reader::ChunkReader;
use crate::csv::scan::scan_columns;
use crate::csv::stray_quotes::hides_rows;
use crate::csv::tokenizer::Record;
use crate::source::ScanResult;

fn scan_fast(
    file: &[u8],
    column_count: usize,
    mode: ParseMode,
    delimiter: u8,
    chunk_bytes: usize,
) -> Option<ScanResult> {
    let reader = ChunkReader::new(Box::new(file), 0, delimiter, chunk_bytes);
    scan_columns(reader, file.len(), &vec![Some(mode); column_count], delimiter).ok()
}

fn build_numeric_mode(notation: Notation) -> ParseMode {
    ParseMode::Numeric(ValueFormat::new(notation, TextFormat::DEFAULT))
}

/// The columns, or `None` if a row is ragged.
fn scan_reference(file: &[u8], column_count: usize, delimiter: u8) -> Option<Vec<Vec<String>>> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut columns = vec![Vec::new(); column_count];
    for record in reader.from_reader(file).records().map(Result::unwrap) {
        if record.len() == column_count {
            columns.iter_mut().zip(&record).for_each(|(column, field)| column.push(field.into()));
        } else if record.iter().any(|field| !field.is_empty()) {
            return None;
        }
    }
    Some(columns)
}

/// A column count, a delimiter, and a file in which a few rows are blank or ragged.
fn generate_files(field: BoxedStrategy<String>) -> impl Strategy<Value = (usize, u8, String)> {
    (2..5usize, prop::sample::select(vec![",", ";", "\t"])).prop_flat_map(
        move |(column_count, delimiter)| {
            let fields = |count| prop::collection::vec(field.clone(), count);
            let row =
                prop_oneof![60 => fields(column_count..=column_count), 3 => fields(0..=0), 1 => fields(1..=6)];
            let line = (row, "\n|\r\n|\r").prop_map(|(row, end)| row.join(delimiter) + &end);
            (prop::collection::vec(line, 0..25), any::<bool>()).prop_map(move |(lines, omits_last_line_end)| {
                let file = lines.concat();
                let file = if omits_last_line_end { file.trim_end_matches(['\r', '\n']) } else { &file };
                (column_count, delimiter.as_bytes()[0], file.to_owned())
            })
        },
    )
}

fn generate_texts() -> BoxedStrategy<String> {
    let quoted =
        "[aé ,;\t\r\n\"]{0,12}".prop_map(|text| format!("\"{}\"", text.replace('"', "\"\"")));
    prop_oneof!["[aé1 ]{0,12}", "a{13,18}\\x00?", "a[a\" ]{0,4}", quoted].boxed()
}

fn generate_numbers() -> BoxedStrategy<String> {
    prop_oneof![
        30 => "[-+]?[0-9]{1,20}(\\.[0-9]{0,20})?([eE][-+]?[0-9]{1,3})?",
        90 => "-?[0-9]{0,9}(\\.[0-9]{0,9})?",
        30 => "-?[0-9]{14,17}\\.?|-?[0-9]?\\.[0-9]{12,16}",
        30 => any::<f64>().prop_map(|number| format!("{number:?}")),
        10 => "|NA|nan|-inf|Infinity|\"1\\.5\"| 2 |-|\\.5",
        1 => "[-+.e0-9x:/]{1,4}",
    ]
    .boxed()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn scan_matches_csv_crate((column_count, delimiter, file) in generate_files(generate_texts()), chunk_bytes in 1..80usize) {
        let has_stray_quotes = Record::parse_all(file.as_bytes(), 0, delimiter).any(|record| hides_rows(&record, delimiter));
        let expected = scan_reference(file.as_bytes(), column_count, delimiter).filter(|_| !has_stray_quotes);
        for mode in [ParseMode::Dictionary, ParseMode::Raw] {
            let scan = scan_fast(file.as_bytes(), column_count, mode, delimiter, chunk_bytes);
            prop_assert_eq!(scan.is_some(), expected.is_some());
            let columns = scan.iter().flat_map(|scan| &scan.columns).zip(expected.iter().flatten());
            for (buffer, expected) in columns {
                let row_count = scan.as_ref().map_or(0, |scan| scan.row_count);
                prop_assert!(expected[row_count..].iter().all(String::is_empty));
                let field = |row| match buffer {
                    ColumnBuffer::Dictionary(column) => column.get(row),
                    ColumnBuffer::Raw(column) => column.get(row),
                    _ => unreachable!(),
                };
                prop_assert_eq!(&(0..expected.len()).map(field).collect::<Vec<_>>(), expected);
            }
        }
    }

    #[test]
    fn numeric_scan_matches_scalar_parser_bits(
        (column_count, delimiter, file) in generate_files(generate_numbers()),
        chunk_bytes in 1..200usize,
    ) {
        let to_bits = |values: Vec<f64>| -> Vec<_> {
            values.into_iter().map(|value| (!value.is_nan()).then_some(value.to_bits())).collect()
        };
        let expected: Option<Vec<_>> = scan_reference(file.as_bytes(), column_count, delimiter).map(|columns| {
            let parse = |column: &Vec<String>| column.iter().map(|field| text::parse_number(field)).collect::<Option<_>>();
            columns.iter().map(|column| parse(column).map(to_bits)).collect()
        });
        let with_commas = (delimiter != b',' && !file.split(|c: char| c.is_whitespace() || c == ';').any(|field| field == "."))
            .then(|| (Notation::Comma, file.replace('.', ",")));
        for (notation, file) in with_commas.into_iter().chain([(Notation::Point, file)]) {
            let scan = scan_fast(file.as_bytes(), column_count, build_numeric_mode(notation), delimiter, chunk_bytes);
            let values = |buffer| if let ColumnBuffer::Numeric(values) = buffer { Some(to_bits(values)) } else { None };
            prop_assert_eq!(&scan.map(|scan| scan.columns.into_iter().map(values).collect()), &expected);
        }
    }

    #[test]
    fn delimiter_is_never_a_decimal_separator(row_count in 10..40usize) {
        let (file, mode) = ("1,5\n".repeat(row_count), build_numeric_mode(Notation::Comma));
        let columns = scan_fast(file.as_bytes(), 2, mode, b',', 1_000).unwrap().columns;
        prop_assert!(matches!(&columns[0], ColumnBuffer::Numeric(ones) if *ones == vec![1.0; row_count]));
    }

    #[test]
    fn scan_is_independent_of_chunk_size(file in "[a, \"\r\n]{0,60}", chunk_bytes in 1..20usize) {
        let read = |chunk_bytes| format!("{:?}", scan_fast(file.as_bytes(), 2, ParseMode::Raw, b',', chunk_bytes));
        prop_assert_eq!(read(chunk_bytes), read(1_000));
    }
}
