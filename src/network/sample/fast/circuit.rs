//! A flow in flat arrays, numbered outwards from the source, with single coins folded into links.

use std::ops::Range;

use crate::model::{ChanceId, Model};
use crate::network::flow::{Flow, NodeId};
use crate::network::sample::dice::{Odds, chances};

#[derive(Default)]
pub struct Circuit {
    /// Site 0 is the source.
    pub sites: Vec<Site>,
    pub arms: Vec<Arm>,
    /// The sites that arms signal for certain.
    pub sure: Vec<u32>,
    /// The sites that arms signal by a coin each, and the odds of those coins.
    pub links: Vec<u32>,
    pub link_odds: Vec<Odds>,
    /// The thresholds that arms signal.
    pub counted: Vec<u32>,
    pub thresholds: Vec<Threshold>,
    /// The site of each of the flow's targets.
    pub targets: Vec<Option<u32>>,
}

pub struct Site {
    pub arms: Range<u32>,
}

/// One branch of a site.
pub struct Arm {
    /// Given that no earlier arm was taken; `None` if it is certain.
    pub odds: Option<Odds>,
    pub sure: Range<u32>,
    pub links: Range<u32>,
    pub counted: Range<u32>,
}

/// A site that needs several signals.
pub struct Threshold {
    pub site: u32,
    pub need: u32,
}

#[inline(always)]
pub fn wide(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Circuit {
    pub fn of(model: &Model, flow: &Flow) -> Circuit {
        let chances = chances(model);
        let mut uses = vec![0u32; flow.nodes.len()];
        flow.nodes
            .iter()
            .flat_map(|node| node.successors())
            .for_each(|next| uses[next.index()] += 1);
        flow.targets.iter().flatten().for_each(|target| uses[target.index()] += 1);
        // A coin that one branch alone leads to, and nobody else reads, belongs to that branch.
        let as_link = |id: NodeId| match &flow.nodes[id].branches[..] {
            [branch] if uses[id.index()] == 1 && branch.chance != ChanceId::CERTAIN => {
                match branch.to[..] {
                    [to] if flow.nodes[to].need == 1 => Some((to, branch.chance)),
                    _ => None,
                }
            }
            _ => None,
        };

        let mut circuit = Circuit::default();
        let mut numbers = Numbering { sites: vec![None; flow.nodes.len()], order: Vec::new() };
        let mut thresholds = vec![None; flow.nodes.len()];
        numbers.site(NodeId::SOURCE);
        while let Some(&id) = numbers.order.get(circuit.sites.len()) {
            let (first_arm, mut rest) = (circuit.arms.len() as u32, 1.0);
            for branch in &flow.nodes[id].branches {
                let before = circuit.lengths();
                for &next in &branch.to {
                    let need = flow.nodes[next].need;
                    if need > 1 {
                        circuit.counted.push(*thresholds[next.index()].get_or_insert_with(|| {
                            circuit.thresholds.push(Threshold { site: numbers.site(next), need });
                            circuit.thresholds.len() as u32 - 1
                        }));
                    } else if let Some((to, chance)) = as_link(next) {
                        circuit.links.push(numbers.site(to));
                        circuit.link_odds.push(Odds::of(chances[chance.index()]));
                    } else {
                        circuit.sure.push(numbers.site(next));
                    }
                }
                let after = circuit.lengths();
                let [sure, links, counted] = [0, 1, 2].map(|list| before[list]..after[list]);
                let odds = Odds::of_branch(chances[branch.chance.index()], &mut rest);
                let odds = (branch.chance != ChanceId::CERTAIN).then_some(odds);
                circuit.arms.push(Arm { odds, sure, links, counted });
            }
            circuit.sites.push(Site { arms: first_arm..circuit.arms.len() as u32 });
        }
        circuit.targets =
            flow.targets.iter().map(|target| numbers.sites[(*target)?.index()]).collect();
        circuit
    }

    fn lengths(&self) -> [u32; 3] {
        [self.sure.len(), self.links.len(), self.counted.len()].map(|length| length as u32)
    }
}

struct Numbering {
    sites: Vec<Option<u32>>,
    order: Vec<NodeId>,
}

impl Numbering {
    fn site(&mut self, id: NodeId) -> u32 {
        *self.sites[id.index()].get_or_insert_with(|| {
            self.order.push(id);
            self.order.len() as u32 - 1
        })
    }
}
