//! A loaded spec, and the commands on it.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::files::Files;
use super::monitors::{Monitors, report_options};
use super::options::{Engines, Loading, Reading, Word};
use super::results::{Answer, Found, Remark, remarks};
use super::worker::{self, Watch};
use crate::{
    ChangeKinds, CompileOptions, Error, ExplainOptions, LearnOptions, Log, Minimise, RepairOptions,
    ReportOptions, SimulateOptions, Sweep, Target,
};

#[pyclass(frozen, module = "socc._native")]
pub struct Spec(crate::Spec);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Compiling {
    check: Option<String>,
    literal: bool,
    hoa: bool,
    node: Option<String>,
    folder: Option<PathBuf>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Repairing {
    to: Option<String>,
    risk: Option<String>,
    budget: Option<String>,
    minimise: Word<Minimise>,
    change: Word<ChangeKinds>,
    costs: Option<PathBuf>,
}

type Named = Vec<(String, String)>;

impl Spec {
    fn run<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(crate::Spec, &Watch) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let spec = self.0.clone();
        worker::run(py, move |watch| work(spec, watch))
    }
}

#[pymethods]
impl Spec {
    /// Without a text, it reads the file at `path`.
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        text: Option<String>,
        files: Files,
        loading: Loading,
    ) -> PyResult<Spec> {
        worker::run(py, move |watch| {
            let options = loading.options(files, watch);
            let spec = match text {
                Some(text) => crate::Spec::parse_with(path, &text, &options),
                None => crate::Spec::load_with(path, &options),
            };
            spec.map(Spec)
        })
    }

    fn text(&self) -> &str {
        self.0.text()
    }

    fn files(&self) -> Vec<PathBuf> {
        [self.0.dependencies(), &self.0.later_dependencies()].concat()
    }

    fn checks(&self) -> Vec<&str> {
        self.0.checks()
    }

    fn networks(&self) -> Vec<&str> {
        self.0.networks()
    }

    fn remarks(&self) -> Vec<Remark> {
        remarks(&self.0.diagnostics())
    }

    fn check(
        &self,
        py: Python,
        names: Vec<String>,
        sweep: Option<String>,
        engines: Engines,
    ) -> PyResult<Vec<Answer>> {
        self.run(py, move |spec, watch| {
            let (options, mut all) = (engines.options(watch), Vec::new());
            let mut answer = |spec: &crate::Spec| {
                spec.check_all(&names, &options)?
                    .try_for_each(|it| it.map(|it| all.push(Answer(it))))
            };
            match sweep.as_deref().map(str::parse::<Sweep>).transpose()? {
                Some(sweep) => (spec.sweep(&sweep))
                    .take_while(|_| !watch.cancel.is_cancelled())
                    .try_for_each(|point| answer(&point?))?,
                None => answer(&spec)?,
            }
            Ok(all)
        })
    }

    fn compile(
        &self,
        py: Python,
        target: Word<Target>,
        how: Compiling,
    ) -> PyResult<(Named, Vec<Remark>)> {
        self.run(py, move |spec, _| {
            let Compiling { check, literal, hoa, node, folder } = how;
            let options = CompileOptions { check, literal, hoa, node, folder };
            let compiled = spec.compile_with(target.0, &options)?;
            let files = compiled.files.into_iter().map(|file| (file.name, file.text));
            Ok((files.collect(), remarks(&compiled.diagnostics)))
        })
    }

    fn explain(
        &self,
        py: Python,
        message: String,
        to: Option<String>,
        believes: bool,
        engines: Engines,
    ) -> PyResult<Found> {
        self.run(py, move |spec, watch| {
            let options = ExplainOptions { to, believes, engines: engines.options(watch) };
            Ok(spec.explain(&message, &options)?.into())
        })
    }

    fn explain_monitor(&self, py: Python, root: String, engines: Engines) -> PyResult<Found> {
        self.run(py, move |spec, watch| {
            Ok(spec.explain_monitor(&root, &engines.options(watch))?.into())
        })
    }

    fn repair(
        &self,
        py: Python,
        message: String,
        files: Files,
        how: Repairing,
        engines: Engines,
    ) -> PyResult<Found> {
        self.run(py, move |spec, watch| {
            let Repairing {
                to,
                risk,
                budget,
                minimise: Word(minimise),
                change: Word(change),
                costs,
            } = how;
            let engines = engines.options(watch);
            let options = RepairOptions { to, risk, budget, minimise, change, costs, engines };
            let repair = spec.with_host(files.host()).repair(&message, &options)?;
            Ok(Found { patch: repair.spec, ..repair.findings.into() }.with(&repair.warnings))
        })
    }

    fn simulate<'py>(
        &self,
        py: Python<'py>,
        runs: u64,
        seed: u64,
        summary: bool,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let lines = self.run(py, move |spec, Watch { cancel, progress }| {
            let (cancel, progress, mut lines) = (cancel.clone(), progress.clone(), Vec::new());
            let options = SimulateOptions { seed, summary, cancel, progress };
            Ok(spec.simulate_with(runs, &options, &mut lines)?.map(|()| lines))
        })??;
        Ok(PyBytes::new(py, &lines))
    }

    fn learn(
        &self,
        py: Python,
        reading: Reading,
        confidence: f64,
        first_only: bool,
    ) -> PyResult<Found> {
        self.run(py, move |spec, Watch { cancel, progress }| {
            let (cancel, progress) = (cancel.clone(), progress.clone());
            let options = LearnOptions { confidence, first_only, cancel, progress };
            let log = Log::open_with(reading.logs, reading.files.host())?;
            let (findings, diagnostics) = spec.learn(log, &options)?;
            Ok(Found::from(findings).with(&diagnostics))
        })
    }

    fn negotiate(&self, py: Python, reading: Reading) -> PyResult<Found> {
        self.run(py, move |spec, watch| {
            if reading.logs.is_empty() {
                return Ok(spec.negotiate()?.into());
            }
            let (options, host) = (reading.options(watch), reading.files.host());
            let log = Log::open_with(reading.logs, host.clone())?;
            let after = spec.with_host(host).negotiate_after(log, &options)?;
            Ok(Found { patch: after.spec, ..after.findings.into() }.with(&after.diagnostics))
        })
    }

    fn report(
        &self,
        py: Python,
        sweep: Option<String>,
        messages: Vec<String>,
        to: Option<String>,
        reading: Reading,
        engines: Engines,
    ) -> PyResult<Found> {
        self.run(py, move |spec, watch| {
            let (sweep, engines) =
                (sweep.map(|it| it.parse()).transpose()?, engines.options(watch));
            let options =
                ReportOptions { sweep, messages, to, engines, ..report_options(&reading, watch) };
            Ok(spec.with_host(reading.files.host()).report(&options)?.into())
        })
    }

    fn monitors(&self, py: Python, node: Option<String>) -> PyResult<Monitors> {
        self.run(py, move |spec, _| spec.monitors(node.as_deref()).map(Monitors::from))
    }
}
