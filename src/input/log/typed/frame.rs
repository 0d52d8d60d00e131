//! A log or a table that a program has in memory.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Columns;
use super::block::Block;
use super::spelling::spelt;
use crate::base::data::Frame;
use crate::base::diagnostic::codes::input::INPUT_TOO_LARGE;
use crate::base::diagnostic::codes::monitor::BAD_RECORD;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::input::decode::MAX_RECORD_BYTES;
use crate::input::decompress::Bytes;
use crate::input::log::names::Names;
use crate::input::log::{BATCH, Batch, RecordSource};
use crate::input::unreadable;

/// A run can be cancelled only where its log may wait, so a frame says so after this many rows.
const ROWS_BETWEEN_WAITS: usize = 256 * BATCH;

pub(in crate::input::log) struct FrameRows<'a> {
    path: PathBuf,
    frame: Arc<dyn Frame>,
    /// See `LogFile::of_frame`.
    pace: Bytes<'a>,
    columns: Columns,
    next: usize,
    block: Block,
}

impl<'a> FrameRows<'a> {
    pub fn new(path: &Path, frame: Arc<dyn Frame>, pace: Bytes<'a>, names: &Names) -> Result<Self> {
        let columns = Columns::new(path, frame.columns(), names)?;
        Ok(FrameRows { path: path.into(), frame, pace, columns, next: 0, block: Block::default() })
    }
}

/// As `TypedRows::first_row`.
pub fn first_row(frame: &dyn Frame) -> Vec<String> {
    let mut cells = vec![String::new(); frame.columns().len()];
    for (column, cell) in cells.iter_mut().enumerate() {
        let values = frame.read(column, 0..frame.rows().min(1));
        values.iter().flatten().for_each(|value| *cell = spelt(value).1);
    }
    cells
}

impl RecordSource for FrameRows<'_> {
    fn fill(&mut self, _: &Names, batch: &mut Batch) -> Result<bool> {
        let FrameRows { path, frame, pace, columns, next, block } = self;
        let rows = *next..frame.rows().min(*next + BATCH);
        pace.read_exact(&mut [0; BATCH][..rows.len()]).map_err(|error| unreadable(path, &error))?;
        block.read(&**frame, columns.positions(), rows.clone()).map_err(|(column, why)| {
            let message = format!("cannot read the column `{}`: {why}", columns.names[column]);
            let error = Diagnostic::new(BAD_RECORD, message).on_line(&*path, rows.start + 1, "");
            error.help("convert it to text, numbers or times")
        })?;
        if block.text.len() > BATCH * MAX_RECORD_BYTES {
            let message = format!("rows here have more than {} MiB each", MAX_RECORD_BYTES >> 20);
            let error =
                Diagnostic::new(INPUT_TOO_LARGE, message).on_line(&*path, rows.start + 1, "");
            return Err(error.help("shorten the values that the rules read"));
        }
        batch.forget_text();
        let start = batch.append(&block.text);
        for (row, line) in (rows.start + 1..=rows.end).enumerate() {
            columns.add_record((path, line), batch, |column, _, _| {
                let (kind, at) = block.cell(column, row);
                Ok((kind, start + at.start..start + at.end))
            })?;
        }
        *next = rows.end;
        Ok(rows.end < frame.rows())
    }

    fn may_wait(&self) -> bool {
        self.next.is_multiple_of(ROWS_BETWEEN_WAITS)
    }

    fn names(&self) -> Vec<&str> {
        self.columns.named()
    }

    fn declared(&self) -> Option<Vec<usize>> {
        Some(self.columns.fields())
    }
}
