//! A host whose files are in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::base::data::{Frame, Graph};
use crate::base::host::{Host, Metadata};
use crate::base::source::Loader;
use crate::input::log::typed::csv::Csv;

/// A host that has only the files that it is given. It starts no thread and no other program, and
/// takes only the time from the machine.
#[derive(Clone, Default)]
pub struct Memory {
    files: BTreeMap<PathBuf, (Content, SystemTime)>,
    writes: u64,
}

#[derive(Clone)]
enum Content {
    Bytes(Arc<[u8]>),
    Frame(Arc<dyn Frame>),
    Graph(Arc<Graph>),
}

impl Memory {
    /// Adds a file, or replaces one. It counts as newer than those before it.
    pub fn with(self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Memory {
        self.with_content(path.as_ref(), Content::Bytes(bytes.as_ref().into()))
    }

    /// The same for a log or any other table.
    pub fn with_frame(self, path: impl AsRef<Path>, frame: Arc<dyn Frame>) -> Memory {
        self.with_content(path.as_ref(), Content::Frame(frame))
    }

    /// The same for a graph.
    pub fn with_graph(self, path: impl AsRef<Path>, graph: Arc<Graph>) -> Memory {
        self.with_content(path.as_ref(), Content::Graph(graph))
    }

    fn with_content(mut self, path: &Path, content: Content) -> Memory {
        self.writes += 1;
        let modified = SystemTime::UNIX_EPOCH + Duration::from_secs(self.writes);
        self.files.insert(self.identify(path), (content, modified));
        self
    }

    fn content(&self, path: &Path) -> Option<&Content> {
        self.files.get(&self.identify(path)).map(|(content, _)| content)
    }
}

impl Loader for Memory {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        match self.content(path) {
            Some(Content::Bytes(bytes)) => Ok(Box::new(io::Cursor::new(bytes.clone()))),
            Some(Content::Frame(frame)) => Ok(Box::new(Csv::new(frame.clone()))),
            Some(Content::Graph(_)) => {
                Err(io::Error::other("it is a graph, which only `network` and `flows` read"))
            }
            None => self.list(path).and(Err(ErrorKind::IsADirectory.into())),
        }
    }

    fn graph(&self, path: &Path) -> Option<Arc<Graph>> {
        if let Some(Content::Graph(graph)) = self.content(path) {
            Some(graph.clone())
        } else {
            None
        }
    }
}

impl Host for Memory {
    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        match self.files.get(&self.identify(path)) {
            Some((content, at)) => {
                let size = match content {
                    Content::Bytes(bytes) => bytes.len(),
                    Content::Frame(frame) => frame.rows(),
                    Content::Graph(graph) => graph.links.len(),
                };
                Ok(Metadata::File { size: size as u64, modified: Some(*at) })
            }
            None => self.list(path).map(|_| Metadata::Folder),
        }
    }

    /// A folder is there if a file is in it.
    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let plain = self.identify(folder);
        let names = self.files.keys().filter_map(|it| it.strip_prefix(&plain).ok()?.iter().next());
        let paths = Vec::from_iter(BTreeSet::from_iter(names).iter().map(|it| folder.join(it)));
        if paths.is_empty() { Err(ErrorKind::NotFound.into()) } else { Ok(paths) }
    }

    fn frame(&self, path: &Path) -> Option<Arc<dyn Frame>> {
        if let Some(Content::Frame(frame)) = self.content(path) {
            Some(frame.clone())
        } else {
            None
        }
    }

    fn clock(&self) -> fn() -> Duration {
        super::clock
    }

    fn today(&self) -> SystemTime {
        SystemTime::now()
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_set().entries(self.files.keys()).finish()
    }
}
