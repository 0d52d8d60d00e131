//! LTL3 from its definition: a verdict is what all continuations agree on. The continuations tried
//! are the short lassos, which are enough for formulas this small.

use super::formulas::{self, Ltl};
use crate::support::Project;

const PROPS: usize = 2;
const CONTINUATION: usize = 4;

/// A word whose last position is followed by `back`. Sets of positions are bits.
struct Lasso {
    props: [u32; PROPS],
    length: usize,
    back: usize,
}

impl Lasso {
    fn before(&self, positions: u32) -> u32 {
        positions >> 1 | (positions >> self.back & 1) << (self.length - 1)
    }

    fn until(&self, holding: u32, goal: u32, bound: Option<usize>) -> u32 {
        (0..bound.unwrap_or(self.length))
            .fold(goal, |reached, _| goal | holding & self.before(reached))
    }

    fn satisfying(&self, formula: &Ltl) -> u32 {
        let all = (1 << self.length) - 1;
        match formula {
            Ltl::Prop(number) => self.props[*number],
            Ltl::Unary(operator, bound, operand) => match (*operator, self.satisfying(operand)) {
                ("!", set) => all ^ set,
                ("X", set) => self.before(set),
                ("F", set) => self.until(all, set, *bound),
                (_, set) => all ^ self.until(all, all ^ set, *bound),
            },
            Ltl::Binary(operator, bound, left, right) => {
                let (left, right) = (self.satisfying(left), self.satisfying(right));
                match *operator {
                    "&" => left & right,
                    "|" => left | right,
                    "->" => (all ^ left) | right,
                    "<->" => all ^ left ^ right,
                    "U" => self.until(left, right, *bound),
                    "W" => {
                        self.until(left, right, None) | (all ^ self.until(all, all ^ left, None))
                    }
                    _ => all ^ self.until(all ^ left, all ^ right, None),
                }
            }
        }
    }
}

fn verdict(formula: &Ltl, prefix: &[usize]) -> Option<bool> {
    let mut agreed = None;
    let length = prefix.len() + CONTINUATION;
    for continuation in 0..1u32 << (PROPS * CONTINUATION) {
        let props = std::array::from_fn(|prop| {
            let start =
                prefix.iter().rev().fold(0, |set, letter| set << 1 | (letter >> prop & 1) as u32);
            start | ((continuation >> (prop * CONTINUATION)) % (1 << CONTINUATION)) << prefix.len()
        });
        for back in prefix.len()..length {
            let holds = Lasso { props, length, back }.satisfying(formula) & 1 == 1;
            if *agreed.get_or_insert(holds) != holds {
                return None;
            }
        }
    }
    agreed
}

#[test]
fn verdicts_come_at_the_step_that_the_definition_gives() {
    let mut random = fastrand::Rng::with_seed(4);
    let trees: Vec<_> = (0..300).map(|at| Ltl::random(&mut random, PROPS, 2 + at % 6)).collect();
    let texts: Vec<_> = trees.iter().map(|tree| tree.text(false)).collect();
    let project = Project::with_spec(&formulas::spec(PROPS, &texts));
    let traces = formulas::traces(&mut random, PROPS, 6, 5);
    formulas::compare_on_traces(&project, &texts, &traces, |at, prefix| {
        verdict(&trees[at], prefix)
    });
}
