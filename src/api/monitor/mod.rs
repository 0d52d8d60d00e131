//! Monitors on a log.

mod event;
mod evidence;
mod extent;
mod log;
mod options;
mod pump;
mod session;
mod sifting;
mod state;
mod tables;
mod testing;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

pub use event::{Audit, Coverage, Event, Sentence};
pub use log::Log;
pub use options::{Clock, MonitorOptions, OutputFormat};
pub use testing::{Difference, TestOptions, Tested};

use super::spec::read_file;
use super::{Diagnostic, Error, LoadOptions, Spec};
use crate::base::diagnostic::{self as inner, codes::usage};
use crate::base::host::Host;
use crate::base::source::{FileId, Sources};
use crate::base::stack::with_room;
use crate::input::log::time::Time;
use crate::monitor::compile::configure;
use crate::monitor::config::{self, Config};

use crate::report::findings::{Location, Origin};
use crate::report::trail::Trail;
use session::Session;
use state::StateFile;

/// The monitors of a spec or of a compiled configuration, ready for any number of logs.
///
/// ```
/// let monitors = socc::Monitors::load("fixtures/crm.spec", None, &Default::default())?;
/// let options = socc::MonitorOptions::default();
/// let log = socc::Log::open(["fixtures/logs/crm.csv"])?;
/// let audit = monitors.run(log, &options, std::io::sink(), |_| {})?;
/// assert_eq!((audit.status, audit.violations), (socc::Status::Failed, 2));
/// # Ok::<(), socc::Error>(())
/// ```
pub struct Monitors {
    pub(super) config: Config,
    /// The spec or the configuration.
    pub(super) path: PathBuf,
    /// For each of its monitors.
    origins: Vec<Origin>,
    pub(super) sources: Arc<Sources>,
    diagnostics: Vec<Diagnostic>,
    host: Arc<dyn Host>,
}

impl Monitors {
    /// Reads a spec, or a configuration that `socc compile` wrote. With `node`, only that monitor
    /// runs, as with `--node`.
    pub fn load(
        path: impl AsRef<Path>,
        node: Option<&str>,
        options: &LoadOptions,
    ) -> Result<Monitors, Error> {
        Monitors::parse(&path, &read_file(&*options.host, path.as_ref())?, node, options)
    }

    /// The same from text, which `path` names in errors.
    pub fn parse(
        path: impl AsRef<Path>,
        text: &str,
        node: Option<&str>,
        options: &LoadOptions,
    ) -> Result<Monitors, Error> {
        let path = path.as_ref();
        if !Monitors::is_configuration(path, text) {
            let spec = Spec::parse_with(path, text, options)?;
            let mut monitors = spec.monitors(node)?;
            monitors.diagnostics.splice(..0, spec.diagnostics());
            return Ok(monitors);
        }
        options.validate()?;
        if !options.constants.is_empty() {
            Err(inner::Diagnostic::new(
                usage::BAD_OPTION,
                "a configuration has no constants to override",
            )
            .help("pass `-D` to `socc compile`, or run the spec itself"))?;
        }
        let config = with_room(|| config::load(path, text))?;
        let mut config = if let Some(name) = node { config.into_node(name)? } else { config };
        options.allow.iter().for_each(|code| config.allowed.add_for_this_run(code));
        let origin = |monitor: &config::Monitor| Origin {
            name: monitor.name.clone(),
            source: monitor.observe.as_ref().map_or(&monitor.name, |it| &it.formula).clone(),
            location: Location { path: path.into(), line: 1, column: None },
        };
        let sources = Arc::default();
        let doubts: indexmap::IndexSet<_> =
            config.monitors.iter().flat_map(|it| &it.doubts).collect();
        let doubts = doubts.into_iter().filter(|doubt| !config.allowed.has(doubt.code.id));
        let diagnostics = doubts.map(|doubt| Diagnostic::new(doubt.clone(), &sources)).collect();
        let origins = config.monitors.iter().map(origin).collect();
        let (path, host) = (path.into(), options.host.clone());
        Ok(Monitors { config, path, origins, sources, diagnostics, host })
    }

    /// Whether a file holds a compiled configuration, and not a spec.
    pub fn is_configuration(path: &Path, text: &str) -> bool {
        text.trim_start().starts_with('{') || path.extension().is_some_and(|it| it == "json")
    }

    /// Only these monitors and their inputs, as with `--monitor`. With no name, all of them.
    pub fn only(&self, names: &[impl AsRef<str>]) -> Result<Monitors, Error> {
        let config = with_room(|| self.config.only(names))?;
        let is_kept = |name: &String| config.monitors.iter().any(|it| it.name == *name);
        let origins = self.origins.iter().filter(|it| is_kept(&it.name)).cloned().collect();
        let has = |config: &Config, remark: &Diagnostic| {
            config.monitors.iter().any(|it| it.doubts.contains(&remark.inner))
        };
        let diagnostics =
            self.diagnostics.iter().filter(|it| has(&config, it) || !has(&self.config, it));
        Ok(Monitors {
            origins,
            diagnostics: diagnostics.cloned().collect(),
            config,
            path: self.path.clone(),
            sources: self.sources.clone(),
            host: self.host.clone(),
        })
    }

    /// The same monitors, with their tables, waivers and state from another host.
    pub fn with_host(self, host: Arc<dyn Host>) -> Monitors {
        Monitors { host, ..self }
    }

    /// The time of day.
    fn now(&self) -> Time {
        self.host.today().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as Time
    }

    /// A file that the spec or the configuration names.
    fn beside(&self, file: &str) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(file)
    }

    /// The warnings and notes that loading or compiling them gave.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether they are one node, which writes a verdict stream.
    pub fn is_node(&self) -> bool {
        self.config.node
    }

    /// Whether they need a log. A node that only combines its inputs does not.
    pub(crate) fn need_log(&self) -> bool {
        let Config { node, monitors, remote, .. } = &self.config;
        !node || monitors[0].reads_log() || remote.is_empty()
    }

    /// Runs them over a log. `output` gets what `socc monitor` prints, and is flushed whenever the
    /// run waits for input. Warnings and notes come as [`Event::Diagnostic`].
    pub fn run(
        &self,
        log: Log,
        options: &MonitorOptions,
        mut output: impl Write,
        mut on_event: impl FnMut(Event),
    ) -> Result<Audit, Error> {
        Ok(self.run_keeping(false, log, options, &mut output, &mut on_event)?.0)
    }

    /// With `keeps_all`, the trail has the violations and the pending cases.
    pub(super) fn run_keeping(
        &self,
        keeps_all: bool,
        mut log: Log,
        options: &MonitorOptions,
        output: &mut dyn Write,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<(Audit, Trail), Error> {
        let run = || {
            let state = options.state.as_deref().map(|path| StateFile::open(self, path, &mut log));
            let state = state.transpose()?;
            let files = state.as_ref().map_or_else(|| log.names(), |state| state.names(&log));
            Session::new(self, (&log, files), options, keeps_all, output, on_event)?.run(log, state)
        };
        with_room(run).map_err(|error| Error::new(vec![error], &self.sources))
    }
}

impl std::fmt::Debug for Monitors {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_list().entries(self.origins.iter().map(|origin| &origin.name)).finish()
    }
}

impl Spec {
    /// Compiles the spec's monitors, or with `node` only that one.
    pub fn monitors(&self, node: Option<&str>) -> Result<Monitors, Error> {
        let configured = self.run(|spec| configure(spec, node))?;
        let sources = &self.inner.sources;
        let spans: rustc_hash::FxHashMap<_, _> =
            self.inner.model.monitors.iter().map(|monitor| (&monitor.name, monitor.span)).collect();
        let origin =
            |monitor: &config::Monitor| Origin::at(&monitor.name, spans[&monitor.name], sources);
        Ok(Monitors {
            origins: configured.config.monitors.iter().map(origin).collect(),
            config: configured.config,
            path: sources.file(FileId(0)).path.clone(),
            sources: sources.clone(),
            diagnostics: self.place(configured.warnings),
            host: self.options.host.clone(),
        })
    }
}
