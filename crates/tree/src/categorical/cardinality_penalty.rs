//! How much of the cardinality penalty applies to a categorical column in a node.
//!
//! The penalty estimates the gain that a column achieves by chance. In full it would also reject an
//! informative column whose categories have few rows each, or whose signal is spread over many classes.
//! So it shrinks as far as the categories differ by more than chance. docs/performance-features.md has
//! the measurements.

/// Uncentered ANOVA sums of squares. Each is the sum, over some groups of a node's rows, of the group's
/// squared weighted sum divided by its weight. A weighted sum is that of the targets, or a class's weight.
#[derive(Clone, Copy, Default)]
pub struct SumsOfSquares {
    /// With the node as one group.
    pub by_node: f64,
    pub by_category: f64,
    pub by_row: f64,
}

impl SumsOfSquares {
    /// The effective number of categories beyond two that are penalized.
    ///
    /// `mean_inverse_size` is the weighted mean, over the rows, of one over the effective size of the row's
    /// category. Without row weights it is the category count divided by the sample count.
    #[inline]
    pub fn count_penalized_categories(self, category_count: usize, mean_inverse_size: f64) -> f64 {
        let (category_count, extra_count) = (category_count as f64, category_count as f64 - 2.0);
        let eta_squared = (self.by_category - self.by_node) / (self.by_row - self.by_node);
        // Duplicates in a bootstrap sample double the expected η², until few categories have two rows.
        let inverse_size = mean_inverse_size * extra_count / category_count;
        let expected_eta_squared = 2.0 * inverse_size * (1.0 - inverse_size / 3.0);
        let z_score = (eta_squared / expected_eta_squared - 1.0) * category_count.sqrt();
        // `z_score` is NaN if the node's variance has rounded to 0.
        if z_score > 1.0 { extra_count * ((4.0 - z_score) / 3.0).max(0.0) } else { extra_count }
    }
}
