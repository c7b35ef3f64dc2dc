//! The names of a column's categories or of a target's classes.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::schema::text;

/// From this magnitude on, `f64` merges consecutive integers.
const MIN_INEXACT_INTEGER: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Distinct names, each coded by its index: a column's categories, or a target's classes.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Levels {
    names: Vec<Arc<str>>,
    #[serde(skip)]
    codes: OnceLock<HashMap<Arc<str>, usize>>,
    #[serde(skip)]
    spellings: OnceLock<Box<SpellingIndex>>,
}

/// Lookup tables for names that differ from the stored spelling.
#[derive(Debug, Clone)]
struct SpellingIndex {
    normalized_codes: HashMap<String, usize>,
    /// `None` where several names are the same number, as `1` and `01` are.
    decimal_codes: HashMap<String, Option<usize>>,
    /// The codes of false and true.
    boolean_codes: [Option<usize>; 2],
}

impl Levels {
    /// Codes the names in the order given. They must be distinct.
    pub fn new(names: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        Self::distinct("categories", names)
    }

    /// Like [`new`](Self::new), with an error that calls the names `what`.
    pub fn distinct(
        what: &'static str,
        names: impl IntoIterator<Item = impl ToString>,
    ) -> Result<Self> {
        let names = names.into_iter().map(|name| name.to_string().into()).collect();
        let categories = Self { names, codes: OnceLock::new(), spellings: OnceLock::new() };
        let repeated = (0..categories.len())
            .find(|&code| categories.code(&categories.names[code]) != Some(code));
        match repeated {
            Some(code) => {
                Err(Error::RepeatedName { what, name: categories.names[code].to_string() })
            }
            None => Ok(categories),
        }
    }

    /// The names, in order of their codes.
    pub fn names(&self) -> &[Arc<str>] {
        &self.names
    }

    /// The number of names.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether there is no name.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// The code of exactly this name.
    pub fn code(&self, name: &str) -> Option<usize> {
        let codes = self.codes.get_or_init(|| self.names.iter().cloned().zip(0..).collect());
        codes.get(name).copied()
    }

    /// The code of `name` in any spelling: [normalized](text::normalize_category), as the same number with other
    /// zero padding, or as the same [boolean](text::parse_boolean) if the names are booleans.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.code(name).or_else(|| {
            let index = self.spellings.get_or_init(|| Box::new(SpellingIndex::new(&self.names)));
            let name = text::normalize_category(name);
            (index.normalized_codes.get(&*name).copied())
                .or_else(|| *index.decimal_codes.get(&text::normalize_decimal(&name)?)?)
                .or_else(|| index.boolean_codes[usize::from(text::parse_boolean(&name)?)])
        })
    }

    /// The code of the name that denotes `number`.
    pub(crate) fn find_number(&self, number: f64) -> Option<usize> {
        let mut matches = (0..self.len()).filter(|&code| self.names[code].parse() == Ok(number));
        match (matches.next(), matches.next()) {
            (Some(code), None) => Some(code),
            _ if number.abs() >= MIN_INEXACT_INTEGER => None,
            (first, _) => self.find(&number.to_string()).or(first),
        }
    }

    /// The code of the name that denotes `integer`, compared without rounding.
    pub(crate) fn find_integer(&self, integer: i128) -> Option<usize> {
        match integer as f64 {
            number if number.abs() < MIN_INEXACT_INTEGER => self.find_number(number),
            _ => self.find(&integer.to_string()),
        }
    }

    /// The code that `value` holds. NaN and any number that is not a code give `None`.
    #[inline]
    pub fn index_of_value(&self, value: f64) -> Option<usize> {
        let code = value as u32;
        (f64::from(code) == value && (code as usize) < self.len()).then_some(code as usize)
    }
}

impl PartialEq for Levels {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

impl SpellingIndex {
    fn new(names: &[Arc<str>]) -> Self {
        let mut decimal_codes = HashMap::new();
        for (code, name) in names.iter().enumerate() {
            if let Some(decimal) = text::normalize_decimal(name) {
                decimal_codes
                    .entry(decimal)
                    .and_modify(|known| *known = None)
                    .or_insert(Some(code));
            }
        }
        let normalized_names = names.iter().map(|name| text::normalize_category(name).into_owned());
        let normalized_codes = normalized_names.zip(0..).collect();
        Self { normalized_codes, decimal_codes, boolean_codes: find_boolean_codes(names) }
    }
}

/// The codes of false and true, if the names are booleans. `F` beside `M`, `N` beside `S` and `1`
/// beside `2` are not; `no` and `yes` beside `unknown` are.
fn find_boolean_codes(names: &[Arc<str>]) -> [Option<usize>; 2] {
    let mut codes = [None; 2];
    let mut are_words = true;
    for (code, name) in names.iter().enumerate() {
        if let Some(value) = text::parse_boolean(name) {
            are_words &= name.len() > 1 && !name.contains('.');
            if codes[usize::from(value)].replace(code).is_some() {
                return [None; 2];
            }
        }
    }
    let boolean_count = codes.iter().flatten().count();
    let mut other_names = names.iter().filter(|name| text::parse_boolean(name).is_none());
    let has_other_codes = other_names.any(|name| name.len() == 1 || name.parse::<f64>().is_ok());
    let is_boolean = boolean_count == names.len()
        || (boolean_count == 2 && !has_other_codes && (are_words || names.len() == 3));
    if is_boolean { codes } else { [None; 2] }
}
