//! From the paths that name a log to its files.

use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::extent::Extent;
use super::pump::{Pump, Stoppable};
use crate::api::meter::Meter;
use crate::api::{Cancel, Error, Machine};
use crate::base::diagnostic::Result;
use crate::base::host::{Host, Metadata};
use crate::input::log::LogFile;
use crate::input::unreadable;
use crate::monitor::run::{Inputs, Stream};

/// The files of a log. `default()` has none, for a node that only combines its inputs.
#[derive(Default)]
pub struct Log<'a> {
    pub(super) files: Vec<LogFile<'a>>,
    /// Where they are, unless the caller has brought a reader.
    pub(super) source: Option<(Arc<dyn Host>, Vec<Part>)>,
}

/// A file, and how much of it is to be read.
#[derive(Clone)]
pub(super) struct Part {
    pub path: PathBuf,
    pub is_stream: bool,
    /// The records at its start that are passed over.
    pub read_before: u64,
    /// The bytes that it had when it was compared with a state.
    pub extent: Option<Extent>,
}

impl<'a> Log<'a> {
    /// The machine's files at these paths, and in these folders to any depth. `-` is standard input.
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Log<'a>, Error> {
        Log::open_with(paths, Arc::new(Machine))
    }

    /// Like [`Log::open`], on another host.
    pub fn open_with(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        host: Arc<dyn Host>,
    ) -> Result<Log<'a>, Error> {
        let mut search = Search { host: &*host, files: Vec::new(), seen: FxHashSet::default() };
        paths.into_iter().try_for_each(|path| search.add_named(path.as_ref()))?;
        let part = |path: PathBuf| Part {
            is_stream: may_be_endless(&*host, &path),
            path,
            read_before: 0,
            extent: None,
        };
        let parts = search.files.into_iter().map(part).collect();
        Ok(Log::of_parts(host, parts))
    }

    pub(super) fn of_parts(host: Arc<dyn Host>, parts: Vec<Part>) -> Log<'a> {
        Log { files: open_all(&host, &parts), source: Some((host, parts)) }
    }

    /// Whether it cannot be read again, and more may come for ever.
    pub(crate) fn has_stream(&self) -> bool {
        match &self.source {
            Some((_, parts)) => parts.iter().any(|part| part.is_stream),
            None => !self.files.is_empty(),
        }
    }

    /// Has its streams tell of their silences, where a thread can watch them, and of `stop`. Tells
    /// whether one can.
    pub(super) fn listen(&mut self, stop: &Cancel) -> bool {
        let pumped = self.source.as_ref().filter(|(host, _)| host.threads().is_some());
        for (at, file) in self.files.iter_mut().enumerate() {
            let reader = std::mem::replace(&mut file.reader, Box::new(io::empty()));
            file.reader = match (pumped, &self.source) {
                (_, Some((_, parts))) if !parts[at].is_stream => reader,
                (Some((host, parts)), _) => {
                    Box::new(Pump::new(open(host, &parts[at].path).1, stop))
                }
                (None, _) => Box::new(Stoppable(reader, stop.clone())),
            };
        }
        pumped.is_some()
    }

    /// One file's bytes, and its name for messages. It is read as a stream.
    pub fn from_reader(name: impl AsRef<Path>, reader: impl Read + 'a) -> Log<'a> {
        Log { files: vec![LogFile::new(name.as_ref(), reader)], source: None }
    }

    pub(crate) fn names(&self) -> Vec<PathBuf> {
        self.files.iter().map(|file| file.name.clone()).collect()
    }

    pub(in crate::api) fn into_inputs(self, streams: Vec<Stream>, meter: Meter) -> Inputs<'a> {
        let size = |(host, parts): &(Arc<dyn Host>, Vec<Part>)| {
            parts.iter().filter_map(|part| host.size(&part.path)).sum()
        };
        let has_stream = self.has_stream();
        let source = self.source.filter(|_| !has_stream);
        let size = source.as_ref().map_or(0, size);
        let files = watch_all(self.files, meter.start(size));
        let reopen = source.map(|(host, parts)| {
            Box::new(move || watch_all(open_all(&host, &parts), meter.start(size)))
                as Box<dyn Fn() -> _>
        });
        Inputs { files, reopen, streams, remarks: Vec::new() }
    }
}

impl fmt::Debug for Log<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Log").field(&self.names()).finish()
    }
}

fn open_all(host: &Arc<dyn Host>, parts: &[Part]) -> Vec<LogFile<'static>> {
    let file = |part: &Part| {
        if let Some(frame) = host.frame(&part.path) {
            return LogFile {
                read_before: part.read_before,
                ..LogFile::of_frame(&part.path, frame)
            };
        }
        let (name, reader) = open(host, &part.path);
        let reader: Box<dyn Read> = match part.extent {
            Some(extent) => Box::new(extent.of(reader)),
            None => reader,
        };
        LogFile { name, reader, read_before: part.read_before, frame: None }
    };
    parts.iter().map(file).collect()
}

fn watch_all<'a>(files: Vec<LogFile<'a>>, meter: Meter) -> Vec<LogFile<'a>> {
    files.into_iter().map(|file| watch(file, &meter)).collect()
}

pub fn watch<'a>(file: LogFile<'a>, meter: &Meter) -> LogFile<'a> {
    LogFile { reader: Box::new(meter.watch(file.reader)), ..file }
}

/// Finds each file once. The paths keep their order, and a folder's files come in natural order:
/// `9` before `10`.
struct Search<'a> {
    host: &'a dyn Host,
    files: Vec<PathBuf>,
    seen: FxHashSet<PathBuf>,
}

impl Search<'_> {
    fn add_named(&mut self, path: &Path) -> Result<()> {
        let (host, count, place) = (self.host, self.files.len(), self.host.identify(path));
        let is_new = !self.seen.contains(&place);
        self.add(path, false)?;
        let is_inside = |file: &PathBuf| host.identify(file).starts_with(&place);
        if is_new && self.files.len() == count && !self.files.iter().any(is_inside) {
            return Err(unreadable(path, &io::Error::other("the folder has no files")));
        }
        Ok(())
    }

    fn add(&mut self, path: &Path, is_found: bool) -> Result<()> {
        let failed = |error| unreadable(path, &error);
        if path == Path::new("-") {
            self.files.push(path.into());
            return Ok(());
        }
        let metadata = self.host.metadata(path).map_err(failed)?;
        // Links may lead to one file twice, or round in a circle.
        if !self.seen.insert(self.host.identify(path)) {
            return Ok(());
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        match metadata {
            Metadata::Folder => {
                let mut entries = self.host.list(path).map_err(failed)?;
                // Names that are equal in natural order must not depend on the host's order.
                entries.sort();
                alphanumeric_sort::sort_path_slice(&mut entries);
                entries.iter().try_for_each(|entry| self.add(entry, true))?;
            }
            Metadata::Stream if is_found => {
                return Err(failed(io::Error::other("it is a pipe or a device, inside a folder")));
            }
            // Such as `.gitkeep` and Spark's `_SUCCESS`. Any other empty file may be a failed export.
            Metadata::File { size: 0, .. } if is_found && name.starts_with(['.', '_']) => {}
            _ => self.files.push(path.into()),
        }
        Ok(())
    }
}

/// Whether it is standard input, a pipe or a device.
pub fn may_be_endless(host: &dyn Host, path: &Path) -> bool {
    path == Path::new("-") || host.size(path).is_none()
}

/// What messages call the file, and its bytes. `-` is standard input.
fn open(host: &Arc<dyn Host>, path: &Path) -> (PathBuf, Box<dyn Read + Send>) {
    let name = if path == Path::new("-") { "stdin".into() } else { path.into() };
    (name, Box::new(OpenedOnUse { host: host.clone(), path: path.into(), file: None }))
}

/// The same for a file that must be there.
pub fn open_one(host: &Arc<dyn Host>, path: &Path) -> Result<(PathBuf, Box<dyn Read + Send>)> {
    if path != Path::new("-") {
        host.metadata(path).map_err(|error| unreadable(path, &error))?;
    }
    Ok(open(host, path))
}

/// Opening a named pipe waits for its writer, who may be waiting for us to open another. And a
/// folder may have more files than can be open at once.
struct OpenedOnUse {
    host: Arc<dyn Host>,
    path: PathBuf,
    file: Option<Box<dyn Read + Send>>,
}

impl Read for OpenedOnUse {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.file {
            Some(file) => file.read(buffer),
            None if self.path == Path::new("-") => {
                self.file.insert(self.host.input()?).read(buffer)
            }
            None => self.file.insert(self.host.open(&self.path)?).read(buffer),
        }
    }
}
