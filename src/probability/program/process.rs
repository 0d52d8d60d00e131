//! The code as a Markov decision process, with its states listed.
//!
//! A state is a step that draws, picks or jumps back, with the slots that may still be read. The
//! steps between two such are simply run.

use std::collections::VecDeque;

use indexmap::IndexSet;
use num_rational::BigRational;
use num_traits::{One, Zero};
use rustc_hash::FxBuildHasher;

use super::code::{Code, Fault, NodeId, Operation, Step};
use super::{lower, slice, without_factor};
use crate::base::budget::{Attempt, Budget, GaveUp};
use crate::base::source::Span;
use crate::model::{ChanceId, Measure, Model, ProgramId, Statement, TermId, VarId};

/// For the states of a process and their values together.
pub const MAX_PROCESS_BYTES: usize = 640 << 20;

/// Programs with picks that see everything, and a `P` or a `mean` after them.
pub struct Decisions {
    code: Code,
    chances: Vec<BigRational>,
    variables: usize,
    /// For each step at which there are states, the slots that may be read from there on.
    live: Vec<Vec<usize>>,
    pub is_probability: bool,
    /// What the mean of the runs' results is multiplied by.
    pub factor: BigRational,
}

pub enum State {
    /// The next states, and for each its place in `Process::chances`.
    Draw(Box<[u32]>, Box<[u32]>),
    Pick(Box<[u32]>),
    Ended(i64),
    Dropped,
}

pub struct Process<'d> {
    source: &'d Decisions,
    pub states: Vec<State>,
    /// The states whose values are wanted, each with its values of `Decisions::inputs`.
    pub starts: Vec<(u32, Vec<i64>)>,
    pub chances: IndexSet<BigRational, FxBuildHasher>,
    /// For each state its step and then its live slots, as bytes.
    keys: IndexSet<Box<[u8]>, FxBuildHasher>,
}

/// What a policy picks in one state.
pub struct Decision {
    /// Among the picks of the code, from 0.
    pub pick: usize,
    pub span: Span,
    pub state: Vec<(Slot, i64)>,
    pub picked: (Slot, i64),
}

#[derive(Clone, Copy)]
pub enum Slot {
    Variable(VarId),
    Initial(TermId),
}

/// One way on from a state.
struct Branch {
    /// A slot and its new value.
    sets: Option<(usize, i64)>,
    step: usize,
    chance: u32,
}

impl State {
    pub fn targets(&self) -> &[u32] {
        match self {
            State::Draw(targets, _) | State::Pick(targets) => targets,
            State::Ended(_) | State::Dropped => &[],
        }
    }

    pub fn result(&self) -> Option<i64> {
        if let State::Ended(result) = *self { Some(result) } else { None }
    }
}

impl Decisions {
    /// Values are wanted for the runs from the `start` on, or else for whole runs.
    pub fn of(
        model: &Model,
        programs: &[ProgramId],
        start: Option<&Statement>,
        (measure, operand): (Measure, TermId),
        budget: &Budget,
    ) -> Attempt<Decisions> {
        let mut factor = BigRational::one();
        let value = without_factor(model, operand, &mut factor);
        let code = lower::lower(model, programs, None, value, start, budget)?;
        let chances = model.chances.iter().map(|it| it.value.clone()).collect();
        let (variables, is_probability) = (model.variables.len(), measure == Measure::Chance);
        let mut this =
            Decisions { code, chances, variables, live: Vec::new(), is_probability, factor };
        this.live = this.live_slots(&mut budget.with_bytes(MAX_PROCESS_BYTES))?;
        Ok(this)
    }

    /// What the runs from the start on depend on. `None` if that includes a network's facts.
    pub fn inputs(&self) -> Option<Vec<Slot>> {
        self.code.mark.iter().flat_map(|&at| &self.live[at]).map(|&slot| self.slot(slot)).collect()
    }

    fn slot(&self, slot: usize) -> Option<Slot> {
        match self.code.initials.iter().find(|it| it.0 == slot) {
            Some(&(_, term)) => Some(Slot::Initial(term)),
            None => (slot < self.variables).then(|| Slot::Variable(VarId::new(slot))),
        }
    }

    pub fn assumed_uniform(&self) -> &[VarId] {
        &self.code.assumed_uniform
    }

    pub fn explore(&self, budget: &mut Budget) -> Attempt<Process<'_>> {
        let (states, keys, starts) = Default::default();
        let chances = IndexSet::from_iter([BigRational::one()]);
        let mut process = Process { source: self, states, chances, keys, starts };
        let mut slots = Vec::from_iter(self.code.slots.iter().map(|slot| slot.initial));
        process.advance(0, &mut slots, budget)?;
        while process.states.len() < process.keys.len() {
            let state = process.states.len();
            let (at, values) = process.load(state, &mut slots);
            if self.code.mark.map_or(state == 0, |mark| mark == at) {
                let inputs = self.code.mark.map_or(Vec::new(), |_| values.clone());
                process.starts.push((state as u32, inputs));
            }
            let (mut targets, mut chances) = (Vec::new(), Vec::new());
            for branch in process.branches(at, &mut slots, budget)? {
                self.live[at].iter().zip(&values).for_each(|(&slot, &it)| slots[slot] = it);
                branch.sets.iter().for_each(|&(slot, value)| slots[slot] = value);
                targets.push(process.advance(branch.step, &mut slots, budget)?);
                chances.push(branch.chance);
            }
            budget.store(200 + 32 * targets.len())?;
            process.states.push(match self.code.steps.get(at) {
                Some(Step::Pick(..)) => State::Pick(targets.into()),
                Some(_) => State::Draw(targets.into(), chances.into()),
                None if at == self.code.steps.len() => State::Ended(slots[self.code.result]),
                None => State::Dropped,
            });
        }
        Ok(process)
    }

    /// Past the last step comes the end, and then the state of dropped runs.
    fn has_states(&self, at: usize) -> bool {
        match self.code.steps.get(at) {
            Some(Step::Set(..) | Step::SetAt(..) | Step::JumpUnless(..) | Step::Keep(_)) => false,
            Some(&Step::Jump(to)) => to <= at || self.code.mark == Some(at),
            _ => true,
        }
    }

    /// Follows each slot backwards from where it is read to where it is surely set.
    fn live_slots(&self, budget: &mut Budget) -> Attempt<Vec<Vec<usize>>> {
        let (code, end) = (&self.code, self.code.steps.len());
        let (mut origins, mut readers) =
            (vec![Vec::new(); end + 2], vec![Vec::new(); code.slots.len()]);
        readers[code.result].push(end);
        let sets = |at: usize, slot: usize| code.targets(&code.steps[at]) == (slot..slot + 1);
        for (at, step) in code.steps.iter().enumerate() {
            match step {
                Step::Jump(to) | Step::JumpUnless(_, to) => origins[*to].push(at),
                Step::Choose(targets) => targets.iter().for_each(|it| origins[it.1].push(at)),
                _ => {}
            }
            origins[at + 1].extend((!matches!(step, Step::Jump(_))).then_some(at));
            for (position, root) in slice::operands(step).into_iter().enumerate() {
                // What is legal is read with the new value.
                let is_later = position == 1 && matches!(step, Step::Pick(..));
                for slot in read_slots(code, root, budget)? {
                    readers[slot].extend((!(is_later && sets(at, slot))).then_some(at));
                }
            }
        }
        let (mut live, mut last_seen) = (vec![Vec::new(); end + 2], vec![usize::MAX; end + 2]);
        for (slot, mut open) in readers.into_iter().enumerate() {
            while let Some(at) = open.pop() {
                if std::mem::replace(&mut last_seen[at], slot) != slot {
                    budget.store(if self.has_states(at) { 16 } else { 0 })?;
                    budget.spend(4)?;
                    live[at].extend(self.has_states(at).then_some(slot));
                    open.extend(origins[at].iter().filter(|&&origin| !sets(origin, slot)));
                }
            }
        }
        Ok(live)
    }

    fn value(&self, id: NodeId, slots: &[i64], budget: &mut Budget) -> Attempt<i64> {
        let mut operations = 0;
        let value = self.code.value(id, slots, &mut operations);
        budget.spend(operations)?;
        value.map_err(|Fault { what, .. }| GaveUp::because(what))
    }
}

fn read_slots(code: &Code, root: NodeId, budget: &mut Budget) -> Attempt<Vec<usize>> {
    let (mut open, mut slots) = (vec![root], Vec::new());
    while let Some(node) = open.pop().map(|id| code.node(id)) {
        open.extend(&node.operands);
        match node.operation {
            Operation::Read(slot) => slots.push(slot),
            Operation::ReadAt => slots.extend(code.slots_at(node.operands[0])),
            _ => {}
        }
    }
    budget.store(8 * (slots.len() + code.node(root).size)).map(|()| slots)
}

impl Process<'_> {
    /// The place of 1 in `chances`.
    pub const CERTAIN: u32 = 0;

    /// Puts a state's values in their slots, and gives its step and those values.
    fn load(&self, state: usize, slots: &mut [i64]) -> (usize, Vec<i64>) {
        let (at, values): (usize, Vec<i64>) =
            postcard::from_bytes(&self.keys[state]).expect("`advance` wrote it");
        self.source.live[at].iter().zip(&values).for_each(|(&slot, &value)| slots[slot] = value);
        (at, values)
    }

    /// Runs up to the next state.
    fn advance(&mut self, at: usize, slots: &mut [i64], budget: &mut Budget) -> Attempt<u32> {
        let key = self.key_ahead(at, slots, budget)?;
        let bytes = key.len();
        let (state, is_new) = self.keys.insert_full(key);
        budget.store(if is_new { 64 + bytes } else { 0 })?;
        Ok(state as u32)
    }

    fn key_ahead(
        &self,
        mut at: usize,
        slots: &mut [i64],
        budget: &mut Budget,
    ) -> Attempt<Box<[u8]>> {
        let (source, steps) = (self.source, &self.source.code.steps);
        while !source.has_states(at) {
            at += 1;
            match steps[at - 1] {
                Step::Set(slot, value) => slots[slot] = source.value(value, slots, budget)?,
                Step::SetAt(address, value) => {
                    let slot = source.value(address, slots, budget)? as usize;
                    slots[slot] = source.value(value, slots, budget)?;
                }
                Step::JumpUnless(test, to) if source.value(test, slots, budget)? == 0 => at = to,
                Step::Keep(test) if source.value(test, slots, budget)? == 0 => at = steps.len() + 1,
                Step::Jump(to) => at = to,
                _ => {}
            }
        }
        budget.spend(40 + 2 * self.source.live[at].len() as u64)?;
        let values = Vec::from_iter(self.source.live[at].iter().map(|&slot| slots[slot]));
        Ok(postcard::to_allocvec(&(at, values)).map_err(|_| GaveUp::TooLarge)?.into())
    }

    /// Those that are possible, or legal.
    fn branches(
        &mut self,
        at: usize,
        slots: &mut [i64],
        budget: &mut Budget,
    ) -> Attempt<Vec<Branch>> {
        let source = self.source;
        let mut branch = |sets, step, chance: BigRational| {
            (!chance.is_zero()).then(|| Branch {
                sets,
                step,
                chance: self.chances.insert_full(chance).0 as u32,
            })
        };
        let rest = |listed: &mut dyn Iterator<Item = ChanceId>| {
            listed.fold(BigRational::one(), |rest, id| rest - &source.chances[id.index()])
        };
        let mut evenly = |slot, values: &mut dyn Iterator<Item = i64>, count: u64| {
            budget
                .clone()
                .store(usize::try_from(count.saturating_mul(64)).unwrap_or(usize::MAX))?;
            let first = branch(None, at + 1, BigRational::new(1.into(), count.into()));
            let chance = first.map_or(Self::CERTAIN, |it| it.chance);
            Ok(values
                .map(|value| Branch { sets: Some((slot, value)), step: at + 1, chance })
                .collect())
        };
        match source.code.steps.get(at) {
            Some(&Step::Uniform(slot, [low, high])) => {
                evenly(slot, &mut (low..=high), high.abs_diff(low).saturating_add(1))
            }
            Some(Step::Among(slot, all)) => {
                evenly(*slot, &mut all.iter().copied(), all.len() as u64)
            }
            Some(Step::Draw(slot, listed, last)) => {
                let all =
                    listed.iter().map(|&(id, value)| (value, source.chances[id.index()].clone()));
                let all = all.chain([(*last, rest(&mut listed.iter().map(|it| it.0)))]);
                Ok(all
                    .filter_map(|(value, chance)| branch(Some((*slot, value)), at + 1, chance))
                    .collect())
            }
            Some(Step::Choose(listed)) => {
                let all = listed.iter().map(|&(id, to)| (to, source.chances[id.index()].clone()));
                let all = all.chain([(at + 1, rest(&mut listed.iter().map(|it| it.0)))]);
                Ok(all.filter_map(|(to, chance)| branch(None, to, chance)).collect())
            }
            Some(&Step::Jump(step)) => Ok(vec![Branch { sets: None, step, chance: Self::CERTAIN }]),
            Some(&Step::Pick(address, legal, _)) => {
                let options = self.options(address, legal, slots, budget)?.into_iter();
                Ok(options
                    .map(|it| Branch { sets: Some(it), step: at + 1, chance: Self::CERTAIN })
                    .collect())
            }
            _ => Ok(Vec::new()),
        }
    }

    /// The slot of a pick with each legal value.
    fn options(
        &self,
        address: NodeId,
        legal: NodeId,
        slots: &mut [i64],
        budget: &mut Budget,
    ) -> Attempt<Vec<(usize, i64)>> {
        let slot = self.source.value(address, slots, budget)? as usize;
        let (mut options, [low, high]) = (Vec::new(), self.source.code.slots[slot].bounds);
        for value in low..=high {
            slots[slot] = value;
            options
                .extend((self.source.value(legal, slots, budget)? != 0).then_some((slot, value)));
        }
        (!options.is_empty())
            .then_some(options)
            .ok_or_else(|| GaveUp::because("a pick has no legal value"))
    }

    /// The first picks that runs come to. The policy has the next state of each pick.
    pub fn decisions(&self, policy: &[u32], most: usize) -> Vec<Decision> {
        let (mut found, mut is_seen) = (Vec::new(), vec![false; self.states.len()]);
        let mut open = VecDeque::from_iter(self.starts.iter().map(|it| it.0));
        while let Some(state) = open.pop_front().filter(|_| found.len() < most) {
            let at = state as usize;
            match &self.states[at] {
                _ if std::mem::replace(&mut is_seen[at], true) => {}
                State::Pick(targets) => {
                    let option = targets.iter().position(|&it| it == policy[at]);
                    found.extend(option.and_then(|option| self.decision(at, option)));
                    open.push_back(policy[at]);
                }
                other => open.extend(other.targets()),
            }
        }
        found
    }

    fn decision(&self, state: usize, option: usize) -> Option<Decision> {
        let code = &self.source.code;
        let mut slots = Vec::from_iter(code.slots.iter().map(|slot| slot.initial));
        let (at, values) = self.load(state, &mut slots);
        let Step::Pick(address, legal, span) = code.steps[at] else { return None };
        let named = |(slot, value): (usize, i64)| Some((self.source.slot(slot)?, value));
        let options = self.options(address, legal, &mut slots, &mut Budget::timeless()).ok()?;
        Some(Decision {
            pick: code.steps[..at].iter().filter(|it| matches!(it, Step::Pick(..))).count(),
            span,
            state: self.source.live[at].iter().copied().zip(values).filter_map(named).collect(),
            picked: named(options[option])?,
        })
    }
}
