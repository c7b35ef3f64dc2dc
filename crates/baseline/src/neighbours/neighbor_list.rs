//! The top-k list of one query, with ties, and the weight of each neighbour.

/// Squared distances within this relative difference are tied. Otherwise rounding in the
/// standardization would decide between two equidistant neighbours.
const TIE_TOLERANCE: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Neighbor {
    /// Squared.
    pub distance: f64,
    pub point: usize,
    /// The rows at the point.
    pub count: u64,
}

/// The nearest points that hold `neighbor_count` rows, and all that tie with the last.
#[derive(Debug, Clone, Default)]
pub(super) struct NeighborList {
    neighbor_count: u64,
    radius: f64,
    neighbors: Vec<Neighbor>,
    /// The length of the sorted prefix of `neighbors`.
    sorted_len: usize,
}

impl NeighborList {
    pub fn reset(&mut self, neighbor_count: u64) {
        (self.neighbor_count, self.radius, self.sorted_len) = (neighbor_count, f64::INFINITY, 0);
        self.neighbors.clear();
    }

    /// The squared distance beyond which no point can be a neighbour.
    #[inline(always)]
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// A short list is sorted by insertion, and a long one after it has grown by half, which keeps
    /// many neighbours and many ties cheap.
    #[inline]
    pub fn push(&mut self, distance: f64, point: usize, count: u64) {
        const MAX_INSERTION_SORT_LEN: usize = 32;
        if distance > self.radius {
            return;
        }
        let (new, mut index) = (Neighbor { distance, point, count }, self.neighbors.len());
        self.neighbors.push(new);
        if index == self.sorted_len && index < MAX_INSERTION_SORT_LEN {
            while index > 0 && new.key() < self.neighbors[index - 1].key() {
                self.neighbors[index] = self.neighbors[index - 1];
                index -= 1;
            }
            self.neighbors[index] = new;
            self.trim();
        } else if index >= self.sorted_len + self.sorted_len / 2 {
            self.sort_and_trim();
        }
    }

    pub fn sort_and_trim(&mut self) {
        if self.sorted_len < self.neighbors.len() {
            self.neighbors.sort_unstable_by_key(Neighbor::key);
            self.trim();
        }
    }

    /// Nearest first, after [`sort_and_trim`](Self::sort_and_trim).
    pub fn neighbors(&self) -> &[Neighbor] {
        &self.neighbors
    }

    #[inline]
    fn trim(&mut self) {
        self.radius = find_kth_distance(self.neighbors.iter().copied(), self.neighbor_count)
            * (1.0 + TIE_TOLERANCE);
        while self.neighbors.pop_if(|last| last.distance > self.radius).is_some() {}
        self.sorted_len = self.neighbors.len();
    }
}

impl Neighbor {
    /// Distances are not negative, so their bits are in their order.
    #[inline]
    fn key(&self) -> (u64, usize) {
        (self.distance.to_bits(), self.point)
    }
}

/// Each neighbour, with the fraction of its weight that counts. Points tied at the k-th distance
/// share the remaining count equally, so the order of rows has no effect.
pub(super) fn compute_weight_fractions(
    neighbors: impl Iterator<Item = Neighbor> + Clone,
    neighbor_count: u64,
) -> impl Iterator<Item = (Neighbor, f64)> {
    let kth_distance = find_kth_distance(neighbors.clone(), neighbor_count);
    let is_tied =
        move |neighbor: &Neighbor| neighbor.distance >= kth_distance * (1.0 - TIE_TOLERANCE);
    let neighbors = neighbors
        .take_while(move |neighbor| neighbor.distance <= kth_distance * (1.0 + TIE_TOLERANCE));
    let (mut closer_count, mut tied_count) = (0, 0);
    for neighbor in neighbors.clone() {
        *(if is_tied(&neighbor) { &mut tied_count } else { &mut closer_count }) += neighbor.count;
    }
    let fraction = (neighbor_count - closer_count) as f64 / tied_count.max(1) as f64;
    neighbors.map(move |neighbor| (neighbor, if is_tied(&neighbor) { fraction } else { 1.0 }))
}

/// The distance at which the points first hold `neighbor_count` rows, or infinity.
#[inline]
fn find_kth_distance(mut neighbors: impl Iterator<Item = Neighbor>, neighbor_count: u64) -> f64 {
    let mut row_count = 0;
    let last = neighbors.find(|neighbor| {
        row_count += neighbor.count;
        row_count >= neighbor_count
    });
    last.map_or(f64::INFINITY, |last| last.distance)
}
