//! Cross-validation strategies.

use learner::{CvSplits, Data, Error, Folds, HeldOutKind, Influence, Result, Sample, Seed};

/// Leave-one-out falls back to this many refits where groups or times rule out the shortcuts.
const DEFAULT_REFITS: usize = 10;

/// Each repeat stores its scores, so a mistyped number must fail at once.
const MAX_REPEATS: usize = 1_000;

/// A cross-validation strategy.
///
/// A *shortcut* is a learner's [`held_out`](learner::Trainer::held_out): exact leave-one-out for a
/// tree or a linear model, and out-of-bag scores for a bagged one. Only the first two schemes take
/// it.
///
/// The data take precedence. With [groups](learner::Dataset::with_groups), no scheme splits a group
/// or takes a shortcut that would. With [times](learner::Dataset::with_times), the first three
/// schemes become [`Forward`](Self::Forward), and those that must shuffle are rejected.
///
/// ```
/// use stacking::{Linear, Scheme, cross_validate, laws};
///
/// let data = laws::table(60, None, 1)?;
/// let label = |data, scheme| cross_validate(&Linear::new(), data, scheme, 0).map(|s| s.label());
/// assert_eq!(label(&data, Scheme::Stratified(5))?, "5 folds, stratified by the targets");
/// let pairs = data.clone().with_groups((0..60).map(|row| row / 2))?;
/// assert_eq!(label(&pairs, Scheme::LeaveOneOut)?, "10 folds by group");
/// # Ok::<(), stacking::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scheme {
    /// The shortcut, or else one refit for each row. With groups or times, at most 10 refits.
    #[default]
    LeaveOneOut,
    /// The shortcut, or else this many folds; fewer, if there are fewer rows or groups.
    ShortcutOrFolds(usize),
    /// One refit for each of this many random folds.
    Folds(usize),
    /// Folds with about equal fractions of each class, or of each decile of a regression target.
    Stratified(usize),
    /// Repeated k-fold cross-validation. Losses are means over the repeats.
    Repeated {
        /// The number of folds in one repeat.
        folds: usize,
        /// The number of repeats, at most 1,000.
        repeats: usize,
        /// Whether each repeat is [stratified](Self::Stratified).
        stratified: bool,
    },
    /// One refit for each group, however many there are. Without groups, each row is one.
    LeaveOneGroupOut,
    /// This many periods, each scored by a model of the rows before it. One more period comes
    /// first, and gets no scores. Data without times are taken in the order of their rows.
    Forward(usize),
}

impl Scheme {
    /// Fails if the scheme cannot be applied to these data.
    pub fn check(self, data: &Data) -> Result<()> {
        let invalid_fold_count =
            |allowed: &str| Err(Error::invalid("the number of folds", self.count(data), allowed));
        let (count, is_time_series) = (self.count(data), self.is_time_series(data));
        if is_time_series
            && (self.influence().is_some() || self.repeats() != 1 || count == usize::MAX)
        {
            let allowed = "one that can go forward in time, since the rows have times";
            return Err(Error::invalid("the scheme", format!("{self:?}"), allowed));
        }
        if !(1..=MAX_REPEATS).contains(&self.repeats()) {
            let allowed = format!("from 1 to {MAX_REPEATS}");
            return Err(Error::invalid("the number of repeats", self.repeats(), allowed));
        }
        if count < if is_time_series { 1 } else { 2 } {
            return invalid_fold_count(if is_time_series { "at least 1" } else { "at least 2" });
        }
        let is_exact = !self.allows_shortcut() && self != Self::LeaveOneGroupOut;
        if !is_exact && !is_time_series && data.groups().is_none() {
            return Ok(());
        }
        let sample = data.sample();
        let available_count = match is_time_series {
            true => Folds::time_series(data, &sample, count.saturating_add(1)).count(),
            false => data.count_groups(&sample),
        };
        let unit_name = match (is_time_series, data.groups()) {
            (true, Some(_)) if !data.is_panel() => "distinct start times of groups",
            (true, _) => "distinct times",
            (false, None) => "rows",
            (false, Some(_)) => "groups",
        };
        if available_count < 2 {
            return Err(Error::invalid(
                format!("the number of {unit_name}"),
                available_count,
                "at least 2",
            ));
        }
        if is_exact && count > available_count - usize::from(is_time_series) {
            let bound = if is_time_series { "below" } else { "at most" };
            return invalid_fold_count(&format!(
                "{bound} the number of {unit_name}, which is {available_count}"
            ));
        }
        Ok(())
    }

    /// The number of fits needed to score a learner without a shortcut.
    pub fn refits(self, data: &Data) -> usize {
        self.repeats() * self.make_splits(data, &data.sample(), Seed::new(0)).count()
    }

    pub(crate) fn allows_shortcut(self) -> bool {
        matches!(self, Self::LeaveOneOut | Self::ShortcutOrFolds(_))
    }

    pub(crate) fn repeats(self) -> usize {
        if let Self::Repeated { repeats, .. } = self { repeats } else { 1 }
    }

    pub(crate) fn influence(self) -> Option<Influence> {
        let is_stratified =
            matches!(self, Self::Stratified(_) | Self::Repeated { stratified: true, .. });
        is_stratified.then_some(Influence::Strata)
    }

    /// The splits of one repeat.
    pub(crate) fn make_splits<'a>(
        self,
        data: &'a Data,
        sample: &'a Sample,
        seed: Seed,
    ) -> CvSplits<'a> {
        let (count, is_time_series) = (self.count(data), self.is_time_series(data));
        let folds = match self.influence() {
            _ if is_time_series => Folds::time_series(data, sample, count.saturating_add(1)),
            Some(_) => Folds::stratified(data, sample, count, seed),
            None => Folds::random(data, sample, count, seed),
        };
        CvSplits { data, sample, folds, is_time_series }
    }

    fn is_time_series(self, data: &Data) -> bool {
        matches!(self, Self::Forward(_)) || data.times().is_some()
    }

    /// The maximum number of splits in one repeat.
    fn count(self, data: &Data) -> usize {
        match self {
            Self::LeaveOneOut if data.groups().or(data.times()).is_some() => DEFAULT_REFITS,
            Self::LeaveOneOut | Self::LeaveOneGroupOut => usize::MAX,
            Self::ShortcutOrFolds(count)
            | Self::Folds(count)
            | Self::Stratified(count)
            | Self::Repeated { folds: count, .. }
            | Self::Forward(count) => count,
        }
    }
    /// Describes the held-out scores of `splits`, which this scheme made.
    pub(crate) fn get_held_out_kind(self, splits: &CvSplits<'_>) -> HeldOutKind {
        let (folds, by_group) = (splits.count(), splits.data.groups().is_some());
        let has_one_group_per_fold = matches!(self, Self::LeaveOneOut | Self::LeaveOneGroupOut)
            && splits.data.count_groups(splits.sample) == splits.folds.count();
        match (self, by_group) {
            _ if splits.data.is_panel() => HeldOutKind::ForwardWithinGroups(folds),
            _ if splits.is_time_series => HeldOutKind::Forward(folds),
            (Self::Repeated { repeats: repeats @ 2.., .. }, _) => {
                HeldOutKind::Repeated { folds, repeats, by_group }
            }
            (_, false) if has_one_group_per_fold => HeldOutKind::LeaveOneOut,
            (_, true) if has_one_group_per_fold => HeldOutKind::LeaveOneGroupOut,
            (_, false) => HeldOutKind::Folds(folds),
            (_, true) => HeldOutKind::GroupFolds(folds),
        }
    }
}
