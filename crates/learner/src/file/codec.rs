//! Encoding and decoding of a whole model file.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::file::format1;
use crate::file::part::{Part, decode};
use crate::output_file::OutputFile;
use crate::schema::definition::Schema;

const MAGIC: &[u8; 8] = b"bagstack";

/// The newest format that this release reads, and the one that it writes.
pub const VERSION: u32 = 2;

/// How deeply models may nest, so that no file can exhaust the stack.
const MAX_DEPTH: usize = 32;

/// The largest file that is written or read.
pub const MAX_FILE_BYTES: u64 = 64 << 30;

#[derive(Serialize, Deserialize)]
struct PartHeader<'a> {
    kind: &'a str,
    state_len: usize,
    member_count: usize,
}

pub(crate) fn save(path: &Path, schema: &Schema, root: &Part) -> Result<()> {
    with_path_context(path, || {
        let mut file = OutputFile::open(path)?;
        write(&mut file, schema, root)?;
        Ok(file.commit()?)
    })
}

/// Writes the model file of `root`, which comes from [`Model::to_part`](crate::Model::to_part).
pub fn write(out: &mut dyn Write, schema: &Schema, root: &Part) -> Result<()> {
    let mut parts = Vec::new();
    let mut pending = vec![(root, 1)];
    while let Some((part, depth)) = pending.pop() {
        if depth > MAX_DEPTH {
            let allowed = format!("at most {MAX_DEPTH}");
            return Err(Error::invalid("the nesting of the model", depth, allowed));
        }
        parts.push(part);
        pending.extend(part.members.iter().rev().map(|member| (member, depth + 1)));
    }
    let headers: Vec<PartHeader<'_>> = parts
        .iter()
        .map(|part| PartHeader {
            kind: &part.kind,
            state_len: part.state.len(),
            member_count: part.members.len(),
        })
        .collect();
    let contents = postcard::to_stdvec(&(schema, headers)).map_err(Error::other)?;
    let version = VERSION.to_le_bytes();
    let states = parts.iter().map(|part| &part.state[..]);
    let sections = [&MAGIC[..], &version, &contents].into_iter().chain(states);
    let checksum_len = size_of::<u32>() as u64;
    check_size(sections.clone().map(|bytes| bytes.len() as u64).sum::<u64>() + checksum_len)?;

    let (mut out, mut checksum) = (BufWriter::new(out), crc32fast::Hasher::new());
    for bytes in sections {
        checksum.update(bytes);
        out.write_all(bytes)?;
    }
    out.write_all(&checksum.finalize().to_le_bytes())?;
    Ok(out.flush()?)
}

/// Another kind of file, or one that is too large, is rejected before it is read into memory.
pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        check_size(file.metadata()?.len())?;
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn check_size(bytes: u64) -> Result<()> {
    let new_error = || Error::invalid("the model file's size", bytes, "at most 64 GiB");
    if bytes <= MAX_FILE_BYTES { Ok(()) } else { Err(new_error()) }
}

pub(crate) fn parse_file(bytes: &[u8]) -> Result<(Arc<Schema>, Part)> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(Error::NotAModel)?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(new_truncation_error)?;
    let found = u32::from_le_bytes(*version);
    if !(1..=VERSION).contains(&found) {
        return Err(Error::Version { found, newest: VERSION });
    }
    let (rest, checksum) = rest.split_last_chunk().ok_or_else(new_truncation_error)?;
    let expected = crc32fast::hash(&bytes[..bytes.len() - checksum.len()]);
    Error::check_intact(u32::from_le_bytes(*checksum) == expected, "its checksum is wrong")?;

    let (schema, rest) = match found {
        1 => decode(rest).and_then(|(schema, rest)| Ok((format1::migrate(schema)?, rest)))?,
        _ => decode::<Schema>(rest)?,
    };
    let (headers, mut states): (Vec<PartHeader<'_>>, _) = decode(rest)?;
    let profile_column_count =
        schema.profile().map_or(schema.columns().len(), |profile| profile.columns.len());
    Error::check_intact(
        profile_column_count == schema.columns().len(),
        "its profile has other columns",
    )?;
    Error::check_intact(schema.outputs() > 0, "it has no classes")?;
    let mut headers = headers.into_iter();
    let root = assemble_part(&mut headers, &mut states, 1)?;
    Error::check_intact(
        headers.len() + states.len() == 0,
        "it has trailing bytes after the model",
    )?;
    Ok((Arc::new(schema), root))
}

fn assemble_part<'a>(
    headers: &mut impl Iterator<Item = PartHeader<'a>>,
    states: &mut &[u8],
    depth: usize,
) -> Result<Part> {
    Error::check_intact(depth <= MAX_DEPTH, "its models nest too deeply")?;
    let header = headers.next().ok_or_else(new_truncation_error)?;
    let state = states.split_off(..header.state_len).ok_or_else(new_truncation_error)?.to_vec();
    let members = (0..header.member_count).map(|_| assemble_part(headers, states, depth + 1));
    Ok(Part { kind: header.kind.to_owned(), state, members: members.collect::<Result<_>>()? })
}

fn new_truncation_error() -> Error {
    Error::Damaged("it is truncated".to_owned())
}

pub(crate) fn with_path_context<T>(
    path: &Path,
    operation: impl FnOnce() -> Result<T>,
) -> Result<T> {
    operation().map_err(|error| Error::File { path: path.to_owned(), error: Box::new(error) })
}
