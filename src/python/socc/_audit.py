"""What monitors find in a log."""

from __future__ import annotations

import datetime
import itertools
from dataclasses import dataclass

from . import _native
from ._diagnostics import Doubt, warned
from ._results import Result
from ._table import Row, Table

PLACE = ["opened", "due", "file", "line"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Audit(Result):
    """What `monitor` found. With a doubt and no violation, it is unknown and not `ok`."""

    violations: Table
    """`monitor`, `key`, a column for each variable, `step`, `opened`, `due`, `file` and `line`.

    A case stands at the record that opened it. In a frame, `line` is its row, counted from 1.
    """
    pending: Table
    """The cases that are still open at the end."""
    waived: Table
    """The violations that do not count, each with its `reason`."""
    coverage: Table
    """Each `monitor` with its `status`, `violations`, `records`, and what they `matched`."""
    output: str
    """What the command prints in the `format` that was asked for, or a node's verdict stream."""


def audit_of(found: _native.Audit) -> Audit:
    coverage = found.coverage()
    failed = {row["monitor"] for row in coverage if row["violations"]}
    findings = list(itertools.takewhile(bool, map(found.finding, itertools.count())))
    violations: list[Row] = []
    pending: list[Row] = []
    waived: list[Row] = []
    for row in filter(None, findings):
        if row["step"] is None:
            pending.append(row)
        elif row["waived"] is not None:
            waived.append(row | {"reason": row["waived"]})
        elif row["monitor"] in failed:
            violations.append(row)
    verdict = {"done": "ok", "failed": "failed", "unknown": "in doubt"}[found.status]
    counts = f"{len(violations):,} violation{'' if len(violations) == 1 else 's'}"
    return Audit(
        status=found.status,
        doubts=list(dict.fromkeys(Doubt(*doubt) for row in coverage for doubt in row["doubts"])),
        diagnostics=warned(found.remarks),
        summary=f"{verdict}: {counts}, {len(pending):,} pending, {len(waived):,} waived",
        violations=_table(violations, ["step", *PLACE]),
        pending=_table(pending, PLACE),
        waived=_table(waived, ["step", *PLACE, "reason"]),
        coverage=Table(
            ["monitor", "status", "violations", "records", "matched"],
            (row | {"matched": dict(row["matched"])} for row in coverage),
        ),
        output=found.output,
    )


def _table(rows: list[Row], others: list[str]) -> Table:
    taken = {"monitor", "key", "step", "reason", *PLACE}
    names = (name for row in rows for name, _ in row["values"])
    columns = {name: f"?{name}" if name in taken else name for name in names}

    def flat(row: Row) -> Row:
        times = {key: _time(row[key]) for key in ("opened", "due")}
        return row | times | {columns[name]: value for name, value in row["values"]}

    return Table(["monitor", "key", *columns.values(), *others], map(flat, rows))


def _time(text: str | None) -> datetime.datetime | str | None:
    """Python's times end at microseconds, and with the year 9999."""
    if text is None:
        return None
    whole, _, fraction = text.removesuffix("Z").partition(".")
    try:
        return datetime.datetime.fromisoformat(f"{whole}.{fraction[:6]:0<6}+00:00")
    except ValueError:
        return text
