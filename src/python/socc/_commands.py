"""The commands that need no loaded spec."""

from __future__ import annotations

from . import _native
from ._answers import Answers, answers_of
from ._data import Path
from ._names import Names
from ._results import document_of
from ._table import Table


def verdict(folder: Path) -> Answers:
    """Reads the replies of solvers in a folder of compiled files, as `socc verdict` does."""
    return answers_of(_native.verdict(folder), Names())


def format(text: str, *, name: Path = "spec") -> str:
    """A spec in the canonical layout, as `socc fmt` gives it. `name` stands in errors."""
    return _native.format(name, text)


def doctor() -> Table:
    """Which solvers and model checkers are found, and how to install the others."""
    columns = ["name", "found", "version", "path", "problem", "install"]
    return Table(columns, document_of(_native.doctor().json)["tools"])
