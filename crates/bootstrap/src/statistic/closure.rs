//! Closures as statistics. Each gets a copy of the drawn rows, in a buffer that its thread reuses.

use std::marker::PhantomData;

use ndarray::{ArrayView2, CowArray};

use crate::data::{Paired, RowCount, Samples, TwoSamples};
use crate::error::{Error, Result};
use crate::resample::buffer::Resample;
use crate::resample::ranges::to_ranges;
use crate::resample::scheme::Resampling;
use crate::sample::Sample;
use crate::statistic::prepared::{PreparedStatistic, SampleSlice, Statistic};
use crate::statistic::value::{Outcome, UndefinedReason, Value};

/// A closure of a count for each row.
pub struct CountClosure<F>(pub F);

/// A closure of a weight for each row.
pub struct WeightClosure<F>(pub F);

/// A function of a resample and of a buffer of type `B`.
struct ClosureStatistic<F, B>(F, PhantomData<fn() -> B>);

impl<F, B: Default, V: Value> PreparedStatistic for ClosureStatistic<F, B>
where
    F: Fn(&mut Resample<'_>, &mut B) -> Result<V, UndefinedReason> + Sync,
{
    type Value = V;
    type Scratch = B;

    fn evaluate(&self, resample: &mut Resample<'_>, buffer: &mut B) -> Result<V, UndefinedReason> {
        self.0(resample, buffer)
    }
}

/// Prepares a closure that needs rows or integer counts, rather than weights.
fn prepare_row_closure<F, B, V>(
    slice: SampleSlice<'_>,
    evaluate: F,
) -> Result<ClosureStatistic<F, B>>
where
    F: Fn(&mut Resample<'_>, &mut B) -> Result<V, UndefinedReason>,
{
    if slice.sampler.scheme == Resampling::Bayesian {
        let reason = "the scheme draws weights, so use `run_on_weights` or a built-in statistic";
        return Err(Error::Unsupported { what: "a Bayesian resample of rows", reason });
    }
    Ok(ClosureStatistic(evaluate, PhantomData))
}

/// Leaving out a cluster can empty a sample. The closure is not called in that case.
const EMPTY_SAMPLE: UndefinedReason = UndefinedReason::Borrowed("a sample has no rows");

fn gather<'a, T: Clone>(
    source: &[T],
    rows: &[u32],
    output: &'a mut Vec<T>,
) -> Result<&'a [T], UndefinedReason> {
    output.resize(rows.len(), source[*rows.first().ok_or(EMPTY_SAMPLE)? as usize].clone());
    let copy = |rows: &[u32], output: &mut [T]| {
        output.iter_mut().zip(rows).for_each(|(slot, &row)| slot.clone_from(&source[row as usize]));
    };
    // Unrolling by 8 makes the loop overhead small relative to the loads.
    let ((row_chunks, row_tail), (output_chunks, output_tail)) =
        (rows.as_chunks::<8>(), output.as_chunks_mut::<8>());
    row_chunks.iter().zip(output_chunks).for_each(|(rows, output)| copy(rows, output));
    copy(row_tail, output_tail);
    Ok(output)
}

impl<T: Clone + Sync, O: Outcome, F: Fn(&[T]) -> O + Sync> Statistic<&[T]> for F {
    type Value = O::Value;

    fn prepare(
        &self,
        data: &[T],
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = O::Value>> {
        prepare_row_closure(slice, move |resample, copy: &mut Vec<T>| {
            self(gather(data, resample.rows(slice.rows()), copy)?).into_value()
        })
    }
}

impl<A, B, O: Outcome, F> Statistic<Paired<'_, A, B>> for F
where
    A: Clone + Sync,
    B: Clone + Sync,
    F: Fn(&[A], &[B]) -> O + Sync,
{
    type Value = O::Value;

    fn prepare(
        &self,
        Paired(x, y): Paired<'_, A, B>,
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = O::Value>> {
        prepare_row_closure(slice, move |resample, buffers: &mut (Vec<A>, Vec<B>)| {
            let rows = resample.rows(slice.rows());
            self(gather(x, rows, &mut buffers.0)?, gather(y, rows, &mut buffers.1)?).into_value()
        })
    }
}

impl<A, B, O: Outcome, F> Statistic<TwoSamples<&[A], &[B]>> for F
where
    A: Clone + Sync,
    B: Clone + Sync,
    F: Fn(&[A], &[B]) -> O + Sync,
{
    type Value = O::Value;

    fn prepare(
        &self,
        TwoSamples(a, b): TwoSamples<&[A], &[B]>,
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = O::Value>> {
        let (first, second) = slice.split_samples()?;
        prepare_row_closure(slice, move |resample, buffers: &mut (Vec<A>, Vec<B>)| {
            let a = gather(a, resample.rows(first.rows()), &mut buffers.0)?;
            self(a, gather(b, resample.rows(second.rows()), &mut buffers.1)?).into_value()
        })
    }
}

impl<T: Clone + Sync, O: Outcome, F: Fn(&[Vec<T>]) -> O + Sync> Statistic<Samples<'_, T>> for F {
    type Value = O::Value;

    fn prepare(
        &self,
        Samples(samples): Samples<'_, T>,
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = O::Value>> {
        let ranges = Vec::from_iter(to_ranges(samples.iter().map(Vec::len)));
        prepare_row_closure(slice, move |resample, buffers: &mut Vec<Vec<T>>| {
            buffers.resize_with(samples.len(), Vec::new);
            buffers.iter_mut().for_each(Vec::clear);
            let mut sample = 0;
            for row in resample.rows(slice.rows()).iter().map(|&row| row as usize) {
                if !ranges[sample].contains(&row) {
                    sample = ranges.partition_point(|range| range.end <= row);
                }
                buffers[sample].push(samples[sample][row - ranges[sample].start].clone());
            }
            if buffers.iter().any(Vec::is_empty) {
                Err(EMPTY_SAMPLE)
            } else {
                self(buffers).into_value()
            }
        })
    }
}

impl<T: Clone + Send + Sync, O: Outcome, F> Statistic<ArrayView2<'_, T>> for F
where
    F: Fn(ArrayView2<'_, T>) -> O + Sync,
{
    type Value = O::Value;

    fn prepare(
        &self,
        matrix: ArrayView2<'_, T>,
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = O::Value>> {
        let row_major: CowArray<'_, T, _> = match matrix.is_standard_layout() {
            true => matrix.into(),
            false => matrix.as_standard_layout().into_owned().into(),
        };
        prepare_row_closure(slice, move |resample, copy: &mut Vec<T>| {
            let elements = row_major.as_slice().expect("the layout is standard");
            let (rows, column_count) = (resample.rows(slice.rows()), matrix.ncols());
            copy.clear();
            for &row in rows {
                copy.extend_from_slice(&elements[row as usize * column_count..][..column_count]);
            }
            let drawn = ArrayView2::from_shape((rows.len(), column_count), copy)
                .expect("the buffer holds complete rows");
            if rows.is_empty() { Err(EMPTY_SAMPLE) } else { self(drawn).into_value() }
        })
    }
}

impl<O: Outcome, F: Fn(&Sample) -> O + Sync> Statistic<RowCount> for CountClosure<F> {
    type Value = O::Value;

    fn prepare(
        &self,
        _: RowCount,
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = O::Value>> {
        prepare_row_closure(slice, |resample, (): &mut ()| {
            let counts = resample.row_weights().map(|count| count as u32).collect();
            self.0(&Sample::from_counts(counts)).into_value()
        })
    }
}

impl<O: Outcome, F: Fn(&[f64]) -> O + Sync> Statistic<RowCount> for WeightClosure<F> {
    type Value = O::Value;

    fn prepare(
        &self,
        _: RowCount,
        _: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = O::Value>> {
        let evaluate = |resample: &mut Resample<'_>, weights: &mut Vec<f64>| {
            weights.clear();
            weights.extend(resample.row_weights().map(f64::from));
            self.0(weights).into_value()
        };
        Ok(ClosureStatistic(evaluate, PhantomData))
    }
}
