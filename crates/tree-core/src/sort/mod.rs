//! Sorting of integer keys: vectorized networks for short inputs, and a radix sort for long ones.

mod key_sorter;
mod network;
mod radix;

pub use self::key_sorter::{KeySorter, SortedKeys};
pub use self::network::{BATCH_LANES, LaneRow, network_sort, sort_lanewise};
pub use self::radix::radix_sort;
