//! Limits what a plot shows.

use std::cmp::Reverse;

use stacking::Seed;

/// Up to `max_count` of the most frequent codes below `code_count`, in ascending order.
pub(super) fn select_most_frequent(
    codes: impl Iterator<Item = usize>,
    code_count: usize,
    max_count: usize,
) -> Vec<usize> {
    let mut counts = vec![0_usize; code_count];
    codes.for_each(|code| counts[code] += 1);
    let mut selected = Vec::from_iter((0..code_count).filter(|&code| counts[code] > 0));
    selected.sort_by_key(|&code| Reverse(counts[code]));
    selected.truncate(max_count);
    selected.sort_unstable();
    selected
}

/// Up to `max_count` items, drawn at random, since a file's order may have a pattern.
pub(super) fn subsample<T: Copy>(items: impl Iterator<Item = T>, max_count: usize) -> Vec<T> {
    let items = Vec::from_iter(items);
    let indices = Seed::new(0).choose_indices(items.len(), max_count.min(items.len()));
    indices.into_iter().map(|index| items[index]).collect()
}
