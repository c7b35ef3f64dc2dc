//! The bytes of a CSV file: on disk or in memory, decompressed, and decoded to UTF-8.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use crate::column::notation::DecimalMark;
use crate::csv::encoding::detect_encoding;
use crate::error::{Error, Result};
use crate::warning::Warning;

/// The limit for input in memory. A pipe may never end, and gzip can expand a thousandfold.
const MAX_BUFFERED_BYTES: u64 = 2 << 30;

/// A CSV file that can be read more than once, with the options for parsing its values.
#[derive(Debug)]
pub struct CsvSource {
    name: String,
    storage: Storage,
    /// Replaces `storage` once a pass has found bytes that are not UTF-8.
    transcoded: OnceLock<(Storage, Warning)>,
    pub(crate) decimal_mark: Option<DecimalMark>,
    pub(crate) missing_tokens: Option<Vec<String>>,
}

#[derive(Debug)]
enum Storage {
    Disk(PathBuf),
    Memory(Vec<u8>),
}

impl CsvSource {
    /// Opens a file, or standard input for `-`. Pipes, gzip files and files in other encodings than
    /// UTF-8 are held in memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let is_stdin = path == "-";
        let name = if is_stdin { "standard input".into() } else { path.display().to_string() };
        let on_disk = Self::new(name, Storage::Disk(path.to_owned()));
        let buffered = match is_stdin {
            true => read_limited(&mut io::stdin(), MAX_BUFFERED_BYTES).map(Some),
            false => read_unless_streamable(path),
        };
        let buffered = buffered
            .and_then(|bytes| bytes.map(|bytes| decompress(bytes, MAX_BUFFERED_BYTES)).transpose());
        Ok(match buffered.map_err(|error| on_disk.error(error))? {
            Some(bytes) => Self::memory(on_disk.name, bytes),
            None => on_disk,
        })
    }

    /// Wraps bytes that are already in memory, with a `name` for messages.
    pub fn memory(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let mut bytes = bytes.into();
        if has_utf16_bom(&bytes) {
            bytes = UTF_8.decode(&bytes).0.into_owned().into();
        }
        Self::new(name.into(), Storage::Memory(bytes))
    }

    fn new(name: String, storage: Storage) -> Self {
        Self {
            name,
            storage,
            transcoded: OnceLock::new(),
            decimal_mark: None,
            missing_tokens: None,
        }
    }

    /// Sets the decimal separator. Otherwise the values must show it wherever a number such as `2.078`
    /// is ambiguous.
    pub fn with_decimal_mark(self, mark: impl Into<Option<DecimalMark>>) -> Self {
        Self { decimal_mark: mark.into(), ..self }
    }

    /// Replaces the default missing-value tokens, or those that a model stores. An empty field is
    /// always missing. A schema read with this option stores it.
    pub fn with_missing_tokens(self, tokens: impl Into<Option<Vec<String>>>) -> Self {
        Self { missing_tokens: tokens.into(), ..self }
    }

    /// The name that messages use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A reader of the bytes from `offset` on, and their number.
    pub(crate) fn open_reader(&self, offset: usize) -> Result<(Box<dyn Read + Send + '_>, usize)> {
        match self.transcoded.get().map_or(&self.storage, |(storage, _)| storage) {
            Storage::Memory(bytes) => {
                let remaining = bytes.get(offset..).unwrap_or_default();
                Ok((Box::new(remaining), remaining.len()))
            }
            Storage::Disk(path) => {
                let mut file = File::open(path).map_err(|error| self.error(error))?;
                let length = file.metadata().map_err(|error| self.error(error))?.len() as usize;
                file.seek(SeekFrom::Start(offset as u64)).map_err(|error| self.error(error))?;
                Ok((Box::new(file), length.saturating_sub(offset)))
            }
        }
    }

    /// Decodes the whole file to UTF-8 for all later readers, from `encoding` or else the detected one.
    /// `invalid_offset` is that of the first byte that is not UTF-8.
    pub(crate) fn transcode(
        &self,
        encoding: Option<&'static Encoding>,
        invalid_offset: usize,
    ) -> Result<()> {
        let bytes = read_limited(&mut self.open_reader(0)?.0, MAX_BUFFERED_BYTES)
            .map_err(|error| self.error(error))?;
        let (text, encoding, _) =
            encoding.unwrap_or_else(|| detect_encoding(&bytes)).decode(&bytes);
        let (text, warning) = match encoding == UTF_8 {
            // Keeps any byte-order mark, so that the offsets before the invalid byte stay valid.
            true => (
                String::from_utf8_lossy(&bytes),
                Warning::InvalidUtf8 { line: self.find_line(invalid_offset).unwrap_or(1) },
            ),
            false => (text, Warning::DetectedEncoding { encoding: encoding.name().to_owned() }),
        };
        self.transcoded.get_or_init(|| (Storage::Memory(text.into_owned().into()), warning));
        Ok(())
    }

    pub(crate) fn encoding_warning(&self) -> Option<&Warning> {
        self.transcoded.get().map(|(_, warning)| warning)
    }

    pub(crate) fn error(&self, problem: impl ToString) -> Error {
        Error {
            file: self.name.clone(),
            line: None,
            column: None,
            problem: problem.to_string(),
            hint: None,
        }
    }

    /// An error on the line of the byte at `offset`.
    pub(crate) fn error_at(&self, offset: usize, problem: impl ToString) -> Error {
        Error { line: self.find_line(offset), ..self.error(problem) }
    }

    /// Lines are counted only for messages, which keeps reading fast.
    fn find_line(&self, offset: usize) -> Option<usize> {
        let prefix = self.open_reader(0).ok()?.0.take(offset as u64);
        let count_line = |(line, previous), byte| {
            (line + usize::from(byte == b'\r' || (byte == b'\n' && previous != b'\r')), byte)
        };
        Some(io::BufReader::new(prefix).bytes().map_while(Result::ok).fold((1, 0), count_line).0)
    }
}

fn has_utf16_bom(prefix: &[u8]) -> bool {
    Encoding::for_bom(prefix).is_some_and(|(encoding, _)| encoding != UTF_8)
}

fn is_gzip(prefix: &[u8]) -> bool {
    prefix.starts_with(&[0x1f, 0x8b])
}

fn decompress(bytes: Vec<u8>, max_bytes: u64) -> io::Result<Vec<u8>> {
    if !is_gzip(&bytes) {
        return Ok(bytes);
    }
    read_limited(&mut MultiGzDecoder::new(&bytes[..]), max_bytes).map_err(|error| {
        match error.kind() {
            io::ErrorKind::FileTooLarge | io::ErrorKind::OutOfMemory => error,
            _ => io::Error::other(format!("the gzip data are damaged: {error}")),
        }
    })
}

fn read_limited(reader: &mut dyn Read, max_bytes: u64) -> io::Result<Vec<u8>> {
    let bytes = read_all(&mut reader.take(max_bytes))?;
    if (bytes.len() as u64) < max_bytes || reader.read(&mut [0])? == 0 {
        return Ok(bytes);
    }
    let problem = format!("it holds over {max_bytes} bytes; save it as a plain UTF-8 file first");
    Err(io::Error::new(io::ErrorKind::FileTooLarge, problem))
}

fn read_unless_streamable(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    let prefix = read_all(&mut (&file).take(2))?;
    let is_streamable = file.metadata()?.is_file() && !has_utf16_bom(&prefix) && !is_gzip(&prefix);
    (!is_streamable).then(|| read_limited(&mut prefix.chain(file), MAX_BUFFERED_BYTES)).transpose()
}

fn read_all(reader: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::GzEncoder;

    use super::*;

    #[test]
    fn decompress_reads_all_members_up_to_the_limit() {
        let compress =
            |text: &[u8]| read_all(&mut GzEncoder::new(text, Compression::fast())).unwrap();
        let compressed = [compress(b"x,y\n"), compress(b"1,2\n")].concat();
        assert_eq!(decompress(compressed.clone(), 8).unwrap(), b"x,y\n1,2\n");
        assert!(
            decompress(compressed.clone(), 7).unwrap_err().to_string().contains("over 7 bytes")
        );
        let truncated = compressed[..compressed.len() - 3].to_vec();
        assert!(decompress(truncated, 8).unwrap_err().to_string().contains("damaged"));
    }
}
