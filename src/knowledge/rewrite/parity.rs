//! Gaussian elimination of one-time pads.
//!
//! A hidden Boolean that occurs nowhere but in observed parities can be chosen to give one of them
//! any value. Adding that parity to the others that hold the Boolean, then dropping it, leaves the
//! same states indistinguishable as far as all other inputs go.

use std::collections::{BTreeSet, BinaryHeap};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::knowledge::logic::{Logic, Node, Op};

/// The observations of a view, as inputs, parities and the rest.
pub struct Parities {
    others: Vec<Node>,
    rows: Vec<FxHashSet<Node>>,
    /// The hidden inputs that occur in the rows alone, and not in the world.
    pub pads: BTreeSet<Node>,
}

impl Parities {
    pub fn of(logic: &Logic, world: Node, view: Node) -> Parities {
        let is_parity = |&node: &Node| logic.op(logic.unsigned(node).0) == Op::Xor;
        let (parities, others): (Vec<_>, Vec<_>) =
            logic.operands(view).iter().copied().partition(is_parity);
        let seen: FxHashSet<_> = others.iter().map(|&node| logic.unsigned(node).0).collect();
        let row = |&parity: &Node| summands(logic, parity).filter(|n| !seen.contains(n)).collect();
        let rows: Vec<FxHashSet<_>> = parities.iter().map(row).collect();
        let (mut pads, mut elsewhere) = (BTreeSet::new(), [&others[..], &[world]].concat());
        for &summand in rows.iter().flatten() {
            if logic.is_input(summand) {
                pads.insert(summand);
            } else {
                elsewhere.push(summand);
            }
        }
        if !pads.is_empty() {
            logic.free_inputs(&elsewhere).iter().for_each(|input| _ = pads.remove(input));
        }
        Parities { others, rows, pads }
    }

    /// The view without the pads, except the sorted ones that are `kept`. It gives up when the
    /// work done passes `deadline`; each step is sound by itself.
    pub fn eliminate(&self, logic: &mut Logic, kept: &[Node], deadline: u64) -> Node {
        let mut rows = self.rows.clone();
        let mut holders = FxHashMap::<Node, Vec<usize>>::default();
        for (index, row) in rows.iter().enumerate() {
            logic.spend(row.len());
            row.iter().for_each(|&summand| holders.entry(summand).or_default().push(index));
        }
        for pad in self.pads.iter().filter(|pad| kept.binary_search(pad).is_err()) {
            if logic.work() > deadline {
                break;
            }
            let mut users = holders.remove(pad).unwrap_or_default();
            users.sort_unstable();
            users.dedup();
            users.retain(|&index| rows[index].contains(pad));
            // The shortest row moves, so a summand moves at most log n times in a key graph.
            let Some(&pivot) = users.iter().min_by_key(|&&index| rows[index].len()) else {
                continue;
            };
            let moved = std::mem::take(&mut rows[pivot]);
            for index in users.into_iter().filter(|&index| index != pivot) {
                logic.spend(moved.len());
                for &summand in &moved {
                    if !rows[index].remove(&summand) {
                        rows[index].insert(summand);
                        holders.entry(summand).or_default().push(index);
                    }
                }
            }
        }
        let parity = |row: FxHashSet<Node>| logic.xor(Vec::from_iter(row));
        let parities: Vec<_> = rows.into_iter().map(parity).collect();
        logic.view(parities.into_iter().chain(self.others.iter().copied()))
    }
}

/// The terms, none of them a parity or a negation, whose parity this is up to its sign.
fn summands(logic: &Logic, root: Node) -> impl Iterator<Item = Node> {
    let mut pending = BinaryHeap::from([root]);
    std::iter::from_fn(move || {
        while let Some(node) = pending.pop() {
            logic.spend(1);
            if pending.peek() == Some(&node) {
                pending.pop();
            } else if matches!(logic.op(node), Op::Xor | Op::Not) {
                pending.extend(logic.operands(node));
            } else {
                return Some(node);
            }
        }
        None
    })
}
