//! Accumulation of an ensemble's scores, with or without in-bag masks.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use bootstrap::Sample;

use simd::set_bits;

use crate::data::task::top_class;
use crate::numeric::scratch;
use crate::schema::definition::Schema;

/// How classifiers are combined. Regression always takes the mean.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Vote {
    /// The mean of the members' probabilities.
    #[default]
    Soft,
    /// Each member votes for its top class, and a class scores its fraction of the votes.
    Hard,
}

impl Vote {
    /// `soft` or `hard`.
    pub fn name(self) -> &'static str {
        if self == Self::Hard { "hard" } else { "soft" }
    }
}

/// The in-bag masks of an ensemble: for each member, one bit for each row that it was fitted to.
#[derive(Debug, Clone)]
pub struct InBagMasks(Vec<Vec<u64>>);

impl InBagMasks {
    /// The bag of one member.
    pub fn from_sample(sample: &Sample) -> Self {
        let pack = |counts: &[u32]| {
            counts.iter().rev().fold(0, |bits, &count| bits << 1 | u64::from(count > 0))
        };
        Self(vec![sample.counts().chunks(64).map(pack).collect()])
    }

    /// The bags of several groups of members, in order.
    pub fn join(masks: impl IntoIterator<Item = Self>) -> Self {
        Self(masks.into_iter().flat_map(|bags| bags.0).collect())
    }

    /// Whether a member was fitted to a row.
    #[inline]
    pub fn contains(&self, member: usize, row: usize) -> bool {
        self.0[member][row / 64] >> (row % 64) & 1 == 1
    }

    /// The out-of-bag rows of `member`, in order, followed by up to 63 indices past the table's
    /// end.
    pub fn oob_rows(&self, member: usize) -> impl Iterator<Item = usize> {
        let words = self.0[member].iter().enumerate();
        words.flat_map(|(word, &bits)| set_bits(!bits).map(move |bit| 64 * word + bit))
    }

    /// The number of members that were not fitted to a row.
    pub fn oob_member_count(&self, row: usize) -> usize {
        (0..self.0.len()).filter(|&member| !self.contains(member, row)).count()
    }
}

/// Adds the scores of some members for one row to a [`Tally`] of that row.
#[derive(Clone)]
pub struct RowScorer(Arc<AccumulateRowFn>);

type AccumulateRowFn = dyn Fn(&[f64], Range<usize>, &mut Tally<'_>) + Send + Sync;

impl RowScorer {
    /// Wraps a function of the row's values, the range of members to add, and the tally.
    pub fn new(add: impl Fn(&[f64], Range<usize>, &mut Tally<'_>) + Send + Sync + 'static) -> Self {
        Self(Arc::new(add))
    }

    /// Adds the scores of `members` for `row` to `tally`.
    pub fn add(&self, row: &[f64], members: Range<usize>, tally: &mut Tally<'_>) {
        self.0(row, members, tally);
    }
}

impl fmt::Debug for RowScorer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RowScorer")
    }
}

/// The accumulator of an ensemble's mean scores for a block of rows.
///
/// In regression, values are summed as differences from each row's first value, so members that
/// agree give exactly that value, and a large common offset costs no precision.
pub struct Tally<'a> {
    sums: &'a mut [f64],
    /// Each row's first value, or NaN before it. Empty for classification.
    offsets: &'a mut [f64],
    output_count: usize,
    vote: Vote,
    /// The bags, and the training row behind each row of the block.
    out_of_bag: Option<(&'a InBagMasks, &'a [usize])>,
}

impl Tally<'_> {
    /// Overwrites `scores` with the mean of what `add_members` adds for `member_count` members.
    ///
    /// Given their bags, and the training row behind each row of `scores`, a member counts only for
    /// the rows that it was not fitted to. A row for which none counts gets NaN.
    pub fn mean(
        schema: &Schema,
        vote: Vote,
        member_count: usize,
        out_of_bag: Option<(&InBagMasks, &[usize])>,
        scores: &mut [f64],
        add_members: impl FnOnce(&mut Tally<'_>),
    ) {
        let output_count = schema.outputs();
        let offset_count = if schema.classes().is_some() { 0 } else { scores.len() };
        scratch::with_buffer(offset_count, |offsets| {
            offsets.fill(f64::NAN);
            scores.fill(0.0);
            add_members(&mut Tally { sums: scores, offsets, output_count, vote, out_of_bag });
            for (row, sums) in scores.chunks_exact_mut(output_count).enumerate() {
                let voter_count = out_of_bag
                    .map_or(member_count, |(bags, rows)| bags.oob_member_count(rows[row]));
                let offset = offsets.get(row).copied().unwrap_or(0.0);
                sums.iter_mut().for_each(|sum| *sum = offset + *sum / voter_count as f64);
            }
        });
    }

    /// The number of scores for each row.
    pub fn outputs(&self) -> usize {
        self.output_count
    }

    /// How classifiers combine.
    pub fn vote(&self) -> Vote {
        self.vote
    }

    /// Whether every member counts for every row.
    pub fn counts_all(&self) -> bool {
        self.out_of_bag.is_none()
    }

    /// Whether a member counts for a row of the block. Add its scores only if so.
    #[inline]
    pub fn counts(&self, member: usize, row: usize) -> bool {
        self.out_of_bag.is_none_or(|(bags, rows)| !bags.contains(member, rows[row]))
    }

    /// Adds one member's scores for a row, whatever the task and the vote.
    pub fn add(&mut self, row: usize, scores: &[f64]) {
        if !self.offsets.is_empty() {
            self.add_numbers_to_row(row, &scores[..1]);
        } else if self.vote == Vote::Hard && !scores.iter().any(|score| score.is_nan()) {
            self.add_probability(row, top_class(scores), 1.0);
        } else {
            scores
                .iter()
                .enumerate()
                .for_each(|(class, &probability)| self.add_probability(row, class, probability));
        }
    }

    /// Adds the numbers of some members for one row. A member's number is its value or, with two
    /// classes, its probability of the second.
    #[inline(always)]
    pub fn add_numbers_to_row(&mut self, row: usize, numbers: &[f64]) {
        // Local sums stay in registers, which avoids a store and a load for every member.
        if self.offsets.is_empty() {
            let mut sums = self.sums.as_chunks().0[row];
            numbers
                .iter()
                .for_each(|&probability| add_binary_probability(&mut sums, self.vote, probability));
            self.sums.as_chunks_mut().0[row] = sums;
        } else if let Some((&number, others)) = numbers.split_first() {
            add_shifted(&mut self.sums[row], &mut self.offsets[row], number);
            self.sums[row] =
                others.iter().fold(self.sums[row], |sum, value| sum + (value - self.offsets[row]));
        }
    }

    /// Adds one member's [numbers](Self::add_numbers_to_row), one for each row of the block.
    #[inline(always)]
    pub fn add_numbers(&mut self, numbers: &[f64]) {
        let Some(offset) = self.offsets.first() else {
            let rows = self.sums.as_chunks_mut().0.iter_mut().zip(numbers);
            return rows.for_each(|(sums, &probability)| {
                add_binary_probability(sums, self.vote, probability)
            });
        };
        let may_lack_offset = offset.is_nan() || !self.counts_all();
        let rows = self.sums.iter_mut().zip(&mut *self.offsets).zip(numbers);
        if may_lack_offset {
            rows.for_each(|((sum, offset), &value)| add_shifted(sum, offset, value));
        } else {
            rows.for_each(|((sum, offset), value)| *sum += value - *offset);
        }
    }

    /// Adds part or all of one member's vote for a row, in classification.
    #[inline]
    pub fn add_probability(&mut self, row: usize, class: usize, probability: f64) {
        self.sums[row * self.output_count + class] += probability;
    }
}

#[inline(always)]
fn add_shifted(sum: &mut f64, offset: &mut f64, value: f64) {
    *offset = if offset.is_nan() { value } else { *offset };
    *sum += value - *offset;
}

#[inline(always)]
fn add_binary_probability(sums: &mut [f64; 2], vote: Vote, probability: f64) {
    let probability = if vote == Vote::Hard { f64::from(probability > 0.5) } else { probability };
    *sums = [sums[0] + (1.0 - probability), sums[1] + probability];
}
