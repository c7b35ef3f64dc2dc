//! Keeps the model that a fit without `-o` would overwrite.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result};

/// Makes `backup_path` a copy of `path`, and returns a note that says so. An existing backup with
/// other content moves to the first unused `BACKUP_PATH.N`, so no model is ever deleted.
pub fn create_backup(path: &Path, backup_path: &Path) -> Result<String> {
    let backup_name = backup_path.display();
    let mut note = format!("the earlier {} is kept as {backup_name}", path.display());
    if backup_path.symlink_metadata().is_ok() {
        // A link to `path` has the same content only until `path` is replaced.
        if !backup_path.is_symlink() && has_same_content(path, backup_path).unwrap_or(false) {
            return Ok(note);
        }
        let numbered_path = (1_u64..)
            .map(|number| backup_path.with_added_extension(number.to_string()))
            .find(|candidate| candidate.symlink_metadata().is_err())
            .expect("a directory has finitely many entries");
        fs::rename(backup_path, &numbered_path)
            .with_context(|| format!("cannot rename {backup_name}"))?;
        note += &format!(", and the earlier backup as {}", numbered_path.display());
    }
    // A rename would leave no model at `path` for a moment. Some file systems have no hard links.
    fs::hard_link(path.canonicalize()?, backup_path)
        .or_else(|_| fs::copy(path, backup_path).map(drop))
        .with_context(|| format!("cannot create {backup_name}"))?;
    Ok(note)
}

fn has_same_content(first: &Path, second: &Path) -> io::Result<bool> {
    if first.metadata()?.len() != second.metadata()?.len() {
        return Ok(false);
    }
    let (mut first, mut second) = (BufReader::new(File::open(first)?), File::open(second)?);
    let mut second_chunk = Vec::new();
    while let first_chunk @ [_, ..] = first.fill_buf()? {
        second_chunk.resize(first_chunk.len(), 0);
        second.read_exact(&mut second_chunk)?;
        if first_chunk != second_chunk {
            return Ok(false);
        }
        first.consume(second_chunk.len());
    }
    Ok(true)
}
