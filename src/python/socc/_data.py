"""From what a caller has, to the files that a spec or a call reads."""

from __future__ import annotations

import contextlib
import datetime
import math
import numbers
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any, Protocol

from . import _native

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

KINDS = "a path, a list of dicts, or a frame of pandas, Polars, pyarrow or DuckDB"


def is_path(data: object) -> bool:
    if isinstance(data, str):
        return "\n" not in data and not data.rstrip().endswith(";")
    return isinstance(data, os.PathLike)


def is_frame(data: object) -> bool:
    return hasattr(data, "__arrow_c_stream__") or _is_pandas(data)


def _is_pandas(data: object) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def source(data: Any) -> bytes | str | _native.Frame:
    """A file's bytes, its absolute path, or its rows."""
    if is_path(data):
        return str(os.path.abspath(data))
    if isinstance(data, str | bytes):
        return data.encode() if isinstance(data, str) else data
    if isinstance(data, Written):
        return data._log
    # A frame of pandas has an attribute for each column.
    if hasattr(data, "read") and not is_frame(data):
        content = data.read()
        return content.encode() if isinstance(content, str) else bytes(content)
    return frame(data)


def frame(data: Any) -> _native.Frame:
    if _is_pandas(data):
        data = _with_index(data)
    if not is_frame(data):
        if isinstance(data, Mapping) or not isinstance(data, Iterable):
            raise TypeError(f"expected {KINDS}, not {type(data).__name__}")
        return _native.Frame.of_dicts(_dicts(data), plain)
    try:
        return _native.Frame.of_stream(data.__arrow_c_stream__())
    except Exception:
        # Arrow has no type for a column of mixed objects, and pandas may lack pyarrow.
        if _is_pandas(data) and data.columns.is_unique:
            return frame(data.to_dict("records"))
        if hasattr(data, "iter_rows"):
            return frame(data.iter_rows(named=True))
        raise


def columns_of(own: _native.Frame) -> dict[str, list[Any]]:
    """Those of a frame's columns that hold numbers or texts."""
    columns = {}
    for at, name in enumerate(own.columns()):
        with contextlib.suppress(ValueError):
            columns[name] = own.column(at)
    return columns


def _with_index(data: Any) -> Any:
    """Makes the index of a pandas frame its first columns, unless it only numbers the rows."""
    names = [name for name in data.index.names if name is not None]
    new = [name for name in names if name not in data.columns]
    if not names and data.index.dtype.kind not in "iu" and data.index.nlevels == 1:
        return data.reset_index()
    return (data.reset_index(new) if new else data).reset_index(drop=True)


def _dicts(rows: Iterable[Any]) -> Iterator[dict[Any, Any]]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise TypeError(f"expected {KINDS}, but row {number} is of type {type(row).__name__}")
        yield row if type(row) is dict else dict(row)


def plain(value: Any) -> Any:
    """Any other object as one of the types of JSON."""
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value.astimezone(datetime.timezone.utc).isoformat().replace("+00:00", "Z")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        return _of_numpy(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, Decimal) and not value.is_finite():
        return None
    return str(value)


def _of_numpy(value: Any) -> Any:
    if value.shape:
        return list(value)
    if value.dtype.kind == "M":
        return None if str(value) == "NaT" else str(value).replace("T", " ")
    if value.dtype.kind == "m":
        return value.astype("timedelta64[us]").item()
    # By way of its own shortest spelling, so that 0.1 stays 0.1.
    return float(str(value)) if value.dtype.kind == "f" else value.item()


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

    def put(self, name: str, data: Any) -> str:
        own = data if isinstance(data, _native.Graph) else source(data)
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
        if isinstance(log, Mapping):
            return [self.put(name, data) for name, data in log.items()]
        is_one = isinstance(log, str | bytes | Written) or is_frame(log) or hasattr(log, "read")
        if is_one or not isinstance(log, Iterable):
            return [self.add("log", log)]
        parts = list(log)
        if not parts or isinstance(parts[0], Mapping):
            return [self.add("log", parts)]
        return [self.add(f"log {number}", part) for number, part in enumerate(parts, 1)]
