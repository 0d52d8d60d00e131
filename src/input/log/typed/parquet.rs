//! A Parquet file as a frame, whose columns are unpacked as their rows are asked for.

use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use arrow_array::RecordBatchReader;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;

use super::files::caught;
use super::{Batches, parquet_footer};
use crate::base::data::{Frame, Value};
use crate::base::diagnostic::codes::input::BAD_PARQUET;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::abbreviate;
use crate::input::log::time::DAY;

const ROWS_AT_ONCE: usize = 256;
const ADVICE: &str = "check that the file is whole, and packed with Snappy, zstd, gzip or LZ4";

pub fn starts(head: &[u8]) -> bool {
    matches!(head, [b'P', b'A', b'R', b'1', next, ..] if !matches!(next, b'\t' | b'\n' | b'\r' | b' '..=b'~'))
}

pub struct Parquet {
    bytes: bytes::Bytes,
    /// It is never changed.
    footer: AssertUnwindSafe<ArrowReaderMetadata>,
    columns: Vec<Column>,
}

#[derive(Default)]
struct Column {
    window: Mutex<Option<Window>>,
    has_dates: OnceLock<bool>,
}

/// The rows of one column that are unpacked, and the reader of those after them.
struct Window {
    start: usize,
    batches: Batches,
    reader: ParquetRecordBatchReader,
}

impl Parquet {
    pub fn open(path: &Path, bytes: Vec<u8>) -> Result<Parquet> {
        let bytes = bytes::Bytes::from(bytes);
        let footer = caught(|| parquet_footer::read(&bytes)).map_err(|cause| {
            let message = format!("cannot read the Parquet file `{}`", path.display());
            Diagnostic::new(BAD_PARQUET, format!("{message}: {}", shown(&cause))).help(ADVICE)
        })?;
        let columns = footer.schema().fields().iter().map(|_| Column::default()).collect();
        Ok(Parquet { bytes, footer: AssertUnwindSafe(footer), columns })
    }

    /// Gives `read` a frame that has these rows of the column, and no other column.
    fn with_rows<T>(
        &self,
        column: usize,
        rows: &Range<usize>,
        read: impl FnOnce(&Batches) -> Result<T, String>,
    ) -> Result<T, String> {
        let mut kept = self.columns[column].window.lock().unwrap_or_else(PoisonError::into_inner);
        let window = caught(|| self.move_window(kept.take(), column, rows))
            .map_err(|cause| format!("{}; {ADVICE}", shown(&cause)))?;
        read(&kept.insert(window).batches)
    }

    fn move_window(
        &self,
        window: Option<Window>,
        column: usize,
        rows: &Range<usize>,
    ) -> Result<Window, ParquetError> {
        let mut window = match window {
            Some(window) if window.start <= rows.start => window,
            _ => {
                let (bytes, footer) = (self.bytes.clone(), self.footer.clone());
                let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, footer)
                    .with_projection(ProjectionMask::roots(self.footer.parquet_schema(), [column]))
                    .with_batch_size(ROWS_AT_ONCE)
                    .build()?;
                Window { start: 0, batches: Batches::new(reader.schema()), reader }
            }
        };
        window.start = rows.start;
        while window.batches.rows() < rows.end {
            let batch = window.reader.next().ok_or_else(parquet_footer::miscounted)??;
            window.batches.forget_before(rows.start);
            window.batches.push(batch);
        }
        Ok(window)
    }

    /// pandas has no type for dates, and keeps them as a column of midnights without a zone.
    fn has_dates(&self, column: usize) -> bool {
        let is_midnight = |value: &Value| match value {
            Value::LocalTime(time) => time % DAY == 0,
            other => *other == Value::Missing,
        };
        let has_only_midnights = |start: usize| {
            let rows = start..self.rows().min(start + ROWS_AT_ONCE);
            let test = |it: &Batches| Ok(it.read(0, rows.clone())?.iter().all(is_midnight));
            self.with_rows(column, &rows, test) == Ok(true)
        };
        *self.columns[column].has_dates.get_or_init(|| {
            parquet_footer::note(&self.footer, "pandas").is_some()
                && (0..self.rows()).step_by(ROWS_AT_ONCE).all(has_only_midnights)
        })
    }
}

impl Frame for Parquet {
    fn columns(&self) -> Vec<String> {
        self.footer.schema().fields().iter().map(|field| field.name().clone()).collect()
    }

    fn rows(&self) -> usize {
        self.footer.metadata().file_metadata().num_rows() as usize
    }

    fn read(&self, column: usize, rows: Range<usize>) -> Result<Vec<Value<'_>>, String> {
        let has_dates = self.has_dates(column);
        let own = |value: Value| match value {
            Value::LocalTime(time) if has_dates => Value::Date((time / DAY) as i64),
            other => other.into_owned(),
        };
        self.with_rows(column, &rows, |it| {
            Ok(it.read(0, rows.clone())?.into_iter().map(own).collect())
        })
    }

    fn read_texts(
        &self,
        column: usize,
        rows: Range<usize>,
        text: &mut Vec<u8>,
        places: &mut Vec<Range<usize>>,
    ) -> bool {
        self.with_rows(column, &rows, |it| Ok(it.read_texts(0, rows.clone(), text, places)))
            == Ok(true)
    }
}

fn shown(cause: &str) -> String {
    // What follows may be a value's bytes, and logs hold personal data.
    let cause = cause.split(". Bytes:").next().unwrap_or(cause);
    abbreviate(cause.rsplit("Parquet error: ").next().unwrap_or(cause), 120).to_string()
}
