//! A field's value as it was written, and its readings as a truth value and as a list.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Absent, `null` or an empty cell.
    Missing,
    Boolean,
    Number,
    Text,
    /// A list of JSON.
    List,
    /// What the members of a list have under one name, in the form that `projected.rs` gives.
    Projected,
    /// A cell of a table has no type of its own.
    Cell,
    /// A cell of a table with `;`, where `1,5` is one and a half.
    DecimalCommaCell,
    /// A cell such as `[a, b]`, which is a text and also a list.
    CellList,
    /// A cell such as `[local]`, which is that text and also the word inside.
    Bracketed,
}

impl Kind {
    /// In the order of their declaration.
    pub const ALL: [Kind; 10] = {
        use Kind::*;
        [
            Missing,
            Boolean,
            Number,
            Text,
            List,
            Projected,
            Cell,
            DecimalCommaCell,
            CellList,
            Bracketed,
        ]
    };

    /// A cell in brackets has a kind of its own.
    #[inline(always)]
    pub(super) fn refined(self, text: &[u8]) -> Kind {
        match text {
            [b'[', .., b']'] if !matches!(self, Kind::Text | Kind::List) => {
                Kind::of_cell_in_brackets(text, self)
            }
            _ => self,
        }
    }

    /// The kind of a cell that starts with `[` and ends with `]`, as `[INFO] ready [ok]` does too.
    pub(super) fn of_cell_in_brackets(cell: &[u8], otherwise: Kind) -> Kind {
        let inner = &cell[1..cell.len() - 1];
        let first = |bracket| inner.iter().position(|&byte| byte == bracket);
        let is_mark = |byte: &u8| is_separator(byte) || b"\"'[]{}".contains(byte);
        if !inner.is_empty() && !inner.iter().any(is_mark) && inner == inner.trim_ascii() {
            return Kind::Bracketed;
        }
        let closes_early = first(b']').is_some_and(|at| !inner[..at].iter().any(is_mark));
        if closes_early { otherwise } else { Kind::CellList }
    }

    /// The kind of a value as JSON spells it, and `Cell` for any other spelling.
    pub(super) fn of_json(text: &[u8]) -> Kind {
        let is_numeral = |byte: &u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
        match text {
            b"true" | b"false" => Kind::Boolean,
            b"null" | b"NaN" | b"Infinity" | b"-Infinity" => Kind::Missing,
            [b'"' | b'\'' | b'{', ..] => Kind::Text,
            [b'[', ..] => Kind::List,
            [b'-' | b'0'..=b'9', ..]
                if text.iter().all(is_numeral)
                    && serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok() =>
            {
                Kind::Number
            }
            _ => Kind::Cell,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value<'a> {
    pub kind: Kind,
    /// UTF-8, without quotes or escapes.
    pub text: &'a [u8],
}

/// As spreadsheets in several languages, databases and people write them.
const TRUE_WORDS: [&str; 13] = [
    "true",
    "1",
    "yes",
    "y",
    "t",
    "on",
    "1.0",
    "wahr",
    "vrai",
    "verdadero",
    "vero",
    "verdadeiro",
    "waar",
];
const FALSE_WORDS: [&str; 11] =
    ["false", "0", "no", "n", "f", "off", "0.0", "falsch", "faux", "falso", "onwaar"];
const ABSENT_WORDS: [&str; 9] = ["", "null", "none", "nil", "na", "n/a", "nan", "-", "\\n"];

impl<'a> Value<'a> {
    pub const MISSING: Value<'static> = Value { kind: Kind::Missing, text: b"" };

    pub fn of_text(text: &'a str) -> Self {
        Value { kind: Kind::Text, text: text.as_bytes() }
    }

    pub fn of_truth(truth: bool) -> Self {
        Value { kind: Kind::Boolean, text: if truth { b"true" } else { b"false" } }
    }

    #[inline(always)]
    pub fn is_missing(self) -> bool {
        self.kind == Kind::Missing
    }

    #[inline(always)]
    pub fn is_cell(self) -> bool {
        matches!(self.kind, Kind::Cell | Kind::DecimalCommaCell)
    }

    #[inline(always)]
    pub fn is_list(self) -> bool {
        matches!(self.kind, Kind::List | Kind::Projected | Kind::CellList)
    }

    /// Whether it is a list, or a word in brackets.
    #[inline(always)]
    pub fn has_members(self) -> bool {
        self.is_list() || self.kind == Kind::Bracketed
    }

    /// Absent, empty or `null`. A table has no other way to write `null` than as a word.
    #[inline(always)]
    pub fn is_blank(self) -> bool {
        match self.text {
            [] => true,
            [..=b' ', ..] => self.text.trim_ascii().is_empty(),
            [b'n' | b'N', ..] if self.is_cell() => self.text.eq_ignore_ascii_case(b"null"),
            _ => self.is_missing(),
        }
    }

    /// Whether it is missing, or is a word for that such as `NULL` or `N/A`.
    pub fn stands_for_nothing(self) -> bool {
        self.is_missing() || self.is_one_of(&ABSENT_WORDS)
    }

    pub fn shown(self) -> Cow<'a, str> {
        if self.kind != Kind::Projected {
            return String::from_utf8_lossy(self.text);
        }
        let members = Vec::from_iter(self.written_members().map(String::from_utf8_lossy));
        format!("[{}]", members.join(",")).into()
    }

    /// `None` if it is neither true nor false.
    #[inline(always)]
    pub fn truth(self) -> Option<bool> {
        match self.kind {
            Kind::Boolean => Some(self.text.len() == "true".len()),
            Kind::Missing => None,
            _ => self.truth_of_word(),
        }
    }

    fn truth_of_word(self) -> Option<bool> {
        match self.text {
            b"true" | b"1" => Some(true),
            b"false" | b"0" => Some(false),
            _ if self.is_one_of(&TRUE_WORDS) => Some(true),
            _ => self.is_one_of(&FALSE_WORDS).then_some(false),
        }
    }

    fn is_one_of(self, words: &[&str]) -> bool {
        words.iter().any(|word| self.text.trim_ascii().eq_ignore_ascii_case(word.as_bytes()))
    }

    /// Whether it is in brackets, or is a cell with a separator in it.
    #[inline(always)]
    pub fn may_be_list(self) -> bool {
        self.has_members() || (self.is_cell() && self.text.iter().any(is_separator))
    }

    /// Its members as a list: `["a", "b"]`, `['a', 'b']`, `a; b`, `a,b` or `a|b`.
    pub fn members(self) -> impl Iterator<Item = Cow<'a, [u8]>> {
        self.written_members().map(unquoted)
    }

    /// Its members with their kinds.
    pub fn items(self) -> impl Iterator<Item = (Kind, Cow<'a, [u8]>)> {
        let kind = move |member| if self.has_members() { Kind::of_json(member) } else { self.kind };
        self.written_members().map(move |member| (kind(member), unquoted(member)))
    }

    pub(super) fn written_members(self) -> impl Iterator<Item = &'a [u8]> {
        let projected =
            (self.kind == Kind::Projected).then(|| super::projected::entries(self.text));
        let projected = projected.into_iter().flatten().map(|(_, member)| member);
        projected.filter(|member| !member.is_empty()).chain(self.listed_members())
    }

    fn listed_members(self) -> impl Iterator<Item = &'a [u8]> {
        let mut rest = match self.text {
            _ if matches!(self.kind, Kind::Missing | Kind::Projected) => &[],
            [b'[', inner @ .., b']'] => inner.trim_ascii(),
            whole => whole.trim_ascii(),
        };
        std::iter::from_fn(move || {
            (!rest.is_empty()).then(|| {
                if let Some((member, after)) = plain_string(rest) {
                    rest = after.trim_ascii_start();
                    return member;
                }
                let (member, after) = rest.split_at(member_length(rest));
                // A line end before a comma is layout.
                rest = after
                    .trim_ascii_start()
                    .strip_prefix(b",")
                    .or(after.get(1..))
                    .unwrap_or_default();
                rest = rest.trim_ascii_start();
                str::from_utf8(member).map_or(member, |member| member.trim().as_bytes())
            })
        })
    }
}

#[inline(always)]
fn is_separator(byte: &u8) -> bool {
    matches!(byte, b',' | b';' | b'|' | b'\n')
}

/// The usual member, a string without escapes, and what follows its comma.
#[inline(always)]
fn plain_string(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let length =
        text.strip_prefix(b"\"")?.iter().position(|&byte| byte == b'"' || byte == b'\\')?;
    match text.split_at(length + 2) {
        (member @ [.., b'"'], []) => Some((member, &[])),
        (member @ [.., b'"'], [b',', after @ ..]) => Some((member, after)),
        _ => None,
    }
}

/// Up to the first separator outside quotes and brackets.
fn member_length(text: &[u8]) -> usize {
    let (mut quote, mut depth, mut is_escaped) = (None, 0usize, false);
    for (at, &byte) in text.iter().enumerate() {
        match (quote, byte) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some(_), b'\\') => is_escaped = true,
            (Some(opening), _) => quote = (byte != opening).then_some(opening),
            (None, b'"') => quote = Some(byte),
            (None, b'\'') if at == 0 => quote = Some(byte),
            (None, b'[' | b'{') => depth += 1,
            (None, b']' | b'}') => depth = depth.saturating_sub(1),
            _ if depth == 0 && is_separator(&byte) => return at,
            _ => {}
        }
    }
    text.len()
}

pub(super) fn unquoted(member: &[u8]) -> Cow<'_, [u8]> {
    match member {
        [b'"', inner @ .., b'"'] if inner.contains(&b'\\') => {
            super::scanner::unescaped(inner).into_owned().into_bytes().into()
        }
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner.into(),
        _ => member.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_read_however_they_are_written() {
        let members = |text: &str| -> Vec<String> {
            let members = Value::of_text(text).members();
            members.map(|member| String::from_utf8_lossy(&member).into_owned()).collect()
        };
        for text in [
            r#"["a", "b"]"#,
            "['a','b']",
            "[a, b]",
            "a; b;",
            "a,\u{a0}b",
            "a|b",
            r#"["\u0061","b"]"#,
        ] {
            assert_eq!(members(text), ["a", "b"], "{text}");
        }
        assert_eq!(members(r#"["a,\"b", {"c": 1, "d": 2}]"#), ["a,\"b", r#"{"c": 1, "d": 2}"#]);
        assert_eq!(members("O'Neil; Ann"), ["O'Neil", "Ann"]);
        assert!(members("[ ]").is_empty());
    }
}
