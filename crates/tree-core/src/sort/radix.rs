//! LSD radix sort.

use simd::prefetch;

use crate::memory::huge_pages;

/// Sorts entries whose high halves are below `2^key_bits`, and whose low halves already ascend.
pub fn radix_sort(entries: &mut Vec<u64>, scratch: &mut Vec<u64>, key_bits: u32) {
    const MAX_DIGIT_BITS: u32 = 11;
    const CHUNK: usize = 4;
    const MIN_ENTRIES: usize = 256;
    if entries.len() < MIN_ENTRIES {
        return entries.sort_unstable();
    }
    // Clearing and summing the counters should cost no more than moving the entries.
    let pass_count = key_bits.div_ceil(MAX_DIGIT_BITS.min(entries.len().ilog2()));
    let digit_bits = key_bits.div_ceil(pass_count.max(1));
    let get_digit =
        |entry: u64, pass| (entry >> (32 + pass * digit_bits)) as usize & ((1 << digit_bits) - 1);
    let mut counters = [[0_u32; 1 << MAX_DIGIT_BITS]; 2];
    let [mut starts, mut next_counts] =
        counters.each_mut().map(|counters| &mut counters[..1 << digit_bits]);
    entries.iter().for_each(|&entry| starts[get_digit(entry, 0)] += 1);
    huge_pages::resize(scratch, entries.len());

    for pass in 0..pass_count {
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        next_counts.fill(0);
        let (next_pass, sorted) = ((pass + 1) % pass_count, &mut scratch[..]);
        // A chunk's destinations are computed before any entry moves. Otherwise, where digits repeat,
        // each counter load waits for the address of the previous store.
        let mut scatter_chunk = |chunk: &[u64]| {
            let mut destinations = [0; CHUNK];
            for (destination, &entry) in destinations.iter_mut().zip(chunk) {
                let start = &mut starts[get_digit(entry, pass)];
                (*destination, *start) = (*start as usize, *start + 1);
                next_counts[get_digit(entry, next_pass)] += 1;
            }
            for (&destination, &entry) in destinations.iter().zip(chunk) {
                sorted[destination] = entry;
                prefetch(sorted.as_ptr().wrapping_add(destination + 8));
            }
        };
        let (chunks, remainder) = entries.as_chunks::<CHUNK>();
        chunks.iter().for_each(|&chunk| scatter_chunk(&chunk));
        scatter_chunk(remainder);
        std::mem::swap(entries, scratch);
        std::mem::swap(&mut starts, &mut next_counts);
    }
}
