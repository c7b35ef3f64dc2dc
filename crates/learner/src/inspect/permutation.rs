//! The computation of permutation importance, for any way to score rows.

use bootstrap::Seed;
use ndarray::{ArrayView1, Axis};

use crate::data::row_block::{Rows, ScoreRows};
use crate::data::table::Data;
use crate::data::target::Target;
use crate::error::{Error, Result};
use crate::metrics::loss::compute_sparse_brier_score;
use crate::numeric::block_sum::sum_over_blocks;
use crate::numeric::scaling::floor_pow2;
use crate::numeric::scratch;
use crate::parallel;
use crate::schema::column::Column;
use crate::schema::definition::Schema;

/// Rows, or groups, are assigned to this many batches, whose variance gives the standard error.
const BATCH_COUNT: usize = 64;

/// How much a model depends on one column.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Importance {
    /// The column's name.
    pub column: String,
    /// By permutation, the increase in the mean loss. By impurity, the column's fraction of the
    /// gains.
    pub value: f64,
    /// The standard error over samples of rows, with the model held fixed. `None` by impurity, or
    /// with a single row or group.
    pub standard_error: Option<f64>,
}

impl Importance {
    /// Each column's fraction of the sum of `gains`, or 0 if that is 0.
    pub fn from_gains(schema: &Schema, gains: &[f64]) -> Vec<Self> {
        let total = gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let to_importance = |(column, gain): (&Column, &f64)| Self {
            column: column.name.clone(),
            value: gain / total,
            standard_error: None,
        };
        schema.columns().iter().zip(gains).map(to_importance).collect()
    }
}

/// Pools `repeat_count` repeats. For each, `list_rows` lists the rows that its model has not seen,
/// and `score_swaps` runs that model.
pub(crate) fn compute_permutation_importance(
    schema: &Schema,
    data: &Data,
    seed: Seed,
    repeat_count: usize,
    list_rows: &(dyn Fn(usize) -> Vec<usize> + Sync),
    score_swaps: &(dyn Fn(usize, &mut Swaps<'_>) + Sync),
) -> Result<Vec<Importance>> {
    schema.check_columns(data.schema())?;
    let (column_count, (permuted_rows, scale)) = (data.width(), build_permuted_rows(schema, data)?);
    let mut values = vec![0.0; data.rows() * column_count];
    data.copy_rows(&Vec::from_iter(0..data.rows()), &mut values);
    let rows = Rows::new(&values, data.rows(), column_count);
    let has_missing = rows.has_missing();

    // A row for each column's loss increases by batch, and a last row for the batches' weights.
    let sums = sum_over_blocks((column_count + 1, BATCH_COUNT), repeat_count, 1, |index, sums| {
        let mut shuffled_rows = list_rows(index.start);
        shuffled_rows.retain(|&row| permuted_rows[row].weight > 0.0);
        seed.child(index.start as u64).shuffle(&mut shuffled_rows);
        let Some(&first) = shuffled_rows.first() else { return };
        let permuted_rows =
            Vec::from_iter(shuffled_rows.iter().chain([&first]).map(|&row| permuted_rows[row]));
        let sums = sums.as_slice_mut().expect("the matrix is row-major").as_chunks_mut().0;
        let (weights, loss_increases) = sums.split_last_mut().expect("there is a row of weights");
        permuted_rows[..shuffled_rows.len()]
            .iter()
            .for_each(|permuted| weights[permuted.batch as usize] += permuted.weight);
        let loss =
            SquaredLoss { class_count: schema.classes().map_or(0, |classes| classes.len()), scale };
        score_swaps(
            index.start,
            &mut Swaps { rows, has_missing, permuted_rows: &permuted_rows, loss, loss_increases },
        );
    });
    let weights = sums.row(column_count);
    if weights.sum() == 0.0 {
        return Err(Error::other("importance needs rows that the model has not seen"));
    }
    let to_importance = |(column, loss_increases): (&Column, ArrayView1<'_, f64>)| {
        let (mean, error) = compute_batch_mean(loss_increases, weights);
        let rescale = |loss: f64| loss * scale * scale;
        Importance {
            column: column.name.clone(),
            value: rescale(mean),
            standard_error: error.map(rescale),
        }
    };
    Ok(schema.columns().iter().zip(sums.axis_iter(Axis(0))).map(to_importance).collect())
}

/// The ratio of two totals, and its standard error.
fn compute_batch_mean(
    sums: ArrayView1<'_, f64>,
    weights: ArrayView1<'_, f64>,
) -> (f64, Option<f64>) {
    let (total, batch_count) =
        (weights.sum(), weights.iter().filter(|&&weight| weight > 0.0).count());
    let mean = sums.sum() / total;
    let scatter = ((&sums - &weights * mean) / total).pow2().sum();
    (
        mean,
        (batch_count > 1).then(|| (scatter * batch_count as f64 / (batch_count - 1) as f64).sqrt()),
    )
}

#[derive(Clone, Copy)]
struct PermutedRow {
    row: u32,
    batch: u32,
    weight: f64,
    /// A regression target, or the code of a class in the model's schema.
    target: f64,
}

/// An entry for each row, and the scale by which errors are divided.
fn build_permuted_rows(schema: &Schema, data: &Data) -> Result<(Vec<PermutedRow>, f64)> {
    let (targets, scale) = match (data.target(), data.schema().classes().zip(schema.classes())) {
        (Target::Classes(codes), Some((data_classes, model_classes))) => {
            let recode = |name: &std::sync::Arc<str>| {
                model_classes.code(name).unwrap_or(model_classes.len()) as f64
            };
            let recoded: Vec<f64> = data_classes.names().iter().map(recode).collect();
            (codes.iter().map(|&code| recoded[code as usize]).collect(), 1.0)
        }
        (Target::Values(values), _) if schema.classes().is_none() => {
            // Targets that are all 0 give no scale for the errors.
            let scale = floor_pow2(values.iter().copied());
            (values.clone(), if scale > f64::MIN_POSITIVE { scale } else { 1.0 })
        }
        _ => {
            return Err(Error::other(
                "one of the model and the data is for classification, and the other for regression",
            ));
        }
    };
    let permuted = |(row, target): (usize, f64)| {
        let batch = (data.group(row) % BATCH_COUNT) as u32;
        PermutedRow { row: row as u32, batch, weight: data.weight(row), target }
    };
    Ok((targets.into_iter().enumerate().map(permuted).collect(), scale))
}

#[derive(Clone, Copy)]
struct SquaredLoss {
    /// 0 in regression.
    class_count: usize,
    scale: f64,
}

impl SquaredLoss {
    #[inline]
    fn compute_squared_error(self, permuted: PermutedRow, number: f64) -> f64 {
        ((permuted.target - number) * self.scale.recip()).powi(2)
    }

    #[inline]
    fn compute_brier_score(
        self,
        permuted: PermutedRow,
        probabilities: impl Iterator<Item = (usize, f64)>,
    ) -> f64 {
        compute_sparse_brier_score(permuted.target, self.class_count, probabilities)
    }

    fn compute_loss(self, permuted: PermutedRow, scores: &[f64]) -> f64 {
        match self.class_count {
            0 => self.compute_squared_error(permuted, scores[0]),
            _ => self.compute_brier_score(permuted, scores.iter().copied().enumerate()),
        }
    }
}

/// The rows of one repeat of permutation importance, and the accumulator of their loss increases.
///
/// Each row takes its permuted values from a donor, which is the next row.
pub struct Swaps<'a> {
    rows: Rows<'a>,
    has_missing: bool,
    /// The last entry is only a donor.
    permuted_rows: &'a [PermutedRow],
    loss: SquaredLoss,
    loss_increases: &'a mut [[f64; BATCH_COUNT]],
}

impl<'a> Swaps<'a> {
    /// The number of rows.
    pub fn count(&self) -> usize {
        self.permuted_rows.len() - 1
    }

    /// Whether any row of the table has a missing value.
    pub fn has_missing(&self) -> bool {
        self.has_missing
    }

    /// The values of a row. Its donor is at `index + 1`, which is valid even for the last row.
    #[inline]
    pub fn row(&self, index: usize) -> &'a [f64] {
        self.rows.row(self.permuted_rows[index].row as usize)
    }

    /// A row's loss if the model predicts this value.
    #[inline]
    pub fn loss_of_value(&self, index: usize, value: f64) -> f64 {
        self.loss.compute_squared_error(self.permuted_rows[index], value)
    }

    /// A row's loss if the model gives `class` probability 1.
    #[inline]
    pub fn loss_of_class(&self, index: usize, class: usize) -> f64 {
        let is_wrong = class as i64 as f64 != self.permuted_rows[index].target;
        f64::from(u8::from(is_wrong) << u8::from(self.loss.class_count != 2))
    }

    /// A row's loss if the model gives these (class, probability) pairs, and 0 to other classes.
    #[inline]
    pub fn loss_of_probabilities(
        &self,
        index: usize,
        probabilities: impl Iterator<Item = (usize, f64)>,
    ) -> f64 {
        self.loss.compute_brier_score(self.permuted_rows[index], probabilities)
    }

    /// Records the increase in a row's loss when `column` takes its donor's value. 0 may be
    /// omitted.
    #[inline]
    pub fn add(&mut self, index: usize, column: usize, loss_increase: f64) {
        let PermutedRow { batch, weight, .. } = self.permuted_rows[index];
        self.loss_increases[column][batch as usize] += weight * loss_increase;
    }

    /// Scores every row with every swap that changes it.
    pub(crate) fn score_each_with(&mut self, score_rows: &ScoreRows<'_>) {
        let Self { rows, permuted_rows, loss, .. } = *self;
        let (column_count, output_count) = (rows.width(), loss.class_count.max(1));
        let get_row = |index: usize| rows.row(permuted_rows[index].row as usize);
        let compute_losses =
            |indices: &[usize], swapped_column: Option<usize>| {
                scratch::with_buffer(
                    indices.len() * (column_count + output_count),
                    |buffer: &mut [f64]| {
                        let (inputs, scores) = buffer.split_at_mut(indices.len() * column_count);
                        for (row, &index) in inputs.chunks_mut(column_count.max(1)).zip(indices) {
                            row.copy_from_slice(get_row(index));
                            if let Some(column) = swapped_column {
                                row[column] = get_row(index + 1)[column];
                            }
                        }
                        score_rows(Rows::new(inputs, indices.len(), column_count), scores);
                        let scored = indices.iter().zip(scores.chunks_exact(output_count));
                        Vec::from_iter(scored.map(|(&index, scores)| {
                            loss.compute_loss(permuted_rows[index], scores)
                        }))
                    },
                )
            };
        let indices = Vec::from_iter(0..self.count());
        let block_len = Rows::block_len(self.count(), column_count, output_count);
        let base_losses =
            parallel::map_chunks(&indices, block_len, |block| compute_losses(block, None)).concat();
        let loss_increases = self.loss_increases.as_flattened_mut();
        parallel::for_each_chunk_mut(loss_increases, BATCH_COUNT, &|column, loss_increases| {
            let get_bits = |index: usize| get_row(index)[column].to_bits();
            let is_changed = |&index: &usize| get_bits(index) != get_bits(index + 1);
            let changed = Vec::from_iter(indices.iter().copied().filter(is_changed));
            for block in changed.chunks(block_len) {
                for (&index, swapped_loss) in block.iter().zip(compute_losses(block, Some(column)))
                {
                    let PermutedRow { batch, weight, .. } = permuted_rows[index];
                    loss_increases[batch as usize] += weight * (swapped_loss - base_losses[index]);
                }
            }
        });
    }
}
