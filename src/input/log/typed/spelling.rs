//! Typed values as a record spells them, and a frame as CSV.

use std::io::{self, Cursor, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use jiff::fmt::temporal::DateTimePrinter;

use crate::base::data::{Frame, Value};
use crate::input::log::Kind;
use crate::input::log::time::{self, DAY, Time};

/// Appends a value, or nothing for a missing one. A list or an object is JSON.
#[inline]
pub fn spell(value: &Value, text: &mut Vec<u8>) -> Kind {
    let mut put = |kind, spelling: &str| {
        text.extend_from_slice(spelling.as_bytes());
        kind
    };
    match value {
        Value::Missing => Kind::Missing,
        Value::Truth(truth) => put(Kind::Boolean, if *truth { "true" } else { "false" }),
        Value::Integer(number) => put(Kind::Number, itoa::Buffer::new().format(*number)),
        Value::Float(number) => spell_float(*number, text),
        Value::Number(number) => put(Kind::Number, number),
        Value::Text(own) => put(Kind::Text, own),
        // Older writers do not say that their bytes are text.
        Value::Bytes(bytes) => match str::from_utf8(bytes) {
            Ok(own) => put(Kind::Text, own),
            Err(_) => put(Kind::Text, &hexadecimal(bytes, &[])),
        },
        Value::Uuid(bytes) => put(Kind::Text, &hexadecimal(bytes, &[4, 6, 8, 10])),
        &Value::Date(days) => {
            let date = time::as_civil(Time::from(days) * DAY).map(|it| it.date().to_string());
            put(Kind::Text, &date.unwrap_or_else(|| format!("day {days}")))
        }
        &Value::Instant(time) => spell_time(time, b'T', b"Z", text),
        &Value::LocalTime(time) => spell_time(time, b' ', b"", text),
        &Value::TimeOfDay(time) => time::as_civil(time.into())
            .map_or(Kind::Missing, |it| put(Kind::Text, &it.time().to_string())),
        Value::List(members) => {
            spell_members(*b"[]", members.iter().map(|it| (None, it)), text);
            Kind::List
        }
        Value::Object(members) => {
            spell_members(*b"{}", members.iter().map(|(name, it)| (Some(&**name), it)), text);
            Kind::Text
        }
    }
}

/// The same as a text of its own.
pub fn spelt(value: &Value) -> (Kind, String) {
    let mut text = Vec::new();
    (spell(value, &mut text), String::from_utf8_lossy(&text).into_owned())
}

/// Where a float cannot tell whole numbers apart, it is spelt as a spreadsheet does, so that an id
/// which has lost digits draws its doubt.
fn spell_float(number: f64, text: &mut Vec<u8>) -> Kind {
    if !number.is_finite() {
        return Kind::Missing;
    } else if number.abs() >= 2f64.powi(53) {
        text.extend(format!("{number:E}").replace('E', "E+").bytes());
    } else if number as i64 as f64 == number {
        text.extend_from_slice(itoa::Buffer::new().format(number as i64).as_bytes());
    } else {
        // Writing to memory does not fail.
        _ = write!(text, "{number}");
    }
    Kind::Number
}

fn spell_time(time: Time, separator: u8, zone: &[u8], text: &mut Vec<u8>) -> Kind {
    match time::as_civil(time) {
        Some(civil) => {
            _ = DateTimePrinter::new().separator(separator).print_datetime(&civil, &mut *text);
            text.extend_from_slice(zone);
        }
        None => text.extend(time::show(time).bytes()),
    }
    Kind::Text
}

fn hexadecimal(bytes: &[u8], dashes: &[usize]) -> String {
    let dash = |at| if dashes.contains(&at) { "-" } else { "" };
    bytes.iter().enumerate().map(|(at, byte)| format!("{}{byte:02x}", dash(at))).collect()
}

fn spell_members<'a>(
    [opening, closing]: [u8; 2],
    members: impl Iterator<Item = (Option<&'a str>, &'a Value<'a>)>,
    text: &mut Vec<u8>,
) {
    text.push(opening);
    for (at, (name, member)) in members.enumerate() {
        text.extend((at > 0).then_some(b','));
        if let Some(name) = name {
            _ = serde_json::to_writer(&mut *text, name);
            text.push(b':');
        }
        let start = text.len();
        match (spell(member, text), member) {
            (Kind::Missing, _) => text.extend_from_slice(b"null"),
            (_, Value::Object(_)) => {}
            (Kind::Text, _) => {
                let own = text.split_off(start);
                _ = serde_json::to_writer(&mut *text, &String::from_utf8_lossy(&own));
            }
            _ => {}
        }
    }
    text.push(closing);
}

/// Some rows of some of a frame's columns, spelt.
#[derive(Default)]
pub struct Block {
    pub text: Vec<u8>,
    /// Column after column.
    cells: Vec<(Kind, Range<usize>)>,
    rows: usize,
}

impl Block {
    /// An error has the position of its column in the frame.
    pub fn read(
        &mut self,
        frame: &dyn Frame,
        columns: impl Iterator<Item = usize>,
        rows: Range<usize>,
    ) -> Result<(), (usize, String)> {
        self.text.clear();
        self.cells.clear();
        self.rows = rows.len();
        for (done, column) in columns.enumerate() {
            let read = frame.read(column, rows.clone(), &mut |value| {
                let start = self.text.len();
                let kind = spell(value, &mut self.text);
                // Many frames were read from CSV, and hold its lists as the texts that they were.
                let kind = if matches!(value, Value::Text(_)) { Kind::Cell } else { kind };
                self.cells.push((kind, start..self.text.len()));
            });
            read.map_err(|why| (column, why))?;
            if self.cells.len() != (done + 1) * self.rows {
                return Err((column, "it does not have one value in each row".into()));
            }
        }
        Ok(())
    }

    /// Both are counted within the block.
    #[inline]
    pub fn cell(&self, column: usize, row: usize) -> (Kind, Range<usize>) {
        self.cells[column * self.rows + row].clone()
    }
}

/// A frame for the readers that take only text, such as that of costs.
pub struct Csv {
    frame: Arc<dyn Frame>,
    names: Vec<String>,
    next: usize,
    at_hand: Cursor<Vec<u8>>,
}

impl Csv {
    pub fn new(frame: Arc<dyn Frame>) -> Csv {
        let (names, mut header) = (frame.columns(), Vec::new());
        write_row(names.iter().map(|name| (Kind::Text, name.as_bytes())), &mut header);
        Csv { frame, names, next: 0, at_hand: Cursor::new(header) }
    }
}

impl Read for Csv {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const ROWS: usize = 256;
        if self.at_hand.position() == self.at_hand.get_ref().len() as u64 {
            let (rows, columns) =
                (self.next..self.frame.rows().min(self.next + ROWS), 0..self.names.len());
            let (mut block, mut text) = (Block::default(), Vec::new());
            block.read(&*self.frame, columns.clone(), rows.clone()).map_err(|(column, why)| {
                io::Error::other(format!("in the column `{}`, {why}", self.names[column]))
            })?;
            for row in 0..rows.len() {
                let cells = columns.clone().map(|column| block.cell(column, row));
                write_row(cells.map(|(kind, at)| (kind, &block.text[at])), &mut text);
            }
            (self.next, self.at_hand) = (rows.end, Cursor::new(text));
        }
        self.at_hand.read(buffer)
    }
}

/// A header and one row as CSV.
pub fn sample(header: &[String], row: &[String]) -> String {
    let mut text = Vec::new();
    for cells in [header, row] {
        let cell = |at| (Kind::Text, cells.get(at).map_or(&[][..], String::as_bytes));
        write_row((0..header.len()).map(cell), &mut text);
    }
    String::from_utf8_lossy(&text).into_owned()
}

/// Every text is in quotes, so that none is taken for a comment or for two cells.
fn write_row<'a>(cells: impl Iterator<Item = (Kind, &'a [u8])>, text: &mut Vec<u8>) {
    for (at, (kind, cell)) in cells.enumerate() {
        text.extend((at > 0).then_some(b','));
        if !matches!(kind, Kind::Missing | Kind::Boolean | Kind::Number) {
            text.push(b'"');
            text.extend(
                cell.iter().flat_map(|&it| std::iter::repeat_n(it, 1 + usize::from(it == b'"'))),
            );
            text.push(b'"');
        } else {
            text.extend_from_slice(cell);
        }
    }
    text.push(b'\n');
}
