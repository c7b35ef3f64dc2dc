//! Four ways to find the class with the most votes. They always agree: a tie goes to the lowest
//! class, and no votes give `None`.
//!
//! | aggregator | takes | time for N votes and K classes |
//! |---|---|---|
//! | [`dense`], [`hashed`] | class codes, or any labels | O(N) |
//! | [`CountMatrix`] | class codes for a batch of rows | O(N + K) a row |
//! | [`two_classes`] | booleans | O(N) |
//! | [`by_sorting`] | any labels | O(N log N) |
//!
//! ```
//! use ensemble::vote;
//!
//! assert_eq!(vote::dense(&[0, 2, 5, 2, 2], 6)?, Some(2));
//! assert_eq!(vote::hashed(&["oak", "ash", "oak", "ash"]), Some(&"ash"));
//! assert_eq!(vote::two_classes(&[true, false, true]), Some(true));
//! assert_eq!(vote::by_sorting::<u32>(&mut []), None);
//! # Ok::<(), ensemble::Error>(())
//! ```
//!
//! These take votes of any origin. A [`Bagged`](crate::Bagged) model counts its votes directly in a
//! [`Tally`](learner::Tally).

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};
use learner::ndarray::{Array2, ArrayView2, Axis};
use learner::{Error, Result, scratch, top_class};

/// One pass with a counter for each class and a running maximum. Votes are codes below
/// `class_count`.
pub fn dense(votes: &[u32], class_count: usize) -> Result<Option<u32>> {
    // Clearing this many counters costs about as much as hashing one vote.
    const COUNTERS_PER_VOTE: usize = 256;
    const MAX_VECTORIZED_CLASSES: usize = 4;
    const BLOCK_LEN: usize = 1024;

    let check_votes = || match votes.iter().find(|&&vote| vote as usize >= class_count) {
        Some(&invalid) => Err(unknown_class_error(invalid, class_count)),
        None => Ok(()),
    };
    if class_count / COUNTERS_PER_VOTE > votes.len() || u32::try_from(votes.len()).is_err() {
        return check_votes().map(|()| hashed(votes).copied());
    }
    scratch::with_buffer(class_count, |counts: &mut [u32]| {
        counts.fill(0);
        // With the count above the inverted class, one branch-free maximum also settles ties.
        let mut best = 0;
        let mut add = |class: u32, votes: u32| {
            let count = counts.get_mut(class as usize)?;
            *count += votes;
            best = u64::max(best, u64::from(*count) << 32 | u64::from(!class));
            Some(votes)
        };
        let all_counted = if class_count <= MAX_VECTORIZED_CLASSES && votes.len() >= 4 * class_count
        {
            // Increments of few counters form a dependency chain, while comparisons vectorize.
            votes.chunks(BLOCK_LEN).all(|block| {
                let votes_for = |class| block.iter().map(|&vote| u32::from(vote == class)).sum();
                let counted =
                    (0..class_count as u32).filter_map(|class| add(class, votes_for(class)));
                counted.sum::<u32>() as usize == block.len()
            })
        } else {
            votes.iter().all(|&vote| add(vote, 1).is_some())
        };
        if !all_counted {
            check_votes()?;
        }
        Ok((best > 0).then_some(!best as u32))
    })
}

/// One pass with a hash table of counters and a running maximum, for labels of any type.
pub fn hashed<L: Hash + Ord>(votes: &[L]) -> Option<&L> {
    let mut counts = HashMap::with_capacity(votes.len().min(1024));
    let mut best = (0_usize, Reverse(votes.first()?));
    for vote in votes {
        let count = counts.entry(vote).or_insert(0);
        *count += 1;
        best = best.max((*count, Reverse(vote)));
    }
    Some(best.1.0)
}

/// The votes of a whole batch: how many each row has for each class.
///
/// ```
/// use ensemble::ndarray::array;
/// use ensemble::vote::CountMatrix;
///
/// // Three members, each with a vote for each of two rows.
/// let matrix = CountMatrix::new(array![[0, 2], [1, 2], [1, 0]].view(), 3)?;
/// assert_eq!(matrix.counts(), array![[1.0, 2.0, 0.0], [1.0, 0.0, 2.0]]);
/// assert!(matrix.winners().eq([Some(1), Some(2)]));
/// # Ok::<(), ensemble::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct CountMatrix {
    counts: Array2<f64>,
}

impl CountMatrix {
    /// Counts `votes[[member, row]]`, which are codes below `class_count`.
    pub fn new(votes: ArrayView2<'_, u32>, class_count: usize) -> Result<Self> {
        // The counters that a tile of rows touches stay in cache while each member visits it.
        const TILE_LEN: usize = 256;
        let mut counts = try_allocate_counts(votes.ncols(), class_count)?;
        for (index, tile) in votes.axis_chunks_iter(Axis(1), TILE_LEN).enumerate() {
            let counts = &mut counts[index * TILE_LEN * class_count..];
            for member in tile.rows() {
                for row in 0..member.len() {
                    let vote = member[row];
                    if vote as usize >= class_count {
                        return Err(unknown_class_error(vote, class_count));
                    }
                    counts[row * class_count + vote as usize] += 1.0;
                }
            }
        }
        let counts = Array2::from_shape_vec((votes.ncols(), class_count), counts);
        Ok(Self { counts: counts.map_err(Error::other)? })
    }

    /// A row of counts for each row of the batch, as floats like all scores.
    pub fn counts(&self) -> ArrayView2<'_, f64> {
        self.counts.view()
    }

    /// The class with the most votes in each row.
    pub fn winners(&self) -> impl Iterator<Item = Option<u32>> {
        self.counts.rows().into_iter().map(|counts| {
            let top = top_class(counts.as_slice().expect("rows are contiguous"));
            (*counts.get(top)? > 0.0).then_some(top as u32)
        })
    }
}

/// The majority of boolean votes. A tie gives `false`.
pub fn two_classes(votes: &[bool]) -> Option<bool> {
    // A sum that fits in a byte takes a whole vector register of votes at each step.
    let count_true =
        |votes: &[bool]| usize::from(votes.iter().map(|&vote| u8::from(vote)).sum::<u8>());
    let (chunks, remainder) = votes.as_chunks::<128>();
    let positive_count =
        chunks.iter().map(|chunk| count_true(chunk)).sum::<usize>() + count_true(remainder);
    (!votes.is_empty()).then_some(positive_count > votes.len() / 2)
}

/// Sorts the votes in place and takes the first longest run: the reference for the others.
pub fn by_sorting<L: Ord>(votes: &mut [L]) -> Option<&L> {
    votes.sort_unstable();
    votes.chunk_by(L::eq).min_by_key(|run| Reverse(run.len())).map(|run| &run[0])
}

fn try_allocate_counts(row_count: usize, class_count: usize) -> Result<Vec<f64>> {
    let too_large = |_| {
        Error::invalid("the count matrix", format!("{row_count} x {class_count}"), "within memory")
    };
    let mut counts = Vec::new();
    counts.try_reserve_exact(row_count.saturating_mul(class_count)).map_err(too_large)?;
    counts.resize(row_count * class_count, 0.0);
    Ok(counts)
}

#[cold]
fn unknown_class_error(vote: u32, class_count: usize) -> Error {
    Error::invalid("a vote", vote, format!("below {class_count}, the number of classes"))
}
