//! Loading a spec.

use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use num_rational::BigRational;

use super::doubts::Readings;
use super::meter::{Meter, unless_cancelled};
use super::{Cancel, Diagnostic, Error, Machine, Progress};
use crate::base::data::Graph;
use crate::base::diagnostic::{self as inner, codes};
use crate::base::host::Host;
use crate::base::source::{FileId, Loader};
use crate::base::stack::with_room;
use crate::spec::{self, Rejected};
use crate::{input, knowledge};

/// A spec that has been read and checked. Its clones share its network and what it has worked out.
#[derive(Clone)]
pub struct Spec {
    pub(super) inner: Arc<spec::Spec>,
    pub(super) options: LoadOptions,
    /// The constant of the sweep that made it, and its value.
    pub(super) swept: Option<(String, BigRational)>,
    pub(super) knowledge: Arc<knowledge::check::Shared>,
    pub(super) readings: Arc<OnceLock<Readings>>,
}

/// How a spec is loaded. Start from `default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Names and values that override constants, as `-D NAME=VALUE` does.
    pub constants: Vec<(String, String)>,
    /// Probability constants to leave undefined in a PRISM model, as `--param` does.
    pub parameters: Vec<String>,
    /// The codes of warnings and notes to leave out, as `--allow` does.
    pub allow: Vec<String>,
    /// Where files, time, threads and solvers come from, now and in every later call on the spec.
    pub host: Arc<dyn Host>,
    /// Ends the loading with the error E0708.
    pub cancel: Cancel,
    /// Counts the bytes of each include and graph, out of its size or of 0 for a pipe.
    pub progress: Progress,
}

impl Default for LoadOptions {
    fn default() -> Self {
        let (constants, parameters, allow, cancel, progress) = Default::default();
        LoadOptions { constants, parameters, allow, host: Arc::new(Machine), cancel, progress }
    }
}

/// The host's files, with progress and cancellation.
struct Watching<'a>(&'a dyn Host, Meter);

impl Loader for Watching<'_> {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        let Watching(host, meter) = self;
        Ok(Box::new(meter.start(host.size(path).unwrap_or(0)).watch(host.open(path)?)))
    }

    fn graph(&self, path: &Path) -> Option<Arc<Graph>> {
        self.0.graph(path)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        self.0.identify(path)
    }
}

impl LoadOptions {
    fn of(constants: &[(&str, &str)]) -> LoadOptions {
        let owned = |&(name, value): &(&str, &str)| (name.to_owned(), value.to_owned());
        LoadOptions { constants: constants.iter().map(owned).collect(), ..LoadOptions::default() }
    }

    pub(crate) fn allows(&self, code: &str) -> bool {
        self.allow.iter().any(|allowed| allowed.eq_ignore_ascii_case(code))
    }

    /// Refuses a code that cannot be allowed.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        Ok(self.allow.iter().try_for_each(|code| codes::check_allowable(code))?)
    }
}

impl Spec {
    /// Reads a spec file. Each pair in `constants` overrides one, as `-D NAME=VALUE` does.
    ///
    /// ```
    /// let spec = socc::Spec::load("fixtures/leak3_reposts.spec", &[("p", "0.5")])?;
    /// assert_eq!(spec.check("leak")?.value, Some(0.75));
    /// # Ok::<(), socc::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>, constants: &[(&str, &str)]) -> Result<Spec, Error> {
        Spec::load_with(path, &LoadOptions::of(constants))
    }

    /// Like [`Spec::load`], with all the options.
    pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Spec, Error> {
        Spec::parse_with(&path, &read_file(&*options.host, path.as_ref())?, options)
    }

    /// Reads a spec from text. `path` names it in errors, and includes and graphs are found beside it.
    ///
    /// ```
    /// let error = socc::Spec::parse("net.spec", "agent bob; check c: K[bbo] true;", &[]).unwrap_err();
    /// assert_eq!(error.code(), "E0106");
    /// assert!(error.to_string().contains("did you mean `bob`?"));
    /// ```
    pub fn parse(
        path: impl AsRef<Path>,
        text: &str,
        constants: &[(&str, &str)],
    ) -> Result<Spec, Error> {
        Spec::parse_with(path, text, &LoadOptions::of(constants))
    }

    /// Like [`Spec::parse`], with all the options.
    pub fn parse_with(
        path: impl AsRef<Path>,
        text: &str,
        options: &LoadOptions,
    ) -> Result<Spec, Error> {
        options.validate()?;
        let files = Watching(&*options.host, Meter::new(&options.cancel, &options.progress));
        let loaded = load(path.as_ref(), text, &files, options);
        unless_cancelled(&options.cancel)?;
        match loaded {
            Ok(inner) => Ok(Spec::new(inner, options)),
            Err(rejected) => Err(Error::new(rejected.diagnostics, &rejected.sources)),
        }
    }

    pub(super) fn new(inner: spec::Spec, options: &LoadOptions) -> Spec {
        let (knowledge, readings) = Default::default();
        Spec { inner: Arc::new(inner), options: options.clone(), swept: None, knowledge, readings }
    }

    /// The same spec, with the costs, logs and tables of later calls from another host. That host
    /// should still have the spec's own files, which a sweep and `learn` read again.
    pub fn with_host(mut self, host: Arc<dyn Host>) -> Spec {
        self.options.host = host;
        self
    }

    /// Its own text, without those of its includes.
    pub fn text(&self) -> &str {
        &self.inner.sources.file(FileId(0)).text
    }

    /// The names of its networks. The avatar of `bob` on `net` is called `bob@net`.
    pub fn networks(&self) -> Vec<&str> {
        self.inner.model.networks.iter().map(|network| network.name.as_str()).collect()
    }

    /// The warnings and notes about the spec.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.place(self.inner.remarks.iter().cloned())
    }

    /// Every file that was read: the spec, its includes and its graphs.
    pub fn dependencies(&self) -> &[PathBuf] {
        &self.inner.dependencies
    }

    /// The files that it names and that are read only when its monitors or tests run.
    pub fn later_dependencies(&self) -> Vec<PathBuf> {
        let (model, folder) = (&self.inner.model, self.dependencies()[0].parent());
        let of_tests = model
            .tests
            .iter()
            .flat_map(|test| test.logs.iter().chain(test.tables.iter().map(|(_, file)| file)));
        let all = model.tables.iter().map(|table| &table.file).chain(of_tests);
        all.map(|file| folder.unwrap_or(Path::new("")).join(file)).collect()
    }

    /// The file's name without folders or `.spec`.
    pub fn stem(&self) -> &str {
        &self.inner.stem
    }

    pub(super) fn host(&self) -> &dyn Host {
        &*self.options.host
    }

    /// Loads the same text with the same constants, and otherwise as `how` says.
    pub(super) fn load_again(&self, how: spec::LoadOptions) -> Result<spec::Spec, Rejected> {
        let file = self.inner.sources.file(FileId(0));
        let files = Watching(self.host(), Meter::new(&how.cancel, &Progress::default()));
        let how = spec::LoadOptions { defines: self.options.constants.clone(), ..how };
        with_room(|| spec::Spec::load(file.path.clone(), file.text.clone(), &files, &how))
    }

    /// Ties warnings and notes to this spec's text, and leaves out those that are allowed.
    pub(super) fn place(
        &self,
        remarks: impl IntoIterator<Item = inner::Diagnostic>,
    ) -> Vec<Diagnostic> {
        let wanted = remarks.into_iter().filter(|each| !self.inner.model.allowed.has(each.code.id));
        wanted.map(|each| Diagnostic::new(each, &self.inner.sources)).collect()
    }

    /// Does work on a large stack. Its error may point into the spec.
    pub(super) fn run<T>(
        &self,
        work: impl FnOnce(&spec::Spec) -> inner::Result<T>,
    ) -> Result<T, Error> {
        with_room(|| work(&self.inner))
            .map_err(|error| Error::new(vec![error], &self.inner.sources))
    }
}

impl fmt::Debug for Spec {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Spec").field(&self.inner.stem).finish()
    }
}

pub(super) fn load(
    path: &Path,
    text: &str,
    loader: &dyn Loader,
    options: &LoadOptions,
) -> Result<spec::Spec, Rejected> {
    let settings = spec::LoadOptions {
        defines: options.constants.clone(),
        parameters: options.parameters.clone(),
        cancel: options.cancel.clone(),
        ..Default::default()
    };
    with_room(|| {
        let mut spec = spec::Spec::load(path.into(), text.into(), loader, &settings)?;
        spec.remarks.extend(knowledge::diagnose(&spec.model));
        options.allow.iter().for_each(|code| spec.model.allowed.add_for_this_run(code));
        spec.remarks.retain(|each| !spec.model.allowed.has(each.code.id));
        spec.unless_faulty()
    })
}

pub(super) fn read_file(host: &dyn Host, path: &Path) -> inner::Result<String> {
    input::read_text(path, host.open(path).map_err(|error| input::unreadable(path, &error))?)
}
