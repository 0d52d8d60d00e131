//! socc compiles questions about who can learn what.

mod cli;
mod compile;
mod diagnostic;
mod elaborate;
mod emit;
mod format;
mod input;
mod knowledge;
mod lsp;
mod model;
mod network;
mod number;
mod policy;
mod runtime;
mod solvers;
mod source;
mod spec;
mod stack;
mod syntax;
mod temporal;
mod verify;

#[cfg(fuzzing)]
pub mod fuzzing;

/// The `socc` binary's entry point; not part of the library's API.
#[doc(hidden)]
pub use cli::main as run_command_line;
