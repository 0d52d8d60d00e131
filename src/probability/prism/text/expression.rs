//! Expressions and numbers as PRISM text.

use std::collections::BTreeMap;

use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

use crate::base::number;
use crate::model::{Chance, Comparison, OpenNumber};
use crate::network::{Condition, FactId, Quantity};

/// PRISM's parser recurses along a chain of operators, so longer ones are grouped.
const LONGEST_CHAIN: usize = 500;
/// In bytes.
const LONGEST_PLAIN_QUOTIENT: usize = 100_000;

pub fn all(parts: &[impl AsRef<str>]) -> String {
    chain(parts, "true", &|parts| format!("({})", parts.join(" & ")))
}

pub fn any(parts: &[impl AsRef<str>]) -> String {
    chain(parts, "false", &|parts| format!("({})", parts.join(" | ")))
}

pub fn least(parts: &[impl AsRef<str>]) -> String {
    chain(parts, "0", &|parts| format!("min({})", parts.join(", ")))
}

pub fn sum(parts: &[impl AsRef<str>]) -> String {
    chain(parts, "0", &|parts| format!("({})", parts.join(" + ")))
}

fn chain(parts: &[impl AsRef<str>], empty: &str, join: &dyn Fn(&[&str]) -> String) -> String {
    match parts {
        [] => empty.to_owned(),
        [only] => only.as_ref().to_owned(),
        _ if parts.len() <= LONGEST_CHAIN => join(&Vec::from_iter(parts.iter().map(AsRef::as_ref))),
        _ => chain(
            &Vec::from_iter(parts.chunks(LONGEST_CHAIN).map(|group| chain(group, empty, join))),
            empty,
            join,
        ),
    }
}

/// `fact` gives a name or an expression in brackets, and so does this.
pub fn condition(test: &Condition, fact: &impl Fn(FactId) -> String) -> String {
    let each = |parts: &[Condition]| Vec::from_iter(parts.iter().map(|part| condition(part, fact)));
    match test {
        Condition::Constant(value) => value.to_string(),
        Condition::Fact(id) => fact(*id),
        Condition::Not(inner) => format!("(!{})", condition(inner, fact)),
        Condition::All(parts) => all(&each(parts)),
        Condition::Any(parts) => any(&each(parts)),
        Condition::Compare(comparison, left, right) => {
            let sign = if *comparison == Comparison::Equal { "=" } else { comparison.symbol() };
            format!("({} {sign} {})", quantity(left, fact), quantity(right, fact))
        }
    }
}

pub fn quantity(value: &Quantity, fact: &impl Fn(FactId) -> String) -> String {
    match value {
        Quantity::Constant(value @ ..0) => format!("({value})"),
        Quantity::Constant(value) => value.to_string(),
        Quantity::Count(parts) => sum(&Vec::from_iter(
            parts.iter().map(|part| format!("({} ? 1 : 0)", condition(part, fact))),
        )),
        Quantity::Sum(parts) => sum(&Vec::from_iter(parts.iter().map(|part| quantity(part, fact)))),
        Quantity::Product(left, right) => {
            format!("({} * {})", quantity(left, fact), quantity(right, fact))
        }
        Quantity::Quotient(inner, divisor) => {
            let text = quantity(inner, fact);
            plain_quotient(&text, inner.bounds(), *divisor)
                .unwrap_or_else(|| format!("floor({text} / {divisor}.0)"))
        }
        Quantity::Remainder(inner, divisor) => {
            let (text, bounds) = (quantity(inner, fact), inner.bounds());
            match (plain_quotient(&text, bounds, *divisor), bounds.0) {
                (Some(quotient), _) => format!("({text} - ({divisor} * {quotient}))"),
                (None, 0..) => format!("mod({text}, {divisor})"),
                // The checkers disagree on the remainder of a negative number.
                (None, low) => {
                    format!("mod({text} + {}, {divisor})", -low.div_euclid(*divisor) * divisor)
                }
            }
        }
        Quantity::Select(test, then, otherwise) => {
            format!(
                "({} ? {} : {})",
                condition(test, fact),
                quantity(then, fact),
                quantity(otherwise, fact)
            )
        }
    }
}

/// `prism -exact` evaluates no function in a label. So where that is short enough, a quotient is
/// written as a count of the multiples of the divisor that the value reaches.
fn plain_quotient(value: &str, (low, high): (i64, i64), divisor: i64) -> Option<String> {
    let (least, most) = (low.div_euclid(divisor), high.div_euclid(divisor));
    let reached =
        (least + 1..=most).map(|times| format!("(({value} >= ({})) ? 1 : 0)", times * divisor));
    let bytes = most.abs_diff(least).saturating_mul(value.len() as u64 + 20);
    (bytes <= LONGEST_PLAIN_QUOTIENT as u64)
        .then(|| sum(&Vec::from_iter([format!("({least})")].into_iter().chain(reached))))
}

/// Writes probabilities, with each `--param` constant under its generated name.
#[derive(Default)]
pub struct Chances {
    pub parameters: BTreeMap<String, String>,
}

impl Chances {
    pub fn show(&self, chance: &Chance) -> String {
        chance.open.as_ref().map_or_else(|| literal(&chance.value), |open| self.open(open))
    }

    fn open(&self, number: &OpenNumber) -> String {
        match number {
            OpenNumber::Number(value) => literal(value),
            OpenNumber::Parameter(name) => self.parameters[name].clone(),
            OpenNumber::Operation(sign, left, right) => {
                format!("({} {sign} {})", self.open(left), self.open(right))
            }
        }
    }

    /// The right side of a command: each branch with its chance, and `otherwise` with the rest.
    pub fn distribution(&self, branches: &[(&Chance, String)], otherwise: &str) -> String {
        if let [(chance, only)] = branches
            && chance.is_certain()
        {
            return only.clone();
        }
        let shown: Vec<_> = branches.iter().map(|(chance, _)| self.show(chance)).collect();
        let mut parts: Vec<_> = shown
            .iter()
            .zip(branches)
            .map(|(chance, (_, update))| format!("{chance} : {update}"))
            .collect();
        let rest = BigRational::one()
            - branches.iter().map(|(chance, _)| &chance.value).sum::<BigRational>();
        if branches.is_empty() {
            parts.push(otherwise.to_owned());
        } else if branches.iter().any(|(chance, _)| chance.open.is_some()) {
            parts.push(format!("(1 - {}) : {otherwise}", sum(&shown)));
        } else if !rest.is_zero() {
            parts.push(format!("{} : {otherwise}", literal(&rest)));
        }
        parts.join(" + ")
    }
}

/// PRISM has no integers beyond 32 bits, so every number that could be one has a decimal point.
fn literal(value: &BigRational) -> String {
    let digits = |whole: &num_bigint::BigInt| {
        if whole.bits() < 31 { whole.to_string() } else { format!("{whole}.0") }
    };
    match number::decimal(value) {
        _ if value.is_negative() => format!("(-{})", literal(&-value)),
        _ if value.is_integer() => digits(value.numer()),
        Some(decimal) => decimal,
        None => format!("({}/{})", digits(value.numer()), digits(value.denom())),
    }
}
