use crate::{TestDirectory, generate_table, to_f64};

#[test]
fn positive_flag_selects_either_class() {
    let directory = TestDirectory::new();
    let row = |draw: &dyn Fn(u64, usize) -> usize| {
        let x = draw(0, 100);
        format!("{x},{}", if x + draw(1, 100) > 160 { "bad" } else { "good" })
    };
    directory.write("t.csv", generate_table("x,y", 1_000, row));
    let fit = "fit t.csv --target y --model tree --max-depth 2 -o m";
    let (usual, rare) =
        (directory.run_json(fit), directory.run_json(&format!("{fit} --positive bad")));
    assert!(usual["positive"] == "good" && rare["positive"] == "bad");
    assert_eq!(directory.run_json("evaluate m t.csv")["positive"], "bad");
    let chance = [&usual, &rare].map(|json| to_f64(&json["constant"]["average_precision"]));
    assert!(chance[1] < 0.2 && (chance[0] + chance[1] - 1.0).abs() < 1e-9);
    assert!(
        (to_f64(&usual["held_out"]["brier"]) - to_f64(&rare["held_out"]["brier"])).abs() < 1e-9
    );
    directory.assert_rejected(&format!("{fit} --positive bda"), "no class \"bda\"");
    directory.assert_rejected("fit penguins.csv --target species --positive Adelie", "two classes");
}

#[test]
fn evaluate_scores_a_threshold_and_rejects_unknown_classes() {
    let directory = TestDirectory::new();
    // A stump gives "yes" a probability of 1/4 for x = 0, and 1 for x = 1.
    directory.write("t.csv", "x,y\n0,no\n0,no\n0,no\n0,yes\n1,yes\n1,yes\n");
    directory.run("fit t.csv --target y --model tree -o m");
    for (threshold, expected) in [(0.2, [0.5, 0.5, 1.0]), (0.5, [5.0 / 6.0, 1.0, 2.0 / 3.0])] {
        let json =
            directory.run_json(&format!("evaluate m t.csv --positive yes --threshold {threshold}"));
        let found = ["accuracy", "precision", "recall"].map(|key| to_f64(&json["threshold"][key]));
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{found:?}");
    }
    directory.write("coded.csv", "x,y\n0,7\n1,8\n");
    directory.assert_rejected("evaluate m coded.csv", "no row has one of the model's classes");
}
