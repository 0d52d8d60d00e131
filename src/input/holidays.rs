//! A file of holidays: any table with one column of dates, under a header or not.

use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use regex::Regex;

use super::decode::{Decoder, Purpose};
use super::log::Value;
use super::log::time::{self, Calendar, DAY, TimeFormat};
use super::log::typed::csv::Csv;
use super::log::typed::{self, Opened};
use super::table::{Expected, Table};
use crate::base::diagnostic::codes::input::BAD_HOLIDAYS;
use crate::base::diagnostic::{Diagnostic, Result};

const FORM: &str = "write dates like `2026-12-25`, or state their format: `holidays from \"FILE\" format \"%d/%m/%Y\";`";

/// How the file is read.
#[derive(Default)]
pub struct Holidays {
    pub sheet: Option<String>,
    pub column: Option<String>,
    pub format: Option<TimeFormat>,
}

/// A line's number and its cells.
type Line = (usize, Vec<String>);

/// An error completes "it ...". Midnight without a zone is how many programs write a date.
pub fn date(text: &str, format: Option<&TimeFormat>) -> Result<Date, String> {
    let value = Value::of_text(text.trim());
    let usual = matches!(value.text, [_, _, _, _, b'-' | b'/' | b'.', ..])
        .then(|| Calendar::default().read(value));
    let time = match (format.map(|format| format.read(value)), usual) {
        (Some(Ok(reading)), _) => reading.map(|it| it.earliest),
        // A spreadsheet's date comes in the usual spelling, however it is shown.
        (_, Some(time)) => time?,
        (Some(Err(problem)), None) => return Err(problem),
        (None, None) => None,
    };
    match time {
        Some(time) if time % DAY != 0 => Err("has a time of day, so it is not one date".into()),
        time => time.and_then(|it| time::date_at(it, &TimeZone::UTC)).ok_or("is not a date".into()),
    }
}

/// Whether it is all digits and marks, or has a number that can be a day of the month.
fn may_name_a_day(text: &str) -> bool {
    let is_day = |word: &str| {
        let digits = word.trim_end_matches(char::is_alphabetic);
        digits.len() <= 2 && digits.parse::<u8>().is_ok_and(|day| (1..=31).contains(&day))
    };
    (text.len() > 4 && text.bytes().all(|it| !it.is_ascii_alphabetic()))
        || text.split(|it: char| !it.is_alphanumeric()).any(is_day)
}

/// Where the holidays start, given the lines above the first that can be read. One in another
/// spelling must not pass for a header.
fn first_row(above: &[Line], column: usize) -> usize {
    let cells = || above.iter().map(|(_, cells)| cells.get(column).map_or("", String::as_str));
    let is_name = |text: &str| ["date", "dates", "day", "datum"].contains(&&*text.to_lowercase());
    let header = cells().rposition(is_name);
    header.map_or_else(
        || above.len() - cells().rev().take_while(|text| may_name_a_day(text)).count(),
        |header| header + 1,
    )
}

impl Holidays {
    pub fn read(&self, path: &Path, file: impl Read) -> Result<Vec<Date>> {
        let lines = self.lines(path, file)?;
        let (column, start) = self.find_column(path, &lines)?;
        let read = |(line, cells): &Line| {
            let text = cells.get(column).map_or("", String::as_str);
            date(text, self.format.as_ref()).map_err(|problem| {
                let message = if text.is_empty() {
                    "this row has no date".into()
                } else {
                    format!("`{text}` {problem}")
                };
                Diagnostic::new(BAD_HOLIDAYS, message).on_line(path, *line, "").help(FORM)
            })
        };
        // Files that were joined have a header each.
        let is_header =
            |line: &Line| lines[..start].last().is_some_and(|header| header.1 == line.1);
        lines[start..].iter().filter(|line| !is_header(line)).map(read).collect()
    }

    fn is_like_a_date(&self, text: &str) -> bool {
        static SPELLINGS: LazyLock<Option<Regex>> = LazyLock::new(|| {
            Regex::new(r"^([0-9]{1,4}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{1,4}|[0-9]{1,2}\.?[- ]\S{3,9}[- ][0-9]{2,4}$|\S{3,9} [0-9]{1,2}, [0-9]{4}$)").ok()
        });
        SPELLINGS.as_ref().is_some_and(|it| it.is_match(text))
            || date(text, self.format.as_ref()).is_ok()
    }

    /// The column's position, and that of its first date among the lines.
    fn find_column(&self, path: &Path, lines: &[Line]) -> Result<(usize, usize)> {
        let (file, error) =
            (path.display(), |message: String| Diagnostic::new(BAD_HOLIDAYS, message));
        let cells = || {
            (lines.iter().enumerate()).flat_map(|(row, (_, cells))| {
                cells.iter().enumerate().map(move |(at, text)| (at, row, text))
            })
        };
        let found = match &self.column {
            Some(name) => {
                let header = cells().find(|(.., text)| text.to_lowercase() == name.to_lowercase());
                let absent = || {
                    error(format!("`{file}` has no column `{name}`"))
                        .help("name it as the header does")
                };
                header
                    .map(|(at, row, _)| Some((at, row + 1)).filter(|_| row + 1 < lines.len()))
                    .ok_or_else(absent)?
            }
            None => {
                let mut dates = cells().filter(|(.., text)| self.is_like_a_date(text));
                let first = dates.next().map(|(at, row, _)| (at, row));
                if let Some((_, row, _)) = dates.find(|other| Some(other.0) != first.map(|it| it.0))
                {
                    return Err(error("this is a second column with a date".into())
                        .on_line(path, lines[row].0, "")
                        .help(
                            "say which is meant: `holidays from \"FILE\" column \"Observed\";`",
                        ));
                }
                first.map(|(at, row)| (at, first_row(&lines[..row], at)))
            }
        };
        found.ok_or_else(|| error(format!("`{file}` has no column of dates")).help(FORM))
    }

    /// Those that are neither blank nor comments.
    fn lines(&self, path: &Path, file: impl Read) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        let file = match typed::open(path, Box::new(file), self.sheet.as_deref())? {
            Opened::Text(file) => file,
            Opened::Frame(frame) => Box::new(Csv::new(frame)),
            Opened::Rows(mut rows) => {
                lines.push((0, rows.columns().to_vec()));
                while let Some((line, cells)) = rows.next_row()? {
                    lines.push((line, typed::texts(&cells)));
                }
                return Ok(lines);
            }
        };
        let text = Decoder::new(path, file, Purpose::Text)?.into_text()?;
        let decoder = Decoder::new(path, text.as_bytes(), Purpose::Text)?;
        let mut table =
            Table::open(decoder, Expected { is_column: &|_| false, is_edge_list: false })?;
        // A row with fewer cells than those below it has been taken for a title.
        let first = table.peek_row()?.map_or(usize::MAX, |row| row.line);
        for (title, line) in text.lines().zip(1..first) {
            let cells = title.split([',', ';', '|', '\t']).map(|it| it.trim().trim_matches('"'));
            let cells = Vec::from_iter(cells.map(String::from));
            if self.is_like_a_date(&cells[0]) {
                lines.push((line, cells));
            } else if !title.starts_with(['#', '%', '/']) && may_name_a_day(title) {
                lines.push((line, vec![title.trim().trim_matches('"').into()]));
            }
        }
        while let Some(row) = table.next_row()? {
            lines.push((row.line, row.cells().map(String::from).collect()));
        }
        Ok(lines)
    }
}
