//! The flags that shape a stack, and those that say how rows are related.

use serde_json::Value;

use crate::{TestDirectory, generate_table, split_fields, to_f64};

fn collect_member_field<'a>(fit: &'a Value, key: &str) -> Vec<&'a Value> {
    fit["members"].as_array().unwrap().iter().map(|member| &member[key]).collect()
}

#[test]
fn summary_lists_members_and_compares_the_best() {
    let directory = TestDirectory::new();
    let args = "fit penguins.csv --target body_mass_g --member extra-trees:trees=60 --member tree \
                --member linear --member neighbours:k=3 --member constant";
    let fit = directory.run_json(args);
    let names = ["extra-trees:trees=60", "tree", "linear", "neighbours:k=3", "constant"];
    assert_eq!(collect_member_field(&fit, "name"), names);
    assert_eq!(collect_member_field(&fit, "held_out")[..2], ["out-of-bag", "leave-one-out"]);
    for member in fit["members"].as_array().unwrap() {
        let fraction = to_f64(&member["standard_error"]) / to_f64(&member["loss"]);
        assert!((0.03..0.15).contains(&fraction) && to_f64(&member["seconds"]["fit"]) > 0.0);
    }
    let [loss, rmse] = ["loss", "rmse"].map(|key| to_f64(&fit["held_out"][key]));
    assert!((loss.sqrt() - rmse).abs() < 1e-9);
    assert!((to_f64(&fit["cross_fitted"]["rmse"]) / rmse - 1.0).abs() < 0.05, "{fit}");
    assert_eq!(fit["best_member"]["name"], "linear");

    let out = directory.run(args).stdout;
    let titles = ["mean squared error", "standard error", "held out", "weight", "seconds"];
    assert!(out.lines().any(|line| titles.iter().all(|title| line.contains(title))), "{out}");
    assert!(out.contains(&format!("is {loss:.0} ± ")) && out.contains("best member, linear."));
}

#[test]
fn each_weighting_and_loss_gives_its_own_weights() {
    let directory = TestDirectory::new();
    let fit = |flags| {
        let members = "--member tree --member logistic --member forest --trees 20";
        directory.run_json(&format!("fit penguins.csv --target sex {members} {flags}"))
    };
    let weights =
        |fit: &Value| Vec::from_iter(collect_member_field(fit, "weight").into_iter().map(to_f64));
    let (squared, log) = (fit("--loss squared"), fit("--loss log"));
    assert_eq!([&squared["loss"], &log["loss"]], ["Brier score", "log-loss"]);
    assert!((to_f64(&log["held_out"]["loss"]) - to_f64(&log["held_out"]["log_loss"])).abs() < 1e-9);
    assert_ne!(weights(&squared), weights(&log));
    assert_ne!(weights(&squared), weights(&fit("--weighting non-negative")));
    assert_eq!(weights(&fit("--weighting best")), [0.0, 1.0, 0.0]);
    assert_eq!(weights(&fit("--weighting equal")), [1.0 / 3.0; 3]);
}

#[test]
fn groups_are_held_out_together_for_every_model() {
    let directory = TestDirectory::new();
    let patients = generate_table("patient,a,b,y", 120, |draw| {
        let visit =
            format!("p{},{},{},{}", draw(0, 1 << 40), draw(1, 999), draw(2, 999), draw(3, 2));
        vec![visit; 8].join("\n")
    });
    directory.write("visits.csv", patients);
    for (model, kind) in [
        ("forest --trees 60", "out-of-bag"),
        ("tree", "5 folds by group"),
        ("stack --member tree --member forest:trees=9 --folds 3", "nested, 3 folds by group"),
    ] {
        let fit =
            |flag| directory.run_json(&format!("fit visits.csv --target y --model {model} {flag}"));
        let grouped = fit("--group patient");
        assert_eq!([&grouped["groups"], &grouped["columns"]], [120, 2]);
        assert!(grouped["held_out"]["kind"].as_str().unwrap().starts_with(kind), "{grouped}");
        assert!((to_f64(&grouped["held_out"]["accuracy"]) - 0.5).abs() < 0.14, "{grouped}");
        let ungrouped = fit("--ignore patient");
        assert!((to_f64(&ungrouped["held_out"]["accuracy"]) - 0.5).abs() < 0.14, "{ungrouped}");
        assert_eq!(ungrouped["duplicates"], 840);
    }
}

#[test]
fn forward_validation_uses_only_earlier_rows() {
    let directory = TestDirectory::new();
    let day = |row| row * 11 % 30 + 1;
    let rows = (0..30).map(|row| format!("2024-01-{:02},{}\n", day(row), day(row)));
    directory.write("days.csv", "day,y\n".to_owned() + &rows.collect::<String>());
    for (model, kind) in [
        ("tree", "5 periods forward in time"),
        ("forest --folds 2", "2 periods forward in time"),
        ("stack --member tree --member extra-trees", "nested, 5 periods forward in time"),
    ] {
        let fit = format!("fit days.csv --target y --time day --held-out h.csv --model {model}");
        let held_out = &directory.run_json(&fit)["held_out"];
        assert_eq!(held_out["kind"], kind);
        let file = String::from_utf8(directory.read("h.csv")).unwrap();
        let scored: Vec<_> =
            split_fields(&file).into_iter().skip(1).filter(|row| !row[1].is_empty()).collect();
        let value = |field: &str| field.parse::<f64>().unwrap();
        assert!(scored.iter().all(|row| value(row[1]) <= value(row[0]) - 1.0), "{file}");
        assert!(scored.len() >= 20 && held_out["rows"] == scored.len());
    }
}

#[test]
fn large_table_is_nested_with_many_members_or_few_independent_rows() {
    let directory = TestDirectory::new();
    let file = generate_table("x,z,y", 50_000, |draw| {
        format!("{},{},{}", draw(0, 999), draw(1, 9), draw(2, 9))
    });
    directory.write("large.csv", file);
    let members =
        |count| String::from_iter((0..count).map(|n| format!(" --member linear:alpha={n}")));
    for (flags, count, kind) in [
        ("--seed 0", 8, "cross-fitted weights"),
        ("--seed 0", 9, "nested, 5 folds"),
        ("--time x", 1, "nested, 5 periods forward in time"),
        ("--group x", 1, "nested, 5 folds by group"),
        ("--weight x", 1, "nested, 5 folds"),
    ] {
        let fit =
            directory.run_json(&format!("fit large.csv --target y {flags}{}", members(count)));
        assert_eq!(fit["held_out"]["kind"], kind);
    }
}

#[test]
fn invalid_stack_arguments_are_rejected() {
    let directory = TestDirectory::new();
    for (args, message) in [
        ("--loss log", "classification for log-loss"),
        ("--loss log --weighting best", "--loss log needs --weighting simplex"),
        ("--loss log --model tree", "--loss needs --model stack"),
        ("--member oak", "a member must be one of forest, bagging, extra-trees"),
        ("--member linear:leaf=2", r#"linear has no setting "leaf""#),
        ("--member tree:charge=-1", "charge must be a number from 0"),
        ("--member tree:leaf=0", "leaf must be a count from 1"),
        ("--group island --folds 4", "at most the number of groups, which is 3"),
        ("--group sex", r#"line 10, column "sex": every row needs a group"#),
        ("--group body_mass_g", "the target can't also be"),
        ("--time island", "times must be numbers, or dates"),
        ("--time year --folds 3", "below the number of distinct times, which is 3"),
        ("--time year --stratify", "cannot be used with"),
    ] {
        directory
            .assert_rejected(&format!("fit penguins.csv --target body_mass_g {args}"), message);
    }
}
