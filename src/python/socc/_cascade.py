"""The commonest model of a post that spreads."""

from __future__ import annotations

import json
import math
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Literal

from . import _data, _options
from ._diagnostics import bad_option
from ._graph import Graph, as_ids, name_of
from ._options import Constant, Selection
from ._results import Estimates
from ._spec import Spec


class Cascade(Spec):
    """What `cascade` gives."""

    def learn(self, log: Any, *, confidence: float = 0.99, first_only: bool = False) -> Estimates:
        """Estimates `p` from a frame or a list of dicts with `run`, `from` and `to`.

        A row says that in one run the post went from one node to another. A run in which it went
        nowhere has a row with the poster and no `to`. A file is read as by `Spec.learn`.
        """
        if not _data.is_file(log):
            columns = _data.columns_of(log)
            # Without `to`, a further column may be it under another name.
            needed = {"run", "from", "to"} if len(columns) > 2 else {"run", "from"}
            if missing := needed - set(columns):
                raise bad_option(f"the log needs the column `{min(missing)}`")
            runs, starts = columns["run"], as_ids(columns["from"])
            ends = as_ids(columns.get("to", [None] * len(runs)))
            sends = dict.fromkeys(_sends(zip(runs, starts, ends, strict=True)))
            rest = {"event": "send", "message": "post"}
            log = [{"run": run, "from": start, "to": end, **rest} for run, start, end in sends]
        return super().learn(log, confidence=confidence, first_only=first_only)


def _sends(rows: Iterable[tuple[Any, Any, Any]]) -> Iterator[tuple[Any, str, str]]:
    """In the model, whoever has the post sends it to their avatar, which relays it."""
    for number, (run, start, end) in enumerate(rows, 1):
        if _data.is_missing(start):
            raise bad_option(f"row {number} of the log has no `from`")
        yield run, name_of(start), f"{name_of(start)}@graph"
        if not _data.is_missing(end):
            yield run, f"{name_of(start)}@graph", name_of(end)
            yield run, name_of(end), f"{name_of(end)}@graph"


def cascade(
    graph: Any,
    *,
    p: Constant,
    poster: Hashable | list[Hashable] | set[Hashable],
    edges: Literal["follows", "flow", "both"] | None = None,
    allow: Selection = (),
) -> Spec:
    """An independent cascade, as a `Spec` with the message `post`. Its `text` shows the model.

    `poster` posts it, or each in a list of them. Each follower gets it with the chance `p`, and
    passes it on once. `p` is a number, a pair for a range, or the name of an edge attribute.
    `graph` is a `Graph`, or what one takes together with `edges`.

    Its check `reach` is the expected number of others who receive it.
    """
    if not isinstance(graph, Graph):
        graph = Graph(graph, edges=edges)
    elif edges is not None:
        raise TypeError("a Graph has its edges already")
    nodes = list(poster) if isinstance(poster, list | set) else [poster]
    if not nodes:
        raise bad_option("the list of posters is empty")
    for node in nodes:
        if name_of(node) not in graph._ids:
            raise bad_option(f"the poster {node!r} is not a node of the graph")
    posters = sorted({f"`{name_of(node)}`" for node in nodes})
    if isinstance(p, str):
        lines = [f'network graph from "graph" chance {json.dumps(p, ensure_ascii=False)};']
    else:
        ends = p if isinstance(p, tuple) else (p,)
        if not all(math.isfinite(float(end)) for end in ends):
            raise bad_option(f"p must be from 0 to 1, not {p!r}")
        declared = f"in {_options.spelt(p)}" if isinstance(p, tuple) else f"= {p}"
        lines = [f"const p {declared};", 'network graph from "graph" chance p;']
    others = f"agents - {{{', '.join(posters)}}}"
    lines += [
        "",
        "message post;",
        *(f"post post from {name} to {name}@graph;" for name in posters),
        f"rules for {others} {{ when received post {{ send post to self@graph; }} }}",
        "",
        f"check reach: expected count(a in {others}: a received post);",
    ]
    return Cascade("\n".join(lines) + "\n", files={"graph": graph}, allow=allow, name="cascade")
