//! Input that is past a limit.

use pipeline::memory::{FitShape, MemberShape};
use pipeline::system_memory::read_cgroup_limit;

#[cfg(target_os = "linux")]
use crate::outputs::{assert_failure, run_script};
use crate::{TestDirectory, generate_table};

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let directory = TestDirectory::new();
    directory.write("wide.csv", "x,".repeat(1_000_000) + "y\n");
    directory.assert_rejected("fit wide.csv --target y", "over 1000000 columns");
    directory.write(
        "wide.csv",
        "x,y\n".to_owned() + &"1,2\n".repeat(99) + &",".repeat(2_000_000) + "3\n",
    );
    directory
        .assert_rejected("fit wide.csv --target y", "line 101: the row has over 1000000 fields");

    directory.write(
        "long.csv",
        generate_table("x,y", 20_000, |draw| format!("{},{}", draw(0, 1 << 30), draw(1, 1 << 30))),
    );
    directory
        .assert_rejected("fit long.csv --target y --task classification", "classes are too many");
    // The leaf limit applies even where the memory suffices.
    let mut config = pipeline::TrainingConfig::new("y");
    config.bagging.trees = Some(1_000_000);
    let error = pipeline::train_csv(&config, directory.path("long.csv")).err().unwrap();
    // Which limit comes first depends on the machine's memory.
    let message = error.to_string();
    assert!(message.contains("leaves, and may have") || message.contains("of memory"), "{message}");

    directory.write("long_row.csv", "first,second,target\n");
    let long_row =
        std::fs::File::options().write(true).open(directory.path("long_row.csv")).unwrap();
    long_row.set_len(300 << 20).unwrap();
    directory.assert_rejected("fit long_row.csv --target target", "longer than 256 MiB");

    directory.write("huge", "bagstack");
    let huge = std::fs::File::options().write(true).open(directory.path("huge")).unwrap();
    huge.set_len(65 << 30).unwrap();
    directory.assert_rejected("describe huge", "at most 64 GiB");
}

/// A regression forest of full trees on 6,000 rows.
fn build_forest_shape(tree_count: usize) -> FitShape {
    FitShape {
        row_count: 6_000,
        column_count: 5,
        output_count: 1,
        thread_count: 2,
        refit_count: 0,
        members: vec![MemberShape::from_trees(tree_count, 3_800.0, 19.0 * 3_800.0)],
    }
}

#[test]
fn memory_estimate_covers_the_model_and_its_serialized_copy() {
    // 48.6 GB of nodes and 28.9 GB of file.
    let estimate = build_forest_shape(400_000).estimate_peak_bytes();
    assert!((77_500_000_000..110_000_000_000).contains(&estimate), "{estimate}");
    assert!(build_forest_shape(100).estimate_peak_bytes() < 40_000_000);
}

#[test]
fn memory_estimate_counts_only_the_refits_that_run_in_parallel() {
    let estimate_megabytes = |thread_count, refit_count| {
        let shape = FitShape { thread_count, refit_count, ..build_forest_shape(1_000) };
        shape.estimate_peak_bytes() / 1_000_000
    };
    // The model takes 122 MB, and each refit four fifths of that.
    assert!((610..680).contains(&estimate_megabytes(8, 5)));
    assert!((317..360).contains(&estimate_megabytes(2, 5)));
    assert!(estimate_megabytes(8, 0) < 290);
}

#[test]
fn memory_estimate_covers_masks_scores_and_scratch() {
    let stumps = vec![MemberShape::from_trees(10_000, 2.0, 38.0)];
    let masks = FitShape { row_count: 1_000_000, members: stumps, ..build_forest_shape(0) };
    assert!(masks.estimate_peak_bytes() > 10_000 * 1_000_000 / 8);
    let scores = FitShape { output_count: 3_000, ..build_forest_shape(1) };
    assert!(scores.estimate_peak_bytes() > 6_000 * 3_000 * 8);
    let linear = vec![MemberShape { scratch_bytes: 1e8, ..MemberShape::default() }];
    let scratch = FitShape { members: linear, refit_count: 5, ..build_forest_shape(0) };
    assert!(scratch.estimate_peak_bytes() > 200_000_000);
}

#[test]
fn cgroup_limit_is_the_minimum_over_ancestors() {
    let directory = TestDirectory::new();
    for group in ["a/b", "memory/c"] {
        std::fs::create_dir_all(directory.path(group)).unwrap();
    }
    directory.write("a/b/memory.max", "max\n");
    directory.write("a/memory.max", "5000\n");
    directory.write("memory/c/memory.limit_in_bytes", "3000\n");
    directory.write("memory/memory.limit_in_bytes", "4000\n");
    let read_limit = |membership| read_cgroup_limit(&directory.path(""), membership);
    assert_eq!(read_limit("0::/a/b\n"), Some(5_000));
    assert_eq!(read_limit("4:memory:/c\n3:cpu:/a\n0::/\n"), Some(3_000));
    assert_eq!(read_limit("4:memory:/outside/the/container\n"), Some(4_000));
    assert_eq!(read_limit("0::/\n"), None);
}

#[cfg(target_os = "linux")]
#[test]
fn fit_under_a_memory_limit_succeeds_or_reports_both_figures() {
    let directory = TestDirectory::new();
    let contents = generate_table("x,z,y,label", 2_000, |draw| {
        let x = draw(0, 1 << 20);
        format!("{x},{},{},{}", draw(1, 1 << 20), draw(2, 1 << 20), x >> 19)
    });
    directory.write("train.csv", contents);
    for limit in ["-v 120000", "-d 60000"] {
        let run_fit = |args: &str| {
            let fit = "fit train.csv --model forest --threads 2 -o m";
            run_script(&directory, &format!("ulimit {limit}; exec \"$0\" {fit} {args}"))
        };
        let output = run_fit("--target y --trees 4000");
        for fragment in ["needs about", "MB of memory, but only", "MB is available", &limit[..2]] {
            assert_failure(&output, fragment);
        }
        // A small forest, a small shard, and trees far below their upper bound.
        for args in [
            "--target y",
            "--target y --trees 4000 --shard 1/40",
            "--target label --trees 2000 --max-features all",
        ] {
            let output = run_fit(args);
            assert!(output.status.success(), "{limit} {args}: {output:?}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn exhausted_memory_is_an_error_and_not_an_abort() {
    let directory = TestDirectory::new();
    directory.write("large.csv", "x,y\n".to_owned() + &"1,2\n".repeat(2_000_000));
    for args in ["large.csv --target y --threads 1", "penguins.csv --target sex --threads 64"] {
        let output = run_script(&directory, &format!("ulimit -d 20000; exec \"$0\" fit {args}"));
        assert_failure(&output, "out of memory under the data segment limit");
    }
}
