//! What the shape of a circuit alone says about a target: never, always, or sometimes.

use num_rational::BigRational;
use num_traits::One;

use super::{Flow, Node, NodeId};
use crate::model::Model;

impl Flow {
    /// Whether some run reaches the target. `None` where that takes a search: a threshold may need
    /// two branches of one choice.
    pub fn is_possible(&self, target: Option<NodeId>) -> Option<bool> {
        let is_plain = self.nodes.iter().all(|node| node.need == 1)
            || self.nodes.iter().all(|node| node.branches.len() <= 1);
        if target.is_none() { Some(false) } else { is_plain.then_some(true) }
    }

    /// Whether every run reaches the target. `None` where that takes a search.
    pub fn is_certain(&self, model: &Model, target: Option<NodeId>) -> Option<bool> {
        let Some(target) = target else { return Some(false) };
        let always_sends = |node: &Node| {
            let chances = node.branches.iter().map(|branch| &model.chances[branch.chance].value);
            node.is_certain() || chances.sum::<BigRational>().is_one()
        };
        let sends: Vec<_> = self.nodes.iter().map(always_sends).collect();
        let is_forced = |id: NodeId| sends[id.index()] && self.nodes[id].branches.len() == 1;
        let worst = self.spread(|id| {
            self.nodes[id].successors().take(if is_forced(id) { usize::MAX } else { 0 })
        });
        let has_open_choice = self
            .ids()
            .any(|id| worst[id.index()] && sends[id.index()] && self.nodes[id].branches.len() > 1);
        if worst[target.index()] || !has_open_choice {
            return Some(worst[target.index()]);
        }
        self.nodes.iter().all(|node| node.need == 1).then(|| self.is_unavoidable(target, &sends))
    }

    /// Without thresholds, a node leads to the target for certain when each of its branches has a
    /// node that does, and it always takes one.
    fn is_unavoidable(&self, target: NodeId, always_sends: &[bool]) -> bool {
        let predecessors = self.predecessors();
        let mut leads = vec![false; self.nodes.len()];
        leads[target.index()] = true;
        let mut open = vec![target];
        while let Some(id) = open.pop() {
            for &before in &predecessors[id.index()] {
                let is_covered =
                    |branch: &super::Branch| branch.to.iter().any(|next| leads[next.index()]);
                if !leads[before.index()]
                    && always_sends[before.index()]
                    && self.nodes[before].branches.iter().all(is_covered)
                {
                    leads[before.index()] = true;
                    open.push(before);
                }
            }
        }
        leads[0]
    }
}
