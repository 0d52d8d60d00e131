//! Finds the columns of a table of links from its header.

use super::direction::{Direction, truth};
use super::{GraphKind, GraphOptions};
use crate::base::diagnostic::codes::input::{GRAPH_COLUMNS, GRAPH_DOUBT};
use crate::base::diagnostic::{Diagnostic, Result, listed};

/// Column names without case, punctuation or a final `id`, in order of preference.
pub struct Vocabulary {
    pub starts: &'static [&'static str],
    pub ends: &'static [&'static str],
    /// In `source,from,to` the source is where the row came from, so a matching pair wins.
    pairs: &'static [(&'static str, &'static str)],
}

#[rustfmt::skip]
const FOLLOWS: Vocabulary = Vocabulary {
    starts: &["follower", "source", "from", "src", "fromnode", "sourcenode", "vertex1"],
    ends: &[
        "followee", "followed", "following", "follows", "target", "to", "dst", "destination",
        "tonode", "targetnode", "vertex2",
    ],
    pairs: &[("follower", "followee"), ("source", "target"), ("from", "to"), ("vertex1", "vertex2")],
};

#[rustfmt::skip]
const FLOWS: Vocabulary = Vocabulary {
    starts: &[
        "source", "from", "src", "fromnode", "sourcenode", "sourcetable", "upstream", "input",
        "producer", "sender", "parent", "vertex1",
    ],
    ends: &[
        "target", "to", "dst", "destination", "tonode", "targetnode", "targettable", "downstream",
        "output", "consumer", "receiver", "recipient", "child", "sink", "vertex2",
    ],
    pairs: &[
        ("source", "target"), ("from", "to"), ("upstream", "downstream"), ("input", "output"),
        ("sourcetable", "targettable"), ("producer", "consumer"), ("vertex1", "vertex2"),
    ],
};

impl GraphKind {
    pub(super) fn vocabulary(self) -> &'static Vocabulary {
        if self == GraphKind::Follows { &FOLLOWS } else { &FLOWS }
    }
}

impl Vocabulary {
    pub fn has(&self, cell: &str) -> bool {
        let name = simplified(cell);
        self.starts.contains(&&*name) || self.ends.contains(&&*name)
    }
}

type DirectionReader = fn(&str) -> Option<Direction>;

/// The columns that can say which way a row goes.
const DIRECTIONS: [(&str, DirectionReader); 5] = [
    ("directed", Direction::flagged),
    ("undirected", is_two_way),
    ("mutual", is_two_way),
    ("direction", Direction::named),
    ("type", Direction::named),
];

/// Those of them that a header has, by position.
pub fn directions(header: &[String]) -> impl Iterator<Item = (usize, DirectionReader)> {
    let place = |name: &str| header.iter().position(|cell| simplified(cell) == name);
    DIRECTIONS.iter().filter_map(move |&(name, read)| Some((place(name)?, read)))
}

/// Whether one of those columns says that a link goes both ways.
pub fn says_both<Cell: AsRef<str>>(
    directions: &[(usize, DirectionReader)],
    cell: impl Fn(usize) -> Cell,
) -> bool {
    directions.iter().any(|&(at, read)| read(cell(at).as_ref()) == Some(Direction::Both))
}

/// The doubt about a link that has something under those columns, but no direction.
pub fn unknown_direction<Cell: AsRef<str>>(
    header: &[String],
    directions: &[(usize, DirectionReader)],
    cell: impl Fn(usize) -> Cell,
) -> Option<Diagnostic> {
    if directions.iter().any(|&(at, read)| read(cell(at).as_ref()).is_some()) {
        return None;
    }
    let &(at, _) = directions.iter().find(|&&(at, _)| !cell(at).as_ref().is_empty())?;
    let (word, column) = (cell(at), &header[at]);
    let message = format!("`{}` under `{column}` is no direction that socc knows", word.as_ref());
    let advice = "write `Directed` or `Undirected` under `Type`, or add `undirected` for all rows";
    Some(Diagnostic::new(GRAPH_DOUBT, message).note("such rows were read as one-way").help(advice))
}

fn is_two_way(flag: &str) -> Option<Direction> {
    truth(flag).map(|is_so| if is_so { Direction::Both } else { Direction::Forward })
}

pub struct Columns {
    pub from: usize,
    pub to: usize,
    pub chance: Option<usize>,
    pub directions: Vec<(usize, DirectionReader)>,
}

impl Columns {
    pub fn choose(header: &[String], options: &GraphOptions) -> Result<Columns> {
        let (vocabulary, words) = (options.kind.vocabulary(), options.kind.words());
        let usual = |names: &[&str]| {
            let is =
                |name: &&str| find(header, name, &|cell| simplified(cell) == *name).transpose();
            names.iter().find_map(is).unwrap_or_else(|| {
                let message = format!("cannot tell {}", words.question);
                Err(with_columns(header, message).help(words.name_the_columns))
            })
        };
        let place = |name: &str| header.iter().position(|cell| simplified(cell) == name);
        let chance = options.chance_column.as_ref().map(|name| named(header, name)).transpose()?;
        let (from, to) = match &options.columns {
            Some((from, to)) => (named(header, from)?, named(header, to)?),
            None => {
                let apart = (usual(vocabulary.starts)?, usual(vocabulary.ends)?);
                let mut pairs = vocabulary.pairs.iter();
                pairs.find_map(|(one, other)| place(one).zip(place(other))).unwrap_or(apart)
            }
        };
        if from == to {
            let message = "both ends of a link are in the same column".into();
            return Err(with_columns(header, message).help(words.name_the_columns));
        }
        let directions = directions(header).filter(|&(at, _)| at != from && at != to).collect();
        Ok(Columns { from, to, chance, directions })
    }

    pub fn uses(&self, column: usize) -> bool {
        [Some(self.from), Some(self.to), self.chance].contains(&Some(column))
            || self.directions.iter().any(|&(at, _)| at == column)
    }
}

/// The column that is spelt so, or else the one that differs only in case and spacing.
pub fn position(header: &[String], name: &str) -> Result<Option<usize>> {
    let is_exact = header.iter().any(|cell| cell == name);
    find(header, name, &|cell| if is_exact { cell == name } else { is_same(cell, name) })
}

/// The column that the spec names.
pub fn named(header: &[String], name: &str) -> Result<usize> {
    position(header, name)?.ok_or_else(|| {
        let advice = "write the name as the first row has it; \
            without a header, give the chance's column by number, as in `chance \"3\"`";
        let error = with_columns(header, format!("the graph has no column `{name}`"));
        error.suggest(name, header.iter().map(String::as_str), advice)
    })
}

fn find(header: &[String], name: &str, matches: &dyn Fn(&str) -> bool) -> Result<Option<usize>> {
    let mut places = (0..header.len()).filter(|&at| matches(&header[at]));
    match (places.next(), places.next()) {
        (_, Some(_)) => {
            Err(with_columns(header, format!("two columns are called `{name}`")).help("rename one"))
        }
        (place, None) => Ok(place),
    }
}

pub fn with_columns(header: &[String], message: String) -> Diagnostic {
    let names = listed(header.iter().map(|name| format!("`{name}`")));
    Diagnostic::new(GRAPH_COLUMNS, message).note(format!("the first row has {names}"))
}

pub fn is_same(cell: &str, name: &str) -> bool {
    let letters = |text: &str| {
        text.chars().filter(|c| !c.is_whitespace() && !"_-".contains(*c)).collect::<String>()
    };
    cell == name || letters(cell).to_lowercase() == letters(name).to_lowercase()
}

pub fn simplified(cell: &str) -> String {
    let mut name = cell.to_lowercase();
    name.retain(char::is_alphanumeric);
    name.truncate(name.strip_suffix("id").unwrap_or(&name).len());
    name
}

/// `source` and `target` do not: a source may be who follows, or whose posts are passed on.
pub fn names_the_follower(start: &str, end: &str) -> bool {
    let (start, end) = (simplified(start), simplified(end));
    start.starts_with("follower")
        || ["followee", "followed", "following", "follows"].iter().any(|it| end.starts_with(it))
}
