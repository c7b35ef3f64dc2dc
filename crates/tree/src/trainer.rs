//! [`Cart`] as a [`Learner`]: ranks the columns once, then grows and prunes a tree for each sample.

use std::borrow::Cow;

use learner::bootstrap::{Population, Replacement};
use learner::{Data, HeldOut, Importance, Learner, Result, Sample, Seed, Shared, Trainer};
use tree_core::ranks::RankMatrix;
use tree_core::{Tree, check_column_count};

use crate::build::grower::TreeGrower;
use crate::context::TrainContext;
use crate::leave_one_out::predict_leave_one_out;
use crate::node_stats::{ImpurityEvaluator, TreeStats};
use crate::params::cart::Cart;
use crate::params::enums::{ClassWeight, Pruning};
use crate::prune::path::{PruningStep, ValidatedStep};
use crate::prune::{compute_pruning_path, compute_validated_path, grow_pruned_tree};
use crate::seeds::derive_subspace_seed;

/// A [`Cart`] prepared for one table, whose columns are ranked.
pub struct CartTrainer {
    pub(crate) grower: TreeGrower,
    /// The number of columns that one tree may use.
    subspace_size: usize,
}

impl Learner for Cart {
    type Trainer = CartTrainer;

    fn prepare(&self, data: &Data, shared: &mut Shared) -> Result<CartTrainer> {
        self.check_ranges()?;
        self.criterion.check_target(data)?;
        check_column_count(data.width())?;
        let (splitter, schema) = (self.splitter, data.schema());
        let subspace_size =
            self.subspace.resolve_count("subspace", data.width(), splitter, schema)?;
        let max_features =
            self.max_features.resolve_count("max_features", subspace_size, splitter, schema)?;
        let ranks = shared.get_or_make(data, || RankMatrix::new(data));
        let data = match self.class_weight {
            ClassWeight::Equal => data.clone(),
            // Balanced weights depend on each tree's sample.
            ClassWeight::Balanced if schema.classes().is_some() => data.clone(),
            _ => self.class_weight.apply_weights(data, &data.sample())?,
        };
        let grower = TreeGrower::new(TrainContext::new(self.clone(), max_features, data, ranks));
        Ok(CartTrainer { grower, subspace_size })
    }
}

impl Cart {
    /// Each column's fraction of the total gain of a tree that these parameters fitted to `data`.
    ///
    /// It is biased towards high-cardinality columns, even if they are noise.
    /// [Permutation importance](learner::Fitted::importance) is not.
    #[doc(alias = "feature_importances_")]
    pub fn impurity_importance(&self, tree: &Tree, data: &Data) -> Result<Vec<Importance>> {
        let trainer = self.prepare(data, &mut Shared::new())?;
        Ok(Importance::from_gains(data.schema(), &trainer.impurity_decrease(tree, &data.sample())?))
    }

    /// Every subtree that pruning can select from the tree of this seed, from the full tree to its root.
    ///
    /// ```
    /// use tree::{Cart, Dataset, Learner, laws};
    ///
    /// let data = Dataset::from(laws::table(200, None, 1)?);
    /// let path = Cart::new().pruning_path(&data, 0)?;
    /// let small = path.iter().find(|step| step.leaves <= 8).expect("the last step has one leaf");
    /// assert_eq!(Cart::new().ccp_alpha(small.alpha).fit(&data)?.leaves(), small.leaves);
    /// # Ok::<(), tree::Error>(())
    /// ```
    #[doc(alias = "cost_complexity_pruning_path")]
    pub fn pruning_path(&self, data: &Data, seed: u64) -> Result<Vec<PruningStep>> {
        let (trainer, sample) = (self.prepare(data, &mut Shared::new())?, data.sample());
        compute_pruning_path(
            &*trainer.configure_grower(&sample, seed.into())?,
            &sample,
            seed.into(),
        )
    }

    /// [`pruning_path`](Self::pruning_path) with the cross-validated errors that [`Pruning::LeastError`] and
    /// [`Pruning::OneStandardError`] use. It is empty if the rows do not form two folds.
    pub fn validated_pruning_path(&self, data: &Data, seed: u64) -> Result<Vec<ValidatedStep>> {
        let (trainer, sample) = (self.prepare(data, &mut Shared::new())?, data.sample());
        compute_validated_path(
            &*trainer.configure_grower(&sample, seed.into())?,
            &sample,
            seed.into(),
        )
    }
}

impl CartTrainer {
    /// For each column, the decrease by its splits of the mean impurity of the tree's training sample. The
    /// values are scaled to stay finite, by the same factor for all trees of this trainer.
    pub fn impurity_decrease(&self, tree: &Tree, sample: &Sample) -> Result<Vec<f64>> {
        let (data, structure) = (&self.grower.context.data, tree.structure());
        tree.schema().check_columns(data.schema())?;
        let grower = self.configure_grower(sample, Seed::new(0))?;
        let stats = TreeStats::new(
            ImpurityEvaluator::new(&grower.context, &data.sample()),
            structure,
            sample,
        )?;
        let mut gains = vec![0.0; data.width()];
        // Summed in preorder, because the order of the nodes in memory depends on the threads.
        for (node_index, _) in
            structure.preorder().filter(|&(node_index, _)| !structure.is_leaf(node_index))
        {
            let node = structure.nodes()[node_index];
            gains[node.column()] += stats.compute_gain(node_index, node);
        }
        Ok(gains.into_iter().map(|gain| stats.normalize_loss(gain)).collect())
    }

    /// The grower for one tree, with that tree's balanced class weights and subspace.
    pub(crate) fn configure_grower(
        &self,
        sample: &Sample,
        seed: Seed,
    ) -> Result<Cow<'_, TreeGrower>> {
        let TrainContext { params, data, .. } = &self.grower.context;
        let mut grower = Cow::Borrowed(&self.grower);
        if params.class_weight == ClassWeight::Balanced {
            data.check_sample(sample)?;
            grower.to_mut().context.data = params.class_weight.apply_weights(data, sample)?;
        }
        if self.subspace_size < data.width() {
            let all_columns = Population::all(data.width())?;
            let subspace = all_columns.draw(
                self.subspace_size,
                Replacement::Without,
                derive_subspace_seed(seed),
            )?;
            grower.to_mut().context.columns =
                subspace.rows().map(|(column, _)| column as u32).collect();
        }
        Ok(grower)
    }
}

impl Trainer for CartTrainer {
    type Model = Tree;

    fn train(&self, sample: &Sample, seed: Seed) -> Result<Tree> {
        let grower = self.configure_grower(sample, seed)?;
        match grower.context.params.pruning {
            Pruning::Alpha(0.0) => grower.grow_tree(sample, seed),
            _ => grow_pruned_tree(&grower, sample, seed),
        }
    }

    fn held_out(&self, _: &Tree, sample: &Sample, seed: Seed) -> Result<Option<HeldOut>> {
        let predict =
            || predict_leave_one_out(&self.configure_grower(sample, seed)?.context, sample, seed);
        self.grower.context.fast_paths.leave_one_out.then(predict).transpose()
    }
}
