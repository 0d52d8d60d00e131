//! Tables and graphs that a program has in memory, and gives to socc in place of files.

use std::borrow::Cow;
use std::ops::Range;
use std::panic::RefUnwindSafe;

use indexmap::IndexSet;

/// One cell of a [`Frame`].
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// Null.
    Missing,
    /// True or false.
    Truth(bool),
    /// A whole number.
    Integer(i64),
    /// NaN counts as missing.
    Float(f64),
    /// Any other number, as JSON spells it.
    Number(String),
    /// It is read as a cell of a CSV file is, so it may hold a number, a time or a list.
    Text(Cow<'a, str>),
    /// Read as text if it is UTF-8, and otherwise as hexadecimal.
    Bytes(Cow<'a, [u8]>),
    /// Read as its usual spelling.
    Uuid([u8; 16]),
    /// Days since 1970.
    Date(i64),
    /// Nanoseconds since 1970 in UTC, and the seconds by which its own clock is ahead of that.
    Instant(i128, i32),
    /// Nanoseconds since 1970 on a clock whose zone is not known.
    LocalTime(i128),
    /// Nanoseconds since midnight.
    TimeOfDay(i64),
    /// Its members.
    List(Vec<Value<'a>>),
    /// Its members, each with its name.
    Object(Vec<(String, Value<'a>)>),
}

impl Value<'_> {
    /// The same, with a copy of all that it borrows.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Value::Missing => Value::Missing,
            Value::Truth(truth) => Value::Truth(truth),
            Value::Integer(number) => Value::Integer(number),
            Value::Float(number) => Value::Float(number),
            Value::Number(digits) => Value::Number(digits),
            Value::Text(text) => Value::Text(text.into_owned().into()),
            Value::Bytes(bytes) => Value::Bytes(bytes.into_owned().into()),
            Value::Uuid(bytes) => Value::Uuid(bytes),
            Value::Date(days) => Value::Date(days),
            Value::Instant(time, offset) => Value::Instant(time, offset),
            Value::LocalTime(time) => Value::LocalTime(time),
            Value::TimeOfDay(time) => Value::TimeOfDay(time),
            Value::List(all) => Value::List(all.into_iter().map(Value::into_owned).collect()),
            Value::Object(all) => {
                Value::Object(all.into_iter().map(|(name, it)| (name, it.into_owned())).collect())
            }
        }
    }
}

impl From<f32> for Value<'_> {
    /// By way of its own shortest spelling, so that 0.1 stays 0.1. Where it cannot tell whole numbers
    /// apart, it is spelt so that an id which has lost digits draws its doubt.
    fn from(number: f32) -> Self {
        if number.is_finite() && number.abs() > 2f32.powi(24) {
            let text = format!("{number:E}");
            let (digits, power) = text.split_once('E').unwrap_or_default();
            return Value::Number(format!("{digits}E+{power:0>2}"));
        }
        number.to_string().parse().map_or(Value::Missing, Value::Float)
    }
}

/// A table that is read column by column. A row's number, counted from 1, stands for its line.
pub trait Frame: Send + Sync + RefUnwindSafe {
    /// The names of its columns.
    fn columns(&self) -> Vec<String>;

    /// How many rows it has.
    fn rows(&self) -> usize;

    /// The value of one column in each of these rows. An error says why the column cannot be read.
    fn read(&self, column: usize, rows: Range<usize>) -> Result<Vec<Value<'_>>, String>;

    /// A quicker way to the same, for a column of texts that lie close together. It appends bytes
    /// to `text`, and adds to `places` where in it each row's UTF-8 lies, with an empty range for
    /// a null. If it returns `false`, `read` is asked.
    fn read_texts(
        &self,
        _column: usize,
        _rows: Range<usize>,
        _text: &mut Vec<u8>,
        _places: &mut Vec<Range<usize>>,
    ) -> bool {
        false
    }
}

/// A [`Frame`] that is built record by record. Its columns are the names that any record has.
#[derive(Clone, Debug, Default)]
pub struct Records {
    names: IndexSet<String>,
    /// For each column, the rows that have it.
    columns: Vec<Vec<(usize, Value<'static>)>>,
    rows: usize,
}

impl Records {
    /// Adds a record. Of two values with one name, the first counts.
    pub fn push(&mut self, fields: impl IntoIterator<Item = (impl AsRef<str>, Value<'static>)>) {
        for (name, value) in fields {
            let at = self.names.get_index_of(name.as_ref()).unwrap_or_else(|| {
                self.columns.push(Vec::new());
                self.names.insert_full(name.as_ref().into()).0
            });
            if self.columns[at].last().is_none_or(|(row, _)| *row < self.rows) {
                self.columns[at].push((self.rows, value));
            }
        }
        self.rows += 1;
    }
}

impl Frame for Records {
    fn columns(&self) -> Vec<String> {
        self.names.iter().cloned().collect()
    }

    fn rows(&self) -> usize {
        self.rows
    }

    fn read(&self, column: usize, rows: Range<usize>) -> Result<Vec<Value<'_>>, String> {
        let (cells, mut values) = (&self.columns[column], vec![Value::Missing; rows.len()]);
        let rest = cells[cells.partition_point(|(row, _)| *row < rows.start)..].iter();
        for (row, value) in rest.take_while(|(row, _)| *row < rows.end) {
            values[row - rows.start] = match value {
                Value::Text(text) => Value::Text(Cow::Borrowed(text)),
                other => other.clone(),
            };
        }
        Ok(values)
    }
}

/// What a link from a to b says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edges {
    /// a follows b, so messages go from b to a.
    Follows,
    /// Messages go from a to b.
    Flow,
    /// They go both ways.
    Both,
}

/// A graph for `network … from` or `flows from`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Graph {
    /// Those of the nodes, all different.
    pub names: Vec<String>,
    /// Each as two positions in `names`.
    pub links: Vec<[u32; 2]>,
    /// Which way they go.
    pub edges: Edges,
    /// The attributes of each node in turn, if there are any.
    pub node_attributes: Records,
    /// The same for the links. They may give a chance, or make a link two-way as a file's `type` does.
    pub link_attributes: Records,
}

impl Graph {
    /// A graph without attributes.
    pub fn new(names: Vec<String>, links: Vec<[u32; 2]>, edges: Edges) -> Graph {
        let (node_attributes, link_attributes) = Default::default();
        Graph { names, links, edges, node_attributes, link_attributes }
    }
}
