//! Multinomial logistic regression.

use learner::ndarray::{Array2, Axis, aview1, s};
use learner::{
    AnyModel, CvSplits, Data, Error, Folds, HeldOut, HeldOutKind, Learner, Progress, Result,
    Sample, Seed, Shared, Target, Trainer, parallel,
};

use crate::linear::design::DesignMatrix;
use crate::linear::encoding::{CategoryLimit, MAX_FEATURES};
use crate::linear::model::{LinearModel, Link};
use crate::linear::moments::BLOCK_LEN;
use crate::linear::newton::LogisticObjective;

/// A fit holds its design matrix in memory. Rare categories may enlarge it to this many elements.
const MAX_DESIGN_ELEMENTS: usize = 1 << 25;

/// Logistic regression with a ridge penalty, for any number of classes.
///
/// It has the features of [`Linear`](crate::Linear), so columns may have any scale, missing values
/// and categories. Leave-one-out has no closed form, so its held-out scores come from
/// [folds](Self::folds).
///
/// ```
/// use baseline::ndarray::array;
/// use baseline::{Dataset, Learner, Logistic};
///
/// let data = Dataset::classification(array![[1.0], [2.0], [8.0], [9.0]], ["a", "a", "b", "b"])?;
/// let model = Logistic::new().fit(&data)?;
/// assert_eq!(model.predict(&array![[3.0], [7.0]])?, ["a", "b"]);
/// # Ok::<(), baseline::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(alias = "LogisticRegression")]
pub struct Logistic {
    alpha: f64,
    fold_count: usize,
    category_limit: Option<CategoryLimit>,
}

impl Logistic {
    /// An `alpha` of 1, and five folds.
    pub fn new() -> Self {
        Self { alpha: 1.0, fold_count: 5, category_limit: None }
    }

    /// Adds half of `alpha` times the squared standardized coefficients to the sum of the
    /// log-losses. It is 1 over scikit-learn's `C`, and at least 1e-6, since linearly separable
    /// classes have no unpenalized optimum.
    #[doc(alias = "C")]
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    /// Sets the number of folds of its held-out scores. One fold for each row gives leave-one-out.
    pub fn folds(self, fold_count: usize) -> Self {
        Self { fold_count, ..self }
    }

    /// Gives only the `max_levels` most frequent categories of each column a feature.
    pub fn max_levels(self, max_levels: usize) -> Self {
        Self { category_limit: Some(CategoryLimit::PerColumn(max_levels)), ..self }
    }

    /// Gives as many categories a feature as fit within `max_terms` features, but at least 32 of
    /// each column. The default is [`MOST_TERMS`](crate::Linear::MOST_TERMS), or fewer on over
    /// 16,384 rows.
    pub fn max_terms(self, max_terms: usize) -> Self {
        Self {
            category_limit: Some(CategoryLimit::TotalFeatures(max_terms.min(MAX_FEATURES))),
            ..self
        }
    }
}

impl Default for Logistic {
    fn default() -> Self {
        Self::new()
    }
}

impl Learner for Logistic {
    type Trainer = LogisticTrainer;

    fn prepare(&self, data: &Data, _: &mut Shared) -> Result<LogisticTrainer> {
        let Target::Classes(codes) = data.target() else {
            return Err(Error::invalid(
                "the task",
                "regression",
                "classification for a logistic model",
            ));
        };
        if !(1e-6..=1e100).contains(&self.alpha) {
            return Err(Error::invalid("alpha", format!("{:?}", self.alpha), "from 1e-6 to 1e100"));
        }
        if self.fold_count < 2 {
            return Err(Error::invalid("the number of folds", self.fold_count, "at least 2"));
        }
        let max_terms = (MAX_DESIGN_ELEMENTS / data.rows()).min(MAX_FEATURES);
        let design = DesignMatrix::new(
            data,
            self.category_limit.unwrap_or(CategoryLimit::TotalFeatures(max_terms)),
        )?;
        Ok(LogisticTrainer { settings: *self, design, codes: codes.clone() })
    }
}

/// A prepared [`Logistic`]. Its features and its penalty are the same for every sample.
#[derive(Debug, Clone)]
pub struct LogisticTrainer {
    settings: Logistic,
    design: DesignMatrix,
    codes: Vec<u32>,
}

impl LogisticTrainer {
    /// A matrix of shape (features, rows), whose last row is the intercept's ones.
    fn encode_rows(&self, rows: &[usize]) -> Array2<f64> {
        let DesignMatrix { data, encoder, .. } = &self.design;
        let mut features = Array2::zeros((encoder.feature_count() + 1, rows.len()));
        encoder.fill(data, rows, &mut features);
        features.row_mut(encoder.feature_count()).fill(1.0);
        features
    }
}

impl Trainer for LogisticTrainer {
    type Model = LinearModel;

    fn train(&self, sample: &Sample, _: Seed) -> Result<LinearModel> {
        let DesignMatrix { data, encoder, mean_weight, .. } = &self.design;
        data.check_sample(sample)?;
        let (rows, weights): (Vec<_>, Vec<_>) = data.weighted_rows(sample).unzip();
        let mut present_classes: Vec<usize> =
            rows.iter().map(|&row| self.codes[row] as usize).collect();
        present_classes.sort_unstable();
        present_classes.dedup();
        let get_class_index = |&row: &usize| {
            present_classes.partition_point(|&class| class < self.codes[row] as usize)
        };
        // Two classes get plus and minus half of the usual single coefficient vector.
        let penalty_factor = if data.schema().outputs() == 2 { 2.0 } else { 1.0 };
        let total_weight = aview1(&weights).sum();
        let problem = LogisticObjective {
            blocks: parallel::map_chunks(&rows, BLOCK_LEN, |rows| self.encode_rows(rows)),
            labels: rows.iter().map(get_class_index).collect(),
            weights: weights.iter().map(|weight| weight / total_weight).collect(),
            class_count: present_classes.len(),
            penalty: penalty_factor * self.settings.alpha * mean_weight / total_weight,
        };
        let mut coefficients =
            Array2::zeros((data.schema().outputs(), encoder.feature_count() + 1));
        coefficients.column_mut(encoder.feature_count()).fill(f64::NEG_INFINITY);
        for (&class, class_coefficients) in
            present_classes.iter().zip(problem.minimize().axis_iter(Axis(0)))
        {
            coefficients.row_mut(class).assign(&class_coefficients);
        }
        Ok(LinearModel {
            encoder: encoder.clone(),
            alpha: self.settings.alpha,
            intercepts: coefficients.column(encoder.feature_count()).to_vec(),
            coefficients: coefficients.slice(s![.., ..-1]).t().iter().copied().collect(),
            link: Link::Logistic,
        })
    }

    fn held_out(&self, _: &LinearModel, sample: &Sample, seed: Seed) -> Result<Option<HeldOut>> {
        let data = &self.design.data;
        data.check_sample(sample)?;
        let folds = Folds::random(data, sample, self.settings.fold_count, seed);
        let kind = match (data.groups(), folds.count()) {
            (Some(_), count) => HeldOutKind::GroupFolds(count),
            (None, count) if count < data.weighted_rows(sample).count() => {
                HeldOutKind::Folds(count)
            }
            (None, _) => HeldOutKind::LeaveOneOut,
        };
        let splits = CvSplits { data, sample, folds, is_time_series: false };
        let fit = |sample: &Sample| Ok(vec![AnyModel::new(self.train(sample, seed)?)]);
        Ok(splits.refit_and_score(kind, 1, &Progress::default(), &fit)?.pop())
    }

    fn holds_out_groups(&self) -> bool {
        true
    }
}
