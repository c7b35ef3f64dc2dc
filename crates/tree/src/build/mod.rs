//! Grows a tree from splits: [depth first](depth_first), with large subtrees in [parallel] and
//! [small nodes](small_nodes) in batches, or [best first](best_first). [`grower`] is the entry point.

mod best_first;
pub mod compaction;
mod depth_first;
pub mod grower;
pub mod node_splitter;
mod node_writer;
mod parallel;
mod pending_node;
pub mod small_nodes;
