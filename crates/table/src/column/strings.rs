//! A column of strings.

use std::ops::Range;

use crate::column::row_mask::RowMask;

/// A column's text as the file has it, without quotes and surrounding whitespace.
#[derive(Debug, Default)]
pub struct StringColumn {
    text: String,
    ranges: Vec<Range<usize>>,
}

impl StringColumn {
    /// The text of `row`. Panics if `row` is out of range.
    pub fn get(&self, row: usize) -> &str {
        &self.text[self.ranges[row].clone()]
    }

    pub(crate) fn push(&mut self, value: &str) {
        let start = self.text.len();
        self.text.push_str(value);
        self.ranges.push(start..self.text.len());
    }

    pub(crate) fn retain(&mut self, mask: &RowMask) {
        mask.apply(&mut self.ranges);
    }
}
