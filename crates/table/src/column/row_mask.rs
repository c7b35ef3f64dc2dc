//! A filter on a table's rows.

/// Marks the rows of a file that are selected.
#[derive(Debug, Clone, Default)]
pub struct RowMask {
    mask: Vec<bool>,
    selected_count: usize,
}

impl RowMask {
    pub fn new(mask: Vec<bool>) -> Self {
        Self { selected_count: mask.iter().filter(|&&is_selected| is_selected).count(), mask }
    }

    pub fn selected_count(&self) -> usize {
        self.selected_count
    }

    pub fn as_slice(&self) -> &[bool] {
        &self.mask
    }

    /// The index in the file of the selected row at `index`.
    pub fn find_file_row(&self, index: usize) -> Option<usize> {
        (0..self.mask.len()).filter(|&row| self.mask[row]).nth(index)
    }

    /// Removes the values of unselected rows, and those beyond the mask.
    pub fn apply<T>(&self, values: &mut Vec<T>) {
        values.truncate(self.mask.len());
        if self.selected_count < self.mask.len() {
            let mut mask = self.mask.iter();
            values.retain(|_| mask.next() == Some(&true));
        }
    }
}
