use std::ops::Range;

/// Consecutive ranges with these lengths, starting at 0.
pub fn to_ranges(sizes: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Range<usize>> {
    sizes.into_iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end))
}
