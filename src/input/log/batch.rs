//! A few records together, stored field by field. A set of them is the bits of one word.

use std::ops::Range;
use std::path::PathBuf;

use super::names::Match;
use super::{Kind, Value};
use crate::base::diagnostic::Diagnostic;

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

/// Where a record starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Place {
    /// A position among the log's files.
    pub file: u32,
    /// Its number in the file, counted from 1, if it shares its line in a list; otherwise 0.
    pub item: u32,
    /// Counted from 1.
    pub line: usize,
}

impl Place {
    /// Puts a message here, without the record's text: logs hold personal data.
    pub fn mark(self, message: Diagnostic, files: &[PathBuf]) -> Diagnostic {
        let message = message.on_line(&files[self.file as usize], self.line, "");
        match self.item {
            0 => message,
            item => message.note(format!("it is record {item} of the file")),
        }
    }
}

pub struct Batch {
    /// Ends in `PADDING` zeros.
    pub(super) text: Vec<u8>,
    pub(super) columns: Vec<Column>,
    pub(super) places: Vec<Place>,
    /// The file that is being read.
    pub(super) file: u32,
    /// The warnings and notes that reading these records gave, each with its field if it has one.
    pub remarks: Vec<(Diagnostic, Option<usize>)>,
}

impl Batch {
    pub fn new(fields: usize) -> Batch {
        let slot = Slot { start: 0, end: 0, kind: Kind::Missing, is_exact: false };
        let column = |_| Column { present: 0, slots: [slot; BATCH + 1] };
        let columns = (0..fields).map(column).collect();
        Batch { text: vec![0; PADDING], columns, places: Vec::new(), file: 0, remarks: Vec::new() }
    }

    pub(super) fn clear(&mut self) {
        self.truncate(0);
        self.remarks.clear();
    }

    /// Keeps the first records, and nothing of one that was begun after them.
    pub(super) fn truncate(&mut self, size: usize) {
        self.columns.iter_mut().for_each(|column| column.present &= (1 << size) - 1);
        self.places.truncate(size);
    }

    /// What was to be said about a batch that loses all its records has been said before.
    pub(super) fn drop_first(&mut self, count: usize) {
        for column in &mut self.columns {
            column.present >>= count;
            column.slots.copy_within(count.., 0);
        }
        self.places.drain(..count);
        if self.places.is_empty() {
            self.remarks.clear();
        }
    }

    /// Appends a record with these fields. There must be room for it.
    pub fn push<'v>(&mut self, place: Place, fields: impl IntoIterator<Item = (usize, Value<'v>)>) {
        for (field, Value { kind, text }) in fields {
            self.put(Match { field, is_exact: true }, self.size(), kind, text);
        }
        self.places.push(place);
    }

    pub(super) fn forget_text(&mut self) {
        self.text.clear();
        self.text.extend([0; PADDING]);
    }

    /// Copies a value to the end of the text, and gives it to a record.
    #[inline(always)]
    pub(super) fn put(&mut self, wanted: Match, record: usize, kind: Kind, value: &[u8]) {
        let start = self.append(value);
        self.point(wanted, record, kind, start..start + value.len());
    }

    /// Gives the records that are still to come a field's values, which are in the text already.
    #[inline(always)]
    pub(super) fn point_column(
        &mut self,
        Match { field, is_exact }: Match,
        values: impl Iterator<Item = (Kind, Range<usize>)>,
    ) {
        let (column, mut present) = (&mut self.columns[field], 0);
        for (record, ((kind, at), slot)) in values.zip(&mut column.slots).enumerate() {
            // The first test is hardly ever true, whereas no processor can guess which are empty.
            let kind = if self.text[at.start] == b'[' {
                kind.refined(&self.text[at.clone()])
            } else {
                kind
            };
            present |= u64::from(!at.is_empty()) << record;
            *slot = Slot { start: at.start as u32, end: at.end as u32, kind, is_exact };
        }
        column.present = present;
    }

    /// Lets `write` append to the text.
    #[inline(always)]
    pub(super) fn write<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        self.text.truncate(self.text.len() - PADDING);
        let result = write(&mut self.text);
        self.text.extend_from_slice(&[0; PADDING]);
        result
    }

    /// Copies bytes to the end of the text, and gives their start.
    #[inline(always)]
    pub(super) fn append(&mut self, bytes: &[u8]) -> usize {
        self.write(|text| {
            text.extend_from_slice(bytes);
            text.len() - bytes.len()
        })
    }

    /// Gives a record a value that is in the text already.
    #[inline(always)]
    pub(super) fn point(&mut self, wanted: Match, record: usize, kind: Kind, at: Range<usize>) {
        let (column, start, end) =
            (&mut self.columns[wanted.field], at.start as u32, at.end as u32);
        column.present |= 1 << record;
        column.slots[record & BATCH] = Slot { start, end, kind, is_exact: wanted.is_exact };
    }

    /// Whether the record has the field already, under a name that fits it at least as well.
    #[inline(always)]
    pub(super) fn has_as_good(&self, wanted: Match, record: usize) -> bool {
        let column = &self.columns[wanted.field];
        column.present >> record & 1 == 1 && column.slots[record].is_exact >= wanted.is_exact
    }

    /// Whether the field has another value already, under a name that fits it just as well.
    pub(super) fn contradicts(&self, wanted: Match, record: usize, value: &[u8]) -> bool {
        self.columns[wanted.field].slots[record].is_exact == wanted.is_exact
            && self.value(wanted.field, record).text != value
    }

    #[inline(always)]
    pub(super) fn end_record(&mut self, line: usize) {
        self.places.push(Place { file: self.file, item: 0, line });
    }

    /// Gives every record a field that says no more than that it is there.
    pub(super) fn mark(&mut self, field: usize) {
        let (records, column) = (self.records(), &mut self.columns[field]);
        column.present = records;
        column.slots.fill(Slot { start: 0, end: 0, kind: Kind::Text, is_exact: true });
    }

    /// A batch of some of its records.
    pub fn only(&self, records: u64) -> Batch {
        let (mut batch, mut packed) = (Batch::new(self.columns.len()), Vec::new());
        for record in members(records) {
            packed.clear();
            self.pack(record, &mut packed);
            batch.unpack(&packed);
        }
        batch
    }

    /// Appends a record in a form that `unpack` reads.
    pub(super) fn pack(&self, record: usize, packed: &mut Vec<u8>) {
        let Place { file, item, line } = self.places[record];
        [file as usize, item as usize, line]
            .into_iter()
            .for_each(|number| push_number(packed, number));
        for field in 0..self.columns.len() {
            let Value { kind, text } = self.value(field, record);
            if kind != Kind::Missing {
                push_number(packed, field * Kind::ALL.len() + kind as usize);
                push_number(packed, text.len());
                packed.extend_from_slice(text);
            }
        }
    }

    /// A field that this batch has no room for is left out.
    pub(super) fn unpack(&mut self, mut packed: &[u8]) {
        let [file, item, line] = [(); 3].map(|()| take_number(&mut packed));
        while !packed.is_empty() {
            let (tag, length) = (take_number(&mut packed), take_number(&mut packed));
            let (text, wanted) =
                (&packed[..length], Match { field: tag / Kind::ALL.len(), is_exact: true });
            if wanted.field < self.columns.len() {
                self.put(wanted, self.size(), Kind::ALL[tag % Kind::ALL.len()], text);
            }
            packed = &packed[length..];
        }
        self.places.push(Place { file: file as u32, item: item as u32, line });
    }

    pub fn size(&self) -> usize {
        self.places.len()
    }

    /// All its records, as a set.
    pub fn records(&self) -> u64 {
        (1 << self.size()) - 1
    }

    /// The records that have the field, even as `null`.
    #[inline(always)]
    pub fn having(&self, field: usize) -> u64 {
        self.columns[field].present
    }

    pub fn place(&self, record: usize) -> Place {
        self.places[record]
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

/// Seven bits a byte, with the eighth set in all but the last.
fn push_number(packed: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        packed.push(number as u8 | 0x80);
        number >>= 7;
    }
    packed.push(number as u8);
}

fn take_number(packed: &mut &[u8]) -> usize {
    let length = packed.iter().position(|&byte| byte < 0x80).map_or(0, |last| last + 1);
    let bytes = packed.split_off(..length).unwrap_or_default();
    bytes.iter().rev().fold(0, |number, &byte| number << 7 | usize::from(byte & 0x7F))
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
