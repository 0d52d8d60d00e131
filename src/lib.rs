//! socc compiles questions about who can learn what: how likely a leak is, who can know a secret,
//! and whether a log shows that it happened.
//!
//! Start from [`Spec`], which can do all that the `socc` command does with a spec. Without the
//! default features `cli` and `lsp` the crate is the library alone.
//!
//! ```
//! let spec = socc::Spec::parse(
//!     "net.spec",
//!     "agent bob, alice, jim;
//!      message gripe;
//!      post gripe from bob to alice;
//!      rules for alice { when received gripe { chance 0.25: send gripe to jim; } }
//!      check leak: P=? [ F jim received gripe ];",
//!     &[],
//! )?;
//! assert_eq!(spec.check("leak")?.value, Some(0.25));
//! # Ok::<(), socc::Error>(())
//! ```

#![warn(missing_docs)]
#![cfg_attr(test, allow(clippy::disallowed_methods, reason = "unit tests read fixtures"))]
#![cfg_attr(
    not(all(feature = "cli", feature = "lsp")),
    allow(dead_code, unused_imports, reason = "only a front end uses some items")
)]

mod api;
mod base;
#[cfg(feature = "cli")]
mod cli;
mod diagram;
mod elaborate;
mod host;
mod input;
mod knowledge;
mod logic;
#[cfg(feature = "lsp")]
mod lsp;
mod model;
mod monitor;
mod network;
mod probability;
#[cfg(feature = "python")]
mod python;
mod report;
mod spec;
mod syntax;
#[cfg(feature = "web")]
mod web;

pub use api::{
    Answer, Audit, Cancel, ChangeKinds, CheckOptions, Clock, CompileOptions, Compiled, Coverage,
    Diagnostic, Doubt, Engine, Error, Event, ExplainOptions, File, Findings, LearnOptions,
    LoadOptions, Log, Machine, Memory, Minimise, MonitorOptions, Monitors, OutputFormat, Progress,
    Renegotiation, Repair, RepairOptions, Report, ReportOptions, Severity, SimulateOptions, Solver,
    Spec, Status, Sweep, Target, TestOptions, Verdict, data, doctor, duration, environment, format,
    results, verdict, verdict_with,
};

#[cfg(feature = "formats")]
pub use api::hide_caught_panics;

/// Runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../docs/reference/library.md")]
struct Manual;

/// Runs the README's example.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(fuzzing)]
#[allow(missing_docs, reason = "only the fuzz targets see it")]
pub mod fuzzing;

/// The `socc` binary's entry point; not part of the library's API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as run_command_line;
