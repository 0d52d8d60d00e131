//! Arrow's record batches as a frame.

use std::ops::Range;
use std::panic::AssertUnwindSafe;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, Float16Type, Float32Type,
    Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, IntervalMonthDayNano,
    IntervalMonthDayNanoType, UInt8Type, UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{
    Array, RecordBatch, RecordBatchReader, downcast_dictionary_array, downcast_temporal_array,
};
use arrow_schema::{ArrowError, DataType, Field, IntervalUnit, SchemaRef, TimeUnit};
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

use super::arrow_texts;
use super::spelling::spelt;
use crate::base::data::{Frame, Value};

/// A [`Frame`] of Arrow's record batches.
#[derive(Debug)]
pub struct Batches {
    schema: SchemaRef,
    /// Each with the number of the row after its last. A batch is never changed.
    all: AssertUnwindSafe<Vec<(RecordBatch, usize)>>,
}

impl Batches {
    /// Keeps all the batches of a reader, without a copy.
    pub fn read_all(mut reader: impl RecordBatchReader) -> Result<Batches, ArrowError> {
        let mut all = Batches::new(reader.schema());
        reader.try_for_each(|batch| batch.map(|batch| all.push(batch)))?;
        Ok(all)
    }

    pub(super) fn new(schema: SchemaRef) -> Batches {
        Batches { schema, all: AssertUnwindSafe(Vec::new()) }
    }

    pub(super) fn push(&mut self, batch: RecordBatch) {
        let end = self.rows() + batch.num_rows();
        self.all.push((batch, end));
    }

    /// Frees rows that will not be read again. The others keep their numbers.
    pub(super) fn forget_before(&mut self, row: usize) {
        let count = self.rows();
        self.all.retain(|&(_, end)| end > row || end == count);
    }

    /// The arrays that hold these rows of a column, each with the rows' positions in it.
    fn pieces(
        &self,
        column: usize,
        rows: Range<usize>,
    ) -> impl Iterator<Item = (&dyn Array, Range<usize>)> {
        let first = self.all.partition_point(|(_, end)| *end <= rows.start);
        self.all[first..].iter().map_while(move |(batch, end)| {
            let start = end - batch.num_rows();
            let own = || rows.start.max(start) - start..rows.end.min(*end) - start;
            (start < rows.end).then(|| (&**batch.column(column), own()))
        })
    }
}

impl Frame for Batches {
    fn columns(&self) -> Vec<String> {
        self.schema.fields().iter().map(|field| field.name().clone()).collect()
    }

    fn rows(&self) -> usize {
        self.all.last().map_or(0, |(_, end)| *end)
    }

    fn read(&self, column: usize, rows: Range<usize>) -> Result<Vec<Value<'_>>, String> {
        let mut all = Vec::with_capacity(rows.len());
        for (array, own) in self.pieces(column, rows) {
            values(array, self.schema.field(column))?.append(own, &mut all);
        }
        Ok(all)
    }

    fn read_texts(
        &self,
        column: usize,
        rows: Range<usize>,
        text: &mut Vec<u8>,
        places: &mut Vec<Range<usize>>,
    ) -> bool {
        self.schema.field(column).extension_type_name().is_none()
            && self
                .pieces(column, rows)
                .all(|(array, own)| arrow_texts::copy(array, own, text, places))
    }
}

/// From positions in an array to its values.
trait Values<'a> {
    fn at(&self, position: usize) -> Value<'a>;

    /// One dynamic call serves all the positions.
    fn append(&self, positions: Range<usize>, all: &mut Vec<Value<'a>>) {
        all.extend(positions.map(|position| self.at(position)));
    }
}

impl<'a, F: Fn(usize) -> Value<'a>> Values<'a> for F {
    #[inline]
    fn at(&self, position: usize) -> Value<'a> {
        self(position)
    }
}

fn values<'a>(array: &'a dyn Array, field: &'a Field) -> Result<Box<dyn Values<'a> + 'a>, String> {
    let nulls = array.nulls();
    macro_rules! each {
        ($typed:expr, |$own:ident, $at:ident| $value:expr) => {{
            let $own = $typed;
            Box::new(move |$at: usize| match nulls.is_some_and(|it| it.is_null($at)) {
                true => Value::Missing,
                false => $value,
            }) as Box<dyn Values>
        }};
    }
    macro_rules! integers {
        ($kind:ty) => {
            each!(array.as_primitive::<$kind>(), |it, at| Value::Integer(it.value(at).into()))
        };
    }
    macro_rules! decimals {
        ($kind:ty) => {
            each!(array.as_primitive::<$kind>(), |it, at| Value::Number(it.value_as_string(at)))
        };
    }
    macro_rules! lists {
        ($typed:expr, $field:expr, |$own:ident, $at:ident| $members:expr) => {{
            let member = values($typed.values(), $field)?;
            each!($typed, |$own, $at| Value::List(
                $members.map(|it| member.at(it as usize)).collect()
            ))
        }};
    }
    // Such a type keeps its values in a code of its own, as a period of pandas does.
    if let Some(name) = field
        .extension_type_name()
        .filter(|it| !["arrow.uuid", "arrow.json", "arrow.bool8"].contains(it))
    {
        return Err(unsupported(name));
    }
    Ok(match array.data_type() {
        DataType::Null => Box::new(|_: usize| Value::Missing),
        DataType::Boolean => each!(array.as_boolean(), |it, at| Value::Truth(it.value(at))),
        DataType::Int8 => integers!(Int8Type),
        DataType::Int16 => integers!(Int16Type),
        DataType::Int32 => integers!(Int32Type),
        DataType::Int64 => integers!(Int64Type),
        DataType::UInt8 => integers!(UInt8Type),
        DataType::UInt16 => integers!(UInt16Type),
        DataType::UInt32 => integers!(UInt32Type),
        DataType::UInt64 => each!(array.as_primitive::<UInt64Type>(), |it, at| {
            let number = it.value(at);
            number.try_into().map_or_else(|_| Value::Number(number.to_string()), Value::Integer)
        }),
        DataType::Float16 => {
            each!(array.as_primitive::<Float16Type>(), |it, at| it.value(at).to_f32().into())
        }
        DataType::Float32 => {
            each!(array.as_primitive::<Float32Type>(), |it, at| it.value(at).into())
        }
        DataType::Float64 => {
            each!(array.as_primitive::<Float64Type>(), |it, at| Value::Float(it.value(at)))
        }
        DataType::Decimal32(..) => decimals!(Decimal32Type),
        DataType::Decimal64(..) => decimals!(Decimal64Type),
        DataType::Decimal128(..) => decimals!(Decimal128Type),
        DataType::Decimal256(..) => decimals!(Decimal256Type),
        DataType::Utf8 => each!(array.as_string::<i32>(), |it, at| text(it.value(at))),
        DataType::LargeUtf8 => each!(array.as_string::<i64>(), |it, at| text(it.value(at))),
        DataType::Utf8View => each!(array.as_string_view(), |it, at| text(it.value(at))),
        DataType::Binary => each!(array.as_binary::<i32>(), |it, at| bytes(it.value(at), false)),
        DataType::LargeBinary => {
            each!(array.as_binary::<i64>(), |it, at| bytes(it.value(at), false))
        }
        DataType::BinaryView => each!(array.as_binary_view(), |it, at| bytes(it.value(at), false)),
        DataType::FixedSizeBinary(_) => {
            let is_uuid = field.extension_type_name() == Some("arrow.uuid");
            each!(array.as_fixed_size_binary(), |it, at| bytes(it.value(at), is_uuid))
        }
        DataType::List(inner) => lists!(array.as_list::<i32>(), inner, |it, at| {
            it.value_offsets()[at]..it.value_offsets()[at + 1]
        }),
        DataType::LargeList(inner) => lists!(array.as_list::<i64>(), inner, |it, at| {
            it.value_offsets()[at]..it.value_offsets()[at + 1]
        }),
        &DataType::FixedSizeList(ref inner, size) => {
            lists!(array.as_fixed_size_list(), inner, |_it, at| {
                at as i64 * i64::from(size)..(at as i64 + 1) * i64::from(size)
            })
        }
        DataType::Struct(fields) => {
            let members = array.as_struct().columns().iter().zip(fields);
            let members = members.map(|(own, field)| Ok((field.name(), values(own, field)?)));
            each!(members.collect::<Result<Vec<_>, String>>()?, |all, at| {
                Value::Object(
                    all.iter().map(|(name, value)| (name.to_string(), value.at(at))).collect(),
                )
            })
        }
        DataType::Map(..) => {
            let (map, fields) = (array.as_map(), array.as_map().entries().fields());
            let (key, value) = (values(map.keys(), &fields[0])?, values(map.values(), &fields[1])?);
            each!(map.value_offsets(), |offsets, at| {
                let entries = offsets[at] as usize..offsets[at + 1] as usize;
                Value::Object(entries.map(|it| (spelt(&key.at(it)).1, value.at(it))).collect())
            })
        }
        DataType::Dictionary(..) => downcast_dictionary_array! {
            array => {
                let value = values(array.values(), field)?;
                each!(array, |it, at| it.key(at).map_or(Value::Missing, |key| value.at(key)))
            },
            other => return Err(unsupported(other)),
        },
        DataType::Duration(unit) => {
            let (data, unit) = (array.to_data(), nanoseconds(unit) as f64);
            each!(data, |it, at| Value::Float(it.buffer::<i64>(0)[at] as f64 * unit / 1e9))
        }
        DataType::Interval(IntervalUnit::MonthDayNano) => {
            each!(array.as_primitive::<IntervalMonthDayNanoType>(), |it, at| interval(it.value(at)))
        }
        kind => {
            let zone = match kind {
                DataType::Timestamp(_, Some(name)) => zone(name)?,
                _ => None,
            };
            downcast_temporal_array! {
                array => each!(array, |it, at| time(kind, i128::from(it.value(at)), &zone)),
                other => return Err(unsupported(other)),
            }
        }
    })
}

fn unsupported(kind: impl std::fmt::Display) -> String {
    format!("socc does not read the type {kind}, so convert it to text, numbers or times")
}

#[inline]
fn text(text: &str) -> Value<'_> {
    Value::Text(text.into())
}

fn bytes(bytes: &[u8], is_uuid: bool) -> Value<'_> {
    bytes.try_into().ok().filter(|_| is_uuid).map_or(Value::Bytes(bytes.into()), Value::Uuid)
}

fn nanoseconds(unit: &TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}

/// Months have no length in seconds, so an interval that has any is no number.
fn interval(
    IntervalMonthDayNano { months, days, nanoseconds }: IntervalMonthDayNano,
) -> Value<'static> {
    let seconds = f64::from(days) * 86_400.0 + nanoseconds as f64 / 1e9;
    match months {
        0 => Value::Float(seconds),
        _ => Value::Text(format!("P{months}MT{seconds}S").into()),
    }
}

/// `None` for UTC, which most columns have and which needs no search.
fn zone(name: &str) -> Result<Option<TimeZone>, String> {
    let known = || DateTimeParser::new().parse_time_zone(name).ok().filter(|it| !it.is_unknown());
    match name {
        "UTC" | "Z" => Ok(None),
        _ => known().map(Some).ok_or_else(|| format!("socc does not know its time zone, `{name}`")),
    }
}

#[inline]
fn instant(time: i128, zone: &Option<TimeZone>) -> Value<'static> {
    let offset = |zone: &TimeZone| Some(zone.to_offset(Timestamp::from_nanosecond(time).ok()?));
    Value::Instant(time, zone.as_ref().and_then(offset).map_or(0, |it| it.seconds()))
}

#[inline]
fn time(kind: &DataType, count: i128, zone: &Option<TimeZone>) -> Value<'static> {
    const MILLISECONDS_A_DAY: i128 = 86_400_000;
    match kind {
        DataType::Timestamp(unit, Some(_)) => instant(count * nanoseconds(unit), zone),
        DataType::Timestamp(unit, None) => Value::LocalTime(count * nanoseconds(unit)),
        DataType::Time32(unit) | DataType::Time64(unit) => {
            Value::TimeOfDay((count * nanoseconds(unit)) as i64)
        }
        DataType::Date64 => Value::Date(count.div_euclid(MILLISECONDS_A_DAY) as i64),
        _ => Value::Date(count as i64),
    }
}
