use std::io::Read;

use flate2::Compression;
use flate2::read::GzEncoder;

use crate::{PENGUINS, TestDirectory, generate_table, split_fields, to_f64};

#[test]
fn default_model_is_an_accurate_stack() {
    let directory = TestDirectory::new();
    let out = directory.run("fit penguins.csv --target species").stdout;
    for part in [
        "weight",
        "forest",
        "bagging",
        "linear",
        "nested, 5 folds",
        "constant",
        "Saved to penguins.bagstack.",
    ] {
        assert!(out.contains(part), "{out}");
    }
    let json = directory.run_json("fit penguins.csv --target species");
    assert!(to_f64(&json["held_out"]["accuracy"]) > 0.96);
    assert_eq!(to_f64(&json["constant"]["accuracy"]), 152.0 / 344.0);
    let weights =
        json["members"].as_array().unwrap().iter().map(|member| to_f64(&member["weight"]));
    assert!((weights.sum::<f64>() - 1.0).abs() < 1e-9);
    assert!(["read", "fit", "held_out"].iter().all(|key| json["seconds"][key].is_number()));
}

#[test]
fn summary_labels_the_validation_scheme() {
    let directory = TestDirectory::new();
    let cases = [
        ("forest", "out-of-bag"),
        ("bagging", "out-of-bag"),
        ("extra-trees", "out-of-bag"),
        ("tree --min-samples-leaf 10", "leave-one-out"),
        ("forest --stratify", "5 folds, stratified by the targets"),
        ("forest --folds 2 --repeats 3", "3 times 2 folds"),
        ("forest --folds 3", "3 folds"),
        ("stack --member tree --member linear --folds 4", "nested, 4 folds"),
    ];
    for (model, kind) in cases {
        let json =
            directory.run_json(&format!("fit penguins.csv --target body_mass_g --model {model}"));
        assert_eq!((&json["held_out"]["kind"], &json["rows"]), (&kind.into(), &342.into()));
        assert!((0.75..0.92).contains(&to_f64(&json["held_out"]["r2"])), "{json}");
    }
}

#[test]
fn coin_flips_are_scored_at_chance_on_small_and_large_tables() {
    let directory = TestDirectory::new();
    for (rows, kind, margin) in
        [(400, "nested, 5 folds", 0.08), (50_000, "cross-fitted weights", 0.01)]
    {
        let file = generate_table("a,b,y", rows, |draw| {
            format!("{},{},{}", draw(0, 999), draw(1, 999), draw(2, 2))
        });
        directory.write("coins.csv", file);
        let held_out = &directory.run_json("fit coins.csv --target y --trees 5")["held_out"];
        assert_eq!(held_out["kind"], kind);
        assert!(
            ["accuracy", "auc"].iter().all(|key| (to_f64(&held_out[key]) - 0.5).abs() < margin),
            "{held_out}"
        );
    }
}

#[test]
fn model_depends_on_the_seed_but_not_on_threads_or_input_source() {
    let directory = TestDirectory::new();
    let model = |input, args: &str| {
        directory.run_with_input(input, &format!("fit --target sex --trees 20 -o m {args}"));
        directory.read("m")
    };
    let first = model("", "penguins.csv --threads 1");
    assert!(first == model("", "penguins.csv --threads 3") && first == model(PENGUINS, "-"));
    assert!(first != model("", "penguins.csv --seed 1"));
}

#[test]
fn gzip_input_gives_the_same_model_and_default_name() {
    let directory = TestDirectory::new();
    let mut compressed = Vec::new();
    GzEncoder::new(PENGUINS.as_bytes(), Compression::fast()).read_to_end(&mut compressed).unwrap();
    directory.write("packed.csv.gz", compressed);
    directory.run("fit packed.csv.gz --target species --model tree");
    directory.run("fit penguins.csv --target species --model tree");
    assert_eq!(directory.read("packed.bagstack"), directory.read("penguins.bagstack"));
}

#[test]
fn every_flag_for_trees_and_columns_changes_the_model() {
    let directory = TestDirectory::new();
    let flags = [
        "--seed 0",
        "--trees 7",
        "--max-features all",
        "--max-features 1",
        "--max-features 0.5",
        "--max-depth 2",
        "--min-samples-leaf 9",
        "--weight year",
        "--ignore year",
        "--categorical year",
        "--task classification",
    ];
    let model = |flag| {
        directory
            .run(&format!("fit penguins.csv --target flipper_length_mm --model forest {flag}"));
        directory.read("penguins.bagstack")
    };
    assert_eq!(std::collections::HashSet::from(flags.map(model)).len(), flags.len());
}

#[test]
fn wide_table_omits_the_linear_member() {
    let directory = TestDirectory::new();
    let header: String = (0..2_100).map(|column| format!("x{column},")).collect();
    let file = generate_table(&(header + "y"), 12, |draw| {
        (0..=2_100).map(|column| draw(column, 9).to_string()).collect::<Vec<_>>().join(",")
    });
    let run = directory.run_with_input(&file, "fit - --target y --trees 5");
    assert!(run.stderr.contains("left out the linear member") && !run.stdout.contains("linear"));
    assert!(run.stdout.contains("Saved to model.bagstack."));
}

#[test]
fn held_out_file_has_every_row_and_reproduces_the_weights() {
    let directory = TestDirectory::new();
    let fit = directory.run_json("fit penguins.csv --target body_mass_g --held-out h.csv");
    let file = String::from_utf8(directory.read("h.csv")).unwrap();
    let rows = split_fields(&file);
    let members = ["forest:leaf=3", "bagging:charge=0", "extra-trees:features=0.5", "linear"];
    assert_eq!(rows[0], [&["body_mass_g", "prediction"][..], &members].concat());
    assert_eq!((rows.len(), rows[4].concat(), rows[5][0]), (345, String::new(), "3450.0"));

    let blend = directory.run_json("weights h.csv --target body_mass_g --ignore prediction");
    for member in fit["members"].as_array().unwrap() {
        let weight = to_f64(&blend["weights"][member["name"].as_str().unwrap()]);
        assert!((weight - to_f64(&member["weight"])).abs() < 1e-9);
    }
}

#[test]
fn weights_solves_a_known_problem() {
    let directory = TestDirectory::new();
    directory.write("q.csv", "y,A,B,w\n1,2,1,4\n2,2,4,1\n3,3,3,1\n4,4,4,1\n");
    let plain = directory.run_json("weights q.csv --target y --ignore w");
    let weighted = directory.run_json("weights q.csv --target y --weight w");
    let found = [
        &plain["weights"]["A"],
        &plain["loss"],
        &plain["gap"],
        &plain["losses"]["B"],
        &weighted["weights"]["B"],
    ];
    for (found, expected) in found.into_iter().zip([0.8, 0.2, 0.0, 1.0, 0.5]) {
        assert!((to_f64(found) - expected).abs() < 1e-12, "{plain} {weighted}");
    }
    assert!(directory.run("weights q.csv --target y --ignore w").stdout.contains("0.8000"));
}

#[test]
fn invalid_arguments_are_rejected_and_leave_no_model() {
    let directory = TestDirectory::new();
    let cases = [
        (
            "--target speces",
            r#"penguins.csv, line 1: there is no column "speces"; did you mean "species"?"#,
        ),
        ("--target species --task regression", r#"line 2, column "species": "Adelie" is not"#),
        ("--target species --model tree --trees 5", "--trees needs"),
        ("--target species --model forest --member tree", "--member needs"),
        ("--target species --member linear --max-depth 2", "need a member with trees"),
        ("--target species --member tree --member tree", r#"two members are named "tree""#),
        ("--target species --folds 400", "344"),
        ("--target species --max-features 8", "from 1 to 7"),
        ("--target species --trees 0", "--trees"),
        (
            "--target species --weight body_mass_g",
            r#"line 5, column "body_mass_g": a weight must be"#,
        ),
        ("--target species -o nowhere/m", "its directory does not exist"),
    ];
    for (args, message) in cases {
        directory.assert_rejected(&format!("fit penguins.csv {args}"), message);
    }
    assert!(!directory.path("penguins.bagstack").exists());
}

#[test]
fn library_gives_the_bytes_of_the_command() -> bagstack::Result<()> {
    let directory = TestDirectory::new();
    for target in ["species", "body_mass_g"] {
        directory.run(&format!("fit penguins.csv --target {target} -o model"));
        let result = bagstack::train_csv(
            &bagstack::TrainingConfig::new(target),
            directory.path("penguins.csv"),
        )?;
        assert!(result.model.to_bytes()? == directory.read("model"), "{target}");
    }
    Ok(())
}

#[test]
fn detected_groups_are_labelled_in_text_and_json() {
    let directory = TestDirectory::new();
    let visits = generate_table("patient_id,x,y", 100, |draw| {
        let format_visit =
            |visit: u64| format!("{},{},{}", draw(0, 1 << 20), draw(2 + visit, 999), draw(1, 2));
        Vec::from_iter((0..6).map(format_visit)).join("\n")
    });
    directory.write("visits.csv", visits);
    let fit = "fit visits.csv --target y --model bagging --trees 20";
    let text = directory.run(fit).stdout;
    assert!(
        [r#"new values of "patient_id""#, "shuffled rows", "--no-group"]
            .iter()
            .all(|part| text.contains(part)),
        "{text}"
    );
    let json = directory.run_json(fit);
    assert!(
        to_f64(&json["held_out"]["accuracy"]) < 0.65
            && to_f64(&json["held_out_shuffled"]["accuracy"]) > 0.8
    );
    assert_eq!(
        [&json["warnings"][0]["kind"], &json["warnings"][0]["column"]],
        ["structure_detected", "patient_id"]
    );
    assert!(directory.run_json(&format!("{fit} --no-group"))["held_out_shuffled"].is_null());
}
