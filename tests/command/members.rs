//! The default members of a stack, and the settings of the simple learners.

use std::collections::HashSet;

use crate::{TestDirectory, generate_table, to_f64};

fn list_member_names(directory: &TestDirectory, args: &str) -> String {
    let fit = directory.run_json(&format!("fit {args} --trees 5 --folds 2"));
    let names =
        fit["members"].as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap());
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn default_members_depend_on_the_table_and_the_leaf_size() {
    let directory = TestDirectory::new();
    let for_classes = "forest bagging extra-trees:features=all linear";
    assert_eq!(
        list_member_names(&directory, "penguins.csv --target species"),
        format!("{for_classes} logistic")
    );
    assert_eq!(
        list_member_names(&directory, "penguins.csv --target body_mass_g --min-samples-leaf 9"),
        "forest bagging:charge=0 extra-trees:features=0.5 linear"
    );
    let many_levels = "penguins.csv --target body_mass_g --categorical flipper_length_mm";
    assert_eq!(
        list_member_names(&directory, many_levels),
        "forest:leaf=3 bagging extra-trees:features=0.5 linear"
    );
    let header: String = (0..300).map(|column| format!("x{column},")).collect();
    let row = |draw: &dyn Fn(u64, usize) -> usize| {
        (0..=300).map(|column| draw(column, 2).to_string()).collect::<Vec<_>>().join(",")
    };
    directory.write("wide.csv", generate_table(&(header + "y"), 30, row));
    assert_eq!(list_member_names(&directory, "wide.csv --target y"), for_classes);
}

#[test]
fn every_baseline_setting_changes_the_model() {
    let directory = TestDirectory::new();
    let members = [
        "linear",
        "linear:alpha=90",
        "linear:alpha=tuned",
        "logistic",
        "logistic:alpha=9",
        "neighbours",
        "neighbours:k=9",
        "neighbours:vote=distance",
    ];
    let brier = |member| {
        directory.run(&format!("fit penguins.csv --target sex --member {member}"));
        let metrics = &directory.run_json("evaluate penguins.bagstack penguins.csv")["metrics"];
        assert!(to_f64(&metrics["accuracy"]["value"]) > 0.85, "{member}: {metrics}");
        to_f64(&metrics["brier"]["value"]).to_bits()
    };
    assert_eq!(HashSet::from(members.map(brier)).len(), members.len());
}

#[test]
fn invalid_baseline_settings_are_rejected() {
    let directory = TestDirectory::new();
    for (member, message) in [
        ("linear:alpha=-1", "alpha must be a number from 0"),
        ("logistic:alpha=tuned", "alpha must be a number from 0"),
        ("neighbours:k=0", "k must be a count from 1"),
        ("neighbours:vote=loud", "vote must be equal or distance"),
        ("logistic", "classification for a logistic model"),
    ] {
        let args = format!("fit penguins.csv --target body_mass_g --member {member}");
        directory.assert_rejected(&args, message);
    }
}
