//! All that socc needs from outside. `host` has the real machine, and one in memory.

use std::ffi::OsString;
use std::fmt;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::budget::{Attempt, Budget, GaveUp};
use super::data::Frame;
use super::diagnostic::{Diagnostic, codes::usage};
use super::source::Loader;

/// All that socc needs from outside: files, time, threads and other programs. The methods that have
/// a default describe a host with no threads and no programs.
pub trait Host: Loader + fmt::Debug + Send + Sync + RefUnwindSafe {
    /// What is at a path, with links followed.
    fn metadata(&self, path: &Path) -> io::Result<Metadata>;

    /// The paths in a folder, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>>;

    /// A function that gives the time since some fixed moment. Time-outs are measured with it.
    fn clock(&self) -> fn() -> Duration;

    /// The date and time by which waivers end and deadlines are overdue.
    fn today(&self) -> SystemTime;

    /// How many threads are worth running at once. With `None`, socc starts no thread.
    fn threads(&self) -> Option<usize> {
        None
    }

    /// The frame that stands in for the log or the table at this path, if any. Its `metadata` has
    /// its rows for a size, and `open` gives it as CSV, as those of `Memory` do.
    fn frame(&self, _path: &Path) -> Option<Arc<dyn Frame>> {
        None
    }

    /// Standard input, which a log names as `-`.
    fn input(&self) -> io::Result<Box<dyn Read + Send>> {
        Err(ErrorKind::NotFound.into())
    }

    /// Room for a log that is being sorted. No way of ending should leave it behind.
    fn scratch_file(&self) -> io::Result<Box<dyn ScratchFile>> {
        Ok(Box::new(io::Cursor::new(Vec::new())))
    }

    /// Reserves a state file, which need not exist yet, for one run. The error is `WouldBlock` while
    /// another run has it.
    fn reserve(&self, _path: &Path) -> io::Result<Box<dyn Reserved>> {
        Err(ErrorKind::Unsupported.into())
    }

    /// Looks for a solver or a model checker. Each check may ask, so remember the answer.
    fn find(&self, tool: Tool) -> Result<Installed, Missing> {
        Err(Missing { tool, problem: "this host runs no other programs".into() })
    }

    /// Runs a program until it ends or `must_stop` says so, and leaves none of its processes behind.
    /// An error reads on from the program's name: "could not be run: …".
    fn run(&self, _call: &Call, _must_stop: &dyn Fn() -> bool) -> Result<Finished, String> {
        Err("cannot be run on this host".into())
    }

    /// The folder `keep`, or a scratch folder that goes when the result is dropped.
    fn workspace(&self, keep: Option<&Path>) -> Result<Box<dyn Workspace>, Unwritable> {
        Err(Unwritable(keep.unwrap_or(".".as_ref()).into(), ErrorKind::Unsupported.into()))
    }
}

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metadata {
    /// Bytes that can be read any number of times.
    File {
        /// In bytes.
        size: u64,
        /// When it was last written. A solver's reply counts only if it is as new as its question.
        modified: Option<SystemTime>,
    },
    /// Something that [`Host::list`] can list.
    Folder,
    /// A pipe or a device, which can be read once and may never end.
    Stream,
}

impl dyn Host + '_ {
    /// `None` unless there is a plain file at the path.
    pub(crate) fn size(&self, path: &Path) -> Option<u64> {
        if let Ok(Metadata::File { size, .. }) = self.metadata(path) { Some(size) } else { None }
    }
}

/// A folder for the files that other programs are given.
pub trait Workspace: Send {
    /// Saves a file under a name without folders, and gives its absolute path.
    fn write(&self, name: &str, text: &str) -> Result<PathBuf, Unwritable>;
}

/// The path in a workspace that could not be written, and why.
#[derive(Debug)]
pub struct Unwritable(pub PathBuf, pub io::Error);

impl Unwritable {
    pub(crate) fn error(self) -> Diagnostic {
        let Unwritable(path, error) = self;
        Diagnostic::new(usage::CANNOT_WRITE, format!("cannot write `{}`: {error}", path.display()))
            .help("choose another folder for the solver's files with `--keep DIR`")
    }
}

/// A state file that no other run can have until this is dropped.
pub trait Reserved: Send {
    /// Gives it these bytes in one step that lasts, and lets only its owner read them.
    fn replace(self: Box<Self>, bytes: &[u8]) -> io::Result<()>;

    /// Whether the file is one that the reservation itself has made, and so is no log.
    fn has_made(&self, _path: &Path) -> bool {
        false
    }
}

/// A file without a name.
pub trait ScratchFile: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> ScratchFile for T {}

/// One run of another program.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Call {
    /// The path that [`Host::find`] gave.
    pub program: PathBuf,
    /// They go to the program as they are, through no shell.
    pub arguments: Vec<OsString>,
    /// Variables to add to the environment.
    pub environment: Vec<(&'static str, &'static str)>,
}

impl Call {
    pub(crate) fn new(program: &Path) -> Call {
        Call { program: program.to_owned(), ..Call::default() }
    }

    /// Runs `script`. Modules in the user's current folder must not stand in for real ones.
    pub(crate) fn python(program: &Path, script: &str) -> Call {
        let environment = vec![("PYTHONSAFEPATH", "1"), ("PYTHONIOENCODING", "utf-8")];
        Call { environment, ..Call::new(program).with(["-c", script]) }
    }

    pub(crate) fn with(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Call {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    pub(crate) fn run(&self, host: &dyn Host, budget: &Budget) -> Attempt<Finished> {
        budget.check()?;
        let ended = host.run(self, &|| budget.check().is_err());
        ended.or_else(|problem| budget.check().and(Err(GaveUp::because(problem))))
    }
}

/// What a program left when it ended.
#[derive(Debug)]
pub struct Finished {
    /// How it ended, such as `exit status: 7`, unless it succeeded.
    pub failure: Option<String>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

/// A solver or a model checker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are the programs' names")]
#[non_exhaustive]
pub enum Tool {
    Prism,
    Storm,
    Z3,
    Cvc5,
}

/// A tool that was found.
#[derive(Clone, Debug)]
pub struct Installed {
    /// The program to run.
    pub path: PathBuf,
    /// As the program states it.
    pub version: String,
    /// Whether `path` is a Python that has stormpy, in place of the `storm` program.
    pub is_python: bool,
}

/// A tool that was not found. It displays with the way to install the tool.
#[derive(Clone, Debug)]
pub struct Missing {
    /// The one that was looked for.
    pub tool: Tool,
    /// Why it cannot be used.
    pub problem: String,
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; to install {}: {}", self.problem, self.tool.name(), self.tool.install())
    }
}

impl Tool {
    pub(crate) const ALL: [Tool; 4] = [Tool::Prism, Tool::Storm, Tool::Z3, Tool::Cvc5];

    pub(crate) fn name(self) -> &'static str {
        ["prism", "storm", "z3", "cvc5"][self as usize]
    }

    /// The environment variable that names the program.
    pub(crate) fn variable(self) -> String {
        format!("SOCC_{}", self.name().to_uppercase())
    }

    pub(crate) fn install(self) -> &'static str {
        match self {
            Tool::Prism => {
                "download it from https://www.prismmodelchecker.org and set SOCC_PRISM to its bin/prism"
            }
            Tool::Storm => "`pip install stormpy==2.0.0`",
            Tool::Z3 => "`pip install z3-solver` or `apt install z3`",
            Tool::Cvc5 => "`apt install cvc5`",
        }
    }
}
