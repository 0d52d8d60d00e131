//! The columns of typed rows, and the fields that they give to a record.

use std::ops::Range;
use std::path::Path;

use crate::base::diagnostic::Result;
use crate::input::log::cells::{Use, refuse_rivals};
use crate::input::log::names::Names;
use crate::input::log::number::DecimalMarks;
use crate::input::log::paths::PathReader;
use crate::input::log::{Batch, Kind};

pub struct Columns {
    pub names: Vec<String>,
    /// Those that are read, with their positions. Those that no path looks into come first.
    pub used: Vec<(usize, Use)>,
    /// For each of those.
    marks: Vec<DecimalMarks>,
    paths: PathReader,
}

impl Columns {
    pub fn new(path: &Path, header: Vec<String>, names: &Names) -> Result<Columns> {
        refuse_rivals(&header, names)
            .map_err(|error| error.note(format!("they are in `{}`", path.display())))?;
        let used = Use::of_header(&header, names);
        let marks = used.iter().map(|_| DecimalMarks::default()).collect();
        Ok(Columns { names: header, used, marks, paths: PathReader::default() })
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

    /// Watches the texts of a column that is used, as those of a CSV file are.
    #[inline(always)]
    pub fn note_marks(
        &mut self,
        column: usize,
        (kind, at): (Kind, Range<usize>),
        (path, line): (&Path, usize),
        batch: &mut Batch,
    ) {
        if kind == Kind::Cell
            && let Some(doubt) = self.marks[column].note(&batch.text[at], line, kind)
        {
            let (position, usage) = &self.used[column];
            let warning = doubt.warning(path, &self.names[*position]);
            batch.remarks.push((warning, usage.whole.map(|wanted| wanted.field)));
        }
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
        for column in first..self.used.len() {
            let position = self.used[column].0;
            let read = cell(column, position, batch).and_then(|(kind, at)| {
                self.note_marks(column, (kind, at.clone()), (path, line), batch);
                let usage = &self.used[column].1;
                usage.read_in_place(at, kind, &mut self.paths, batch).map_err(|flaw| flaw.error())
            });
            read.map_err(|error| {
                batch.truncate(batch.size());
                let name = &self.names[position];
                error.note(format!("it is in the column `{name}`")).on_line(path, line, "")
            })?;
        }
        batch.end_record(line);
        Ok(())
    }
}
