//! One column of a frame, spelt as its cells would be in a CSV file.

use std::ops::Range;

use super::spelling::{Form, Times, spell};
use crate::base::data::{Frame, Value};
use crate::input::log::Kind;
use crate::input::log::time::DAY;

pub struct FrameColumn {
    pub position: usize,
    times: Times,
    /// That of its times without a zone.
    local: Form,
    /// Of the rows that were last written.
    kinds: Vec<Kind>,
    places: Vec<Range<usize>>,
}

impl FrameColumn {
    pub fn new(frame: &dyn Frame, position: usize) -> FrameColumn {
        let local = if has_only_midnights(frame, position) { Form::Date } else { Form::Local };
        let (times, kinds, places) = Default::default();
        FrameColumn { position, times, local, kinds, places }
    }

    /// Appends the cells of these rows.
    pub fn write(
        &mut self,
        frame: &dyn Frame,
        rows: Range<usize>,
        text: &mut Vec<u8>,
    ) -> Result<(), String> {
        self.kinds.clear();
        self.places.clear();
        if frame.read_texts(self.position, rows.clone(), text, &mut self.places) {
            self.kinds.resize(self.places.len(), Kind::Cell);
        } else {
            self.places.clear();
            for value in frame.read(self.position, rows.clone())? {
                let (start, kind) = (text.len(), self.spell(value, text));
                self.kinds.push(kind);
                self.places.push(start..text.len());
            }
        }
        let is_whole = self.places.len() == rows.len();
        if is_whole { Ok(()) } else { Err("it does not have one value in each row".into()) }
    }

    /// The cells that were last written, with their places in that text.
    #[inline(always)]
    pub fn cells(&self) -> impl Iterator<Item = (Kind, Range<usize>)> {
        self.kinds.iter().copied().zip(self.places.iter().cloned())
    }

    pub fn cell(&self, row: usize) -> (Kind, Range<usize>) {
        (self.kinds[row], self.places[row].clone())
    }

    #[inline(always)]
    fn spell(&mut self, value: Value, text: &mut Vec<u8>) -> Kind {
        match value {
            // Many frames were read from CSV, and hold its lists as the texts that they were.
            Value::Text(own) => {
                text.extend_from_slice(own.as_bytes());
                Kind::Cell
            }
            Value::Integer(number) => {
                text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
                Kind::Number
            }
            Value::Instant(time) => self.times.spell(time, Form::Utc, text),
            Value::LocalTime(time) => self.times.spell(time, self.local, text),
            other => spell(&other, text),
        }
    }
}

/// pandas has no type for dates, and keeps them so.
fn has_only_midnights(frame: &dyn Frame, column: usize) -> bool {
    const ROWS: usize = 256;
    let is_midnight = |value: &Value| match value {
        Value::LocalTime(time) => time % DAY == 0,
        other => matches!(other, Value::Missing | Value::Date(_)),
    };
    (0..frame.rows()).step_by(ROWS).all(|start| {
        let values = frame.read(column, start..frame.rows().min(start + ROWS));
        values.is_ok_and(|values| values.iter().all(is_midnight))
    })
}
