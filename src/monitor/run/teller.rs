//! Stands between the monitors and the listener: applies the waivers, and keeps count.

use std::collections::VecDeque;

use super::report::{Beat, Case, Event, Listener, Moment, Stop};
use super::withheld::{Item, unpack};
use crate::base::diagnostic::Diagnostic;
use crate::base::fingerprint::fingerprint;
use crate::base::output::inert;
use crate::input::log::order::no_scratch;
use crate::input::log::time::Time;
use crate::input::waivers::{Violation, Waivers};
use crate::monitor::ltl::Verdict;
use crate::monitor::state::format::{self, Waived, WaivedCase};
use crate::monitor::value::keys;

pub struct Teller<'a> {
    pub listener: &'a mut dyn Listener,
    pub waivers: Waivers,
    /// The later of today and `--until`. With the clock, it says which waivers have ended.
    pub now: Time,
    /// While this is set, the listener hears of no event or case.
    pub is_rehearsing: bool,
    /// While this is set, it hears only of the violations that no waiver covers.
    pub is_reviewing: bool,
    /// For each monitor.
    pub failures: Vec<Failures>,
    /// For a state, the violations that waivers cover, each with the position of its waiver.
    pub waived: Option<Vec<(usize, Waived)>>,
    /// While the rules lag behind, the turn of what is told now, and what waits for its turn.
    pub beat: Option<Beat>,
    pub backlog: VecDeque<(Beat, Waiting)>,
}

pub enum Waiting {
    Packed(Vec<u8>),
    Remark(Diagnostic),
}

/// What a monitor has found that no waiver covers.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Failures {
    pub instances: usize,
    pub cases: usize,
    /// The same for the same keys and cases, in whatever order they were found.
    digest: u64,
}

impl Teller<'_> {
    fn pass_on(&mut self, item: Item<&Event, &Case>, waiver: Option<usize>) -> Result<(), Stop> {
        match (item, self.beat) {
            _ if self.is_rehearsing || (self.is_reviewing && waiver.is_some()) => {}
            (item, Some(beat)) => {
                let packed = item.pack(Vec::new()).map_err(no_scratch)?;
                self.backlog.push_back((beat, Waiting::Packed(packed)));
            }
            (Item::Event(event, waiver), None) => self.listener.event(event, waiver)?,
            (Item::Case(case, waiver), None) => self.listener.case(case, waiver)?,
            (Item::Remark, None) => {}
        }
        Ok(())
    }

    pub fn remark(&mut self, remark: Diagnostic) {
        match self.beat {
            Some(beat) => self.backlog.push_back((beat, Waiting::Remark(remark))),
            None => self.listener.remark(remark),
        }
    }

    /// Tells what has waited, up to that beat.
    #[inline]
    pub fn release(&mut self, end: Beat) -> Result<(), Stop> {
        while let Some((_, waiting)) = self.backlog.pop_front_if(|first| first.0 < end) {
            match waiting {
                Waiting::Packed(bytes) => unpack(&bytes, &mut std::iter::empty(), self.listener)?,
                Waiting::Remark(remark) => self.listener.remark(remark),
            }
        }
        Ok(())
    }

    pub fn event(&mut self, monitor: usize, event: &Event) -> Result<(), Stop> {
        let mut waiver = None;
        // The case that came before it has been judged.
        if event.is_violation && !event.is_each && !self.waivers.all.is_empty() {
            let keys = [event.key.unwrap_or("").into(), inert(event.key.unwrap_or(""))];
            let violation = Violation { monitor: event.monitor, keys: &keys, case: None };
            waiver = self.waivers.cover(&violation, self.now.max(event.time.unwrap_or(self.now)));
            if let (Some(waiver), Some(waived), false) = (waiver, &mut self.waived, event.is_repeat)
            {
                let at = Moment { step: event.step, place: event.place, time: event.time }.into();
                let (monitor, key) = (event.monitor.into(), event.key.map(String::from));
                waived.push((waiver, Waived { monitor, key, at, case: None }));
            }
        }
        if event.verdict == Verdict::False && waiver.is_none() {
            let failures = &mut self.failures[monitor];
            failures.instances += 1;
            failures.digest = failures.digest.wrapping_add(fingerprint(event.key));
        }
        self.pass_on(Item::Event(event, waiver), waiver)
    }

    /// Tells whether a violation stands. One that is waived does not make its monitor false.
    pub fn case(&mut self, monitor: usize, case: &Case) -> Result<bool, Stop> {
        let mut waiver = None;
        if let Some(at) = case.violated.filter(|_| !self.waivers.all.is_empty()) {
            let keys = spellings(case);
            let violation =
                Violation { monitor: case.monitor, keys: &keys, case: Some(case.trigger.time) };
            waiver = self.waivers.cover(&violation, self.now.max(at.time.unwrap_or(self.now)));
            if let (Some(waiver), Some(waived)) = (waiver, &mut self.waived) {
                waived.push((waiver, saved(case, at)));
            }
        }
        if case.violated.is_some() && waiver.is_none() {
            let place = case.trigger.place.map(|place| (place.file, place.line, place.item));
            let failures = &mut self.failures[monitor];
            failures.cases += 1;
            failures.digest = failures.digest.wrapping_add(fingerprint(place).swap_bytes());
        }
        self.pass_on(Item::Case(case, waiver), waiver)?;
        Ok(waiver.is_none())
    }
}

impl Case<'_> {
    /// As a waiver spells it.
    pub fn key(&self) -> String {
        match &self.values[..] {
            [(_, only)] => only.clone(),
            values => keys::joined(values.iter().map(|(_, value)| value)),
        }
    }
}

fn saved(case: &Case, at: Moment) -> Waived {
    let values = case.values.iter().map(|(name, value)| (name.to_string(), value.clone()));
    let failed = case.why.as_ref().map_or("", |why| why.part).into();
    let own =
        WaivedCase { values: values.collect(), opened: case.trigger.into(), due: case.due, failed };
    Waived { monitor: case.monitor.into(), key: None, at: at.into(), case: Some(own) }
}

impl From<Moment> for format::Moment {
    fn from(Moment { step, place, time }: Moment) -> Self {
        format::Moment { step, place: place.map(Into::into), time }
    }
}

/// A waiver may also leave out the quotes, and the zeros that end a number, or be a row of CSV output.
fn spellings(case: &Case) -> Vec<String> {
    let values = || case.values.iter().map(|(_, value)| value.as_bytes());
    let unquoted = |values: Vec<&[u8]>| String::from_utf8_lossy(&values.join(&b',')).into_owned();
    vec![
        case.key(),
        unquoted(values().collect()),
        unquoted(values().map(keys::plain).collect()),
        inert(&case.key()),
    ]
}
