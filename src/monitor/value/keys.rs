//! When two values are the same: if they are spelt alike, or are one number in plain spelling.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::input::log::time::{self, Calendar, Time};
use crate::input::log::{Kind, Value};

/// The text, without the zeros that end the fraction of a plain number: `7.0` and `7` are one
/// value, but `0042` and `42` are two, and so are `0e1` and `0e2`.
#[inline(always)]
pub fn plain(text: &[u8]) -> &[u8] {
    match text {
        [b'-' | b'0'..=b'9', .., b'0'] => without_last_zeros(text),
        _ => text,
    }
}

/// The same, except that `1.500` stays as it is in a table where that may be fifteen hundred, and
/// that a word loses its brackets.
#[inline(always)]
pub fn of(value: Value<'_>) -> &[u8] {
    match value {
        Value { kind: Kind::DecimalCommaCell, text: [.., b'.', _, _, _] } => value.text,
        Value { kind: Kind::Bracketed, text: [_, word @ .., _] } => plain(word),
        _ => plain(value.text),
    }
}

fn without_last_zeros(text: &[u8]) -> &[u8] {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let (whole, rest) =
        digits.split_at(digits.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let fraction = match (whole, rest) {
        ([] | [b'0', _, ..], _) => return text,
        (_, []) => rest,
        (_, [b'.', fraction @ ..]) if fraction.iter().all(u8::is_ascii_digit) => fraction,
        _ => return text,
    };
    match fraction.iter().rposition(|&digit| digit != b'0') {
        Some(last) => &text[..text.len() - fraction.len() + last + 1],
        None if whole == b"0" => whole,
        None => &text[..text.len() - rest.len()],
    }
}

/// Whether it is there, and is one value whose key is all or most of its text.
#[inline(always)]
pub fn is_one(value: Value) -> bool {
    !value.has_members() && !value.is_blank()
}

/// Whether it is one value that starts with a letter, so that all its text is its key.
#[inline(always)]
pub fn is_word(value: Value) -> bool {
    matches!(value.kind, Kind::Text | Kind::Cell)
        && value.text.first().is_some_and(u8::is_ascii_alphabetic)
        && !value.is_blank()
}

/// Whether a key is a number such as `1.1`, which as a version is not `1.10`.
#[inline(always)]
pub fn is_fraction(key: &[u8]) -> bool {
    let digits = key.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match &key[digits..] {
        [b'.', fraction @ ..] => digits > 0 && fraction.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

/// Whether it reads like `1.23E+17`, which is what a spreadsheet leaves of a long id.
pub fn is_rounded(key: &[u8]) -> bool {
    let [first, fraction @ .., b'E' | b'e', b'+', tens, ones] = key else { return false };
    [first, tens, ones].into_iter().all(u8::is_ascii_digit)
        && fraction.iter().all(|byte| byte.is_ascii_digit() || b".,".contains(byte))
}

/// What is left of a key when case, outer spaces, a number's padding and a time's spelling do not
/// count.
pub fn folded(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    if let Some(time) = instant(text.trim().as_bytes()) {
        return time::show(time);
    }
    let text: String = text.trim().to_lowercase().replace('\u{a0}', " ").nfc().collect();
    String::from_utf8_lossy(unpadded(text.as_bytes())).into_owned()
}

/// Without the zeros before a whole number or after a fraction.
#[inline(always)]
pub fn unpadded(text: &[u8]) -> &[u8] {
    match text {
        [b'0', ..] if text.iter().all(u8::is_ascii_digit) => {
            &text[text.iter().position(|&digit| digit != b'0').unwrap_or(text.len() - 1)..]
        }
        _ => plain(text),
    }
}

#[inline(always)]
pub fn starts_with_date(text: &[u8]) -> bool {
    matches!(text, [_, _, _, _, b'-', _, _, b'-', _, _, ..])
}

/// The time that it spells, if it starts with a date. A date alone is its midnight.
#[inline(always)]
pub fn instant(text: &[u8]) -> Option<Time> {
    #[inline(never)]
    fn read(text: &[u8]) -> Option<Time> {
        // `2026-03-02 09:00-11:00` is rather a slot than a time with an offset.
        let is_slot = text.get(10) == Some(&b' ') && text.get(16) == Some(&b'-');
        Calendar::default().read(Value { kind: Kind::Text, text }).ok()?.filter(|_| !is_slot)
    }
    if starts_with_date(text) { read(text) } else { None }
}

/// The text, or for a time, its spelling in UTC.
pub fn in_utc(text: &[u8]) -> Cow<'_, [u8]> {
    instant(text).map_or(text.into(), |time| time::show(time).into_bytes().into())
}

/// Whether two texts are the same once folded. Most are told apart without that.
#[inline(always)]
pub fn are_near(one: &[u8], other: &[u8]) -> bool {
    match one.is_ascii() && other.is_ascii() {
        true => {
            let (one, other) = (one.trim_ascii(), other.trim_ascii());
            unpadded(one).eq_ignore_ascii_case(unpadded(other))
                || instant(other).is_some_and(|time| instant(one) == Some(time))
        }
        false => folded(one) == folded(other),
    }
}

/// Several values as one key, each quoted as in CSV where it would run into the next.
pub fn joined(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let part = |part: &[u8]| match String::from_utf8_lossy(part) {
        text if text.contains([',', '"']) => format!("\"{}\"", text.replace('"', "\"\"")),
        text => text.into_owned(),
    };
    Vec::from_iter(parts.into_iter().map(|one| part(one.as_ref()))).join(",")
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_plain_numbers_have_several_spellings() {
        let plain = |text: &'static str| str::from_utf8(super::plain(text.as_bytes())).unwrap();
        for (text, same) in
            [("7.0", "7"), ("1.10", "1.1"), ("-0.0", "0"), ("-0", "0"), ("-20.00", "-20")]
        {
            assert_eq!(plain(text), same);
        }
        for text in ["0040", "00.0", "0e10", "100", "1.2.0", "1,50", "-.50", "10 0", "2026-10"] {
            assert_eq!(plain(text), text);
        }
    }
}
