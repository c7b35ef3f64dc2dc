//! A file that a release has saved must give the same scores in every later release.
//!
//! Beside each model are the scores that it gave when it was saved. Never rewrite either. For a new
//! kind of model, add it to `fixtures.rs` and run `cargo run --example write_model_fixtures`.

mod fixtures;

use std::fs;

use stacking::file::VERSION;

use crate::fixtures::{compute_scores, fit_models, get_directory};

#[test]
fn saved_models_of_every_format_give_their_saved_scores() {
    for format in 1..=VERSION {
        let paths = fs::read_dir(get_directory(format)).unwrap().map(|entry| entry.unwrap().path());
        let paths = Vec::from_iter(
            paths.filter(|path| path.extension().is_some_and(|extension| extension == "bagstack")),
        );
        assert!(paths.len() >= 19, "format {format} has only {} files", paths.len());
        for path in paths {
            let found = compute_scores(&stacking::load(&path).unwrap());
            let expected = fs::read_to_string(path.with_extension("txt")).unwrap();
            let expected: Vec<f64> = expected.lines().map(|line| line.parse().unwrap()).collect();
            // The last bit of `exp` differs between systems.
            let is_close = found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-13);
            assert!(
                is_close && found.len() == expected.len(),
                "{path:?}: {found:?} for {expected:?}"
            );
        }
    }
}

#[test]
fn every_kind_of_model_has_a_file_in_the_current_format() {
    for (name, _) in fit_models().unwrap() {
        assert!(get_directory(VERSION).join(name).with_extension("bagstack").exists(), "{name}");
    }
}
