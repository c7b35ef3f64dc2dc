//! The means and the scatter matrix of a sample's features, computed block by block.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use learner::ndarray::{ArcArray2, Array2, aview1, s};
use learner::numeric::{floor_pow2, gram, sum_over_blocks};
use learner::{Data, Result, Sample, Target};

use crate::linear::encoding::FeatureEncoder;
use crate::linear::whitening::Whitening;

/// Rows are encoded this many at a time, so the full design matrix is never stored.
pub(super) const BLOCK_LEN: usize = 256;

/// Leave-one-out refits instead of downdating if less than this fraction of a sum would remain.
pub(super) const MIN_REMAINING_FRACTION: f64 = 1e-8;

/// The means and the scatter matrix of one sample, once computed.
pub(super) type MomentsCache = OnceLock<[ArcArray2<f64>; 2]>;

/// Regression has one class, and its target is an additional, last feature.
pub(super) struct Moments<'a> {
    data: &'a Data,
    pub encoder: &'a Arc<FeatureEncoder>,
    /// The sample's rows, with the weight and the class of each.
    pub rows: Vec<usize>,
    pub weights: Vec<f64>,
    pub class_indices: Vec<usize>,
    pub class_weights: Vec<f64>,
    pub total_weight: f64,
    /// The target's feature is `(target - origin) / scale`.
    pub origin: f64,
    pub scale: f64,
    /// Shape (features, classes).
    pub means: ArcArray2<f64>,
    /// The weighted sums of products of deviations from the class means.
    pub scatter: ArcArray2<f64>,
}

impl<'a> Moments<'a> {
    pub fn new(
        data: &'a Data,
        encoder: &'a Arc<FeatureEncoder>,
        sample: &Sample,
        cache: &MomentsCache,
    ) -> Result<Self> {
        data.check_sample(sample)?;
        let (rows, weights): (Vec<_>, Vec<_>) = data.weighted_rows(sample).unzip();
        let (class_indices, origin, scale) = match data.target() {
            Target::Values(values) => {
                let origin = values[rows[0]];
                (
                    vec![0; rows.len()],
                    origin,
                    floor_pow2(rows.iter().map(|&row| values[row] - origin)),
                )
            }
            Target::Classes(codes) => {
                (rows.iter().map(|&row| codes[row] as usize).collect(), 0.0, 1.0)
            }
        };
        let mut class_weights = vec![0.0; data.schema().outputs()];
        class_indices
            .iter()
            .zip(&weights)
            .for_each(|(&class, weight)| class_weights[class] += weight);
        let feature_count =
            encoder.feature_count() + usize::from(data.schema().classes().is_none());
        let mut moments = Self {
            means: ArcArray2::zeros((feature_count, class_weights.len())),
            scatter: ArcArray2::zeros((0, 0)),
            total_weight: class_weights.iter().sum(),
            data,
            encoder,
            rows,
            weights,
            class_indices,
            class_weights,
            origin,
            scale,
        };
        if let Some(cached) = cache.get() {
            [moments.means, moments.scatter] = cached.clone();
            return Ok(moments);
        }
        moments.means = moments.compute_means().into();
        let scatter = gram(feature_count, moments.rows.len(), BLOCK_LEN, |block| {
            let sqrt_weights = aview1(&moments.weights[block.clone()]).sqrt();
            moments.compute_deviations(block) * sqrt_weights
        });
        moments.scatter = scatter.into();
        // The computation runs outside the lock, where rayon could otherwise deadlock.
        cache.get_or_init(|| [moments.means.clone(), moments.scatter.clone()]);
        Ok(moments)
    }

    /// The deviations of a block of rows from their class means, of shape (features, rows).
    pub fn compute_deviations(&self, block: Range<usize>) -> Array2<f64> {
        let class_indices = &self.class_indices[block.clone()];
        let mut features = self.encode_block(block);
        for (mut values, means) in features.rows_mut().into_iter().zip(self.means.rows()) {
            match means.len() {
                1 => values -= means[0],
                _ => values
                    .zip_mut_with(&aview1(class_indices), |value, &class| *value -= means[class]),
            }
        }
        features
    }

    /// The scatter below which a direction counts as singular. Features have a variance of about 1,
    /// so this is a few thousand times their rounding error.
    pub fn compute_rank_tolerance(&self) -> f64 {
        1e-12 * self.scatter.diag().fold(self.total_weight, |max, &diagonal| max.max(diagonal))
    }

    /// Factorizes the scatter matrix of the input features, with `penalty` added to its diagonal.
    pub fn factorize(&self, penalty: f64) -> Whitening {
        let feature_count = self.encoder.feature_count();
        Whitening::new(
            self.scatter.slice(s![..feature_count, ..feature_count]),
            penalty,
            self.compute_rank_tolerance(),
        )
    }

    fn encode_block(&self, block: Range<usize>) -> Array2<f64> {
        let rows = &self.rows[block];
        let mut features = Array2::zeros((self.means.nrows(), rows.len()));
        self.encoder.fill(self.data, rows, &mut features);
        if let Target::Values(values) = self.data.target() {
            let set_scaled_target = |feature: &mut f64, &row: &usize| {
                *feature = (values[row] - self.origin) / self.scale;
            };
            features.slice_mut(s![-1, ..]).zip_mut_with(&aview1(rows), set_scaled_target);
        }
        features
    }

    fn compute_means(&self) -> Array2<f64> {
        let sums = sum_over_blocks(self.means.dim(), self.rows.len(), BLOCK_LEN, |block, sums| {
            let (class_indices, weights) =
                (&self.class_indices[block.clone()], &self.weights[block.clone()]);
            for (values, mut sums) in
                self.encode_block(block).rows().into_iter().zip(sums.rows_mut())
            {
                match sums.len() {
                    1 => sums[0] += values.dot(&aview1(weights)),
                    _ => (0..class_indices.len())
                        .for_each(|i| sums[class_indices[i]] += weights[i] * values[i]),
                }
            }
        });
        sums / aview1(&self.class_weights).mapv(|weight| weight.max(f64::MIN_POSITIVE))
    }
}
