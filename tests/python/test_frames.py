"""A frame gives the findings of the same records in a file."""

import csv
import datetime
import decimal
import io
import json
import random
import sys
import uuid
import warnings
import zoneinfo
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import socc

GDPR, LOG = "fixtures/gdpr.spec", "fixtures/logs/gdpr.csv"
UTC = datetime.timezone.utc
TOKYO = zoneinfo.ZoneInfo("Asia/Tokyo")
NOON = datetime.datetime(2026, 3, 2, 12)
ERASURE = "prop request(user), erase(user); monitor m { each request(?u): F<=1d erase(?u); }"
REQUESTS = [
    {"time": "2026-03-01", "event": "request", "user": "ann"},
    {"time": "2026-03-05", "event": "erase", "user": "ann"},
    {"time": "2026-03-06", "event": "request", "user": "bo"},
    {"time": "2026-03-09", "event": "erase", "user": "bo"},
]


def findings(audit):
    tables = [audit.violations, audit.pending]
    rows = [[row | {"file": None, "line": None} for row in table] for table in tables]
    return audit.status, rows, list(audit.coverage)


def in_pieces(path):
    table = pa.table(pl.read_csv(path))
    return pa.concat_tables([table[:0], table[:5], table[5:5], table[5:]])


READERS = {
    "pandas": pd.read_csv,
    "pandas, times as the index": lambda path: pd.read_csv(path, parse_dates=True, index_col=0),
    "pandas, categories": lambda path: pd.read_csv(path, dtype="category"),
    "polars": lambda path: pl.read_csv(path, try_parse_dates=True),
    "pyarrow": in_pieces,
    "duckdb": duckdb.read_csv,
    "dicts": lambda path: list(csv.DictReader(io.StringIO(Path(path).read_text()))),
    "a generator": lambda path: pl.read_csv(path).iter_rows(named=True),
    "bytes": lambda path: Path(path).read_bytes(),
    "an open file": lambda path: io.StringIO(Path(path).read_text()),
    "chunks": lambda path: pd.read_csv(path, chunksize=10),
    "two frames": lambda path: [pd.read_csv(path)[10:], pl.read_csv(path)[:10]],
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("name", ["gdpr", "crm"])
def test_each_kind_of_frame(name, reader):
    spec, log = socc.load(f"fixtures/{name}.spec"), f"fixtures/logs/{name}.csv"
    ours, theirs = (spec.monitor(it, until="end") for it in (READERS[reader](log), log))
    assert findings(ours) == findings(theirs)


def test_a_long_shuffled_frame():
    draw, spec = random.Random(1), socc.Spec(ERASURE)
    events = ["request", "erase", "erase"]
    rows = [
        {"time": 1_772_442_000 + 600 * at, "event": draw.choice(events), "user": draw.randrange(50)}
        for at in range(3000)
    ]
    draw.shuffle(rows)
    Path("log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    ours, theirs = (spec.monitor(it, until="end") for it in (pl.DataFrame(rows), "log.jsonl"))
    assert findings(ours) == findings(theirs)
    assert ours.violations["line"] == theirs.violations["line"]
    assert {rows[line - 1]["event"] for line in ours.violations["line"]} == {"request"}


def seen(log, path="x"):
    """The value that a rule reads in each row."""
    rule = "prop row(v) = true; monitor m { each row(?v): false; }"
    return socc.Spec(f"log {{ order read; v = {path}; }} {rule}").monitor(log).violations["v"]


VALUES = [
    (7, pa.int8(), "7"),
    (2**64 - 1, pa.uint64(), "18446744073709551615"),
    (7.0, pa.float64(), "7"),
    (np.float32(0.1), pa.float32(), "0.1"),
    (decimal.Decimal("-1.50"), pa.decimal128(5, 2), "-1.5"),
    (True, pa.bool_(), "true"),
    ("é", pa.large_string(), "é"),
    ("a longer text than fits a view", pa.string_view(), "a longer text than fits a view"),
    (b"\xff\x00", pa.binary(), "ff00"),
    (uuid.UUID(int=1), pa.uuid(), "00000000-0000-0000-0000-000000000001"),
    (NOON.date(), pa.date32(), "2026-03-02"),
    (NOON.date(), pa.date64(), "2026-03-02"),
    (NOON, pa.timestamp("ns"), "2026-03-02 12:00:00"),
    (NOON.replace(hour=0), pa.timestamp("ms"), "2026-03-02 00:00:00"),
    (NOON.replace(tzinfo=UTC), pa.timestamp("us", "UTC"), "2026-03-02T12:00:00Z"),
    (NOON.replace(tzinfo=TOKYO), pa.timestamp("s", "Asia/Tokyo"), "2026-03-02T12:00:00+09:00"),
    (NOON.replace(tzinfo=TOKYO), pa.timestamp("ns", "+09:00"), "2026-03-02T12:00:00+09:00"),
    (NOON.time(), pa.time32("ms"), "12:00:00"),
    (datetime.timedelta(milliseconds=1500), pa.duration("us"), "1.5"),
]


@pytest.mark.parametrize(("value", "kind", "spelling"), VALUES)
def test_each_type(value, kind, spelling):
    array = pa.array([None, value, None], kind)[1:]
    assert seen(pa.table({"x": array})) == seen([{"x": value}, {"x": None}]) == [spelling, ""]
    pq.write_table(pa.table({"x": array}), "log.parquet")
    assert seen("log.parquet") == [spelling, ""]


def test_old_timestamps_of_parquet_reach_the_year_9999():
    never = datetime.datetime(9999, 12, 31, 1)
    table = pa.table({"x": [never], "y": [{"n": 1, "ends": [never]}]})
    pq.write_table(table, "log.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert seen("log.parquet") == seen("log.parquet", "y.ends") == ["9999-12-31 01:00:00"]


def test_parquet_has_the_zones_that_arrow_wrote():
    zoned = pa.array([NOON.replace(tzinfo=TOKYO)], pa.timestamp("s", "Asia/Tokyo"))
    table = pa.table(pd.DataFrame({"x": zoned.to_pandas()}))
    table = table.set_column(0, "x", pc.local_timestamp(zoned))
    table = table.append_column("y", pa.StructArray.from_arrays([[1], zoned], ["n", "at"]))
    pq.write_table(table.append_column("z", zoned.dictionary_encode()), "log.parquet")
    assert seen("log.parquet") == ["2026-03-02 12:00:00"]
    assert seen("log.parquet", "y.at") == seen("log.parquet", "z") == ["2026-03-02T12:00:00+09:00"]


def test_categories_in_parquet():
    names = [f"u{it}" for it in range(200)]
    parts = [pa.table(pd.DataFrame({"x": pd.Categorical(it)})) for it in (names[:100], names[100:])]
    pq.write_table(pa.concat_tables(parts), "log.parquet", row_group_size=100)
    assert seen("log.parquet") == names
    assert seen(pd.DataFrame({"x": pd.Categorical([True])}).to_parquet()) == ["true"]


def test_a_long_parquet_file_in_uneven_groups():
    draw = random.Random(3)
    days = [
        None if draw.random() < 0.1 else NOON.date() + datetime.timedelta(it) for it in range(999)
    ]
    frame = pd.DataFrame({"x": pd.to_datetime(days), "y": [f"u{it}" for it in range(999)]})
    frame.to_parquet("log.parquet", row_group_size=333 + 7)
    assert seen("log.parquet") == seen(frame) == [str(it or "") for it in days]
    assert seen("log.parquet", "y") == list(frame["y"])


def test_a_last_day_in_its_own_zone_counts_whole():
    text = """table ban(user) from "t" through last; prop view(user);
    monitor m { each view(?u): !ban(?u); }"""
    bans = pd.DataFrame({"user": ["ann"], "last": pd.to_datetime(["2026-03-02"])})
    bans["last"] = bans["last"].dt.tz_localize("America/New_York")
    views = [{"time": "2026-03-02T23:00:00-05:00", "event": "view", "user": "ann"}]
    for table in (bans, pl.from_pandas(bans), bans.to_dict("records"), bans.to_parquet()):
        assert socc.Spec(text, files={"t": table}).monitor(views).exit_code == 1


def test_texts_with_both_decimal_marks_are_a_doubt():
    spec = socc.Spec("prop big = x > 100; monitor m { observe G !big; }")
    frame = pd.DataFrame({"x": ["1.500", "2,5"]})
    for log in (frame, frame.to_dict("records"), frame.to_parquet(), frame.to_csv()):
        assert [doubt.code for doubt in spec.monitor(log).doubts] == ["W0506"]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
def test_texts_of_every_length_in_pieces(kind):
    draw = random.Random(2)
    texts = [
        draw.choice([None, "é" * draw.randrange(9), "a" * draw.randrange(20)]) for _ in range(300)
    ]
    array = pa.array(texts, kind)
    column = pa.chunked_array([array[3:70], array[70:70], array[70:]])
    assert seen(pa.table({"x": column})) == [text or "" for text in texts[3:]]


def test_a_null_may_have_bytes():
    _, offsets, text = pa.array(["a", "b"]).buffers()
    array = pa.Array.from_buffers(pa.string(), 2, [pa.py_buffer(b"\1"), offsets, text])
    assert seen(pa.table({"x": array})) == ["a", ""]


def test_nested_values():
    rows = [{"x": {"roles": [{"name": 'a"b'}, {"name": "c"}]}}, {"x": {"roles": [{"name": "d"}]}}]
    for log in (rows, pd.DataFrame(rows), pl.DataFrame(rows), pa.Table.from_pylist(rows * 2)[2:]):
        assert seen(log, "x.roles.name") == ['a"b', "c", "d"]
    pairs = pa.array([[("k", 0)], [("k", 1)]], pa.map_(pa.string(), pa.int8()))
    assert seen(pa.table({"x": pairs[1:]}), "x.k") == ["1"]
    assert seen(duckdb.sql("select map {date '2026-01-02': 7} as x"), 'x["2026-01-02"]') == ["7"]
    assert seen(pa.table({"x": pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2))[1:]})) == [
        "3",
        "4",
    ]


def test_pandas_with_mixed_objects_or_without_pyarrow(monkeypatch):
    mixed = pd.DataFrame({"x": [1, "a", pd.NA, pd.NaT, np.nan, pd.Timestamp(NOON)]})
    assert seen(mixed) == ["1", "a", "", "", "", "2026-03-02 12:00:00"]
    frame = pd.DataFrame({"x": [1, 2]}, columns=pd.Index(["x"], dtype=object))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert seen(frame) == ["1", "2"]


def test_objects_are_read_by_their_values():
    ids = [uuid.UUID(int=1), uuid.UUID(int=1)]
    assert seen(pl.DataFrame({"x": ids})) == [str(it) for it in ids]
    assert seen([{"x": decimal.Decimal(100).normalize()}]) == ["100"]
    half = pd.DataFrame({"x": [pd.Timestamp("2026-03-02 13:00:00.5", tz="Europe/Paris")]})
    assert seen(half) == seen(half.to_dict("records")) == ["2026-03-02T13:00:00.5+01:00"]
    record = {}
    assert seen(record.update(x=it) or record for it in "ab") == ["a", "b"]


def test_periods_are_no_seconds():
    frame = pd.DataFrame(REQUESTS[:2])
    frame["time"] = pd.to_datetime(frame["time"]).dt.to_period("D")
    spec = socc.Spec(ERASURE)
    assert not spec.monitor(frame)
    assert not spec.monitor(frame.set_index("time"))
    frame.to_parquet("log.parquet")
    for log in ("log.parquet", pa.table(frame)):
        with pytest.raises(socc.Error, match="period"):
            spec.monitor(log)


def test_midnights_of_pandas_match_dates():
    text = 'table leave(day) from "t"; prop login(day); monitor m { each login(?d): !leave(?d); }'
    spec = socc.Spec(text, files={"t": "day\n2026-03-02\n"})
    frame = pd.DataFrame({"event": ["login"], "day": pd.to_datetime(["2026-03-02"])})
    assert not spec.monitor(frame)
    assert not spec.monitor(frame.to_parquet())
    # These have a type for dates, and did not use it.
    for log in (frame.to_dict("records"), pl.from_pandas(frame)):
        assert [doubt.code for doubt in spec.monitor(log).doubts] == ["W0510"]
    assert seen(pd.DataFrame({"x": [1], "y": [pd.Timestamp.min]})) == ["1"]
    times = pd.DataFrame({"x": [NOON.replace(hour=0)] * 300 + [NOON]})
    assert seen(times)[0] == seen(times.to_parquet())[0] == "2026-03-02 00:00:00"


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ('"admin" in roles', [2, 3]),
        ('roles within {"dev", "admin"}', [1, 2, 3]),
        ('day == "2026-01-05"', [1]),
        ("missing(roles)", [4]),
    ],
)
def test_a_frame_reads_as_the_files_that_pandas_saves(condition, rows):
    days = pd.to_datetime(["2026-01-05", "2026-01-06", None, "2026-01-07"])
    frame = pd.DataFrame({"roles": ["dev", "dev;admin", "['admin']", "null"], "day": days})
    frame.to_csv("log.csv", index=False)
    frame.to_parquet("log.parquet")
    spec = socc.Spec(f"prop found = {condition}; monitor m {{ each found: false; }}")
    for log in (frame, "log.parquet", "log.csv"):
        assert spec.monitor(log).violations["step"] == rows


def test_numbers_that_a_float_cannot_hold_are_no_pass():
    bound = socc.Spec("prop big = amount > 100; monitor m { observe G !big; }")
    with pytest.raises(socc.Error, match="`inf`"):
        bound.monitor(pd.DataFrame({"amount": [5, np.inf]}))
    spec = socc.Spec("prop ban(user), login(user); monitor m { each login(?u): !O ban(?u); }")
    logins = pd.DataFrame({"time": 2, "event": "login", "user": np.float32([123456789])})
    assert spec.monitor([[{"time": 1, "event": "ban", "user": 123456789}], logins]).exit_code == 3


def test_a_file_under_a_wrong_name_is_an_error():
    text = """table hold(user) from "hold.csv"; prop erase(user);
    monitor m { each erase(?u): !hold(?u); }"""
    with pytest.raises(socc.Error, match=r"no file 'hold'; it names 'hold\.csv'"):
        socc.Spec(text, files={"hold": [{"user": 7}]}, name="rules/holds.spec")


def test_a_failed_query_keeps_its_message():
    with pytest.raises(Exception, match="Conversion Error"):
        seen(duckdb.sql("select 'a'::int as x"))


def test_a_column_may_have_any_name():
    frame = pd.DataFrame({"source": [0], "target": [1], "read": 1, "is_directed": 1, "_log": 1})
    assert seen(frame, "read") == ["1"]
    assert socc.cascade(frame, edges="flow", p=0.5, poster=0).check("reach").value == 0.5


def test_a_type_that_is_not_read_matters_only_to_a_rule_that_reads_it():
    duckdb.sql("select 1 as x, interval 1 month as y").write_parquet("log.parquet")
    for log in (duckdb.sql("select 1 as x, union_value(n := 1) as y"), "log.parquet"):
        assert seen(log) == ["1"]
        with pytest.raises(socc.Error, match="cannot read the column `y`"):
            seen(log, "y")


def test_an_interval_is_its_seconds_unless_it_has_months():
    spec = socc.Spec("prop short = rest < 26h; monitor m { each short: false; }")
    rests = "select unnest([interval '1 day 1 hour', interval '1 day 3 hours']) as rest"
    assert spec.monitor(duckdb.sql(rests)).violations["step"] == [1]
    with pytest.raises(socc.Error, match="P1M"):
        spec.monitor(duckdb.sql("select interval 1 month as rest"))


@pytest.mark.parametrize("cell", ["name;ssn", "['name', 'ssn']"])
def test_a_list_that_came_through_csv_is_still_a_list(cell):
    spec = socc.Spec('prop bad = "ssn" in fields; monitor m { observe G !bad; }')
    assert not spec.monitor(pd.DataFrame({"fields": ["name", cell]}))


def test_a_frame_in_doubt_is_no_pass():
    spec = socc.Spec("prop use(user), ok(user); monitor m { each use(?u): O ok(?u); }")
    backwards = pd.DataFrame(
        {"stamp": [NOON, NOON - datetime.timedelta(1)], "event": ["ok", "use"], "user": [1, 1]}
    )
    backwards.to_parquet("log.parquet")
    for log in (backwards, "log.parquet", backwards[:0], [], {}):
        audit = spec.monitor(log)
        assert (audit.ok, audit.exit_code) == (False, 3)
        with pytest.raises(socc.Undecided, match=audit.doubts[0].code):
            bool(audit)
    with pytest.raises(socc.Error, match="E05"):
        spec.monitor(pd.DataFrame({"other": [1]}))


@pytest.mark.parametrize(
    "log", [7, {"time": [1, 2]}, [{"a": 1}, 2], pl.LazyFrame({"a": [1]}), pd.Series([1])]
)
def test_other_objects_are_refused(log):
    with pytest.raises(TypeError, match="a list of dicts"):
        socc.Spec(ERASURE).monitor(log)


def test_tables_waivers_and_named_logs():
    text = """log app for "app*" { } log hr for "hr*" { user = staff; }
    table care(user, mrn) from "care.csv";
    prop view(user, mrn), leave(user);
    monitor m { each view(?u, ?p): care(?u, ?p) & !O leave(?u); }"""
    spec = socc.Spec(text, files={"care.csv": pl.DataFrame({"user": ["ann", "bo"], "mrn": [7, 8]})})
    views = [(1, "ann", 7), (3, "bo", 8), (4, "ann", 8)]
    logs = {
        "app": pd.DataFrame(views, columns=["time", "user", "mrn"]).assign(event="view"),
        "hr": [{"time": 2, "event": "leave", "staff": "bo"}],
    }
    assert spec.monitor(logs).violations["key"] == ["bo,8", "ann,8"]
    care = [{"user": user, "mrn": mrn} for _, user, mrn in views]
    waivers = [{"monitor": "m", "key": "bo,8", "until": datetime.date(2999, 1, 1), "reason": "#1"}]
    audit = spec.monitor(logs, tables={"care": care}, waivers=waivers)
    assert (audit.ok, len(audit.violations), audit.waived["reason"]) == (True, 0, ["#1"])
    assert spec.report(log=logs).exit_code == 1


def test_a_state_goes_on_with_a_frame_that_has_grown():
    spec, options = socc.Spec(ERASURE), {"state": "state", "until": "end"}
    assert spec.monitor(REQUESTS[:2], **options).violations["key"] == ["ann"]
    grown = [*REQUESTS[:3], REQUESTS[3] | {"note": "a key that is new"}]
    audit = spec.monitor(grown, **options)
    assert (audit.violations["key"], audit.doubts) == (["bo"], [])


def test_a_state_goes_on_when_dates_gain_a_time_of_day():
    spec, options = socc.Spec(ERASURE), {"state": "state", "until": "end"}
    frame = pd.DataFrame(REQUESTS)
    frame["time"] = pd.to_datetime(frame["time"]) + pd.to_timedelta([0, 0, 0, 1], "h")
    assert spec.monitor(frame[:2], **options).violations["key"] == ["ann"]
    assert spec.monitor(frame, **options).violations["key"] == ["bo"]


def test_a_call_that_raises_leaves_the_state_as_it_was():
    spec = socc.Spec(ERASURE)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(socc.Lint, match="W0513"):
            spec.monitor(REQUESTS[:3], state="state")
    assert spec.monitor(REQUESTS[:3], state="state").violations["key"] == ["ann"]
