//! `unique`: the ids that a `log` block has seen.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use sha2::{Digest, Sha256};

use crate::base::diagnostic::codes::monitor::{ID_REUSED, KEY_DOUBT, TOO_MANY_CASES};
use crate::base::diagnostic::{Diagnostic, counted};
use crate::input::log::Batch;
use crate::input::log::time::{MILLISECOND, Time};
use crate::monitor::config::{Config, Monitor, Unique};
use crate::monitor::run::evaluate::Evaluator;
use crate::monitor::state::Earlier;
use crate::monitor::state::format::SeenId;
use crate::monitor::value::keys;

/// They take about a gigabyte then.
pub const MAX_IDS: usize = 14_000_000;

/// The start of the SHA-256 of an id, which is as good as the id and has one size.
type Mark = u128;

/// The record that was kept for an id.
#[derive(Clone, Copy)]
struct First {
    /// `Time::MIN` if it has none.
    time: Time,
    checksum: u32,
}

#[derive(Default)]
pub struct Ids {
    /// Those that the rules read, but for the time, in the order of their names.
    fields: Vec<usize>,
    ids: FxHashMap<Mark, First>,
    /// With `over`: the same by when they came, oldest first.
    queue: VecDeque<(Time, Mark)>,
    latest: Option<Time>,
}

pub enum Sighting {
    First,
    Repeat {
        /// Whether it happened before the record that was kept.
        is_earlier: bool,
        differs: bool,
    },
    /// It is kept, since its id may be that of other records too.
    Unsure(Diagnostic),
}

pub fn reused_id() -> Diagnostic {
    Diagnostic::new(ID_REUSED, "`unique` drops a record that differs from the first with its id")
        .note("they differ in a field that the rules read; this is the first such record")
        .help("if ids are used again, add a field that tells the records apart: `unique id, time;`")
        .help("if the first record is the one that counts, write `allow W0560;`")
}

impl Ids {
    pub fn new(config: &Config, block: usize) -> Ids {
        let read = config.monitors.iter().flat_map(Monitor::reads_and_selectors);
        let mut fields = config.fields_in(block, read.chain(config.network_roots()), false);
        let of_time = config.fields_in(block, [config.time].into_iter(), false);
        fields.retain(|field| !of_time.contains(field));
        fields.sort_by_key(|&field| &config.fields[field]);
        fields.dedup();
        Ids { fields, ..Ids::default() }
    }

    fn checksum(&self, batch: &Batch, position: usize) -> u32 {
        let mut sum = flate2::Crc::new();
        for value in self.fields.iter().map(|&field| batch.value(field, position)) {
            sum.update(&keys::in_utc(if value.is_blank() { b"" } else { value.text }));
            sum.update(b"\0");
        }
        sum.sum()
    }

    pub fn save(&self) -> Vec<SeenId> {
        let mut all = Vec::from_iter(self.queue.iter().copied());
        if all.is_empty() {
            all.extend(self.ids.keys().map(|&mark| (Time::MIN, mark)));
            all.sort_unstable();
        }
        let saved = |(came, mark): (Time, Mark)| {
            let First { time, checksum } = self.ids[&mark];
            let [time, came] = [time, came].map(|it| (it > Time::MIN).then_some(it));
            SeenId(format!("{mark:032x}"), time, came, checksum)
        };
        all.into_iter().map(saved).collect()
    }

    /// `None` if the state does not fit.
    pub fn restore(
        &mut self,
        saved: &[SeenId],
        unique: &Unique,
        latest: Option<Time>,
        earlier: &Earlier,
    ) -> Option<()> {
        self.latest = latest;
        for SeenId(digest, time, came, checksum) in saved {
            let mark = Mark::from_str_radix(digest, 16).ok()?;
            let came = came.map_or(Some(Time::MIN), |time| earlier.time(time))?;
            let first = First { time: time.unwrap_or(Time::MIN), checksum: *checksum };
            self.ids.insert(mark, first).is_none().then_some(())?;
            self.queue.extend(unique.over.map(|_| (came, mark)));
        }
        Some(())
    }

    /// A record without its id repeats no other. One that `is_completed` takes the place of the
    /// part of it that an earlier run has read.
    pub fn note(
        &mut self,
        unique: &Unique,
        record: &Evaluator,
        (batch, time): (&Batch, Option<Time>),
        is_completed: bool,
    ) -> Result<Sighting, Diagnostic> {
        self.latest = self.latest.max(time);
        if let Some((over, latest)) = unique.over.zip(self.latest) {
            let earliest = latest - Time::from(over) * MILLISECOND;
            while let Some((_, old)) = self.queue.pop_front_if(|first| first.0 < earliest) {
                self.ids.remove(&old);
            }
        }
        let mut digest = Sha256::new();
        for &id in &unique.ids {
            let found = record.quietly(|| record.whole_datum(id)).0;
            let known =
                found.as_ref().filter(|it| !it.view().is_some_and(|it| it.stands_for_nothing()));
            let Some(name) = known.and_then(|it| it.name()) else { return Ok(Sighting::First) };
            if known.and_then(|it| it.text()).is_some_and(|text| keys::is_rounded(&text)) {
                let message = format!(
                    "a spreadsheet may have rounded the id in {}, so `unique` keeps the record",
                    record.config.source(id)
                );
                return Ok(Sighting::Unsure(
                    Diagnostic::new(KEY_DOUBT, message).help("export ids as text"),
                ));
            }
            let name = keys::in_utc(&name);
            digest.update((name.len() as u64).to_le_bytes());
            digest.update(&name);
        }
        let mark =
            digest.finalize().iter().take(16).fold(0, |all, &byte| all << 8 | Mark::from(byte));
        let checksum = self.checksum(batch, record.position);
        let own = First { time: time.unwrap_or(Time::MIN), checksum };
        if let Some(first) = self.ids.get_mut(&mark) {
            let differs = first.checksum != checksum;
            if is_completed && (differs || first.time != own.time) {
                *first = own;
                return Ok(Sighting::First);
            }
            let is_earlier = time.is_some_and(|time| time < first.time);
            return Ok(Sighting::Repeat { is_earlier, differs });
        }
        if self.ids.len() >= MAX_IDS {
            let message =
                format!("`unique` would remember more than {}", counted(MAX_IDS, "id", "ids"));
            return Err(Diagnostic::new(TOO_MANY_CASES, message)
                .help("say how late a repeat can come: `unique id over 1d;`"));
        }
        self.ids.insert(mark, own);
        self.queue.extend(unique.over.map(|_| (self.latest.unwrap_or(Time::MIN), mark)));
        Ok(Sighting::First)
    }
}
