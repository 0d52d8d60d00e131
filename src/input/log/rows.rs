//! A log that is a table.

use super::cells::{Use, refuse_rivals};
use super::names::Names;
use super::number::DecimalMarks;
use super::paths::PathReader;
use super::shape::SKIPPED;
use super::{BATCH, Batch, Kind, RecordSource};
use crate::base::diagnostic::codes::monitor::BAD_RECORD;
use crate::base::diagnostic::{Diagnostic, Result, counted};
use crate::input::decode::{Decoder, MAX_RECORD_BYTES};
use crate::input::table::{Expected, Table};

/// With less text than this at hand, what is left may be only blank rows and comments.
const SURELY_A_ROW: usize = 512;

const OTHER_READINGS: &str = "if the log has no header, say how it is read in its `log` block: \
     `columns time, user, _, event;`, `pattern \"...\";` or `format logfmt;`";

pub struct Rows<'a> {
    table: Table<'a>,
    path: std::path::PathBuf,
    header: Vec<String>,
    /// How many cells each row has at least.
    width: usize,
    columns: Vec<Column>,
    kind: Kind,
    paths: PathReader,
}

/// A column that is read.
struct Column {
    position: usize,
    usage: Use,
    marks: DecimalMarks,
}

impl<'a> Rows<'a> {
    pub fn with_header(decoder: Decoder<'a>, names: &Names) -> Result<Self> {
        let is_column = |name: &str| Use::of(name, names).is_some();
        let mut table =
            Table::open(decoder, Expected { is_column: &is_column, is_edge_list: false })?;
        let line = table.peek_row()?.map_or(1, |row| row.line);
        let mut header = table.read_header()?;
        header
            .truncate(header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));

        refuse_rivals(&header, names)
            .map_err(|error| error.on_line(table.decoder().path(), line, ""))?;
        Ok(Rows::new(table, header.len(), header, names))
    }

    /// A row may have more cells than there are names, but no other number than the first row.
    pub fn without_header(decoder: Decoder<'a>, columns: &[String], names: &Names) -> Result<Self> {
        let name = |name: &String| if name == SKIPPED { String::new() } else { name.clone() };
        let header: Vec<_> = columns.iter().map(name).collect();
        let table = Table::without_header(decoder, &header)?;
        let width = table.width();
        Ok(Rows::new(table, width, header, names))
    }

    fn new(table: Table<'a>, width: usize, header: Vec<String>, names: &Names) -> Self {
        let column = |(position, usage)| Column { position, usage, marks: DecimalMarks::default() };
        let columns = Use::of_header(&header, names).into_iter().map(column).collect();
        let kind = if table.has_semicolons() { Kind::DecimalCommaCell } else { Kind::Cell };
        let path = table.decoder().path().to_owned();
        Rows { table, path, header, width, columns, kind, paths: PathReader::default() }
    }

    #[inline(always)]
    fn add_row(&mut self, batch: &mut Batch) -> Result<bool> {
        let Some(row) = self.table.next_row()? else { return Ok(false) };
        if row.width() < self.width {
            let (cells, line) = (counted(row.width(), "cell", "cells"), row.line);
            let message =
                format!("this row has {cells}, but {}", self.table.stated_width(self.width));
            let advice = "keep the separators of empty cells, and check that the row is whole";
            return Err(Diagnostic::new(BAD_RECORD, message)
                .on_line(&self.path, line, "")
                .help(advice));
        }
        let start = batch.append(row.store().as_bytes());
        for Column { position, usage, marks } in &mut self.columns {
            let (at, name) = (row.range(*position), &self.header[*position]);
            let cell = &row.store().as_bytes()[at.clone()];
            usage
                .read_in_place(start + at.start..start + at.end, self.kind, &mut self.paths, batch)
                .map_err(|flaw| {
                    let error = flaw.error().note(format!("it is in the column `{name}`"));
                    error.on_line(&self.path, row.line, "")
                })?;
            if let Some(doubt) = marks.note(cell, row.line, self.kind) {
                let warning = doubt.warning(&self.path, name);
                batch.remarks.push((warning, usage.whole.map(|wanted| wanted.field)));
            }
        }
        batch.end_record(row.line);
        Ok(true)
    }

    /// Without a wanted name in it, the first row may be anything.
    fn may_lack_header(&self) -> bool {
        !self.table.is_named() && !self.header.is_empty()
    }
}

impl RecordSource for Rows<'_> {
    fn fill(&mut self, _: &Names, batch: &mut Batch) -> Result<bool> {
        batch.forget_text();
        let mut has_more = self.add_row(batch);
        while has_more == Ok(true)
            && batch.size() < BATCH
            && !self.may_wait()
            && batch.text.len() < MAX_RECORD_BYTES
        {
            has_more = self.add_row(batch);
        }
        has_more.map_err(|error| {
            batch.truncate(batch.size());
            self.other_reading().into_iter().fold(error, Diagnostic::help)
        })
    }

    fn may_wait(&self) -> bool {
        self.table.decoder().ahead().len() < SURELY_A_ROW
    }

    fn names(&self) -> Vec<&str> {
        let is_data = |name: &String| {
            name.starts_with(|c: char| c.is_ascii_digit())
                || name.contains(['=', '"'])
                || name.len() > 80
        };
        // A record that was taken for the header must not be quoted.
        if self.may_lack_header() && self.header.iter().any(is_data) {
            return vec!["…"];
        }
        self.header.iter().map(String::as_str).filter(|name| !name.is_empty()).collect()
    }

    fn declared(&self) -> Option<Vec<usize>> {
        Some(self.columns.iter().flat_map(|column| column.usage.fields()).collect())
    }

    fn skipped(&self) -> Vec<String> {
        self.table.skipped.phrases()
    }

    fn other_reading(&self) -> Option<String> {
        self.may_lack_header().then(|| OTHER_READINGS.into())
    }
}
