//! Importance, curves, rules, dependence, intervals and quantiles.

use crate::{TestDirectory, generate_table, split_fields, to_f64};

/// The target is ten times `signal`, with noise that is ten times as wide where `noisy` is 1.
fn create_heteroscedastic_table() -> TestDirectory {
    let directory = TestDirectory::new();
    let rows = generate_table("signal,noisy,idle,y", 3_000, |draw| {
        let (signal, noisy) = (draw(0, 10), draw(1, 2));
        let noise = (draw(3, 1_001) as f64 / 500.0 - 1.0) * [1.0, 10.0][noisy];
        format!("{signal},{noisy},{},{}", draw(2, 100), 10.0 * signal as f64 + noise)
    });
    directory.write("uneven.csv", rows);
    directory.write("new.csv", "signal,noisy,idle\n5,0,50\n5,1,50\n");
    directory
}

fn parse_numbers(file: &str) -> Vec<Vec<f64>> {
    split_fields(file)[1..]
        .iter()
        .map(|row| row.iter().map(|field| field.parse().unwrap()).collect())
        .collect()
}

#[test]
fn every_importance_method_ranks_the_signal_first() {
    let directory = create_heteroscedastic_table();
    for command in [
        "fit uneven.csv --target y --model forest --importance",
        "fit uneven.csv --target y --model tree --importance impurity",
        "fit uneven.csv --target y --trees 10 --importance",
        "evaluate uneven.bagstack uneven.csv --importance",
    ] {
        let ranking = &directory.run_json(command)["importance"];
        assert_eq!(ranking[0]["column"], "signal", "{command}");
        assert!(to_f64(&ranking[0]["value"]) > 10.0 * to_f64(&ranking[1]["value"]));
        assert_eq!(ranking[0]["standard_error"].is_null(), command.contains("impurity"));
    }
    directory.assert_rejected(
        "fit uneven.csv --target y --model tree --importance",
        "evaluate --importance",
    );
}

#[test]
fn oob_curve_ends_at_the_held_out_score() {
    let directory = TestDirectory::new();
    let json =
        directory.run_json("fit penguins.csv --target species --model forest --curve curve.csv");
    let curve = String::from_utf8(directory.read("curve.csv")).unwrap();
    let last = &parse_numbers(&curve)[99];
    assert!(
        curve.starts_with("trees,error_rate,coverage\n1,") && (last[0], last[2]) == (100.0, 1.0)
    );
    assert!((last[1] + to_f64(&json["held_out"]["accuracy"]) - 1.0).abs() < 1e-12);
}

#[test]
fn intervals_and_quantiles_widen_with_the_noise() {
    let directory = create_heteroscedastic_table();
    for (model, flags, header) in [
        ("stack --trees 20", "--interval 0.9", "prediction,low,high"),
        (
            "bagging --quantiles --min-samples-leaf 50 --ignore idle",
            "--quantile 0.05,0.95",
            "prediction,q_0.05,q_0.95",
        ),
    ] {
        directory.run(&format!("fit uneven.csv --target y --model {model}"));
        let out = directory.run(&format!("predict uneven.bagstack new.csv {flags}")).stdout;
        assert!(out.starts_with(header));
        for (row, width) in parse_numbers(&out).iter().zip([1.8, 18.0]) {
            assert!(
                row[1] < 50.0 && 50.0 < row[2] && (0.6..1.6).contains(&((row[2] - row[1]) / width)),
                "{out}"
            );
        }
    }
    directory.assert_rejected("predict uneven.bagstack new.csv --interval 1", "at most 0.999");
    directory.run("fit uneven.csv --target y --model tree");
    directory.assert_rejected("predict uneven.bagstack new.csv --quantile 0.5", "--quantiles");
    directory.run("fit penguins.csv --target species --model tree");
    directory.assert_rejected(
        "predict penguins.bagstack penguins.csv --interval 0.9",
        "predicts classes",
    );
}

#[test]
fn dependence_follows_the_signal() {
    let directory = create_heteroscedastic_table();
    directory.run("fit uneven.csv --target y --model bagging --trees 20");
    let out = directory.run("dependence uneven.bagstack uneven.csv --column signal").stdout;
    assert!(out.starts_with("signal,prediction\n") && parse_numbers(&out).len() == 10);
    assert!(parse_numbers(&out).iter().all(|row| (row[1] - 10.0 * row[0]).abs() < 1.5), "{out}");
    directory.assert_rejected("dependence uneven.bagstack uneven.csv --column sigal", "signal");

    directory.run("fit penguins.csv --target species --trees 10");
    let out = directory.run("dependence penguins.bagstack penguins.csv --column island").stdout;
    assert!(out.starts_with("island,p_Adelie,p_Chinstrap,p_Gentoo\nBiscoe,"), "{out}");
}

#[test]
fn decision_path_matches_the_exported_tree() {
    let directory = TestDirectory::new();
    directory
        .run("fit penguins.csv --target species --model tree --max-leaf-nodes 3 --ignore island");
    let text = directory.run("export penguins.bagstack").stdout;
    assert_eq!(text.matches("[leaf").count(), 3);
    for row in &split_fields(
        &directory
            .run("predict penguins.bagstack penguins.csv --path")
            .stdout
            .replace("; ", "|")
            .replace('"', ""),
    )[1..]
    {
        let (last, leaf) = (row[2].rsplit('|').next().unwrap(), format!("[leaf {}]", row[1]));
        assert!(
            text.lines()
                .any(|line| line.contains(&format!("{last}: {}", row[0])) && line.ends_with(&leaf))
        );
    }
    assert!(
        directory.run("export penguins.bagstack --format graphviz").stdout.starts_with("digraph")
    );

    directory.run("fit penguins.csv --target species --member forest:trees=3");
    directory.assert_rejected("export penguins.bagstack", "--member");
    directory.assert_rejected("export penguins.bagstack --member forest:trees=3", "from 1 to 3");
    directory.assert_rejected("export penguins.bagstack --member forest", "from 1 to 3");
    assert!(
        directory
            .run("export penguins.bagstack --member forest:trees=3 --tree 3")
            .stdout
            .contains("[leaf 0]")
    );
}

#[test]
fn tree_and_bagging_flags_take_effect() {
    let directory = TestDirectory::new();
    let leaves = |flags: &str| {
        directory.run(&format!(
            "fit penguins.csv --target body_mass_g --model bagging --trees 4 {flags}"
        ));
        to_f64(&directory.run_json("describe penguins.bagstack")["model"]["mean_leaves"])
    };
    assert!(leaves("--prune 1se --no-replacement") < 20.0 && leaves("--prune 0") > 100.0);
    assert!(
        leaves("--max-samples 10") <= 10.0
            && leaves("--max-leaf-nodes 7 --criterion poisson") == 7.0
    );
    assert!(leaves("--subspace 1 --criterion absolute-error") < 100.0);

    let fraction = |flags: &str| {
        directory.run(&format!(
            "fit penguins.csv --target species --model forest --min-samples-leaf 999 {flags}"
        ));
        let out = directory.run("predict penguins.bagstack penguins.csv --probabilities").stdout;
        split_fields(&out)[1][2].parse::<f64>().unwrap()
    };
    assert!((fraction("--bag-classes stratified") - 68.0 / 344.0).abs() < 1e-12);
    assert!((fraction("--bag-classes equal") - fraction("--class-weight balanced")).abs() < 1e-12);
    assert!(fraction("--class-weight Chinstrap=100") > 0.9);
    directory.assert_rejected(
        "fit penguins.csv --target species --class-weight balanced",
        "another --model",
    );
    directory.assert_rejected(
        "fit penguins.csv --target species --model tree --criterion poisson",
        "for classification",
    );
    directory.assert_rejected(
        "fit penguins.csv --target species --model tree --no-replacement",
        "needs a forest",
    );
}
