//! A log that is a table with a header.

use super::names::Names;
use super::{Fields, Kind, Record};
use crate::diagnostic::{Diagnostic, Result, codes::monitor::BAD_RECORD, counted};
use crate::input::decode::Decoder;
use crate::input::table::{Expected, Table};

const ABSENT: usize = usize::MAX;
/// With less text than this at hand, what is left may be only blank rows and comments.
const SURELY_A_ROW: usize = 512;

pub struct Columns<'a> {
    table: Table<'a>,
    path: std::path::PathBuf,
    header: Vec<String>,
    /// For each wanted field.
    columns: Vec<usize>,
    kind: Kind,
}

impl<'a> Columns<'a> {
    pub fn open(decoder: Decoder<'a>, names: &Names) -> Result<Self> {
        let path = decoder.path().to_owned();
        let is_column = |name: &str| names.find(name).is_some();
        let mut table =
            Table::open(decoder, Expected { is_column: &is_column, is_edge_list: false })?;
        let first = table.peek_row()?.map(|row| (row.line, row.text.to_owned()));
        let (line, text) = first.unwrap_or_default();
        let mut header = table.read_header()?;
        header
            .truncate(header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));

        let matches =
            header.iter().enumerate().filter_map(|(at, name)| Some((names.find(name)?, at)));
        let mut matches: Vec<_> = matches.collect();
        matches.sort_by_key(|(found, _)| (found.field, !found.is_exact));
        let mut columns = vec![ABSENT; names.count];
        for rivals in matches.chunk_by(|a, b| a.0.field == b.0.field) {
            let (best, column) = rivals[0];
            if let Some(&(_, other)) = rivals.get(1).filter(|(second, _)| *second == best) {
                let (one, other) = (column + 1, other + 1);
                let message = format!("columns {one} and {other} are both `{}`", header[column]);
                let error = Diagnostic::new(BAD_RECORD, message).on_line(path, line, &text);
                return Err(error.help("rename or remove one of them"));
            }
            columns[best.field] = column;
        }
        let has_semicolons = table.has_decimal_commas() && text.contains(';');
        let kind = if has_semicolons { Kind::DecimalCommaCell } else { Kind::Cell };
        Ok(Columns { table, path, header, columns, kind })
    }

    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        self.table.peek_row()?;
        let is_last_at_hand = self.table.decoder().ahead().len() < SURELY_A_ROW;
        let Some(row) = self.table.next_row()? else { return Ok(None) };
        if row.width() < self.header.len() {
            let cells = counted(row.width(), "cell", "cells");
            let message = format!("this row has {cells}, but the header has {}", self.header.len());
            return Err(Diagnostic::new(BAD_RECORD, message)
                .on_line(&self.path, row.line, row.text)
                .help(
                    "keep the separators of empty cells, and check that the row was not cut off",
                ));
        }
        let fields = Fields::Table { row, columns: &self.columns, kind: self.kind };
        Ok(Some(Record { line: row.line, text: row.text, is_last_at_hand, fields }))
    }

    pub fn has(&self, field: usize) -> bool {
        self.columns[field] != ABSENT
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.header.iter().map(String::as_str).filter(|name| !name.is_empty())
    }

    pub fn skipped(&self) -> Vec<String> {
        self.table.skipped.phrases()
    }
}
