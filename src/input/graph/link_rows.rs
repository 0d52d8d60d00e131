//! The rows of a table of links, with or without a header.

use super::builder::Builder;
use super::columns::{Columns, says_both};
use super::names::tidy;
use crate::base::diagnostic::codes::input::BAD_TABLE;
use crate::base::diagnostic::{Diagnostic, Result, counted};
use crate::input::table::{Row, Table};

/// A row that is kept while others are read.
pub struct SavedRow {
    pub cells: Vec<String>,
    pub line: usize,
    pub text: String,
}

impl SavedRow {
    pub fn of(row: Row, width: usize) -> SavedRow {
        let cells = row.cells().take(width).map(|cell| tidy(cell).into_owned()).collect();
        SavedRow { cells, line: row.line, text: row.text.to_owned() }
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

/// `same_width` is the width that every row must have, and the line that set it.
pub fn read_rows(
    table: &mut Table,
    builder: &mut Builder,
    columns: &Columns,
    same_width: Option<(usize, usize)>,
    mut watch: impl FnMut(Row, [u32; 2]),
) -> Result<()> {
    let (path, is_spaced) = (builder.path, table.is_parted_by_blanks());
    while let Some(row) = table.next_row()? {
        let here = |error: Diagnostic| error.on_line(path, row.line, row.text);
        if let Some((expected, line)) = same_width
            && row.width() != expected
            && row.extent() > 1
            && row.extent() != expected
            && width(row, is_spaced) != expected
        {
            let cells = counted(width(row, is_spaced), "cell", "cells");
            let message = format!("this row has {cells}, but line {line} has {expected}");
            return Err(here(Diagnostic::new(BAD_TABLE, message)
                .help("write one link a line, quote names that hold the separator, and start a title with `#`")
                .help("an adjacency list must be exported again as an edge list")));
        }
        let names = [columns.from, columns.to].map(|column| tidy(row.cell(column)));
        let chance = columns.chance.map(|column| row.cell(column));
        let is_undirected = says_both(&columns.directions, |at| row.cell(at));
        watch(row, builder.row([&names[0], &names[1]], chance, is_undirected).map_err(here)?);
    }
    Ok(())
}

/// An edge list's row may end in a comment, or in NetworkX's `{'weight': 4}`.
pub fn width(row: Row, is_spaced: bool) -> usize {
    let is_tail = |cell: &str| is_spaced && cell.starts_with(['#', '{']);
    row.cells().skip(2).position(is_tail).map_or(row.width(), |extra| 2 + extra)
}
