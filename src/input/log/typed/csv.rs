//! Typed rows as CSV, for the readers that take only text.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use super::frame_column::FrameColumn;
use crate::base::data::Frame;
use crate::input::log::Kind;

pub struct Csv {
    frame: Arc<dyn Frame>,
    columns: Vec<FrameColumn>,
    /// Where there is no header, those that go before each value.
    names: Option<Vec<String>>,
    next: usize,
    at_hand: Cursor<Vec<u8>>,
}

impl Csv {
    pub fn new(frame: Arc<dyn Frame>) -> Csv {
        let names = frame.columns();
        let columns = (0..names.len()).map(FrameColumn::new).collect();
        Csv { frame, columns, names: None, next: 0, at_hand: Cursor::new(line_of(&names).into()) }
    }

    /// Only the values that are there, each after its name. So a row is written alike when later
    /// ones have brought more columns.
    pub fn without_header(frame: Arc<dyn Frame>) -> Csv {
        Csv { names: Some(frame.columns()), at_hand: Cursor::default(), ..Csv::new(frame) }
    }

    fn more(&mut self) -> io::Result<Vec<u8>> {
        const ROWS: usize = 256;
        let (frame, mut cells, mut text) = (&*self.frame, Vec::new(), Vec::new());
        let rows = self.next..frame.rows().min(self.next + ROWS);
        for column in &mut self.columns {
            column.write(frame, rows.clone(), &mut cells).map_err(|why| {
                let name = &frame.columns()[column.position];
                io::Error::other(format!("in the column `{name}`, {why}"))
            })?;
        }
        for row in 0..rows.len() {
            for column in &self.columns {
                let (kind, at) = column.cell(row);
                match &self.names {
                    None => write_cell(column.position > 0, kind, &cells[at], &mut text),
                    Some(names) => {
                        write_named(&names[column.position], kind, &cells[at], &mut text)
                    }
                }
            }
            text.push(b'\n');
        }
        self.next = rows.end;
        Ok(text)
    }
}

impl Read for Csv {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.at_hand.position() == self.at_hand.get_ref().len() as u64 {
            self.at_hand = Cursor::new(self.more()?);
        }
        self.at_hand.read(buffer)
    }
}

pub fn line_of(cells: &[String]) -> String {
    let mut text = Vec::new();
    for (position, cell) in cells.iter().enumerate() {
        write_cell(position > 0, Kind::Text, cell.as_bytes(), &mut text);
    }
    String::from_utf8_lossy(&text).into_owned() + "\n"
}

fn write_named(name: &str, kind: Kind, cell: &[u8], text: &mut Vec<u8>) {
    if !cell.is_empty() {
        write_cell(true, Kind::Text, name.as_bytes(), text);
        // A date of pandas becomes a midnight when its column gains a time of day.
        write_cell(true, kind, cell.strip_suffix(b" 00:00:00").unwrap_or(cell), text);
    }
}

/// Every text is in quotes, so that none is taken for a comment or for two cells.
fn write_cell(has_comma: bool, kind: Kind, cell: &[u8], text: &mut Vec<u8>) {
    let is_bare = cell.is_empty() || matches!(kind, Kind::Boolean | Kind::Number);
    let quote = (!is_bare).then_some(b'"');
    text.extend(has_comma.then_some(b',').into_iter().chain(quote));
    text.extend(cell.iter().flat_map(|&it| std::iter::repeat_n(it, 1 + usize::from(it == b'"'))));
    text.extend(quote);
}
