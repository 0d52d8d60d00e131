"""From what a caller has, to the files that a spec or a call reads."""

from __future__ import annotations

import contextlib
import datetime
import itertools
import math
import numbers
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any, Protocol

from . import _native
from ._diagnostics import bad_option

Path = str | os.PathLike[str]


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> Any: ...


class Written:
    """Rows that still have the log from which they were made."""

    _log: bytes


Rows = ArrowStream | Iterable[Mapping[str, Any]]
# A `str` is a path, unless it has a line break or ends in `;`.
Data = Path | bytes | Rows
Log = Data | Iterable[Data] | Mapping[str, Data]

EPOCH, ZERO = datetime.datetime(1970, 1, 1), datetime.timedelta()
TICKS_A_DAY = {
    f"datetime64[{unit}]": 86_400 * 1000**power
    for power, unit in enumerate(["s", "ms", "us", "ns"])
}
KINDS = "a path, a list of dicts, or a frame of pandas, Polars, pyarrow or DuckDB"


def is_path(data: object) -> bool:
    if isinstance(data, str):
        return "\n" not in data and not data.rstrip().endswith(";")
    return isinstance(data, os.PathLike)


def is_frame(data: object) -> bool:
    return hasattr(data, "__arrow_c_stream__") or _is_of("pandas", data)


def _is_of(library: str, data: object) -> bool:
    return library in sys.modules and isinstance(data, sys.modules[library].DataFrame)


def is_file(data: object) -> bool:
    """Whether it is a path, or a file's content."""
    is_open = hasattr(data, "read") and hasattr(data, "readline") and not is_frame(data)
    return is_open or isinstance(data, str | bytes | os.PathLike | Written)


def source(data: Any, *, keeps_index: bool = False) -> bytes | str | _native.Frame:
    """A file's bytes, its absolute path, or its rows."""
    if not is_file(data):
        return frame(_with_index(data, keeps_index) if _is_of("pandas", data) else data)
    if is_path(data):
        return str(os.path.abspath(data))
    if isinstance(data, Written):
        return data._log
    content = data if isinstance(data, str | bytes) else data.read()
    return content.encode() if isinstance(content, str) else bytes(content)


def frame(data: Any) -> _native.Frame:
    if not is_frame(data):
        return _native.Frame.of_dicts(dicts(data), plain)
    if len(getattr(data, "shape", (0, 0))) == 1:
        raise TypeError(f"expected {KINDS}, not one column")
    is_pandas, is_polars = _is_of("pandas", data), _is_of("polars", data)
    if is_pandas:
        data = data.copy(deep=False)
        for at, kind in enumerate(data.dtypes):
            if kind.name.startswith("period"):
                data.isetitem(at, data.iloc[:, at].astype("string"))
            elif kind.name in TICKS_A_DAY and _has_dates(data.iloc[:, at]):
                days = data.iloc[:, at].astype("category")
                dates = days.cat.categories.to_numpy().astype("datetime64[D]").astype(str)
                data.isetitem(at, days.cat.rename_categories(dates))
    try:
        # Polars would give the addresses of its objects.
        if not (is_polars and sys.modules["polars"].Object in data.dtypes):
            return _native.Frame.of_stream(data.__arrow_c_stream__())
    except Exception:
        # Arrow has no type for a column of mixed objects, and pandas may lack pyarrow.
        if not (is_polars or (is_pandas and data.columns.is_unique)):
            raise
    return frame(data.iter_rows(named=True) if is_polars else data.to_dict("records"))


def _has_dates(times: Any) -> bool:
    """pandas has no type for dates, and keeps them as a column of midnights without a zone."""
    # The first rows settle it for most columns.
    parts = (part.dropna().to_numpy().view("i8") for part in (times.iloc[:100], times))
    return not any((part % TICKS_A_DAY[times.dtype.name]).any() for part in parts)


def columns_of(data: Any) -> dict[Any, list[Any]]:
    """The values of a frame or of a list of dicts, as Python has them."""
    if _is_of("pandas", data):
        if not data.columns.is_unique:
            raise bad_option("two columns of the frame have one name")
        return dict(_with_index(data, False).to_dict("list"))
    if _is_of("polars", data):
        return dict(data.to_dict(as_series=False))
    if not is_frame(data):
        rows = list(dicts(data))
        names = {name: None for row in rows for name in row}
        return {name: [row.get(name) for row in rows] for name in names}
    own, columns = frame(data), {}
    for at, name in enumerate(own.columns()):
        # Only numbers and texts can be ids or chances.
        with contextlib.suppress(ValueError):
            columns[name] = own.column(at)
    return columns


def _with_index(data: Any, keeps_numbers: bool) -> Any:
    """Makes the index of a pandas frame its first columns, as `to_csv` does.

    An index of whole numbers without a name matters only to a table of people, as their ids.
    """
    names = [name for name in data.index.names if name is not None]
    is_plain = not names and data.index.nlevels == 1
    if is_plain and (keeps_numbers or data.index.dtype.kind not in "iu") and "" not in data.columns:
        return data.rename_axis("").reset_index()
    new = [name for name in names if name not in data.columns]
    return (data.reset_index(new) if new else data).reset_index(drop=True)


def dicts(rows: Any) -> Iterator[dict[Any, Any]]:
    """Copies, since a generator may give one dict again and again."""
    if isinstance(rows, Mapping) or not isinstance(rows, Iterable):
        raise TypeError(f"expected {KINDS}, not {type(rows).__name__}")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise TypeError(f"expected {KINDS}, but row {number} is of type {type(row).__name__}")
        yield dict(row)


def peeked(items: Iterable[Any]) -> tuple[Any, Iterator[Any]]:
    """The first or `None`, and all of them."""
    rest = iter(items)
    first = list(itertools.islice(rest, 1))
    return first[0] if first else None, itertools.chain(first, rest)


def plain(value: Any) -> Any:
    """Any other object as a time, or as one of the types of JSON."""
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, datetime.datetime):
        offset = value.utcoffset()
        since = datetime.datetime.combine(value.date(), value.time()) - EPOCH - (offset or ZERO)
        nanoseconds = 1000 * since.microseconds + getattr(value, "nanosecond", 0)
        ahead = None if offset is None else int(offset.total_seconds())
        return _native.Time(since.days * 86_400 + since.seconds, nanoseconds, ahead)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        return _of_numpy(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, Decimal):
        return None if value.is_nan() else f"{value:f}"
    return str(value)


def _of_numpy(value: Any) -> Any:
    if value.shape:
        return list(value)
    if value.dtype.kind in "Mm":
        return value.astype(f"{value.dtype.kind}8[us]").item()
    if value.dtype.kind == "f" and value.dtype.itemsize < 8:
        # By way of its own shortest spelling, so that 0.1 stays 0.1, or one that shows lost digits.
        return f"{value:.7E}" if abs(float(value)) > 2**24 else float(str(value))
    return value.item()


def is_missing(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or (not isinstance(value, int | str) and plain(value) is None)


class Files:
    """The machine's files as they are seen from one folder, with some others in front of them."""

    def __init__(self, folder: str | None = None, native: _native.Files | None = None) -> None:
        self._folder = folder or os.getcwd()
        self.native = native or _native.Files(self._folder)

    def copy(self) -> Files:
        return Files(self._folder, self.native)

    def put(self, name: str, data: Any, *, keeps_index: bool = False) -> str:
        own = data if isinstance(data, _native.Graph) else source(data, keeps_index=keeps_index)
        self.native = self.native.plus(name, own)
        return name

    def path(self, path: Path) -> str:
        """As the caller spelt it, unless the working folder has changed."""
        is_clear = os.getcwd() == self._folder or path == "-"
        return os.fspath(path) if is_clear else os.path.abspath(path)

    def add(self, role: str, data: Any) -> str:
        """The path under which a call finds it."""
        return self.path(data) if is_path(data) else self.put(f"<{role}>", data)

    def add_log(self, log: Any) -> list[str]:
        if log is None:
            return []
        if isinstance(log, Mapping) and log:
            return [self.put(name, data) for name, data in log.items()]
        if is_file(log) or is_frame(log) or not isinstance(log, Iterable):
            return [self.add("log", log)]
        first, parts = peeked(log)
        if first is None or isinstance(first, Mapping):
            return [self.add("log", parts)]
        return [self.add(f"log {number}", part) for number, part in enumerate(parts, 1)]
