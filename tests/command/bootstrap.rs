//! `bagstack bootstrap`.

use serde_json::Value;

use crate::{TestDirectory, generate_table, to_f64};

const LAW_SCHOOLS: &str = "lsat,gpa\n576,3.39\n635,3.30\n558,2.81\n578,3.03\n666,3.44\n580,3.07\n\
    555,3.00\n661,3.43\n651,3.36\n605,3.13\n653,3.12\n575,2.74\n545,2.76\n572,2.88\n594,2.96\n";

fn make_directory(file: impl AsRef<[u8]>) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("d.csv", file);
    directory
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((to_f64(value) - expected).abs() <= tolerance, "{value} for {expected}");
}

/// 200 users an arm, each with four equal visits. Arm B's are worth 10 more.
fn make_visits_csv() -> String {
    let format_line = |user: usize| {
        let (arm, revenue) = (["A", "B"][user % 2], user / 2 % 20 * 2 + user % 2 * 10 + 1);
        format!("u{user},{arm},{revenue},2\n").repeat(4)
    };
    "user,arm,revenue,visits\n".to_owned() + &(0..400).map(format_line).collect::<String>()
}

#[test]
fn correlation_matches_published_law_school_values() {
    let directory = make_directory(LAW_SCHOOLS);
    let args = "bootstrap d.csv --column lsat gpa --statistic correlation";
    let json = directory.run_json(args);
    assert_near(&json["estimate"], 0.776, 0.0005);
    assert_near(&json["standard_error"], 0.13, 0.008);
    assert_near(&json["bias"], -0.006, 0.005);
    assert_eq!((&json["method"], &json["rows"]), (&"bca".into(), &15.into()));
    assert_eq!(json["low"], directory.run_json(&format!("{args} --threads 1"))["low"]);
    assert_ne!(json["low"], directory.run_json(&format!("{args} --seed 1"))["low"]);
    assert!(directory.run(args).stderr.contains("only 15 rows"));
}

#[test]
fn text_output_has_interval_histogram_and_row_counts() {
    let out = TestDirectory::new().run("bootstrap penguins.csv --column body_mass_g").stdout;
    let expected_parts =
        ["body_mass_g is 4201.8", "95% BCa interval: 41", "█", "342 rows", "2 as missing"];
    assert!(expected_parts.iter().all(|part| out.contains(part)), "{out}");

    let offset = "x\n1000000.1\n1000000.2\n1000000.6\n";
    let out = TestDirectory::new().run_with_input(offset, "bootstrap - --column x").stdout;
    assert!(out.contains("is 1000000.300."), "{out}");
}

#[test]
fn each_statistic_gives_expected_estimate() {
    let directory = make_directory("x,y\n1,2\n2,2\n3,4\n4,4\n15,8\nNA,1\n");
    for (statistic, expected) in [
        ("mean", 5.0),
        ("variance", 32.5),
        ("sd", 32.5f64.sqrt()),
        ("median", 3.0),
        ("quantile:0.875", 9.5),
        ("trimmed-mean:0.2", 3.0),
        ("ratio --column y", 1.25),
    ] {
        let json =
            directory.run_json(&format!("bootstrap d.csv --column x --statistic {statistic}"));
        assert_near(&json["estimate"], expected, 1e-12);
        assert_eq!(json["missing"], 1);
    }
}

#[test]
fn group_flag_resamples_users_instead_of_visits() {
    let directory = make_directory(make_visits_csv());
    let args = "bootstrap d.csv --by arm --control A --column revenue";
    let error = (2.0 * 133.0 / 200.0f64).sqrt();
    let by_user = directory.run_json(&format!("{args} --group user"));
    assert_near(&by_user["estimate"], 10.0, 1e-12);
    assert_near(&by_user["standard_error"], error, 0.03);
    assert_near(&by_user["low"], 10.0 - 1.96 * error, 0.12);
    assert_near(&directory.run_json(args)["standard_error"], error / 2.0, 0.015);
    assert_eq!((&by_user["groups"], &by_user["control"]["groups"]), (&400.into(), &200.into()));

    let args = format!("{args} visits --statistic ratio --group user --compare relative");
    let relative = directory.run_json(&args);
    assert_near(&relative["estimate"], 0.5, 1e-12);
    assert_near(&relative["treatment"]["estimate"], 15.0, 1e-12);
    assert!(directory.run(&args).stdout.contains("B against A, is 50.00%"));
}

#[test]
fn groups_in_both_arms_are_paired() {
    let format_line =
        |user| format!("{user},before,{}\n{user},after,{}\n", 10 * user, 10 * user + user % 2);
    let directory =
        make_directory("user,when,x\n".to_owned() + &(0..100).map(format_line).collect::<String>());
    let args = "bootstrap d.csv --column x --by when --control before --group user";
    assert_near(&directory.run_json(args)["standard_error"], 0.05, 0.002);
    assert!(directory.run(args).stderr.contains("100 groups have rows in both arms"));
}

#[test]
fn treatment_flag_selects_one_of_several_arms() {
    let directory = TestDirectory::new();
    let args = "bootstrap penguins.csv --column body_mass_g --by species --control";
    directory.assert_rejected(&format!("{args} Adelie"), "3 arms");
    directory.assert_rejected(&format!("{args} Adele"), "did you mean \"Adelie\"");
    let out = directory.run(&format!("{args} adelie --treatment Gentoo")).stdout;
    assert!(out.contains("is 1375.4") && out.contains("68 in other arms"), "{out}");
}

#[test]
fn block_schemes_widen_interval_and_reject_bca() {
    let day = |day| format!("{}\n", (f64::from(day) / 15.0).sin());
    let directory = make_directory("x\n".to_owned() + &(0..600).map(day).collect::<String>());
    let json =
        |extra_args: &str| directory.run_json(&format!("bootstrap d.csv --column x{extra_args}"));
    for extra_args in
        [" --block 20", " --block auto", " --scheme moving", " --scheme stationary --block 9"]
    {
        let blocks = json(extra_args);
        assert!(to_f64(&blocks["standard_error"]) > 2.0 * to_f64(&json("")["standard_error"]));
        assert!(blocks["method"] == "percentile" && to_f64(&blocks["block"]) > 8.0);
    }
    directory.assert_rejected("bootstrap d.csv --column x --block 9 --method bca", "blocks do not");
}

#[test]
fn methods_and_schemes_agree_on_mean_of_independent_rows() {
    let directory = make_directory(generate_table("x,k", 400, |draw| {
        format!("{},{}", draw(0, 1_000), draw(1, 2))
    }));
    let json =
        |extra_args: &str| directory.run_json(&format!("bootstrap d.csv --column x {extra_args}"));
    let reference = json("--level 0.9");
    for extra_args in [
        "--method percentile",
        "--method basic",
        "--method normal",
        "--method bias-corrected",
        "--method studentized",
        "--scheme balanced",
        "--scheme bayesian",
        "--scheme subsample --size 100",
        "--size 100",
        "--strata k",
    ] {
        assert_near(
            &json(&format!("--level 0.9 {extra_args}"))["high"],
            to_f64(&reference["high"]),
            2.0,
        );
    }
    let one_sided = json("--side upper");
    assert_near(&one_sided["high"], to_f64(&reference["high"]), 1e-9);
    assert!(one_sided["low"].is_null());
}

/// 1,000 rows per arm, with the events last, where they could be mistaken for a totals row.
fn make_conversions_csv(new_event_count: usize) -> String {
    let new_rows = (0..1_000).rev().map(|row| format!("new,{}\n", u8::from(row < new_event_count)));
    "arm,converted\n".to_owned() + &"old,0\n".repeat(1_000) + &new_rows.collect::<String>()
}

#[test]
fn rare_events_get_beta_interval_that_contains_zero() {
    let args = "bootstrap d.csv --column converted --by arm --control old";
    for event_count in [0, 2, 3] {
        let json = make_directory(make_conversions_csv(event_count)).run_json(args);
        assert!(to_f64(&json["low"]) < -0.001 && to_f64(&json["high"]) > 0.003, "{json}");
        assert_eq!((&json["method"], &json["degenerate"]), (&"beta".into(), &false.into()));
    }
    let directory = make_directory(make_conversions_csv(3));
    assert!(directory.run(args).stdout.contains("95% beta interval: -0.00138 to 0.00874"));
    assert_eq!(directory.run_json(&format!("{args} --method bca"))["method"], "bca");
}

#[test]
fn extreme_quantile_reports_unbounded_end() {
    let values: String = (1..=100).map(|value| format!("{value}\n")).collect();
    let directory = make_directory(format!("x\n{values}"));
    let args = "bootstrap d.csv --column x --statistic quantile:0.99";
    let json = directory.run_json(args);
    assert!(json["low"] == 97.0 && json["low_unbounded"] == false, "{json}");
    assert!(json["high"].is_null() && json["high_unbounded"] == true, "{json}");
    assert_eq!(directory.run_json(&format!("{args} --side lower"))["high_unbounded"], false);
    let run = directory.run(args);
    assert!(
        run.stdout.contains("order-statistic interval: at least 97.00, unbounded above"),
        "{}",
        run.stdout
    );
    assert!(run.stderr.contains("no upper bound"));
}

#[test]
fn missing_token_warning_names_token_and_count() {
    let directory = make_directory("x\n1\n-\n3\n-\n7\n9\n");
    let args = "bootstrap d.csv --column x";
    let notes = directory.run(args).stderr;
    assert!(notes.contains(r#""-" in 2 rows"#), "{notes}");
    assert_eq!(directory.run_json(args)["missing"], 2);
    directory.assert_rejected(&format!("{args} --missing NA"), "line 3");
}

#[test]
fn constant_data_are_flagged() {
    let run = TestDirectory::new()
        .run_with_input(&("x\n".to_owned() + &"4.25\n".repeat(12)), "bootstrap - --column x");
    assert!(run.stdout.contains("4.25") && run.stderr.contains("all resamples agree"));
}

#[test]
fn totals_row_is_rejected_but_coincidental_sum_is_accepted() {
    let directory =
        make_directory("shop,x,y\na,3,2\nb,1,-1\nc,,1\nd,4,-2\ne,1,2\nf,5,-1\nTotal,14,1\n");
    directory
        .assert_rejected("bootstrap d.csv --column x", "row 7 below the header holds the totals");
    assert_eq!(directory.run_json("bootstrap d.csv --column y")["rows"], 7);
}

#[test]
fn invalid_arguments_give_specific_errors() {
    let directory = make_directory("x,word,none,huge,same,arm\n1,a,,1,0,a\n2,b,,inf,0,b\n");
    for (args, message) in [
        ("xx", "did you mean \"x\""),
        ("word", "line 2"),
        ("none", "no row has a value"),
        ("huge", "infinite in row 2"),
        ("x same", "takes 1 column, not 2"),
        ("x same --statistic correlation", "a column is constant"),
        ("x --statistic mode", "expected mean"),
        ("x --statistic quantile:2", "from 0 to 1"),
        ("x --level 95", "as in 0.95"),
        ("x --replicates 1", "from 2 to"),
        ("x --block 3", "block length is 3"),
        ("x --block auto", "at least 12"),
        ("x --scheme subsample", "needs --size"),
        ("x --by arm", "--control"),
        ("same --by arm --control a --compare relative", "control's value is 0"),
    ] {
        directory.assert_rejected(&format!("bootstrap d.csv --column {args}"), message);
    }
}
