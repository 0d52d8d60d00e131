//! The command line: a file for each command.

#![allow(clippy::disallowed_methods, reason = "a front end owns the standard streams")]

mod answers;
mod check;
mod check_args;
mod compile;
mod completions;
mod depfile;
mod doctor;
mod explain;
mod fmt;
mod learn;
#[cfg(feature = "lsp")]
mod lsp;
mod man;
mod monitor;
mod negotiate;
mod repair;
mod report;
mod sample_args;
mod simulate;
mod spec_args;
mod terminal;
mod test;
mod verdict;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use crate::api::front::{self, Problem};
use crate::api::{Error, Status};

const EXAMPLES: &str = "\
Examples:
  socc check net.spec                          answer every check
  socc compile net.spec --target all -o out    write models, queries and monitors
  socc monitor net.spec audit.csv              check a log
  socc explain net.spec gripe --to charlie     show how a message gets there

Exit codes: 0 nothing failed, 1 something failed, 2 bad usage or input, 3 something is unknown.";

/// Who can learn what: leak probabilities, knowledge and log monitors from one spec
#[derive(Parser)]
#[command(name = "socc", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Silence the warning or note with this code; may be repeated
    #[arg(long, global = true, value_name = "CODE", value_delimiter = ',', display_order = 100)]
    allow: Vec<String>,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Compile(compile::Args),
    Monitor(monitor::Args),
    Test(test::Args),
    Explain(explain::Args),
    Repair(repair::Args),
    Simulate(simulate::Args),
    Learn(learn::Args),
    Negotiate(negotiate::Args),
    Report(report::Args),
    Verdict(verdict::Args),
    Fmt(fmt::Args),
    #[cfg(feature = "lsp")]
    Lsp(lsp::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
    Man(man::Args),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    Unknown = 3,
}

impl From<Status> for Exit {
    fn from(status: Status) -> Exit {
        match status {
            Status::Done => Exit::Done,
            Status::Failed => Exit::Failed,
            Status::Unknown => Exit::Unknown,
        }
    }
}

/// Why a command ended early.
enum Stop {
    Error(Error),
    /// Nobody reads standard output any more. The exit code tells what was found until then.
    PipeClosed(Exit),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Error(error)
    }
}

impl From<Problem> for Stop {
    fn from(error: Problem) -> Self {
        Stop::Error(error.into())
    }
}

type Outcome<T = Exit> = Result<T, Stop>;

/// Runs a command line, which starts with the program's name, and gives its exit code.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Cli { command, allow } = Cli::parse_from(arguments);
    front::clean_up_on_signals();
    #[cfg(feature = "formats")]
    crate::api::hide_caught_panics();
    let exit = match terminal::allow(allow).and_then(|()| run(command)) {
        Ok(exit) | Err(Stop::PipeClosed(exit)) => exit,
        Err(Stop::Error(error)) => {
            terminal::show(error.diagnostics());
            Exit::BadInput
        }
    };
    exit as u8
}

fn run(command: Command) -> Outcome {
    match command {
        Command::Check(args) => check::run(args),
        Command::Compile(args) => compile::run(args),
        Command::Monitor(args) => monitor::run(args),
        Command::Test(args) => test::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Repair(args) => repair::run(args),
        Command::Simulate(args) => simulate::run(args),
        Command::Learn(args) => learn::run(args),
        Command::Negotiate(args) => negotiate::run(args),
        Command::Report(args) => report::run(args),
        Command::Verdict(args) => verdict::run(args),
        Command::Fmt(args) => fmt::run(args),
        #[cfg(feature = "lsp")]
        Command::Lsp(args) => lsp::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Completions(args) => completions::run(args),
        Command::Man(args) => man::run(args),
    }
}
