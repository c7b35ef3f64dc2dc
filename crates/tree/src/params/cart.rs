//! [`Cart`], its builder methods and its validation.

use learner::{Error, Result};

use super::enums::{ClassWeight, Criterion, MaxFeatures, Pruning, Splitter};

/// The hyperparameters of a CART tree. By default it grows until its leaves are pure.
///
/// Size limits count rows with their multiplicity in the sample, and ignore weights. With
/// [most settings](Self::supports_exact_leave_one_out), a tree's [held-out scores](learner::Trainer::held_out) are exact
/// leave-one-out predictions that cost a few fits.
///
/// ```
/// use tree::{Cart, Criterion, MaxFeatures};
///
/// let params = Cart::new()
///     .criterion(Criterion::Entropy)
///     .min_samples_leaf(5)
///     .max_features(MaxFeatures::Sqrt);
/// # assert_ne!(params, Cart::new());
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Cart {
    pub(crate) criterion: Criterion,
    pub(crate) splitter: Splitter,
    pub(crate) max_depth: usize,
    pub(crate) min_samples_split: usize,
    pub(crate) min_samples_leaf: usize,
    pub(crate) min_impurity_decrease: f64,
    pub(crate) max_features: MaxFeatures,
    pub(crate) subspace: MaxFeatures,
    pub(crate) cardinality_penalty: f64,
    pub(crate) max_leaf_nodes: Option<usize>,
    pub(crate) class_weight: ClassWeight,
    pub(crate) pruning: Pruning,
}

impl Default for Cart {
    fn default() -> Self {
        Self {
            criterion: Criterion::SquaredError,
            splitter: Splitter::Best,
            max_depth: usize::MAX,
            min_samples_split: 2,
            min_samples_leaf: 1,
            min_impurity_decrease: 0.0,
            max_features: MaxFeatures::All,
            subspace: MaxFeatures::All,
            cardinality_penalty: 1.5,
            max_leaf_nodes: None,
            class_weight: ClassWeight::Equal,
            pruning: Pruning::Alpha(0.0),
        }
    }
}

impl Cart {
    /// A fully grown tree on all columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// The impurity that splits minimize.
    pub fn criterion(self, criterion: Criterion) -> Self {
        Self { criterion, ..self }
    }

    /// Which splits of a sampled column are candidates.
    pub fn splitter(self, splitter: Splitter) -> Self {
        Self { splitter, ..self }
    }

    /// The maximum number of splits from the root to a leaf.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// The minimum number of rows in a node that is split. The default is 2.
    pub fn min_samples_split(self, min_samples_split: usize) -> Self {
        Self { min_samples_split, ..self }
    }

    /// The minimum number of rows in a leaf. The default is 1.
    pub fn min_samples_leaf(self, min_samples_leaf: usize) -> Self {
        Self { min_samples_leaf, ..self }
    }

    /// The minimum decrease of the tree's mean impurity that a split must achieve. The default is 0.
    pub fn min_impurity_decrease(self, min_impurity_decrease: f64) -> Self {
        Self { min_impurity_decrease, ..self }
    }

    /// The number of columns sampled for each split.
    pub fn max_features(self, max_features: MaxFeatures) -> Self {
        Self { max_features, ..self }
    }

    /// The number of columns that the whole tree may use. They are sampled once, and
    /// [`max_features`](Self::max_features) is relative to them. Bagging such trees is the random
    /// subspace method (Ho, 1998).
    pub fn subspace(self, subspace: MaxFeatures) -> Self {
        Self { subspace, ..self }
    }

    /// The maximum number of leaves. The tree then grows best first, always by the split of largest gain.
    pub fn max_leaf_nodes(self, max_leaf_nodes: usize) -> Self {
        Self { max_leaf_nodes: Some(max_leaf_nodes), ..self }
    }

    /// A factor on each row's weight, by its class. It also affects the leaves' probabilities.
    pub fn class_weight(self, class_weight: ClassWeight) -> Self {
        Self { class_weight, ..self }
    }

    /// How the grown tree is pruned. By default it is not.
    pub fn pruning(self, pruning: Pruning) -> Self {
        Self { pruning, ..self }
    }

    /// Short for [`Pruning::Alpha`].
    pub fn ccp_alpha(self, alpha: f64) -> Self {
        self.pruning(Pruning::Alpha(alpha))
    }

    /// The penalty on high-cardinality categorical columns, which would otherwise win splits by chance.
    ///
    /// A column with `k` categories in a node is ranked by its gain minus `category_charge * (k - 2)` times
    /// the node's impurity per row. The penalty shrinks as far as the categories differ by more than
    /// chance, and while the best gain is below its penalty, more columns are sampled. The penalty only
    /// ranks columns, and never prevents a split. The default is 1.5, and 0 disables it.
    #[doc(alias = "cardinality_penalty")]
    pub fn category_charge(self, category_charge: f64) -> Self {
        Self { cardinality_penalty: category_charge, ..self }
    }

    /// Whether the depth and size limits allow splitting a node.
    #[inline(always)]
    pub(crate) fn allows_split(&self, depth: usize, sample_count: usize) -> bool {
        depth < self.max_depth
            && sample_count >= self.min_samples_split
            && sample_count / 2 >= self.min_samples_leaf
    }

    /// An upper bound on a tree's number of leaves.
    pub(crate) fn bound_leaf_count(&self, distinct_row_count: usize, sample_count: usize) -> usize {
        distinct_row_count
            .min(sample_count / self.min_samples_leaf)
            .min(1 << self.max_depth.min(31))
    }

    /// The penalty for each category beyond two, in the units of `weighted_impurity`.
    #[inline(always)]
    pub(crate) fn compute_category_penalty(
        &self,
        weighted_impurity: f64,
        sample_count: usize,
    ) -> f64 {
        (self.cardinality_penalty * weighted_impurity / sample_count as f64).min(1e200)
    }

    pub(crate) fn check_ranges(&self) -> Result<()> {
        let counts = [
            ("min_samples_split", self.min_samples_split, 2),
            ("min_samples_leaf", self.min_samples_leaf, 1),
            ("max_leaf_nodes", self.max_leaf_nodes.unwrap_or(1), 1),
        ];
        if let Some((name, count, min)) = counts.into_iter().find(|(_, count, min)| count < min) {
            return Err(Error::invalid(name, count, format!("at least {min}")));
        }
        let values = [
            ("min_impurity_decrease", self.min_impurity_decrease),
            ("category_charge", self.cardinality_penalty),
            ("ccp_alpha", if let Pruning::Alpha(alpha) = self.pruning { alpha } else { 0.0 }),
        ];
        match values.into_iter().find(|(_, value)| !(0.0..=1e300).contains(value)) {
            Some((name, value)) => Err(Error::invalid(name, value, "a finite number, 0 or more")),
            None => Ok(()),
        }
    }
}
