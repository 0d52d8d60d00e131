//! The comparisons. With a missing value each of them is false, `!=` too.

use super::{Complaint, Datum, Misgiving, Read, Tested, keys};
use crate::base::comparison::Comparison;
use crate::base::diagnostic::codes::monitor::{BAD_VALUE, CLOCK_DOUBT, KEY_DOUBT, VALUE_DOUBT};
use crate::base::source::abbreviate;
use crate::input::log::{Kind, Number, Value, time};

/// Whether two values are equal, or else which of them is missing.
type Sameness = Result<Tested, usize>;

#[inline(always)]
pub fn compare(left: &Datum, is: Comparison, right: &Datum) -> Read<Tested> {
    if let (Datum::Number(left), Datum::Number(right)) = (left, right) {
        return Ok(Tested::surely(is.accepts(left.compare(right))));
    }
    Ok(match is {
        Comparison::Equal => sameness(left, right).unwrap_or(Tested::surely(false)),
        Comparison::NotEqual => match sameness(left, right) {
            Ok(same) => Tested { holds: !same.holds, ..same },
            // `f != ""` asks whether f is there.
            Err(_)
                if [left, right]
                    .iter()
                    .any(|side| matches!(side, Datum::Stated(text) if text.is_empty())) =>
            {
                Tested::surely(false)
            }
            Err(operand) => lacking(operand),
        },
        _ => order(left, is, right)?,
    })
}

fn lacking(operand: usize) -> Tested {
    Tested { holds: false, misgiving: Some(Misgiving::Lacking(operand)) }
}

/// Numbers with numbers and times with times. Beside a time, a number is Unix seconds.
fn order(left: &Datum, is: Comparison, right: &Datum) -> Read<Tested> {
    let (one, other) = (left.quantity()?, right.quantity().map_err(|why| why.about(1))?);
    let (Some((one, is_time)), Some((other, is_beside_time))) = (&one, &other) else {
        return Ok(lacking(usize::from(one.is_some())));
    };
    let holds = is.accepts(one.compare(other));
    let complaint = match (is_time, is_beside_time) {
        (true, false) => as_unix_seconds(right, other).map(|it| it.about(1)),
        (false, true) => as_unix_seconds(left, one),
        _ => None,
    };
    match complaint {
        Some(complaint) if complaint.code == BAD_VALUE => Err(complaint),
        complaint => Ok(Tested { holds, misgiving: complaint.map(Misgiving::About) }),
    }
}

/// What speaks against taking a number that the log has for Unix seconds.
fn as_unix_seconds(datum: &Datum, number: &Number) -> Option<Box<Complaint>> {
    let Datum::Written(_, text) = datum else { return None };
    if let Err(problem) = time::of_seconds(number) {
        let advice = "say what it counts, as in `parse_time(…, \"unix_ms\")`";
        return Some(Complaint::new(BAD_VALUE, datum, problem, advice));
    }
    let advice = format!(
        "if it is a date, write `parse_time(…, {:?})`; if not, say so with the format \"unix\"",
        time::looks_like_date(text)?
    );
    Some(Complaint::new(CLOCK_DOUBT, datum, "is read as seconds since 1970", advice))
}

/// A truth value or a number of the spec's says how the other side is read.
#[inline(always)]
fn sameness(left: &Datum, right: &Datum) -> Sameness {
    let on_the_right = |sameness: Sameness| match sameness {
        Ok(Tested { holds, misgiving: Some(Misgiving::About(complaint)) }) => {
            Ok(Tested::doubtfully(holds, complaint.about(1)))
        }
        other => other.map_err(|_| 1),
    };
    match (left, right) {
        (_, &Datum::Truth(wanted)) => is_truth(left, wanted),
        (&Datum::Truth(wanted), _) => on_the_right(is_truth(right, wanted)),
        (_, Datum::Number(wanted)) => is_number(left, wanted),
        (Datum::Number(wanted), _) => on_the_right(is_number(right, wanted)),
        (_, Datum::Stated(wanted)) => is_spelt(left, wanted),
        (Datum::Stated(wanted), _) => on_the_right(is_spelt(right, wanted)),
        _ => have_one_key(left, right),
    }
}

fn is_truth(found: &Datum, wanted: bool) -> Sameness {
    if found.inner().is_some_and(Value::stands_for_nothing) {
        return Err(0);
    }
    let Tested { holds, misgiving } = found.truth();
    Ok(Tested { holds: holds == wanted && misgiving.is_none(), misgiving })
}

fn is_number(found: &Datum, wanted: &Number) -> Sameness {
    match found.number() {
        Ok(number) => Ok(Tested::surely(number.ok_or(0usize)?.compare(wanted).is_eq())),
        Err(mut complaint) => {
            complaint.code = VALUE_DOUBT;
            complaint.problem += ", so it equals none";
            Ok(Tested::doubtfully(false, complaint))
        }
    }
}

/// A JSON number has its own spelling and its shortest, and a word in brackets its own and theirs.
#[inline(always)]
fn is_spelt(found: &Datum, wanted: &[u8]) -> Sameness {
    let value = found.view().filter(|value| !value.is_missing()).ok_or(0usize)?;
    let has_two_spellings = matches!(value.kind, Kind::Number | Kind::Bracketed);
    if value.text == wanted || (has_two_spellings && found.name().is_some_and(|it| *it == *wanted))
    {
        return Ok(Tested::surely(true));
    }
    if value.is_blank() {
        return Err(0);
    }
    let is_near = |value: Value| keys::are_near(value.text, wanted);
    if matches!(found, Datum::Exact(_)) || !(is_near(value) || found.inner().is_some_and(is_near)) {
        return Ok(Tested::surely(false));
    }
    Ok(Tested::doubtfully(false, misspelt(found, wanted)))
}

#[cold]
fn misspelt(found: &Datum, wanted: &[u8]) -> Box<Complaint> {
    let advice = match wanted == wanted.trim_ascii() {
        true => {
            "case, spaces and zeros count: if they should not, use `lower(…)`, `trim(…)` or a \
             number without quotes; if they should, say so with `text(…)`"
        }
        false => "the spaces around a cell are not read: take them out of the spec's text",
    };
    let problem = format!("does not match `{}`", String::from_utf8_lossy(wanted));
    Complaint::new(VALUE_DOUBT, found, problem, advice)
}

fn have_one_key(left: &Datum, right: &Datum) -> Sameness {
    let (one, other) = (left.key().ok_or(0usize)?, right.key().ok_or(1usize)?);
    let (&Datum::Written(kind, ref text), &Datum::Written(other_kind, ref other_text)) =
        (left, right)
    else {
        return Ok(Tested::surely(left.text() == right.text()));
    };
    let complain = |holds, problem: &str, advice| {
        let problem = problem.replace("{}", &abbreviate(&right.shown(), 60));
        Ok(Tested::doubtfully(holds, Complaint::new(KEY_DOUBT, left, problem, advice)))
    };
    let stands_for_nothing = |datum: &Datum| datum.inner().is_some_and(Value::stands_for_nothing);
    if keys::is_rounded(&one) || keys::is_rounded(&other) {
        let advice = "export ids as text; if these are numbers, say so with `number(…)`";
        complain(
            one == other,
            "is compared with `{}`, and a spreadsheet may have rounded one",
            advice,
        )
    } else if one == other {
        let are_numbers = kind == Kind::Number && other_kind == Kind::Number;
        if text.len() == other_text.len() || are_numbers || !keys::is_fraction(&one) {
            return Ok(Tested::surely(true));
        }
        let advice = "if they are two, compare `text(…)`; if they are one, `number(…)`";
        complain(true, "is taken to be the same as `{}`", advice)
    } else if are_doubtfully_apart(left, right) {
        let advice = match keys::instant(&one) {
            Some(_) => "`==` compares spellings: for one instant, write `a <= b & a >= b`",
            None => {
                "if they are one, use `lower(…)`, `trim(…)` or `number(…)`; if they are two, `text(…)`"
            }
        };
        complain(false, "is taken to differ from `{}`", advice)
    } else if stands_for_nothing(left) || stands_for_nothing(right) {
        let advice = "if that word means nobody, take it out with `replace`; if not, use `text(…)`";
        complain(false, "is taken to differ from `{}`, though one may stand for nothing", advice)
    } else {
        Ok(Tested::surely(false))
    }
}

/// Whether two values with different keys may be one, spelt in two ways.
fn are_doubtfully_apart(left: &Datum, right: &Datum) -> bool {
    let (Some(one), Some(other)) = (left.inner(), right.inner()) else { return false };
    let may_count = |value: Value| value.text.first().is_some_and(u8::is_ascii_digit);
    let are_one_number = || match (left.number(), right.number()) {
        // Hexadecimal ids such as `0e1` and `0e2` are not meant as numbers.
        (Ok(Some(a)), Ok(Some(b))) => a.compare(&b).is_eq() && !one.text.starts_with(b"0e"),
        _ => false,
    };
    let has_boolean = one.kind == Kind::Boolean || other.kind == Kind::Boolean;
    keys::are_near(one.text, other.text)
        || (has_boolean && one.truth() == other.truth())
        || (may_count(one) && may_count(other) && are_one_number())
}
