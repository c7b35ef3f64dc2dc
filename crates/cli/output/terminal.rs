//! Text for the terminal. Unlike `println!`, nothing here panics on a closed pipe, and
//! everything here escapes non-printing characters.

use std::fmt::Display;
use std::io::{self, Write};
use std::{env, process};

use anyhow::Result;
use pipeline::Warning;
use pipeline::format::format_count;
use stacking::Description;
use stacking::escape::{escape_json, escape_lines, escape_text, is_nonprinting};

/// Escapes every non-printing character but the line feed. Each write must be complete UTF-8.
pub struct EscapingWriter<W>(pub W);

impl<W: Write> Write for EscapingWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(escape_lines(&String::from_utf8_lossy(bytes)).as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub fn print_note(note: impl Display) {
    print_diagnostic("note", &note.to_string());
}

pub fn print_notes(notes: &[impl Display]) {
    notes.iter().for_each(print_note);
}

pub fn print_table_warnings(warnings: &[table::Warning]) {
    print_warnings(&Vec::from_iter(warnings.iter().cloned().map(Warning::Table)));
}

pub fn print_warnings(warnings: &[Warning]) {
    warnings.iter().for_each(|warning| print_note(warning.format(&format_flag)));
}

/// Warns that a CSV output differs from the text that it was given, if it does.
pub fn print_formula_warning(escaped_count: usize) {
    if escaped_count > 0 {
        let cells = format_count(escaped_count, "cell", "cells");
        print_note(format!(
            "added an apostrophe in {cells} that a spreadsheet could run as a formula"
        ));
    }
}

/// Prints clap's help, version or usage error, and exits. A usage error can quote any argument.
pub fn exit_with_usage(error: &clap::Error) -> ! {
    let is_printable =
        env::args_os().all(|argument| !argument.to_string_lossy().contains(is_nonprinting));
    if is_printable || !error.use_stderr() {
        error.exit();
    }
    let _ = write!(EscapingWriter(io::stderr()), "{}", error.render());
    process::exit(error.exit_code())
}

/// Prints the error and its causes, with settings worded as flags.
pub fn print_error(error: &anyhow::Error) {
    let messages = error.chain().map(|cause| match (cause.downcast_ref(), cause.downcast_ref()) {
        (Some(error), _) => pipeline::Error::format(error, &format_flag),
        (_, Some(error)) => pipeline::Error::Table(table::Error::clone(error)).format(&format_flag),
        _ => cause.to_string(),
    });
    print_diagnostic("error", &Vec::from_iter(messages).join(": "));
}

/// Prints paragraphs with a blank line between them.
pub fn print_paragraphs(paragraphs: impl IntoIterator<Item = String>) -> Result<()> {
    Ok(writeln!(EscapingWriter(io::stdout()), "{}", Vec::from_iter(paragraphs).join("\n\n"))?)
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    print_paragraphs([escape_json(&format!("{value:#}"))])
}

pub fn format_description(description: &Description) -> String {
    description.to_string()
}

fn print_diagnostic(severity: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{severity}: {}", escape_text(message));
}

pub fn format_flag(name: &str, value: Option<&str>) -> String {
    let flag = format!("--{}", name.replace('_', "-"));
    value.map_or_else(|| flag.clone(), |value| format!("{flag} {value}"))
}
