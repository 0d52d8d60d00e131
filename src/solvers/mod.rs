//! Finds, runs, times out and reads the external checkers and solvers.

pub mod checker;
mod cleanup;
mod prism;
pub mod process;
pub mod smt;
mod storm;
pub mod tools;
pub mod workspace;
