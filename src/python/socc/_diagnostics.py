"""Errors, warnings and doubts."""

from __future__ import annotations

import inspect
import json
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

BAD_OPTION = "E0701"
# More warnings than this from one call help nobody. The result has them all.
MOST_WARNED = 25


@dataclass(frozen=True)
class Place:
    """Where a diagnostic points. In a frame, `line` is the row, counted from 1."""

    file: str
    line: int
    column: int


@dataclass(frozen=True, repr=False)
class Diagnostic:
    """An error, a warning or a note. `text` is what the command prints for it."""

    severity: Literal["error", "warning", "note"]
    code: str
    is_doubt: bool
    message: str
    places: list[Place]
    notes: list[str]
    help: list[str]
    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Doubt:
    """A sign that socc may have misread its input. It takes a pass away, and leaves a failure."""

    code: str
    message: str

    def __str__(self) -> str:
        return f"doubt {self.code}: {self.message}"


class Error(ValueError):
    """Bad input, for which the command would exit with 2. `code` is that of the first error."""

    __module__ = "socc"

    def __init__(self, text: str, code: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.code = code
        self.diagnostics = list(diagnostics)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.code, self.diagnostics)


class Undecided(Error):
    """A result that is neither a pass nor a failure was used as true or false."""

    __module__ = "socc"


class Lint(UserWarning):
    """A warning about a spec or its data. `allow=[CODE]` leaves it out."""

    __module__ = "socc"


def diagnostics_of(remarks: Iterable[tuple[str, str]]) -> list[Diagnostic]:
    def read(line: str, text: str) -> Diagnostic:
        own = json.loads(line)
        places = [Place(it["file"], it["line"], it["column"]) for it in own.pop("places")]
        return Diagnostic(is_doubt=own.pop("doubt"), places=places, text=text, **own)

    return [read(*remark) for remark in dict.fromkeys(remarks)]


def doubts_of(document: dict[str, Any]) -> list[Doubt]:
    return [Doubt(**doubt) for doubt in document.get("doubts", [])]


def error_of(remarks: list[tuple[str, str]]) -> Error:
    """The native module calls this."""
    found = diagnostics_of(remarks)
    return Error("\n\n".join(it.text for it in found[:MOST_WARNED]), found[0].code, found)


def bad_option(message: str) -> Error:
    return Error(f"error[{BAD_OPTION}]: {message}", BAD_OPTION)


def warned(remarks: Iterable[tuple[str, str]]) -> list[Diagnostic]:
    """Gives each warning to `warnings`, at the caller's line."""
    found, frame, level = diagnostics_of(remarks), inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for warning in [it for it in found if it.severity == "warning"][:MOST_WARNED]:
        warnings.warn(warning.text, Lint, stacklevel=level)
    return found
