//! A table with a row for each person, whom one column names.

use std::io::Read;
use std::path::Path;

use super::{Attributes, Conflict, Wanted, key};
use crate::base::diagnostic::codes::graph::BAD_ATTRIBUTES;
use crate::base::diagnostic::{Diagnostic, Result, counted};
use crate::input::decode::{Decoder, Purpose};
use crate::input::graph::names::is_number;
use crate::input::graph::tidy;
use crate::input::table::{Expected, Row, Table};

/// The usual headings of a column of people, as their `key`s.
const PEOPLE: [&str; 8] = ["id", "name", "person", "agent", "node", "userid", "username", "nodeid"];
const EXAMPLE: &str = "start with a line such as `name,team,rate`, and give each person a row";

#[derive(Default)]
pub struct People {
    pub attributes: Attributes,
    /// The heading of the column that names them.
    pub heading: String,
    /// The number of the person in each row.
    pub known: Vec<usize>,
    /// The names that belong to nobody.
    pub unknown: Vec<String>,
    /// Such as `1 title line`.
    pub skipped: Vec<String>,
}

/// `find` gives the number of the person who has a name.
pub fn read(
    path: &Path,
    reader: impl Read,
    wanted: &Wanted,
    find: impl Fn(&str) -> Option<usize>,
) -> Result<People> {
    let error = |message: String| Diagnostic::new(BAD_ATTRIBUTES, message);
    let find = |cell: &str| find(&tidy(cell));
    let mut table = open(path, reader, wanted)?;
    let Some((line, text)) = table.peek_row()?.map(|row| (row.line, row.text.to_owned())) else {
        return Err(error(format!("`{}` is empty", path.display())).help(EXAMPLE));
    };
    let header = table.read_header()?;
    let refuse = |message: String| error(message).on_line(path, line, &text);
    let (is_spaced, has_decimal_commas) = (table.is_parted_by_blanks(), table.has_semicolons());
    let Some(first) = table.peek_row()? else {
        return Err(refuse("the table has no row below this one".into()).help(EXAMPLE));
    };
    let mut names = column_of_names(&header, first, find);
    let has_person = |at: &usize| *at != names && find(first.cell(*at)).is_some();
    let rival = (0..header.len()).filter(has_person).max_by_key(|&at| is_people(&header[at]));
    if let Some(at) = rival.filter(|&at| is_people(&header[at])) {
        // Where people are numbers, a column of ages would seem to name them.
        let is_attribute = wanted.has(&header[names]) && !is_people(&header[names]);
        if is_attribute || find(first.cell(names)).is_none() {
            names = at;
        }
    }
    let heading = header.get(names).cloned().unwrap_or_default();
    let others = (0..header.len()).filter(|&at| at != names && !header[at].is_empty());
    if others.clone().next().is_none() {
        return Err(refuse("the table has no column beside the names".into()).help(EXAMPLE));
    }
    if find(&heading).is_some() && !is_people(&heading) {
        let message = format!("the table has no header: `{heading}` is one of the people");
        return Err(refuse(message).help(EXAMPLE));
    }
    let misplaced = |message: String| match rival {
        Some(at) => refuse(message).help(format!("make `{}` the first column", header[at])),
        None => refuse(message).help("spell the names as the graph does, with the same `prefix`"),
    };

    let mut people = People { heading, ..People::default() };
    let declare = |at: usize| Some((at, people.attributes.declare(&header[at], wanted)?));
    let columns = Vec::from_iter(others.filter_map(declare));
    people.attributes.columns.iter_mut().for_each(|it| it.has_decimal_commas = has_decimal_commas);
    // Where people are numbers, row numbers seem to name them, and so may the column after those.
    let next = header.get(names + 1).filter(|it| is_unnamed(&people.heading) && !wanted.has(it));
    let mut named_by_next = Vec::new();
    while let Some(row) = table.next_row()? {
        let other = next.and_then(|_| find(row.cell(names + 1)));
        named_by_next.extend(other.map(|other| (other, find(row.cell(names)) != Some(other))));
        let here = |message: String| error(message).on_line(path, row.line, row.text);
        if is_spaced && row.width() != header.len() {
            let cells = counted(row.width(), "cell", "cells");
            let message = format!("this row has {cells}, but the header has {}", header.len());
            return Err(here(message).help("put commas between the cells"));
        }
        let name = tidy(row.cell(names));
        if name.is_empty() {
            return Err(here("this row names nobody".into()).help("fill it in, or remove the row"));
        }
        let Some(person) = find(&name) else {
            people.unknown.push(name.into_owned());
            continue;
        };
        people.known.push(person);
        for &(at, column) in &columns {
            let set = people.attributes.columns[column].set(person, row.cell(at), wanted);
            set.map_err(|Conflict(earlier, again)| {
                let what = &header[at];
                here(format!("the `{what}` of `{name}` is `{again}` here, but `{earlier}` earlier"))
                    .help("give each person one row, and each attribute one column")
            })?;
        }
    }
    named_by_next.sort_unstable();
    if let Some(next) = next
        && 2 * named_by_next.len() > people.known.len() + people.unknown.len()
        && named_by_next.windows(2).all(|pair| pair[0].0 != pair[1].0)
        && named_by_next.iter().any(|&(_, differs)| differs)
    {
        let message =
            format!("the first column, which has no heading, or `{next}` may name the people");
        return Err(refuse(message).help("give the right one the heading `id`"));
    }
    if people.known.is_empty() {
        let example = &people.unknown[0];
        return Err(misplaced(format!(
            "the first column has none of the people, only `{example}` and the like"
        )));
    }
    Ok(People { skipped: table.skipped.phrases(), ..people })
}

fn open<'a>(path: &Path, reader: impl Read + 'a, wanted: &Wanted) -> Result<Table<'a>> {
    let mut decoder = Decoder::new(path, reader, Purpose::Graph)?;
    // A fault comes up again when its line is reached.
    while decoder.fill().unwrap_or(false) {}
    let last = decoder.ahead().lines().rfind(|line| !line.trim().is_empty()).unwrap_or("");
    let is_edge_list = !last.contains([',', ';', '\t', '|']) && last.trim().contains(' ');
    let is_column = |cell: &str| is_people(cell) || wanted.has(cell);
    Table::open(decoder, Expected { is_column: &is_column, is_edge_list })
}

fn is_people(heading: &str) -> bool {
    PEOPLE.contains(&&*key(heading))
}

/// The first, after any empty ones and the numbers that pandas and R put before each row.
fn column_of_names(header: &[String], first: Row, find: impl Fn(&str) -> Option<usize>) -> usize {
    let is_empty = |&at: &usize| header[at].is_empty() && first.cell(at).trim().is_empty();
    let start = (0..header.len()).take_while(is_empty).count();
    let [own, next, ..] = &header[start..] else { return start };

    let (number, name) = (first.cell(start).trim(), first.cell(start + 1));
    let is_counted = ["0", "1"].contains(&number) && is_people(next);
    let names_nobody = is_number(number) && find(number).is_none() && find(name).is_some();
    start + usize::from(is_unnamed(own) && (is_counted || names_nobody))
}

fn is_unnamed(heading: &str) -> bool {
    ["", "unnamed0", "index"].contains(&&*key(heading))
}
