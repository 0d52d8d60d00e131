//! The machine's files, with a caller's own in front of them.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::data::{Frame, Graph};
use crate::environment::{
    Call, Finished, Host, Installed, Loader, Metadata, Missing, Reserved, ScratchFile, Tool,
    Unwritable, Workspace,
};
use crate::{Machine, Memory, data};

#[pyclass(frozen, from_py_object, module = "socc._native")]
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// Where relative paths start, so that a later `os.chdir` does not change a spec's files.
    folder: PathBuf,
    memory: Memory,
    /// Names for files that lie elsewhere.
    links: BTreeMap<PathBuf, PathBuf>,
    state: HeldState,
}

#[derive(FromPyObject)]
pub enum Source<'py> {
    Bytes(Bound<'py, PyBytes>),
    Frame(Bound<'py, Frame>),
    Graph(Bound<'py, Graph>),
    Link(PathBuf),
}

#[pymethods]
impl Files {
    #[new]
    fn new(folder: PathBuf) -> Files {
        Files { folder, ..Files::default() }
    }

    fn plus(&self, name: PathBuf, source: Source) -> Files {
        let Files { folder, memory, mut links, state } = self.clone();
        let memory = match source {
            Source::Bytes(bytes) => memory.with(name, bytes.as_bytes()),
            Source::Frame(frame) => memory.with_frame(name, frame.get().0.clone()),
            Source::Graph(graph) => memory.with_graph(name, graph.get().0.clone()),
            Source::Link(path) => {
                links.insert(memory.identify(&name), path);
                memory
            }
        };
        Files { folder, memory, links, state }
    }
}

impl Files {
    pub fn host(self) -> Arc<dyn Host> {
        Arc::new(self)
    }

    /// A host that leaves the state to be saved by the caller.
    pub fn holding_state(self) -> (Arc<dyn Host>, HeldState) {
        let state = HeldState::default();
        (Files { state: state.clone(), ..self }.host(), state)
    }

    /// Who has the file, and under which path.
    fn locate(&self, path: &Path) -> (&dyn Host, PathBuf) {
        match (self.memory.metadata(path), self.links.get(&self.memory.identify(path))) {
            (_, Some(elsewhere)) => (&Machine, elsewhere.clone()),
            (Ok(Metadata::File { .. }), _) => (&self.memory, path.into()),
            _ => (&Machine, self.folder.join(path)),
        }
    }

    fn ask<T>(&self, path: &Path, question: impl FnOnce(&dyn Host, &Path) -> T) -> T {
        let (host, path) = self.locate(path);
        question(host, &path)
    }
}

impl Loader for Files {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        self.ask(path, |host, path| host.open(path))
    }

    fn graph(&self, path: &Path) -> Option<Arc<data::Graph>> {
        self.ask(path, |host, path| host.graph(path))
    }

    fn identify(&self, path: &Path) -> PathBuf {
        self.ask(path, |host, path| host.identify(path))
    }
}

impl Host for Files {
    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.ask(path, |host, path| host.metadata(path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let (host, place) = self.locate(folder);
        let is_link = place != self.folder.join(folder);
        let shown = |it: PathBuf| {
            if is_link { it } else { folder.join(it.file_name().unwrap_or_default()) }
        };
        Ok(host.list(&place)?.into_iter().map(shown).collect())
    }

    fn frame(&self, path: &Path) -> Option<Arc<dyn data::Frame>> {
        self.ask(path, |host, path| host.frame(path))
    }

    fn clock(&self) -> fn() -> Duration {
        Machine.clock()
    }

    fn today(&self) -> SystemTime {
        Machine.today()
    }

    fn threads(&self) -> Option<usize> {
        Machine.threads()
    }

    fn input(&self) -> io::Result<Box<dyn Read + Send>> {
        Machine.input()
    }

    fn scratch_file(&self) -> io::Result<Box<dyn ScratchFile>> {
        Machine.scratch_file()
    }

    fn reserve(&self, path: &Path) -> io::Result<Box<dyn Reserved>> {
        let reserved = self.ask(path, |host, path| host.reserve(path))?;
        Ok(Box::new(Holding(reserved, self.state.clone())))
    }

    fn find(&self, tool: Tool) -> Result<Installed, Missing> {
        Machine.find(tool)
    }

    fn run(&self, call: &Call, must_stop: &dyn Fn() -> bool) -> Result<Finished, String> {
        Machine.run(call, must_stop)
    }

    fn workspace(&self, keep: Option<&Path>) -> Result<Box<dyn Workspace>, Unwritable> {
        Machine.workspace(keep)
    }
}

/// A state tells of each violation once. So it is saved only when Python has the findings, and no
/// Ctrl-C or warning that is raised can lose them.
#[derive(Clone, Default)]
pub struct HeldState(Arc<Mutex<Option<Unsaved>>>);

type Unsaved = (Box<dyn Reserved>, Vec<u8>);

struct Holding(Box<dyn Reserved>, HeldState);

impl HeldState {
    /// Frees the file for the next run, with the new state or as it was.
    pub fn release(&self, saves: bool) -> io::Result<()> {
        let held = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        held.filter(|_| saves).map_or(Ok(()), |(file, bytes)| file.replace(&bytes))
    }
}

impl std::fmt::Debug for HeldState {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("HeldState")
    }
}

impl Reserved for Holding {
    fn replace(self: Box<Self>, bytes: &[u8]) -> io::Result<()> {
        let Holding(file, held) = *self;
        *held.0.lock().unwrap_or_else(PoisonError::into_inner) = Some((file, bytes.into()));
        Ok(())
    }

    fn has_made(&self, path: &Path) -> bool {
        self.0.has_made(path)
    }
}
