//! Splits a stream into chunks of complete records.

use std::io::{self, Read};

use crate::csv::chunk::Chunk;
use crate::csv::tokenizer::{MAX_RECORD_BYTES, RECORD_TOO_LONG, find_last_record_end};

pub struct ChunkReader<'a> {
    reader: Box<dyn Read + Send + 'a>,
    delimiter: u8,
    chunk_bytes: usize,
    offset: usize,
    /// The start of the record that the last chunk ended in.
    remainder: Vec<u8>,
}

impl<'a> ChunkReader<'a> {
    /// `offset` is that of the reader's first byte in the file.
    pub fn new(
        reader: Box<dyn Read + Send + 'a>,
        offset: usize,
        delimiter: u8,
        chunk_bytes: usize,
    ) -> Self {
        Self {
            reader,
            delimiter,
            chunk_bytes: chunk_bytes.min(MAX_RECORD_BYTES),
            offset,
            remainder: Vec::new(),
        }
    }

    /// The offset of the next chunk.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Fills `chunk` with the next records. It is empty at the end of the file.
    pub fn read_chunk(&mut self, chunk: &mut Chunk) -> io::Result<()> {
        let text = &mut chunk.text;
        text.clear();
        text.append(&mut self.remainder);
        let length = loop {
            let requested_bytes = self.chunk_bytes.max(text.len());
            text.reserve(requested_bytes);
            if (&mut self.reader).take(requested_bytes as u64).read_to_end(text)? < requested_bytes
            {
                break text.len();
            } else if let Some(length) = find_last_record_end(text, self.delimiter) {
                break length;
            } else if text.len() > MAX_RECORD_BYTES {
                return Err(io::Error::other(RECORD_TOO_LONG));
            }
        };
        self.remainder.extend(text.drain(length..));
        chunk.offset = self.offset;
        self.offset += length;
        Ok(())
    }
}
