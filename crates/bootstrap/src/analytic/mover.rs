//! The method of variance estimates recovery (Zou and Donner, 2008): an interval for a difference
//! or a ratio from the intervals of two independent estimates.

use crate::analytic::side::Side;

/// How the statistics of two samples are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Contrast {
    Difference,
    RelativeChange,
}

/// An estimate, with its distances to its lower and upper bounds. A distance can be infinite.
#[derive(Clone, Copy)]
pub struct Margins {
    pub estimate: f64,
    pub below: f64,
    pub above: f64,
}

impl Margins {
    /// The margins of the estimate divided by `divisor`, which can be negative.
    fn divide(self, divisor: f64) -> Self {
        let (below, above) = (self.below / divisor.abs(), self.above / divisor.abs());
        let (below, above) = if divisor < 0.0 { (above, below) } else { (below, above) };
        Self { estimate: self.estimate / divisor, below, above }
    }
}

impl Contrast {
    pub fn apply(self, first: f64, second: f64) -> f64 {
        match self {
            Self::Difference => first - second,
            Self::RelativeChange => (first - second) / second.abs(),
        }
    }

    pub fn compute_bound(self, side: Side, first: Margins, second: Margins) -> f64 {
        // An upper bound is the negated lower bound of the contrast of the negated estimates.
        let (first, second) = (first.divide(-side.sign()), second.divide(-side.sign()));
        let lower_bound = match self {
            Self::Difference => first.estimate - second.estimate - first.below.hypot(second.above),
            Self::RelativeChange => {
                let numerator = first.divide(second.estimate.abs());
                bound_ratio_below(numerator, second.divide(second.estimate))
                    - second.estimate.signum()
            }
        };
        -side.sign() * lower_bound
    }
}

/// The ratio `r` at which the lower bound of `numerator - r * denominator` is 0, for a denominator
/// whose estimate is 1.
fn bound_ratio_below(numerator: Margins, denominator: Margins) -> f64 {
    let Margins { estimate, below, .. } = numerator;
    let product = (estimate - below) * (estimate + below);
    let root = |margin: f64| (below * below + margin * margin * product).sqrt();
    if denominator.below > 1.0 || below.is_infinite() {
        f64::NEG_INFINITY
    } else if estimate > below {
        product / (estimate + root(denominator.above))
    } else if estimate == below {
        0.0
    } else if denominator.below == 1.0 {
        f64::NEG_INFINITY
    } else {
        (estimate - root(denominator.below)) / (1.0 - denominator.below * denominator.below)
    }
}
