//! The training table and its accessors.

use std::sync::Arc;

use bootstrap::Sample;

use crate::data::target::{MAX_ABS_TARGET, Target, check_target};
use crate::data::weights::relative_weights;
use crate::error::{Error, Result};
use crate::parallel;
use crate::schema::definition::Schema;
use crate::schema::profile::TrainingProfile;

/// Training data as learners see them: columns of `f64`, coded classes and row weights.
///
/// A clone shares the values, so a [`Trainer`](crate::Trainer) keeps one.
///
/// ```
/// let data = learner::laws::table(4, None, 1)?.with_weights(vec![2.0, 1.0, 0.0, 1.0])?;
/// assert_eq!((data.rows(), data.width()), (4, 3));
/// assert!(data.weighted_rows(&data.sample()).eq([(0, 1.0), (1, 0.5), (3, 0.5)]));
/// # Ok::<(), learner::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Data {
    pub(super) schema: Arc<Schema>,
    pub(super) columns: Arc<[Arc<Vec<f64>>]>,
    pub(super) target: Arc<Target>,
    pub(super) weights: Option<Arc<[f64]>>,
    pub(super) groups: Option<Arc<[u32]>>,
    pub(super) times: Option<Arc<[u32]>>,
}

impl Data {
    /// The maximum magnitude of a target. Sums of four billion such targets are still finite.
    pub const MAX_ABS_TARGET: f64 = MAX_ABS_TARGET;

    /// Takes ownership of the columns, after checking them against the schema.
    pub fn new(schema: Schema, columns: Vec<Vec<f64>>, target: Target) -> Result<Self> {
        check_target(&schema, &target)?;
        let data = Self {
            schema: Arc::new(schema),
            columns: columns.into_iter().map(Arc::new).collect(),
            target: Arc::new(target),
            weights: None,
            groups: None,
            times: None,
        };
        Error::check_length("columns", data.columns.len(), data.schema.columns().len())?;
        for column_index in 0..data.columns.len() {
            Error::check_length("targets", data.rows(), data.column(column_index).len())?;
            data.check_codes(column_index)?;
        }
        match u32::try_from(data.rows()) {
            Ok(0) => Err(Error::NoRows),
            Ok(_) => Ok(data),
            Err(_) => Err(bootstrap::Error::TooManyRows(data.rows()).into()),
        }
    }

    /// The names and kinds of the columns and the target.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self.target() {
            Target::Values(values) => values.len(),
            Target::Classes(codes) => codes.len(),
        }
    }

    /// The number of input columns.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// The values of one input. Panics unless `column_index` is below [`width`](Self::width).
    #[inline]
    pub fn column(&self, column_index: usize) -> &[f64] {
        &self.columns[column_index]
    }

    /// The target of each row.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The targets in regression. In classification, an error that names `needed_for`.
    pub fn values(&self, needed_for: &str) -> Result<&[f64]> {
        let Target::Values(values) = self.target() else {
            return Err(Error::invalid(
                "the task",
                "classification",
                format!("regression for {needed_for}"),
            ));
        };
        Ok(values)
    }

    /// The row weights, scaled so that the largest is 1, or `None` if all are equal.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The weight of one row.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    /// Each row of positive weight, once: the sample of a fit to all rows.
    pub fn sample(&self) -> Sample {
        Sample::from_counts(match self.weights() {
            None => vec![1; self.rows()],
            Some(weights) => weights.iter().map(|&weight| (weight > 0.0).into()).collect(),
        })
    }

    /// Fails unless `sample` indexes this table and has a row of positive weight.
    pub fn check_sample(&self, sample: &Sample) -> Result<()> {
        Error::check_length("counts", sample.counts().len(), self.rows())?;
        let has_weight = sample.rows().any(|(row, _)| self.weight(row) > 0.0);
        if has_weight { Ok(()) } else { Err(Error::NoRows) }
    }

    /// The sample's rows of positive weight, each with its weight times its multiplicity.
    pub fn weighted_rows<'a>(
        &'a self,
        sample: &'a Sample,
    ) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
        let apply_weight = |(row, count)| (row, self.weight(row) * f64::from(count));
        sample.rows().map(apply_weight).filter(|&(_, weight)| weight > 0.0)
    }

    /// Copies the inputs of `rows` into `values` in row-major order, as a model takes them.
    pub fn copy_rows(&self, rows: &[usize], values: &mut [f64]) {
        // A tile of rows stays in cache while each column visits it.
        const TILE_LEN: usize = 32;
        let column_count = self.width().max(1);
        for (rows, values) in rows.chunks(TILE_LEN).zip(values.chunks_mut(TILE_LEN * column_count))
        {
            for (column_index, column) in self.columns.iter().enumerate() {
                for (&row, values) in rows.iter().zip(values.chunks_exact_mut(column_count)) {
                    values[column_index] = column[row];
                }
            }
        }
    }

    /// Records statistics of the training table in the schema.
    pub fn with_profile(self, profile: TrainingProfile) -> Result<Self> {
        let schema = Schema::clone(&self.schema).with_profile(profile)?;
        Ok(self.with_schema(schema))
    }

    /// The same inputs with another target of the same task.
    pub fn with_target(self, target: Target) -> Result<Self> {
        check_target(&self.schema, &target)?;
        let row_count = self.rows();
        let data = Self { target: Arc::new(target), ..self };
        Error::check_length("targets", data.rows(), row_count)?;
        Ok(data)
    }

    /// Sets the sample weights. Only their ratios matter, and a row of weight 0 has no effect.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self> {
        let weights = relative_weights(weights, self.rows())?;
        let are_unequal = weights.iter().any(|&weight| weight != 1.0);
        Ok(Self { weights: are_unequal.then(|| weights.into()), ..self })
    }

    /// A checksum of everything that a fit depends on.
    pub fn checksum(&self) -> Result<u32> {
        let Self { schema, columns, target, weights, groups, times } = self;
        let mut checksum = crc32fast::Hasher::new();
        let metadata = postcard::to_stdvec(&(schema, target, weights, groups, times));
        checksum.update(&metadata.map_err(Error::other)?);
        columns.iter().for_each(|column| checksum.update(bytemuck::cast_slice(column)));
        Ok(checksum.finalize())
    }

    /// Whether both refer to the same allocations, which implies equal content.
    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        fn is_same<T: ?Sized>(a: &Option<Arc<T>>, b: &Option<Arc<T>>) -> bool {
            a.as_ref().map(Arc::as_ptr).map(<*const T>::addr)
                == b.as_ref().map(Arc::as_ptr).map(<*const T>::addr)
        }
        let Self { schema, columns, target, weights, groups, times } = self;
        Arc::ptr_eq(schema, &other.schema)
            && Arc::ptr_eq(columns, &other.columns)
            && Arc::ptr_eq(target, &other.target)
            && is_same(weights, &other.weights)
            && is_same(groups, &other.groups)
            && is_same(times, &other.times)
    }

    pub(crate) fn with_schema(self, schema: Schema) -> Self {
        Self { schema: Arc::new(schema), ..self }
    }

    pub(crate) fn check_codes(&self, column_index: usize) -> Result<()> {
        const CHUNK_LEN: usize = 1 << 16;
        let (column, values) = (&self.schema.columns()[column_index], self.column(column_index));
        let Some(categories) = column.levels() else { return Ok(()) };
        let is_invalid =
            |&value: &f64| !value.is_nan() && categories.index_of_value(value).is_none();

        let chunks = Vec::from_iter(values.chunks(CHUNK_LEN));
        let has_invalid = |index: usize| chunks[index].iter().any(is_invalid);
        if !parallel::map_indices(chunks.len(), has_invalid).contains(&true) {
            return Ok(());
        }
        values.iter().position(is_invalid).map_or(Ok(()), |row| {
            let name = format!("row {row} of column {:?}", column.name);
            let allowed = format!("NaN or a category code: an integer below {}", categories.len());
            Err(Error::invalid(name, values[row], allowed))
        })
    }
}
