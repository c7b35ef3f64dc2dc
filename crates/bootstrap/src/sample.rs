/// A multiset of a table's rows: the multiplicity of each row.
///
/// A bootstrap draw, a fold and "all but row 3" are all samples.
///
/// ```
/// use bootstrap::Sample;
///
/// let sample = Sample::from_counts(vec![2, 0, 1, 0]);
/// assert_eq!(sample.size(), 3);
/// assert!(sample.rows().eq([(0, 2), (2, 1)]));
/// assert!(sample.out_of_bag().eq([1, 3]));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Sample {
    counts: Vec<u32>,
}

impl Sample {
    /// Each of `row_count` rows, once.
    pub fn all(row_count: usize) -> Self {
        Self { counts: vec![1; row_count] }
    }

    /// Row `i`, `counts[i]` times.
    pub fn from_counts(counts: Vec<u32>) -> Self {
        Self { counts }
    }

    /// This sample with the count of each given row set to 0.
    pub fn without(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut remaining = self.clone();
        for row in rows {
            if let Some(count) = remaining.counts.get_mut(row) {
                *count = 0;
            }
        }
        remaining
    }

    /// One count for each row of the table.
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }

    /// The number of rows, with multiplicity.
    pub fn size(&self) -> usize {
        self.counts.iter().map(|&count| count as usize).sum()
    }

    /// Whether the row's count is positive.
    pub fn contains(&self, row: usize) -> bool {
        self.counts.get(row).is_some_and(|&count| count > 0)
    }

    /// The in-bag rows in ascending order, each with its count.
    pub fn rows(&self) -> impl Iterator<Item = (usize, u32)> + Clone + '_ {
        self.counts.iter().copied().enumerate().filter(|&(_, count)| count > 0)
    }

    /// The rows whose count is 0, in ascending order.
    pub fn out_of_bag(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        (0..self.counts.len()).filter(|&row| self.counts[row] == 0)
    }
}
