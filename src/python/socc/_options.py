"""The keywords that several methods share."""

from __future__ import annotations

import datetime
import operator
import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, TypedDict

from . import _native
from ._data import Data, Files, Log, Path
from ._diagnostics import bad_option

# Seconds, or a text such as `500ms` or `5min`.
Duration = float | str | datetime.timedelta
Number = int | float | Fraction | Decimal | str
# A pair is a range, and a `str` is spelt as in a spec.
Constant = Number | tuple[Number, Number]
Moment = str | datetime.date
# One name, or several.
Selection = str | Iterable[str]


class SampleOptions(TypedDict, total=False):
    timeout: Duration
    samples: int
    precision: float
    confidence: float
    seed: int
    threads: int


class RiskOptions(SampleOptions, total=False):
    engine: Literal["auto", "exact", "sample"]


class CheckOptions(SampleOptions, total=False):
    engine: Literal["auto", "exact", "sample", "prism", "storm"]
    solver: Literal["auto", "builtin", "z3", "cvc5"]
    keep: Path
    literal: bool


class LogOptions(TypedDict, total=False):
    until: Moment
    today: Moment
    sort: bool
    late: Duration
    waivers: Data
    tables: Mapping[str, Data]


class ChosenOptions(LogOptions, total=False):
    monitors: Selection


class MonitorOptions(ChosenOptions, total=False):
    state: Path
    clock: Literal["log", "wall"]
    threads: int
    inputs: Mapping[str, Data]
    format: Literal["text", "json", "sarif", "junit", "csv"]


class ReportOptions(CheckOptions, ChosenOptions, total=False):
    pass


def known(options: Mapping[str, Any], kind: Any) -> dict[str, Any]:
    """Refuses a keyword that the method does not have. `None` stands for the default."""
    for name in options.keys() - kind.__optional_keys__:
        listing = ", ".join(sorted(kind.__optional_keys__))
        raise TypeError(f"unexpected keyword argument {name!r}; the options are {listing}")
    return {name: value for name, value in options.items() if value is not None}


def word(name: str, value: str, *choices: str) -> str:
    if value not in choices:
        raise bad_option(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def count(name: str, value: Any, least: int = 1) -> int:
    """A whole number, also as `1e6`."""
    is_whole = isinstance(value, float) and value.is_integer()
    if is_whole or hasattr(value, "__index__"):
        number = int(value) if is_whole else operator.index(value)
        if least <= number < 2**64:
            return number
    raise bad_option(f"{name} must be a whole number from {least} up, not {value!r}")


def seconds(name: str, value: Duration | None) -> float | None:
    if value is None:
        return None
    own = value.total_seconds() if isinstance(value, datetime.timedelta) else value
    length = _native.seconds(str(own))
    if length is None:
        raise bad_option(f'{name} must be a time above 0, such as 0.5 or "5min", not {value!r}')
    return length


def spelt(value: object) -> str:
    """A constant as `-D` takes it."""
    if isinstance(value, tuple):
        return "..".join(map(spelt, value))
    return str(value).lower() if type(value).__name__ == "bool" else str(value)


def selected(names: Selection | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def loading(
    constants: Mapping[str, Constant] | None, allow: Selection, parameters: Selection = ()
) -> dict[str, Any]:
    return {
        "constants": [(name, spelt(value)) for name, value in (constants or {}).items()],
        "allow": selected(allow),
        "parameters": selected(parameters),
    }


def engines(options: Mapping[str, Any], kind: Any) -> dict[str, Any]:
    own = known(options, kind)
    others = () if kind is RiskOptions else ("prism", "storm")
    return {
        "engine": word("engine", own.get("engine", "auto"), "auto", "exact", "sample", *others),
        "solver": word("solver", own.get("solver", "auto"), "auto", "builtin", "z3", "cvc5"),
        "timeout": seconds("timeout", own.get("timeout")),
        "keep": os.path.abspath(own["keep"]) if "keep" in own else None,
        "literal": own.get("literal", False),
        "samples": count("samples", own["samples"]) if "samples" in own else None,
        "precision": own.get("precision"),
        "confidence": own.get("confidence"),
        "seed": count("seed", own.get("seed", 0), least=0),
        "threads": count("threads", own["threads"]) if "threads" in own else None,
    }


def reading(files: Files, log: Log | None, options: Mapping[str, Any], kind: Any) -> dict[str, Any]:
    """With the options that only `monitor` has, which the other calls ignore."""
    own, files = known(options, kind), files.copy()
    given = own.keys() & ChosenOptions.__optional_keys__
    if log is None and given and kind is not MonitorOptions:
        raise bad_option(f"{min(given)} is for a log, and there is none")

    def named(key: str, role: str) -> list[tuple[str, str]]:
        return [(name, files.add(f"{role} {name}", it)) for name, it in own.get(key, {}).items()]

    formats = ("text", "json", "sarif", "junit", "csv")
    return {
        "logs": files.add_log(log),
        "monitors": selected(own.get("monitors")),
        "until": str(own["until"]) if "until" in own else None,
        "today": str(own["today"]) if "today" in own else None,
        "sort": own.get("sort", False),
        "late": seconds("late", own.get("late")),
        "waivers": files.add("waivers", own["waivers"]) if "waivers" in own else None,
        "tables": named("tables", "table"),
        "inputs": named("inputs", "input"),
        "state": files.path(own["state"]) if "state" in own else None,
        "clock": word("clock", own.get("clock", "log"), "log", "wall"),
        "threads": count("threads", own["threads"]) if "threads" in own else None,
        "format": word("format", own["format"], *formats) if "format" in own else None,
        # Last, since the lines above add to them.
        "files": files.native,
    }
