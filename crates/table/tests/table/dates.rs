//! The century and the field order of dates with two-digit years.

use table::PredictionTable;

use crate::{build_csv, create_source, get_error_message, read_training};

/// Formats `dates` by `pattern`, and checks that training and prediction give their ISO 8601 values.
fn check_dates(pattern: &str, dates: &[[usize; 3]]) {
    let build_file = |pattern: &str| {
        build_csv("date,y", dates.len(), |row| {
            let [year, month, day] = dates[row];
            let fields = [("yyyy", year), ("yy", year % 100), ("mm", month), ("dd", day)];
            let date = fields.iter().fold(pattern.to_owned(), |text, (name, value)| {
                text.replace(name, &format!("{value:02}"))
            });
            format!("{date},{}", row % 7)
        })
    };
    let (data, expected) =
        (read_training(build_file(pattern)).data, read_training(build_file("yyyy-mm-dd")).data);
    assert!(data.column(0) == expected.column(0), "{pattern} from {:?}", dates[0]);
    // One row cannot show its century, so the model must supply it.
    let first_row = build_file(pattern).lines().take(2).collect::<Vec<_>>().join("\n");
    let rows = PredictionTable::read(&create_source(first_row), data.schema(), &[]).unwrap();
    assert_eq!(rows.inputs[[0, 0]], expected.column(0)[0]);
}

fn generate_dates(first_year: usize, year_count: usize, row_count: usize) -> Vec<[usize; 3]> {
    (0..row_count)
        .map(|row| [first_year + row * year_count / row_count, 1 + row % 12, 1 + row * 5 % 28])
        .collect()
}

#[test]
fn century_keeps_the_dates_of_a_column_together() {
    for (first_year, year_count) in
        [(1940, 60), (1925, 85), (1935, 25), (1995, 30), (2020, 5), (2024, 1)]
    {
        for pattern in
            ["mm/dd/yy", "dd/mm/yy", "dd.mm.yy", "yy/mm/dd", "yy-mm-dd", "mm/dd/yy 00:00"]
        {
            check_dates(pattern, &generate_dates(first_year, year_count, 400));
        }
    }
    check_dates("mm/dd/yy 00:00", &generate_dates(1930, 75, 20_000));
    check_dates("mm/dd/yy", &[[1942, 1, 20], [1955, 1, 20], [1978, 1, 20], [1994, 1, 20]]);
    check_dates("mm/dd/yy", &[[1970, 1, 1], [2020, 1, 20], [2024, 1, 20]]);
}

#[test]
fn monthly_dates_are_ordered_by_their_constant_day() {
    let generate_monthly =
        |day| Vec::from_iter((0..240).map(|row| [2001 + row / 12, 1 + row % 12, day]));
    check_dates("yy/mm/dd", &generate_monthly(1));
    check_dates("dd/mm/yy", &generate_monthly(15));
    check_dates("dd/mm/yy", &generate_monthly(28));
}

#[test]
fn ambiguous_or_invalid_dates_do_not_flip_the_order() {
    assert!(
        get_error_message("date,y\n24/01/13,1\n24/01/14,2\n24/01/15,4\n")
            .contains("its day or its year first")
    );
    let file =
        build_csv("date,y", 56, |row| format!("{:02}/{:02}/24,{row}", 1 + row % 28, 1 + row / 28));
    assert!(get_error_message(file + "31/02/24,1\n").contains(r#""31/02/24" is not a date"#));
}

#[test]
fn four_digit_training_years_give_the_century_of_new_rows() {
    let data = read_training("born,y\n06/20/1940,1\n06/20/1955,2\n06/20/1999,4\n").data;
    let rows =
        PredictionTable::read(&create_source("born\n06/20/55\n"), data.schema(), &[]).unwrap();
    assert_eq!(rows.inputs[[0, 0]], data.column(0)[1]);
}
