//! The value of each gate as a function of the units.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use num_rational::BigRational;
use rustc_hash::FxHashMap;

use super::circuit::{Circuit, Gate, Id, Kind, Op};
use super::integer::Integer;
use super::layout::Layout;
use super::real::Real;
use crate::base::budget::{Attempt, Budget, GaveUp};
use crate::base::evidence::Oddities;
use crate::diagram::{Diagram, Diagrams, Graph, MAX_TABLE_BYTES, Table};
use crate::knowledge::lower::Definitions;
use crate::knowledge::words::{Gates, constant};
use crate::logic::{self, Logic, Node};
use crate::model::VarId;
use crate::probability::program::Decision;

/// A value for some of the variables.
pub type Point = FxHashMap<u32, bool>;

#[derive(Clone)]
enum GateValue {
    Whole(Integer),
    Real(Table<Real>),
}

/// A named gate's value in terms of its operands, and the constraint that it has that value.
pub struct Naming {
    pub function: Integer,
    pub constraint: Diagram,
}

/// What has been worked out about an exact loop.
#[derive(Clone)]
pub struct Closure {
    /// From the head to the next state.
    pub step: Diagram,
    /// That the head is the entry.
    pub at_entry: Diagram,
    /// The same, for the entries that occur.
    pub start: Diagram,
    pub visits: Diagram,
    pub frozen: BTreeSet<Id>,
    pub stuck: Option<Diagram>,
    pub outcomes: Option<Table<BigRational>>,
}

pub struct Solver<'a> {
    pub logic: &'a Logic,
    pub definitions: &'a Definitions,
    pub circuit: &'a Circuit,
    pub layout: &'a Layout,
    pub diagrams: Diagrams,
    /// Of the gates so far. What a gate has outside the world where it stands means nothing.
    values: Vec<GateValue>,
    pub namings: FxHashMap<Id, Naming>,
    pub closures: FxHashMap<usize, Closure>,
    pub graphs: FxHashMap<usize, Rc<Graph>>,
    scopes: FxHashMap<Diagram, Rc<[Id]>>,
    /// The variables without a distribution on which some weight has depended, each with whether
    /// that was on its initial value.
    pub assumed_uniform: BTreeSet<(VarId, bool)>,
    pub oddities: Oddities,
    /// The first rows of a `solutions`.
    pub rows: Vec<(Vec<i128>, BigRational)>,
    /// What shows how the gate of a `best`, a `worst`, a `dp` or a `delta` gets its value.
    pub proofs: BTreeMap<Id, Proof>,
    /// For each observer's loop, how a shortest sequence leads to each belief but the first.
    pub arrivals: FxHashMap<usize, Vec<Arrival>>,
}

/// The event that leads on from an earlier belief.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub from: usize,
    pub letter: usize,
    pub value: i128,
}

pub enum Proof {
    Strategy {
        /// For each turn, what each value is worth after each history.
        worths: Vec<Table<BigRational>>,
        /// The first moves in the process after them.
        later: Vec<Decision>,
    },
    Neighbours(Box<Neighbours>),
}

/// Two tables that differ in one cell, each with the same view.
pub struct Neighbours {
    pub points: [Point; 2],
    pub cell: Id,
    /// Those that are not independent of the cell.
    pub units: BTreeSet<Id>,
    pub chances: [BigRational; 2],
}

impl<'a> Solver<'a> {
    pub fn new(
        logic: &'a Logic,
        definitions: &'a Definitions,
        circuit: &'a Circuit,
        layout: &'a Layout,
        budget: &Budget,
    ) -> Self {
        let diagrams = Diagrams::new(budget.with_bytes(MAX_TABLE_BYTES));
        let (values, namings, closures, graphs, scopes, assumed_uniform, rows) = Default::default();
        Solver {
            logic,
            definitions,
            circuit,
            layout,
            diagrams,
            values,
            namings,
            closures,
            graphs,
            scopes,
            assumed_uniform,
            rows,
            oddities: Oddities::default(),
            proofs: BTreeMap::new(),
            arrivals: FxHashMap::default(),
        }
    }

    /// Evaluates these gates, and all before them.
    pub fn prepare(&mut self, gates: &[Id]) -> Attempt<()> {
        for id in self.values.len()..gates.iter().max().map_or(0, |last| last + 1) {
            let mut value = self.evaluate(&self.circuit.gates[id], id)?;
            match (&value, &self.circuit.gates[id].op) {
                (_, Op::Input) => {}
                (GateValue::Real(table), _) => self.diagrams.budget.store(table.bytes())?,
                (GateValue::Whole(function), _) => {
                    let is_constant = function.bits.iter().all(|bit| bit.value().is_some());
                    if !is_constant && !self.layout.levels[id].is_empty() {
                        let (function, name) = (function.clone(), self.variables(id)?);
                        let constraint = name.equal(&mut self.diagrams, &function)?;
                        self.namings.insert(id, Naming { function, constraint });
                        value = GateValue::Whole(name);
                    }
                }
            }
            self.values.push(value);
        }
        Ok(())
    }

    pub fn prepared(&self) -> usize {
        self.values.len()
    }

    /// Only a constant of more than 64 bits is a real where a whole number belongs.
    pub fn word(&self, id: Id) -> Attempt<Integer> {
        match &self.values[id] {
            GateValue::Whole(word) => Ok(word.clone()),
            GateValue::Real(_) => {
                Err(GaveUp::because("an integer passes 64 bits, which is too many to be exact"))
            }
        }
    }

    pub fn formula(&self, id: Id) -> Diagram {
        self.word(id).map_or(Diagram::FALSE, |word| word.formula())
    }

    pub fn real(&mut self, id: Id) -> Attempt<Table<Real>> {
        let word = match &self.values[id] {
            GateValue::Real(table) => return Ok(table.clone()),
            GateValue::Whole(word) => word.clone(),
        };
        let mut offsets = Table::constant(0);
        for (position, &bit) in word.bits.iter().enumerate().rev() {
            let digit = Table::constant(1u64 << position).reshaped(bit);
            offsets = self.diagrams.zip(&offsets, &digit, |_, a, b| Ok(a + b))?;
        }
        self.diagrams.apply(&offsets, |_, &offset| Ok(Real::integer(word.low + offset as i128)))
    }

    /// The units that a diagram tests, sorted.
    pub fn scope(&mut self, diagram: Diagram) -> Attempt<Rc<[Id]>> {
        if let Some(known) = self.scopes.get(&diagram) {
            return Ok(known.clone());
        }
        let levels = self.diagrams.contents(diagram)?.0.into_iter();
        let units = BTreeSet::from_iter(levels.map(|level| self.layout.owners[level as usize]));
        self.diagrams.budget.store(8 * units.len())?;
        Ok(self.scopes.entry(diagram).or_insert(units.into_iter().collect()).clone())
    }

    /// The units of gates that had to be named. A constant has none.
    pub fn units(&self, gates: &[Id]) -> BTreeSet<Id> {
        let is_unit = |id: &Id| {
            matches!(self.circuit.gates[*id].op, Op::Input) || self.namings.contains_key(id)
        };
        gates.iter().map(|&id| self.circuit.unsigned(id)).filter(is_unit).collect()
    }

    /// The gates of some terms that a query's view holds, without their signs. A constant has none.
    pub fn gates_of(&self, nodes: impl IntoIterator<Item = Node>) -> Vec<Id> {
        let unsigned = nodes.into_iter().map(|node| self.logic.unsigned(node).0);
        let varying = unsigned.filter(|&node| !self.logic.is_constant(node));
        varying.filter_map(|node| self.circuit.ids.get(&node).copied()).collect()
    }

    /// The variables of some units, sorted.
    pub fn levels<'u>(&self, units: impl IntoIterator<Item = &'u Id>) -> Vec<u32> {
        let all = units.into_iter().flat_map(|&unit| &self.layout.levels[unit]);
        let mut levels = Vec::from_iter(all.copied());
        levels.sort_unstable();
        levels
    }

    /// The number that a unit's variables spell.
    pub fn variables(&mut self, unit: Id) -> Attempt<Integer> {
        let bits = self.layout.levels[unit].iter().map(|&level| self.diagrams.variable(level));
        let low = self.circuit.gates[unit].bounds.map_or(0, |(low, _)| low.into());
        Ok(Integer { low, bits: bits.collect::<Attempt<_>>()? })
    }

    fn evaluate(&mut self, gate: &Gate, id: Id) -> Attempt<GateValue> {
        self.diagrams.spend(10)?;
        let formula = match &gate.op {
            Op::Constant => {
                return Ok(GateValue::Whole(Integer::constant(gate.bounds.map_or(0, |it| it.0))));
            }
            Op::Input => return self.variables(id).map(GateValue::Whole),
            Op::Number(value) => {
                return Ok(GateValue::Real(Table::constant(Real::Exact(value.clone()))));
            }
            Op::Ratio => return self.real_arithmetic(&gate.operands, Real::over),
            &Op::Apply(op)
                if gate
                    .operands
                    .iter()
                    .any(|&it| matches!(self.values[it], GateValue::Real(_)))
                    || gate.bounds.is_none() =>
            {
                return self.apply_to_reals(op, &gate.operands);
            }
            &Op::Apply(op) => return self.apply(op, gate).map(GateValue::Whole),
            Op::Query(query) => match &query.kind {
                &Kind::Measure(measure) => {
                    return self.measure(id, measure, query).map(GateValue::Real);
                }
                Kind::Excluded => !self.project(&query.given, &[], &self.units(&query.views[0]))?,
                Kind::Unreachable(old) => {
                    !self.project_new(&query.given, &BTreeSet::new(), &|input| {
                        !old.contains(&input)
                    })?
                }
                Kind::OneValue => self.has_one_value(query)?,
                Kind::Common => self.is_common_knowledge(query)?,
            },
            &Op::Visits(index) => self.closure(index)?.visits,
            &Op::Stuck(index) => self.stuck(index)?,
            &Op::Believes(index) => self.beliefs(index)?,
            &Op::Timed(index, kind) => self.timed(index, kind, &gate.operands)?,
        };
        Ok(GateValue::Whole(Integer::of_formula(formula)))
    }

    fn apply(&mut self, op: logic::Op, gate: &Gate) -> Attempt<Integer> {
        use logic::Op::*;
        let words = gate.operands.iter().map(|&id| self.word(id)).collect::<Attempt<Vec<_>>>()?;
        let (diagrams, (low, high)) = (&mut self.diagrams, gate.bounds.unwrap_or_default());
        let (first, last) = (&words[0], &words[words.len() - 1]);
        let (low, width) = (i128::from(low), gate.width());
        let excess = match op {
            Not => vec![!first.formula()],
            And => vec![diagrams.and(first.formula(), last.formula())?],
            Or => vec![diagrams.or(first.formula(), last.formula())?],
            Xor => vec![diagrams.xor(first.formula(), last.formula())?],
            Equal => vec![first.equal(diagrams, last)?],
            AtMost => vec![first.at_most(diagrams, last)?],
            Ite => {
                let (then, otherwise) =
                    (words[1].excess(diagrams, low)?, last.excess(diagrams, low)?);
                diagrams.select(first.formula(), &then, &otherwise)?
            }
            Sum => {
                let (left, right) =
                    (first.excess(diagrams, low - last.low)?, last.excess(diagrams, last.low)?);
                let sum = diagrams.plus(&left, &right, Diagram::FALSE)?;
                let highs = gate.operands.iter().filter_map(|&id| self.circuit.gates[id].bounds);
                match highs.map(|bounds| bounds.1).sum::<i64>() > high {
                    true => {
                        let cap = constant(i128::from(high) - low);
                        let fits = diagrams.is_at_most(&sum, &cap)?;
                        diagrams.select(fits, &sum, &cap)?
                    }
                    false => sum,
                }
            }
            _ => {
                let (left, right) = (first.excess(diagrams, 0)?, last.excess(diagrams, 0)?);
                let value = match op {
                    Product => diagrams.times(&left, &right, width + 1)?,
                    Div => diagrams.long_division(&left, &right)?.0,
                    _ => diagrams.long_division(&left, &right)?.1,
                };
                diagrams.plus_constant(&value, -low)?
            }
        };
        Ok(Integer::of_excess(low, &excess, width))
    }

    fn apply_to_reals(&mut self, op: logic::Op, operands: &[Id]) -> Attempt<GateValue> {
        use logic::Op::*;
        match op {
            Sum => self.real_arithmetic(operands, Real::plus),
            Product => self.real_arithmetic(operands, Real::times),
            Ite => {
                let (test, then, other) =
                    (self.formula(operands[0]), self.real(operands[1])?, self.real(operands[2])?);
                let (then, other) =
                    (self.diagrams.mask(test, &then)?, self.diagrams.mask(!test, &other)?);
                let sum = self.diagrams.zip(&then, &other, |it, a, b| a.plus(b, &mut it.budget));
                sum.map(GateValue::Real)
            }
            _ => {
                let (left, right) = (self.real(operands[0])?, self.real(operands[1])?);
                let holds = self.diagrams.zip(&left, &right, |diagrams, a, b| {
                    let order = a.compare(b, &mut diagrams.budget)?;
                    Ok(usize::from(if op == Equal { order.is_eq() } else { order.is_le() }))
                })?;
                Ok(GateValue::Whole(Integer::of_formula(holds.shape)))
            }
        }
    }

    fn real_arithmetic(
        &mut self,
        operands: &[Id],
        apply: fn(&Real, &Real, &mut Budget) -> Attempt<Real>,
    ) -> Attempt<GateValue> {
        let (left, right) = (self.real(operands[0])?, self.real(operands[1])?);
        self.diagrams
            .zip(&left, &right, |it, a, b| apply(a, b, &mut it.budget))
            .map(GateValue::Real)
    }
}
