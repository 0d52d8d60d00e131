//! From a check to its answer: picks an engine, runs it, and says why when there is no verdict.

mod answer;
pub mod knowledge;
pub mod probability;
pub mod risk;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use answer::*;

use crate::diagnostic::Result;
use crate::model::Check;
use crate::network::sample::SampleOptions;
use crate::spec::Spec;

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
    pub sample: SampleOptions,
}

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

impl Default for CheckOptions {
    fn default() -> Self {
        let (engine, solver, sample) = Default::default();
        CheckOptions {
            engine,
            solver,
            timeout: DEFAULT_TIMEOUT,
            keep: None,
            literal: false,
            sample,
        }
    }
}

/// An error is bad input; a check that merely has no answer is `unknown`.
pub fn answer(spec: &Spec, check: &Check, options: &CheckOptions) -> Result<Answer> {
    let started = Instant::now();
    let answer = match check.is_about_knowledge() {
        true => knowledge::answer(spec, check, options)?,
        false => probability::answer(spec, check, options)?,
    };
    Ok(Answer { seconds: started.elapsed().as_micros() as f64 / 1e6, ..answer })
}
