//! The hyperparameters that are not plain numbers.

use learner::{Data, Error, Result, Sample, Schema, Target};

/// The impurity that splits minimize.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Criterion {
    /// The squared distance from the mean. In classification that is Gini impurity.
    #[default]
    SquaredError,
    /// Another name for [`SquaredError`](Self::SquaredError).
    Gini,
    /// For classification: entropy, in bits.
    Entropy,
    /// For regression: the absolute distance from the median, which leaves then hold. It is robust to outliers.
    AbsoluteError,
    /// For non-negative counts and rates: half the Poisson deviance. No leaf predicts 0, unless all
    /// targets are 0.
    Poisson,
}

/// Which splits of a sampled column are candidates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Splitter {
    /// All of them.
    #[default]
    Best,
    /// One, as in extra trees: a threshold drawn uniformly between the node's minimum and maximum, or a
    /// random subset of its categories.
    Random,
}

/// The number of columns sampled for each split. More are sampled while none of them can split the node,
/// or the best gain is below its [cardinality penalty](crate::Cart::category_charge).
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum MaxFeatures {
    /// Every column.
    #[default]
    All,
    /// The square root of the column count, rounded down.
    Sqrt,
    /// The usual choice for a forest: the square root for classification. For regression it is a third,
    /// or all with [`Splitter::Random`].
    Auto,
    /// This many.
    Count(usize),
    /// This fraction, rounded down, but at least one.
    Fraction(f64),
}

/// The weight of each class.
///
/// ```
/// use tree::ndarray::array;
/// use tree::{Cart, ClassWeight, Dataset, Learner};
///
/// let data = Dataset::classification(array![[0.0], [0.0], [0.0]], ["fine", "fine", "fraud"])?;
/// let weighted = Cart::new().class_weight(ClassWeight::given([("fraud", 10.0)])).fit(&data)?;
/// assert_eq!(weighted.predict(array![[0.0]])?, ["fraud"]);
/// # Ok::<(), tree::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub enum ClassWeight {
    /// All classes have weight 1.
    #[default]
    Equal,
    /// All classes get the same total weight within the tree's sample.
    Balanced,
    /// Class names, each with a positive weight. Other classes have 1.
    Given(Vec<(String, f64)>),
}

/// Cost-complexity pruning: selects the smallest subtree that minimizes the mean impurity plus alpha
/// for each leaf.
///
/// Cross-validation uses ten folds of the tree's sample. They keep groups together, and are time-series
/// folds if the rows have times. The error is the misclassification rate, or the criterion's loss in regression.
///
/// ```
/// use tree::{Cart, Dataset, Learner, Pruning, laws};
///
/// let data = Dataset::from(laws::table(300, None, 1)?);
/// let pruned = Cart::new().pruning(Pruning::OneStandardError).fit(&data)?;
/// assert!(5 * pruned.leaves() < Cart::new().fit(&data)?.leaves());
/// # Ok::<(), tree::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Pruning {
    /// With this alpha. 0 disables pruning.
    Alpha(f64),
    /// With the alpha of minimum cross-validated error.
    LeastError,
    /// With the largest alpha whose error is within one standard error of the minimum.
    OneStandardError,
}

impl Criterion {
    pub(crate) fn check_target(self, data: &Data) -> Result<()> {
        let invalid_criterion =
            |allowed| Err(Error::invalid("the criterion", format!("{self:?}"), allowed));
        match (self, data.target()) {
            (Self::AbsoluteError | Self::Poisson, Target::Classes(_)) => {
                invalid_criterion("Gini or Entropy for classification")
            }
            (Self::Entropy, Target::Values(_)) => {
                invalid_criterion("SquaredError, AbsoluteError or Poisson for regression")
            }
            (Self::Poisson, Target::Values(values)) => {
                let negative_row =
                    (0..data.rows()).find(|&row| values[row] < 0.0 && data.weight(row) > 0.0);
                negative_row.map_or(Ok(()), |row| {
                    let name = format!("the target of row {row}");
                    Err(Error::invalid(name, values[row], "0 or more for the Poisson criterion"))
                })
            }
            _ => Ok(()),
        }
    }
}

impl MaxFeatures {
    /// Resolves to a number of the `column_count` columns. `name` is the parameter's, for errors.
    pub(crate) fn resolve_count(
        self,
        name: &str,
        column_count: usize,
        splitter: Splitter,
        schema: &Schema,
    ) -> Result<usize> {
        let invalid_value = |value: f64, allowed| Err(Error::invalid(name, value, allowed));
        let count = match self {
            Self::All => column_count,
            Self::Auto if schema.classes().is_none() => match splitter {
                Splitter::Best => column_count / 3,
                Splitter::Random => column_count,
            },
            Self::Sqrt | Self::Auto => column_count.isqrt(),
            Self::Count(count) if (1..=column_count).contains(&count) => count,
            Self::Count(count) => {
                return invalid_value(count as f64, format!("from 1 to {column_count}"));
            }
            Self::Fraction(fraction) if fraction > 0.0 && fraction <= 1.0 => {
                (fraction * column_count as f64) as usize
            }
            Self::Fraction(fraction) => {
                return invalid_value(fraction, "above 0 and at most 1".into());
            }
        };
        Ok(count.max(1).min(column_count))
    }
}

impl ClassWeight {
    /// Weights for some of the classes, by their labels.
    pub fn given(weights: impl IntoIterator<Item = (impl ToString, f64)>) -> Self {
        Self::Given(
            weights.into_iter().map(|(label, weight)| (label.to_string(), weight)).collect(),
        )
    }

    /// Returns `data` with its row weights multiplied by the class weights. Balancing uses `sample`.
    pub(crate) fn apply_weights(&self, data: &Data, sample: &Sample) -> Result<Data> {
        let (Target::Classes(codes), Some(classes)) = (data.target(), data.schema().classes())
        else {
            return Err(Error::invalid(
                "class_weight",
                format!("{self:?}"),
                "Equal for regression",
            ));
        };
        let mut factors = vec![1.0; classes.len()];
        match self {
            Self::Equal => {}
            Self::Balanced => {
                let mut totals = vec![0.0; classes.len()];
                data.weighted_rows(sample)
                    .for_each(|(row, weight)| totals[codes[row] as usize] += weight);
                factors = totals
                    .iter()
                    .map(|&total| if total > 0.0 { 1.0 / total } else { 0.0 })
                    .collect();
            }
            Self::Given(weights) => {
                for (name, weight) in weights {
                    if !(*weight > 0.0 && weight.is_finite()) {
                        let name = format!("the weight of class {name:?}");
                        return Err(Error::invalid(name, weight, "a finite number above 0"));
                    }
                    let unknown_class = || {
                        Error::invalid(
                            "a class in class_weight",
                            name,
                            "one of the target's classes",
                        )
                    };
                    factors[classes.find(name).ok_or_else(unknown_class)?] = *weight;
                }
            }
        }
        let get_weight = |row: usize| data.weight(row) * factors[codes[row] as usize];
        data.clone().with_weights((0..data.rows()).map(get_weight).collect())
    }
}
