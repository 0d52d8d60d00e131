//! The instances of monitors that share their keys: one row of cells for each key.

use std::hash::{BuildHasher, RandomState};
use std::hint::black_box;

use rustc_hash::FxHashMap;

use super::evaluate::Key;
use super::hashing::{mix, pack};
use crate::input::log::{BATCH, Batch, members};
use crate::monitor::ltl::Outlook;
use crate::monitor::value::{KeyDoubt, keys};

/// The row of the records without a key, and the only row of monitors without `per`.
pub const NO_KEY: usize = 0;

/// A key's hash and its row. Row `NO_KEY` marks a free place.
#[derive(Clone, Copy, Default)]
struct Place {
    hash: u32,
    row: u32,
}

/// A row starts with its key's length and first bytes, so that finding a short key and reading its
/// instances touch the same memory. Then come the cells of each monitor.
const INLINE_CELLS: usize = 4;
const INLINE_BYTES: usize = 4 * INLINE_CELLS;
const KEY_CELLS: usize = INLINE_CELLS + 2;

pub struct Instances {
    /// Open addressing, at most half full.
    places: Vec<Place>,
    cells: Vec<u32>,
    fresh_row: Vec<u32>,
    /// What does not fit in the rows.
    key_tails: Vec<Box<[u8]>>,
    /// Unknown to whoever wrote the log, who so cannot choose keys that collide.
    seeds: [u64; 2],
    /// The first spelling of each row's key, where it may have several.
    spellings: FxHashMap<usize, Vec<u8>>,
    merged: Option<KeyDoubt>,
    /// The rows before this one are from earlier runs, which have had their doubts.
    pub first_new: usize,
}

impl Instances {
    pub fn new() -> Instances {
        let seeds = [0, 1].map(|index| RandomState::new().hash_one(index));
        let (places, row) = (vec![Place::default(); 16], vec![0; KEY_CELLS]);
        let (key_tails, spellings, merged) = Default::default();
        Instances {
            places,
            cells: row.clone(),
            fresh_row: row,
            key_tails,
            seeds,
            spellings,
            merged,
            first_new: 0,
        }
    }

    /// Gives every row room for one more monitor, and tells where. No key may have come yet.
    pub fn add_monitor(&mut self, status: Status, cells: &[u32]) -> usize {
        let offset = self.fresh_row.len();
        self.fresh_row.push(status.0);
        self.fresh_row.extend(cells);
        self.cells.extend(&self.fresh_row[offset..]);
        offset
    }

    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.cells.len() / self.fresh_row.len()
    }

    /// A monitor's status, followed by its cells and then by those of other monitors.
    #[inline(always)]
    pub fn cells(&mut self, row: usize, offset: usize) -> &mut [u32] {
        &mut self.cells[row * self.fresh_row.len() + offset..]
    }

    pub fn row(&self, row: usize, offset: usize) -> &[u32] {
        &self.cells[row * self.fresh_row.len() + offset..]
    }

    #[inline(always)]
    pub fn status(&self, row: usize, offset: usize) -> Status {
        Status(self.cells[row * self.fresh_row.len() + offset])
    }

    pub fn set_status(&mut self, row: usize, offset: usize, status: Status) {
        self.cells(row, offset)[0] = status.0;
    }

    /// The row of a record's key.
    pub fn row_for(&mut self, key: Option<Key>) -> usize {
        let row = self.row_of(key.as_ref().map(|key| &key.text[..]));
        if let Some(spelling) = key.and_then(|key| key.spelling).filter(|_| self.merged.is_none()) {
            let first = self.spellings.entry(row).or_insert_with(|| spelling.clone());
            let shown = |text: &[u8]| String::from_utf8_lossy(text).into_owned();
            self.merged =
                (*first != spelling).then(|| KeyDoubt::Merged([shown(first), shown(&spelling)]));
        }
        row
    }

    /// The key's row, which is added if it is new.
    pub fn row_of(&mut self, key: Option<&[u8]>) -> usize {
        let Some(key) = key else { return NO_KEY };
        let (head, hash) = self.digest(key);
        let tail = key.get(INLINE_BYTES..).unwrap_or_default();
        let mut at = hash as usize;
        loop {
            at = self.probe(at, hash);
            match self.places[at].row as usize {
                NO_KEY => return self.insert(at, hash, key.len(), head, tail),
                row if self.has_key(row, key, head) => return row,
                _ => at += 1,
            }
        }
    }

    /// For the wanted records of a batch, the row of each one's key where that is quickly found,
    /// and otherwise `NO_KEY`. It goes in stages, so that the waits for memory overlap.
    #[inline(never)]
    pub fn find_all(&self, batch: &Batch, field: usize, wanted: u64) -> [u32; BATCH] {
        let (mut keys, mut keyed) = ([(&[][..], [0; INLINE_CELLS], 0); BATCH], 0);
        for record in members(wanted & batch.records()) {
            let value = batch.value(field, record);
            let key = keys::of(value);
            if keys::is_one(value) && !keys::is_fraction(key) {
                let (head, hash) = self.digest(key);
                (keys[record], keyed) = ((key, head, hash), keyed | 1 << record);
            }
        }
        let first = |record: usize| self.places[keys[record].2 as usize & (self.places.len() - 1)];
        black_box(members(keyed).fold(0, |all, record| all ^ first(record).row));
        let mut rows = [NO_KEY as u32; BATCH];
        for record in members(keyed) {
            let hash = keys[record].2;
            rows[record] = self.places[self.probe(hash as usize, hash)].row;
        }
        let width = self.fresh_row.len();
        let ends = |start: usize| self.cells[start] ^ self.cells[start + width - 1];
        black_box(rows.iter().fold(0, |all, &row| all ^ ends(row as usize * width)));
        for record in members(keyed) {
            let (key, head, _) = keys[record];
            rows[record] *= u32::from(self.has_key(rows[record] as usize, key, head));
        }
        rows
    }

    /// A key's first bytes, and its hash.
    #[inline(always)]
    fn digest(&self, key: &[u8]) -> ([u32; INLINE_CELLS], u32) {
        let (head, tail) = key.split_at(key.len().min(INLINE_BYTES));
        let head = pack(head);
        let mut hash = mix(head as u64 ^ self.seeds[0], (head >> 64) as u64 ^ self.seeds[1]);
        for part in tail.chunks(INLINE_BYTES).map(pack) {
            hash = mix(part as u64 ^ hash, (part >> 64) as u64 ^ self.seeds[1]);
        }
        let hash = mix(hash ^ key.len() as u64, self.seeds[0]);
        ([head as u32, (head >> 32) as u32, (head >> 64) as u32, (head >> 96) as u32], hash as u32)
    }

    /// The first place from `at` on that is free or has the hash.
    #[inline(always)]
    fn probe(&self, mut at: usize, hash: u32) -> usize {
        loop {
            at &= self.places.len() - 1;
            if self.places[at].hash == hash || self.places[at].row as usize == NO_KEY {
                return at;
            }
            at += 1;
        }
    }

    #[inline(always)]
    fn has_key(&self, row: usize, key: &[u8], head: [u32; INLINE_CELLS]) -> bool {
        let cells = &self.cells[row * self.fresh_row.len()..][..KEY_CELLS];
        cells[0] as usize == key.len()
            && cells[2..] == head
            && (key.len() <= INLINE_BYTES
                || *self.key_tails[cells[1] as usize] == key[INLINE_BYTES..])
    }

    #[inline(never)]
    fn insert(
        &mut self,
        at: usize,
        hash: u32,
        length: usize,
        head: [u32; INLINE_CELLS],
        tail: &[u8],
    ) -> usize {
        let row = self.rows().end;
        self.places[at] = Place { hash, row: row as u32 };
        self.cells.extend([length as u32, self.key_tails.len() as u32]);
        self.cells.extend(head);
        self.cells.extend(&self.fresh_row[KEY_CELLS..]);
        if !tail.is_empty() {
            self.key_tails.push(tail.into());
        }
        if 2 * row > self.places.len() {
            let mut places = vec![Place::default(); 2 * self.places.len()];
            for place in self.places.iter().filter(|place| place.row as usize != NO_KEY) {
                let mask = places.len() - 1;
                let mut at = place.hash as usize & mask;
                while places[at].row as usize != NO_KEY {
                    at = (at + 1) & mask;
                }
                places[at] = *place;
            }
            self.places = places;
        }
        row
    }

    pub fn key(&self, row: usize) -> Option<String> {
        (row != NO_KEY).then(|| String::from_utf8_lossy(&Vec::from_iter(self.bytes(row))).into())
    }

    /// How the key was first written, if it may have several spellings.
    pub fn spelling(&self, row: usize) -> Option<String> {
        Some(String::from_utf8_lossy(self.spellings.get(&row)?).into())
    }

    fn bytes(&self, row: usize) -> impl Iterator<Item = u8> {
        let cells = &self.cells[row * self.fresh_row.len()..][..KEY_CELLS];
        let length = cells[0] as usize;
        let head = cells[2..].iter().flat_map(|cell| cell.to_le_bytes()).take(length);
        let tail = if length > INLINE_BYTES { &self.key_tails[cells[1] as usize][..] } else { &[] };
        head.chain(tail.iter().copied())
    }

    pub fn key_doubts(&self) -> impl Iterator<Item = KeyDoubt> {
        let (mut has_upper, mut has_lower, mut has_other, mut has_plus) = Default::default();
        for row in self.rows() {
            let mut previous = b',';
            for byte in self.bytes(row) {
                has_upper |= byte.is_ascii_uppercase();
                has_lower |= byte.is_ascii_lowercase();
                has_other |= !byte.is_ascii_graphic() | (previous == b',') & (byte == b'0');
                // A time of day has many spellings.
                has_other |= byte == b':';
                has_plus |= byte == b'+';
                previous = byte;
            }
        }
        let is_rounded = |key: &String| {
            let mut parts = key.split(',').chain([key.as_str()]);
            parts.any(|part| keys::is_rounded(part.as_bytes()))
        };
        let new_rows = self.rows().skip(self.first_new);
        let mut candidates = new_rows.filter(|_| has_plus).filter_map(|row| self.key(row));
        let apart =
            bool::then(has_other || (has_upper && has_lower), || self.near_pair()).flatten();
        let rounded = candidates.find(is_rounded).map(KeyDoubt::Rounded);
        [apart.map(KeyDoubt::Apart), self.merged.clone(), rounded].into_iter().flatten()
    }

    /// Two keys that are the same once each of their parts is folded.
    fn near_pair(&self) -> Option<[String; 2]> {
        let folded = |row| {
            let key = Vec::from_iter(self.bytes(row));
            Vec::from_iter(key.split(|&byte| byte == b',').map(keys::folded)).join(",")
        };
        let hashed = |row| (self.digest(folded(row).as_bytes()).1, row as u32);
        let mut rows: Vec<_> = self.rows().skip(1).map(hashed).collect();
        rows.sort_unstable();
        let rivals = rows.chunk_by(|one, other| one.0 == other.0).filter(|rows| rows.len() > 1);
        let mut named: Vec<_> =
            rivals.flatten().map(|&(_, row)| (folded(row as usize), row as usize)).collect();
        named.sort_unstable();
        let pairs = named.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        let pairs = pairs.filter(|pair| pair[1].1 >= self.first_new);
        let [later, first] = pairs.map(|pair| [pair[1].1, pair[0].1]).min()?;
        Some([self.key(first)?, self.key(later)?])
    }
}

/// Where an instance stands: its own outlook, its output's, and flags.
#[derive(Clone, Copy)]
pub struct Status(u32);

const STARTED: u32 = 1 << 16;
/// Records can no longer change the output.
const IDLE: u32 = 1 << 17;

impl Status {
    /// To its readers, an instance that has not started is unknown.
    pub fn unstarted(own: Outlook) -> Status {
        Status(Status::started(own, Outlook::OPEN).0 & !STARTED)
    }

    pub fn started(own: Outlook, output: Outlook) -> Status {
        let idle = if own.is_final() || output.is_final() { IDLE } else { 0 };
        Status(u32::from(own.0) | u32::from(output.0) << 8 | STARTED | idle)
    }

    pub fn with_own(self, own: Outlook) -> Status {
        Status(Status::started(own, self.output()).0 & (self.0 | !STARTED))
    }

    pub fn own(self) -> Outlook {
        Outlook(self.0 as u8)
    }

    pub fn output(self) -> Outlook {
        Outlook((self.0 >> 8) as u8)
    }

    #[inline(always)]
    pub fn has_started(self) -> bool {
        self.0 & STARTED != 0
    }

    #[inline(always)]
    pub fn is_idle(self) -> bool {
        self.0 & IDLE != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_keeps_a_row_of_its_own() {
        let mut instances = Instances::new();
        let lengths = (0..40).flat_map(|length| ["\0", "é"].map(|end| "k".repeat(length) + end));
        let keys: Vec<_> =
            lengths.chain((0..3000).map(|key| key.to_string())).chain([String::new()]).collect();
        for _ in 0..2 {
            for (row, key) in (1..).zip(&keys) {
                assert_eq!(instances.row_of(Some(key.as_bytes())), row);
                assert_eq!(instances.key(row).as_ref(), Some(key));
            }
        }
        assert_eq!((instances.row_of(None), instances.key(NO_KEY)), (NO_KEY, None));
    }
}
