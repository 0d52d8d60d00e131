//! The dicts of options that the package has checked and filled in.

use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::files::Files;
use super::worker::Watch;
use crate::{CheckOptions, Clock, Engine, LoadOptions, MonitorOptions, OutputFormat, Solver};

/// An option's value, spelt as on the command line.
#[derive(Clone, Copy)]
pub struct Word<T>(pub T);

impl<T: ValueEnum> FromPyObject<'_, '_> for Word<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        T::from_str(&object.extract::<String>()?, false).map(Word).map_err(PyValueError::new_err)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Loading {
    constants: Vec<(String, String)>,
    parameters: Vec<String>,
    allow: Vec<String>,
}

impl Loading {
    pub fn options(self, files: Files, watch: &Watch) -> LoadOptions {
        let Loading { constants, parameters, allow } = self;
        let (cancel, progress) = (watch.cancel.clone(), watch.progress.clone());
        LoadOptions { constants, parameters, allow, host: files.host(), cancel, progress }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Engines {
    engine: Word<Engine>,
    solver: Word<Solver>,
    timeout: Option<f64>,
    keep: Option<PathBuf>,
    literal: bool,
    samples: Option<u64>,
    precision: Option<f64>,
    confidence: Option<f64>,
    seed: u64,
    threads: Option<usize>,
}

impl Engines {
    pub fn options(self, watch: &Watch) -> CheckOptions {
        let Engines { keep, literal, samples, precision, seed, threads, .. } = self;
        let usual = CheckOptions::default();
        CheckOptions {
            engine: self.engine.0,
            solver: self.solver.0,
            timeout: self.timeout.map_or(usual.timeout, Duration::from_secs_f64),
            confidence: self.confidence.unwrap_or(usual.confidence),
            cancel: watch.cancel.clone(),
            progress: watch.progress.clone(),
            keep,
            literal,
            samples,
            precision,
            seed,
            threads,
        }
    }
}

/// A log, and how it is read. Every path is one of `files`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Reading {
    pub files: Files,
    pub logs: Vec<PathBuf>,
    pub monitors: Vec<String>,
    until: Option<String>,
    today: Option<String>,
    sort: bool,
    late: Option<f64>,
    waivers: Option<PathBuf>,
    tables: Vec<(String, PathBuf)>,
}

impl Reading {
    pub fn options(&self, watch: &Watch) -> MonitorOptions {
        MonitorOptions {
            until: self.until.clone(),
            today: self.today.clone(),
            sort: self.sort,
            late: self.late.map(Duration::from_secs_f64),
            waivers: self.waivers.clone(),
            tables: self.tables.clone(),
            cancel: watch.cancel.clone(),
            progress: watch.progress.clone(),
            ..MonitorOptions::default()
        }
    }
}

/// The options that only `monitor` has.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Running {
    pub state: Option<PathBuf>,
    pub clock: Word<Clock>,
    pub threads: Option<usize>,
    pub inputs: Vec<(String, PathBuf)>,
    pub format: Option<Word<OutputFormat>>,
}
