//! Interleaved, branchless traversal: of many rows in one tree, or of one row in many trees.
//!
//! The lower nodes of a large forest are rarely in cache. Interleaving independent traversals overlaps
//! their cache misses, where consecutive steps of one traversal would halve the speed.
#![allow(unsafe_code)]

use std::hint::select_unpredictable;

use simd::prefetch;

use super::encoded_rows::{EncodedRows, KeyLayout, TILE_ROWS};
use crate::structure::node::Node;
use crate::structure::storage::TreeStructure;
use crate::tree::Tree;

/// Enough rows to hide a cache miss, and few enough for their keys to stay in the L1 cache.
const WINDOW_ROWS: usize = 128;

/// Steps between two checks for rows that have reached a leaf.
const STEPS_PER_ROUND: usize = 5;

/// Values of the `OUTPUT` parameter: report a leaf by its payload, or by its node index.
pub const PAYLOAD: bool = false;
pub const NODE_INDEX: bool = true;

#[inline(always)]
pub fn select_output<const OUTPUT: bool>(node_index: u32, payload: u64) -> u64 {
    if OUTPUT == NODE_INDEX { node_index.into() } else { payload }
}

/// A row's position in a tree.
#[derive(Clone, Copy)]
struct Cursor {
    first_key: *const u64,
    row: u32,
    node_index: u32,
}

/// Compiles `$body` once for each [`KeyLayout`], with `$layout` as a constant.
macro_rules! specialize_layout {
    ($rows:expr, |$layout:ident| $body:expr) => {
        specialize_layout!($rows, $layout, $body, Dense, Missing, Categorical)
    };
    ($rows:expr, $layout:ident, $body:expr, $($variant:ident),*) => {
        match $rows.layout() {
            $(KeyLayout::$variant => {
                let $layout = KeyLayout::$variant;
                $body
            })*
        }
    };
}
pub(crate) use specialize_layout;

/// Traverses from each `[row, node_index]` of `starts` to a leaf, and writes that to `leaves[row]`.
///
/// # Safety
/// `rows` must be compatible with `tree`. Each start must be a row of its tiles and a node of `tree`.
// Not inlined into SIMD code, where the compiler would turn its loads into slow gathers.
#[inline(never)]
pub unsafe fn traverse_rows<const OUTPUT: bool>(
    tree: &Tree,
    rows: &EncodedRows<'_, TILE_ROWS>,
    starts: &[[u32; 2]],
    leaves: &mut [u64],
) {
    // SAFETY: guaranteed by the caller.
    unsafe {
        specialize_layout!(rows, |layout| traverse_rows_in::<OUTPUT>(
            layout,
            tree.structure(),
            rows,
            starts,
            leaves
        ))
    }
}

/// Traverses one row in each of up to 128 trees that has a bit in `active`. A tree's entry in `states`
/// holds its start node, and receives its leaf's payload.
///
/// # Safety
/// `row` must be compatible with all trees, and each start must be a node of its tree.
#[inline(never)]
pub unsafe fn traverse_trees(
    trees: &[Tree],
    row: &EncodedRows<'_, 1>,
    active: u128,
    states: &mut [u64],
) {
    // SAFETY: guaranteed by the caller.
    unsafe {
        specialize_layout!(row, |layout| traverse_trees_in(layout, trees, row, active, states))
    }
}

/// Takes one row three steps down each tree without checking for leaves, and writes the nodes reached.
///
/// # Safety
/// `row` must be compatible with all trees.
#[inline(never)]
pub unsafe fn traverse_top_levels(trees: &[Tree], row: &EncodedRows<'_, 1>, states: &mut [u64]) {
    specialize_layout!(row, |layout| {
        let step = |tree: &Tree, node_index| {
            let structure = tree.structure();
            // SAFETY: guaranteed by the caller, and each traversal starts at the root.
            unsafe {
                next_node::<1>(
                    layout,
                    structure,
                    structure.nodes.as_ptr(),
                    row.first_key(0),
                    node_index,
                )
            }
        };
        for (state, tree) in states.iter_mut().zip(trees) {
            *state = step(tree, step(tree, 0)).into();
        }
        for (state, tree) in states.iter_mut().zip(trees) {
            *state = step(tree, *state as u32).into();
        }
    })
}

/// ```text
/// until no cursor remains:
///     refill the window with new cursors
///     several times, advance each cursor by one level and prefetch its next node
///     write each cursor's node, and keep the cursor only if that is not a leaf
/// ```
#[inline(always)]
unsafe fn traverse_rows_in<const OUTPUT: bool>(
    layout: KeyLayout,
    structure: &TreeStructure,
    rows: &EncodedRows<'_, TILE_ROWS>,
    starts: &[[u32; 2]],
    leaves: &mut [u64],
) {
    let to_cursor = |&[row, node_index]: &[u32; 2]| Cursor {
        first_key: rows.first_key(row as usize),
        row,
        node_index,
    };
    let (mut cursors, nodes) = (starts.iter().map(to_cursor), structure.nodes.as_ptr());
    let (mut window, mut len) = ([to_cursor(&[0, 0]); WINDOW_ROWS], 0);
    loop {
        for (slot, cursor) in window[len..].iter_mut().zip(&mut cursors) {
            *slot = cursor;
            len += 1;
        }
        if len == 0 {
            return;
        }
        for _ in 0..STEPS_PER_ROUND {
            for cursor in &mut window[..len] {
                // SAFETY: guaranteed by the caller of `traverse_rows`.
                cursor.node_index = unsafe {
                    next_node::<TILE_ROWS>(
                        layout,
                        structure,
                        nodes,
                        cursor.first_key,
                        cursor.node_index,
                    )
                };
                prefetch(nodes.wrapping_add(cursor.node_index as usize));
            }
        }
        let mut kept = 0;
        for index in 0..len.min(WINDOW_ROWS) {
            let cursor = window[index];
            // SAFETY: `next_node` returns a node of the tree.
            let node = unsafe { *nodes.add(cursor.node_index as usize) };
            leaves[cursor.row as usize] =
                select_output::<OUTPUT>(cursor.node_index, node.payload());
            window[kept % WINDOW_ROWS] = cursor;
            kept += usize::from(node.left_child() != cursor.node_index as usize);
        }
        len = kept;
    }
}

/// Each round advances every active tree by one level, and prefetches its next node.
#[inline(always)]
unsafe fn traverse_trees_in(
    layout: KeyLayout,
    trees: &[Tree],
    row: &EncodedRows<'_, 1>,
    active: u128,
    states: &mut [u64],
) {
    let (mut active, first_key) = ([active as u64, (active >> 64) as u64], row.first_key(0));
    assert!(states.len() == trees.len());
    while active != [0; 2] {
        for (word, active) in active.iter_mut().enumerate() {
            let (mut pending, mut finished) = (*active, 0);
            while pending != 0 {
                let (tree_index, remaining) =
                    (64 * word + pending.trailing_zeros() as usize, pending & (pending - 1));
                let (structure, current) =
                    (trees[tree_index].structure(), states[tree_index] as u32);
                let nodes = structure.nodes.as_ptr();
                // SAFETY: guaranteed by the caller of `traverse_trees`. An active tree's state is a node.
                let (next, payload) = unsafe {
                    (
                        next_node::<1>(layout, structure, nodes, first_key, current),
                        (*nodes.add(current as usize)).payload(),
                    )
                };
                prefetch(nodes.wrapping_add(next as usize));
                states[tree_index] = select_unpredictable(next != current, next.into(), payload);
                finished |= select_unpredictable(next != current, 0, pending ^ remaining);
                pending = remaining;
            }
            *active ^= finished;
        }
    }
}

/// The child that a row goes to, or `node_index` itself for a leaf.
///
/// # Safety
/// `structure` must be that of a [`Tree`], `nodes` its node array, and `node_index` in range. `first_key`
/// must be a row's [first key](EncodedRows::first_key), in compatible rows of this `layout` and `LANES`.
#[inline(always)]
pub unsafe fn next_node<const LANES: usize>(
    layout: KeyLayout,
    structure: &TreeStructure,
    nodes: *const Node,
    first_key: *const u64,
    node_index: u32,
) -> u32 {
    // SAFETY: guaranteed by the caller. `check_structure` keeps a tree's children and key slots in range.
    let (node, key) = unsafe {
        let node = *nodes.add(node_index as usize);
        (node, *first_key.add(layout.get_slot(node) * LANES))
    };
    let goes_right = if layout != KeyLayout::Categorical {
        key > node.payload()
    } else if node.has_sparse_set() {
        !structure.sparse_set_sends_left(node, key as u32)
    } else {
        select_unpredictable(node.is_categorical(), key & node.payload() != 0, key > node.payload())
    };
    node.left_child() as u32 + u32::from(goes_right)
}
