//! Grows one tree as subtrees that any thread can take, and merges them.

use std::sync::{Arc, Mutex};

use learner::Seed;
use tree_core::memory::BufferPool;
use tree_core::{Subtree, TreeBuilder, merge_subtrees};

use super::compaction::should_compact;
use super::depth_first::DepthFirstBuilder;
use super::pending_node::PendingNode;
use crate::context::TrainContext;
use crate::partition::SampledRow;

pub type BuilderPool = BufferPool<Box<DepthFirstBuilder>>;

struct ParallelBuilder<'a> {
    context: &'a TrainContext,
    builders: &'a BuilderPool,
    min_gain: f64,
    /// The root's subtree, then the others in the order of spawning.
    slots: Mutex<Vec<SubtreeSlot>>,
}

/// A [`Subtree`] that may still be growing.
#[derive(Default)]
struct SubtreeSlot {
    parent: usize,
    parent_leaf: usize,
    nodes: Option<TreeBuilder>,
}

pub fn grow_depth_first(
    context: &TrainContext,
    builders: &BuilderPool,
    rows: impl ExactSizeIterator<Item = SampledRow>,
    seed: Seed,
    min_gain: f64,
) -> TreeBuilder {
    let mut builder = builders.take().unwrap_or_else(|| DepthFirstBuilder::new(context));
    let root = builder.splitter.init_root(rows, 0, seed);
    let parallel = ParallelBuilder {
        context,
        builders,
        min_gain,
        slots: Mutex::new(vec![SubtreeSlot::default()]),
    };
    let grow_and_merge = || {
        rayon::in_place_scope(|scope| parallel.grow_subtree(scope, 0, None, root, builder));
        let slots = parallel.slots.into_inner().expect("the mutex is not poisoned");
        let to_subtree = |SubtreeSlot { parent, parent_leaf, nodes }| Subtree {
            parent,
            parent_leaf,
            builder: nodes.expect("all subtrees have finished"),
        };
        merge_subtrees(slots.into_iter().map(to_subtree).collect())
    };
    // A caller outside the pool would be one thread too many, but entering the pool takes time.
    let may_spawn = root.rows.distinct_count / 2 >= context.thresholds.min_parallel_rows
        || should_compact(context, root);
    if may_spawn { rayon::scope(|_| grow_and_merge()) } else { grow_and_merge() }
}

impl ParallelBuilder<'_> {
    /// The rows in `builder` are those of `compacted`, if there is one.
    fn grow_subtree<'s>(
        &'s self,
        scope: &rayon::Scope<'s>,
        slot: usize,
        compacted: Option<Arc<TrainContext>>,
        root: PendingNode,
        mut builder: Box<DepthFirstBuilder>,
    ) {
        let mut child_slots = Vec::new();
        let mut spawn = |node: PendingNode, rows: Vec<SampledRow>| {
            let mut slots = self.slots.lock().expect("the mutex is not poisoned");
            let (child_slot, compacted) = (slots.len(), compacted.clone());
            slots.push(SubtreeSlot { parent: slot, parent_leaf: node.node_index, nodes: None });
            child_slots.push(child_slot);
            scope.spawn(move |scope| self.grow_spawned(scope, child_slot, compacted, node, rows));
        };
        let nodes = builder.grow_subtree(
            compacted.as_deref().unwrap_or(self.context),
            self.min_gain,
            root,
            &mut spawn,
        );
        let mut slots = self.slots.lock().expect("the mutex is not poisoned");
        slots[slot].nodes = Some(nodes);
        for child_slot in child_slots {
            slots[child_slot].parent_leaf =
                builder.reorderer.new_index(slots[child_slot].parent_leaf);
        }
        drop(slots);
        self.builders.put(builder);
    }

    fn grow_spawned<'s>(
        &'s self,
        scope: &rayon::Scope<'s>,
        slot: usize,
        mut compacted: Option<Arc<TrainContext>>,
        node: PendingNode,
        mut rows: Vec<SampledRow>,
    ) {
        let context = compacted.as_deref().unwrap_or(self.context);
        if should_compact(context, node) {
            let renumber_row =
                |((row, _), new_row): (&mut SampledRow, u32)| std::mem::replace(row, new_row);
            let old_rows: Vec<u32> = rows.iter_mut().zip(0..).map(renumber_row).collect();
            compacted = Some(Arc::new(context.select_rows(&old_rows)));
        }
        let mut builder =
            self.builders.take().unwrap_or_else(|| DepthFirstBuilder::new(self.context));
        let root = builder.splitter.init_root(rows.into_iter(), node.depth, node.seed);
        self.grow_subtree(
            scope,
            slot,
            compacted,
            PendingNode { constant_columns: node.constant_columns, ..root },
            builder,
        );
    }
}
