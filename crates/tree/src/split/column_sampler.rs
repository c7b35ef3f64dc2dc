//! Samples a node's columns without replacement.

use learner::Seed;
use tree_core::memory::ensure_len;

use super::split_info::SampledColumn;
use crate::context::TrainContext;
use crate::seeds::derive_column_draw_seed;

/// Columns among the first 128 that are known to have no valid split in a node, and so none below it. They
/// count towards `max_features`, but are not read. That saves up to 14% of a forest's fit (movies).
#[derive(Clone, Copy, Default)]
pub struct ConstantColumns([u64; 2]);

impl ConstantColumns {
    #[inline(always)]
    pub fn contains(&self, column: u32) -> bool {
        self.0.get(column as usize / 64).copied().unwrap_or(0) >> (column % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn insert_if(&mut self, column: u32, is_constant: bool) {
        if let Some(word) = self.0.get_mut(column as usize / 64) {
            *word |= u64::from(is_constant) << (column % 64);
        }
    }
}

/// A partial Fisher-Yates shuffle, which advances only as far as it is read.
#[derive(Default)]
pub struct ColumnSampler {
    columns: Vec<u32>,
    /// The index that each sampled column came from, to undo the shuffle.
    swapped_indices: Vec<u32>,
    sampled_count: usize,
}

impl ColumnSampler {
    /// `columns` must be the same in every call.
    #[inline(always)]
    pub fn reset(&mut self, columns: &[u32]) {
        if self.columns.is_empty() {
            (self.columns, self.swapped_indices) = (columns.to_vec(), vec![0; columns.len()]);
        }
        let shuffled = &mut self.columns[..columns.len()];
        for &index in &self.swapped_indices[..std::mem::take(&mut self.sampled_count)] {
            shuffled[index as usize] = columns[index as usize];
        }
    }

    #[inline(always)]
    pub fn sampled_count(&self) -> usize {
        self.sampled_count
    }

    /// Resets, and returns the non-constant ones of the first `max_features` columns. If there are none, it
    /// returns the next non-constant column.
    #[inline(always)]
    pub fn sample_initial_columns<'a>(
        &mut self,
        context: &TrainContext,
        node_seed: Seed,
        constant: &ConstantColumns,
        buffer: &'a mut Vec<SampledColumn>,
    ) -> &'a [SampledColumn] {
        self.reset(&context.columns);
        let buffer = ensure_len(buffer, context.max_features);
        let mut count = self.sample_columns(node_seed, constant, buffer).len();
        while count == 0 && self.sampled_count < context.columns.len() {
            count = self.sample_columns(node_seed, constant, &mut buffer[..1]).len();
        }
        &buffer[..count]
    }

    /// Samples `buffer.len()` columns, and returns the non-constant ones.
    #[inline(always)]
    pub fn sample_columns<'a>(
        &mut self,
        node_seed: Seed,
        constant: &ConstantColumns,
        buffer: &'a mut [SampledColumn],
    ) -> &'a [SampledColumn] {
        let (draw_indices, mut count) = (self.sampled_count..self.sampled_count + buffer.len(), 0);
        self.sampled_count = draw_indices.end;
        let columns = &mut self.columns[..];
        for (swapped_index, draw_index) in
            self.swapped_indices[draw_indices.clone()].iter_mut().zip(draw_indices)
        {
            buffer[count] = draw_column(columns, swapped_index, node_seed, draw_index);
            count += usize::from(!constant.contains(buffer[count].column));
        }
        &buffer[..count]
    }

    #[inline(always)]
    pub fn sample_column(&mut self, node_seed: Seed) -> SampledColumn {
        let draw_index = self.sampled_count;
        self.sampled_count += 1;
        draw_column(&mut self.columns, &mut self.swapped_indices[draw_index], node_seed, draw_index)
    }
}

#[inline(always)]
fn draw_column(
    columns: &mut [u32],
    swapped_index: &mut u32,
    node_seed: Seed,
    draw_index: usize,
) -> SampledColumn {
    let index = draw_index
        + derive_column_draw_seed(node_seed, draw_index).below(columns.len() - draw_index);
    let displaced = columns[draw_index];
    *swapped_index = index as u32;
    SampledColumn {
        column: std::mem::replace(&mut columns[index], displaced),
        draw_index: draw_index as u32,
    }
}
