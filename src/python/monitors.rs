//! Monitors, and what they find in a log.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;

use super::files::{Files, HeldState};
use super::options::{Loading, Reading, Running};
use super::results::{Found, Remark, remarks};
use super::worker::{self, Watch};
use crate::{Coverage, Event, Log, MonitorOptions, OutputFormat, ReportOptions, TestOptions};

#[pyclass(frozen, module = "socc._native")]
pub struct Monitors(Arc<crate::Monitors>);

/// A violation or a pending case.
#[derive(IntoPyObjectRef, Default)]
struct Finding {
    monitor: String,
    key: Option<String>,
    values: Vec<(String, String)>,
    /// The step that violated it.
    step: Option<u64>,
    opened: Option<String>,
    due: Option<String>,
    file: Option<String>,
    line: Option<usize>,
    waived: Option<String>,
}

#[derive(IntoPyObject)]
struct Covered {
    monitor: String,
    status: &'static str,
    violations: usize,
    records: u64,
    matched: Vec<(String, u64)>,
    doubts: Vec<(String, String)>,
}

#[pyclass(frozen, module = "socc._native")]
pub struct Audit {
    #[pyo3(get)]
    status: &'static str,
    #[pyo3(get)]
    remarks: Vec<Remark>,
    /// What the command would print in the format that was asked for.
    #[pyo3(get)]
    output: String,
    findings: Vec<Finding>,
    coverage: Vec<Coverage>,
    state: HeldState,
}

#[pymethods]
impl Audit {
    /// One at a time, so that Ctrl-C is heard among millions.
    fn finding(&self, position: usize) -> Option<&Finding> {
        self.findings.get(position)
    }

    fn coverage(&self) -> Vec<Covered> {
        let covered = |it: Coverage| Covered {
            monitor: it.monitor,
            status: it.status.word(),
            violations: it.violations,
            records: it.records,
            matched: it.matched,
            doubts: it.doubts.into_iter().map(|doubt| (doubt.code, doubt.message)).collect(),
        };
        self.coverage.iter().cloned().map(covered).collect()
    }

    fn release_state(&self, saves: bool) -> PyResult<()> {
        Ok(self.state.release(saves)?)
    }
}

impl From<crate::Monitors> for Monitors {
    fn from(monitors: crate::Monitors) -> Monitors {
        Monitors(Arc::new(monitors))
    }
}

#[pymethods]
impl Monitors {
    /// From the file of a spec or of a configuration.
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        node: Option<String>,
        files: Files,
        loading: Loading,
    ) -> PyResult<Monitors> {
        worker::run(py, move |watch| {
            crate::Monitors::load(path, node.as_deref(), &loading.options(files, watch))
                .map(Monitors::from)
        })
    }

    fn remarks(&self) -> Vec<Remark> {
        remarks(self.0.diagnostics())
    }

    fn run(&self, py: Python, reading: Reading, running: Running) -> PyResult<Audit> {
        let all = self.0.clone();
        worker::run(py, move |watch| {
            let Running { state, clock, threads, inputs, format } = running;
            let cheapest = if all.is_node() { OutputFormat::Json } else { OutputFormat::Csv };
            let options = MonitorOptions {
                state,
                threads,
                inputs,
                clock: clock.0,
                format: format.map_or(cheapest, |it| it.0),
                ..reading.options(watch)
            };
            let (host, state) = reading.files.holding_state();
            let monitors = all.only(&reading.monitors)?.with_host(host.clone());
            let (mut findings, mut diagnostics, mut output) = (Vec::new(), Vec::new(), Vec::new());
            let writer: &mut dyn std::io::Write =
                if format.is_some() || all.is_node() { &mut output } else { &mut std::io::sink() };
            let audit =
                monitors.run(Log::open_with(reading.logs, host)?, &options, writer, |event| {
                    match event {
                        Event::Diagnostic(remark) => diagnostics.extend(remarks([remark])),
                        _ => findings.extend(finding(event)),
                    }
                })?;
            Ok(Audit {
                status: audit.status.word(),
                remarks: diagnostics,
                output: String::from_utf8_lossy(&output).into(),
                findings,
                coverage: audit.coverage,
                state,
            })
        })
    }

    fn test(&self, py: Python, tests: Vec<String>, monitors: Vec<String>) -> PyResult<Found> {
        let all = self.0.clone();
        worker::run(py, move |watch| {
            let options = TestOptions { tests, cancel: watch.cancel.clone() };
            Ok(all.only(&monitors)?.test(&options)?.into())
        })
    }

    fn report(&self, py: Python, reading: Reading) -> PyResult<Found> {
        let all = self.0.clone();
        worker::run(py, move |watch| {
            let options = report_options(&reading, watch);
            Ok(all.only(&[""; 0])?.with_host(reading.files.host()).report(&options)?.into())
        })
    }
}

pub fn report_options(reading: &Reading, watch: &Watch) -> ReportOptions {
    let (logs, monitors) = (reading.logs.clone(), reading.monitors.clone());
    ReportOptions { logs, monitors, monitoring: reading.options(watch), ..ReportOptions::default() }
}

fn finding(event: Event) -> Option<Finding> {
    let owned = |text: Option<&str>| text.map(String::from);
    let (own, monitor, key, place, waived) = match event {
        Event::Settled { is_violation: true, step, monitor, key, place, waived, .. } => {
            (Finding { step: Some(step), ..Finding::default() }, monitor, key, place, waived)
        }
        Event::Case { monitor, values, key, opened, place, violated, due, waived, .. } => {
            let values =
                values.iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
            let (opened, due) = (owned(opened), owned(due));
            let own = Finding { values, step: violated, opened, due, ..Finding::default() };
            (own, monitor, Some(key), place, waived)
        }
        _ => return None,
    };
    let (file, line) = place.map(|(file, line)| (file.display().to_string(), line)).unzip();
    Some(Finding {
        monitor: monitor.into(),
        key: owned(key),
        file,
        line,
        waived: owned(waived),
        ..own
    })
}
