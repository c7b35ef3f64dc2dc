//! A tree's rules as text and as a Graphviz graph.

mod graphviz;
mod nodes;
mod text;
