//! CSV output.

use crate::read_training;

#[test]
fn writer_escapes_formulas_but_not_numbers() {
    let fields =
        ["=A1", " +cmd", "@x", "-2+3", "a;=1", "say \"hi\"", "-1.5", "+7", "-1,5", "-", ""];
    let mut file = Vec::new();
    table::write::rows(&mut file, fields.len(), |row, line| _ = line.text(fields[row])).unwrap();
    let expected =
        "'=A1\n' +cmd\n'@x\n'-2+3\n\"a;'=1\"\n\"say \"\"hi\"\"\"\n-1.5\n+7\n\"-1,5\"\n-\n\"\"\n";
    assert_eq!(String::from_utf8(file).unwrap(), expected);
}

#[test]
fn written_numbers_round_trip() {
    let values: Vec<f64> = (0..70_000).map(|row| f64::from(row).sqrt() * -1e-7).collect();
    let mut file = b"x,y\n".to_vec();
    table::write::rows(&mut file, values.len(), |row, line| _ = line.numbers(&[values[row], 1.0]))
        .unwrap();
    assert_eq!(read_training(file).data.column(0), values);
}
