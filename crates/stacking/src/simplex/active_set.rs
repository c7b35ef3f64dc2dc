//! The point of least norm in the convex hull of the members' residuals.
//!
//! Let `C` hold the cosines between the residuals, and let member `j`'s constraint coefficient `mⱼ`
//! be the norm of the shortest residual over the norm of its own. Then the `u ≥ 0` that minimizes
//!
//! ```text
//! uᵀCu + (mᵀu - 1)²
//! ```
//!
//! gives the best weights as `wⱼ = mⱼuⱼ / mᵀu`: along any ray, the minimum of this objective
//! increases with the loss of the ray's weights. So the equality constraint is eliminated, no entry
//! of the Hessian `C + mmᵀ` exceeds 2, and the Lawson-Hanson active-set method applies:
//!
//! ```text
//! while members outside the passive set would lower the objective:
//!     add those with the most negative gradient
//!     until the minimum over the passive set has only positive coefficients:
//!         step toward it until a coefficient reaches 0, and remove that member
//! ```
//!
//! Each iteration ends on a better passive set than all before it, so none recurs.

use learner::ndarray::{Array1, ArrayView1, ArrayView2};

use crate::simplex::cholesky::{ENTERING_BLOCK_LEN, EnteringBlock, UpdatableCholesky};

/// Gradients below this fraction of the sum of the coefficients are rounding error.
const GRADIENT_TOLERANCE: f64 = 16.0 * f64::EPSILON;

/// A member within this squared distance of the passive set's span must enter alone.
const MIN_SQUARED_DISTANCE: f64 = 1e-6;

/// The coefficient of every member. `constraint[best]` is 1.
pub(super) fn solve_active_set<'a>(
    cosines: ArrayView2<'a, f64>,
    constraint: ArrayView1<'a, f64>,
    best: usize,
) -> Array1<f64> {
    let mut passive_set = PassiveSet {
        cosines,
        constraint,
        members: Vec::new(),
        factor: UpdatableCholesky::default(),
    };
    let mut entering = vec![best];
    let (mut best_gain, mut coefficients) = (0.0, Array1::zeros(constraint.len()));
    // A gain can be lost to rounding, so a bounded number of iterations without one is allowed.
    let mut stalled_iterations = 0;
    while !entering.is_empty() && stalled_iterations <= constraint.len() {
        for entering_block in entering.chunks(ENTERING_BLOCK_LEN) {
            passive_set.add_variables(entering_block, entering[0]);
        }
        passive_set.solve_subproblem();
        // At the minimum over a passive set, the objective is 1 less this.
        let gain = passive_set.compute_constraint_value();
        stalled_iterations = if gain > best_gain { 0 } else { stalled_iterations + 1 };
        if gain.is_finite() && gain >= best_gain * (1.0 - GRADIENT_TOLERANCE) {
            best_gain = gain.max(best_gain);
            coefficients = passive_set.to_dense_coefficients();
        }
        entering = passive_set.select_entering();
    }
    coefficients
}

struct PassiveSet<'a> {
    cosines: ArrayView2<'a, f64>,
    constraint: ArrayView1<'a, f64>,
    /// Each member of the passive set, with its coefficient.
    members: Vec<(usize, f64)>,
    /// The factor of the Hessian among those members.
    factor: UpdatableCholesky,
}

impl PassiveSet<'_> {
    fn to_dense_coefficients(&self) -> Array1<f64> {
        let mut coefficients = Array1::zeros(self.constraint.len());
        self.members.iter().for_each(|&(member, coefficient)| coefficients[member] = coefficient);
        coefficients
    }

    fn compute_constraint_value(&self) -> f64 {
        self.members
            .iter()
            .map(|&(member, coefficient)| coefficient * self.constraint[member])
            .sum()
    }

    /// The gradient, with 0 for the passive set. It reads the passive or the inactive rows,
    /// whichever are fewer.
    fn compute_gradient(&self) -> Array1<f64> {
        let mut gradient = &self.constraint * (self.compute_constraint_value() - 1.0);
        if 2 * self.members.len() < gradient.len() {
            for &(member, coefficient) in &self.members {
                gradient.scaled_add(coefficient, &self.cosines.row(member));
            }
        } else {
            let coefficients = self.to_dense_coefficients();
            for inactive in (0..coefficients.len()).filter(|&member| coefficients[member] == 0.0) {
                gradient[inactive] += self.cosines.row(inactive).dot(&coefficients);
            }
        }
        self.members.iter().for_each(|&(member, _)| gradient[member] = 0.0);
        gradient
    }

    /// The inactive members with the most negative gradients. Finding them costs more than adding
    /// one, so a large passive set takes several at a time.
    fn select_entering(&self) -> Vec<usize> {
        let gradient = self.compute_gradient();
        let tolerance = GRADIENT_TOLERANCE
            * self.members.iter().map(|&(_, coefficient)| coefficient).sum::<f64>();
        let mut candidates: Vec<usize> =
            (0..gradient.len()).filter(|&j| gradient[j] < -tolerance).collect();
        let by_gradient =
            |&a: &usize, &b: &usize| gradient[a].total_cmp(&gradient[b]).then(a.cmp(&b));
        let count = 1 + self.members.len() * 2 / 3;
        if count < candidates.len() {
            candidates.select_nth_unstable_by(count, by_gradient);
            candidates.truncate(count);
        }
        candidates.sort_unstable_by(by_gradient);
        candidates
    }

    /// `steepest` always enters, and the others only if they are not nearly linearly dependent.
    fn add_variables(&mut self, entering_block: &[usize], steepest: usize) {
        let Self { cosines, constraint, members, factor } = self;
        let lanes: [usize; ENTERING_BLOCK_LEN] =
            std::array::from_fn(|lane| entering_block[lane % entering_block.len()]);
        let lane_constraints = lanes.map(|member| constraint[member]);
        let mut rows = Vec::with_capacity(members.len() + ENTERING_BLOCK_LEN);
        for (lane, &member) in entering_block.iter().enumerate() {
            for &(other, _) in &members[rows.len()..] {
                let (cosines, constraint_value) = (cosines.row(other), constraint[other]);
                let hessian =
                    |lane: usize| cosines[lanes[lane]] + constraint_value * lane_constraints[lane];
                factor.extend_rows(&mut rows, EnteringBlock(std::array::from_fn(hessian)));
            }
            let diagonal = cosines[[member, member]] + constraint[member] * constraint[member];
            if factor.push(
                &rows,
                lane,
                diagonal,
                if member == steepest { f64::MIN } else { MIN_SQUARED_DISTANCE },
            ) {
                members.push((member, 0.0));
            }
        }
    }

    /// Moves to the minimum over the passive set, removing the members that block the step.
    fn solve_subproblem(&mut self) {
        loop {
            let constraint = self.members.iter().map(|&(member, _)| self.constraint[member]);
            let solution = self.factor.solve(constraint.collect());
            let find_blocking_step =
                |(index, (&(_, coefficient), &target)): (usize, (&(usize, f64), &f64))| {
                    (target <= 0.0).then(|| {
                        (index, coefficient / (coefficient - target).max(f64::MIN_POSITIVE))
                    })
                };
            let blocking_steps =
                self.members.iter().zip(&solution).enumerate().filter_map(find_blocking_step);
            // In a tie the newest member leaves, which changes the fewest rows of the factor.
            let first = blocking_steps.rev().min_by(|a, b| a.1.total_cmp(&b.1));
            let step = first.map_or(1.0, |(_, step)| step);
            for ((_, coefficient), target) in self.members.iter_mut().zip(solution) {
                *coefficient = ((1.0 - step) * *coefficient + step * target).max(0.0);
            }
            let Some((index, _)) = first else { return };
            self.members.remove(index);
            self.factor.remove(index);
        }
    }
}
