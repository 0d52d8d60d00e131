"""Graphs of networkx and igraph, and frames of edges."""

import itertools
import random
from fractions import Fraction
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import command_json

import socc

HALF = {"p": 0.5, "poster": 0}
NETWORK = """network n from "g" {options}; message m; post m from `0` to `0`@n;
rules for agents - `0` {{ when received m {{ send m to self@n; }} }}"""
FLOWS = 'flows from "g" {options}; agent ann; message m; post m from ann to `0`;'


def chances(spec, message="post"):
    agents = spec.explain(message).agents
    return {row["name"]: row["value"] for row in agents if not row["poster"] and row["value"]}


def by_enumeration(graph, poster):
    """Each set of edges in turn, where an edge carries the post with its `p`."""
    total, edges = dict.fromkeys(graph, 0.0), list(graph.edges(data="p"))
    for kept in itertools.product([False, True], repeat=len(edges)):
        live = nx.DiGraph([edge[:2] for edge in itertools.compress(edges, kept)])
        live.add_node(poster)
        weight = np.prod([p if it else 1 - p for (*_, p), it in zip(edges, kept, strict=True)])
        for node in nx.descendants(live, poster):
            total[node] += weight
    return {node: value for node, value in total.items() if value}


@pytest.mark.parametrize("seed", range(5))
def test_every_kind_of_graph_gives_the_true_chances(seed):
    graph, draw = nx.gnm_random_graph(6, 9, seed=seed, directed=True), random.Random(seed)
    nx.set_edge_attributes(graph, {edge: draw.randint(1, 9) / 10 for edge in graph.edges}, "p")
    poster = max(graph, key=graph.out_degree)
    frame = nx.to_pandas_edgelist(graph)
    for own in (
        socc.Graph(graph, edges="flow"),
        socc.Graph(graph.reverse(), edges="follows"),
        socc.Graph(igraph.Graph.from_networkx(graph), edges="flow"),
        socc.Graph(frame[["p", "target", "source"]], edges="flow"),
        socc.Graph(pl.from_pandas(frame), edges="follows", source="target", target="source"),
        socc.Graph(frame.to_dict("records"), edges="flow"),
        socc.Graph(graph.edges(data=True), edges="flow"),
    ):
        found = chances(socc.cascade(own, p="p", poster=poster))
        assert found == pytest.approx(by_enumeration(graph, poster))


def test_the_command_agrees_on_the_same_graph_as_a_file():
    graph = nx.florentine_families_graph()
    post = socc.cascade(graph, p=0.2, poster="Medici")
    nx.write_graphml(graph, "graph")
    Path("post.spec").write_text(post.text)
    theirs, _ = command_json("check", "post.spec")
    assert post.check("reach").exact == Fraction(theirs["checks"][0]["exact"])


@pytest.mark.parametrize(
    "data",
    [
        nx.DiGraph([(0, 1)]),
        igraph.Graph([(0, 1)], directed=True),
        pd.DataFrame({"source": [0], "target": [1]}),
        [(0, 1)],
    ],
)
def test_a_direction_is_never_guessed(data):
    with pytest.raises(TypeError, match="edges="):
        socc.Graph(data)
    with pytest.raises(TypeError, match="edges="):
        socc.cascade(data, **HALF)


@pytest.mark.parametrize(
    ("text", "edges", "options", "reaches"),
    [
        (NETWORK, "flow", "", True),
        (NETWORK, "flow", "reversed", True),
        (NETWORK, "flow", "follows", None),
        (NETWORK, "follows", "", False),
        (NETWORK, "follows", "follows", False),
        (NETWORK, "follows", "reversed", None),
        (NETWORK, "follows", "undirected", True),
        (NETWORK, "both", "", True),
        (NETWORK, "both", 'columns "a", "b"', None),
        (FLOWS, "flow", "", True),
        (FLOWS, "flow", "reversed", None),
        (FLOWS, "follows", "", False),
    ],
)
def test_a_spec_may_repeat_the_direction_but_not_contradict_it(text, edges, options, reaches):
    files = {"g": socc.Graph([(0, 1), (2, 0)], edges=edges)}
    text = text.format(options=options) + "check c: P=? [ F `1` received m ];"
    if reaches is None:
        with pytest.raises(socc.Error, match="E0651"):
            socc.Spec(text, files=files)
    else:
        assert socc.Spec(text, files=files).check("c").value == reaches


def test_ids_come_back_as_they_were():
    nodes = [0, "a b", (1, 2), 2.5, "x`y", "7.0", " pad", "ann@graph.org", np.int64(-4), "é\n"]
    graph = nx.path_graph(nodes)
    graph.add_node("alone")
    post = socc.cascade(graph, **HALF, allow="W0601")
    names = post.explain("post").agents["name"]
    assert {(type(it), it) for it in names} == {(type(it), it) for it in graph}
    for place, node in enumerate(nodes[1:], 1):
        found = post.explain("post", to=node)
        assert (found.risk.value, found.routes[0]["agents"]) == (0.5**place, nodes[: place + 1])


def test_no_result_shows_an_avatar_or_a_backtick():
    post = socc.cascade(nx.cycle_graph(5), **HALF)
    secret = post.with_text("check c: after spread: !(`2` received post);").check("c")
    links = post.repair("post", to=2, change="links")
    found = post.explain("post", to=2)
    results = [post.explain("post"), found, found.steps, post.simulate(3), secret, links]
    for result in (*results, post.repair("post", to=2, budget=1)):
        assert not {"@", "`"} & set(repr(result) + result._repr_html_())
    assert secret.witness["2 received post"] is True
    assert not any("@" in key for key in secret.witness)
    assert len(links.changes) == 2
    assert all(nx.cycle_graph(5).has_edge(it["from"], it["to"]) for it in links.changes)
    assert post.with_text(links.patch).explain("post", to=2).risk.value == 0


def test_an_avatar_does_not_speak_for_its_owner_in_a_witness():
    post = socc.cascade([(0, 1)], edges="flow", **HALF)
    text = "check c: after spread: `0` received post | !(`1` received post);"
    assert post.with_text(text).check("c").witness["0 received post"] is False


def test_attributes_of_nodes_and_of_a_frame():
    graph = nx.star_graph(2)
    nx.set_node_attributes(graph, {0: "x", 1: "x", 2: "x"}, "name")
    nx.set_node_attributes(graph, {1: "press"}, "Team")
    text = NETWORK.format(options="chance 0.5") + (
        'attributes from "people"; check c: expected count(a in agents: a received m'
        ' & (missing(a.team) ? a.age > 30 : a.team == "press"));'
    )
    people = pd.DataFrame({"age": [20, 20, 40]}, index=pd.Index([0, 1, 2], name="id"))
    assert socc.Spec(text, files={"g": graph, "people": people}).check("c").value == 1


def test_igraph_names_and_costs():
    graph = igraph.Graph.TupleList([("a", "b"), ("b", "c"), ("c", "d")])
    costs = pl.DataFrame({"from": ["b", "c"], "cost": [5, 2]})
    post = socc.cascade(graph, p=0.5, poster="a")
    assert post.repair("post", to="d", change="agents", costs=costs).changes["name"] == ["c"]


def test_a_cascade_learns_from_rows_between_nodes():
    post = socc.cascade(nx.cycle_graph(5), p=0.3, poster=0)
    runs = post.simulate(300)
    whole, frame = post.learn(runs), runs.to_pandas()
    assert whole
    assert whole.constants[0]["low"] < 0.3 < whole.constants[0]["high"]
    shares = frame[frame["to"].notna() | (frame["round"] == 1)][["run", "from", "to"]]
    assert post.learn(shares)
    assert post.learn(shares).constants == whole.constants
    with pytest.raises(socc.Error, match="row 1 of the log has no `from`"):
        post.learn([{"run": 1, "from": None, "to": 0}])


def test_headings_and_types_of_edges_count():
    backwards = pd.DataFrame({"Followee ID": [0], "follower_id": [1]})
    gephi = pd.DataFrame({"Source": [0], "Target": [1], "Type": ["Undirected"]})
    for frame in (backwards, gephi):
        assert chances(socc.cascade(frame, edges="follows", **HALF)) == {1: 0.5}


def test_an_unknown_direction_is_a_doubt():
    frame = pd.DataFrame({"source": [0, 2], "target": [1, 0], "type": ["directed", "reciprocal"]})
    for edges, codes in (("flow", ["W0601"]), ("both", [])):
        answer = socc.cascade(frame, edges=edges, **HALF).check("reach")
        assert [doubt.code for doubt in answer.doubts] == codes


def test_rounded_ids_are_a_doubt():
    frame = pd.DataFrame({"source": [0, 2**60 + 1], "target": [float(2**60 + 1), 2]})
    assert socc.cascade(frame, edges="flow", **HALF).check("reach").verdict == "unknown"


def test_tuples_as_ids_in_frames():
    edges = nx.to_pandas_edgelist(nx.grid_2d_graph(1, 4))
    costs = [{"from": (0, 1), "cost": 5}, {"from": (0, 2), "cost": 2}]
    for frame in (edges, pl.from_pandas(edges)):
        post = socc.cascade(frame, edges="both", p=0.5, poster=(0, 0))
        repair = post.repair("post", to=(0, 3), change="agents", costs=costs)
        assert repair.changes["name"] == [(0, 2)]


def test_an_index_without_a_name_may_hold_the_people():
    people = pd.DataFrame({"rate": [0.1, 0.9, 0.1], "member": [1, 2, 0]})
    text = """network n from "g"; attributes from "p"; message m; post m from `0` to `0`@n;
    rules for agents { when received m { chance self.rate: send m to self@n; } }"""
    assert chances(socc.Spec(text, files={"g": nx.path_graph(3), "p": people}), "m")[2] == 0.9
    with pytest.raises(socc.Error, match="or `member` may name the people"):
        socc.Spec(text, files={"g": nx.path_graph(3), "p": people[["member", "rate"]]})
    filtered = pd.DataFrame({"member": [0, 1, 2], "rate": [0.1, 0.9, 0.1]}, index=[5, 7, 9])
    assert chances(socc.Spec(text, files={"g": nx.path_graph(3), "p": filtered}), "m")[2] == 0.9


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ([(0, 1), ("1", 2)], "1 and '1'"),
        (pd.DataFrame({"source": [0, 1], "target": [1, None]}), "missing value"),
        (pd.DataFrame({"a": [0], "b": [1], "c": [2]}), "source="),
        (pd.DataFrame({"recipient": [0], "sender": [1]}), "source="),
        (pd.DataFrame({"follower": [0], "followee": [1]}), "follows"),
        (nx.DiGraph([(1, 2)]), "poster 0"),
    ],
)
def test_a_doubtful_graph_is_refused(data, words):
    with pytest.raises(socc.Error, match=words):
        socc.cascade(data, edges="flow", **HALF)


def test_a_bad_chance_names_its_edge():
    with pytest.raises(socc.Error, match=r"(?s)not between 0 and 1.*from `0` to `1`"):
        socc.cascade(nx.karate_club_graph(), p="weight", poster=0)
    with pytest.raises(socc.Error, match="did you mean `weight`"):
        socc.cascade(nx.karate_club_graph(), p="weigth", poster=0)
