//! Records whose values are untyped text: the cells of a row, or the parts of a line.

use std::ops::Range;

use super::names::{Inside, Match, Names};
use super::paths::PathReader;
use super::scanner::{Flaw, Scanned};
use super::{Batch, Kind};
use crate::base::diagnostic::codes::monitor::BAD_RECORD;
use crate::base::diagnostic::{Diagnostic, Result};

/// What is read from the cells that have one name.
pub struct Use {
    pub whole: Option<Match>,
    pub inside: Vec<Inside>,
}

impl Use {
    pub fn of(name: &str, names: &Names) -> Option<Use> {
        let (whole, inside) = (names.find(name), names.inside(name));
        (whole.is_some() || !inside.is_empty()).then_some(Use { whole, inside })
    }

    /// The columns of a header that are read, with their positions.
    pub fn of_header(header: &[String], names: &Names) -> Vec<(usize, Use)> {
        let exact = Vec::from_iter(
            header.iter().filter_map(|name| names.find(name)).filter(|it| it.is_exact),
        );
        let column = |(position, name): (usize, &String)| {
            let mut usage = Use::of(name, names)?;
            usage.whole.take_if(|wanted| {
                !wanted.is_exact && exact.iter().any(|it| it.field == wanted.field)
            });
            Some((position, usage))
        };
        let mut columns: Vec<_> = header.iter().enumerate().filter_map(column).collect();
        // A column that is spelt like a whole path comes before a look inside another.
        columns.sort_by_key(|(_, usage)| !usage.inside.is_empty());
        columns
    }

    pub fn fields(&self) -> impl Iterator<Item = usize> {
        let inside = self.inside.iter().map(|inside| inside.wanted);
        self.whole.into_iter().chain(inside).map(|wanted| wanted.field)
    }

    /// Gives the cell to the record that comes next in the batch. An empty cell is missing.
    pub fn read(
        &self,
        cell: &str,
        kind: Kind,
        paths: &mut PathReader,
        batch: &mut Batch,
    ) -> Scanned<()> {
        let start = batch.append(cell.as_bytes());
        self.read_in_place(start..start + cell.len(), kind, paths, batch)
    }

    /// The same for a cell that is in the batch's text already.
    #[inline(always)]
    pub fn read_in_place(
        &self,
        at: Range<usize>,
        kind: Kind,
        paths: &mut PathReader,
        batch: &mut Batch,
    ) -> Scanned<()> {
        let record = batch.size();
        if at.is_empty() {
            return Ok(());
        }
        let kind = kind.refined(&batch.text[at.clone()]);
        if let Some(wanted) = self.whole {
            if !batch.has_as_good(wanted, record) {
                batch.point(wanted, record, kind, at.clone());
            } else if batch.contradicts(wanted, record, &batch.text[at.clone()]) {
                return Err(Flaw::Repeated);
            }
        }
        if self.inside.is_empty() {
            return Ok(());
        }
        paths.load(&batch.text[at]);
        paths.read(&self.inside, batch, record)
    }
}

/// Refuses a header in which two columns stand for one field. The error has no place yet.
pub fn refuse_rivals(header: &[String], names: &Names) -> Result<()> {
    let matches = header.iter().enumerate().filter_map(|(at, name)| Some((names.find(name)?, at)));
    let mut matches: Vec<_> = matches.collect();
    matches.sort_by_key(|(found, _)| (found.field, !found.is_exact));
    for rivals in matches.chunk_by(|a, b| a.0.field == b.0.field) {
        let (best, column) = rivals[0];
        if let Some(&(_, other)) = rivals.get(1).filter(|(second, _)| *second == best) {
            let (one, other) = (column + 1, other + 1);
            let message = format!("columns {one} and {other} are both `{}`", header[column]);
            return Err(Diagnostic::new(BAD_RECORD, message).help("rename or remove one of them"));
        }
    }
    Ok(())
}
