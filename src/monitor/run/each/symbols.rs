//! Gives each value that the rules meet a small number, once for all of them.

use std::hash::{BuildHasher, RandomState};
use std::hint::black_box;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::forms::{Forms, KEY_BITS};
use super::likeness::{Joined, Likeness};
use super::texts::{KEY, MISSING, Symbol, Texts, UNREAD, key};
use crate::input::log::{Value, members};
use crate::monitor::run::hashing::{mix, pack};
use crate::monitor::value::{Datum, keys};

/// The symbols that nothing refers to are dropped once there are twice as many as were in use.
const FEWEST_TO_SWEEP: usize = 1 << 16;

/// `UNREAD` marks a free one.
#[derive(Clone, Copy, Default)]
struct Entry {
    hash: u32,
    symbol: u32,
}

pub struct Symbols {
    /// Open addressing, at most half full.
    entries: Vec<Entry>,
    pub texts: Arc<Texts>,
    pub likeness: Likeness,
    /// The few keys that may draw a doubt: those that share their hash, or look rounded.
    suspects: FxHashSet<u32>,
    /// The keys below this have been given out, and these are free again, the least last.
    end: u32,
    free: Vec<Symbol>,
    /// The symbols and the bytes at which to sweep.
    sweep_at: (usize, usize),
    /// Unknown to whoever wrote the log, who so cannot choose values that collide.
    seed: u64,
    /// Whether a value found no room. Symbols mean nothing from then on.
    pub has_overflowed: bool,
}

impl Symbols {
    pub fn new() -> Symbols {
        Symbols {
            entries: vec![Entry::default(); 16],
            texts: Arc::default(),
            likeness: Likeness::default(),
            suspects: FxHashSet::default(),
            end: UNREAD + 1,
            free: Vec::new(),
            sweep_at: (FEWEST_TO_SWEEP, 64 * FEWEST_TO_SWEEP),
            seed: RandomState::new().hash_one(0),
            has_overflowed: false,
        }
    }

    fn len(&self) -> usize {
        self.end as usize - self.free.len()
    }

    /// Alike for texts that are the same once folded, so that those meet in the table.
    #[inline(always)]
    pub fn hash(&self, text: &[u8]) -> u32 {
        match text.first().zip(text.last()) {
            Some((b'1'..=b'~', b'!'..=b'/' | b'1'..=b'~'))
                if text.is_ascii() && !keys::starts_with_date(text) =>
            {
                self.hash_folded(text)
            }
            _ if text.is_ascii() => self.hash_trimmed(text.trim_ascii()),
            _ => self.hash_unusual(text),
        }
    }

    #[inline(never)]
    fn hash_unusual(&self, text: &[u8]) -> u32 {
        match text {
            [MISSING, ..] => self.hash_folded(text),
            _ => self.hash_trimmed(keys::folded(text).as_bytes()),
        }
    }

    #[inline(always)]
    fn hash_trimmed(&self, text: &[u8]) -> u32 {
        match keys::instant(text) {
            Some(time) => self.hash_folded(itoa::Buffer::new().format(time).as_bytes()),
            None => self.hash_folded(keys::unpadded(text)),
        }
    }

    #[inline(always)]
    fn hash_folded(&self, text: &[u8]) -> u32 {
        const CASE: u128 = u128::from_le_bytes([0x20; 16]);
        let absorb = |hash: u64, part: &[u8]| {
            let part = pack(part) | CASE;
            mix(part as u64 ^ hash, (part >> 64) as u64 ^ self.seed.rotate_left(32))
        };
        let hash = match text.len() {
            0..=16 => absorb(self.seed, text),
            _ => text.chunks(16).fold(self.seed, absorb),
        };
        mix(hash, 0x9E37_79B9_7F4A_7C15) as u32
    }

    /// The first position from `at` on that is free or has the hash.
    #[inline(always)]
    fn probe(&self, mut at: usize, hash: u32) -> (usize, Symbol) {
        loop {
            at &= self.entries.len() - 1;
            let entry = self.entries[at];
            if entry.hash == hash || entry.symbol == UNREAD {
                return (at, entry.symbol);
            }
            at += 1;
        }
    }

    /// Reads what finding these records' hashes will read, in stages, so that the waits for memory overlap.
    pub fn warm(&self, records: u64, hashes: &[u32; 64]) {
        let hashes = || members(records).map(|record| hashes[record]);
        let first = |hash: u32| self.entries[hash as usize & (self.entries.len() - 1)].symbol;
        black_box(hashes().fold(0, |all, hash| all ^ first(hash)));
        let spelling = |hash: u32| self.texts.touch(self.probe(hash as usize, hash).1);
        black_box(hashes().fold(0, |all, hash| all ^ spelling(hash)));
    }

    /// A missing value equals only that of the same argument in the record of the same step.
    pub fn intern(
        &mut self,
        datum: &Datum,
        column: Option<Joined>,
        (step, argument): (u64, usize),
    ) -> Symbol {
        self.intern_labelled(datum, column, || format!("{step} {argument}"))
    }

    /// A missing value equals only those with the same label.
    pub fn intern_labelled(
        &mut self,
        datum: &Datum,
        column: Option<Joined>,
        label: impl FnOnce() -> String,
    ) -> Symbol {
        let Some(text) = datum.key() else {
            let text = [&[MISSING], label().as_bytes()].concat();
            return self.form_of(datum, None) | self.key_of(&text, self.hash(&text));
        };
        let symbol = self.form_of(datum, Some(&text)) | self.key_of(&text, self.hash(&text));
        if let Some(column) = column {
            self.watch(symbol, column, keys::is_fraction(&text));
        }
        symbol
    }

    /// For a value of which `keys::is_one` holds, given the hash of its key.
    #[inline(always)]
    pub fn intern_written(&mut self, value: Value, hash: u32) -> Symbol {
        match keys::of(value) {
            text if text.len() == value.text.len() => self.intern_word(value, hash),
            text => self.form_of(&value.into(), Some(text)) | self.key_of(text, hash),
        }
    }

    /// The same where all its text is its key.
    #[inline(always)]
    pub fn intern_word(&mut self, value: Value, hash: u32) -> Symbol {
        Forms::plain(value.kind) << KEY_BITS | self.key_of(value.text, hash)
    }

    /// Notes that a column which is joined has had the value.
    #[inline(always)]
    pub fn watch(&mut self, symbol: Symbol, column: Joined, is_fraction: bool) {
        if !self.likeness.has_seen(symbol, column) {
            if self.suspects.contains(&key(symbol)) {
                self.compare(symbol, column);
            }
            self.likeness.see(symbol, column);
        }
        if is_fraction {
            self.likeness.meet_fraction(&self.texts, symbol, column);
        }
    }

    #[cold]
    fn compare(&mut self, symbol: Symbol, column: Joined) {
        let hash = self.hash(self.texts.text(symbol));
        let (entries, mask) = (&self.entries, self.entries.len() - 1);
        let run =
            (hash as usize..).map(|at| entries[at & mask]).take_while(|it| it.symbol != UNREAD);
        let rivals = run.filter(|entry| entry.hash == hash).map(|entry| entry.symbol);
        self.likeness.compare(&self.texts, (symbol, column), rivals);
    }

    /// The high bits of a symbol.
    fn form_of(&mut self, datum: &Datum, key: Option<&[u8]>) -> u32 {
        let form = Arc::make_mut(&mut self.texts).forms.of(datum, key);
        self.has_overflowed |= form.is_none();
        form.unwrap_or(0) << KEY_BITS
    }

    #[inline(always)]
    fn key_of(&mut self, text: &[u8], hash: u32) -> u32 {
        let mut at = hash as usize;
        loop {
            match self.probe(at, hash) {
                (free, UNREAD) => return self.add(free, text, hash),
                (_, symbol) if self.texts.is(symbol, text) => return symbol,
                (found, _) => at = found + 1,
            }
        }
    }

    #[inline(never)]
    fn add(&mut self, at: usize, text: &[u8], hash: u32) -> u32 {
        if self.len() > KEY as usize {
            self.has_overflowed = true;
            return UNREAD;
        }
        let symbol = self.free.pop().unwrap_or(self.end);
        self.end = self.end.max(symbol + 1);
        Arc::make_mut(&mut self.texts).set(symbol, text);
        let (_, rival) = self.probe(hash as usize, hash);
        if rival != UNREAD || keys::is_rounded(text) {
            self.suspects.extend([symbol, rival]);
        }
        self.entries[at] = Entry { hash, symbol };
        if 2 * self.len() > self.entries.len() {
            self.rebuild(2 * self.entries.len(), |_| true);
        }
        symbol
    }

    fn rebuild(&mut self, size: usize, keep: impl Fn(Symbol) -> bool) {
        for entry in std::mem::replace(&mut self.entries, vec![Entry::default(); size]) {
            if entry.symbol != UNREAD && keep(entry.symbol) {
                let mut at = entry.hash as usize & (size - 1);
                while self.entries[at].symbol != UNREAD {
                    at = (at + 1) & (size - 1);
                }
                self.entries[at] = entry;
            }
        }
    }

    /// About how much memory its values take.
    pub fn bytes(&self) -> usize {
        self.len() * (Texts::BYTES_EACH + 2 * size_of::<Entry>())
            + self.likeness.bytes()
            + self.texts.long_bytes
    }

    #[inline(always)]
    pub fn is_due_for_sweep(&self) -> bool {
        self.len() > self.sweep_at.0 || self.texts.long_bytes > self.sweep_at.1
    }

    /// Keeps only the symbols that `visit` shows. The next sweep waits for at least as much work as
    /// this one took.
    pub fn sweep(&mut self, visit: impl FnOnce(&mut dyn FnMut(Symbol))) {
        let (mut is_used, mut uses) = (vec![false; self.end as usize], 0);
        visit(&mut |symbol| (is_used[key(symbol) as usize], uses) = (true, uses + 1));
        self.likeness.retain(&is_used);
        self.suspects.retain(|&key| is_used[key as usize]);
        Arc::make_mut(&mut self.texts).retain(&is_used);
        self.rebuild(self.entries.len(), |symbol| is_used[symbol as usize]);
        self.free = (UNREAD + 1..self.end).rev().filter(|&key| !is_used[key as usize]).collect();
        let kept = self.len();
        self.sweep_at = (
            FEWEST_TO_SWEEP.max(kept + kept.max(uses / 8)),
            (64 * FEWEST_TO_SWEEP).max(2 * self.texts.long_bytes),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_keeps_the_symbols_in_use_and_recycles_the_others() {
        let mut symbols = Symbols::new();
        let texts: Vec<_> = (0..200).map(|at| format!("{}{at}", "k".repeat(at % 40))).collect();
        let all: Vec<_> = texts.iter().map(|text| intern(&mut symbols, text)).collect();
        symbols.sweep(|keep| all.iter().copied().step_by(2).for_each(keep));
        for (text, &symbol) in texts.iter().zip(&all).step_by(2) {
            assert_eq!((intern(&mut symbols, text), &symbols.texts.shown(symbol)), (symbol, text));
        }
        let recycled = intern(&mut symbols, "something new");
        assert!(all.iter().skip(1).step_by(2).any(|&symbol| symbol == recycled));
    }

    #[test]
    fn a_symbol_gives_back_its_spelling() {
        let mut symbols = Symbols::new();
        for text in ["7", "7.0", "7.00", "-0.0", "1.10", "0042", "", " "] {
            let symbol = intern(&mut symbols, text);
            assert_eq!(symbols.texts.datum(symbol).shown(), text);
        }
        assert_eq!(key(intern(&mut symbols, "7")), key(intern(&mut symbols, "7.00")));
        let [first, second] = [1, 2].map(|step| symbols.intern(&Datum::MISSING, None, (step, 0)));
        assert_ne!(key(first), key(second));
    }

    fn intern(symbols: &mut Symbols, text: &str) -> Symbol {
        symbols.intern(&Value::of_text(text).into(), None, (1, 0))
    }
}
