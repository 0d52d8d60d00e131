//! Finds, runs, times out and reads the external checkers and solvers.

mod cleanup;
pub mod process;
pub mod smt;
pub mod tools;
pub mod workspace;
