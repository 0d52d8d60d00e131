//! The ground rule graph: every rule instance that can fire, over the facts that can occur.
//!
//! "Can" is an over-approximation, since negated conditions and beliefs that block each other are
//! not tracked. A fact that is absent here is false in every run.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::model::{AgentId, ChanceId, Comparison, Fact, MessageId, id};

id!(FactId);

/// The facts of a spec, and the one that relays need besides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    Fact(Fact),
    /// Received from the relay's context. Kept only where it differs from `Received`.
    Arrived {
        relay: AgentId,
        message: MessageId,
    },
}

/// Which `Sent` and `Delivered` facts get an id. `Received` and `Believes` always do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    /// Those that a rule or a probability check reads, so that a broadcast is not a fact per link.
    Read,
    Everything,
}

#[derive(Clone, Debug, Default)]
pub struct Cascade {
    pub events: IndexSet<Event, FxBuildHasher>,
    /// The beliefs of state 0.
    pub initial: Vec<FactId>,
    pub instances: Vec<Instance>,
}

/// Fires once, in the first round in which its condition holds.
#[derive(Clone, Debug)]
pub struct Instance {
    pub agent: AgentId,
    pub origin: Origin,
    pub condition: Condition,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// An index into `Model::posts`. The condition is `true`.
    Post(usize),
    Relay(MessageId),
    /// An index into `Model::rules`.
    Rule(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Constant(bool),
    Fact(FactId),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Compare(Comparison, Box<Quantity>, Box<Quantity>),
}

/// An integer read off the facts. No value or intermediate value leaves 32 bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Quantity {
    Constant(i64),
    /// How many hold.
    Count(Vec<Condition>),
    Sum(Vec<Quantity>),
    Product(Box<Quantity>, Box<Quantity>),
    /// Rounds down; the divisor is positive.
    Quotient(Box<Quantity>, i64),
    /// In `0..divisor`; the divisor is positive.
    Remainder(Box<Quantity>, i64),
    Select(Box<Condition>, Box<Quantity>, Box<Quantity>),
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Sends to at least one agent, which makes `facts` true in the next state.
    Send {
        message: MessageId,
        to: Vec<AgentId>,
        facts: Vec<FactId>,
    },
    /// Proposes a belief. It is adopted unless `opposite` is held or proposed in the same round.
    /// `opposite` is `None` when that can never be. Parts of a conjunction are separate actions.
    Believe {
        fact: FactId,
        opposite: Option<FactId>,
    },
    /// At most one branch, drawn independently of everything else. No branch is impossible.
    Choose(Vec<(ChanceId, Action)>),
    /// Reads the state in which the instance fires.
    If(Condition, Box<Action>, Box<Action>),
    All(Vec<Action>),
}

impl Cascade {
    pub fn find(&self, fact: Fact) -> Option<FactId> {
        self.events.get_index_of(&Event::Fact(fact)).map(FactId::new)
    }

    pub fn event(&self, id: FactId) -> Event {
        self.events[id.index()]
    }
}

impl Condition {
    pub fn holds(&self, is_true: &impl Fn(FactId) -> bool) -> bool {
        match self {
            Condition::Constant(value) => *value,
            Condition::Fact(fact) => is_true(*fact),
            Condition::Not(inner) => !inner.holds(is_true),
            Condition::All(all) => all.iter().all(|part| part.holds(is_true)),
            Condition::Any(any) => any.iter().any(|part| part.holds(is_true)),
            Condition::Compare(comparison, left, right) => {
                comparison.accepts(left.value(is_true).cmp(&right.value(is_true)))
            }
        }
    }

    pub fn for_each_fact(&self, visit: &mut impl FnMut(FactId)) {
        match self {
            Condition::Constant(_) => {}
            Condition::Fact(fact) => visit(*fact),
            Condition::Not(inner) => inner.for_each_fact(visit),
            Condition::All(parts) | Condition::Any(parts) => {
                parts.iter().for_each(|part| part.for_each_fact(visit))
            }
            Condition::Compare(_, left, right) => {
                left.for_each_fact(visit);
                right.for_each_fact(visit);
            }
        }
    }
}

impl Quantity {
    pub fn value(&self, is_true: &impl Fn(FactId) -> bool) -> i64 {
        match self {
            Quantity::Constant(value) => *value,
            Quantity::Count(all) => all.iter().filter(|part| part.holds(is_true)).count() as i64,
            Quantity::Sum(all) => all.iter().map(|part| part.value(is_true)).sum(),
            Quantity::Product(left, right) => left.value(is_true) * right.value(is_true),
            Quantity::Quotient(inner, divisor) => inner.value(is_true).div_euclid(*divisor),
            Quantity::Remainder(inner, divisor) => inner.value(is_true).rem_euclid(*divisor),
            Quantity::Select(condition, then, otherwise) => {
                if condition.holds(is_true) { then } else { otherwise }.value(is_true)
            }
        }
    }

    pub fn for_each_fact(&self, visit: &mut impl FnMut(FactId)) {
        match self {
            Quantity::Constant(_) => {}
            Quantity::Count(all) => all.iter().for_each(|part| part.for_each_fact(visit)),
            Quantity::Sum(all) => all.iter().for_each(|part| part.for_each_fact(visit)),
            Quantity::Quotient(inner, _) | Quantity::Remainder(inner, _) => {
                inner.for_each_fact(visit)
            }
            Quantity::Product(left, right) => {
                left.for_each_fact(visit);
                right.for_each_fact(visit);
            }
            Quantity::Select(condition, then, otherwise) => {
                condition.for_each_fact(visit);
                then.for_each_fact(visit);
                otherwise.for_each_fact(visit);
            }
        }
    }
}

impl Action {
    /// Visits this action and every one inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Action)) {
        visit(self);
        match self {
            Action::Send { .. } | Action::Believe { .. } => {}
            Action::Choose(branches) => branches.iter().for_each(|(_, inner)| inner.walk(visit)),
            Action::If(_, then, otherwise) => {
                then.walk(visit);
                otherwise.walk(visit);
            }
            Action::All(all) => all.iter().for_each(|inner| inner.walk(visit)),
        }
    }

    /// Every fact that some outcome makes true or proposes.
    pub fn for_each_effect(&self, visit: &mut impl FnMut(FactId)) {
        self.walk(&mut |action| match action {
            Action::Send { facts, .. } => facts.iter().copied().for_each(&mut *visit),
            Action::Believe { fact, .. } => visit(*fact),
            Action::Choose(_) | Action::If(..) | Action::All(_) => {}
        });
    }
}
