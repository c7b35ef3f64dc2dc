//! Random tables and hyperparameters that reach every search and criterion.

use fearless_simd::{Level, Simd};
use learner::{
    Column, ColumnKind, Data, Learner, Levels, Sample, Schema, Seed, Shared, Target, Trainer,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;
use rand::seq::IndexedRandom;
use simd::detect_level;
use tree_core::{SplitRule, Tree};

use crate::context::TrainContext;
use crate::params::cart::Cart;
use crate::params::enums::{Criterion, MaxFeatures};

/// `None` stands for regression.
const CLASS_COUNTS: [Option<u32>; 5] = [None, None, Some(2), Some(5), Some(60)];

pub struct TestCase {
    pub data: Data,
    pub sample: Sample,
    pub params: Cart,
    pub seed: Seed,
}

impl TestCase {
    /// Regression or classification, with or without weights.
    pub fn generate(row_count: usize, seed: u64) -> Self {
        Self::generate_with(row_count, seed, &CLASS_COUNTS, 0.3)
    }

    pub fn generate_with(
        row_count: usize,
        seed: u64,
        class_counts: &[Option<u32>],
        weighted_probability: f64,
    ) -> Self {
        let mut rng = Seed::new(seed).rng();
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for column in 0..*[1, 2, 3, 5, 18].choose(&mut rng).unwrap() {
            let cardinality = *[1, 2, 6, 40, 300, 1_u64 << 40].choose(&mut rng).unwrap() as f64;
            let missing_fraction = *[0.0, 0.0, 0.3].choose(&mut rng).unwrap();
            let kind = match cardinality < 1e3 && rng.random_bool(0.25) {
                true => ColumnKind::Categorical(Levels::new(0..cardinality as usize).unwrap()),
                false => ColumnKind::Numeric,
            };
            columns.push(Column { name: column.to_string(), kind });
            let mode = (cardinality * [0.0, 0.4, 0.999].choose(&mut rng).unwrap()).floor();
            let mode_fraction = *[0.0, 0.0, 0.5].choose(&mut rng).unwrap();
            let draw_value = |_| {
                if rng.random_bool(missing_fraction) {
                    f64::NAN
                } else if rng.random_bool(mode_fraction) {
                    mode
                } else {
                    (rng.random::<f64>() * cardinality).floor()
                }
            };
            values.push((0..row_count).map(draw_value).collect::<Vec<f64>>());
        }
        let (max_value, amplitude) =
            (values[0].iter().copied().fold(1.0, f64::max), rng.random_range(0..3));
        let targets = values[0].iter().map(|x| {
            (x.max(0.0) / max_value * 5.0).sin() * f64::from(amplitude) + rng.random::<f64>()
        });
        let targets: Vec<f64> = targets.map(|y| (y + 2.0) / 5.0).collect();
        let class_count = *class_counts.choose(&mut rng).unwrap();
        let target = match class_count {
            Some(count) => {
                Target::Classes(targets.iter().map(|y| (y * f64::from(count)) as u32).collect())
            }
            None if rng.random() => {
                Target::Values(targets.iter().map(|y| (y * 20.0).floor()).collect())
            }
            None => Target::Values(targets),
        };
        let classes = class_count.map(|count| Levels::new(0..count).unwrap());
        let mut data =
            Data::new(Schema::new(columns, "y".into(), classes).unwrap(), values, target).unwrap();
        if rng.random_bool(weighted_probability) {
            let draw_weight =
                |row| if row == 0 { 1.0 } else { *[0.0, 0.3, 1.0, 7.0].choose(&mut rng).unwrap() };
            data = data.with_weights((0..row_count).map(draw_weight).collect()).unwrap();
        }
        let class_criterion = *[Criterion::Gini, Criterion::Entropy].choose(&mut rng).unwrap();
        let params = Cart::new()
            .criterion(if class_count.is_some() {
                class_criterion
            } else {
                Criterion::SquaredError
            })
            .subspace(if seed.is_multiple_of(5) {
                MaxFeatures::Fraction(0.7)
            } else {
                MaxFeatures::All
            })
            .max_features(*[MaxFeatures::All, MaxFeatures::Sqrt].choose(&mut rng).unwrap())
            .min_samples_leaf(*[1, 1, 3, 20].choose(&mut rng).unwrap())
            .max_depth(if row_count > 300 { 3 } else { 12 })
            .category_charge(*[0.0, 1.5].choose(&mut rng).unwrap());
        let multiplicities =
            (0..row_count).map(|row| if row == 0 { 1 } else { rng.random_range(0..3) }).collect();
        Self { data, sample: Sample::from_counts(multiplicities), params, seed: Seed::new(seed) }
    }

    /// Unweighted, by squared error or Gini: what the batched search and 16-bit counts require.
    pub fn generate_quadratic(
        row_count: usize,
        seed: u64,
        class_counts: Option<&[Option<u32>]>,
    ) -> Self {
        Self::generate_with(row_count, seed, class_counts.unwrap_or(&CLASS_COUNTS), 0.0)
            .map_params(|params| params.criterion(Criterion::Gini))
    }

    pub fn map_params(self, change: impl FnOnce(Cart) -> Cart) -> Self {
        Self { params: change(self.params), ..self }
    }

    /// Gives a regression case one of its three criteria.
    pub fn with_any_criterion(mut self) -> Self {
        if self.data.schema().classes().is_none() {
            self.params.criterion =
                [Criterion::SquaredError, Criterion::AbsoluteError, Criterion::Poisson]
                    [self.seed.below(3)];
        }
        self
    }

    pub fn create_context(&self) -> TrainContext {
        let trainer = self.params.prepare(&self.data, &mut Shared::new()).unwrap();
        trainer.configure_grower(&self.sample, self.seed).unwrap().into_owned().context
    }

    pub fn grow_tree(&self) -> Tree {
        self.grow_with_params(self.params.clone())
    }

    pub fn grow_with_params(&self, params: Cart) -> Tree {
        params
            .prepare(&self.data, &mut Shared::new())
            .unwrap()
            .train(&self.sample, self.seed)
            .unwrap()
    }

    pub fn grow_with_context(&self, change: impl FnOnce(&mut TrainContext)) -> Tree {
        let mut trainer = self.params.prepare(&self.data, &mut Shared::new()).unwrap();
        change(&mut trainer.grower.context);
        trainer.train(&self.sample, self.seed).unwrap()
    }

    /// The rows of the sample that have positive weight.
    pub fn list_rows(&self) -> Vec<usize> {
        self.data.weighted_rows(&self.sample).map(|(row, _)| row).collect()
    }
}

/// Each node's rule, in preorder.
pub fn list_rules(tree: &Tree) -> Vec<Option<SplitRule>> {
    tree.structure()
        .preorder()
        .map(|(node_index, _)| tree.structure().split_rule(node_index))
        .collect()
}

/// The instruction sets that this CPU can run, besides its widest.
pub fn list_narrower_simd_levels() -> Vec<Level> {
    #[cfg(target_arch = "x86_64")]
    let avx2 = detect_level().as_avx2().map(Simd::level);
    #[cfg(not(target_arch = "x86_64"))]
    let avx2 = None;
    avx2.into_iter().chain([Level::baseline()]).collect()
}

pub fn seeded_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..ProptestConfig::default()
    }
}
