//! Words that stand for a missing value among numbers or dates, beyond the default tokens.

/// Lowercase, and without whitespace or punctuation.
const MISSING_WORDS: &str = "unknown unk unkn na nd nr ns nk dk tbd tba tbc null nan none missing \
    blank empty void undefined unavailable unspecified undisclosed unreported unrecorded \
    undetermined unanswered unmeasured withheld suppressed redacted refused declined dontknow \
    donotknow nodata noanswer noresponse novalue noinfo noinformation notavailable notapplicable \
    notknown notreported notrecorded notmeasured notprovided notspecified notstated notgiven \
    notset notdisclosed notdetermined prefernottosay unbekannt ka keineangabe inconnu nc \
    desconocido sd desconhecido sconosciuto onbekend";

const SPREADSHEET_ERRORS: [&str; 6] = ["#DIV/0!", "#VALUE!", "#NUM!", "#NULL!", "#REF!", "#NAME?"];

/// Whether `text` says that a value is missing: a word such as `unknown` or `not available`, a
/// spreadsheet error, or a placeholder such as `..` or `***`.
pub fn is_missing_word(text: &str) -> bool {
    if text.contains(char::is_numeric) {
        return SPREADSHEET_ERRORS.contains(&text);
    }
    let letters = text.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    SPREADSHEET_ERRORS.contains(&text)
        || text.chars().all(|c| ".-–—_?*".contains(c))
        || MISSING_WORDS.split(' ').any(|word| word == letters)
}
