//! A log or a table that is read column by column.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Columns;
use super::frame_column::FrameColumn;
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
    /// One for each of those that are used.
    readers: Vec<FrameColumn>,
    next: usize,
}

impl<'a> FrameRows<'a> {
    pub fn new(path: &Path, frame: Arc<dyn Frame>, pace: Bytes<'a>, names: &Names) -> Result<Self> {
        let columns = Columns::new(path, frame.columns(), names)?;
        let readers = columns.positions().map(FrameColumn::new).collect();
        Ok(FrameRows { path: path.into(), frame, pace, columns, readers, next: 0 })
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
        let FrameRows { path, frame, pace, columns, readers, next } = self;
        let rows = *next..frame.rows().min(*next + BATCH);
        pace.read_exact(&mut [0; BATCH][..rows.len()]).map_err(|error| unreadable(path, &error))?;
        let here = |error: Diagnostic| error.on_line(&*path, rows.start + 1, "");
        batch.forget_text();
        let (mut whole, names) = (0, &columns.names);
        for (reader, (position, usage)) in readers.iter_mut().zip(&columns.used) {
            batch.write(|text| reader.write(&**frame, rows.clone(), text)).map_err(|why| {
                batch.truncate(0);
                let message = format!("cannot read the column `{}`: {why}", names[*position]);
                here(Diagnostic::new(BAD_RECORD, message))
            })?;
            // A column that is just one field goes in at once, which is quicker than row by row.
            if let Some(field) = usage.whole.filter(|_| usage.inside.is_empty()) {
                batch.point_column(field, reader.cells());
            }
            whole += usize::from(usage.inside.is_empty());
        }
        // Most logs have no such mark at all, which is quicker to see than cell by cell.
        let has_marks = memchr::memchr2(b'.', b',', &batch.text).is_some();
        for (column, reader) in readers.iter().enumerate().take(whole).filter(|_| has_marks) {
            for (cell, line) in reader.cells().zip(rows.start + 1..) {
                columns.note_marks(column, cell, (path, line), batch);
            }
        }
        for (row, line) in (rows.start + 1..=rows.end).enumerate() {
            columns.add_record(whole, (path, line), batch, |at, _, _| Ok(readers[at].cell(row)))?;
        }
        if batch.text.len() > BATCH * MAX_RECORD_BYTES {
            batch.truncate(0);
            let message = format!("rows here have more than {} MiB each", MAX_RECORD_BYTES >> 20);
            let error = Diagnostic::new(INPUT_TOO_LARGE, message);
            return Err(here(error.help("shorten the values that the rules read")));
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
