//! A few records together, stored field by field. A set of them is the bits of one word.

use std::ops::Range;

use super::{Kind, Value};

/// The last bit of a word is left for the caller.
pub const BATCH: usize = 63;
/// How many bytes can be read past the end of any value.
pub(super) const PADDING: usize = 48;

/// Where a value lies in the text.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub start: u32,
    pub end: u32,
    pub kind: Kind,
    /// Whether its name was spelt exactly like the field.
    pub is_exact: bool,
}

pub(super) struct Column {
    /// The records that have the field, even as `null`.
    pub present: u64,
    pub slots: [Slot; BATCH + 1],
}

pub struct Batch {
    /// Ends in `PADDING` zeros.
    pub(super) text: Vec<u8>,
    pub(super) columns: Vec<Column>,
    /// Each record's line number, and where it lies in the text.
    pub(super) lines: Vec<(usize, Range<usize>)>,
}

impl Batch {
    pub(super) fn new(fields: usize) -> Batch {
        let slot = Slot { start: 0, end: 0, kind: Kind::Missing, is_exact: false };
        let column = |_| Column { present: 0, slots: [slot; BATCH + 1] };
        Batch { text: Vec::new(), columns: (0..fields).map(column).collect(), lines: Vec::new() }
    }

    pub(super) fn clear(&mut self) {
        self.columns.iter_mut().for_each(|column| column.present = 0);
        self.lines.clear();
    }

    pub fn size(&self) -> usize {
        self.lines.len()
    }

    /// Counted from 1.
    pub fn line(&self, record: usize) -> usize {
        self.lines[record].0
    }

    /// The record as it was written.
    pub fn source(&self, record: usize) -> &str {
        str::from_utf8(&self.text[self.lines[record].1.clone()]).unwrap_or("")
    }

    /// A field goes by its position among those that the log was opened with.
    #[inline(always)]
    pub fn value(&self, field: usize, record: usize) -> Value<'_> {
        let column = &self.columns[field];
        if column.present >> record & 1 == 0 { Value::MISSING } else { self.read(column, record) }
    }

    /// Visits the records that have the field, with its value and the value's first eight bytes,
    /// which past its end are arbitrary.
    #[inline(always)]
    pub fn for_each(&self, field: usize, mut visit: impl FnMut(usize, Value, u64)) {
        let column = &self.columns[field];
        for record in members(column.present) {
            let start = column.slots[record & BATCH].start as usize;
            visit(record, self.read(column, record), super::scanner::word(&self.text, start));
        }
    }

    #[inline(always)]
    fn read(&self, column: &Column, record: usize) -> Value<'_> {
        let slot = column.slots[record & BATCH];
        Value { kind: slot.kind, text: &self.text[slot.start as usize..slot.end as usize] }
    }
}

/// The records in a set.
#[inline(always)]
pub fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let record = set.trailing_zeros() as usize;
        set &= set.wrapping_sub(1);
        (record < 64).then_some(record)
    })
}
