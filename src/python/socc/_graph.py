"""Graphs of networkx and igraph, and frames of edges."""

from __future__ import annotations

import itertools
import numbers
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, Literal

from . import _data, _native
from ._diagnostics import Error, bad_option

Attributes = Mapping[Any, Any]
Node = tuple[Hashable, Attributes]
Link = tuple[Hashable, Hashable, Attributes]

BAD_LINK = "E0606"
USUAL_COLUMNS = [("source", "target"), ("from", "to"), ("src", "dst"), ("follower", "followee")]
# No name in a spec can hold these.
UNSPELLABLE = str.maketrans("`\r\n", "'  ")


class Graph:
    """A graph for `network NAME from "KEY"` or `flows from "KEY"`, where `KEY` is one of `files`.

    `data` is a graph of networkx or igraph, a frame or a list of dicts with a row for each edge,
    or a list of pairs. It is copied, with the attributes of its nodes and edges.

    `edges` says what an edge from a to b means: `"follows"`, that a gets what b posts; `"flow"`,
    that b gets what a posts; or `"both"`. Only an undirected graph can do without it.

    `source` and `target` name the columns of a frame, and `nodes` adds those that have no edge.
    """

    def __init__(
        self,
        data: Any,
        *,
        edges: Literal["follows", "flow", "both"] | None = None,
        source: str | None = None,
        target: str | None = None,
        nodes: Iterable[Hashable] = (),
    ) -> None:
        if edges not in (None, "follows", "flow", "both"):
            raise bad_option(f'edges must be "follows", "flow" or "both", not {edges!r}')
        is_object = is_graph(data)
        if is_object and (source or target):
            raise TypeError("source and target are for a frame of edges")
        if is_object and not data.is_directed():
            edges = "both"
        elif _data.is_path(data) or isinstance(data, str | bytes | Mapping):
            raise TypeError("expected a graph or its edges; a spec reads a file by its own name")
        elif edges is None:
            raise TypeError(
                'say what an edge from a to b means: edges="follows" if a gets what b posts, '
                'edges="flow" if b gets what a posts, or edges="both"'
            )
        own: Iterable[Node] = ()
        links: Iterable[Link]
        if not is_object:
            links = _links_of_rows(data, edges, source, target)
        elif hasattr(data, "get_edgelist"):
            own, links = _of_igraph(data)
        else:
            own, links = data.nodes(data=True), data.edges(data=True)

        attributes = dict(own)
        positions = {node: at for at, node in enumerate(attributes)}
        ends: list[int] = []
        of_links = []
        for start, end, values in links:
            ends.append(positions.setdefault(start, len(positions)))
            ends.append(positions.setdefault(end, len(positions)))
            of_links.append(values)
        for node in nodes:
            positions.setdefault(node, len(positions))
        self._ids = _named(positions)
        self._size = len(of_links)
        self._native = _native.Graph(
            list(self._ids),
            ends,
            edges,
            map(_as_dict, attributes.values()),
            map(_as_dict, of_links if any(of_links) else ()),
            _data.plain,
        )

    def __repr__(self) -> str:
        return f"<socc.Graph of {len(self._ids):,} nodes and {self._size:,} edges>"


def is_graph(data: object) -> bool:
    """Whether it is one of networkx or igraph."""
    return hasattr(type(data), "is_directed")


def name_of(node: object) -> str:
    """What a spec calls a node, between backticks."""
    if isinstance(node, float) and abs(node) >= 2**53:
        # It may have lost digits, and this spelling draws the doubt.
        return f"{node:.16E}"
    if isinstance(node, numbers.Integral) or (isinstance(node, float) and node.is_integer()):
        return str(int(node))
    if isinstance(node, tuple):
        return f"({', '.join(map(name_of, node))})"
    return str(node).translate(UNSPELLABLE)


def _named(nodes: Iterable[Hashable]) -> dict[str, Hashable]:
    ids: dict[str, Hashable] = {}
    for node in nodes:
        name = str(node) if type(node) is int else name_of(node)
        if not name.strip() or _data.is_missing(node):
            raise _bad_graph(f"a node is {node!r}, which is a missing value; remove its edges")
        if ids.setdefault(name, node) is not node:
            raise _bad_graph(
                f"the nodes {ids[name]!r} and {node!r} would both be called `{name}`; "
                "if they are one, give them one type, and otherwise rename one"
            )
    return ids


def _bad_graph(message: str) -> Error:
    return Error(f"error[{BAD_LINK}]: {message}", BAD_LINK)


def _as_dict(values: Attributes) -> dict[Any, Any]:
    return values if type(values) is dict else dict(values)


def _of_igraph(graph: Any) -> tuple[Iterable[Node], Iterable[Link]]:
    """A vertex goes by its name, or the one that it had in networkx, or else by its index."""
    ids = range(graph.vcount())
    for attribute in ("name", "_nx_name"):
        if attribute in graph.vs.attributes():
            names = graph.vs[attribute]
            if None not in names and len(set(names)) == len(names):
                ids = names
    of_nodes, of_links = (
        _rows({name: own[name] for name in own.attributes()}, len(own))
        for own in (graph.vs, graph.es)
    )
    nodes = zip(ids, of_nodes, strict=True)
    pairs = zip(graph.get_edgelist(), of_links, strict=True)
    return nodes, ((ids[start], ids[end], values) for (start, end), values in pairs)


def _rows(columns: Mapping[str, list[Any]], count: int) -> Iterator[Attributes]:
    if not columns:
        return itertools.repeat({}, count)
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _links_of_rows(data: Any, edges: str, source: str | None, target: str | None) -> Iterable[Link]:
    if not _data.is_frame(data):
        first, data = _data.peeked(data)
        if not isinstance(first, Mapping):
            return map(_link_of_pair, data)
    columns = _data.columns_of(data)
    starts, stops = map(columns.pop, _end_columns(list(columns), edges, source, target))
    return zip(as_ids(starts), as_ids(stops), _rows(columns, len(starts)), strict=True)


def as_ids(values: list[Any]) -> list[Any]:
    """Polars and Arrow have lists for tuples."""
    return [tuple(it) if type(it) is list else it for it in values]


def _link_of_pair(row: Any) -> Link:
    parts = [] if isinstance(row, str) or not isinstance(row, Iterable) else list(row)
    if len(parts) == 2 or (len(parts) == 3 and isinstance(parts[2], Mapping)):
        return parts[0], parts[1], dict(parts[2]) if len(parts) == 3 else {}
    raise TypeError(f"an edge is two nodes, and perhaps a dict of attributes, not {row!r}")


def _end_columns(names: list[str], edges: str, source: object, target: object) -> tuple[str, str]:
    listing = ", ".join(map(repr, names))
    if source is not None or target is not None:
        spelt = {str(name): name for name in names}
        if str(source) not in spelt or str(target) not in spelt or source == target:
            raise bad_option(f"source and target must be two of the columns {listing}")
        return spelt[str(source)], spelt[str(target)]
    folded = {re.sub(r"[\W_]|id$", "", str(name).lower()): name for name in names}
    known = [pair for pair in USUAL_COLUMNS if set(pair) <= set(folded)]
    if known == [("follower", "followee")] and edges == "flow":
        raise bad_option('the columns say who follows whom, so edges must be "follows"')
    if len(known) == 1 and len(folded) == len(names):
        return folded[known[0][0]], folded[known[0][1]]
    # Any other headings may say that the second column is where an edge starts.
    if len(names) == 2 and (edges == "both" or all(len(name) <= 1 for name in folded)):
        return names[0], names[1]
    raise bad_option(f"say with source= and target= which of {listing} hold the ends of an edge")
