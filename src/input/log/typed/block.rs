//! A frame's rows as text: a few at a time for a log, and as CSV for the other readers.

use std::io::{self, Cursor, Read};
use std::ops::Range;
use std::sync::Arc;

use super::spelling::{Times, spell};
use crate::base::data::{Frame, Value};
use crate::input::log::Kind;

/// Some rows of some of a frame's columns, spelt.
#[derive(Default)]
pub struct Block {
    pub text: Vec<u8>,
    /// Column after column.
    cells: Vec<(Kind, Range<usize>)>,
    rows: usize,
    times: Times,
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
        for column in columns {
            let values = frame.read(column, rows.clone()).map_err(|why| (column, why))?;
            if values.len() != rows.len() {
                return Err((column, "it does not have one value in each row".into()));
            }
            let Block { text, cells, times, .. } = self;
            // Taken one by one, the usual values need no call to drop them.
            cells.extend(values.into_iter().map(|value| {
                let start = text.len();
                let kind = match value {
                    // Many frames were read from CSV, and hold its lists as the texts they were.
                    Value::Text(own) => {
                        text.extend_from_slice(own.as_bytes());
                        Kind::Cell
                    }
                    Value::Missing => Kind::Missing,
                    Value::Instant(time) => times.spell(time, true, text),
                    Value::LocalTime(time) => times.spell(time, false, text),
                    other => spell(&other, text),
                };
                (kind, start..text.len())
            }));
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
