//! Writes to a path without losing what is there: the code behind `save` and the command's outputs.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{self, Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// Linux's limit on the symbolic links in one path.
const MAX_SYMLINK_COUNT: usize = 40;

/// An open output. Writes are not buffered.
///
/// - A regular file is replaced atomically by [`commit`](Self::commit), and keeps its mode. A new
///   file follows the umask.
/// - A symbolic link stays, and its target is written. A dangling link is an error.
/// - A FIFO or a device is written directly.
/// - A file descriptor, such as `/dev/fd/3` or `/dev/stderr`, is written at its current offset.
#[derive(Debug)]
pub struct OutputFile(Writer);

#[derive(Debug)]
enum Writer {
    Atomic(AtomicWriteFile),
    Direct(File),
}

impl OutputFile {
    /// Opens `path`. For a FIFO, this blocks until it has a reader.
    pub fn open(path: &Path) -> io::Result<Self> {
        let metadata = read_metadata(path)?;
        let target = resolve_symlinks(path)?;
        #[cfg(unix)]
        if let Some(file) = descriptor::duplicate(&target)? {
            return Ok(Self(Writer::Direct(file)));
        }
        if let Some(metadata) = metadata {
            let is_direct = !metadata.is_file() || is_descriptor(&target);
            // A rename ignores the file's own permissions, so this also guards a read-only file.
            let file = File::options().write(true).append(is_direct).open(&target)?;
            if is_direct {
                return Ok(Self(Writer::Direct(file)));
            }
        }
        Ok(Self(Writer::Atomic(AtomicWriteFile::open(target)?)))
    }

    /// Tries to write to `path` without changing it, and returns whether it is a terminal.
    pub fn probe(path: &Path) -> io::Result<bool> {
        #[cfg(unix)]
        if read_metadata(path)?.is_some_and(|metadata| descriptor::is_fifo(&metadata))
            && !is_descriptor(&resolve_symlinks(path)?)
        {
            // Opening and closing a FIFO would send end-of-file to its reader.
            rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?;
            return Ok(false);
        }
        let mut output = Self::open(path)?;
        // One byte detects a full disk, and an empty write a descriptor that is read-only.
        let byte_count = usize::from(matches!(output.0, Writer::Atomic(_)));
        output.write(&[0][..byte_count]).map(|_| output.is_terminal())
    }

    /// Whether the bytes go to a terminal.
    pub fn is_terminal(&self) -> bool {
        matches!(&self.0, Writer::Direct(file) if file.is_terminal())
    }

    /// Finishes the output. If it is dropped instead, a regular file keeps its earlier content.
    pub fn commit(self) -> io::Result<()> {
        match self.0 {
            Writer::Atomic(file) => file.commit(),
            Writer::Direct(_) => Ok(()),
        }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.0 {
            Writer::Atomic(file) => file.write(bytes),
            Writer::Direct(file) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The absolute path that `path` refers to, which need not exist. Unlike [`fs::canonicalize`], this
/// stops at a file descriptor, whose link names a file that must not be replaced.
pub fn resolve_symlinks(path: &Path) -> io::Result<PathBuf> {
    let mut path = path::absolute(path)?;
    for _ in 0..MAX_SYMLINK_COUNT {
        let (directory, name) =
            path.parent().zip(path.file_name()).ok_or(ErrorKind::IsADirectory)?;
        let directory = directory.canonicalize().map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::new(error.kind(), "its directory does not exist"),
            _ => error,
        })?;
        path = directory.join(name);
        if is_descriptor(&path) || !path.is_symlink() {
            return Ok(path);
        }
        path = directory.join(path.read_link()?);
    }
    Err(io::Error::other(format!("it has over {MAX_SYMLINK_COUNT} levels of symbolic links")))
}

/// Returns `None` for a new file, and fails for a path that cannot name a file.
fn read_metadata(path: &Path) -> io::Result<Option<Metadata>> {
    if path.is_dir() || path.to_string_lossy().ends_with(path::is_separator) {
        return Err(io::Error::new(ErrorKind::IsADirectory, "it is a directory; name a file"));
    }
    match fs::metadata(path) {
        Ok(metadata) => Ok(Some(metadata)),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        Err(_) if is_descriptor(&resolve_symlinks(path)?) => {
            Err(io::Error::new(ErrorKind::NotFound, "that file descriptor is not open"))
        }
        // Its target could be another output, which would be written and then replaced through it.
        Err(_) if path.is_symlink() => {
            Err(io::Error::new(ErrorKind::NotFound, "it is a dangling symbolic link"))
        }
        Err(_) => Ok(None),
    }
}

/// Whether a resolved path is a file descriptor of any process.
fn is_descriptor(path: &Path) -> bool {
    path.parent().is_some_and(|directory| {
        directory == "/dev/fd" || (directory.starts_with("/proc") && directory.ends_with("fd"))
    })
}

#[cfg(unix)]
mod descriptor {
    use std::fs::{self, File, Metadata};
    use std::io;
    use std::os::fd::{BorrowedFd, RawFd};
    use std::os::unix::fs::FileTypeExt;
    use std::path::Path;

    pub fn is_fifo(metadata: &Metadata) -> bool {
        metadata.file_type().is_fifo()
    }

    /// Duplicates the descriptor of this process that a resolved path names, if any. Reopening the
    /// path instead would not share the descriptor's offset and access mode, and fails for a
    /// socket.
    #[allow(unsafe_code)]
    pub fn duplicate(path: &Path) -> io::Result<Option<File>> {
        let is_own = ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"]
            .iter()
            .any(|directory| fs::canonicalize(directory).ok().as_deref() == path.parent());
        let number = path.file_name().and_then(|name| name.to_str()?.parse::<RawFd>().ok());
        let Some(number) = number.filter(|&number| is_own && number >= 0) else { return Ok(None) };
        fs::metadata(path)?;
        // SAFETY: the descriptor must be open and not -1, which the two lines above check. It is
        // borrowed for one `dup` call, which fails with EBADF if it has been closed since.
        let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
        Ok(Some(descriptor.try_clone_to_owned()?.into()))
    }
}
