//! Random LTL formulas and traces. A letter is a set of the propositions `p0`, `p1`, … as bits.

use fastrand::Rng;

use super::{Verdicts, verdicts};
use crate::support::Project;

#[derive(Clone, Debug)]
pub enum Ltl {
    Prop(usize),
    /// `!`, `X`, `F` or `G`, the last two perhaps with a bound.
    Unary(&'static str, Option<usize>, Box<Ltl>),
    /// `&`, `|`, `->`, `<->`, `W`, `R` or `U`, the last perhaps with a bound.
    Binary(&'static str, Option<usize>, Box<Ltl>, Box<Ltl>),
}

impl Ltl {
    pub fn random(random: &mut Rng, props: usize, size: usize) -> Ltl {
        let bound = (random.u8(..3) == 0).then(|| random.usize(..3));
        if size <= 1 {
            return Ltl::Prop(random.usize(..props));
        }
        if size == 2 || random.u8(..5) < 2 {
            let operator = ["!", "!", "X", "F", "G"][random.usize(..5)];
            let bound = bound.filter(|_| "FG".contains(operator));
            return Ltl::Unary(operator, bound, Ltl::random(random, props, size - 1).into());
        }
        let operator = ["&", "&", "|", "->", "<->", "U", "U", "W", "R"][random.usize(..9)];
        let left = random.usize(1..size - 1);
        let [left, right] = [left, size - 1 - left].map(|size| Ltl::random(random, props, size));
        Ltl::Binary(operator, bound.filter(|_| operator == "U"), left.into(), right.into())
    }

    /// Without bounds, socc and Spot read the same text.
    pub fn text(&self, unroll_bounds: bool) -> String {
        let suffix =
            |bound: &Option<usize>| bound.map_or(String::new(), |steps| format!("<={steps}"));
        let unrolled = |holding: &str, goal: String, steps| {
            (0..steps)
                .fold(goal.clone(), |later, _| format!("({goal}) | (({holding}) & (X({later})))"))
        };
        match self {
            Ltl::Prop(number) => format!("p{number}"),
            Ltl::Unary("F", Some(steps), goal) if unroll_bounds => {
                unrolled("true", goal.text(true), *steps)
            }
            Ltl::Unary(_, Some(steps), kept) if unroll_bounds => {
                format!("!({})", unrolled("true", format!("!({})", kept.text(true)), *steps))
            }
            Ltl::Binary(_, Some(steps), holding, goal) if unroll_bounds => {
                unrolled(&holding.text(true), goal.text(true), *steps)
            }
            Ltl::Unary(operator, bound, operand) => {
                format!("{operator}{} ({})", suffix(bound), operand.text(unroll_bounds))
            }
            Ltl::Binary(operator, bound, left, right) => {
                let (left, right) = (left.text(unroll_bounds), right.text(unroll_bounds));
                format!("({left}) {operator}{} ({right})", suffix(bound))
            }
        }
    }
}

/// A spec in which the formulas are the monitors `m0`, `m1`, …, each `per trace`.
pub fn spec(props: usize, formulas: &[String]) -> String {
    let names: Vec<_> = (0..props).map(|number| format!("p{number}")).collect();
    let monitors = formulas.iter().enumerate();
    let monitors =
        monitors.map(|(at, formula)| format!("monitor m{at} per trace {{ observe {formula}; }}\n"));
    format!("prop {};\n{}", names.join(", "), monitors.collect::<String>())
}

pub fn traces(random: &mut Rng, props: usize, count: usize, length: usize) -> Vec<Vec<usize>> {
    let trace = |_| {
        // Sparse traces reach the states that lie behind a long wait.
        let sparseness = random.usize(1..4);
        let letter =
            |_| (0..sparseness).fold(usize::MAX, |all, _| all & random.usize(..1 << props));
        (0..length).map(letter).collect()
    };
    (0..count).map(trace).collect()
}

/// Runs the project's `spec` on traces of one length, interleaved in one log, and compares with
/// `judge`: the verdict of a formula, given by its number, on a trace.
pub fn compare_on_traces(
    project: &Project,
    formulas: &[String],
    traces: &[Vec<usize>],
    judge: impl Fn(usize, &[usize]) -> Option<bool>,
) {
    let mut log = String::new();
    for position in 0..traces[0].len() {
        for (key, trace) in traces.iter().enumerate() {
            let holding = (0..usize::BITS).filter(|bit| trace[position] >> bit & 1 == 1);
            let events: Vec<_> = holding.map(|bit| format!("p{bit}")).collect();
            log += &format!("{}\n", serde_json::json!({"trace": key, "event": events}));
        }
    }
    project.write("log.jsonl", log);
    let run = project.run(&["monitor", "net.spec", "log.jsonl", "--json"]);
    assert_ne!(run.code, 2, "{}", run.stderr);
    let found: Verdicts = verdicts(&run);
    for (number, formula) in formulas.iter().enumerate() {
        for (key, trace) in traces.iter().enumerate() {
            let expected = (1..=trace.len()).find_map(|length| {
                Some((
                    judge(number, &trace[..length])?,
                    ((length - 1) * traces.len() + key + 1) as u64,
                ))
            });
            assert_eq!(
                found.get(&format!("m{number}[{key}]")),
                expected.as_ref(),
                "{formula} on {trace:?}"
            );
        }
    }
}
