//! Finds the files of the tables that monitors read.

use std::path::PathBuf;

use super::log::{open_one, watch};
use super::{MonitorOptions, Monitors};
use crate::api::meter::{Meter, unless_cancelled};
use crate::base::diagnostic::codes::usage;
use crate::base::diagnostic::{Diagnostic, Result, listed};
use crate::input::log::LogFile;
use crate::monitor::run::tables::TableRows;
use crate::report::trail::Trail;

impl Monitors {
    /// The position and the file of each table that they read.
    fn table_files(&self, options: &MonitorOptions) -> Result<Vec<(usize, PathBuf)>> {
        let tables = &self.config.tables;
        for (at, (name, _)) in options.tables.iter().enumerate() {
            if !tables.iter().any(|table| table.name == *name) {
                let names = tables.iter().map(|table| table.name.as_str());
                let advice = match tables.is_empty() {
                    true => "declare it with `table`, and read it in an `each`".into(),
                    false => format!("the tables are {}", listed(names.clone())),
                };
                let error =
                    Diagnostic::new(usage::NOT_IN_SPEC, format!("no rule reads a table `{name}`"));
                return Err(error.suggest(name, names, advice));
            }
            if options.tables[..at].iter().any(|(other, _)| other == name) {
                let error =
                    Diagnostic::new(usage::BAD_OPTION, format!("the table `{name}` has two files"));
                return Err(error.help("give each table once"));
            }
        }
        let file = |at: usize| {
            let named = options.tables.iter().find(|(name, _)| *name == tables[at].name);
            (at, named.map_or_else(|| self.beside(&tables[at].file), |(_, path)| path.clone()))
        };
        Ok((0..tables.len())
            .filter(|&at| !self.config.readers_of(at).is_empty())
            .map(file)
            .collect())
    }

    /// One for each of the configuration's tables. The trail hears of those that were read.
    pub(super) fn read_tables(
        &self,
        options: &MonitorOptions,
        trail: &mut Trail,
    ) -> Result<Vec<TableRows>> {
        let mut all = Vec::from_iter(self.config.tables.iter().map(|_| TableRows::default()));
        for (at, path) in self.table_files(options)? {
            let name = &self.config.tables[at].name;
            let (shown, file) = open_one(&self.host, &path).map_err(|error| {
                error.note(format!(
                    "it is the table `{name}`; `--table {name}=FILE` names another file"
                ))
            })?;
            let file = match self.host.frame(&path) {
                Some(frame) => LogFile::of_frame(shown, frame),
                None => LogFile::new(shown, file),
            };
            let file = watch(file, &Meter::new(&options.cancel, &Default::default()));
            let read = TableRows::read(&self.config, at, file);
            all[at] = read.or_else(|error| unless_cancelled(&options.cancel).and(Err(error)))?;
            trail.tables.push((name.clone(), path, all[at].count));
        }
        Ok(all)
    }
}
