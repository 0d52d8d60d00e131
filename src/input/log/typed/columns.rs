//! The columns of typed rows, and the fields that they give to a record.

use std::ops::Range;
use std::path::Path;

use crate::base::diagnostic::Result;
use crate::input::log::cells::{Use, refuse_rivals};
use crate::input::log::names::Names;
use crate::input::log::paths::PathReader;
use crate::input::log::{Batch, Kind};

pub struct Columns {
    pub names: Vec<String>,
    /// Those that are read, with their positions. Those that no path looks into come first.
    pub used: Vec<(usize, Use)>,
    paths: PathReader,
}

impl Columns {
    pub fn new(path: &Path, header: Vec<String>, names: &Names) -> Result<Columns> {
        refuse_rivals(&header, names)
            .map_err(|error| error.note(format!("they are in `{}`", path.display())))?;
        let used = Use::of_header(&header, names);
        Ok(Columns { names: header, used, paths: PathReader::default() })
    }

    /// Of those that are read.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.used.iter().map(|&(position, _)| position)
    }

    pub fn named(&self) -> Vec<&str> {
        self.names.iter().map(String::as_str).filter(|name| !name.is_empty()).collect()
    }

    pub fn fields(&self) -> Vec<usize> {
        self.used.iter().flat_map(|(_, usage)| usage.fields()).collect()
    }

    /// Reads the used columns from the `first` on. `cell` is given a column's place among those that
    /// are used, and among all. It says where in the batch's text the value lies.
    #[inline]
    pub fn add_record(
        &mut self,
        first: usize,
        (path, line): (&Path, usize),
        batch: &mut Batch,
        mut cell: impl FnMut(usize, usize, &mut Batch) -> Result<(Kind, Range<usize>)>,
    ) -> Result<()> {
        for (column, (position, usage)) in self.used.iter().enumerate().skip(first) {
            let read = cell(column, *position, batch).and_then(|(kind, at)| {
                usage.read_in_place(at, kind, &mut self.paths, batch).map_err(|flaw| flaw.error())
            });
            read.map_err(|error| {
                batch.truncate(batch.size());
                let name = &self.names[*position];
                error.note(format!("it is in the column `{name}`")).on_line(path, line, "")
            })?;
        }
        batch.end_record(line);
        Ok(())
    }
}
