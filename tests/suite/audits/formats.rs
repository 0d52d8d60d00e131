//! Parquet, xlsx and zstd give what the same records do as text.

use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int32Type, Int64Type};
use parquet::file::metadata::KeyValue;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;

use super::workbook::workbook;
use super::{assert_says, cells, findings, monitor, project, run};
use crate::support::{Run, seeds};

/// Lists the values of those arguments in every record.
fn values(block: &str, arguments: &str, file: &[u8]) -> Run {
    let variables =
        Vec::from_iter(('a'..).zip(arguments.split(", ")).map(|(name, _)| format!("?{name}")))
            .join(", ");
    let project = project(
        &format!(
            "log {{ {block} }} prop row({arguments}) = true; monitor m {{ each row({variables}): false; }}"
        ),
        &[],
    );
    project.write("log", file);
    run(&project, "monitor net.spec log --format csv")
}

fn column<T: DataType>(
    group: &mut SerializedRowGroupWriter<&mut Vec<u8>>,
    values: &[T::T],
    defined: &[i16],
    repeated: &[i16],
) {
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, Some(defined), Some(repeated)).unwrap();
    column.close().unwrap();
}

/// Two groups of two rows.
fn parquet() -> Vec<u8> {
    let schema = "message log {
        required int64 time (TIMESTAMP(NANOS, true)); required int64 local (TIMESTAMP(MICROS, false));
        optional binary user (STRING); required int32 day (DATE); required int32 amount (DECIMAL(9, 2));
        required group roles (LIST) { repeated group list { required group element {
            required binary name (STRING); required int64 since (TIMESTAMP(NANOS, true)); } } } }";
    let (mut bytes, schema) = (Vec::new(), Arc::new(parse_message_type(schema).unwrap()));
    let mut file = SerializedFileWriter::new(&mut bytes, schema, Default::default()).unwrap();
    for start in [1_772_442_000, 1_772_445_600] {
        let (mut group, texts) =
            (file.next_row_group().unwrap(), ["ann", "dev", "root"].map(ByteArray::from));
        column::<Int64Type>(
            &mut group,
            &[start * 1_000_000_000 + 5, (start + 1) * 1_000_000_000],
            &[0; 2],
            &[0; 2],
        );
        column::<Int64Type>(&mut group, &[start * 1_000_000; 2], &[0; 2], &[0; 2]);
        column::<ByteArrayType>(&mut group, &texts[..1], &[1, 0], &[0; 2]);
        column::<Int32Type>(&mut group, &[20_514, 0], &[0; 2], &[0; 2]);
        column::<Int32Type>(&mut group, &[12_345, -5], &[0; 2], &[0; 2]);
        column::<ByteArrayType>(&mut group, &texts[1..], &[1, 1, 0], &[0, 1, 0]);
        column::<Int64Type>(&mut group, &[1_000_000_000, 2_000_000_000], &[1, 1, 0], &[0, 1, 0]);
        group.close().unwrap();
    }
    file.close().unwrap();
    bytes
}

#[test]
fn parquet_keeps_its_types() {
    let first_two = |arguments| {
        cells(&values("", arguments, &parquet()), &[6, 1]).split("; 3").next().unwrap().to_owned()
    };
    assert_eq!(first_two("time"), "1 2026-03-02T09:00:00.000000005Z; 2 2026-03-02T09:00:01Z");
    assert_eq!(first_two("user, day, amount"), "1 ann,2026-03-02,123.45; 2 ,1970-01-01,-0.05");
    assert_eq!(
        first_two("roles.name, roles.since"),
        "1 dev,1970-01-01T00:00:01Z; 1 root,1970-01-01T00:00:02Z; 2 ,"
    );
    let local = values(
        "time = parse_time(local, \"%Y-%m-%d %H:%M:%S\", \"Europe/Berlin\");",
        "day",
        &parquet(),
    );
    assert!(cells(&local, &[3]).starts_with("2026-03-02T08:00:00Z"));
}

#[test]
fn parquet_of_pandas_has_its_lists_dates_and_zones() {
    let schema = "message log {
        required binary roles (STRING); required int64 day (TIMESTAMP(MILLIS, false));
        required int64 seen (TIMESTAMP(MILLIS, true)); }";
    let (mut bytes, schema) = (Vec::new(), Arc::new(parse_message_type(schema).unwrap()));
    let mut file = SerializedFileWriter::new(&mut bytes, schema, Default::default()).unwrap();
    let notes = r#"{"columns": [{"field_name": "seen", "metadata": {"timezone": "Asia/Tokyo"}}]}"#;
    file.append_key_value_metadata(KeyValue::new("pandas".into(), notes.to_owned()));
    let mut group = file.next_row_group().unwrap();
    let (roles, days) = (["dev", "dev;root"], [20_514, 20_515]);
    column::<ByteArrayType>(&mut group, &roles.map(ByteArray::from), &[0; 2], &[0; 2]);
    for _ in ["day", "seen"] {
        column::<Int64Type>(&mut group, &days.map(|day| day * 86_400_000), &[0; 2], &[0; 2]);
    }
    group.close().unwrap();
    file.close().unwrap();
    let seen = r#"seen == "2026-03-03T09:00:00+09:00""#;
    for condition in [r#""root" in roles"#, r#"day == "2026-03-03""#, seen] {
        let project =
            project(&format!("prop p = {condition}; monitor m {{ each p: false; }}"), &[]);
        project.write("log", &bytes);
        assert_eq!(cells(&run(&project, "monitor net.spec log --format csv"), &[6]), "2");
    }
}

#[test]
fn dates_that_run_backwards_are_a_doubt_in_a_sheet_too() {
    let spec = "prop use(user), ok(user); monitor m { each use(?u): O ok(?u); }";
    let (project, rows) = (project(spec, &[]), "stamp|event|user\n46084.5@2|ok|1\n46083.5@2|use|1");
    project.write("log", workbook(&[("Log", rows, &[])]));
    let found = run(&project, "monitor net.spec log");
    assert_eq!((found.code, found.stderr.contains("W0515")), (3, true), "{}", found.stderr);
}

#[test]
fn a_sheet_is_read_as_it_is_shown() {
    let rows = "Export of March\n\nid|User|day|at|hour|n||unread\n42@4| ann |46083@1|46083@2|0.375@3|0.30000000000000004||#N/A\n\n\
        id|User|day|at|hour|n||unread\n7||46084@1|46083.374999999@2|0.5@3|2|margin";
    let file = workbook(&[("Empty", "", &[]), ("Log", rows, &[])]);
    let found = values("", "id, user, day, at, hour, n", &file);
    assert_eq!(
        cells(&found, &[6, 1]),
        "4 00042,ann,2026-03-02,2026-03-02 00:00:00,09:00:00,0.3; 7 7,,2026-03-03,2026-03-02 09:00:00,12:00:00,2"
    );
    assert_says(&found, 1, &["skipped 1 title line, 1 repeated header"]);
    let local = values("time = parse_time(at, \"excel\", \"Europe/Berlin\");", "id", &file);
    assert_eq!(cells(&local, &[3]), "2026-03-01T23:00:00Z; 2026-03-02T08:00:00Z");
    let sums = workbook(&[("Log", "id\n0\n=A2+1=1", &[])]);
    assert_eq!(cells(&values("", "id", &sums), &[1]), "0; 1");
    let headless = workbook(&[("Log", "1|x|ann\n2|y|bo", &[])]);
    assert_eq!(cells(&values("columns id, _, user;", "id, user", &headless), &[1]), "1,ann; 2,bo");
}

#[test]
fn a_sheet_that_cannot_be_trusted_is_refused() {
    let two = workbook(&[("March", "id\n1", &[]), ("April", "id\n2", &[])]);
    assert_eq!(findings(&values("sheet \"april\";", "id", &two)), "2 violated");
    assert_says(&values("", "id", &two), 2, &["several sheets: `March`, `April`"]);
    assert_says(&values("sheet \"Apirl\";", "id", &two), 2, &["did you mean `April`"]);
    for (rows, words) in [
        ("id\n1\n#REF!", "#REF!"),
        ("id\n1\n=A2+1", "formula"),
        ("id\n0\n=A2+1=0", "formula"),
        ("id\n1\n1e9@1", "no date"),
        ("id|n\n1|2\n|3|4", "3 cells, but the header has 2"),
    ] {
        assert_says(&values("", "id", &workbook(&[("Log", rows, &[])])), 2, &[words, "log:3"]);
    }
    assert_says(
        &values("", "id", &workbook(&[("Log", "id|id\n1|2", &[])])),
        2,
        &["columns 1 and 2"],
    );
}

#[test]
fn a_workbook_may_hold_a_table_and_holidays() {
    let spec = r#"calendar c { holidays from "hr.xlsx" sheet "Off"; }
        table care(staff, mrn) from "hr.xlsx" sheet "Care" through last;
        prop view(user, mrn), note;
        monitor m in c { each view(?u, ?p): care(?u, ?p) & (F<=1workday note); }"#;
    let log = "time,event,user,mrn\n2026-03-02 18:00,view,ann,8\n2026-03-03 09:00,view,ann,7\n2026-03-04 09:00,note,,\n";
    let project = project(spec, &[("log", log)]);
    let care = "staff|mrn|last\nann|7|46083@1\n|8|46083@1";
    project.write(
        "hr.xlsx",
        workbook(&[("Care", care, &["A2:A3"]), ("Off", "Day|Why\n46084@1|Works outing", &[])]),
    );
    assert_eq!(findings(&monitor(&project, "log")), "ann,7 violated");
}

#[test]
fn every_frame_of_zstd_is_read() {
    let frames =
        ["id\n1\n", "2\n"].map(|text| zstd::encode_all(text.as_bytes(), 1).unwrap()).concat();
    assert_eq!(cells(&values("", "id", &frames), &[1]), "1; 2");
    assert_says(&values("", "id", &frames[..frames.len() - 1]), 2, &["zstd stream is cut short"]);
}

#[test]
fn a_damaged_file_is_refused_or_read_but_never_a_crash() {
    let files = [parquet(), workbook(&[("Log", "user|day\nann|46083@1\nbo|46084@1", &["A2:A3"])])];
    let mut refused = 0;
    for seed in seeds(120) {
        let (mut random, mut file) =
            (fastrand::Rng::with_seed(seed), files[seed as usize % 2].clone());
        let at = random.usize(8..file.len());
        if seed % 10 < 2 {
            file.truncate(at)
        } else {
            file[at] ^= 1 << random.u8(..8)
        }
        let found = values("optional roles.name;", "user, day, roles.name", &file);
        assert!(
            !found.stderr.contains("panicked") && (found.code == 2 || seed % 10 >= 2),
            "{}",
            found.stderr
        );
        refused += usize::from(found.code == 2);
    }
    assert!(refused > 50, "{refused}");
}
