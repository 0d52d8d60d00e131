"""The commonest model of a post that spreads."""

from __future__ import annotations

import json
import math
from collections.abc import Hashable
from typing import Any

from . import _options
from ._diagnostics import bad_option
from ._graph import Edges, Graph, name_of
from ._options import Constant, Selection
from ._spec import Spec


def cascade(
    graph: Any,
    *,
    p: Constant,
    poster: Hashable | list[Hashable] | set[Hashable],
    edges: Edges | None = None,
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
    return Spec("\n".join(lines) + "\n", files={"graph": graph}, allow=allow, name="cascade")
