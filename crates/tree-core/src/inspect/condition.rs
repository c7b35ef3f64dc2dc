//! One step of a decision path.

use std::fmt;

use learner::Column;

use crate::structure::rule::SplitRule;
use crate::tree::Tree;

/// The condition for taking one side of a split. It prints as `mass <= 3750 or missing`, or as
/// `island in {Biscoe, Dream}`. A precision, as in `{:.5}`, limits the number of categories listed.
#[derive(Debug, Clone, PartialEq)]
pub struct Condition<'a> {
    column: &'a Column,
    rule: SplitRule,
    is_left: bool,
}

impl<'a> Condition<'a> {
    /// The condition on the edge from node `parent` to its child `child`.
    pub(crate) fn from_edge(tree: &'a Tree, parent: usize, child: usize) -> Self {
        let rule = tree.structure().split_rule(parent).expect("a parent is an internal node");
        let is_left = child == tree.structure().nodes[parent].left_child();
        Self { column: &tree.schema().columns()[rule.column()], rule, is_left }
    }

    /// The tested column.
    pub fn column(&self) -> &'a Column {
        self.column
    }

    /// The threshold, unless the column is categorical. A value equal to it goes left.
    pub fn threshold(&self) -> Option<f64> {
        if let SplitRule::Threshold { threshold, .. } = self.rule { Some(threshold) } else { None }
    }

    /// Whether a row with `value` in the tested column satisfies the condition.
    pub fn contains(&self, value: f64) -> bool {
        self.rule.goes_left(value) == self.is_left
    }
}

impl fmt::Display for Condition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (column, name) = (self.column, QuotedName(&self.column.name));
        let includes_missing = self.contains(f64::NAN);
        match self.rule {
            SplitRule::Threshold { threshold: f64::INFINITY, .. }
                if includes_missing != self.is_left =>
            {
                write!(f, "{name} is {}missing", if self.is_left { "not " } else { "" })
            }
            SplitRule::Threshold { threshold, .. } => {
                let operator = if self.is_left { "<=" } else { ">" };
                let suffix = if includes_missing { " or missing" } else { "" };
                write!(f, "{name} {operator} {}{suffix}", column.format_value(threshold))
            }
            SplitRule::Categorical { ref categories, .. } => {
                let (shown, hidden) =
                    categories.split_at(categories.len().min(f.precision().unwrap_or(usize::MAX)));
                let format_category =
                    |&category: &u32| QuotedName(&column.format_value(category.into())).to_string();
                let mut list = Vec::from_iter(shown.iter().map(format_category));
                list.extend((!hidden.is_empty()).then(|| format!("and {} more", hidden.len())));
                let operator = if includes_missing { "not in" } else { "in" };
                write!(f, "{name} {operator} {{{}}}", list.join(", "))
            }
        }
    }
}

/// Prints a name from the data quoted and escaped, unless it has only letters, digits, `_` and `.`.
pub struct QuotedName<'a>(pub &'a str);

impl fmt::Display for QuotedName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_identifier =
            self.0.chars().all(|char| char.is_alphanumeric() || "_.".contains(char));
        if is_identifier && !self.0.is_empty() {
            f.write_str(self.0)
        } else {
            write!(f, "{:?}", self.0)
        }
    }
}
