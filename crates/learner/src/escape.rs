//! Escapes the characters with which text could control a terminal, or hide or reorder its output.
//!
//! ```
//! use learner::escape::escape_text;
//!
//! assert_eq!(escape_text("größe\u{202e}\n"), r"größe\u{202e}\n");
//! ```

/// Whether this is a control, bidirectional or zero-width character. Combining marks and variation
/// selectors are not, since they only modify the preceding character.
pub fn is_nonprinting(character: char) -> bool {
    character.is_control()
        || matches!(character,
            // Bidirectional marks, embeddings, overrides and isolates.
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
            // Line and paragraph separators.
            | '\u{2028}' | '\u{2029}'
            // Soft hyphen, joiners, zero-width spaces and invisible operators.
            | '\u{ad}' | '\u{34f}' | '\u{180e}' | '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2065}'
            | '\u{feff}'
            // Hangul fillers.
            | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}'
            // Deprecated, annotation, hieroglyph, shorthand and music format controls, and tags.
            | '\u{206a}'..='\u{206f}' | '\u{fff9}'..='\u{fffb}' | '\u{13430}'..='\u{1343f}'
            | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e007f}')
}

/// Replaces each [non-printing](is_nonprinting) character by its Rust escape, such as `\u{202e}`.
pub fn escape_text(text: &str) -> String {
    replace_nonprinting(text, |character| character.escape_default().to_string())
}

/// [Escapes](escape_text) each line, and keeps the line feeds.
pub fn escape_lines(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(escape_text)).join("\n")
}

/// Replaces each non-printing character in the strings of serialized JSON by `\uXXXX`, which
/// parses to the same value.
pub fn escape_json(json: &str) -> String {
    replace_nonprinting(json, |character| match character {
        // JSON strings cannot contain these, so they are whitespace between tokens.
        '\n' | '\r' | '\t' => character.to_string(),
        _ => {
            let mut code_units = [0; 2];
            let code_units = character.encode_utf16(&mut code_units).iter();
            code_units.map(|code_unit| format!("\\u{code_unit:04x}")).collect()
        }
    })
}

fn replace_nonprinting(text: &str, format_escape: fn(char) -> String) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match is_nonprinting(character) {
            true => escaped.push_str(&format_escape(character)),
            false => escaped.push(character),
        }
    }
    escaped
}
