//! Encodes columns as the features of a linear model. It never reads the targets.

use std::cmp::Reverse;

use learner::ndarray::Array2;
use learner::{Data, Levels, parallel};
use serde::{Deserialize, Serialize};

use crate::scaler::{StandardScaler, is_partly_missing, iter_weighted_values};

/// The maximum number of features. Memory grows with its square, and time with its cube.
pub(super) const MAX_FEATURES: usize = 2_048;

/// The encoder of each column. Features are numbered column by column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct FeatureEncoder(Vec<ColumnEncoder>);

// Model files number the variants by position, so new ones go last.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum ColumnEncoder {
    /// The standardized value, unless it is constant, and then an optional missing-value indicator.
    Numeric { scaler: Option<StandardScaler>, has_missing_indicator: bool },
    /// One-hot encoding of these category codes, in ascending order.
    Categorical(Vec<u32>),
}

/// Which categories get a feature, in descending order of frequency.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum CategoryLimit {
    /// This many in each column.
    PerColumn(usize),
    /// As many as keep the total within this count, but at least [`MIN_CATEGORY_FEATURES`].
    TotalFeatures(usize),
}

const MIN_CATEGORY_FEATURES: usize = 32;

impl FeatureEncoder {
    pub fn new(data: &Data, limit: CategoryLimit) -> Self {
        let mut encoder = Self(parallel::map_indices(data.width(), |column_index| {
            let values = iter_weighted_values(data, column_index);
            match data.schema().columns()[column_index].levels() {
                Some(categories) => ColumnEncoder::from_categorical(values, categories),
                None => ColumnEncoder::from_numeric(values),
            }
        }));
        let per_column = match limit {
            CategoryLimit::PerColumn(count) => count,
            CategoryLimit::TotalFeatures(count) => encoder.find_category_limit(count),
        };
        for column_encoder in &mut encoder.0 {
            if let ColumnEncoder::Categorical(codes) = column_encoder {
                codes.truncate(per_column);
                codes.sort_unstable();
            }
        }
        encoder
    }

    fn find_category_limit(&self, max_feature_count: usize) -> usize {
        let count_features = |limit: usize| {
            self.0
                .iter()
                .map(|column_encoder| column_encoder.feature_count().min(limit))
                .sum::<usize>()
        };
        let limits = Vec::from_iter(MIN_CATEGORY_FEATURES + 1..=max_feature_count);
        MIN_CATEGORY_FEATURES
            + limits.partition_point(|&limit| count_features(limit) <= max_feature_count)
    }

    pub fn feature_count(&self) -> usize {
        self.0.iter().map(ColumnEncoder::feature_count).sum()
    }

    /// Whether it accepts rows of `column_count` values and produces finite features.
    pub fn is_valid_for(&self, column_count: usize) -> bool {
        let is_valid = |column_encoder: &ColumnEncoder| match *column_encoder {
            ColumnEncoder::Numeric { scaler: Some(scaler), .. } => scaler.is_valid(),
            _ => true,
        };
        self.0.len() == column_count && self.0.iter().all(is_valid)
    }

    /// Visits the index and the value of each feature of `row` that may be nonzero.
    #[inline]
    pub fn for_each_feature(&self, row: &[f64], mut visit: impl FnMut(usize, f64)) {
        for ((first_feature, column_encoder), &input) in self.iter_columns().zip(row) {
            if let Some((feature, feature_value)) = column_encoder.encode(input) {
                visit(first_feature + feature, feature_value);
            }
        }
    }

    /// Writes the features of `rows` into a zeroed matrix of shape (features, rows).
    pub fn fill(&self, data: &Data, rows: &[usize], features: &mut Array2<f64>) {
        let features = features.as_slice_mut().expect("the matrix is new");
        for (column_index, (first_feature, column_encoder)) in self.iter_columns().enumerate() {
            let values = data.column(column_index);
            for (index, &row) in rows.iter().enumerate() {
                if let Some((feature, value)) = column_encoder.encode(values[row]) {
                    features[(first_feature + feature) * rows.len() + index] = value;
                }
            }
        }
    }

    /// The index of each column's first feature, with its encoder.
    fn iter_columns(&self) -> impl Iterator<Item = (usize, &ColumnEncoder)> {
        self.0.iter().scan(0, |next, column_encoder| {
            Some((std::mem::replace(next, *next + column_encoder.feature_count()), column_encoder))
        })
    }
}

impl ColumnEncoder {
    fn from_numeric(values: impl Iterator<Item = f64> + Clone) -> Self {
        Self::Numeric {
            scaler: StandardScaler::fit(values.clone()),
            has_missing_indicator: is_partly_missing(values),
        }
    }

    /// The codes are in descending order of frequency.
    fn from_categorical(values: impl Iterator<Item = f64>, categories: &Levels) -> Self {
        let mut counts = vec![0u32; categories.len()];
        values
            .filter_map(|value| categories.index_of_value(value))
            .for_each(|code| counts[code] += 1);
        let mut codes: Vec<u32> =
            (0..categories.len() as u32).filter(|&code| counts[code as usize] > 0).collect();
        codes.sort_by_key(|&code| Reverse(counts[code as usize]));
        Self::Categorical(codes)
    }

    #[inline]
    fn feature_count(&self) -> usize {
        match self {
            Self::Numeric { scaler, has_missing_indicator } => {
                usize::from(scaler.is_some()) + usize::from(*has_missing_indicator)
            }
            Self::Categorical(codes) => codes.len(),
        }
    }

    /// The one feature of this column that `value` sets, if any, with that feature's value.
    #[inline]
    fn encode(&self, value: f64) -> Option<(usize, f64)> {
        match self {
            Self::Numeric { scaler, .. } if value.is_finite() => Some((0, (*scaler)?.apply(value))),
            Self::Numeric { scaler, has_missing_indicator } => {
                has_missing_indicator.then_some((scaler.is_some().into(), 1.0))
            }
            Self::Categorical(codes) => {
                let feature = codes.binary_search(&(value as u32)).ok()?;
                (f64::from(codes[feature]) == value).then_some((feature, 1.0))
            }
        }
    }
}
