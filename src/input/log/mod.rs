//! Logs, read in small batches of records. Only the fields that are asked for are kept.

mod batch;
mod cells;
mod contents;
mod dates;
mod documents;
mod json;
mod lines;
mod members;
mod names;
pub mod network;
mod number;
pub mod order;
mod paths;
mod projected;
mod rows;
mod scanner;
mod shape;
pub mod time;
pub mod typed;
mod value;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use batch::{BATCH, Batch, Place, members};
pub use contents::{BlockContents, Contents, FileFields, Occurrence, Seen};
pub use members::{Member, Members, shared_length};
pub use number::Number;
pub use scanner::MAX_NESTING;
pub use shape::{NamedShape, Shape};
pub use value::{Kind, Value};

use super::decode::{Decoder, Purpose};
use crate::base::data::Frame;
use crate::base::diagnostic::codes::monitor::{BAD_CONFIGURATION, LINES_SKIPPED};
use crate::base::diagnostic::{Diagnostic, Result, listed};
use dates::Dates;
use documents::Documents;
use lines::{Lines, Logfmt, Pattern};
use names::Names;
use rows::Rows;
use typed::csv::line_of;
use typed::{FrameRows, Opened, Typed};

/// One way of reading the records of a file.
trait RecordSource {
    /// Adds the records that are at hand to an empty batch, and waits for input only if there are
    /// none. `false` at the end of the file. After an error the batch has the records before it.
    fn fill(&mut self, names: &Names, batch: &mut Batch) -> Result<bool>;

    /// Whether `fill` may have to wait for input.
    fn may_wait(&self) -> bool;

    /// The file's own names for its fields, or the first of very many.
    fn names(&self) -> Vec<&str>;

    /// The wanted fields that a header promises, if there is one.
    fn declared(&self) -> Option<Vec<usize>> {
        None
    }

    /// The lines that were not records, blank ones aside: `["1 title line"]`.
    fn skipped(&self) -> Vec<String> {
        Vec::new()
    }

    /// Advice on another way to read the file, for when its records do not fit.
    fn other_reading(&self) -> Option<String> {
        None
    }
}

/// A file of a log. It is not read before its turn.
pub struct LogFile<'a> {
    /// For messages.
    pub name: PathBuf,
    pub reader: Box<dyn Read + 'a>,
    /// How many records at its start an earlier run has read. They are passed over.
    pub read_before: u64,
    pub frame: Option<Arc<dyn Frame>>,
}

impl<'a> LogFile<'a> {
    pub fn new(name: impl Into<PathBuf>, reader: impl Read + 'a) -> Self {
        LogFile { name: name.into(), reader: Box::new(reader), read_before: 0, frame: None }
    }

    /// One byte of its reader is taken for each row, so that what watches the readers of files
    /// follows a frame too.
    pub fn of_frame(name: impl Into<PathBuf>, frame: Arc<dyn Frame>) -> Self {
        LogFile { frame: Some(frame), ..LogFile::new(name, io::repeat(0)) }
    }
}

pub struct Log<'a> {
    fields: Vec<String>,
    names: Names,
    /// Until the first records have been looked at for a date: the field that should be the time.
    time_field: Option<usize>,
    shape: Shape,
    /// For each file, the block that reads it, and for each block, its `pattern`.
    blocks: Vec<usize>,
    patterns: Vec<Option<regex::Regex>>,
    unopened: std::iter::Zip<std::vec::IntoIter<LogFile<'a>>, std::ops::RangeFrom<u32>>,
    current: Option<(PathBuf, Box<dyn RecordSource + 'a>)>,
    batch: Batch,
    /// The records that an earlier run held back, which come before those of the files.
    held: std::vec::IntoIter<Batch>,
    /// How many records of the current file are still to be passed over.
    to_skip: u64,
    /// How the last batch ended, which counts once its records have been handed out.
    has_more: Result<bool>,
    contents: Contents,
}

impl<'a> Log<'a> {
    /// A name in the log stands for the field that is spelt like it, or failing that, for the one
    /// that differs from it only in case.
    pub fn new(files: Vec<LogFile<'a>>, fields: &[String], shape: &Shape) -> Result<Self> {
        let blocks =
            files.iter().map(|file| shape.block_for(&file.name)).collect::<Result<Vec<_>>>()?;
        let patterns = (0..=shape.named.len()).map(|block| shape.of_block(block).regex());
        Ok(Log {
            fields: fields.to_vec(),
            names: Names::new(fields),
            time_field: None,
            shape: shape.clone(),
            patterns: patterns
                .collect::<Result<_, _>>()
                .map_err(|why| Diagnostic::new(BAD_CONFIGURATION, why))?,
            contents: Contents::new(&files, fields.len(), 1 + shape.named.len()),
            blocks,
            unopened: files.into_iter().zip(0..),
            current: None,
            batch: Batch::new(fields.len()),
            held: Default::default(),
            to_skip: 0,
            has_more: Ok(false),
        })
    }

    pub fn open(
        path: &Path,
        reader: impl Read + 'a,
        fields: &[String],
        shape: &Shape,
    ) -> Result<Self> {
        Log::new(vec![LogFile::new(path, reader)], fields, shape)
    }

    /// Unless the first record has a time in that field, `Contents::dates` will watch another.
    pub fn watch_dates(&mut self, time_field: usize) {
        self.time_field = Some(time_field);
    }

    /// Makes it the rest of a log of which earlier runs have seen this much.
    pub fn go_on_from(&mut self, seen: Seen, held: Vec<Batch>) {
        self.contents.go_on_from(seen);
        self.held = held.into_iter();
    }

    /// The next records, or `None` at the end. It waits for input only if none is at hand, and
    /// the batch may be empty.
    pub fn next_batch(&mut self) -> Result<Option<&Batch>> {
        if let Some(held) = self.held.next() {
            self.batch = held;
            return Ok(Some(&self.batch));
        }
        self.batch.clear();
        let has_more = self.has_more.clone()?;
        match self.current.take_if(|_| !has_more) {
            Some((path, source)) => {
                self.contents.end_file(&path, &*source, self.blocks[self.batch.file as usize])?;
                let skipped = source.skipped();
                if !skipped.is_empty() {
                    let message = format!("skipped {} in `{}`", listed(skipped), path.display());
                    self.batch.remarks.push((Diagnostic::new(LINES_SKIPPED, message), None));
                }
                return Ok(Some(&self.batch));
            }
            None if has_more => {}
            None => {
                let Some((LogFile { name, reader, read_before, frame }, file)) =
                    self.unopened.next()
                else {
                    return Ok(None);
                };
                let source = match frame {
                    Some(frame) => self.open_frame(&name, frame, reader)?,
                    None => self.open_file(&name, reader, self.blocks[file as usize])?,
                };
                self.to_skip = read_before;
                (self.current, self.batch.file) = (Some((name, source)), file);
            }
        }
        if let Some((_, source)) = &mut self.current {
            self.has_more = source.fill(&self.names, &mut self.batch);
            if self.to_skip > 0 {
                let count = self.to_skip.min(self.batch.size() as u64);
                self.batch.drop_first(count as usize);
                self.to_skip -= count;
            }
            let block = self.blocks[self.batch.file as usize];
            self.contents.add(&self.batch, block);
            if !self.shape.named.is_empty() {
                self.batch.mark(self.shape.first_marker + block);
            }
        }
        Ok(Some(&self.batch))
    }

    fn open_frame(
        &mut self,
        name: &Path,
        frame: Arc<dyn Frame>,
        pace: Box<dyn Read + 'a>,
    ) -> Result<Box<dyn RecordSource + 'a>> {
        self.survey(name, &frame.columns(), || typed::first_row(&*frame));
        Ok(Box::new(FrameRows::new(name, frame, pace, &self.names)?))
    }

    /// Does for typed rows what a look at its first lines does for a text.
    fn survey(&mut self, name: &Path, header: &[String], first: impl FnOnce() -> Vec<String>) {
        if header.iter().all(String::is_empty) {
            self.contents.blank_files.push(name.display().to_string());
        } else if let Some(time_field) = self.time_field.take() {
            let mut first = first();
            first.resize(header.len(), String::new());
            let start = line_of(header) + &line_of(&first);
            self.find_dates(name, (&start, &Shape::default()), time_field);
        }
    }

    fn open_file(
        &mut self,
        name: &Path,
        reader: Box<dyn Read + 'a>,
        block: usize,
    ) -> Result<Box<dyn RecordSource + 'a>> {
        let (shape, is_column) =
            (self.shape.of_block(block), |it: &str| cells::Use::of(it, &self.names).is_some());
        let reader = match typed::open(name, reader, shape.sheet.as_deref())? {
            Opened::Text(reader) => reader,
            Opened::Frame(frame) => return self.open_frame(name, frame, Box::new(io::repeat(0))),
            Opened::Rows(mut rows) => {
                rows.find_header(&shape.columns, &is_column)?;
                self.survey(name, rows.columns(), || rows.first_row());
                return Ok(Box::new(Typed::new(name, rows, &self.names)?));
            }
        };
        let mut decoder = Decoder::new(name, reader, Purpose::Log)?;
        if self.patterns[block].is_some() {
            decoder.accept_markup();
        }
        if !skip_blank_lines(&mut decoder)? {
            self.contents.blank_files.push(name.display().to_string());
        } else if let Some(time_field) = self.time_field.take() {
            self.find_dates(name, (decoder.ahead(), &self.shape.clone()), time_field);
        }
        self.source(decoder, block)
    }

    /// Reads the start of the log twice: for its names, and for their values in the first record.
    fn find_dates(
        &mut self,
        path: &Path,
        (start, shape): (&str, &Shape),
        time_field: usize,
    ) -> Option<()> {
        let first_batch = |fields: &[String]| {
            let mut log = Log::open(path, start.as_bytes(), fields, shape).ok()?;
            while log.next_batch().ok()??.size() == 0 {}
            Some(log)
        };
        let known = first_batch(&self.fields)?;
        let time = time::Calendar::default().read(known.batch.value(time_field, 0));
        if matches!(time, Ok(Some(_))) {
            return None;
        }
        let names = Vec::from_iter(known.current?.1.names().into_iter().map(String::from));
        let all = first_batch(&names)?;
        let dates = names.iter().enumerate().find_map(|(at, name)| {
            let field = self.names.find(name).map_or(self.fields.len(), |found| found.field);
            Dates::new(name, field, all.batch.value(at, 0))
        })?;
        if self.names.find(&dates.name).is_none() {
            self.fields.push(dates.name.clone());
            (self.names, self.batch) = (Names::new(&self.fields), Batch::new(self.fields.len()));
        }
        self.contents.dates = Some(dates);
        Some(())
    }

    fn source(&self, mut decoder: Decoder<'a>, block: usize) -> Result<Box<dyn RecordSource + 'a>> {
        let (shape, pattern, names) =
            (self.shape.of_block(block), &self.patterns[block], &self.names);
        let is_json = !shape.is_lined() && (shape.records.is_some() || is_json(&decoder));
        if !is_json {
            decoder.keep_lines_whole();
        }
        Ok(if let Some(regex) = pattern {
            Box::new(Lines::new(decoder, Pattern::new(regex.clone(), names)))
        } else if shape.is_logfmt {
            Box::new(Lines::new(decoder, Logfmt::default()))
        } else if !shape.columns.is_empty() {
            Box::new(Rows::without_header(decoder, &shape.columns, names)?)
        } else if is_json {
            Box::new(Documents::new(decoder, shape))
        } else {
            Box::new(Rows::with_header(decoder, names)?)
        })
    }

    /// Whether `next_batch` may have to wait for input.
    pub fn may_wait(&self) -> bool {
        self.current.as_ref().is_none_or(|(_, source)| source.may_wait())
    }

    /// What the files that have ended held.
    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    pub fn into_contents(self) -> Contents {
        self.contents
    }
}

/// Waits for the first text, and tells whether there is any.
fn skip_blank_lines(decoder: &mut Decoder) -> Result<bool> {
    // A document of JSON may be one endless line.
    decoder.cut_after_braces();
    while decoder.ahead().trim_start().is_empty() {
        decoder.consume(decoder.ahead().rfind('\n').map_or(0, |last| last + 1));
        if !decoder.fill()? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A damaged first line must not turn a JSON log into a table, so the name counts too.
fn is_json(decoder: &Decoder) -> bool {
    let mut lines = decoder.ahead().trim_start().lines().map(str::trim).take(3);
    let first = lines.next().unwrap_or("");
    let inside = first.trim_start_matches(['[', ' ', '\t']);
    first.starts_with('{')
        || (first.starts_with('[') && (inside.is_empty() || inside.starts_with(['{', ']'])))
        || lines.any(|line| line.starts_with("{\"") && line.ends_with('}'))
        || has_json_name(decoder.path())
}

fn has_json_name(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let name = name.strip_suffix(".gz").or(name.strip_suffix(".zst")).unwrap_or(&name);
    [".json", ".jsonl", ".ndjson"].iter().any(|ending| name.ends_with(ending))
}
