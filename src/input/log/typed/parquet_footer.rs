//! What a Parquet file says of its rows and their types.

use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Type;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use crate::input::log::time::zone_named;

/// Columns by name, each with the zone that it had when it was written.
type Zones = Vec<(String, Arc<str>)>;

pub fn read(file: &bytes::Bytes) -> Result<ArrowReaderMetadata, ParquetError> {
    let footer = ArrowReaderMetadata::load(file, ArrowReaderOptions::new())?;
    if !counts_agree(footer.metadata()) {
        return Err(miscounted());
    }
    let mut leaves = footer.parquet_schema().columns().iter().map(|it| it.physical_type());
    let found = footer.schema().fields();
    let zones = [zones_of_arrow(&footer), zones_of_pandas(&footer)].map(Option::unwrap_or_default);
    let zones = zones.concat();
    let fields = Vec::from_iter(found.iter().map(|field| {
        let field = with_int96_in_microseconds(field, &mut leaves);
        match (field.data_type(), zones.iter().find(|(name, _)| name == field.name())) {
            (DataType::Timestamp(unit, _), Some((_, zone))) => {
                with_type(&field, DataType::Timestamp(*unit, Some(zone.clone())))
            }
            _ => field,
        }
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

/// In nanoseconds, the year 9999 that often stands for "never" would wrap round to 1816.
fn with_int96_in_microseconds(
    field: &FieldRef,
    leaves: &mut dyn Iterator<Item = Type>,
) -> FieldRef {
    let mut inside = |field| with_int96_in_microseconds(field, leaves);
    let kind = match field.data_type() {
        DataType::Struct(members) => DataType::Struct(members.iter().map(inside).collect()),
        DataType::List(member) => DataType::List(inside(member)),
        DataType::LargeList(member) => DataType::LargeList(inside(member)),
        DataType::FixedSizeList(member, size) => DataType::FixedSizeList(inside(member), *size),
        DataType::Map(entry, is_sorted) => DataType::Map(inside(entry), *is_sorted),
        kind => match (kind, leaves.next()) {
            (DataType::Timestamp(_, zone), Some(Type::INT96)) => {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
            }
            _ => kind.clone(),
        },
    };
    with_type(field, kind)
}

/// The crate drops the zone of a column of whole seconds, which Parquet keeps in another unit.
fn zones_of_arrow(footer: &ArrowReaderMetadata) -> Option<Zones> {
    let bytes = BASE64_STANDARD.decode(note(footer, ARROW_SCHEMA_META_KEY)?).ok()?;
    let schema = arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes).ok()?;
    let zone = |field: &FieldRef| match field.data_type() {
        DataType::Timestamp(_, zone) => Some((field.name().clone(), zone.clone()?)),
        _ => None,
    };
    Some(schema.fields().iter().filter_map(zone).collect())
}

/// fastparquet leaves only these.
fn zones_of_pandas(footer: &ArrowReaderMetadata) -> Option<Zones> {
    let notes: serde_json::Value = serde_json::from_str(note(footer, "pandas")?).ok()?;
    let zone = |column: &serde_json::Value| {
        let zone = column["metadata"]["timezone"].as_str().filter(|it| zone_named(it).is_ok())?;
        Some((column["field_name"].as_str()?.into(), zone.into()))
    };
    Some(notes["columns"].as_array()?.iter().filter_map(zone).collect())
}

fn with_type(field: &FieldRef, kind: DataType) -> FieldRef {
    Arc::new((**field).clone().with_data_type(kind))
}
