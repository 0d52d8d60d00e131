"""Truth, errors, warnings and views."""

import html
import os
import pickle
import warnings
from pathlib import Path

import pytest
from conftest import command

import socc

SPEC = """agent ann, bob; message m; post m from ann to ann;
rules for ann { when received m { chance 0.5: send m to bob; } }
check low: P<=0.6 [ F bob received m ];
check lower: P<=0.4 [ F bob received m ];
check close: P<=0.5 [ F bob received m ];
check number: P=? [ F bob received m ];
"""
ROUGHLY = {"engine": "sample", "samples": 1000}


def test_an_answer_is_true_only_if_it_holds():
    spec = socc.Spec(SPEC)
    assert spec.check("low")
    assert not spec.check("lower")
    for answer in (spec.check("close", **ROUGHLY), spec.check("number")):
        with pytest.raises(socc.Undecided, match=answer.name):
            bool(answer)


def test_several_answers_go_by_the_exit_code():
    spec = socc.Spec(SPEC)
    assert spec.check(["low", "number"])
    assert not spec.check(["close", "lower"], **ROUGHLY)
    unknown = spec.check(["low", "close"], **ROUGHLY)
    assert (unknown.ok, unknown.exit_code, unknown["low"].verdict) == (False, 3, "holds")
    with pytest.raises(socc.Undecided):
        bool(unknown)
    assert "<failure" in pickle.loads(pickle.dumps(spec.check())).junit()
    assert '"ruleId":"lower"' in spec.check().sarif()


def test_nothing_to_check_is_no_pass():
    with pytest.raises(socc.Error, match="empty"):
        socc.Spec(SPEC).check([])
    with pytest.raises(socc.Error, match="no checks"):
        socc.Spec("agent ann;").check()


def test_an_error_has_the_commands_text():
    Path("bad.spec").write_text("agent bob; check c: K[bbo] true;")
    with pytest.raises(socc.Error) as raised:
        socc.load("bad.spec")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.code, str(error)) == ("E0106", command("check", "bad.spec").stderr.strip())
    assert error.diagnostics[0].places == [socc.Place("bad.spec", 1, 23)]


@pytest.mark.parametrize(
    "options",
    [
        {"engine": "fast"},
        {"samples": -1},
        {"samples": 1.5},
        {"confidence": 95},
        {"timeout": "soon"},
        {"timeout": float("nan")},
        {"threads": 0},
        {"sweep": "p"},
    ],
)
def test_a_bad_option_is_an_error(options):
    with pytest.raises(socc.Error, match="E0701"):
        socc.Spec(SPEC).check(**options)


def test_a_misspelt_option_is_not_ignored():
    with pytest.raises(TypeError, match="'sample'"):
        socc.Spec(SPEC).check(sample=10)
    with pytest.raises(socc.Error, match="until is for a log"):
        socc.Spec(SPEC).report(until="end")


def test_lints_are_warnings_at_the_callers_line():
    text = 'network n from "g"; message m; post m from a to a@n; check c: P=? [ F b received m ];'
    with pytest.warns(socc.Lint, match="W0650") as caught:
        answer = socc.Spec(text, files={"g": "a b\n"}).check("c")
    assert {warning.filename for warning in caught} == {__file__}
    assert (answer.verdict, answer.doubts[0].code) == ("unknown", "W0650")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert socc.Spec(text, files={"g": "b a\n"}, allow="W0650").check("c").value == 1


def test_a_spec_keeps_its_files_when_the_folder_changes():
    spec = socc.load("fixtures/audit/gdpr.spec")
    os.chdir("fixtures/logs")
    assert spec.test()
    assert len(spec.monitor("../audit/late.csv", until="2026-03-05").violations) == 1


def test_markup_stays_text():
    name = "<img src=x onerror=alert(1)>"
    post = socc.cascade([("a", name)], edges="flow", p=0.5, poster="a")
    results = [post.explain("post"), post.explain("post", to=name), post.repair("post", to=name)]
    for result in (*results, post.report(), results[0].agents):
        view = result._repr_html_()
        page = html.unescape(view) if view.startswith("<iframe") else view
        assert "<img" not in page
        assert name in html.unescape(page)


def test_tables():
    table = socc.Table(["id", "to"], [{"id": 1, "to": 2**60}, {"id": "a"}])
    assert list(table) == [{"id": 1, "to": 2**60}, {"id": "a", "to": None}]
    assert (table[-1]["id"], table["id"], len(table[:1])) == ("a", [1, "a"], 1)
    for frame in (table.to_pandas(), table.to_polars()):
        assert (list(frame["id"]), frame["to"][0]) == ([1, "a"], 2**60)
    assert list(socc.Table(["id"]).to_pandas().columns) == ["id"]
