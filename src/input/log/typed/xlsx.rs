//! A sheet of an xlsx workbook as typed rows. A row's number stands for its line.

use std::collections::{BTreeMap, VecDeque};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, Xlsx, XlsxError};

use super::files::{MAX_WHOLE_BYTES, caught, too_large};
use super::{Cell, Row, TypedRows, texts};
use crate::base::data::Value;
use crate::base::diagnostic::codes::input::{BAD_TABLE, BAD_WORKBOOK};
use crate::base::diagnostic::{Diagnostic, Result, listed};
use crate::base::source::abbreviate;
use crate::input::decode::{Decoder, Purpose};
use crate::input::layout::SAMPLE_LINES;
use crate::input::log::Kind;
use crate::input::log::time::{self, DAY, MILLISECOND, Time};
use crate::input::table::{Expected, Skipped, Table};

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// By row and then by column, both counted from 0.
type Grid = BTreeMap<u32, Vec<(usize, Cell)>>;

/// A sheet has no more.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;

/// Whether it is a zip archive that its name or its first members show to be a workbook.
pub fn starts(head: &[u8], path: &Path) -> bool {
    let has = |mark: &&str| memchr::memmem::find(head, mark.as_bytes()).is_some();
    head.starts_with(b"PK\x03\x04")
        && (["[Content_Types].xml", "_rels/", "docProps/", "xl/"].iter().any(has)
            || path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xlsx")))
}

pub struct Sheet {
    path: PathBuf,
    header: Vec<String>,
    /// That of a header row. No row may be wider.
    width: Option<usize>,
    /// Those that are not blank.
    rows: VecDeque<Row>,
    /// The first row, the last row and the first column of each block of merged cells.
    merged: Vec<(u32, u32, u32)>,
    skipped: Skipped,
}

impl Sheet {
    /// Without a name, it is the only sheet that has anything in it.
    pub fn read(path: &Path, bytes: Vec<u8>, name: Option<&str>) -> Result<Sheet> {
        let damaged = |cause: String| {
            let message = format!(
                "cannot read the workbook `{}`: {}",
                path.display(),
                abbreviate(&cause, 120)
            );
            Diagnostic::new(BAD_WORKBOOK, message)
                .help("check that the file is whole, or save it again as xlsx")
        };
        let is_uncalculated = is_uncalculated(&bytes).unwrap_or(false);
        let mut book = caught(|| Workbook::new(Cursor::new(bytes))).map_err(damaged)?;
        let sheets = book.sheets_metadata().iter().filter(|it| it.typ == SheetType::WorkSheet);
        let mut names = Vec::from_iter(sheets.map(|sheet| sheet.name.clone()));
        if name.is_none() {
            let filled = names.iter().map(|name| caught(|| has_values(&mut book, name)));
            let mut filled = filled.collect::<Result<Vec<_>, _>>().map_err(damaged)?.into_iter();
            names.retain(|_| filled.next() == Some(true));
        }
        let (mut grid, mut merged) = (Grid::new(), Vec::new());
        if let Some(name) = choose(path, &names, name)? {
            grid = caught(|| cells(&mut book, name, is_uncalculated))
                .map_err(damaged)?
                .ok_or_else(|| too_large(path, "unpacks to"))?;
            let blocks = caught(|| book.merge_cells_by_sheet_name(name)).map_err(damaged)?;
            merged = blocks.iter().map(|it| (it.start.0, it.end.0, it.start.1)).collect();
        }
        let rows = grid.into_iter().map(|(row, cells)| (row as usize + 1, cells)).collect();
        Ok(Sheet {
            path: path.into(),
            header: Vec::new(),
            width: None,
            rows,
            merged,
            skipped: Skipped::default(),
        })
    }

    /// The line of the header. The first rows are written out for the reader of CSV, so that
    /// titles are told from a header in one way.
    fn header_line(&self, is_column: &dyn Fn(&str) -> bool) -> Result<Option<usize>> {
        let (mut text, mut lines) = (String::new(), 0);
        let sample = || self.rows.iter().take(SAMPLE_LINES);
        let width = sample().map(|(_, cells)| texts(cells).len()).max().unwrap_or(0);
        for (line, cells) in sample() {
            let quoted = |text: &String| {
                format!(
                    "\"{}\"",
                    abbreviate(text, 200).replace(|c: char| c == '"' || c.is_control(), " ")
                )
            };
            let mut cells = Vec::from_iter(texts(cells).iter().map(quoted));
            cells.resize(width, String::new());
            text += &"\n".repeat(line - 1 - std::mem::replace(&mut lines, line - 1));
            text += &cells.join("\t");
        }
        text.push('\n');
        let decoder = Decoder::new(&self.path, text.as_bytes(), Purpose::Log)?;
        let table = Table::open(decoder, Expected { is_column, is_edge_list: false });
        let mut table = table.map_err(|error| {
            let line = error.data_line.as_ref().map_or(1, |at| at.line);
            Diagnostic::new(BAD_WORKBOOK, &error.message)
                .on_line(&self.path, line, "")
                .help("remove the rows above the header")
        })?;
        Ok(table.peek_row()?.map(|row| row.line))
    }

    /// Each row of a merged block shows the value of its first, as where one name spans its shifts.
    fn fill_merged(&mut self) -> Result<()> {
        let mut bytes = 0;
        for &(first, last, column) in &self.merged {
            let start = self.rows.partition_point(|(line, _)| *line <= first as usize);
            let mut rows =
                self.rows.range_mut(start..).take_while(|(line, _)| line - 1 <= last as usize);
            let top = rows.next().filter(|(line, _)| line - 1 == first as usize);
            let top =
                top.and_then(|(_, cells)| cells.iter().find(|(at, _)| *at == column as usize));
            let Some(top) = top.cloned() else { continue };
            for (_, cells) in rows {
                bytes += size_of_cell(&top.1);
                if bytes > MAX_WHOLE_BYTES {
                    return Err(too_large(&self.path, "unpacks to"));
                }
                cells.insert(0, top.clone());
            }
        }
        Ok(())
    }
}

impl TypedRows for Sheet {
    fn find_header(&mut self, stated: &[String], is_column: &dyn Fn(&str) -> bool) -> Result<()> {
        self.header = stated.to_vec();
        if stated.is_empty()
            && let Some(line) = self.header_line(is_column)?
        {
            self.skipped.titles = self.rows.partition_point(|(other, _)| *other < line);
            let header = self.rows.drain(..=self.skipped.titles).next_back();
            self.header = header.map(|(_, cells)| texts(&cells)).unwrap_or_default();
            self.width = Some(self.header.len());
        }
        self.fill_merged()
    }

    fn columns(&self) -> &[String] {
        &self.header
    }

    fn first_row(&self) -> Vec<String> {
        self.rows.front().map(|(_, cells)| texts(cells)).unwrap_or_default()
    }

    fn next_row(&mut self) -> Result<Option<Row>> {
        let is_name = |(at, cell): &(usize, Cell)| matches!((cell, self.header.get(*at)), (Cell::Typed(text), Some(name)) if text == name);
        // One column cannot tell a header from a value that is spelt like it.
        while self
            .rows
            .pop_front_if(|(_, cells)| cells.len() > 1 && cells.iter().all(is_name))
            .is_some()
        {
            self.skipped.repeated_headers += 1;
        }
        let Some((line, cells)) = self.rows.pop_front() else { return Ok(None) };
        let extent = cells.iter().map(|(at, _)| at + 1).max().unwrap_or(0);
        if let Some(width) = self.width.filter(|&width| extent > width) {
            let message = format!("this row has {extent} cells, but the header has {width}");
            return Err(Diagnostic::new(BAD_TABLE, message)
                .on_line(&self.path, line, "")
                .help("move its cells under their names, or give the last column a name"));
        }
        Ok(Some((line, cells)))
    }

    fn skipped(&self) -> Vec<String> {
        self.skipped.phrases()
    }
}

fn choose<'n>(path: &Path, names: &'n [String], wanted: Option<&str>) -> Result<Option<&'n str>> {
    let (file, all) = (path.display(), listed(names.iter().map(|name| format!("`{name}`"))));
    let Some(wanted) = wanted else {
        let [first, _, ..] = names else { return Ok(names.first().map(String::as_str)) };
        let error = Diagnostic::new(BAD_WORKBOOK, format!("`{file}` has several sheets: {all}"));
        return Err(error.help(format!(
            "name one in the spec: `log {{ sheet {first:?}; }}`, or after a file, `from \"FILE\" sheet {first:?}`"
        )));
    };
    let found =
        names.iter().find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
    found.map(|name| Some(name.as_str())).ok_or_else(|| {
        Diagnostic::new(BAD_WORKBOOK, format!("`{file}` has no sheet `{wanted}`")).suggest(
            wanted,
            names.iter().map(String::as_str),
            format!("its sheets are {all}"),
        )
    })
}

/// Whether it asks the spreadsheet to work out its formulas. Their values are then a writer's zeros.
fn is_uncalculated(bytes: &[u8]) -> Option<bool> {
    let (mut archive, mut text) = (zip::ZipArchive::new(Cursor::new(bytes)).ok()?, String::new());
    archive.by_name("xl/workbook.xml").ok()?.take(16 << 20).read_to_string(&mut text).ok()?;
    Some(["fullCalcOnLoad=\"1\"", "fullCalcOnLoad=\"true\""].iter().any(|it| text.contains(it)))
}

fn has_values(book: &mut Workbook, sheet: &str) -> Result<bool, XlsxError> {
    let mut reader = book.worksheet_cells_reader(sheet)?;
    while let Some(cell) = reader.next_cell()? {
        if *cell.get_value() != DataRef::Empty {
            return Ok(true);
        }
    }
    Ok(false)
}

fn size_of_cell(cell: &Cell) -> usize {
    2 * size_of::<(usize, Cell)>() + cell.spelt().map_or(400, |(_, text)| text.len())
}

/// `None` if they take too much memory.
fn cells(
    book: &mut Workbook,
    sheet: &str,
    is_uncalculated: bool,
) -> Result<Option<Grid>, XlsxError> {
    // Days before 1970 by the workbook's count.
    let epoch = if book.has_1904_epoch() { 24_107 } else { 25_569 };
    let (mut grid, mut bytes, mut empty) = (Grid::new(), 0, rustc_hash::FxHashSet::default());
    let mut reader = book.worksheet_cells_reader(sheet)?;
    while let Some((found, style)) = reader.next_cell_with_style_id()? {
        let (row, column) = found.get_position();
        if row >= MAX_ROWS || column >= MAX_COLUMNS {
            return Err(XlsxError::Unexpected("a cell lies outside the sheet"));
        }
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let value = found.get_value();
        if let Some(cell) = cell(value, format.map_or("", |it| &it.format_code), epoch) {
            bytes += size_of_cell(&cell);
            grid.entry(row).or_default().push((column as usize, cell));
        }
        let is_zero = match value {
            DataRef::DateTime(date) => date.as_f64() == 0.0,
            other => matches!(other, DataRef::Int(0) | DataRef::Float(0.0)),
        };
        if *value == DataRef::Empty || (is_zero && is_uncalculated) {
            bytes += 16;
            empty.insert((row, column));
        }
        if bytes > MAX_WHOLE_BYTES {
            return Ok(None);
        }
    }
    drop(reader);
    // A program that writes formulas may leave it to the spreadsheet to work them out.
    let mut reader = book.worksheet_cells_reader(sheet)?;
    while !empty.is_empty()
        && let Some(formula) = reader.next_formula()?
    {
        let (row, column) = formula.get_position();
        if empty.remove(&(row, column)) && !formula.get_value().is_empty() {
            let error = Diagnostic::new(BAD_WORKBOOK, "this cell has a formula, but not its value")
                .help("open the file in a spreadsheet, and save it again");
            let cells = grid.entry(row).or_default();
            cells.retain(|(at, _)| *at != column as usize);
            cells.push((column as usize, Cell::Unusable(error)));
        }
    }
    Ok(Some(grid))
}

/// `format` is how the spreadsheet shows it.
fn cell(value: &DataRef, format: &str, epoch: Time) -> Option<Cell> {
    let typed =
        |text: &str| Some(text.trim()).filter(|it| !it.is_empty()).map(|it| Cell::Typed(it.into()));
    match value {
        DataRef::Empty => None,
        DataRef::Bool(truth) => Cell::of(&Value::Truth(*truth)),
        DataRef::Int(whole) => number(*whole as f64, format),
        DataRef::Float(value) => number(*value, format),
        DataRef::SharedString(text) => typed(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            typed(text)
        }
        DataRef::DateTime(value) => Some(
            date(value, format, epoch)
                .map_or_else(|| unusable("no date"), |it| Cell::Spelt(Kind::Text, it)),
        ),
        DataRef::Error(error) => Some(unusable(&format!("the error `{error}`"))),
    }
}

fn unusable(what: &str) -> Cell {
    let error = Diagnostic::new(BAD_WORKBOOK, format!("this cell has {what}"));
    Cell::Unusable(error.help("mend it in the spreadsheet, or empty it"))
}

/// A spreadsheet keeps fifteen digits, so 0.1 + 0.2 is 0.3, and a longer id has lost its end.
fn number(value: f64, format: &str) -> Option<Cell> {
    if value.abs() >= 1e15 {
        return Some(Cell::Typed(format!("{value:E}").replace('E', "E+")));
    }
    // The format `00000` is how an id keeps its leading zeros.
    if value >= 0.0
        && value.fract() == 0.0
        && format.len() > 1
        && format.bytes().all(|it| it == b'0')
    {
        return Some(Cell::Typed(format!("{value:00$}", format.len().min(100))));
    }
    Cell::of(&Value::Float(format!("{value:.14e}").parse().ok()?))
}

/// A date alone, a time of day, or both without a zone, to the millisecond.
fn date(value: &ExcelDateTime, format: &str, epoch: Time) -> Option<String> {
    let days = Some(value.as_f64()).filter(|days| (0.0..3e6).contains(days))?;
    let length = (days * 86_400_000.0).round() as Time * MILLISECOND;
    let at = time::as_civil(length - epoch * DAY)?;
    // Quotes and brackets hold words and languages, whose letters mean nothing.
    let mut codes = format.split(['"', '[', ']']).step_by(2);
    let shows_time = codes.any(|code| code.contains(['h', 'H']));
    Some(match length {
        _ if value.is_duration() => {
            format!("{}{}", length / (DAY / 24), &at.time().to_string()["00".len()..])
        }
        ..DAY => at.time().to_string(),
        _ if length % DAY == 0 && !shows_time => at.date().to_string(),
        _ => format!("{} {}", at.date(), at.time()),
    })
}
