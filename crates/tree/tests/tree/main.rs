//! Tests of the public API.

mod edge_cases;
mod fixtures;
mod params;
