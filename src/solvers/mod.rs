//! Finds, runs, times out and reads the external checkers and solvers.

pub mod smt;
