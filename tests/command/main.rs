//! The command, run as users run it.

mod bootstrap;
mod classes;
mod explain;
mod files;
mod fit;
mod limits;
mod members;
mod merge;
mod outputs;
mod report;
mod serve;
mod stack;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use stacking::Seed;
use tempfile::TempDir;

const PENGUINS: &str = include_str!("../../examples/data/penguins.csv");

/// A working directory, which starts with `penguins.csv`.
struct TestDirectory(TempDir);

/// What a run printed.
struct CommandOutput {
    stdout: String,
    stderr: String,
}

impl TestDirectory {
    fn new() -> Self {
        let directory = Self(TempDir::new().unwrap());
        directory.write("penguins.csv", PENGUINS);
        directory
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn build_command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bagstack"));
        command.args(args.split(' ')).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run_with_input(&self, input: &str, args: &str) -> CommandOutput {
        let mut child = self.build_command(args).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(output.status.success(), "{args}: {stderr}");
        CommandOutput { stdout, stderr }
    }

    fn run(&self, args: &str) -> CommandOutput {
        self.run_with_input("", args)
    }

    fn run_json(&self, args: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{args} --json")).stdout).unwrap()
    }

    #[track_caller]
    fn assert_rejected(&self, args: &str, message: &str) {
        let output = self.build_command(args).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{args}: {error}");
        assert!(error.contains(message) && output.stdout.is_empty(), "{args}: {error}");
    }
}

/// A file with a row for each seed, from which it draws its fields.
fn generate_table(
    header: &str,
    rows: u64,
    row: impl Fn(&dyn Fn(u64, usize) -> usize) -> String,
) -> String {
    let line = |index| row(&|column, bound| Seed::new(index).child(column).below(bound)) + "\n";
    format!("{header}\n") + &(0..rows).map(line).collect::<String>()
}

/// The fields of each row, for a file without quotes.
fn split_fields(file: &str) -> Vec<Vec<&str>> {
    file.lines().map(|line| line.split(',').collect()).collect()
}

fn to_f64(value: &Value) -> f64 {
    value.as_f64().unwrap()
}
