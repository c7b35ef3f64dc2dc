//! Property tests of the fast paths against brute-force reference implementations.

mod brute_force;
mod fast_paths;
mod inspection;
mod leave_one_out;
mod predict;
mod pruning;
mod splits;
mod test_case;
