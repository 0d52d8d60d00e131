//! Picks the wanted members out of one JSON object a line, without allocating.
//!
//! The records of a log mostly repeat a few sequences of names. So the bytes between two values
//! (`, "event": `) are remembered once they have been checked, and when the same bytes come again
//! at that position, one comparison replaces the scanning and the look-up.

use std::borrow::Cow;

use indexmap::IndexSet;

use super::names::{Match, Names};
use super::scanner::{self, Flaw, PADDING, Scanned, skip_space};
use super::{Kind, Value};

/// How deeply the lists and objects of a record may nest.
pub const MAX_NESTING: usize = 500;

const REMEMBERED_POSITIONS: usize = 128;
const ALTERNATIVES: usize = 4;
const LEAD_WORDS: usize = 4;
/// How many names are kept for messages.
const LISTED_NAMES: usize = 100;

/// The checked bytes that lead up to a member's value.
#[derive(Clone, Copy)]
struct Lead {
    words: [u64; LEAD_WORDS],
    masks: [u64; LEAD_WORDS],
    length: usize,
    wanted: Option<Match>,
}

impl Lead {
    const NEVER: Lead =
        Lead { words: [1; LEAD_WORDS], masks: [0; LEAD_WORDS], length: 0, wanted: None };

    fn new(text: &[u8], at: usize, length: usize, wanted: Option<Match>) -> Lead {
        let mut mask = [0; 8 * LEAD_WORDS];
        mask[..length].fill(u8::MAX);
        let masks: [_; LEAD_WORDS] = std::array::from_fn(|index| scanner::word(&mask, 8 * index));
        let words = std::array::from_fn(|index| scanner::word(text, at + 8 * index) & masks[index]);
        Lead { words, masks, length, wanted }
    }

    #[inline(always)]
    fn starts(&self, text: &[u8]) -> bool {
        let difference =
            |index| (scanner::word(text, 8 * index) & self.masks[index]) ^ self.words[index];
        (0..LEAD_WORDS).fold(0, |any, index| any | difference(index)) == 0
    }
}

/// Where a field's value lies, if `record` is the current one.
#[derive(Clone, Copy)]
struct Slot {
    record: u64,
    start: u32,
    end: u32,
    kind: Kind,
    is_exact: bool,
}

pub struct Objects {
    names: Names,
    seen_names: IndexSet<String>,
    /// The line and its padding. Escapes in wanted strings are resolved in place.
    text: Vec<u8>,
    slots: Vec<Slot>,
    leads: Vec<[Lead; ALTERNATIVES]>,
    record: u64,
    misses: usize,
}

impl Objects {
    pub fn new(names: Names) -> Objects {
        let unset = Slot { record: 0, start: 0, end: 0, kind: Kind::Missing, is_exact: false };
        let (slots, (seen_names, text, leads)) = (vec![unset; names.count], Default::default());
        Objects { names, seen_names, text, slots, leads, record: 0, misses: 0 }
    }

    #[inline(always)]
    pub fn get(&self, field: usize) -> Value<'_> {
        let slot = &self.slots[field];
        if slot.record != self.record {
            return Value::MISSING;
        }
        Value { kind: slot.kind, text: &self.text[slot.start as usize..slot.end as usize] }
    }

    pub fn has_occurred(&self, field: usize) -> bool {
        self.slots[field].record != 0
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.seen_names.iter().map(String::as_str)
    }

    #[inline]
    pub fn read(&mut self, line: &str) -> Scanned<()> {
        let mut text = std::mem::take(&mut self.text);
        text.clear();
        text.extend_from_slice(line.as_bytes());
        text.extend_from_slice(&[0; PADDING]);
        self.record += 1;
        let end = self.record_end(&mut text).map(|end| skip_space(&text, end));
        self.text = text;
        if end? == line.len() { Ok(()) } else { Err(Flaw::Syntax) }
    }

    #[inline(always)]
    fn record_end(&mut self, text: &mut [u8]) -> Scanned {
        let (mut at, mut position) = (0, 0);
        loop {
            if text[at] == b'}' && position > 0 {
                return Ok(at + 1);
            }
            let ahead = &text[at..at + PADDING];
            let known = self.leads.get(position).and_then(|leads| {
                // More space than last time is not part of the value.
                leads.iter().find(|lead| lead.starts(ahead) && ahead[lead.length.min(32)] > b' ')
            });
            at = match known {
                Some(lead) => self.value(text, at + lead.length, lead.wanted, 1)?,
                None => match self.member(text, at, position, "", 1)? {
                    Next::Member(end) => end,
                    Next::Closed(end) => return Ok(end),
                },
            };
            position += 1;
        }
    }

    /// Reads on from an object's start (at position 0) or from the end of a value in it.
    #[inline(never)]
    fn member(
        &mut self,
        text: &mut [u8],
        from: usize,
        position: usize,
        parent: &str,
        depth: usize,
    ) -> Scanned<Next> {
        let mark = skip_space(text, from);
        let opening = match (text[mark], position) {
            (b'{', 0) | (b',', 1..) => skip_space(text, mark + 1),
            (b'}', 1..) => return Ok(Next::Closed(mark + 1)),
            _ => return Err(Flaw::Syntax),
        };
        if position == 0 && text[opening] == b'}' {
            return Ok(Next::Closed(opening + 1));
        }
        let (closing, start) = scanner::name(text, opening)?;
        let mut name = unescaped(&text[opening..=closing])?;
        if !parent.is_empty() {
            name = format!("{parent}{name}").into();
        }
        if self.seen_names.len() < LISTED_NAMES && !self.seen_names.contains(&*name) {
            self.seen_names.insert(name.to_string());
        }
        let wanted = self.names.find(&name);
        if self.names.is_parent(&name) {
            let prefix = format!("{name}.");
            let end = self.value(text, start, wanted, depth)?;
            let (mut at, mut position) = (start, 0);
            while text[start] == b'{'
                && let Next::Member(next) = self.member(text, at, position, &prefix, depth + 1)?
            {
                (at, position) = (next, position + 1);
            }
            return Ok(Next::Member(end));
        }
        if depth == 1 && position < REMEMBERED_POSITIONS && start - from <= 8 * LEAD_WORDS {
            self.remember(position, Lead::new(text, from, start - from, wanted));
        }
        self.value(text, start, wanted, depth).map(Next::Member)
    }

    fn remember(&mut self, position: usize, lead: Lead) {
        if self.leads.len() <= position {
            self.leads.resize(position + 1, [Lead::NEVER; ALTERNATIVES]);
        }
        self.misses += 1;
        let leads = &mut self.leads[position];
        let free = leads.iter().position(|lead| lead.length == 0);
        leads[free.unwrap_or(self.misses % ALTERNATIVES)] = lead;
    }

    /// Checks the value at `at`, stores it if it is wanted, and gives its end.
    #[inline(always)]
    fn value(
        &mut self,
        text: &mut [u8],
        at: usize,
        wanted: Option<Match>,
        depth: usize,
    ) -> Scanned {
        let (kind, start, end, after) = if text[at] == b'"' {
            let (closing, has_escapes) = scanner::string(text, at + 1)?;
            let is_rewritten = has_escapes && wanted.is_some();
            let end = if is_rewritten { unescape_in_place(text, at, closing)? } else { closing };
            (Kind::Text, at + 1, end, closing + 1)
        } else {
            let (kind, end) = scanner::unquoted(text, at, depth)?;
            (kind, at, end, end)
        };
        if let Some(Match { field, is_exact }) = wanted {
            let (start, end) = (start as u32, end as u32);
            let (slot, found) =
                (&mut self.slots[field], Slot { record: self.record, start, end, kind, is_exact });
            *slot = if slot.record == found.record { better(text, *slot, found)? } else { found };
        }
        Ok(after)
    }
}

enum Next {
    /// Where the member's value ends.
    Member(usize),
    /// Where the object ends.
    Closed(usize),
}

/// Which of two values for one field counts.
#[cold]
fn better(text: &[u8], first: Slot, second: Slot) -> Scanned<Slot> {
    let value = |slot: Slot| (slot.kind, &text[slot.start as usize..slot.end as usize]);
    if first.is_exact == second.is_exact && value(first) != value(second) {
        return Err(Flaw::Repeated);
    }
    Ok(if second.is_exact { second } else { first })
}

/// The content of a checked string, given with its quotes.
fn unescaped(quoted: &[u8]) -> Scanned<Cow<'_, str>> {
    let content = match quoted.contains(&b'\\') {
        true => serde_json::from_slice(quoted).ok().map(Cow::Owned),
        false => str::from_utf8(&quoted[1..quoted.len() - 1]).ok().map(Cow::Borrowed),
    };
    content.ok_or(Flaw::Syntax)
}

/// No escape is shorter than what it stands for, so the content fits. Gives its new end.
#[cold]
fn unescape_in_place(text: &mut [u8], opening: usize, closing: usize) -> Scanned {
    let content = unescaped(&text[opening..=closing])?.into_owned();
    let end = opening + 1 + content.len();
    text[opening + 1..end].copy_from_slice(content.as_bytes());
    Ok(end)
}

impl Flaw {
    /// What is wrong with the line, and a way forward.
    pub fn explain(self, line: &str) -> (String, &'static str) {
        const ONE_A_LINE: &str = "write one whole JSON object on each line";
        match (self, line.trim()) {
            (Flaw::TooDeep, _) => (
                format!("this record nests more than {MAX_NESTING} levels deep"),
                "leave out the members that no monitor reads",
            ),
            (Flaw::Repeated, _) => (
                "this record has two different values for one field".into(),
                "give each field once; names that differ only in case count as one",
            ),
            (_, "{") => (
                "this record does not end on its line".into(),
                "`jq -c .` puts each object on one line",
            ),
            (_, trimmed) if trimmed.starts_with('[') => (
                "this is a JSON list, not a record".into(),
                "`jq -c '.[]'` turns a list of objects into one a line",
            ),
            _ => match serde_json::from_str::<serde_json::Value>(line) {
                Ok(_) => ("this record is not a JSON object".into(), ONE_A_LINE),
                Err(error) => {
                    let cause = error.to_string().replace(" at line 1 column ", " at column ");
                    (format!("this record is not valid JSON: {cause}"), ONE_A_LINE)
                }
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value as Json;

    use super::*;

    fn objects(fields: &[&str]) -> Objects {
        Objects::new(Names::new(&fields.iter().map(|name| name.to_string()).collect::<Vec<_>>()))
    }

    /// One reader sees all the lines, so that remembered leads meet damaged ones.
    #[test]
    fn damaged_records_are_judged_as_serde_json_judges_them() {
        let samples = [
            r#"{"a": 10, "b": "x\ty\u00e9 and a longer tail", "c": [1, {"a": null}, []], "d": true}"#,
            r#"{"a":-0.5e+3,"c":{},"b":"é","d":false}"#,
            r#" { "b" : "" , "a" : 1234567890123 } "#,
            r#"{}"#,
        ];
        let alphabet: Vec<char> = "{}[]\",:\\ \t\u{1}0159-+.eEtfnu!#/é\u{7f}".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        let (mut reader, mut accepted) = (objects(&["a", "b"]), 0);
        for _ in 0..60_000 {
            let mut line: Vec<char> = samples[random.usize(..samples.len())].chars().collect();
            for _ in 0..random.usize(..3).min(line.len()) {
                let (at, other) =
                    (random.usize(..line.len()), alphabet[random.usize(..alphabet.len())]);
                match random.u8(..3) {
                    0 => line[at] = other,
                    1 => line.insert(at, other),
                    _ => drop(line.remove(at)),
                }
            }
            let line: String = line.into_iter().collect();
            let is_object = line.trim_start().starts_with('{')
                && serde_json::from_str::<serde::de::IgnoredAny>(&line).is_ok();
            assert_eq!(reader.read(&line).is_ok(), is_object, "{line}");
            let Ok(Json::Object(expected)) = serde_json::from_str(&line) else { continue };
            accepted += 1;
            for (field, name) in ["a", "b"].into_iter().enumerate() {
                let found = reader.get(field);
                let read = match found.kind {
                    Kind::Missing => Json::Null,
                    Kind::Text => found.shown().into_owned().into(),
                    _ => serde_json::from_slice(found.text).unwrap(),
                };
                let padded = expected.iter().find(|(other, _)| other.trim() == name);
                assert_eq!(&read, padded.map_or(&Json::Null, |(_, value)| value), "{line}");
            }
        }
        assert!(accepted > 20_000);
    }

    #[test]
    fn names_match_in_any_case_and_inside_objects() {
        let mut reader = objects(&["id", "user.name"]);
        for (line, id, name) in [
            (r#"{"ID": 1, "User": {"x": {"name": 5}, "name": "A\u006en"}}"#, "1", "Ann"),
            (r#"{"ID": 1, "id": 2, "Id": 3, "user.name": "Bo"}"#, "2", "Bo"),
            (r#"{"\u0069d": 4, "id": 4, "user": 7}"#, "4", ""),
        ] {
            reader.read(line).unwrap();
            assert_eq!((&*reader.get(0).shown(), &*reader.get(1).shown()), (id, name));
        }
        assert_eq!(reader.read(r#"{"id": 1, "id": 2}"#), Err(Flaw::Repeated));
        assert_eq!(reader.read(&format!("{{\"x\": {}", "[".repeat(9999))), Err(Flaw::TooDeep));
    }
}
