//! Typed values as a record spells them.

use std::io::Write;

use crate::base::data::Value;
use crate::input::log::Kind;
use crate::input::log::time::{self, DAY, SECOND, Time};

/// Appends a value, or nothing for a missing one. A list or an object is JSON.
fn spell(value: &Value, text: &mut Vec<u8>) -> Kind {
    let mut put = |kind, spelling: &str| {
        text.extend_from_slice(spelling.as_bytes());
        kind
    };
    match value {
        Value::Missing => Kind::Missing,
        Value::Truth(truth) => put(Kind::Boolean, if *truth { "true" } else { "false" }),
        Value::Integer(number) => put(Kind::Number, itoa::Buffer::new().format(*number)),
        Value::Float(number) => spell_float(*number, text),
        Value::Number(number) => put(Kind::Number, number),
        Value::Text(own) => put(Kind::Text, own),
        // Older writers do not say that their bytes are text.
        Value::Bytes(bytes) => match str::from_utf8(bytes) {
            Ok(own) => put(Kind::Text, own),
            Err(_) => put(Kind::Text, &hexadecimal(bytes, &[])),
        },
        Value::Uuid(bytes) => put(Kind::Text, &hexadecimal(bytes, &[4, 6, 8, 10])),
        &Value::Date(days) => Times::default().spell(Time::from(days) * DAY, Form::Date, text),
        &Value::Instant(time, offset) => Times::default().spell_instant(time, offset, text),
        &Value::LocalTime(time) => Times::default().spell(time, Form::Local, text),
        &Value::TimeOfDay(time) => time::as_civil(time.into())
            .map_or(Kind::Missing, |it| put(Kind::Text, &it.time().to_string())),
        Value::List(members) => {
            spell_members(*b"[]", members.iter().map(|it| (None, it)), text);
            Kind::List
        }
        Value::Object(members) => {
            spell_members(*b"{}", members.iter().map(|(name, it)| (Some(&**name), it)), text);
            Kind::Text
        }
    }
}

/// The same as a text of its own.
pub fn spelt(value: &Value) -> (Kind, String) {
    let mut text = Vec::new();
    (spell(value, &mut text), String::from_utf8_lossy(&text).into_owned())
}

/// Spells the values of one column as its cells would be in a CSV file.
#[derive(Default)]
pub struct ColumnSpeller {
    times: Times,
}

impl ColumnSpeller {
    #[inline(always)]
    pub fn spell(&mut self, value: Value, text: &mut Vec<u8>) -> Kind {
        match value {
            // Many tables were read from CSV, and hold its lists as the texts that they were.
            Value::Text(_) | Value::Bytes(_) => {
                spell(&value, text);
                Kind::Cell
            }
            Value::Integer(number) => {
                text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
                Kind::Number
            }
            Value::Instant(time, offset) => self.times.spell_instant(time, offset, text),
            Value::LocalTime(time) => self.times.spell(time, Form::Local, text),
            Value::Date(days) => self.times.spell(Time::from(days) * DAY, Form::Date, text),
            other => spell(&other, text),
        }
    }
}

/// Where a float cannot tell whole numbers apart, it is spelt as a spreadsheet does, so that an id
/// which has lost digits draws its doubt.
fn spell_float(number: f64, text: &mut Vec<u8>) -> Kind {
    if number.is_nan() {
        return Kind::Missing;
    } else if number.is_infinite() {
        // As a missing value it would be within every bound.
        text.extend(number.to_string().bytes());
        return Kind::Text;
    } else if number.abs() >= 2f64.powi(53) {
        text.extend(format!("{number:E}").replace('E', "E+").bytes());
    } else if number as i64 as f64 == number {
        text.extend_from_slice(itoa::Buffer::new().format(number as i64).as_bytes());
    } else {
        // Writing to memory does not fail.
        _ = write!(text, "{number}");
    }
    Kind::Number
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// RFC 3339.
    Utc,
    /// With a space, and no zone.
    Local,
    Date,
}

/// Spells times, and remembers the last one's date, which the next mostly shares. jiff takes longer
/// to print a time than all the rest of a record needs.
#[derive(Default)]
struct Times {
    day: std::ops::Range<Time>,
    date: String,
}

impl Times {
    /// As its own clock shows it, since a rule may ask for its hour or its date.
    #[inline]
    fn spell_instant(&mut self, time: Time, offset: i32, text: &mut Vec<u8>) -> Kind {
        let (local, minutes) = (time + Time::from(offset) * SECOND, offset.unsigned_abs() / 60);
        // RFC 3339 has no offsets with seconds, which zones had before 1900.
        if offset == 0 || offset % 60 != 0 || minutes >= 24 * 60 || time::as_civil(local).is_none()
        {
            return self.spell(time, Form::Utc, text);
        }
        self.spell(local, Form::Utc, text);
        text.pop();
        let digit = |unit: u32, base: u32| b'0' + (minutes / unit % base) as u8;
        let sign = if offset < 0 { b'-' } else { b'+' };
        text.extend([sign, digit(600, 10), digit(60, 10), b':', digit(10, 6), digit(1, 10)]);
        Kind::Text
    }

    #[inline]
    fn spell(&mut self, time: Time, form: Form, text: &mut Vec<u8>) -> Kind {
        if !self.day.contains(&time) {
            let Some(civil) = time::as_civil(time) else {
                text.extend(time::show(time).bytes());
                return Kind::Text;
            };
            let midnight = time - time.rem_euclid(DAY);
            (self.day, self.date) = (midnight..midnight + DAY, civil.date().to_string());
        }
        text.extend_from_slice(self.date.as_bytes());
        if form == Form::Date {
            return Kind::Text;
        }
        let is_utc = form == Form::Utc;
        let since = (time - self.day.start) as u64;
        let (seconds, fraction) = (since / SECOND as u64, since % SECOND as u64);
        let digit = |unit: u64, base: u64| b'0' + (seconds / unit % base) as u8;
        let mut clock = *b" 00:00:00";
        clock[0] = if is_utc { b'T' } else { b' ' };
        (clock[1], clock[2]) = (digit(36_000, 10), digit(3600, 10));
        (clock[4], clock[5]) = (digit(600, 6), digit(60, 10));
        (clock[7], clock[8]) = (digit(10, 6), digit(1, 10));
        text.extend_from_slice(&clock);
        if fraction > 0 {
            // The leading 1 keeps the zeros after the point.
            let mut digits = itoa::Buffer::new();
            text.push(b'.');
            text.extend_from_slice(
                digits.format(SECOND as u64 + fraction)[1..].trim_end_matches('0').as_bytes(),
            );
        }
        text.extend(is_utc.then_some(b'Z'));
        Kind::Text
    }
}

fn hexadecimal(bytes: &[u8], dashes: &[usize]) -> String {
    let dash = |at| if dashes.contains(&at) { "-" } else { "" };
    bytes.iter().enumerate().map(|(at, byte)| format!("{}{byte:02x}", dash(at))).collect()
}

fn spell_members<'a>(
    [opening, closing]: [u8; 2],
    members: impl Iterator<Item = (Option<&'a str>, &'a Value<'a>)>,
    text: &mut Vec<u8>,
) {
    text.push(opening);
    for (at, (name, member)) in members.enumerate() {
        text.extend((at > 0).then_some(b','));
        if let Some(name) = name {
            _ = serde_json::to_writer(&mut *text, name);
            text.push(b':');
        }
        let start = text.len();
        match (spell(member, text), member) {
            (Kind::Missing, _) => text.extend_from_slice(b"null"),
            (_, Value::Object(_)) => {}
            (Kind::Text, _) => {
                let own = text.split_off(start);
                _ = serde_json::to_writer(&mut *text, &String::from_utf8_lossy(&own));
            }
            _ => {}
        }
    }
    text.push(closing);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_spelt_as_jiff_spells_them() {
        let (mut times, mut random) = (Times::default(), fastrand::Rng::with_seed(1));
        for _ in 0..5000 {
            let unit = random.choice([1, 1000, SECOND, 3600 * SECOND]).unwrap();
            let range = random.choice([2 * DAY, 700_000 * DAY, 10_000_000 * DAY]).unwrap();
            let (time, mut text) = (random.i128(-range..range) / unit * unit, Vec::new());
            times.spell(time, Form::Utc, &mut text);
            assert_eq!(String::from_utf8(text).unwrap(), time::show(time));
        }
    }

    #[test]
    fn an_instant_is_read_back_whatever_its_offset() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            let time = random.i128(-700_000 * DAY..700_000 * DAY);
            let offset = random.i32(-2000..2000) * random.choice([0, 1, 60]).unwrap();
            let text = spelt(&Value::Instant(time, offset)).1;
            assert_eq!(time::typed(&text), Ok(time), "{text}");
        }
        assert_eq!(spelt(&Value::Instant(0, -12_600)).1, "1969-12-31T20:30:00-03:30");
    }
}
