use crate::{PENGUINS, TestDirectory, generate_table, split_fields, to_f64};

/// Scores each row through `stacking` alone, and compares the bits with the command's.
fn assert_library_agrees(directory: &TestDirectory, file: &str) {
    let printed = directory.run_with_input(file, "predict m - --probabilities").stdout;
    let (rows, printed) = (split_fields(file), split_fields(&printed));
    assert_eq!(rows.len(), printed.len());

    let model = stacking::load(directory.path("m")).unwrap();
    let mut row = model.row();
    for (cells, printed) in rows.iter().zip(printed).skip(1) {
        for (name, field) in
            rows[0].iter().zip(cells).filter(|(name, _)| model.schema().position(name).is_ok())
        {
            row.set(name, *field).unwrap();
        }
        let probabilities: Vec<f64> = printed[1..].iter().map(|p| p.parse().unwrap()).collect();
        assert_eq!(row.scores(), probabilities, "{cells:?}");
        assert_eq!(row.predict().class(), Some(printed[0]));
    }
}

#[test]
fn row_api_matches_predict() {
    let directory = TestDirectory::new();
    directory.run("fit penguins.csv --target species -o m");
    assert_library_agrees(&directory, PENGUINS);

    let file = generate_table("when,country,flag,zip,x,y", 300, |draw| {
        let (day, country, flag, zip, x) =
            (draw(0, 28) + 1, draw(1, 3), draw(2, 2), draw(3, 3), draw(4, 9));
        let y = ["low", "high"]
            [usize::from(day + 7 * (country + flag + zip) + 2 * x + draw(5, 9) > 42)];
        format!("{day}/02/2024,{},{},{zip},{x},{y}", ["DE", "NA", "US"][country], flag == 1)
    });
    directory.run_with_input(&file, "fit - --target y --categorical zip -o m");
    let new = "x,zip,flag,country,when\n\
        1e0,1.0,TRUE,NA,03/02/2024\n\
        n/a,7, false ,FR,2024-02-27T10:00:00+01:00\n\
        -,,?,N/A,NaT\n\
        inf, 2 ,maybe,,9 Feb 2024\n";
    assert_library_agrees(&directory, new);
}

#[test]
fn predict_matches_columns_by_name() {
    let directory = TestDirectory::new();
    directory.run("fit penguins.csv --target species -o m");
    let reversed: String = split_fields(PENGUINS)
        .iter()
        .map(|row| {
            row[1..].iter().rev().fold("extra".to_owned(), |line, field| line + ";" + field)
                + "\r\n"
        })
        .collect();
    let expected = directory.run("predict m penguins.csv --probabilities").stdout;
    assert!(expected.starts_with("prediction,p_Adelie,p_Chinstrap,p_Gentoo\nAdelie,"));
    assert_eq!(
        directory.run_with_input(&reversed.replace('.', ","), "predict m - --probabilities").stdout,
        expected
    );

    let unseen =
        directory.run_with_input(&PENGUINS.replace("Dream", "Anvers"), "predict m -").stderr;
    assert!(unseen.contains(r#"in 124 rows: "Anvers""#), "{unseen}");
    directory.write("less.csv", PENGUINS.replace("island", "islnd"));
    directory.assert_rejected("predict m less.csv", r#"no column "island"; did you mean "islnd"?"#);
}

#[test]
fn threshold_selects_the_positive_class() {
    let directory = TestDirectory::new();
    directory.run("fit penguins.csv --target species --model forest -o m");
    for (class, column, threshold) in [("Adelie", 1, 0.99), ("Chinstrap", 2, 0.02)] {
        let out = directory
            .run(&format!(
                "predict m penguins.csv --probabilities --positive {class} --threshold {threshold}"
            ))
            .stdout;
        for row in &split_fields(&out)[1..] {
            assert_eq!(row[0] == class, row[column].parse::<f64>().unwrap() >= threshold);
        }
    }
    directory.assert_rejected(
        "predict m penguins.csv --positive Gento --threshold 0.5",
        r#"did you mean "Gentoo"?"#,
    );
    directory.assert_rejected("predict m penguins.csv --threshold 0.5", "--positive");
    directory.run("fit penguins.csv --target year --model tree -o m");
    directory.assert_rejected("predict m penguins.csv --probabilities", "is a regression model");
}

#[test]
fn evaluate_gives_the_interval_of_a_known_proportion() {
    let directory = TestDirectory::new();
    directory.run_with_input(
        &("x,y\n".to_owned() + &"0,no\n1,yes\n".repeat(10)),
        "fit - --target y --model tree -o m",
    );
    directory.write("test.csv", "x,y\n".to_owned() + &"0,no\n0,no\n0,no\n1,yes\n1,no\n".repeat(80));
    let json = directory.run_json("evaluate m test.csv");
    let accuracy = &json["metrics"]["accuracy"];
    // The standard error of 0.8 on 400 rows is 0.02.
    for (key, expected) in [("value", 0.8), ("low", 0.7608), ("high", 0.8392)] {
        assert!((to_f64(&accuracy[key]) - expected).abs() < 0.005, "{accuracy}");
    }
    assert_eq!(
        (&json["metrics"]["auc"]["value"], &json["metrics"]["brier"]["value"]),
        (&0.875.into(), &0.2.into())
    );
    assert!(json["seconds"]["predict"].is_number() && json["constant"]["auc"] == 0.5);

    let one_class = directory.run_with_input("x,y\n0,no\n", "evaluate m -").stdout;
    assert!(one_class.contains("undefined") && !one_class.contains("NaN"), "{one_class}");
}

#[test]
fn describe_lists_the_schema_and_refuses_other_files() {
    let directory = TestDirectory::new();
    directory.run("fit penguins.csv --target species --model forest --trees 9 -o m");
    let json = directory.run_json("describe m");
    assert_eq!(
        json["columns"][5],
        serde_json::json!({ "name": "sex", "kind": "categorical", "levels": ["female", "male"] })
    );
    assert_eq!((&json["classes"][2], &json["model"]["size"]), (&"Gentoo".into(), &9.into()));
    assert!(directory.run("describe m").stdout.contains("Biscoe, Dream, Torgersen"));
    directory.assert_rejected(
        "describe penguins.csv",
        "penguins.csv: this is not a bagstack model file",
    );
    directory.write("cut", &directory.read("m")[..200]);
    directory.assert_rejected("describe cut", "damaged");
}
