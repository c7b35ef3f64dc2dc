use crate::{TestDirectory, generate_table, to_f64};

#[test]
fn ambiguous_thousands_separator_is_an_error() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "area;y\n831;1\n2.078;2\n1.200;4\n651;3\n");
    directory.assert_rejected("bootstrap t.csv --column area", "--decimal");
    assert_eq!(
        to_f64(&directory.run_json("bootstrap t.csv --column area --decimal comma")["estimate"]),
        1_190.0
    );
    directory.run("fit t.csv --target y --model tree --decimal comma -o m");
    directory.write("new.csv", "area;y\n2.078;0\n");
    directory.assert_rejected("predict m new.csv", "--decimal");
    assert!(directory.run("predict m new.csv --decimal comma").stdout.starts_with("prediction\n2"));
}

#[test]
fn input_errors_give_their_cause_or_hint() {
    let directory = TestDirectory::new();
    let row = |draw: &dyn Fn(u64, usize) -> usize| {
        format!("p{},2024-01-{:02},{}", draw(0, 9), draw(1, 28) + 1, draw(2, 50))
    };
    directory.write("t.csv", generate_table("patient_id,day,y", 60, row));
    let fit = "fit t.csv --target y --model tree -o m";
    directory.run(fit);
    directory.assert_rejected("predict m t.csv --keep day,y", "repeat the option");
    directory.write("new.csv", "patient_id,day\np1,3/4/2024\n");
    directory.assert_rejected("predict m new.csv", "its day or its month first");
}

#[test]
fn missing_flag_replaces_the_tokens_and_is_stored_in_the_model() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "x,amount,y\n1,5,null\n2,-,null\n3,7,high\n4,9,high\n-999,3,low\n");
    let bootstrap = "bootstrap t.csv --column amount";
    assert!(directory.run(bootstrap).stderr.contains(r#""-" in 1 row; --missing"#));
    directory.assert_rejected(&format!("{bootstrap} --missing NA"), r#""-" is not a plain number"#);

    let fit = "fit t.csv --target y --ignore amount --model tree -o m";
    assert!(directory.run(fit).stderr.contains(r#""null" in 2 rows; --missing"#));
    assert_eq!(to_f64(&directory.run_json(&format!("{fit} --missing -999"))["rows"]), 5.0);
    assert_eq!(to_f64(&directory.run_json("evaluate m t.csv")["rows"]), 5.0);
}
