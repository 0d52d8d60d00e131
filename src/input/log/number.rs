//! The numbers in a log. They are exact, and machine words while they fit.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::path::Path;

use num_rational::BigRational;
use num_traits::ToPrimitive;

use super::scanner::{each_byte, non_digits};
use super::{Kind, Value};
use crate::base::diagnostic::Diagnostic;
use crate::base::diagnostic::codes::monitor::VALUE_DOUBT;
use crate::base::number::{self, NumberError, short_decimal};

#[derive(Clone, Debug)]
pub enum Number {
    /// Numerator and positive denominator, not always in lowest terms.
    Small(i64, i64),
    Large(Box<BigRational>),
}

impl Number {
    pub fn exact(&self) -> BigRational {
        match self {
            &Number::Small(above, below) => BigRational::new(above.into(), below.into()),
            Number::Large(number) => (**number).clone(),
        }
    }

    #[inline(always)]
    pub fn compare(&self, other: &Number) -> Ordering {
        match (self, other) {
            (&Number::Small(a, b), &Number::Small(c, d)) => {
                (i128::from(a) * i128::from(d)).cmp(&(i128::from(c) * i128::from(b)))
            }
            _ => self.compare_exactly(other),
        }
    }

    #[cold]
    fn compare_exactly(&self, other: &Number) -> Ordering {
        self.exact().cmp(&other.exact())
    }
}

impl From<BigRational> for Number {
    fn from(number: BigRational) -> Number {
        match (number.numer().to_i64(), number.denom().to_i64()) {
            (Some(above), Some(below)) => Number::Small(above, below),
            _ => Number::Large(Box::new(number)),
        }
    }
}

impl From<Number> for String {
    fn from(number: Number) -> String {
        number::show(&number.exact())
    }
}

impl TryFrom<String> for Number {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Number, &'static str> {
        number::parse(&text).map(Number::from).map_err(problem)
    }
}

fn problem(error: NumberError) -> &'static str {
    match error {
        NumberError::Malformed => "is not a number",
        NumberError::TooLarge => "has too many digits",
    }
}

impl Value<'_> {
    /// The same as `number` for up to eight digits, without a branch on how many there are.
    /// `start` has the text's first bytes.
    #[inline(always)]
    pub fn short_integer(self, start: u64) -> Option<Number> {
        let unused = 8usize.checked_sub(self.text.len()).filter(|&unused| unused < 8)?;
        let digits = (start ^ each_byte(b'0')) << (8 * unused);
        let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF_00FF_00FF;
        let quads = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_FFFF_0000_FFFF;
        let whole = quads.wrapping_mul(10_000 << 32 | 1) >> 32;
        (non_digits(digits) == 0).then_some(Number::Small(whole as i64, 1))
    }

    /// `None` if it stands for nothing. An error completes "the value ...".
    #[inline(always)]
    pub fn number(self) -> Result<Option<Number>, &'static str> {
        match short_decimal(self.text) {
            Some((above, below)) if below != 1000 || self.kind != Kind::DecimalCommaCell => {
                Ok(Some(Number::Small(above, below)))
            }
            _ if self.is_missing() => Ok(None),
            _ => self.unusual_number(),
        }
    }

    #[inline(never)]
    fn unusual_number(self) -> Result<Option<Number>, &'static str> {
        if self.stands_for_nothing() {
            return Ok(None);
        }
        let text = self.shown();
        let plain = without_grouping(text.trim(), self.kind == Kind::DecimalCommaCell)?;
        if plain.contains('/') {
            return Err(problem(NumberError::Malformed));
        }
        match short_decimal(plain.as_bytes()) {
            Some((above, below)) => Ok(Some(Number::Small(above, below))),
            None => plain.into_owned().try_into().map(Some),
        }
    }
}

/// Drops the marks between thousands and makes the decimal mark a point.
fn without_grouping(text: &str, has_decimal_commas: bool) -> Result<Cow<'_, str>, &'static str> {
    let is_mark = |c: char| ".,' \u{a0}\u{202f}\u{2019}".contains(c);
    let Some((before, after)) = text.rsplit_once(is_mark) else { return Ok(text.into()) };
    let last = &text[before.len()..text.len() - after.len()];
    let is_grouped = |whole: &str| {
        let mut groups = whole.trim_start_matches(['-', '+']).split(is_mark);
        groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
            && groups
                .all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let joined = |whole: &str| whole.replace(is_mark, "");
    let is_decimal = matches!(last, "." | ",") && !before.contains(last);
    if !is_decimal {
        let is_uniform = !text.replace(last, "").contains(is_mark);
        return Ok(if is_uniform && is_grouped(text) { joined(text).into() } else { text.into() });
    }
    if before.contains(is_mark) {
        return Ok(if is_grouped(before) {
            format!("{}.{after}", joined(before)).into()
        } else {
            text.into()
        });
    }
    if is_grouped(text) && (last == ",") != has_decimal_commas {
        return Err("may have a decimal mark or a mark between thousands");
    }
    Ok(format!("{before}.{after}").into())
}

/// Watches a column for numbers such as `5,000` beside others that show the comma to be no
/// decimal mark, such as `999.50`.
#[derive(Default)]
pub(super) struct DecimalMarks {
    /// The first cell that is read with a decimal mark where it may have one between thousands.
    doubtful: Option<(String, usize)>,
    /// The first line whose number has the other decimal mark.
    other_line: Option<usize>,
    is_told: bool,
}

pub(super) struct MarkDoubt {
    cell: String,
    line: usize,
    other_line: usize,
}

impl MarkDoubt {
    pub fn warning(&self, path: &Path, column: &str) -> Diagnostic {
        let MarkDoubt { cell, line, other_line } = self;
        let message = format!(
            "the value `{cell}` of `{column}` is read with a decimal mark, but line {other_line} \
             uses the other mark for that"
        );
        let warning = Diagnostic::new(VALUE_DOUBT, message).on_line(path, *line, "");
        warning.help("export numbers without marks between thousands")
    }
}

impl DecimalMarks {
    /// Gives a doubt once, as soon as the column has had both.
    #[inline(always)]
    pub fn note(&mut self, cell: &[u8], line: usize, kind: Kind) -> Option<MarkDoubt> {
        let mut rest = cell;
        while let [before @ .., b'0'..=b'9'] = rest {
            rest = before;
        }
        if !matches!(rest, [.., b'.' | b',']) || self.is_told {
            return None;
        }
        self.note_marked(str::from_utf8(cell).ok()?, line, kind)
    }

    fn note_marked(&mut self, cell: &str, line: usize, kind: Kind) -> Option<MarkDoubt> {
        let (own, other) = if kind == Kind::DecimalCommaCell { (',', '.') } else { ('.', ',') };
        let (before, after) = cell.rsplit_once(['.', ','])?;
        let is_own = cell[before.len()..].starts_with(own);
        let is_number = || {
            !cell.contains(':')
                && matches!(Value { kind, text: cell.as_bytes() }.number(), Ok(Some(_)))
        };
        if is_own && !before.contains(own) {
            let may_be_thousands = after.len() == 3 && before.len() <= 4 && self.doubtful.is_none();
            if may_be_thousands && without_grouping(cell, own == '.').is_err() {
                self.doubtful = Some((cell.into(), line));
            }
        } else if self.other_line.is_none()
            && (if is_own { after.len() == 3 } else { !before.contains(other) })
            && is_number()
        {
            self.other_line = Some(line);
        }
        let (other_line, (cell, line)) = (self.other_line?, self.doubtful.take()?);
        self.is_told = true;
        Some(MarkDoubt { cell, line, other_line })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, kind: Kind) -> Result<Option<String>, &'static str> {
        Value { kind, text: text.as_bytes() }.number().map(|found| found.map(String::from))
    }

    #[test]
    fn numbers_are_read_as_people_write_them() {
        for text in ["1234.5", "1,234.50", "1.234,5", "1 234,5", "1'234.5", "1234,5", "+1.2345E3"] {
            for kind in [Kind::Cell, Kind::DecimalCommaCell] {
                assert_eq!(read(text, kind), Ok(Some("1234.5".into())), "{text}");
            }
        }
        assert_eq!(read("1,234,567", Kind::Cell), Ok(Some("1234567".into())));
        assert_eq!(read("1,500", Kind::DecimalCommaCell), Ok(Some("1.5".into())));
        assert_eq!(read("0.125", Kind::DecimalCommaCell), Ok(Some("0.125".into())));
        assert_eq!(
            read("12345678901234567891", Kind::Number),
            Ok(Some("12345678901234567891".into()))
        );
        assert_eq!(read("N/A", Kind::Cell), Ok(None));
    }

    #[test]
    fn doubtful_numbers_are_refused() {
        assert!(
            read("1,500", Kind::Cell).is_err() && read("1.500", Kind::DecimalCommaCell).is_err()
        );
        for text in ["$15", "1,2,3", "1.2.3", "12 kg", "1/2", "true", ".", "1e999999999", "1 5"] {
            assert!(read(text, Kind::Cell).is_err(), "{text}");
        }
    }
}
