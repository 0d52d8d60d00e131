//! Reduced ordered decision diagrams whose leaves are numbers. Nothing here knows what the
//! variables mean.
//!
//! All diagrams share one table and one cache, so that thousands of `K`s over one world cost little
//! more than one, and every step is charged to a budget.

mod boolean;
mod garbage;
mod graph;
mod moves;
mod numbered;
mod paths;
mod walk;
mod weights;

pub use boolean::Kept;
pub use graph::Graph;
pub use moves::Move;
pub use numbered::Memo;
pub use paths::State;
pub use weights::{Leaf, MAX_TABLE_BYTES, Table, Weight, reducing_effort};

use crate::base::budget::{Attempt, Budget, GaveUp};

/// The most nodes of all diagrams together. Only `garbage` frees any.
const MAX_NODES: usize = 1 << 24;
const LARGEST_CACHE: usize = 1 << 22;
/// A new node is charged for its memory as well as its time.
const NODE_COST: usize = 8;
const LEAF: u32 = 1 << 31;

/// Equal functions are equal diagrams. One whose leaves are 0 and 1 is a Boolean function.
///
/// It is a leaf's number, or twice a node's index. Setting the last bit flips that bit in every
/// leaf below, so negation is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Diagram(u32);

impl Diagram {
    pub const FALSE: Diagram = Diagram(LEAF);
    pub const TRUE: Diagram = Diagram(LEAF | 1);

    pub fn leaf(value: usize) -> Diagram {
        Diagram(LEAF | value as u32)
    }

    pub fn value(self) -> Option<usize> {
        (self.0 & LEAF != 0).then_some((self.0 & !LEAF) as usize)
    }

    fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    fn negated_if(self, negated: bool) -> Diagram {
        Diagram(self.0 ^ u32::from(negated))
    }
}

impl std::ops::Not for Diagram {
    type Output = Diagram;

    fn not(self) -> Diagram {
        self.negated_if(true)
    }
}

/// `low` is never negated.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Node {
    variable: u32,
    low: Diagram,
    high: Diagram,
}

pub struct Diagrams {
    nodes: Vec<Node>,
    /// Open addressing. No diagram has the node 0, so that marks a free slot, here and in `cache`.
    table: Vec<u32>,
    cache: Vec<([u32; 3], Diagram)>,
    tags: u32,
    /// A step takes about 10 ns.
    pub budget: Budget,
}

fn slot([a, b, c]: [u32; 3], size: usize) -> usize {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (u64::from(a) << 32 | u64::from(b)).wrapping_mul(ODD);
    ((mixed ^ mixed >> 29 ^ u64::from(c)).wrapping_mul(ODD) >> 32) as usize & (size - 1)
}

impl Diagrams {
    pub fn new(budget: Budget) -> Self {
        const FIRST_SIZE: usize = 1 << 8;
        Diagrams {
            nodes: vec![Node { variable: u32::MAX, low: Diagram::FALSE, high: Diagram::FALSE }],
            table: vec![0; FIRST_SIZE],
            cache: vec![([0; 3], Diagram::FALSE); FIRST_SIZE],
            tags: 0,
            budget,
        }
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Attempt<()> {
        self.budget.spend(steps as u64)
    }

    /// The first variable that a diagram tests; for a leaf, a number past every variable.
    #[inline]
    pub fn top(&self, f: Diagram) -> u32 {
        self.nodes.get(f.0 as usize / 2).map_or(u32::MAX, |node| node.variable)
    }

    /// What remains when `variable`, which is not after the top one, is false and true.
    #[inline]
    pub fn cofactors(&self, f: Diagram, variable: u32) -> [Diagram; 2] {
        match self.nodes.get(f.0 as usize / 2) {
            Some(node) if node.variable == variable => {
                [node.low.negated_if(f.is_negated()), node.high.negated_if(f.is_negated())]
            }
            _ => [f, f],
        }
    }

    /// `variable` must come before those of the branches.
    pub fn branch(&mut self, variable: u32, low: Diagram, high: Diagram) -> Attempt<Diagram> {
        if low == high {
            return self.spend(1).map(|()| low);
        }
        let negated = low.is_negated();
        let node = Node { variable, low: low.negated_if(negated), high: high.negated_if(negated) };
        let at = self.find(node);
        let is_new = self.table[at] == 0;
        self.spend(if is_new { NODE_COST } else { 2 })?;
        if is_new {
            self.table[at] = self.nodes.len() as u32;
            self.nodes.push(node);
        }
        let found = Diagram(self.table[at] * 2).negated_if(negated);
        if self.nodes.len() * 2 > self.table.len() {
            self.grow()?;
        }
        Ok(found)
    }

    fn find(&self, node: Node) -> usize {
        let mut at = slot([node.low.0, node.high.0, node.variable], self.table.len());
        while self.table[at] != 0 && self.nodes[self.table[at] as usize] != node {
            at = (at + 1) & (self.table.len() - 1);
        }
        at
    }

    fn grow(&mut self) -> Attempt<()> {
        if self.nodes.len() > MAX_NODES {
            return Err(GaveUp::TooLarge);
        }
        let mut table = vec![0; self.table.len() * 2];
        for (index, node) in (0u32..).zip(&self.nodes).skip(1) {
            if index % (1 << 20) == 0 {
                self.budget.check()?;
            }
            let mut at = slot([node.low.0, node.high.0, node.variable], table.len());
            while table[at] != 0 {
                at = (at + 1) & (table.len() - 1);
            }
            table[at] = index;
        }
        self.table = table;
        if self.cache.len() < LARGEST_CACHE {
            // An entry's new slot is its old one or the same one in the new half.
            self.cache.extend_from_within(..);
        }
        Ok(())
    }

    /// Stands in the cache where `ite` has its third operand, and is larger than any of those.
    fn new_tag(&mut self) -> u32 {
        self.tags += 1;
        u32::MAX - self.tags
    }

    fn cached(&self, key: [u32; 3]) -> Option<Diagram> {
        let (found, result) = self.cache[slot(key, self.cache.len())];
        (found == key).then_some(result)
    }

    fn remember(&mut self, key: [u32; 3], result: Diagram) {
        let at = slot(key, self.cache.len());
        self.cache[at] = (key, result);
    }
}
