use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

use crate::error::{Error, Result};

/// The stratum or cluster of each row. Only the equality of labels matters.
///
/// ```
/// use bootstrap::Labels;
///
/// let users = Labels::new(["ann", "bo", "ann"]);
/// assert_eq!((users.codes(), users.distinct()), (&[0, 1, 0][..], 2));
/// ```
#[derive(Debug, Clone)]
pub struct Labels {
    codes: Arc<[u32]>,
    distinct_count: usize,
}

impl Labels {
    /// Takes a label for each row.
    pub fn new(labels: impl IntoIterator<Item: Hash + Eq>) -> Self {
        let mut codes_by_label = HashMap::default();
        let encode = |label| {
            let next_code = codes_by_label.len() as u32;
            *codes_by_label.entry(label).or_insert(next_code)
        };
        let codes = labels.into_iter().map(encode).collect();
        Self { codes, distinct_count: codes_by_label.len() }
    }

    /// A number for each row. Labels are numbered from 0, in the order in which they first appear.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The number of different labels.
    pub fn distinct(&self) -> usize {
        self.distinct_count
    }

    /// Fails unless there is a label for each of `row_count` rows. `what` names the labels.
    pub fn check(&self, what: &'static str, row_count: usize) -> Result<()> {
        let found = self.codes.len();
        if found == row_count { Ok(()) } else { Err(Error::Length { what, found, row_count }) }
    }
}
