//! One column of a frame, spelt as its cells would be in a CSV file.

use std::ops::Range;

use super::spelling::ColumnSpeller;
use crate::base::data::Frame;
use crate::input::log::Kind;

pub struct FrameColumn {
    pub position: usize,
    speller: ColumnSpeller,
    /// Of the rows that were last written.
    kinds: Vec<Kind>,
    places: Vec<Range<usize>>,
}

impl FrameColumn {
    pub fn new(position: usize) -> FrameColumn {
        let speller = ColumnSpeller::default();
        FrameColumn { position, speller, kinds: Vec::new(), places: Vec::new() }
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
                let (start, kind) = (text.len(), self.speller.spell(value, text));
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
}
