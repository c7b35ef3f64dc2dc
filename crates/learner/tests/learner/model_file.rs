//! The model file: intact, corrupted, of a newer format, and during replacement.

use std::fs;

use learner::file::{Kinds, Part, VERSION};
use learner::{AnyModel, AnyTask, Error, Fitted, Model, Prediction, Result, laws};

/// A constant, saved with members nested to this depth.
#[derive(Debug)]
struct NestedModel {
    value: f64,
    depth: usize,
}

impl Model for NestedModel {
    fn score_row(&self, _: &[f64], scores: &mut [f64]) {
        scores.fill(self.value);
    }

    fn to_part(&self) -> Result<Part> {
        let wrap = |members| Part::new("nest", &(self.value, self.depth), members);
        (1..self.depth).try_fold(wrap(Vec::new())?, |inner, _| wrap(vec![inner]))
    }
}

fn kinds() -> Kinds {
    Kinds::new().with("nest", |part, _, _| {
        part.state().map(|(value, depth)| AnyModel::new(NestedModel { value, depth }))
    })
}

fn fitted<M: Model>(model: M) -> Fitted<M, AnyTask> {
    Fitted::new(model, &laws::table(5, None, 0).unwrap().into())
}

fn bytes() -> Vec<u8> {
    fitted(NestedModel { value: 0.7, depth: 3 }).to_bytes().unwrap()
}

#[test]
fn save_and_load_preserve_schema_and_predictions() -> Result<()> {
    let directory = tempfile::tempdir()?;
    let (model, path) =
        (fitted(NestedModel { value: 0.7, depth: 3 }), directory.path().join("model"));
    model.save(&path)?;
    assert_eq!(fs::read(&path)?, bytes());
    let loaded = kinds().load(&path)?;
    assert_eq!(loaded.schema(), model.schema());
    assert_eq!(loaded.row().set("colour", "green")?.predict(), Prediction::Value(0.7));
    Ok(())
}

#[test]
fn load_rejects_truncated_and_extended_files() {
    let bytes = bytes();
    assert!((0..bytes.len()).all(|len| kinds().load_bytes(&bytes[..len]).is_err()));
    assert!(kinds().load_bytes(&[&bytes[..], &[0]].concat()).is_err());
}

#[test]
fn load_rejects_every_single_byte_change() {
    let (mut bytes, kinds) = (bytes(), kinds());
    for offset in 0..bytes.len() {
        for flipped in 1..=u8::MAX {
            bytes[offset] ^= flipped;
            assert!(kinds.load_bytes(&bytes).is_err(), "byte {offset} ^ {flipped}");
            bytes[offset] ^= flipped;
        }
    }
}

#[test]
fn load_reports_both_versions_for_newer_format() {
    let mut bytes = bytes();
    bytes[8..12].copy_from_slice(&(VERSION + 1).to_le_bytes());
    let error = kinds().load_bytes(&bytes).unwrap_err();
    assert!(matches!(error, Error::Version { found, newest: VERSION } if found == VERSION + 1));
}

#[test]
fn load_distinguishes_other_files_and_unknown_kinds() {
    assert!(matches!(kinds().load_bytes(b"mass,island\n"), Err(Error::NotAModel)));
    let unknown = Kinds::new().load_bytes(&bytes());
    assert!(matches!(unknown, Err(Error::UnknownKind(kind)) if kind == "nest"));
    assert!(
        kinds().load("absent.bagstack").unwrap_err().to_string().starts_with("absent.bagstack: ")
    );
}

#[test]
fn failed_save_keeps_existing_file_and_leaves_no_other() -> Result<()> {
    struct Unsavable;

    impl Model for Unsavable {
        fn score_row(&self, _: &[f64], _: &mut [f64]) {}
    }

    let directory = tempfile::tempdir()?;
    let path = directory.path().join("model");
    fs::write(&path, bytes())?;
    assert!(matches!(fitted(Unsavable).save(&path), Err(Error::Unsavable(_))));
    // This one fails after the new file has been opened.
    let too_deep = fitted(NestedModel { value: 0.0, depth: 33 }).save(&path);
    assert!(too_deep.unwrap_err().to_string().contains("nesting"));
    assert_eq!(fs::read(&path)?, bytes());
    assert_eq!(fs::read_dir(&directory)?.count(), 1);
    Ok(())
}

#[test]
fn model_at_max_depth_saves_and_loads() -> Result<()> {
    let loaded = kinds().load_bytes(&fitted(NestedModel { value: 0.0, depth: 32 }).to_bytes()?)?;
    assert_eq!(loaded.downcast::<NestedModel>().map(|nest| nest.depth), Some(32));
    Ok(())
}
