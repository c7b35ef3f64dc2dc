//! What a stack records about each member.

use std::time::Duration;

use learner::{HeldOutKind, Influence};
use serde::{Deserialize, Serialize};

use crate::weighting::Loss;

/// The weight and the held-out loss of one member of a stack.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// Unique within the stack.
    pub name: String,
    /// Its weight in the blend. At 0 its model is neither stored nor evaluated.
    pub weight: f64,
    /// How its held-out scores were made.
    pub kind: HeldOutKind,
    /// How the targets influenced those scores, if at all.
    pub influence: Option<Influence>,
    /// On the rows that all members have scored, if they are of two or more groups and the loss is
    /// finite.
    pub loss: Option<Loss>,
}

impl Member {
    /// The kind and the influence as text.
    pub fn label(&self) -> String {
        self.kind.label(self.influence)
    }
}

/// The time that a member took.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// To prepare it and fit all rows. Shared work counts for the first member that needs it.
    pub fit: Duration,
    /// To get its held-out scores.
    pub held_out: Duration,
}

impl Timing {
    /// The sum of both durations.
    pub fn total(self) -> Duration {
        self.fit + self.held_out
    }
}
