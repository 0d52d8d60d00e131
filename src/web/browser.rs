//! The host whose files are the page's tabs.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Deserialize;

use super::channel::{self, Blob};
use crate::Memory;
use crate::environment::{Host, Installed, Loader, Metadata, Missing, Tool};

#[derive(Debug, Deserialize)]
pub struct Tab {
    name: PathBuf,
    size: u64,
    blob: Blob,
}

#[derive(Debug, Default)]
pub struct Browser {
    tabs: BTreeMap<PathBuf, Tab>,
    /// The same files without their bytes. It knows the folders, and the errors for a wrong path.
    names: Memory,
}

impl Browser {
    pub fn new(tabs: Vec<Tab>) -> Browser {
        let mut browser = Browser::default();
        for tab in tabs {
            browser.names = browser.names.with(&tab.name, "");
            browser.tabs.insert(browser.identify(&tab.name), tab);
        }
        browser
    }

    fn tab(&self, path: &Path) -> Option<&Tab> {
        self.tabs.get(&self.identify(path))
    }
}

impl Loader for Browser {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        match self.tab(path) {
            Some(tab) => Ok(Box::new(tab.blob.reader())),
            None => self.names.open(path),
        }
    }
}

impl Host for Browser {
    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        match self.tab(path) {
            Some(tab) => Ok(Metadata::File { size: tab.size, modified: None }),
            None => self.names.metadata(path),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.names.list(folder)
    }

    fn clock(&self) -> fn() -> Duration {
        channel::clock
    }

    fn today(&self) -> SystemTime {
        channel::today()
    }

    fn find(&self, tool: Tool) -> Result<Installed, Missing> {
        let problem = "a browser cannot run a solver, so this needs the `socc` command";
        Err(Missing { tool, problem: problem.into() })
    }
}
