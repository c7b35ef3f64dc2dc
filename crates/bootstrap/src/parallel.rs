//! A parallel map whose rayon code is compiled once, and not again for each statistic.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

/// Enough chunks to balance the threads, and few enough that claiming one costs nothing.
const CHUNKS_PER_THREAD: usize = 64;

/// The results of `map` for each index below `count`, in order. Each thread reuses one `state`.
pub(crate) fn map_with_state<S, R: Send>(
    count: usize,
    make_state: impl Fn() -> S + Sync,
    map: impl Fn(&mut S, usize) -> R + Sync,
) -> Vec<R> {
    let chunk_len = count.div_ceil(CHUNKS_PER_THREAD * rayon::current_num_threads()).max(1);
    let slots = Vec::from_iter((0..count.div_ceil(chunk_len)).map(|_| Mutex::new(Vec::new())));
    run_workers(count, chunk_len, &|chunks| {
        let mut state = None;
        for chunk in chunks {
            let (state, slot) =
                (state.get_or_insert_with(&make_state), &slots[chunk.start / chunk_len]);
            let results = chunk.map(|index| map(state, index)).collect();
            *slot.lock().expect("the lock is not poisoned") = results;
        }
    });
    let mut results = Vec::with_capacity(count);
    for slot in slots {
        results.append(&mut slot.into_inner().expect("the lock is not poisoned"));
    }
    results
}

type Worker<'a> = dyn Fn(&mut dyn Iterator<Item = Range<usize>>) + Sync + 'a;

/// Runs `worker` on each thread, with an iterator over the chunks that the thread claims.
#[inline(never)]
fn run_workers(count: usize, chunk_len: usize, worker: &Worker<'_>) {
    let next_start = AtomicUsize::new(0);
    let claim_chunk = || {
        let start = next_start.fetch_add(chunk_len, Ordering::Relaxed);
        (start < count).then(|| start..count.min(start + chunk_len))
    };
    let threads = (0..rayon::current_num_threads().min(count)).into_par_iter().with_max_len(1);
    threads.for_each(|_| worker(&mut std::iter::from_fn(claim_chunk)));
}
