//! Parallel loops whose rayon code is compiled once.
//!
//! Every rayon chain instantiates the scheduler again, in each crate that uses it. These functions
//! pass tasks as trait objects instead. Each index is scheduled separately, so a task should take
//! microseconds or more: a block of rows, a column or a member.
//!
//! ```
//! assert_eq!(learner::parallel::map_indices(4, |index| index * index), [0, 1, 4, 9]);
//! ```

use std::cmp::Ordering;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use rayon::prelude::*;

use crate::error::Result;

/// A task that takes the index of a chunk, and the chunk.
type ChunkTask<'a, R> = dyn Fn(usize, &mut [f64]) -> R + Sync + 'a;

/// Runs `task` for each index below `count`.
#[inline(never)]
pub fn for_each_index(count: usize, task: &(dyn Fn(usize) + Sync)) {
    // Without `with_max_len`, one thread could be left with a whole range of long tasks.
    (0..count).into_par_iter().with_max_len(1).for_each(task);
}

/// Runs `task` for each index below `count`, and returns the error of the lowest index that fails.
/// Tasks of higher indices may be skipped.
pub fn try_for_each_index(count: usize, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
    let (first_failed_index, result) = (AtomicUsize::new(usize::MAX), Mutex::new(Ok(())));
    for_each_index(count, &|index| {
        if index < first_failed_index.load(Relaxed)
            && let Err(error) = task(index)
        {
            let mut result = lock(&result);
            if index < first_failed_index.fetch_min(index, Relaxed) {
                *result = Err(error);
            }
        }
    });
    result.into_inner().expect("the lock is not poisoned")
}

/// The results of `map` for each index below `count`, in index order.
pub fn map_indices<R: Send>(count: usize, map: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let slots = ResultSlots::new(count);
    for_each_index(count, &|index| slots.set(index, map(index)));
    slots.into_vec()
}

/// Like [`map_indices`], but fails as [`try_for_each_index`] does.
pub fn try_map_indices<R: Send>(
    count: usize,
    map: impl Fn(usize) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let slots = ResultSlots::new(count);
    try_for_each_index(count, &|index| map(index).map(|result| slots.set(index, result)))?;
    Ok(slots.into_vec())
}

/// The results of `map` for each chunk of `rows`, in order.
pub fn map_chunks<R: Send>(
    rows: &[usize],
    chunk_len: usize,
    map: impl Fn(&[usize]) -> R + Sync,
) -> Vec<R> {
    let chunks = Vec::from_iter(rows.chunks(chunk_len));
    map_indices(chunks.len(), |index| map(chunks[index]))
}

/// Runs `task` with the index and the elements of each chunk of `values`.
pub fn for_each_chunk_mut(values: &mut [f64], chunk_len: usize, task: &ChunkTask<'_, ()>) {
    let chunks = Vec::from_iter(values.chunks_mut(chunk_len).map(Mutex::new));
    for_each_index(chunks.len(), &|index| task(index, &mut lock(&chunks[index])));
}

/// Like [`for_each_chunk_mut`], but fails as [`try_for_each_index`] does.
pub fn try_for_each_chunk_mut(
    values: &mut [f64],
    chunk_len: usize,
    task: &ChunkTask<'_, Result<()>>,
) -> Result<()> {
    let chunks = Vec::from_iter(values.chunks_mut(chunk_len).map(Mutex::new));
    try_for_each_index(chunks.len(), &|index| task(index, &mut lock(&chunks[index])))
}

/// Runs both tasks, potentially in parallel.
#[inline(never)]
pub fn join(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    rayon::join(first, second);
}

/// The indices of `keys` in ascending order of key, then of `break_tie`, then of index.
/// Both zeros are equal.
pub fn argsort(keys: &[f64], break_tie: &(dyn Fn(usize, usize) -> Ordering + Sync)) -> Vec<usize> {
    let mut pairs = Vec::from_iter(keys.iter().map(|key| key + 0.0).enumerate());
    pairs.par_sort_by(|a, b| a.1.total_cmp(&b.1).then_with(|| break_tie(a.0, b.0)));
    pairs.into_iter().map(|(index, _)| index).collect()
}

/// Like [`for_each_chunk_mut`], but the calling thread also runs tasks. Outside the pool, rayon
/// would suspend and wake it, which costs as much as scoring twenty rows.
///
/// With `enters_pool`, all tasks run in the pool, whose idle threads can steal their subtasks.
pub(crate) fn for_each_chunk_mut_with_caller(
    values: &mut [f64],
    chunk_len: usize,
    enters_pool: bool,
    task: &ChunkTask<'_, ()>,
) {
    if enters_pool && rayon::current_num_threads() > 1 {
        return rayon::scope(|_| for_each_chunk_mut_with_caller(values, chunk_len, false, task));
    }
    let chunks = values.chunks_mut(chunk_len).enumerate();
    if chunks.len() <= 1 {
        return chunks.for_each(|(index, chunk)| task(index, chunk));
    }
    let (thread_count, queue) =
        (chunks.len().min(rayon::current_num_threads()), Mutex::new(chunks));
    let drain_queue = || {
        std::iter::from_fn(|| lock(&queue).next()).for_each(|(index, chunk)| task(index, chunk));
    };
    rayon::in_place_scope(|scope| {
        (1..thread_count).for_each(|_| scope.spawn(|_| drain_queue()));
        drain_queue();
    });
}

/// The result of each task. It is generic over the result type only, so call sites share its code.
struct ResultSlots<R>(Mutex<Vec<Option<R>>>);

impl<R> ResultSlots<R> {
    fn new(count: usize) -> Self {
        Self(Mutex::new(std::iter::repeat_with(|| None).take(count).collect()))
    }

    fn set(&self, index: usize, result: R) {
        lock(&self.0)[index] = Some(result);
    }

    fn into_vec(self) -> Vec<R> {
        let slots = self.0.into_inner().expect("the lock is not poisoned");
        slots.into_iter().map(|slot| slot.expect("every task has run")).collect()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("the lock is not poisoned")
}
