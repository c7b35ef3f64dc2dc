//! A loop that one thread runs in order, while idle threads steal iterations from its end.
//!
//! Row blocks are large, so without it a thread that runs out of blocks could wait long for the others.
//!
//! It runs in a batch prediction on several threads. Without it, two threads take up to 20% longer
//! (diamonds, Satellite), and 5% in the median of five tables.

use std::ops::Range;
use std::sync::Mutex;

struct OrderedWorkQueue<T, F> {
    unclaimed: Mutex<Range<usize>>,
    precomputed: Mutex<Vec<(usize, T)>>,
    precompute: F,
}

/// Calls `consume` for each index in order, with the result of `precompute` if an idle thread stole it.
pub fn run_in_order<T: Send>(
    indices: Range<usize>,
    precompute: impl Fn(usize) -> T + Sync,
    mut consume: impl FnMut(usize, Option<T>),
) {
    // A caller outside the pool works instead of one of its threads, which must stay idle.
    if rayon::current_thread_index().is_none()
        || rayon::current_num_threads().min(indices.len()) < 2
    {
        return indices.for_each(|index| consume(index, None));
    }
    let queue = OrderedWorkQueue {
        unclaimed: Mutex::new(indices),
        precomputed: Mutex::default(),
        precompute,
    };
    rayon::in_place_scope(|scope| {
        scope.spawn(|scope| queue.steal_work(scope));
        std::iter::from_fn(|| queue.claim_index(Range::next))
            .for_each(|index| consume(index, None));
    });
    let mut precomputed = queue.precomputed.into_inner().expect("the mutex is not poisoned");
    precomputed.sort_unstable_by_key(|&(index, _)| index);
    precomputed.into_iter().for_each(|(index, result)| consume(index, Some(result)));
}

impl<T: Send, F: Fn(usize) -> T + Sync> OrderedWorkQueue<T, F> {
    fn claim_index(&self, pop: fn(&mut Range<usize>) -> Option<usize>) -> Option<usize> {
        pop(&mut self.unclaimed.lock().expect("the mutex is not poisoned"))
    }

    fn steal_work<'s>(&'s self, scope: &rayon::Scope<'s>) {
        for (stolen_count, index) in
            std::iter::from_fn(|| self.claim_index(Range::next_back)).enumerate()
        {
            if stolen_count == 0 {
                scope.spawn(|scope| self.steal_work(scope));
            }
            let result = (self.precompute)(index);
            self.precomputed.lock().expect("the mutex is not poisoned").push((index, result));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn run_in_order_keeps_order_when_idle_threads_steal() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().expect("the pool starts");
        let consumed = pool.install(|| {
            let ((sender, receiver), mut consumed) = (mpsc::channel(), Vec::new());
            let precompute =
                |index| sender.send(()).map(|()| index * index).expect("the receiver is alive");
            run_in_order(3..40, precompute, |index, square| {
                // The first iteration blocks until five others have been stolen.
                if index == 3 && square.is_none() {
                    receiver.iter().take(5).for_each(drop);
                }
                consumed.push((index, square));
            });
            consumed
        });
        assert!(consumed.iter().map(|&(index, _)| index).eq(3..40));
        assert!(
            consumed
                .iter()
                .all(|&(index, square)| square.is_none_or(|square| square == index * index))
        );
        assert!(consumed[32..].iter().all(|(_, square)| square.is_some()));
    }
}
