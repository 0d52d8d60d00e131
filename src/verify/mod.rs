//! From a check to its answer: picks an engine, runs it, and says why when there is no verdict.

mod answer;
pub mod knowledge;

use std::path::PathBuf;
use std::time::Duration;

pub use answer::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    /// `exact` while that is cheap, then `sample`, then an installed model checker
    #[default]
    Auto,
    /// Built in; rational answers
    Exact,
    /// Built in; random runs and a confidence interval
    Sample,
    /// The PRISM model checker
    Prism,
    /// The Storm model checker, as a program or as Python's stormpy
    Storm,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Solver {
    /// `builtin` while that is cheap, then an installed solver
    #[default]
    Auto,
    /// Needs no other program; finite specs only
    Builtin,
    /// The z3 solver
    Z3,
    /// The cvc5 solver
    Cvc5,
}

#[derive(Clone, Debug)]
pub struct CheckOptions {
    pub engine: Engine,
    pub solver: Solver,
    /// For each check.
    pub timeout: Duration,
    /// Where to leave the files that were given to external programs.
    pub keep: Option<PathBuf>,
    /// Turns every optimisation off.
    pub literal: bool,
}
