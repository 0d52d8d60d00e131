//! Logs and tables whose rows come with types, and not as text. Whatever gives `TypedRows` or is
//! a `Frame` can be one.

#[cfg(feature = "formats")]
mod arrow;
#[cfg(feature = "formats")]
mod arrow_texts;
mod columns;
pub mod csv;
#[cfg(feature = "formats")]
mod files;
mod frame;
mod frame_column;
#[cfg(feature = "formats")]
mod parquet;
#[cfg(feature = "formats")]
mod parquet_footer;
pub mod spelling;
#[cfg(feature = "formats")]
mod xlsx;

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[cfg(feature = "formats")]
pub use arrow::Batches;
#[cfg(feature = "formats")]
pub use files::hide_caught_panics;
pub(super) use frame::{FrameRows, first_row};

use super::names::Names;
use super::{BATCH, Batch, Kind, RecordSource};
use crate::base::data::{Frame, Value};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::input::decode::MAX_RECORD_BYTES;
use crate::input::decompress::{Bytes, read_head};
use crate::input::unreadable;
use columns::Columns;

/// A value that is there.
#[derive(Clone)]
#[cfg_attr(not(feature = "formats"), allow(dead_code))]
pub enum Cell {
    Spelt(Kind, String),
    /// What somebody typed, which may be a list or a number as in a CSV file.
    Typed(String),
    /// An error for whoever reads it. It has no place yet.
    Unusable(Diagnostic),
}

/// Its line, counted from 1, and its cells, each with its position among the columns.
pub type Row = (usize, Vec<(usize, Cell)>);

pub trait TypedRows {
    /// The first rows may be titles and names. `stated` are the names of a table
    /// that has no header, and `is_column` knows those that will be read.
    fn find_header(&mut self, stated: &[String], is_column: &dyn Fn(&str) -> bool) -> Result<()>;

    fn columns(&self) -> &[String];

    /// The cells of the first row in all columns, as far as they can be read.
    fn first_row(&self) -> Vec<String>;

    fn next_row(&mut self) -> Result<Option<Row>>;

    /// The rows that were not records, blank ones aside: `["1 title line"]`.
    fn skipped(&self) -> Vec<String>;
}

#[cfg_attr(not(feature = "formats"), allow(dead_code))]
pub enum Opened<'a> {
    Text(Bytes<'a>),
    Rows(Box<dyn TypedRows>),
    Frame(Arc<dyn Frame>),
}

/// Tells by its first bytes what a file is.
#[cfg_attr(not(feature = "formats"), allow(unused_variables))]
pub fn open<'a>(path: &Path, mut file: Bytes<'a>, sheet: Option<&str>) -> Result<Opened<'a>> {
    let head = read_head(&mut file).map_err(|error| unreadable(path, &error))?;
    #[cfg(feature = "formats")]
    {
        let (is_parquet, is_workbook) = (parquet::starts(&head), xlsx::starts(&head, path));
        if is_parquet || is_workbook {
            let bytes = files::whole(path, head, file)?;
            return Ok(match is_parquet {
                true => Opened::Frame(Arc::new(parquet::Parquet::open(path, bytes)?)),
                false => Opened::Rows(Box::new(xlsx::Sheet::read(path, bytes, sheet)?)),
            });
        }
    }
    Ok(Opened::Text(Box::new(Cursor::new(head).chain(file))))
}

impl Cell {
    #[cfg_attr(not(feature = "formats"), allow(dead_code))]
    fn of(value: &Value) -> Option<Cell> {
        let (kind, text) = spelling::spelt(value);
        (kind != Kind::Missing).then_some(Cell::Spelt(kind, text))
    }

    /// Its kind and its spelling in a record.
    pub fn spelt(&self) -> Result<(Kind, &str)> {
        Ok(match self {
            Cell::Spelt(kind, text) => (*kind, text),
            Cell::Typed(text) => (Kind::Cell, text),
            Cell::Unusable(error) => return Err(error.clone()),
        })
    }
}

/// A row's cells side by side, up to its last.
pub fn texts(cells: &[(usize, Cell)]) -> Vec<String> {
    let mut texts = vec![String::new(); cells.iter().map(|(at, _)| at + 1).max().unwrap_or(0)];
    for (at, cell) in cells {
        texts[*at] = cell.spelt().map_or("#", |(_, text)| text).into();
    }
    texts
}

pub(super) struct Typed {
    path: PathBuf,
    rows: Box<dyn TypedRows>,
    columns: Columns,
}

impl Typed {
    pub fn new(path: &Path, rows: Box<dyn TypedRows>, names: &Names) -> Result<Typed> {
        let columns = Columns::new(path, rows.columns().to_vec(), names)?;
        Ok(Typed { path: path.into(), rows, columns })
    }

    fn add(&mut self, (line, cells): Row, batch: &mut Batch) -> Result<()> {
        self.columns.add_record(0, (&self.path, line), batch, |_, position, batch| {
            let cell = cells.iter().find(|(at, _)| *at == position);
            let (kind, text) = cell.map_or(Ok((Kind::Missing, "")), |(_, cell)| cell.spelt())?;
            let start = batch.append(text.as_bytes());
            Ok((kind, start..start + text.len()))
        })
    }
}

impl RecordSource for Typed {
    fn fill(&mut self, _: &Names, batch: &mut Batch) -> Result<bool> {
        batch.forget_text();
        while batch.size() < BATCH && batch.text.len() < MAX_RECORD_BYTES {
            let Some(row) = self.rows.next_row()? else { return Ok(false) };
            self.add(row, batch)?;
        }
        Ok(true)
    }

    /// Nothing else lets a cancelled run end before the file does.
    fn may_wait(&self) -> bool {
        true
    }

    fn names(&self) -> Vec<&str> {
        self.columns.named()
    }

    fn declared(&self) -> Option<Vec<usize>> {
        Some(self.columns.fields())
    }

    fn skipped(&self) -> Vec<String> {
        self.rows.skipped()
    }
}
