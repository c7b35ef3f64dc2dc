//! The serialized form of one model.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// One model in a file, with the models inside it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Part {
    /// The name under which [`Kinds`](crate::file::Kinds) can restore it.
    pub kind: String,
    /// The serialized model, without its members.
    pub state: Vec<u8>,
    /// The nested models.
    pub members: Vec<Part>,
}

impl Part {
    /// A part whose state is encoded with postcard.
    pub fn new(kind: &str, state: &impl Serialize, members: Vec<Part>) -> Result<Self> {
        let state = postcard::to_stdvec(state).map_err(Error::other)?;
        Ok(Self { kind: kind.to_owned(), state, members })
    }

    /// Decodes the state that [`new`](Self::new) was given.
    pub fn state<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        let mut reader = self.reader();
        let state = reader.read()?;
        reader.finish().map(|()| state)
    }

    /// Adds to the state. With a [`reader`](Self::reader), a large one need never be held decoded.
    #[inline]
    pub fn append(&mut self, value: &impl Serialize) -> Result<()> {
        self.state =
            postcard::to_extend(value, std::mem::take(&mut self.state)).map_err(Error::other)?;
        Ok(())
    }

    /// Decodes the state value by value.
    pub fn reader(&self) -> StateReader<'_> {
        StateReader(&self.state)
    }

    /// The member of a part that must have exactly one.
    pub fn only_member(&self) -> Result<&Self> {
        let [member] = &self.members[..] else {
            return Err(Error::Damaged(format!("a {:?} does not hold one model", self.kind)));
        };
        Ok(member)
    }
}

/// The unread bytes of a [`Part`]'s state.
#[derive(Debug)]
pub struct StateReader<'a>(&'a [u8]);

impl<'a> StateReader<'a> {
    /// The next value.
    #[inline]
    pub fn read<T: Deserialize<'a>>(&mut self) -> Result<T> {
        let value;
        (value, self.0) = decode(self.0)?;
        Ok(value)
    }

    /// Replaces the contents of `list` by the next `len` values.
    #[inline]
    pub fn read_list<T: Deserialize<'a>>(&mut self, len: usize, list: &mut Vec<T>) -> Result<()> {
        list.clear();
        (0..len).try_for_each(|_| self.read().map(|value| list.push(value)))
    }

    /// Checks that every byte has been read.
    pub fn finish(self) -> Result<()> {
        Error::check_intact(self.0.is_empty(), "a part is longer than its content")
    }
}

#[inline]
pub(super) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<(T, &'a [u8])> {
    postcard::take_from_bytes(bytes).map_err(|error| Error::Damaged(error.to_string()))
}
