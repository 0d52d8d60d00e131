//! The rows of a memory in the order of one column, so that those which pass a comparison can be
//! counted and summed without a look at each. It is a treap, whose nodes know their subtrees' weights.

use std::cmp::Ordering;

use super::table::{Row, Table};
use super::texts::{Texts, key};
use crate::base::fingerprint::fingerprint;
use crate::input::log::{Kind, Number};
use crate::monitor::rule::plan::Ranked;
use crate::monitor::run::hashing::mix;
use crate::monitor::value::arithmetic::{add, negate};
use crate::monitor::value::{Datum, keys};

const NIL: Row = Row::MAX;

#[derive(Clone)]
pub struct Weight {
    pub count: i64,
    pub sum: Number,
}

impl Weight {
    pub const NONE: Weight = Weight { count: 0, sum: Number::Small(0, 1) };
    pub const ONE: Weight = Weight { count: 1, sum: Number::Small(0, 1) };

    pub fn plus(&self, other: &Weight) -> Weight {
        Weight { count: self.count + other.count, sum: add(&self.sum, &other.sum) }
    }

    pub fn minus(&self, other: &Weight) -> Weight {
        Weight { count: self.count - other.count, sum: add(&self.sum, &negate(&other.sum)) }
    }
}

#[derive(Clone)]
struct Node {
    children: [Row; 2],
    /// `None` for a value that has no place in the order. Those come first in their group.
    rank: Option<Number>,
    own: Weight,
    all: Weight,
}

pub struct Ranking {
    /// The columns of a group, and the one that is ranked.
    group: Vec<usize>,
    column: usize,
    is_by_size: bool,
    /// For each row of the table.
    nodes: Vec<Node>,
    root: Row,
}

/// A place between two rows, and the weight of all before it.
pub struct Cut {
    pub before: Weight,
    pub previous: Option<Row>,
    pub next: Option<Row>,
}

impl Ranking {
    pub fn new(ranked: &Ranked, indexes: &[Vec<usize>]) -> Ranking {
        let (group, is_by_size) = (indexes[ranked.index].clone(), ranked.equal_to.is_none());
        Ranking { group, column: ranked.column, is_by_size, nodes: Vec::new(), root: NIL }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
    }

    pub fn rank(&self, row: Row) -> Option<&Number> {
        self.nodes[row as usize].rank.as_ref()
    }

    pub fn weight(&self, row: Row) -> &Weight {
        &self.nodes[row as usize].own
    }

    pub fn compare_groups<T>(&self, table: &Table<T>, one: Row, other: Row) -> Ordering {
        let keys = |row| self.group.iter().map(move |&column| key(table.symbols(row)[column]));
        keys(one).cmp(keys(other))
    }

    pub fn compare<T>(&self, table: &Table<T>, one: Row, other: Row) -> Ordering {
        let by_rank = || match (self.rank(one), self.rank(other)) {
            (Some(one), Some(other)) => one.compare(other),
            (one, other) => one.is_some().cmp(&other.is_some()),
        };
        self.compare_groups(table, one, other).then_with(by_rank).then(one.cmp(&other))
    }

    /// Adds a row or changes its weight, or without one takes it out.
    #[inline(never)]
    pub fn set<T>(&mut self, table: &Table<T>, row: Row, texts: &Texts, weight: Option<Weight>) {
        let blank = Node { children: [NIL; 2], rank: None, own: Weight::NONE, all: Weight::NONE };
        self.nodes.resize(self.nodes.len().max(row as usize + 1), blank);
        let value = texts.datum(table.symbols(row)[self.column]);
        self.nodes[row as usize].rank =
            if self.is_by_size { value.number().ok().flatten() } else { likeness(&value) };
        let [before, after] = self.split(table, self.root, row);
        self.root = match weight {
            Some(weight) => {
                let node = &mut self.nodes[row as usize];
                (node.children, node.own, node.all) = ([NIL; 2], weight.clone(), weight);
                let after = self.merge(row, after);
                self.merge(before, after)
            }
            None => self.merge(before, after),
        };
    }

    /// The trees of the rows before that row and after it.
    fn split<T>(&mut self, table: &Table<T>, at: Row, row: Row) -> [Row; 2] {
        if at == NIL {
            return [NIL; 2];
        }
        let children = self.nodes[at as usize].children;
        let side = match self.compare(table, at, row) {
            Ordering::Equal => return children,
            order => usize::from(order.is_lt()),
        };
        let mut parts = self.split(table, children[side], row);
        self.adopt(at, side, parts[1 - side]);
        parts[1 - side] = at;
        parts
    }

    fn merge(&mut self, left: Row, right: Row) -> Row {
        let priority = |row: Row| {
            const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;
            mix(mix(u64::from(row) ^ SPREAD, SPREAD), SPREAD)
        };
        match (left, right) {
            (NIL, only) | (only, NIL) => only,
            _ if priority(left) > priority(right) => {
                let child = self.merge(self.nodes[left as usize].children[1], right);
                self.adopt(left, 1, child)
            }
            _ => {
                let child = self.merge(left, self.nodes[right as usize].children[0]);
                self.adopt(right, 0, child)
            }
        }
    }

    fn adopt(&mut self, parent: Row, side: usize, child: Row) -> Row {
        self.nodes[parent as usize].children[side] = child;
        let node = &self.nodes[parent as usize];
        let below = node.children.iter().filter_map(|&child| self.nodes.get(child as usize));
        self.nodes[parent as usize].all = below.fold(node.own.clone(), |all, it| all.plus(&it.all));
        parent
    }

    /// After the rows that pass the test, all of which come before those that do not.
    pub fn cut(&self, is_before: impl Fn(Row) -> bool) -> Cut {
        let (mut cut, mut at) =
            (Cut { before: Weight::NONE, previous: None, next: None }, self.root);
        while let Some(Node { children: [left, right], own, .. }) = self.nodes.get(at as usize) {
            if is_before(at) {
                let lesser =
                    self.nodes.get(*left as usize).map_or(own.clone(), |it| it.all.plus(own));
                (cut.before, cut.previous, at) = (cut.before.plus(&lesser), Some(at), *right);
            } else {
                (cut.next, at) = (Some(at), *left);
            }
        }
        cut
    }
}

/// The same for values that are equal, and for those of which `==` doubts that they differ. `None`
/// for a value that may be in doubt beside any other.
pub fn likeness(value: &Datum) -> Option<Number> {
    let Datum::Written(kind, text) = value else {
        return matches!(value, Datum::Exact(_))
            .then(|| value.key())
            .flatten()
            .map(|it| folded(&it));
    };
    let is_plain = !matches!(kind, Kind::Boolean | Kind::Bracketed) && !value.is_missing();
    if !is_plain || value.view()?.stands_for_nothing() || keys::is_rounded(text) {
        return None;
    }
    let is_whole = text.iter().all(u8::is_ascii_digit);
    (is_whole || !matches!(value.view()?.number(), Ok(Some(_)))).then(|| folded(text))
}

fn folded(text: &[u8]) -> Number {
    Number::Small(fingerprint(keys::folded(text)) as i64, 1)
}
