//! The options of everything that runs an engine.

use std::path::PathBuf;
use std::time::Duration;

use super::{Cancel, Engine, Solver};
use crate::base::budget::Budget;
use crate::base::diagnostic::codes::usage;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::host::Host;
use crate::base::number::{self, TIME_UNITS};
use crate::base::options::{self as inner, MAX_SAMPLES, Progress, SampleOptions};
use crate::probability::risk::RiskOptions;

pub const MAX_THREADS: usize = 1024;

/// How answers are found. Each field is the option of `socc check` with that name, and `default()`
/// has the command's defaults.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckOptions {
    /// What answers probability checks.
    pub engine: Engine,
    /// What answers knowledge checks.
    pub solver: Solver,
    /// The time allowed for each check.
    pub timeout: Duration,
    /// A folder in which to keep the files that are given to other programs.
    pub keep: Option<PathBuf>,
    /// Turns all optimisation off.
    pub literal: bool,
    /// Exactly this many runs; with `precision`, at most this many.
    pub samples: Option<u64>,
    /// The half-width of the interval at which sampling stops.
    pub precision: Option<f64>,
    /// The least chance that an interval contains the true value.
    pub confidence: f64,
    /// The same seed gives the same result, on any number of threads.
    pub seed: u64,
    /// How many threads sample; one for each core by default. A host without threads overrules it.
    pub threads: Option<usize>,
    /// Ends the work early from another thread. Keep a clone of it.
    pub cancel: Cancel,
    /// Counts sampled runs. The two numbers are equal when a sampling ends.
    pub progress: Progress,
}

impl Default for CheckOptions {
    fn default() -> Self {
        CheckOptions {
            engine: Engine::Auto,
            solver: Solver::Auto,
            timeout: inner::DEFAULT_TIMEOUT,
            keep: None,
            literal: false,
            samples: None,
            precision: None,
            confidence: inner::DEFAULT_CONFIDENCE,
            seed: 0,
            threads: None,
            cancel: Cancel::default(),
            progress: Progress::default(),
        }
    }
}

impl CheckOptions {
    /// Starts the clock.
    pub(super) fn budget(&self, host: &dyn Host) -> Budget {
        Budget::new(host.clock(), self.timeout).cancelled_by(&self.cancel)
    }

    pub(super) fn for_checks(&self, host: &dyn Host) -> Result<inner::CheckOptions> {
        Ok(inner::CheckOptions {
            engine: self.engine,
            solver: self.solver,
            keep: self.keep.clone(),
            literal: self.literal,
            sample: self.for_sampling(host)?,
        })
    }

    /// Starts the clock. Model checkers give no risks, so `auto` stands in for them.
    pub(super) fn for_risks(&self, host: &dyn Host) -> Result<RiskOptions> {
        let engine = match self.engine {
            Engine::Prism | Engine::Storm => Engine::Auto,
            other => other,
        };
        Ok(RiskOptions { engine, sample: self.for_sampling(host)?, budget: self.budget(host) })
    }

    fn for_sampling(&self, host: &dyn Host) -> Result<SampleOptions> {
        let is_share = |value: f64| 0.0 < value && value < 1.0;
        let shares = "above 0 and below 1";
        require("precision", self.precision.is_none_or(is_share), shares)?;
        require("confidence", is_share(self.confidence), shares)?;
        let is_count = self.samples.is_none_or(|count| (1..=MAX_SAMPLES).contains(&count));
        require("samples", is_count, &format!("from 1 to {MAX_SAMPLES}"))?;
        Ok(SampleOptions {
            samples: self.samples,
            precision: self.precision,
            confidence: self.confidence,
            seed: self.seed,
            threads: threads(self.threads, host)?,
            literal: self.literal,
            progress: self.progress.clone(),
            ..SampleOptions::default()
        })
    }
}

fn require(option: &str, is_valid: bool, range: &str) -> Result<()> {
    let error = || Diagnostic::new(usage::BAD_OPTION, format!("`{option}` must be {range}"));
    is_valid.then_some(()).ok_or_else(error)
}

/// How many to run at once, given the option. `None` if the host has none.
pub(super) fn threads(wanted: Option<usize>, host: &dyn Host) -> Result<Option<usize>> {
    let is_count = wanted.is_none_or(|count| (1..=MAX_THREADS).contains(&count));
    require("threads", is_count, &format!("from 1 to {MAX_THREADS}"))?;
    Ok(host.threads().map(|cores| wanted.unwrap_or(cores)))
}

/// Reads a time-out or a delay as the command does: `500ms`, `5min`, or a number of seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    const A_YEAR: f64 = 365.0 * 86_400.0;
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = match &text[digits.len()..] {
        "" => "s",
        "m" => "min",
        unit => unit,
    };
    let length = TIME_UNITS
        .iter()
        .find(|(name, _)| *name == unit)
        .map(|&(_, length)| length as f64 / 1000.0);
    let seconds = number::parse(digits.trim())
        .ok()
        .zip(length)
        .map(|(count, length)| number::to_float(&count) * length);
    match seconds {
        Some(seconds) if seconds > 0.0 => Ok(Duration::from_secs_f64(seconds.min(A_YEAR))),
        _ => Err("expected a time above 0, such as 500ms, 60s or 5min".into()),
    }
}
