//! What a Parquet file says of its rows and their types.

use std::sync::Arc;

use arrow_ipc::convert::try_schema_from_ipc_buffer;
use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Type;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use crate::input::log::time::zone_named;

/// What the crate's type for a column of plain values may lack.
struct Leaf {
    is_int96: bool,
    zone: Option<Arc<str>>,
}

pub fn read(file: &bytes::Bytes) -> Result<ArrowReaderMetadata, ParquetError> {
    let footer = ArrowReaderMetadata::load(file, ArrowReaderOptions::new())?;
    if !counts_agree(footer.metadata()) {
        return Err(miscounted());
    }
    let (columns, found) = (footer.parquet_schema().columns(), footer.schema().fields());
    let zones = zones_of_arrow(&footer).or_else(|| zones_of_pandas(&footer));
    let mut zones = zones.filter(|it| it.len() == columns.len()).into_iter().flatten();
    let mut leaves = columns.iter().map(|column| Leaf {
        is_int96: column.physical_type() == Type::INT96,
        zone: zones.next().flatten(),
    });
    let fields = Vec::from_iter(found.iter().map(|field| {
        with_leaves(field, &mut |kind| leaves.next().map_or(kind.clone(), |it| it.corrected(kind)))
    }));
    if fields == **found {
        return Ok(footer);
    }
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    ArrowReaderMetadata::try_new(footer.metadata().clone(), options)
}

pub fn miscounted() -> ParquetError {
    ParquetError::General("its footer has another number of rows".into())
}

/// What a writer has left under that key.
pub fn note<'a>(footer: &'a ArrowReaderMetadata, key: &str) -> Option<&'a str> {
    let notes = footer.metadata().file_metadata().key_value_metadata()?;
    notes.iter().find(|it| it.key == key)?.value.as_deref()
}

/// Too few rows would hide records. Too many would take for ever, where no column is read.
fn counts_agree(footer: &ParquetMetaData) -> bool {
    let fits = |group: &RowGroupMetaData| {
        let (rows, columns) = (group.num_rows(), group.columns());
        (rows == 0 || rows > 0 && !columns.is_empty())
            && columns.iter().all(|column| match column.column_descr().max_rep_level() {
                0 => column.num_values() == rows,
                _ => column.num_values() >= rows,
            })
    };
    let rows = footer.row_groups().iter().map(|it| i128::from(it.num_rows()));
    footer.row_groups().iter().all(fits)
        && rows.sum::<i128>() == i128::from(footer.file_metadata().num_rows())
}

impl Leaf {
    fn corrected(self, kind: &DataType) -> DataType {
        match kind {
            // The crate refuses many dictionaries, as when their keys suit only one row group.
            DataType::Dictionary(_, values) => self.corrected(values),
            // In nanoseconds, the year 9999 that often stands for "never" would wrap round to 1816.
            DataType::Timestamp(_, zone) if self.is_int96 => {
                DataType::Timestamp(TimeUnit::Microsecond, self.zone.or(zone.clone()))
            }
            DataType::Timestamp(unit, Some(_)) if self.zone.is_some() => {
                DataType::Timestamp(*unit, self.zone)
            }
            _ => kind.clone(),
        }
    }
}

/// Replaces the type of each plain value in a field, in the order of the file's columns.
fn with_leaves(field: &FieldRef, replace: &mut dyn FnMut(&DataType) -> DataType) -> FieldRef {
    let mut inside = |field| with_leaves(field, replace);
    let kind = match field.data_type() {
        DataType::Struct(members) => DataType::Struct(members.iter().map(inside).collect()),
        DataType::List(member) => DataType::List(inside(member)),
        DataType::LargeList(member) => DataType::LargeList(inside(member)),
        DataType::FixedSizeList(member, size) => DataType::FixedSizeList(inside(member), *size),
        DataType::Map(entry, is_sorted) => DataType::Map(inside(entry), *is_sorted),
        kind => replace(kind),
    };
    Arc::new((**field).clone().with_data_type(kind))
}

/// For each leaf. The crate drops the zone of whole seconds, which Parquet keeps in another unit.
fn zones_of_arrow(footer: &ArrowReaderMetadata) -> Option<Vec<Option<Arc<str>>>> {
    fn zone(kind: &DataType) -> Option<Arc<str>> {
        match kind {
            DataType::Timestamp(_, zone) => zone.clone(),
            DataType::Dictionary(_, values) => zone(values),
            _ => None,
        }
    }
    let bytes = BASE64_STANDARD.decode(note(footer, ARROW_SCHEMA_META_KEY)?).ok()?;
    let (schema, mut zones) = (try_schema_from_ipc_buffer(&bytes).ok()?, Vec::new());
    for field in schema.fields() {
        with_leaves(field, &mut |kind| {
            zones.push(zone(kind));
            kind.clone()
        });
    }
    Some(zones)
}

/// fastparquet leaves only these.
fn zones_of_pandas(footer: &ArrowReaderMetadata) -> Option<Vec<Option<Arc<str>>>> {
    let notes: serde_json::Value = serde_json::from_str(note(footer, "pandas")?).ok()?;
    let zone = |name: String| {
        let column = notes["columns"].as_array()?.iter().find(|it| it["field_name"] == name)?;
        let zone = column["metadata"]["timezone"].as_str()?;
        zone_named(zone).is_ok().then(|| zone.into())
    };
    Some(footer.parquet_schema().columns().iter().map(|it| zone(it.path().string())).collect())
}
