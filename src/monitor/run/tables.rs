//! Reads a table's file as a log is read, and works out the values and the times of its rows.

use std::ops::Range;

use jiff::tz::TimeZone;

use super::evaluate::{Evaluator, Ranging, Scratch, Unchosen};
use crate::base::diagnostic::codes::input::{BAD_TABLE_ROW, INPUT_TOO_LARGE};
use crate::base::diagnostic::codes::monitor::{EMPTY_TABLE, ROW_LACKS_A_VALUE};
use crate::base::diagnostic::{Diagnostic, Result, counted, listed};
use crate::input::log::time::{self, Time, TimeFormat};
use crate::input::log::{Contents, Log, LogFile};
use crate::monitor::config::{Config, Id, Table};
use crate::monitor::value::Datum;

/// Rows times arguments, with lists taken apart.
pub const MAX_TABLE_VALUES: usize = 10_000_000;

/// A table that no monitor reads has none.
#[derive(Default)]
pub struct TableRows {
    /// The rows of the file.
    pub count: u64,
    width: usize,
    values: Vec<Datum<'static>>,
    /// When each tuple holds.
    pub times: Vec<Range<Time>>,
    /// Each with the positions of the monitors that it bears on.
    pub remarks: Vec<(Diagnostic, Vec<usize>)>,
}

impl TableRows {
    /// The table at that position in the configuration.
    pub fn read(config: &Config, at: usize, file: LogFile) -> Result<TableRows> {
        let path = &*file.name.clone();
        let (table, readers) = (&config.tables[at], config.readers_of(at));
        let (row, scratch) = (&table.row, Scratch::new(&table.row));
        let ends = [table.since, table.until, table.through];
        let mut reader = Reader {
            table,
            ends: ends.map(|id| id.map(|id| (id, row.date_formats(id)))),
            formats: table.through.map(|id| row.time_formats(id)).unwrap_or_default(),
            midnights: Vec::new(),
            has_time_of_day: false,
            first_lacking: vec![None; table.arguments.len()],
            rows: TableRows { width: table.arguments.len(), ..TableRows::default() },
        };
        // A remark in a column that nothing reads is no row, but one empty cell may be a lost value.
        let read = table.arguments.iter().copied().chain(ends.into_iter().flatten());
        let may_have_remarks = table.arguments.is_empty() || row.fields_of(read).len() > 1;
        let mut log = Log::new(vec![file], &row.fields, &row.shape)?;
        while let Some(batch) = log.next_batch()? {
            let remarks = batch.remarks.iter().map(|(remark, _)| (remark.clone(), readers.clone()));
            reader.rows.remarks.extend(remarks);
            for position in 0..batch.size() {
                let is_blank = |field| batch.value(field, position).is_blank();
                if !(may_have_remarks && (0..row.fields.len()).all(is_blank)) {
                    let (line, evaluator) =
                        (batch.place(position).line, Evaluator::new(row, &scratch));
                    let added = reader.add(&evaluator.at(batch, position), line);
                    added.map_err(|error| batch.place(position).mark(error, &[path.into()]))?;
                }
            }
        }
        require_columns(table, log.contents())?;
        let Reader { mut rows, first_lacking, midnights, has_time_of_day, .. } = reader;
        // A column whose ends are all at midnight is one of dates, saved as timestamps.
        for (tuple, line, end_of_day) in midnights {
            let times = &mut rows.times[tuple];
            times.end = if has_time_of_day { times.end } else { end_of_day };
            if times.end <= times.start {
                return Err(backwards().on_line(path, line, ""));
            }
        }
        if rows.count == 0 {
            let message = format!("the table `{}` has no rows in `{}`", table.name, path.display());
            let doubt = Diagnostic::new(EMPTY_TABLE, message)
                .help("check that the export did not fail")
                .help("if it may well be empty, write `allow W0530;`");
            rows.remarks.push((doubt, readers));
        }
        for (argument, line) in first_lacking.into_iter().enumerate() {
            let Some(line) = line else { continue };
            let message = format!(
                "this row of `{}` has no {}",
                table.name,
                row.source(table.arguments[argument])
            );
            let doubt = Diagnostic::new(ROW_LACKS_A_VALUE, message)
                .on_line(path, line, "")
                .note("here and in rows like it, the value equals no other")
                .help("fill it in; if a row may well lack it, write `allow W0531;`");
            rows.remarks.push((doubt, looking_up(config, at, argument)));
        }
        Ok(rows)
    }

    pub fn tuples(&self) -> impl Iterator<Item = &[Datum<'static>]> {
        (0..self.times.len()).map(|at| &self.values[at * self.width..][..self.width])
    }
}

struct Reader<'t> {
    table: &'t Table,
    /// `since`, `until` and `through`, each with the formats by which it may be a date.
    ends: [Option<(Id, Vec<TimeFormat>)>; 3],
    /// All the formats of `through`.
    formats: Vec<TimeFormat>,
    /// The tuples whose `through` is a midnight, each with its line and the end of that day, and
    /// whether another's is no midnight.
    midnights: Vec<(usize, usize, Time)>,
    has_time_of_day: bool,
    /// For each argument, the line of the first row that lacks it.
    first_lacking: Vec<Option<usize>>,
    rows: TableRows,
}

impl Reader<'_> {
    /// Adds a tuple for each choice of members in the row's lists. An error has no place yet.
    fn add(&mut self, evaluator: &Evaluator, line: usize) -> Result<()> {
        self.rows.count += 1;
        evaluator.forget();
        evaluator.for_some(Ranging::AtLeastOne, &mut |member| {
            let values = self.table.arguments.iter().map(|&id| member.datum(id));
            let (values, times) =
                (values.collect::<Result<Vec<_>, _>>()?, self.times(member, line)?);
            for (at, value) in values.into_iter().enumerate() {
                if value.is_missing() && !evaluator.config.may_lack([self.table.arguments[at]]) {
                    self.first_lacking[at].get_or_insert(line);
                }
                self.rows.values.push(value.into_owned());
            }
            self.rows.times.push(times);
            let is_full = self.rows.values.len().max(self.rows.times.len()) > MAX_TABLE_VALUES;
            if is_full {
                evaluator.fail(too_large);
            }
            Ok(is_full)
        });
        evaluator.scratch.fault.take().map_or(Ok(()), Err)
    }

    fn times(&mut self, evaluator: &Evaluator, line: usize) -> Result<Range<Time>, Unchosen> {
        let read = |end: &Option<(Id, Vec<TimeFormat>)>| {
            let Some((id, formats)) = end else { return Ok(None) };
            let stretch = evaluator.datum(*id)?.stretch(formats, &TimeZone::UTC);
            Ok(stretch.map_err(|complaint| evaluator.refuse(*id, &complaint)).ok().flatten())
        };
        let [since, until, through] = &self.ends;
        let start = read(since)?.map_or(Time::MIN, |it| it.start);
        let (until, last) = (read(until)?.map(|it| it.start), read(through)?);
        let (through, mut end_of_day) = (last.as_ref().map(|it| it.end), None);
        let moment = last.filter(|it| it.end == it.start + 1).map(|it| it.start);
        if let Some((id, moment)) = self.table.through.zip(moment) {
            end_of_day = evaluator.datum(id)?.end_of_day_from(moment, &self.formats);
            self.midnights.extend(end_of_day.map(|end| (self.rows.times.len(), line, end)));
            // The last second of the year 9999 is a usual way to write "never".
            self.has_time_of_day |=
                end_of_day.is_none() && time::as_civil(moment).is_some_and(|it| it.year() < 9999);
        }
        if until.or(end_of_day.or(through).map(|end| end - 1)).is_some_and(|end| end < start) {
            evaluator.fail(backwards);
        }
        Ok(start..until.or(through).unwrap_or(Time::MAX))
    }
}

fn backwards() -> Diagnostic {
    Diagnostic::new(BAD_TABLE_ROW, "this row ends before it starts")
        .help("mend its times, and check that `since` names the earlier column")
}

fn too_large() -> Diagnostic {
    let most = counted(MAX_TABLE_VALUES, "value", "values");
    Diagnostic::new(INPUT_TOO_LARGE, format!("this table has more than {most}"))
        .help("leave out the rows and the arguments that no rule needs")
}

/// A column that is not there would leave every row open, or make it match nothing.
fn require_columns(table: &Table, file: &Contents) -> Result<()> {
    let is_absent = |&field: &usize| !file.has(field) && !table.row.is_optional[field];
    let Some(field) = (0..table.row.fields.len())
        .find(is_absent)
        .filter(|_| !file.names.is_empty() || file.records > 0)
    else {
        return Ok(());
    };
    let (name, names) = (&table.row.fields[field], file.names.iter().map(String::as_str));
    let message =
        format!("`{}` has no column `{name}`, which the table `{}` reads", file.name, table.name);
    let error = Diagnostic::new(BAD_TABLE_ROW, message)
        .note(format!("it has {}", listed(names.clone().map(|name| format!("`{name}`")))));
    Err(error.suggest(name, names, "give the file a header, and name its columns as that does"))
}

/// The positions of the monitors that join an argument of the table with something else.
fn looking_up(config: &Config, table: usize, argument: usize) -> Vec<usize> {
    config.positions(|monitor| {
        monitor.each.as_ref().is_some_and(|rule| {
            let mut sources = rule.sources.iter().filter(|source| source.table == Some(table));
            sources.any(|it| {
                it.columns[argument].variables & (rule.joined | rule.summed) & !rule.tested != 0
            })
        })
    })
}
