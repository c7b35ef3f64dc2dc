//! A numerically stable weighted mean of score vectors.

use crate::numeric::scratch;

/// Overwrites `scores` with the weighted mean of what `score` writes for each term, times `scale`.
/// Without terms they are 0.
///
/// A running mean stays between its terms, so probabilities stay in range, and equal terms give
/// exactly their value.
pub fn weighted_mean<P>(
    mut terms: impl Iterator<Item = (f64, P)>,
    scale: f64,
    scores: &mut [f64],
    score: impl Fn(P, &mut [f64]),
) {
    let Some((mut total, first)) = terms.next() else { return scores.fill(0.0) };
    score(first, scores);
    scratch::with_buffer(scores.len(), |next: &mut [f64]| {
        for (weight, term) in terms {
            score(term, next);
            // Starting from the larger weight keeps an outlier of tiny weight from costing
            // precision.
            if weight > total {
                scores.swap_with_slice(next);
            }
            let fraction = weight.min(total) / (total + weight);
            scores
                .iter_mut()
                .zip(&*next)
                .for_each(|(mean, next)| *mean += fraction * (next - *mean));
            total += weight;
        }
    });
    if scale != 1.0 {
        scores.iter_mut().for_each(|score| *score *= scale);
    }
}
