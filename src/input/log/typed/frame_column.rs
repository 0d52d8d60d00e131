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
}

impl FrameColumn {
    pub fn new(frame: &dyn Frame, position: usize) -> FrameColumn {
        let local = if has_only_midnights(frame, position) { Form::Date } else { Form::Local };
        FrameColumn { position, times: Times::default(), local }
    }

    pub fn read<'a>(
        &self,
        frame: &'a dyn Frame,
        rows: Range<usize>,
    ) -> Result<Vec<Value<'a>>, String> {
        let values = frame.read(self.position, rows.clone())?;
        let is_whole = values.len() == rows.len();
        if is_whole { Ok(values) } else { Err("it does not have one value in each row".into()) }
    }

    #[inline(always)]
    pub fn spell(&mut self, value: &Value, text: &mut Vec<u8>) -> Kind {
        match value {
            // Many frames were read from CSV, and hold its lists as the texts that they were.
            Value::Text(own) => {
                text.extend_from_slice(own.as_bytes());
                Kind::Cell
            }
            Value::Missing => Kind::Missing,
            Value::Integer(number) => {
                text.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes());
                Kind::Number
            }
            Value::Instant(time) => self.times.spell(*time, Form::Utc, text),
            Value::LocalTime(time) => self.times.spell(*time, self.local, text),
            other => spell(other, text),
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
