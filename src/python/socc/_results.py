"""What all results share, and the smaller of them."""

from __future__ import annotations

import html
import json
import pathlib
from dataclasses import dataclass, fields
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

from . import _native
from ._data import Path
from ._diagnostics import Diagnostic, Doubt, Undecided, doubts_of, warned
from ._table import Table

UNKNOWN = "unknown"


@dataclass(frozen=True, repr=False)
class Figure:
    """A number. `low` and `high` enclose the true one: surely, or if sampled with confidence."""

    value: float
    low: float
    high: float
    exact: Fraction | None
    samples: int | None

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        if self.low == self.high:
            return repr(self.value)
        runs = f" from {self.samples:,} runs" if self.samples else ""
        return f"{self.value:.6g} in [{self.low:.6g}, {self.high:.6g}]{runs}"


def fraction_of(text: str | None) -> Fraction | None:
    # `int` refuses a text of some thousand digits.
    return Fraction(*(int(Decimal(part)) for part in text.split("/"))) if text else None


def bounds_of(own: dict[str, Any]) -> dict[str, Any]:
    """A figure's columns in a table."""
    value = float(own["value"]) if own.get("value") is not None else None
    low, high = own.get("interval", (value, value))
    return {"value": value, "low": low, "high": high}


def figure_of(own: dict[str, Any] | None) -> Figure | None:
    if not own or "value" not in own:
        return None
    return Figure(**bounds_of(own), exact=fraction_of(own.get("exact")), samples=own.get("samples"))


def preformatted(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>'


def document_of(text: str | bytes) -> dict[str, Any]:
    # The hook lets Python hear Ctrl-C in a large document.
    own: dict[str, Any] = json.loads(text, object_hook=lambda it: it)
    return own


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """What a command found. `bool()` goes by its exit code, and raises `Undecided` for 3."""

    status: Literal["done", "failed", "unknown"]
    """`done`, `failed` or `unknown`, for the exit codes 0, 1 and 3."""
    doubts: list[Doubt]
    diagnostics: list[Diagnostic]
    """The call's warnings and notes, with their places and what settles them."""
    summary: str
    """For people. Its wording may change."""

    @property
    def ok(self) -> bool:
        """Whether it is a pass. It never raises."""
        return self.status == "done"

    @property
    def exit_code(self) -> int:
        """That of the command."""
        return {"done": 0, "failed": 1, "unknown": 3}[self.status]

    def __bool__(self) -> bool:
        if self.status == UNKNOWN:
            raise Undecided(f"this is neither a pass nor a failure:\n{self._heading()}", UNKNOWN)
        return self.ok

    def _heading(self) -> str:
        unsaid = [str(doubt) for doubt in self.doubts if doubt.code not in self.summary]
        return "\n".join([self.summary.strip(), *unsaid])

    def _tables(self) -> dict[str, Table]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: it for name, it in values.items() if isinstance(it, Table) and it}

    def __repr__(self) -> str:
        return "\n\n".join([self._heading(), *(f"{k}:\n{v}" for k, v in self._tables().items())])

    def _repr_html_(self) -> str:
        tables = (f"<h4>{name}</h4>{it._repr_html_()}" for name, it in self._tables().items())
        return preformatted(self._heading()) + "".join(tables)


def common(found: _native.Found, own: dict[str, Any], summary: str = "") -> dict[str, Any]:
    """The fields of `Result`."""
    return {
        "status": found.status,
        "doubts": doubts_of(own),
        "diagnostics": warned(found.remarks),
        "summary": summary or found.text,
    }


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Estimates(Result):
    """What `learn` found."""

    constants: Table
    """`name`, `value`, `low`, `high`, `trials` and `successes`."""
    ranges: dict[str, str]
    """The intervals, for `Spec.with_constants`. With a doubt there are none."""
    confidence: float
    runs: int
    records: int


def estimates_of(found: _native.Found) -> Estimates:
    own = document_of(found.json)
    columns = ["name", "value", "low", "high", "trials", "successes"]
    return Estimates(
        **common(found, own),
        constants=Table(columns, (it | bounds_of(it) for it in own["constants"])),
        ranges=dict(flag.split("=") for flag in own["flags"] if "=" in flag),
        **{key: own[key] for key in ("confidence", "runs", "records")},
    )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Negotiation(Result):
    """What `negotiate` found."""

    transactions: Table
    """A row for each policy, with `name`, `outcome`, `terms` and the exchange."""
    conduct: Table
    """With a log, each `consumer` with its `transactions`, `breaches`, `principles` and `total`."""
    patch: str | None
    """With a log, all breaches as statements to include."""

    def _tables(self) -> dict[str, Table]:
        return {}


def negotiation_of(found: _native.Found) -> Negotiation:
    own = document_of(found.json)
    columns = ["consumer", "transactions", "breaches", "principles", "total"]
    return Negotiation(
        **common(found, own),
        transactions=Table(own["transactions"][0], own["transactions"]),
        conduct=Table(columns, own.get("conduct", [])),
        patch=found.patch,
    )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MonitorNetwork(Result):
    """What `explain_monitor` found."""

    monitors: Table
    """`name`, `inputs`, `any_verdict`, what its verdicts `reveals`, and its `faults`."""
    fewest: dict[str, list[str] | None]
    """Under `hides` and `false_alarm`, a smallest set of monitors that must fail."""

    def _tables(self) -> dict[str, Table]:
        return {}


def monitor_network_of(found: _native.Found) -> MonitorNetwork:
    own = document_of(found.json)
    monitors = Table(
        ["name", "inputs", "any_verdict", "reveals", "faults"], own.get("monitors", [])
    )
    return MonitorNetwork(**common(found, own), monitors=monitors, fewest=own.get("fewest", {}))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Tests(Result):
    """What `test` found."""

    tests: Table
    """`name`, `verdict`, and the findings that are `missing` and `unexpected`."""

    def _tables(self) -> dict[str, Table]:
        return {}


def tests_of(found: _native.Found) -> Tests:
    tests = document_of(found.json)["tests"]
    doubts = [doubt for test in tests for doubt in test["doubts"]]
    table = Table(["name", "verdict", "missing", "unexpected"], tests)
    return Tests(**common(found, {"doubts": doubts}), tests=table)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Report(Result):
    """One HTML page, which shows in a notebook. Its status is that of its checks and its audit."""

    html: str

    def save(self, path: Path) -> None:
        """Writes the page to a file."""
        pathlib.Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles out of the notebook.
        style = "width: 100%; height: 80vh; border: 0"
        page = html.escape(self.html)
        return f'<iframe title="socc report" sandbox style="{style}" srcdoc="{page}"></iframe>'


def report_of(found: _native.Found) -> Report:
    diagnostics = warned([*found.remarks, *(it for own in found.answers for it in own.remarks)])
    return Report(
        status=found.status,
        doubts=[Doubt(it.code, it.message) for it in diagnostics if it.is_doubt],
        diagnostics=diagnostics,
        summary=f"a report, with the status {found.status}; `save` writes it to a file",
        html=found.text,
    )
