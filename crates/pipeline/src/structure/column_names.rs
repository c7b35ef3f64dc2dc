//! What a column's name suggests about its role.

/// Things that are observed repeatedly, and that a model is usually applied to new ones of.
const ENTITIES: &[&str] = &[
    "account",
    "animal",
    "author",
    "borrower",
    "case",
    "chick",
    "child",
    "client",
    "cluster",
    "company",
    "customer",
    "device",
    "donor",
    "driver",
    "email",
    "employee",
    "family",
    "firm",
    "household",
    "individual",
    "machine",
    "member",
    "mouse",
    "name",
    "participant",
    "patient",
    "person",
    "player",
    "pupil",
    "rat",
    "respondent",
    "session",
    "speaker",
    "student",
    "subj",
    "subject",
    "user",
    "visitor",
];

/// Categories and quantities whose values recur in new rows, even if they are coded as identifiers.
const RECURRING: &[&str] = &[
    "age",
    "area",
    "brand",
    "cat",
    "category",
    "channel",
    "city",
    "class",
    "color",
    "colour",
    "country",
    "county",
    "day",
    "department",
    "district",
    "genre",
    "hour",
    "industry",
    "language",
    "level",
    "location",
    "make",
    "model",
    "month",
    "postal",
    "postcode",
    "province",
    "region",
    "state",
    "status",
    "town",
    "type",
    "week",
    "year",
    "zip",
    "zipcode",
    "zone",
];

const IDENTIFIER_WORDS: &[&str] =
    &["guid", "id", "identifier", "key", "mrn", "pid", "ssn", "uid", "uuid"];
const NUMBERING_WORDS: &[&str] =
    &["code", "hash", "name", "nbr", "no", "nr", "num", "number", "ref"];
const TIMESTAMP_WORDS: &[&str] = &["date", "datetime", "timestamp", "unixtime"];
const PERIOD_WORDS: &[&str] =
    &["day", "epoch", "hour", "month", "period", "quarter", "step", "t", "time", "ts", "week"];

/// The lowercase words of a name in `snake_case`, `camelCase` or plain text.
pub(super) struct ColumnName(Vec<String>);

impl ColumnName {
    pub fn new(name: &str) -> Self {
        let mut spaced = String::new();
        for character in name.chars() {
            if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(character);
        }
        let words = spaced.split(|character: char| !character.is_alphanumeric());
        Self(words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect())
    }

    /// Such as `id`, `subject`, `patientid` or `customer_no`.
    pub fn is_entity(&self) -> bool {
        let is_entity = |word: &str| ENTITIES.contains(&word);
        let is_label =
            |word: &str| IDENTIFIER_WORDS.contains(&word) || NUMBERING_WORDS.contains(&word);
        match &self.0[..] {
            [word] => {
                is_entity(word.strip_suffix("id").unwrap_or(word))
                    || IDENTIFIER_WORDS.contains(&&**word)
            }
            [.., entity, label] if is_entity(entity) && is_label(label) => true,
            [label, entity] => label == "id" && is_entity(entity),
            _ => false,
        }
    }

    /// Such as `order_id`.
    pub fn is_identifier(&self) -> bool {
        self.contains_any(IDENTIFIER_WORDS)
    }

    /// Such as `region_id` or `age`.
    pub fn is_recurring(&self) -> bool {
        self.contains_any(RECURRING)
    }

    /// An attribute of a person, which says nothing about when the row was observed.
    pub fn is_birth_date(&self) -> bool {
        self.0.iter().any(|word| word.contains("birth"))
            || self.contains_any(&["bday", "born", "dob"])
    }

    /// Such as `order_date`.
    pub fn is_timestamp(&self) -> bool {
        self.contains_any(TIMESTAMP_WORDS)
    }

    pub fn is_year(&self) -> bool {
        matches!(&self.0[..], [word] if word == "year" || word == "yr")
    }

    /// Such as `week`, which may count the time or be a measurement.
    pub fn is_period(&self) -> bool {
        self.0.first().is_some_and(|word| PERIOD_WORDS.contains(&&**word))
    }

    fn contains_any(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&&**word))
    }
}
