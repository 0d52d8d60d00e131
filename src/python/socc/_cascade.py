"""The commonest model of a post that spreads."""

from __future__ import annotations

import json
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, Literal

from . import _data, _options
from ._diagnostics import bad_option
from ._graph import Graph, name_of
from ._options import Constant, Selection
from ._results import Estimates
from ._spec import Spec


class Cascade(Spec):
    """What `cascade` gives."""

    def learn(self, log: Any, *, confidence: float = 0.99, first_only: bool = False) -> Estimates:
        """Estimates `p` from a frame or a list of dicts with `run`, `from` and `to`.

        A row says that in one run the post went from one node to another. A run in which it went
        nowhere has a row with the poster and no `to`. Any other log is read as by `Spec.learn`.
        """
        if _data.is_frame(log) or (isinstance(log, list) and log and isinstance(log[0], Mapping)):
            columns = _data.columns_of(_data.frame(log))
            if missing := {"run", "from", "to"} - set(columns):
                raise bad_option(f"the log needs the column `{min(missing)}`, of numbers or texts")
            log = list(_sends(zip(columns["run"], columns["from"], columns["to"], strict=True)))
        return super().learn(log, confidence=confidence, first_only=first_only)


def _sends(rows: Iterable[tuple[Any, Any, Any]]) -> Iterator[dict[str, Any]]:
    """In the model, whoever has the post sends it to their avatar, which relays it."""
    for run, *ends in rows:
        names = [name_of(end) for end in ends if not _data.is_missing(end)]
        pairs = [(name, f"{name}@graph") for name in names]
        pairs += [(f"{names[0]}@graph", name) for name in names[1:]]
        for start, end in pairs:
            yield {"run": run, "event": "send", "from": start, "to": end, "message": "post"}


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
