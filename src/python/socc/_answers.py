"""The answers to checks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._diagnostics import Doubt, Undecided, doubts_of, warned
from ._names import Names
from ._results import Result, document_of, fraction_of, preformatted
from ._table import Row, Table

if TYPE_CHECKING:
    from pandas import DataFrame as _Pandas  # type: ignore[import, unused-ignore]
    from polars import DataFrame as _Polars  # type: ignore[import, unused-ignore]


@dataclass(frozen=True, kw_only=True, repr=False)
class Answer:
    """The answer to one check. `bool()` is true if it holds, false if it fails, and else raises."""

    name: str
    verdict: Literal["holds", "fails", "unknown", "value"]
    value: float | None
    exact: Fraction | None
    interval: tuple[float, float] | None
    """The confidence interval, or a checker's rounding error. An exact value has none."""
    range: tuple[float, float] | None
    """In place of a value, the least and the greatest over the ranges of the constants."""
    witness: dict[str, Any] | None
    """Values with which the check fails."""
    doubts: list[Doubt]
    reason: str | None
    """Why it is unknown, or a caveat."""
    engine: str
    samples: int | None
    constants: dict[str, float]
    """In a sweep, its constant."""
    evidence: dict[str, Any]
    """The other keys of the command's JSON, such as `trace` and `strategy`."""
    seconds: float = field(compare=False)
    summary: str

    def __bool__(self) -> bool:
        if self.verdict not in ("holds", "fails"):
            raise Undecided(f"this neither holds nor fails:\n{self.summary}", self.verdict)
        return self.verdict == "holds"

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return preformatted(self.summary)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Answers(Result):
    """Several answers, in order. `answers[0]` and `answers["leak"]` give one."""

    _all: list[Answer]
    _found: list[_native.Answer] | dict[str, str]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_found": {"sarif": self.sarif(), "junit": self.junit()}}

    def __len__(self) -> int:
        return len(self._all)

    def __iter__(self) -> Iterator[Answer]:
        return iter(self._all)

    def __getitem__(self, key: int | str) -> Answer:
        if not isinstance(key, str):
            return self._all[key]
        named = [answer for answer in self if answer.name == key]
        if len(named) != 1:
            raise KeyError(f"{len(named)} answers are called {key!r}")
        return named[0]

    @property
    def table(self) -> Table:
        """`name`, `verdict`, `value`, `low`, `high`, `engine`, `reason`, and a sweep's constant."""
        columns = ["name", "verdict", "value", "low", "high", "engine", "reason"]
        swept = (
            {name: f"{name}_" if name in columns else name for name in self[0].constants}
            if self._all
            else {}
        )

        def row(answer: Answer) -> Row:
            low, high = answer.range or answer.interval or (answer.value, answer.value)
            constants = {swept[name]: value for name, value in answer.constants.items()}
            return vars(answer) | constants | {"low": low, "high": high}

        return Table([*swept.values(), *columns], map(row, self))

    def to_pandas(self) -> _Pandas:
        """`table` as a pandas frame."""
        return self.table.to_pandas()

    def to_polars(self) -> _Polars:
        """`table` as a Polars frame."""
        return self.table.to_polars()

    def sarif(self) -> str:
        """As with `--format sarif`."""
        return self._found["sarif"] if isinstance(self._found, dict) else _native.sarif(self._found)

    def junit(self) -> str:
        """As with `--format junit`."""
        return self._found["junit"] if isinstance(self._found, dict) else _native.junit(self._found)


def answers_of(found: list[_native.Answer], names: Names) -> Answers:
    answers = [_answer(it, names) for it in found]
    return Answers(
        status=_native.status(found),
        doubts=list(dict.fromkeys(doubt for answer in answers for doubt in answer.doubts)),
        diagnostics=warned(remark for it in found for remark in it.remarks),
        summary="\n".join(answer.summary for answer in answers),
        _all=answers,
        _found=found,
    )


def _answer(found: _native.Answer, names: Names) -> Answer:
    document = document_of(found.json)
    doubts, own = doubts_of(document), names.within(document)
    own.pop("doubts", None)
    value, interval, ends = (own.pop(key, None) for key in ("value", "interval", "range"))
    return Answer(
        name=own.pop("name"),
        verdict=own.pop("verdict"),
        value=None if value is None else float(value),
        exact=fraction_of(own.pop("exact", None)),
        interval=interval and tuple(interval),
        range=ends and tuple(ends),
        witness=own.pop("witness", None),
        doubts=doubts,
        reason=own.pop("reason", None),
        engine=own.pop("engine"),
        samples=own.pop("samples", None),
        constants=own.pop("constants", {}),
        seconds=own.pop("seconds"),
        evidence=own,
        summary=names.text(found.text),
    )
