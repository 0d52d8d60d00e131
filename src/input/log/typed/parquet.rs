//! A Parquet file as typed rows. A row's number stands for its line.

use std::path::{Path, PathBuf};

use num_bigint::{BigInt, Sign};
use parquet::basic::{LogicalType, TimeUnit};
use parquet::errors::ParquetError;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::{Type, TypePtr};

use super::files::caught;
use super::spelling::{ColumnSpeller, is_midnight, spelt};
use super::{Cell, Row, TypedRows};
use crate::base::data::Value;
use crate::base::diagnostic::codes::input::BAD_PARQUET;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::abbreviate;
use crate::input::log::Kind;
use crate::input::log::time::{MILLISECOND, Time};

pub fn starts(head: &[u8]) -> bool {
    matches!(head, [b'P', b'A', b'R', b'1', next, ..] if !matches!(next, b'\t' | b'\n' | b'\r' | b' '..=b'~'))
}

pub struct Parquet {
    path: PathBuf,
    names: Vec<String>,
    schema: Type,
    bytes: bytes::Bytes,
    /// The columns in which pandas has stored periods, as plain counts of days or months.
    periods: Vec<String>,
    /// The columns that are read.
    selected: Vec<Column>,
    rows: Option<RowIter<'static>>,
    /// The rows that were read, and those that the footer promises.
    count: usize,
    promised: i64,
}

struct Column {
    position: usize,
    kind: TypePtr,
    speller: ColumnSpeller,
}

impl Parquet {
    pub fn open(path: &Path, bytes: Vec<u8>) -> Result<Parquet> {
        let bytes = bytes::Bytes::from(bytes);
        let file = caught(|| SerializedFileReader::new(bytes.clone()));
        let file = file.map_err(|cause| damaged(path, &cause))?;
        let about = file.metadata().file_metadata();
        let (schema, promised) = (about.schema().clone(), about.num_rows());
        let columns = if schema.is_group() { schema.get_fields() } else { &[] };
        let column = |(position, kind): (usize, &TypePtr)| Column {
            position,
            kind: kind.clone(),
            speller: ColumnSpeller::new(false),
        };
        Ok(Parquet {
            path: path.into(),
            names: columns.iter().map(|column| column.name().into()).collect(),
            selected: columns.iter().enumerate().map(column).collect(),
            schema,
            bytes,
            periods: periods(about),
            rows: Some(RowIter::from_file_into(Box::new(file))),
            count: 0,
            promised,
        })
    }

    /// Reads these columns from the file's start.
    fn rows_of<'a>(
        &self,
        columns: impl IntoIterator<Item = &'a Column>,
    ) -> Result<RowIter<'static>, ParquetError> {
        let fields = columns.into_iter().map(|column| column.kind.clone()).collect();
        let part = Type::group_type_builder(self.schema.name()).with_fields(fields).build()?;
        let file = SerializedFileReader::new(self.bytes.clone())?;
        RowIter::from_file_into(Box::new(file)).project(Some(part))
    }

    fn has_only_midnights(&self, column: &Column) -> bool {
        let fits = |row: parquet::record::Row| {
            row.get_column_iter().all(|(_, field)| is_midnight(&cell(field, &column.kind)))
        };
        let all_fit = |mut rows: RowIter| rows.all(|row| row.is_ok_and(fits));
        is_local_time(&column.kind) && caught(|| self.rows_of([column]).map(all_fit)) == Ok(true)
    }
}

impl TypedRows for Parquet {
    fn columns(&self) -> &[String] {
        &self.names
    }

    fn first_row(&self) -> Vec<String> {
        let first = caught(|| self.rows_of(&self.selected)?.with_batch_size(1).next().transpose());
        let cells =
            first.iter().flatten().flat_map(|row| row.get_column_iter().zip(&self.selected));
        cells.map(|((_, field), column)| spelt(&cell(field, &column.kind)).1).collect()
    }

    fn select(&mut self, columns: &[usize]) -> Result<()> {
        if let Some(name) =
            columns.iter().map(|&at| &self.names[at]).find(|name| self.periods.contains(name))
        {
            let message =
                format!("the column `{name}` of `{}` holds periods of pandas", self.path.display());
            return Err(
                Diagnostic::new(BAD_PARQUET, message).help("save them as timestamps or as text")
            );
        }
        // With no column at all, nothing would bound the number of rows that a footer claims.
        let columns = if columns.is_empty() { &[0] } else { columns };
        self.selected.retain(|column| columns.contains(&column.position));
        for at in 0..self.selected.len() {
            self.selected[at].speller =
                ColumnSpeller::new(self.has_only_midnights(&self.selected[at]));
        }
        let rows = (!self.selected.is_empty()).then(|| caught(|| self.rows_of(&self.selected)));
        self.rows = rows.transpose().map_err(|cause| damaged(&self.path, &cause))?;
        Ok(())
    }

    fn next_row(&mut self) -> Result<Option<Row>> {
        let Some(rows) = &mut self.rows else { return Ok(None) };
        let failed =
            |cause: &str| damaged(&self.path, cause).on_line(&self.path, self.count + 1, "");
        let Some(row) = caught(|| rows.next().transpose()).map_err(|cause| failed(&cause))? else {
            let is_whole = self.count as i64 == self.promised;
            return if is_whole {
                Ok(None)
            } else {
                Err(failed("its footer has another number of rows"))
            };
        };
        self.count += 1;
        let cells = row.get_column_iter().zip(&mut self.selected);
        let cells = cells.filter_map(|((_, field), column)| {
            let mut text = Vec::new();
            let kind = column.speller.spell(cell(field, &column.kind), &mut text);
            let text = String::from_utf8(text).ok().filter(|_| kind != Kind::Missing)?;
            Some((column.position, Cell::Spelt(kind, text)))
        });
        Ok(Some((self.count, cells.collect())))
    }
}

fn periods(about: &FileMetaData) -> Vec<String> {
    let notes = about.key_value_metadata().into_iter().flatten().find(|it| it.key == "pandas");
    let notes: serde_json::Value =
        notes.and_then(|it| serde_json::from_str(it.value.as_ref()?).ok()).unwrap_or_default();
    let name = |column: &serde_json::Value| {
        column["numpy_type"].as_str()?.starts_with("period[").then_some(())?;
        column["field_name"].as_str().map(String::from)
    };
    notes["columns"].as_array().into_iter().flatten().filter_map(name).collect()
}

fn damaged(path: &Path, cause: &str) -> Diagnostic {
    // What follows may be a value's bytes, and logs hold personal data.
    let cause =
        cause.split(". Bytes:").next().unwrap_or(cause).trim_start_matches("Parquet error: ");
    let message =
        format!("cannot read the Parquet file `{}`: {}", path.display(), abbreviate(cause, 120));
    Diagnostic::new(BAD_PARQUET, message)
        .help("check that the file is whole, and packed with Snappy, zstd, gzip or LZ4")
}

/// The types from a column's down to that of its values, through the groups of lists and maps.
fn inwards(column: &Type) -> impl Iterator<Item = &Type> {
    std::iter::successors(Some(column), |it| {
        it.is_group().then(|| it.get_fields().last().map(|it| &**it))?
    })
}

fn is_local_time(kind: &Type) -> bool {
    let logical = kind.get_basic_info().logical_type_ref();
    matches!(logical, Some(LogicalType::Timestamp(it)) if !it.is_adjusted_to_u_t_c)
}

/// The crate's values lose a time's zone, and take nanoseconds for a plain number, so the column's
/// type is needed too.
fn cell<'a>(field: &'a Field, column: &Type) -> Value<'a> {
    let logical = || inwards(column).last()?.get_basic_info().logical_type_ref();
    let stamp = |count: i64, unit: Time| match inwards(column).last().is_some_and(is_local_time) {
        true => Value::LocalTime(Time::from(count) * unit),
        false => Value::Instant(Time::from(count) * unit),
    };
    match field {
        Field::Null => Value::Missing,
        Field::Bool(truth) => Value::Truth(*truth),
        Field::Str(text) => Value::Text(text.into()),
        &Field::Long(count) => match logical() {
            Some(LogicalType::Timestamp(it)) if it.unit == TimeUnit::NANOS => stamp(count, 1),
            Some(LogicalType::Time(it)) if it.unit == TimeUnit::NANOS => Value::TimeOfDay(count),
            _ => Value::Integer(count),
        },
        Field::Byte(_) | Field::Short(_) | Field::Int(_) => Value::Number(field.to_string()),
        Field::UByte(_) | Field::UShort(_) | Field::UInt(_) | Field::ULong(_) => {
            Value::Number(field.to_string())
        }
        Field::Float16(number) => number.to_f32().into(),
        &Field::Float(number) => number.into(),
        Field::Double(number) => Value::Float(*number),
        Field::Decimal(number) => Value::Number(decimal(number.data(), number.scale())),
        Field::Bytes(bytes) => match bytes.data().try_into() {
            Ok(uuid) if logical() == Some(&LogicalType::Uuid) => Value::Uuid(uuid),
            _ => Value::Bytes(bytes.data().into()),
        },
        &Field::Date(days) => Value::Date(days.into()),
        &Field::TimeMillis(count) => Value::TimeOfDay(i64::from(count) * 1_000_000),
        &Field::TimeMicros(count) => Value::TimeOfDay(count.saturating_mul(1000)),
        &Field::TimestampMillis(count) => stamp(count, MILLISECOND),
        &Field::TimestampMicros(count) => stamp(count, 1000),
        Field::Group(row) => {
            Value::Object(Vec::from_iter(row.get_column_iter().map(|(name, field)| {
                let mut members =
                    inwards(column).filter(|it| it.is_group()).flat_map(Type::get_fields);
                (
                    name.clone(),
                    cell(field, members.find(|it| it.name() == name).map_or(column, |it| it)),
                )
            })))
        }
        Field::MapInternal(map) => {
            Value::Object(Vec::from_iter(map.entries().iter().map(|(key, field)| {
                let key = if let Field::Str(text) = key { text.clone() } else { key.to_string() };
                (key, cell(field, column))
            })))
        }
        Field::ListInternal(list) => {
            Value::List(list.elements().iter().map(|it| cell(it, column)).collect())
        }
    }
}

fn decimal(bytes: &[u8], scale: i32) -> String {
    let (unscaled, scale) = (BigInt::from_signed_bytes_be(bytes), scale.clamp(0, 1000) as usize);
    let digits = format!("{:01$}", unscaled.magnitude(), scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    let sign = if unscaled.sign() == Sign::Minus { "-" } else { "" };
    format!("{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" })
}
