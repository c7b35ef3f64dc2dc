//! Forest presets, and the tree settings of a forest.

use tree::{Cart, ClassWeight, Criterion, MaxFeatures, Pruning, Splitter};

use crate::bagging::Bagging;

/// Defines setters that forward to the [`Cart`] setters of the same names.
macro_rules! forward_tree_settings {
    ($($setter:ident($value:ident: $type:ty);)*) => {$(
        #[doc = concat!("Sets [`Cart::", stringify!($setter), "`] for every tree.")]
        pub fn $setter(mut self, $value: $type) -> Self {
            self.learner = self.learner.$setter($value);
            self
        }
    )*};
}

/// Bagged trees take every setting of [`Cart`].
///
/// ```
/// use ensemble::{Bagging, Dataset, Learner, laws};
///
/// let forest = Bagging::forest().max_depth(2).min_samples_leaf(3).size(10);
/// let model = forest.fit(&Dataset::from(laws::table(100, None, 1)?))?;
/// assert!(model.members().iter().all(|tree| tree.leaves() <= 4));
/// # Ok::<(), ensemble::Error>(())
/// ```
impl Bagging<Cart> {
    /// A random forest (Breiman, 2001): fully grown trees whose splits each try a random subset of
    /// the columns, [`MaxFeatures::Auto`].
    pub fn forest() -> Self {
        Self::new(Cart::new().max_features(MaxFeatures::Auto))
    }

    /// Extremely randomized trees (Geurts, Ernst and Wehenkel, 2006): a forest whose splits try one
    /// random threshold for each sampled column.
    ///
    /// Each tree has a bootstrap sample, as in ranger, so that there are out-of-bag scores.
    /// `bootstrap(false)` gives every tree all rows, as in the paper and in scikit-learn.
    pub fn extra_trees() -> Self {
        Self::new(Cart::new().splitter(Splitter::Random).max_features(MaxFeatures::Auto))
    }

    forward_tree_settings! {
        criterion(criterion: Criterion);
        splitter(splitter: Splitter);
        max_depth(max_depth: usize);
        min_samples_split(min_samples_split: usize);
        min_samples_leaf(min_samples_leaf: usize);
        min_impurity_decrease(min_impurity_decrease: f64);
        max_features(max_features: MaxFeatures);
        subspace(subspace: MaxFeatures);
        max_leaf_nodes(max_leaf_nodes: usize);
        class_weight(class_weight: ClassWeight);
        pruning(pruning: Pruning);
        ccp_alpha(alpha: f64);
        category_charge(category_charge: f64);
    }
}
