"""What `explain`, `repair` and `simulate` find."""

from __future__ import annotations

import io
import json
from dataclasses import dataclass
from typing import Any, Literal

from . import _native
from ._data import Written
from ._names import Names
from ._results import Figure, Result, bounds_of, common, document_of, figure_of
from ._table import Row, Table

FIGURE = ["value", "low", "high"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explanation(Result):
    """Who can get a message, or with `to`, how one agent can. The other half is empty."""

    agents: Table
    """`name`, `value`, `low`, `high`, `outsider` and `poster`, with the highest chance first."""
    extent: Table
    """For size and depth: `measure`, `median`, `p90`, `p99`, `max` and `mean`."""
    risk: Figure | None
    """The chance that `to` gets it."""
    routes: Table
    """The likeliest, each with its `chance`, whether it is `conditional`, and its `agents`."""
    steps: Table
    """Those of each `route`: `kind`, `from`, `to`, `message`, `chance` and `place`."""
    cut: Table
    """Removing all of these stops it: `kind`, `agent`, `to`, `network`, `place` and `turn`."""
    removals: Table
    """Each such part, with the risk without it alone and whether it is `in_cut`."""
    engine: str | None
    notes: list[str]

    def _tables(self) -> dict[str, Table]:
        return {name: it for name, it in super()._tables().items() if name != "steps"}


def explanation_of(found: _native.Found, names: Names) -> Explanation:
    own = document_of(found.json)

    def agent(row: Row) -> Row:
        return row | bounds_of(row) | {"name": names.node(row["name"])}

    def part(row: Row) -> Row:
        return row | bounds_of(row) | _link(names, row, "agent")

    def step(number: int, row: Row) -> Row:
        message = names.text(row["message"])
        return row | _link(names, row, "from") | {"route": number, "message": message}

    routes, notes = own.get("routes", []), list(map(names.text, own.get("notes", [])))
    people = (row for row in own.get("agents", []) if not names.network(row["name"]))
    parts = ["kind", "agent", "to", "network", "place", "turn"]
    heading = names.text(found.text.partition("\n")[0])
    return Explanation(
        **common(found, own, "\n".join([heading, *notes])),
        agents=Table(["name", *FIGURE, "outsider", "poster"], map(agent, people)),
        extent=Table(
            ["measure", "median", "p90", "p99", "max", "mean", "samples"],
            (own[key] | {"measure": key} for key in ("size", "depth") if key in own),
        ),
        risk=figure_of(own),
        routes=Table(
            ["chance", "conditional", "agents"],
            (route | {"agents": names.route(route["agents"])} for route in routes),
        ),
        steps=Table(
            ["route", "kind", "from", "to", "message", "chance", "conditional", "place"],
            (step(at, row) for at, route in enumerate(routes) for row in route["steps"]),
        ),
        cut=Table(parts, map(part, own.get("cut", []))),
        removals=Table([*parts, *FIGURE, "in_cut"], map(part, own.get("removals", []))),
        engine=own.get("engine"),
        notes=notes,
    )


def _link(names: Names, row: Row, key: str) -> Row:
    start, end = names.ends(row[key], row.get("to"))
    network = names.network(row[key]) or names.network(row.get("to"))
    return {key: start, "to": end, "network": network}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Repair(Result):
    """What `repair` found. It has failed if no allowed change reaches the bound."""

    outcome: Literal["reached", "found", "impossible", "unknown"]
    changes: Table
    """`kind` and `cost`, with the `name` of an agent to mute, or `from` and `to` of a link."""
    curve: Table
    """With a budget, the figure and the `cost` after the first so many `changes`."""
    before: Figure | None
    after: Figure | None
    lowest: Figure | None
    """For an impossible bound, the risk with every allowed change made."""
    cost: float
    optimal: bool
    lower_bound: float | None
    reason: str | None
    notes: list[str]
    patch: str | None
    """The changes as statements, for `Spec.with_text`."""


def repair_of(found: _native.Found, names: Names) -> Repair:
    own = document_of(found.json)

    def change(row: Row) -> Row:
        if row["kind"] == "link":
            return row | _link(names, row, "from")
        return row | {"name": names.node(row["name"]), "network": names.network(row["name"])}

    # The indented lines are the changes.
    prose = "\n".join(line for line in found.text.splitlines() if not line.startswith(" "))
    curve = (point | bounds_of(point) for point in own.get("curve", []))
    columns = ["kind", "name", "from", "to", "network", "cost"]
    return Repair(
        **common(found, own, names.text(prose)),
        outcome=own["outcome"],
        changes=Table(columns, map(change, own["changes"])),
        curve=Table(["changes", "cost", *FIGURE], curve),
        before=figure_of(own.get("before")),
        after=figure_of(own.get("after")),
        lowest=figure_of(own.get("lowest")),
        cost=own["cost"],
        optimal=own["optimal"],
        lower_bound=own.get("lower_bound"),
        reason=own.get("reason"),
        notes=list(map(names.text, own["notes"])),
        patch=found.patch,
    )


class Runs(Table, Written):
    """Simulated runs, with the log as socc wrote it. `learn` and `monitor` need its avatars."""

    def __init__(self, log: bytes, names: Names) -> None:
        def record(line: bytes) -> Row:
            row: dict[str, Any] = json.loads(line)
            if "from" in row:
                row["from"], row["to"] = names.ends(row["from"], row["to"])
            if "agent" in row:
                row["agent"] = names.node(row["agent"])
            if "message" in row:
                row["message"] = names.text(row["message"])
            return row

        rows = list(map(record, io.BytesIO(log)))
        super().__init__({name: None for row in rows for name in row}, rows)
        self._log = log
