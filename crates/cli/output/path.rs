//! The paths that the command writes to.

use std::fmt;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use pipeline::format::escape_text;
use stacking::output_file::{OutputFile, resolve_symlinks};
use stacking::{Loaded, Model};

use crate::output::backup::create_backup;
use crate::output::terminal::{EscapingWriter, print_note};

/// A path that is writable and is not an input. `-` is standard output.
pub struct OutputPath {
    path: PathBuf,
    is_terminal: bool,
    backup_path: Option<PathBuf>,
}

/// The context of a failure on any output but standard output.
#[derive(Debug)]
pub struct WriteFailure(PathBuf);

impl fmt::Display for WriteFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot write {}", self.0.display())
    }
}

impl fmt::Display for OutputPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escape_text(&self.path.to_string_lossy()))
    }
}

impl OutputPath {
    /// Call this before any long computation, so that a wrong path costs no time.
    pub fn new(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let file = resolve_dash(path, "/dev/stdout");
        let is_input = |input: &&Path| is_same_file(resolve_dash(input, "/dev/stdin"), file);
        let name = if path == "-" { Path::new("standard output") } else { path }.display();
        ensure!(
            !(file.is_file() && inputs.iter().any(is_input)),
            "{name} is an input, and would be overwritten; name another file"
        );
        let mut output = Self { path: path.to_owned(), is_terminal: false, backup_path: None };
        output.is_terminal = match output.is_standard_output() {
            true => io::stdout().is_terminal(),
            false => OutputFile::probe(path).with_context(|| WriteFailure(path.to_owned()))?,
        };
        Ok(output)
    }

    /// Defaults to standard output.
    pub fn or_standard(path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        Self::new(path.unwrap_or(Path::new("-")), inputs)
    }

    /// A text output of a command that prints a summary.
    pub fn beside_summary(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let (output, name) = (Self::new(path, inputs)?, path.display());
        ensure!(
            !output.is_standard_output(),
            "the summary goes to standard output; name another file than {name}"
        );
        Ok(output)
    }

    /// A model file, which any interleaved text would corrupt.
    pub fn file(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let (output, name) = (Self::beside_summary(path, inputs)?, path.display());
        ensure!(
            !is_same_file(path, Path::new("/dev/stderr")),
            "notes go to standard error; name another file than {name}"
        );
        ensure!(!output.is_terminal, "{name} is a terminal, and a model file is binary");
        Ok(output)
    }

    /// Makes [`write`](Self::write) keep an existing file as `PATH.bak`.
    pub fn with_backup(self) -> Self {
        Self { backup_path: Some(self.path.with_added_extension("bak")), ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Also under another name, such as `/dev/stdout` or the file that it is redirected to.
    pub fn is_standard_output(&self) -> bool {
        self.path == Path::new("-") || is_same_file(&self.path, Path::new("/dev/stdout"))
    }

    /// Whether writing one would overwrite the other or its backup. Neither needs to exist.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let target = resolve_symlinks(&self.path).ok();
        [&other.path].into_iter().chain(&other.backup_path).any(|path| match path.exists() {
            true => is_same_file(&self.path, path),
            false => resolve_symlinks(path).ok() == target,
        })
    }

    pub fn write_bytes(&self, bytes: &[u8]) -> Result<()> {
        self.write(|out| Ok(out.write_all(bytes)?))
    }

    /// Unlike `to_bytes`, this holds only one serialized copy in memory.
    pub fn write_model(&self, model: &Loaded) -> Result<()> {
        let root = model.to_part()?;
        self.write(|out| Ok(stacking::file::write(out, model.schema(), &root)?))
    }

    /// Writes through an [`OutputFile`]. On a terminal, non-printing characters are escaped.
    pub fn write<T>(&self, write_content: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        let write_to = |out: &mut dyn Write| -> Result<T> {
            let value = match self.is_terminal {
                true => write_content(&mut EscapingWriter(&mut *out))?,
                false => write_content(out)?,
            };
            out.flush()?;
            Ok(value)
        };
        if self.is_standard_output() {
            return write_to(&mut io::stdout().lock());
        }
        // Replacing the file that standard error is redirected to would undo a `2>>`.
        let stderr = Path::new("/dev/stderr");
        let path = if is_same_file(&self.path, stderr) { stderr } else { &self.path };
        let write_file = || -> Result<T> {
            let mut file = OutputFile::open(path)?;
            let value = write_to(&mut file)?;
            // Only now, so that a failed write leaves the backups unchanged.
            let backup_path = self.backup_path.as_ref().filter(|_| path.is_file());
            let note = backup_path.map(|backup| create_backup(path, backup)).transpose()?;
            file.commit()?;
            note.into_iter().for_each(print_note);
            Ok(value)
        };
        write_file().with_context(|| WriteFailure(self.path.clone()))
    }
}

fn resolve_dash<'a>(path: &'a Path, standard_stream: &'a str) -> &'a Path {
    if path == "-" { Path::new(standard_stream) } else { path }
}

/// Compares inodes without opening either path, which could block on a FIFO. The null device
/// matches nothing, since any number of outputs can share it.
#[cfg(unix)]
fn is_same_file(first: &Path, second: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let read_inode =
        |path: &Path| fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()));
    let inode = read_inode(first);
    inode.is_some() && inode == read_inode(second) && inode != read_inode(Path::new("/dev/null"))
}

#[cfg(not(unix))]
fn is_same_file(first: &Path, second: &Path) -> bool {
    let open_handle = |path: &Path| match path.to_str() {
        Some("/dev/stdin") => same_file::Handle::stdin().ok(),
        Some("/dev/stdout") => same_file::Handle::stdout().ok(),
        _ => fs::metadata(path).and_then(|_| same_file::Handle::from_path(path)).ok(),
    };
    open_handle(first).is_some_and(|handle| Some(handle) == open_handle(second))
}
