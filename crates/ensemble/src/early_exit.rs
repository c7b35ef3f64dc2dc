//! Finds each row's top class without evaluating every member.
//!
//! Members are evaluated in stages. A row exits once its top class leads by more votes than remain.

use std::ops::Range;

use learner::{Rows, scratch};

/// Where the first stages end, in sixteenths of the members. No row can exit before half have
/// voted.
const STAGE_ENDS: [usize; 2] = [10, 13];

/// A stage copies its rows and reads them again. That is faster only with this many members, and at
/// least one for every two columns.
const MIN_MEMBERS: usize = 16;

type ScoreMembers<'a> = dyn Fn(Range<usize>, Rows<'_>, &mut [f64]) + 'a;

/// Overwrites `scores` with scores whose top classes are those of the mean of all members.
/// `score_members` gives the mean scores of a range of the members. Those must be probabilities, so
/// that no member changes a margin by more than 1.
pub fn predict_with_early_exit(
    member_count: usize,
    score_members: &ScoreMembers<'_>,
    rows: Rows<'_>,
    scores: &mut [f64],
) {
    let (column_count, class_count) = (rows.width(), scores.len() / rows.len().max(1));
    let uses_stages = member_count >= MIN_MEMBERS.max(column_count / 2);
    let [first, second] =
        STAGE_ENDS.map(|end| if uses_stages { member_count * end / 16 } else { member_count });
    // The whole buffer is requested at once, so that later calls do not have to grow it.
    scratch::with_buffer(rows.len() * (1 + column_count + class_count), |buffer: &mut [f64]| {
        score_members(0..first, rows, scores);
        if !uses_stages {
            return;
        }
        let (row_indices, buffer) = buffer.split_at_mut(rows.len());
        let mut undecided = UndecidedRows::all(rows, bytemuck::cast_slice_mut(row_indices), buffer);
        // Rounding decides a tie, so the last stage evaluates all members again for tied rows.
        for (evaluated_count, next) in [
            (first, first..second),
            (second, second..member_count),
            (member_count, 0..member_count),
        ] {
            let margin = (member_count - evaluated_count) as f64 / evaluated_count as f64 + 1e-9;
            undecided
                .retain(|row| !has_margin(&scores[row * class_count..][..class_count], margin));
            let previous_fraction = next.start as f64 / next.end as f64;
            let stage_scores = undecided
                .score(class_count, |rows, stage_scores| score_members(next, rows, stage_scores));
            for (row, stage_scores) in stage_scores {
                for (score, stage_scores) in
                    scores[row * class_count..].iter_mut().zip(stage_scores)
                {
                    *score = *score * previous_fraction + stage_scores * (1.0 - previous_fraction);
                }
            }
        }
    });
}

/// Whether the top score exceeds all others by more than `margin`.
fn has_margin(scores: &[f64], margin: f64) -> bool {
    let top = scores.iter().fold(0.0, |top, &score| if score > top { score } else { top });
    scores.iter().filter(|&&score| score < top - margin).count() + 1 == scores.len()
}

/// The rows whose top class is undecided, with a buffer for their inputs and scores.
struct UndecidedRows<'a> {
    rows: Rows<'a>,
    row_indices: &'a mut [u64],
    buffer: &'a mut [f64],
}

impl<'a> UndecidedRows<'a> {
    fn all(rows: Rows<'a>, row_indices: &'a mut [u64], buffer: &'a mut [f64]) -> Self {
        row_indices.iter_mut().zip(0..).for_each(|(row_index, row)| *row_index = row);
        Self { rows, row_indices, buffer }
    }

    fn retain(&mut self, is_undecided: impl Fn(usize) -> bool) {
        let (row_indices, mut kept_count) = (std::mem::take(&mut self.row_indices), 0);
        for index in 0..row_indices.len() {
            row_indices[kept_count] = row_indices[index];
            kept_count += usize::from(is_undecided(row_indices[index] as usize));
        }
        self.row_indices = &mut row_indices[..kept_count];
    }

    /// Scores the rows as one block, and returns each row's index and scores.
    fn score(
        &mut self,
        class_count: usize,
        score: impl FnOnce(Rows<'_>, &mut [f64]),
    ) -> impl Iterator<Item = (usize, &[f64])> {
        let (len, column_count) = (self.row_indices.len(), self.rows.width());
        let (values, scores) =
            self.buffer[..len * (column_count + class_count)].split_at_mut(len * column_count);
        for (index, &row) in self.row_indices.iter().enumerate() {
            values[index * column_count..][..column_count]
                .copy_from_slice(self.rows.row(row as usize));
        }
        if len > 0 {
            score(Rows::new(values, len, column_count), scores);
        }
        self.row_indices
            .iter()
            .map(|&row| row as usize)
            .zip(scores.chunks_exact(class_count.max(1)))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use learner::{Seed, top_class};

    use super::*;

    /// Adds the mean of `vote_count` random votes. A higher `row` means less agreement.
    fn add_member(member: usize, row: usize, vote_count: u64, scores: &mut [f64]) {
        for vote in 0..vote_count {
            let seed = Seed::new(row as u64).child(member as u64).child(vote);
            let dissents = seed.child(0).below(500) < row;
            scores[if dissents { seed.below(scores.len()) } else { row % 2 }] +=
                1.0 / vote_count as f64;
        }
    }

    #[test]
    fn early_exit_matches_full_vote_and_evaluates_fewer_members() {
        let values = Vec::from_iter((0..500).map(f64::from));
        let rows = Rows::new(&values, values.len(), 1);
        for (members, class_count, vote_count) in [(16, 2, 1), (30, 2, 3), (17, 5, 1), (40, 3, 3)] {
            let evaluated_count = Cell::new(0);
            let score_members = |members: Range<usize>, rows: Rows<'_>, scores: &mut [f64]| {
                evaluated_count.set(evaluated_count.get() + members.len() * rows.len());
                for (row, scores) in rows.iter().zip(scores.chunks_mut(class_count)) {
                    scores.fill(0.0);
                    members
                        .clone()
                        .for_each(|member| add_member(member, row[0] as usize, vote_count, scores));
                    scores.iter_mut().for_each(|score| *score /= members.len() as f64);
                }
            };
            let [mut early_scores, mut full_scores] =
                [(); 2].map(|()| vec![0.0; rows.len() * class_count]);
            predict_with_early_exit(members, &score_members, rows, &mut early_scores);
            assert!(evaluated_count.get() < members * rows.len());
            score_members(0..members, rows, &mut full_scores);
            let get_top_classes =
                |scores: &[f64]| Vec::from_iter(scores.chunks(class_count).map(top_class));
            assert_eq!(get_top_classes(&early_scores), get_top_classes(&full_scores));
            assert!(
                full_scores.chunks(class_count).any(|scores| !has_margin(scores, 1e-9)),
                "there is a tie"
            );
        }
    }
}
