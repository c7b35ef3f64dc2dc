//! Exact leave-one-out (LOO) predictions, without a tree for each row.
//!
//! Row `i` needs only its own path in the tree that is grown without it. A node on that path is a set of
//! rows minus `i`, and most left-out rows share the same set.
//!
//! ```text
//! visit(rows, left_out_rows):
//!     find each left-out row's best split of the other rows, all from one scan of the columns
//!     where rounding makes that ambiguous, refit the node with the regular search
//!     group the left-out rows by the child that they reach, and visit each child once
//! ```

mod best_split;
mod candidate_filter;
mod categorical;
mod numeric;
mod refit;
mod search;
mod state;
mod statistics;

use std::sync::{Arc, Mutex};

use learner::{HeldOut, HeldOutKind, Result, Sample, Seed};
use simd::{dispatch, set_bits};
use tree_core::SplitRule;
use tree_core::memory::BufferPool;

use self::refit::PathRefitter;
use self::search::LooSplitSearch;
use self::state::{LooContext, LooDecision, LooNode, LooPredictions};
use crate::context::TrainContext;
use crate::partition::SampledRow;
use crate::seeds::derive_child_seed;

/// With fewer left-out rows or fewer rows, a refit for each costs less than the joint search.
const MIN_SEARCH_LEFT_OUT_ROWS: usize = 5;
const MIN_SEARCH_ROWS: usize = 12;

/// The children of a smaller node do not repay parallel tasks.
const MIN_PARALLEL_PARENT_ROWS: usize = 256;

/// A child that has not been visited. A large node can have a hundred, so each stores its rows as a bitset.
struct PendingChild {
    parent: Arc<LooNode>,
    is_left: bool,
    row_mask: Vec<u64>,
    /// As local rows of the parent.
    left_out_rows: Vec<u32>,
}

/// Distributes the subtrees of one computation over threads, and collects their predictions.
struct LooScheduler<'a> {
    loo: LooContext<'a>,
    held_out: Mutex<HeldOut>,
    workers: BufferPool<LooWorker>,
}

/// The buffers of one thread.
struct LooWorker {
    search: LooSplitSearch,
    refitter: PathRefitter,
    decisions: Vec<(u32, LooDecision)>,
    pending: Vec<PendingChild>,
    /// The distinct rules found in the current node, each with `is_left` and an index into `pending`.
    routes: Vec<(SplitRule, bool, usize)>,
    predictions: LooPredictions,
}

/// Predicts each row of `sample` by the tree that `seed` grows on the other rows.
pub fn predict_leave_one_out(
    context: &TrainContext,
    sample: &Sample,
    seed: Seed,
) -> Result<HeldOut> {
    let rows = context.collect_sampled_rows(sample)?;
    let total_weight = context.data.weighted_rows(sample).map(|(_, weight)| weight).sum();
    let scheduler = LooScheduler {
        loo: LooContext { context, total_weight },
        held_out: Mutex::new(HeldOut::new(HeldOutKind::LeaveOneOut, &context.data)),
        workers: BufferPool::default(),
    };
    if rows.len() > 1 {
        let root =
            LooNode { left_out_rows: (0..rows.len() as u32).collect(), rows, depth: 0, seed };
        rayon::in_place_scope(|scope| scheduler.process_subtree(scope, root));
    }
    Ok(scheduler.held_out.into_inner().expect("the mutex is not poisoned"))
}

impl LooScheduler<'_> {
    fn process_subtree<'s>(&'s self, scope: &rayon::Scope<'s>, root: LooNode) {
        let mut worker = self.workers.take().unwrap_or_else(|| LooWorker::new(self.loo.context));
        worker.visit_node(self.loo, root);
        while let Some(child) = worker.pending.pop() {
            if child.parent.rows.len() >= MIN_PARALLEL_PARENT_ROWS {
                scope.spawn(move |scope| self.process_subtree(scope, child.into_node()));
            } else {
                worker.visit_node(self.loo, child.into_node());
            }
        }
        worker
            .predictions
            .drain_into(&mut self.held_out.lock().expect("the mutex is not poisoned"));
        self.workers.put(worker);
    }
}

impl LooWorker {
    fn new(context: &TrainContext) -> Self {
        Self {
            search: LooSplitSearch::default(),
            refitter: PathRefitter::new(context),
            decisions: Vec::new(),
            pending: Vec::new(),
            routes: Vec::new(),
            predictions: LooPredictions::new(context.data.schema().outputs()),
        }
    }

    fn visit_node(&mut self, loo: LooContext<'_>, node: LooNode) {
        if let [left_out_row] = node.left_out_rows[..] {
            self.refitter.refit_path(loo, &node, left_out_row, usize::MAX, &mut self.predictions);
            return;
        }
        let (node, first_child) = (Arc::new(node), self.pending.len());
        let mut decisions = std::mem::take(&mut self.decisions);
        if node.left_out_rows.len() >= MIN_SEARCH_LEFT_OUT_ROWS
            && node.rows.len() >= MIN_SEARCH_ROWS
        {
            dispatch!(loo.context.simd_level, simd => self.search.find_splits(simd, loo, &node, &mut decisions));
        } else {
            decisions.extend(node.left_out_rows.iter().map(|&row| (row, LooDecision::Ambiguous)));
        }
        self.routes.clear();
        for (left_out_row, decision) in decisions.drain(..) {
            let rule = match decision {
                LooDecision::Split(rule) => Some(rule),
                LooDecision::Ambiguous => {
                    self.refitter.refit_path(loo, &node, left_out_row, 1, &mut self.predictions)
                }
                LooDecision::Leaf => {
                    let scores = self.predictions.add_row(node.rows[left_out_row as usize].0);
                    self.search.sums.write_leaf_scores(left_out_row as usize, scores);
                    None
                }
            };
            if let Some(rule) = rule {
                self.route_left_out_row(loo.context, &node, first_child, left_out_row, rule);
            }
        }
        self.decisions = decisions;
    }

    /// Adds a left-out row to the child that `rule` sends it to. The node's children start at `first_child`.
    fn route_left_out_row(
        &mut self,
        context: &TrainContext,
        node: &Arc<LooNode>,
        first_child: usize,
        left_out_row: u32,
        rule: SplitRule,
    ) {
        let values = context.data.column(rule.column());
        let goes_left = |&(row, _): &SampledRow| rule.goes_left(values[row as usize]);
        let is_left = goes_left(&node.rows[left_out_row as usize]);
        if let Some(&(.., child)) =
            self.routes.iter().find(|route| route.1 == is_left && route.0 == rule)
        {
            return self.pending[child].left_out_rows.push(left_out_row);
        }
        let pack_word = |rows: &[SampledRow]| {
            rows.iter().rev().fold(0, |bits, row| bits << 1 | u64::from(goes_left(row) == is_left))
        };
        let row_mask: Vec<u64> = node.rows.chunks(64).map(pack_word).collect();
        let is_same_child =
            |child: &PendingChild| child.is_left == is_left && child.row_mask == row_mask;
        let siblings = &self.pending[first_child..];
        let child = first_child + siblings.iter().position(is_same_child).unwrap_or(siblings.len());
        if child == self.pending.len() {
            self.pending.push(PendingChild {
                parent: node.clone(),
                is_left,
                row_mask,
                left_out_rows: Vec::new(),
            });
        }
        self.pending[child].left_out_rows.push(left_out_row);
        self.routes.push((rule, is_left, child));
    }
}

impl PendingChild {
    fn into_node(self) -> LooNode {
        let Self { parent, is_left, row_mask, mut left_out_rows } = self;
        let row_count = row_mask.iter().map(|bits| bits.count_ones() as usize).sum();
        let (mut rows, mut renumbered_count) = (Vec::with_capacity(row_count), 0);
        left_out_rows.sort_unstable();
        for (word_index, bits) in row_mask.into_iter().enumerate() {
            for parent_row in set_bits(bits).map(|bit| 64 * word_index + bit) {
                if left_out_rows.get(renumbered_count) == Some(&(parent_row as u32)) {
                    left_out_rows[renumbered_count] = rows.len() as u32;
                    renumbered_count += 1;
                }
                rows.push(parent.rows[parent_row]);
            }
        }
        LooNode {
            rows,
            left_out_rows,
            depth: parent.depth + 1,
            seed: derive_child_seed(parent.seed, (!is_left).into()),
        }
    }
}
