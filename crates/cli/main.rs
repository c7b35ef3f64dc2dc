//! The `bagstack` command. It parses arguments, calls `pipeline`, and prints. Results go to standard
//! output, and progress and warnings to standard error.

mod allocator;
mod args;
mod commands;
mod load;
mod output;

use std::process::ExitCode;
use std::{io, thread};

use anyhow::{Result, anyhow};
use clap::{CommandFactory, Parser, value_parser};
use pipeline::system_memory::{MemoryLimit, read_resource_limits};

use crate::allocator::configure_allocator;
use crate::args::parsers::format_examples;
use crate::commands::Command;
use crate::output::path::WriteFailure;
use crate::output::terminal;

/// Fit, evaluate and serve trees, forests and stacks from CSV files
#[derive(Parser)]
#[command(version, after_help = format_examples(&[
    "fit train.csv --target price --report report.html",
    "predict train.bagstack new.csv --interval 0.9",
    "evaluate train.bagstack test.csv",
]))]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; results don't depend on it [default: one for each core]
    #[arg(long, global = true, value_name = "N", display_order = 100, value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

/// A thread's default stack of 2 MiB, with its guard pages and signal stack.
const THREAD_BYTES: u64 = (2 << 20) + (128 << 10);

fn main() -> ExitCode {
    let limits = read_resource_limits();
    configure_allocator(&limits);
    let cli = Cli::try_parse().unwrap_or_else(|error| terminal::exit_with_usage(&error));
    match start_threads(cli.threads, &limits).and_then(|()| cli.command.run(Cli::command)) {
        Err(error) if !is_closed_standard_output(&error) => {
            terminal::print_error(&error);
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Starts rayon's pool, which would otherwise panic on first use if a thread cannot start.
fn start_threads(requested_count: Option<u16>, limits: &[MemoryLimit]) -> Result<()> {
    let mut stack_bytes = 0;
    let builder =
        rayon::ThreadPoolBuilder::new().num_threads(requested_count.map_or(0, Into::into));
    let spawn_thread = |worker: rayon::ThreadBuilder| {
        // A thread that gets its stack but not its signal stack aborts the process.
        stack_bytes += THREAD_BYTES;
        if let Some(limit) = limits.iter().find(|limit| limit.available_bytes() < stack_bytes) {
            return Err(io::Error::other(format!("out of memory under {limit}")));
        }
        thread::Builder::new().spawn(|| worker.run()).map(drop)
    };
    let result = builder.spawn_handler(spawn_thread).build_global();
    result.map_err(|error| anyhow!("cannot start the threads: {error}; lower --threads"))
}

/// A reader such as `head` has closed standard output, which is not a failure. Commands write their
/// files before they print.
fn is_closed_standard_output(error: &anyhow::Error) -> bool {
    let io_error = match error.downcast_ref() {
        Some(pipeline::Error::Io(error)) => Some(error),
        _ => error.downcast_ref::<io::Error>(),
    };
    !error.is::<WriteFailure>()
        && io_error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
