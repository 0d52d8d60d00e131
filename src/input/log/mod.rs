//! Logs: JSON Lines and CSV, read a record at a time. Only the fields that are asked for are kept.

mod columns;
mod json;
mod names;
mod number;
mod scanner;
pub mod time;
mod value;

use std::io::Read;
use std::path::Path;

pub use json::MAX_NESTING;
pub use number::Number;
pub use value::{Kind, Value};

use super::decode::{Decoder, Purpose};
use super::table::Row;
use crate::diagnostic::{Diagnostic, Result, codes::monitor::BAD_RECORD};
use columns::Columns;
use json::Objects;
use names::Names;

pub struct Log<'a>(Format<'a>);

enum Format<'a> {
    Json(Box<(Decoder<'a>, Objects)>),
    Table(Box<Columns<'a>>),
}

/// One step of a log.
pub struct Record<'a> {
    pub line: usize,
    /// The record as it was written.
    pub text: &'a str,
    /// Whether reading the next record may have to wait for input.
    pub is_last_at_hand: bool,
    fields: Fields<'a>,
}

enum Fields<'a> {
    Json(&'a Objects),
    Table { row: Row<'a>, columns: &'a [usize], kind: Kind },
}

impl<'a> Record<'a> {
    /// The value of a field, by its position among those that the log was opened with.
    #[inline(always)]
    pub fn get(&self, field: usize) -> Value<'a> {
        match &self.fields {
            Fields::Json(objects) => objects.get(field),
            Fields::Table { row, columns, kind } => match row.cell(columns[field]).as_bytes() {
                [] => Value::MISSING,
                text @ [b'[', .., b']'] => Value { kind: Kind::List, text },
                text => Value { kind: *kind, text },
            },
        }
    }
}

impl<'a> Log<'a> {
    /// Waits for the first line, to tell the format. A name in the log stands for the field that
    /// is spelt like it, or failing that, for the one that differs from it only in case.
    pub fn open(path: &Path, reader: impl Read + 'a, fields: &[String]) -> Result<Self> {
        let mut decoder = Decoder::new(path, reader, Purpose::Log)?;
        while decoder.ahead().trim_start().is_empty() {
            let has_more = match decoder.ahead().trim_start_matches('\n') {
                "" => decoder.fill()?,
                _ => decoder.advance()?,
            };
            if !has_more {
                break;
            }
        }
        let names = Names::new(fields);
        Ok(Log(if is_json(path, decoder.ahead().trim_start()) {
            Format::Json(Box::new((decoder, Objects::new(names))))
        } else {
            Format::Table(Box::new(Columns::open(decoder, &names)?))
        }))
    }

    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        let (decoder, objects) = match &mut self.0 {
            Format::Table(columns) => return columns.next_record(),
            Format::Json(json) => &mut **json,
        };
        loop {
            if !decoder.advance()? {
                return Ok(None);
            }
            match objects.read(decoder.line()) {
                Ok(()) => break,
                Err(_) if decoder.line().trim().is_empty() => {}
                Err(flaw) => {
                    let (problem, advice) = flaw.explain(decoder.line());
                    let error = Diagnostic::new(BAD_RECORD, problem).help(advice);
                    return Err(error.on_line(
                        decoder.path(),
                        decoder.line_number(),
                        decoder.line(),
                    ));
                }
            }
        }
        let ahead = decoder.ahead();
        Ok(Some(Record {
            line: decoder.line_number(),
            text: decoder.line(),
            is_last_at_hand: !ahead.starts_with('{') && ahead.trim_start().is_empty(),
            fields: Fields::Json(objects),
        }))
    }

    /// Whether the header, or a record so far, has the field.
    pub fn has(&self, field: usize) -> bool {
        match &self.0 {
            Format::Json(json) => json.1.has_occurred(field),
            Format::Table(columns) => columns.has(field),
        }
    }

    /// The log's own names for its fields; of a JSON log, the first few.
    pub fn names(&self) -> Vec<&str> {
        match &self.0 {
            Format::Json(json) => json.1.names().collect(),
            Format::Table(columns) => columns.names().collect(),
        }
    }

    /// The lines that were not records, blank ones aside: `["1 title line"]`.
    pub fn skipped(&self) -> Vec<String> {
        match &self.0 {
            Format::Json(_) => Vec::new(),
            Format::Table(columns) => columns.skipped(),
        }
    }
}

/// A damaged first line must not turn a JSON log into a table, so the name counts too.
fn is_json(path: &Path, start: &str) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let mut lines = start.lines().map(str::trim).take(3);
    let first = lines.next().unwrap_or("");
    let is_array = first
        .strip_prefix('[')
        .is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with(['{', ']']));
    first.starts_with('{')
        || is_array
        || lines.any(|line| line.starts_with("{\"") && line.ends_with('}'))
        || [".json", ".jsonl", ".ndjson"].iter().any(|ending| name.ends_with(ending))
}
