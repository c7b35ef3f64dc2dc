//! `fit --shard`, `merge` and `vote`.

use crate::{TestDirectory, split_fields};

#[test]
fn merged_shards_equal_a_single_fit() {
    let directory = TestDirectory::new();
    for flags in [
        "--target species --model forest --trees 10 --class-weight balanced",
        "--target body_mass_g --model extra-trees --trees 4 --seed 3 --group island",
        "--target body_mass_g --model bagging --trees 20 --time year --weight year --max-samples 0.5",
    ] {
        directory.run(&format!("fit penguins.csv {flags} -o whole"));
        for number in 1..=3 {
            directory
                .run(&format!("fit penguins.csv {flags} --shard {number}/3 --threads {number}"));
        }
        directory.run("merge penguins.2-of-3.bagstack penguins.3-of-3.bagstack penguins.1-of-3.bagstack --data penguins.csv -o merged");
        assert!(directory.read("merged") == directory.read("whole"), "{flags}");
    }
}

#[test]
fn incompatible_shards_are_rejected() {
    let directory = TestDirectory::new();
    let fit = "--target species --model forest --trees 6";
    directory.write("other.csv", crate::PENGUINS.replacen("39.1", "39.2", 1));
    directory.run(&format!("fit penguins.csv {fit} --shard 1/2 -o first"));
    for (second, message) in [
        ("other.csv --shard 2/2", "different data"),
        ("penguins.csv --shard 2/2 --max-depth 9", "different settings"),
        ("penguins.csv --shard 2/2 --seed 1", "different seeds"),
        ("penguins.csv --shard 1/2", "given twice"),
        ("penguins.csv", "second is a whole model"),
    ] {
        directory.run(&format!("fit {second} {fit} -o second"));
        directory.assert_rejected("merge first second -o merged", message);
    }
    directory.assert_rejected("merge first -o merged", "shard 2 of 2 is missing");
    directory.assert_rejected("merge first -o first", "is an input");
    directory
        .assert_rejected("fit penguins.csv --target species --shard 1/2", "needs --model forest");
    directory.assert_rejected(&format!("fit penguins.csv {fit} --shard 0/2"), "such as 1/4");
    assert!(directory.run("predict first penguins.csv").stderr.contains("only shard 1 of 2"));
    assert!(!directory.path("merged").exists());
}

#[test]
fn vote_applies_its_weights() {
    let directory = TestDirectory::new();
    directory.run("fit penguins.csv --target species --model tree --max-depth 1 -o stump");
    directory.run("fit penguins.csv --target species --model forest -o forest");
    directory.run("vote stump forest --weights 3,1 --hard -o voted");
    assert_eq!(
        directory.run("predict voted penguins.csv").stdout,
        directory.run("predict stump penguins.csv").stdout
    );
    let probabilities = directory.run("predict voted penguins.csv --probabilities").stdout;
    assert!(split_fields(&probabilities).iter().any(|row| row[1..] == ["0.75", "0.25", "0.0"]));

    directory.run("fit penguins.csv --target species --model tree --ignore sex -o narrow");
    directory.assert_rejected("vote stump narrow -o voted", "columns");
    directory.assert_rejected("vote stump forest --weights 1 -o voted", "1 weights for 2 models");
}

#[test]
fn regression_shards_need_their_data_for_intervals() {
    let directory = TestDirectory::new();
    for number in 1..=2 {
        directory.run(&format!(
            "fit penguins.csv --target body_mass_g --model forest --shard {number}/2 -o {number}"
        ));
    }
    assert!(directory.run("merge 1 2 -o merged").stderr.contains("--data"));
    assert_eq!(split_fields(&directory.run("predict merged penguins.csv").stdout).len(), 345);
    directory
        .assert_rejected("predict merged penguins.csv --interval 0.9", "merged shards need --data");
    directory.write("other.csv", crate::PENGUINS.replacen("39.1", "39.2", 1));
    directory.assert_rejected("merge 1 2 --data other.csv -o merged", "different data");
}

#[test]
fn format_1_shards_merge_to_their_saved_predictions() {
    let directory = TestDirectory::new();
    directory.write("1", include_bytes!("../models/format-1/shards/1-of-2.bagstack"));
    directory.write("2", include_bytes!("../models/format-1/shards/2-of-2.bagstack"));
    directory.run("merge 2 1 -o merged");
    let rows = String::from_iter(crate::PENGUINS.split_inclusive('\n').take(6));
    let predictions = directory.run_with_input(&rows, "predict merged - --interval 0.8").stdout;
    assert_eq!(predictions, include_str!("../models/format-1/shards/predictions.csv"));
}
