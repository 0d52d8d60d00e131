//! An audit for a page, with the proof of what it read.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::{Event, Log, MonitorOptions, Monitors};
use crate::api::{Diagnostic, Error, Status};
use crate::base::data::Frame;
use crate::base::diagnostic::{self as inner, codes::usage, counted};
use crate::base::host::{Host, Metadata, ScratchFile};
use crate::base::source::Loader;
use crate::input::log::time;
use crate::monitor::config::{About, Monitor};
use crate::report::evidence::{Evidence, File};
use crate::report::trail::Trail;

/// What the page needs of an audit.
pub struct Audited {
    pub status: Status,
    pub trail: Trail,
    pub evidence: Evidence,
    pub remarks: Vec<Diagnostic>,
}

impl Monitors {
    /// Runs the monitors of these names, or all. `sources` are the files that they came from.
    pub(in crate::api) fn audit(
        &self,
        (names, sources): (&[String], &[PathBuf]),
        logs: &[PathBuf],
        options: &MonitorOptions,
    ) -> Result<Audited, Error> {
        if options.state.is_some() {
            let error = inner::Diagnostic::new(usage::BAD_OPTION, "a report keeps no `state`");
            Err(error.help("give it the whole log"))?;
        }
        let witness = Arc::new(Witness { host: self.host.clone(), digests: Arc::default() });
        let monitors = self.only(names)?.with_host(witness.clone());
        let mut remarks = monitors.diagnostics.clone();
        let mut keep = |event: Event| {
            if let Event::Diagnostic(remark) = event {
                remarks.push(remark.clone());
            }
        };
        let log = Log::open_with(logs, witness.clone())?;
        let (audit, trail) =
            monitors.run_keeping(true, log, options, &mut io::sink(), &mut keep)?;
        let file = |role: &str, path: &Path, content| File {
            role: role.into(),
            path: path.display().to_string(),
            content,
            sha256: witness.digest(path),
        };
        let mut files = Vec::new();
        for path in sources {
            // The rules were loaded before, so their files are read once more.
            if self.host.size(path).is_some() {
                _ = witness.open(path).and_then(|mut it| io::copy(&mut it, &mut io::sink()));
            }
            files.push(file("rules", path, String::new()));
        }
        for (at, path) in trail.files.iter().enumerate() {
            files.push(file(
                "log",
                path,
                trail.extents.get(at).copied().unwrap_or_default().in_words(),
            ));
        }
        for (name, path, rows) in &trail.tables {
            files.push(file(
                &format!("table {name}"),
                path,
                counted(*rows as usize, "row", "rows"),
            ));
        }
        files.extend(options.waivers.iter().map(|path| file("waivers", path, String::new())));
        let today = options.today(&|| self.now()).ok().and_then(time::as_civil);
        let evidence = Evidence {
            rules: monitors.config.monitors.iter().map(about).collect(),
            files,
            options: monitors.spelt(names, options),
            date: today.map(|it| it.date().to_string()).unwrap_or_default(),
        };
        Ok(Audited { status: audit.status, trail, evidence, remarks })
    }

    /// The options that bear on the findings, as on the command line.
    fn spelt(&self, names: &[String], options: &MonitorOptions) -> Vec<String> {
        let MonitorOptions { until, today, sort, late, waivers, tables, .. } = options;
        let mut all = Vec::from_iter(names.iter().map(|name| format!("--monitor {name}")));
        all.extend(until.iter().map(|time| format!("--until {time}")));
        all.extend(today.iter().map(|date| format!("--today {date}")));
        all.extend(sort.then(|| "--sort".into()));
        all.extend(late.map(|it| format!("--late {}", time::show_length(it.as_nanos() as _))));
        all.extend(waivers.iter().map(|path| format!("--waivers {}", path.display())));
        all.extend(tables.iter().map(|(name, path)| format!("--table {name}={}", path.display())));
        all.extend(self.config.allowed.all().map(|code| format!("--allow {code}")));
        all
    }
}

/// Where the spec's own words are not at hand, the formula is spelt anew.
fn about(monitor: &Monitor) -> About {
    let mut about = monitor.about.clone();
    if about.source.is_empty() {
        let observed = monitor.observe.iter().map(|it| format!("observe {}", it.formula));
        let inputs = (!monitor.inputs.is_empty())
            .then(|| format!("aggregate of {}", monitor.inputs.join(", ")));
        let parts = observed.chain(monitor.each.iter().map(|rule| rule.text.clone())).chain(inputs);
        about.source = Vec::from_iter(parts).join("\n");
    }
    about
}

type Digests = Arc<Mutex<FxHashMap<PathBuf, String>>>;

/// A host that notes the digest of each file as it is read, so that the digest is of the very bytes
/// that were audited, also in a file that grows or a pipe.
#[derive(Debug)]
struct Witness {
    host: Arc<dyn Host>,
    digests: Digests,
}

struct Hashed {
    file: Box<dyn Read + Send>,
    path: PathBuf,
    /// Until the file has ended.
    digest: Option<Sha256>,
    digests: Digests,
}

impl Witness {
    fn watch(&self, path: &Path, file: Box<dyn Read + Send>) -> Box<dyn Read + Send> {
        Box::new(Hashed {
            file,
            path: path.into(),
            digest: Some(Sha256::new()),
            digests: self.digests.clone(),
        })
    }

    fn digest(&self, path: &Path) -> Option<String> {
        let path = if path == Path::new("-") { Path::new("stdin") } else { path };
        self.digests.lock().ok()?.get(path).cloned()
    }
}

impl Read for Hashed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.digest.iter_mut().for_each(|digest| digest.update(&buffer[..count]));
        if let Some(digest) = self.digest.take_if(|_| count == 0 && !buffer.is_empty())
            && let Ok(mut digests) = self.digests.lock()
        {
            let hex = digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
            digests.insert(self.path.clone(), hex);
        }
        Ok(count)
    }
}

impl Loader for Witness {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        Ok(self.watch(path, self.host.open(path)?))
    }

    fn identify(&self, path: &Path) -> PathBuf {
        self.host.identify(path)
    }
}

impl Host for Witness {
    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.host.metadata(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.host.list(folder)
    }

    fn clock(&self) -> fn() -> Duration {
        self.host.clock()
    }

    fn today(&self) -> SystemTime {
        self.host.today()
    }

    fn threads(&self) -> Option<usize> {
        self.host.threads()
    }

    fn frame(&self, path: &Path) -> Option<Arc<dyn Frame>> {
        self.host.frame(path)
    }

    fn input(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(self.watch("stdin".as_ref(), self.host.input()?))
    }

    fn scratch_file(&self) -> io::Result<Box<dyn ScratchFile>> {
        self.host.scratch_file()
    }
}
