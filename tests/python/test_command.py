"""The module gives the answers of the command."""

import csv
import io
import json
import math
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from conftest import FIXTURES, command, command_json

import socc

SPECS = sorted(path.name for path in FIXTURES.glob("*.spec"))
LOGS = [
    ("boss", "boss.jsonl"),
    ("calendar", "calendar.jsonl"),
    ("cloudtrail", "trail"),
    ("crm", "crm.csv"),
    ("gdpr", "gdpr.csv"),
    ("parking", "parking.csv"),
]
SYNC = "fixtures/leak5_forgotten_sync.spec"


@pytest.mark.parametrize("name", SPECS)
def test_checks(name):
    run = command("check", f"fixtures/{name}", "--json", "--solver", "builtin")
    spec = socc.load(f"fixtures/{name}")
    if run.returncode == 2:
        with pytest.raises(socc.Error) as raised:
            spec.check()
        assert raised.value.code == json.loads(run.stderr.splitlines()[-1])["code"] == "E0703"
        return
    answers = spec.check(solver="builtin")
    assert answers.exit_code == run.returncode
    for ours, theirs in zip(answers, json.loads(run.stdout)["checks"], strict=True):
        assert ours.value == (float(theirs.pop("value")) if "value" in theirs else None)
        assert ours.exact == (Fraction(theirs.pop("exact")) if "exact" in theirs else None)
        for key in ("interval", "range"):
            assert getattr(ours, key) == (tuple(theirs.pop(key)) if key in theirs else None)
        assert [vars(doubt) for doubt in ours.doubts] == theirs.pop("doubts", [])
        for key in ("name", "verdict", "witness", "reason", "engine", "samples"):
            assert getattr(ours, key) == theirs.pop(key, None)
        del theirs["seconds"]
        assert ours.evidence == theirs


@pytest.mark.parametrize(("name", "log"), LOGS)
def test_monitors(name, log):
    spec, log = f"fixtures/{name}.spec", f"fixtures/logs/{log}"
    run = command("monitor", spec, log, "--until", "end", "--format", "csv")
    audit = socc.load(spec).monitor(log, until="end")
    rows = list(csv.DictReader(io.StringIO(run.stdout)))
    assert audit.exit_code == run.returncode == 1
    for table, status in ((audit.violations, "violated"), (audit.pending, "pending")):
        ours = [(it["monitor"], it["key"] or "", it["file"], str(it["line"])) for it in table]
        theirs = [it for it in rows if it["status"] == status]
        assert ours == [(it["monitor"], it["key"], it["file"], it["line"]) for it in theirs]
    assert sum(audit.coverage["violations"]) == len(audit.violations)
    assert socc.load(spec).monitor(log, until="end", format="csv").output == run.stdout


def test_options_reach_the_engines():
    theirs, _ = command_json(
        *("check", "fixtures/leak3_reposts.spec", "--check", "leak", "-D", "p=1/3"),
        *("--engine", "sample", "--samples", "2000", "--seed", "7", "--confidence", "0.9"),
    )
    spec = socc.load("fixtures/leak3_reposts.spec", constants={"p": Fraction(1, 3)})
    ours = spec.check("leak", engine="sample", samples=2e3, seed=7, confidence=0.9)
    assert (list(ours.interval), ours.samples) == (theirs["checks"][0]["interval"], 2000)


def test_sweeps_and_ranges():
    spec = socc.load("fixtures/leak3_reposts.spec")
    table = spec.check("leak", sweep="p=0:0.5:1").to_polars()
    assert table.select("p", "value").rows() == [(0, 0), (0.5, 0.75), (1, 1)]
    assert spec.with_constants(p=(0.1, 0.5)).check("leak").range == (0.19, 0.75)
    assert spec.check("leak").exact == Fraction(19, 100)


def test_compile_and_verdict():
    files = socc.load("fixtures/boss.spec").compile("all", folder="out")
    command("compile", "fixtures/boss.spec", "--target", "all", "-o", "out")
    assert files == {path.name: path.read_text() for path in Path("out").iterdir()}
    # No solver has replied.
    assert socc.verdict("out").exit_code == command("verdict", "out").returncode == 3
    monitors = socc.load_monitors("out/boss.monitor.json")
    assert monitors.monitor("fixtures/logs/boss.jsonl").violations["step"] == [6]
    assert "gripe.kept" in monitors.report("fixtures/logs/boss.jsonl").html
    model = socc.load("fixtures/leak3_reposts.spec").compile("prism", parameters="p")
    command("compile", "fixtures/leak3_reposts.spec", "--target", "prism", "--param", "p")
    assert model["leak3_reposts.prism"] == Path("leak3_reposts.prism").read_text()


def test_explain():
    theirs, _ = command_json("explain", SYNC, "gripe")
    ours = socc.load(SYNC).explain("gripe").agents
    assert [(it["name"], it["value"]) for it in ours] == [
        (it["name"], it["value"]) for it in theirs["agents"]
    ]
    theirs, _ = command_json("explain", SYNC, "gripe", "--to", "charlie")
    ours = socc.load(SYNC).explain("gripe", to="charlie")
    assert ours.risk.exact == Fraction(theirs["exact"]) == Fraction(109, 1000)
    assert ours.routes["agents"] == [route["agents"] for route in theirs["routes"]]
    assert ours.removals["value"] == [removal["value"] for removal in theirs["removals"]]


def test_repair():
    theirs, _ = command_json("repair", SYNC, "gripe", "--to", "charlie", "--risk", "0.05")
    spec = socc.load(SYNC)
    ours = spec.repair("gripe", to="charlie", risk=0.05)
    assert ours.changes["name"] == [change["name"] for change in theirs["changes"]] == ["mirror"]
    assert ours.after.exact == Fraction(theirs["after"]["exact"])
    assert spec.with_text(ours.patch).explain("gripe", to="charlie").risk == ours.after


def test_simulate_and_learn():
    spec = socc.load("fixtures/leak3_reposts.spec")
    run = command("simulate", "fixtures/leak3_reposts.spec", "--runs", 300, "--seed", 2)
    runs = spec.simulate(300, seed=2)
    present = [{key: it for key, it in row.items() if it is not None} for row in runs]
    assert present == [json.loads(line) for line in run.stdout.splitlines()]
    Path("runs.jsonl").write_text(run.stdout)
    theirs, _ = command_json("learn", "fixtures/leak3_reposts.spec", "runs.jsonl")
    for log in (runs, runs.to_pandas(), "runs.jsonl"):
        assert spec.learn(log).constants["value"] == [theirs["constants"][0]["value"]]
    low, high = spec.with_constants(**spec.learn(runs).ranges).check("leak").range
    assert low < 0.19 < high


def test_negotiate():
    log = "fixtures/logs/calendar.jsonl"
    theirs, _ = command_json("negotiate", "fixtures/calendar.spec", "--log", log)
    ours = socc.load("fixtures/calendar.spec").negotiate(log)
    assert (list(ours.transactions), list(ours.conduct)) == (
        theirs["transactions"],
        theirs["conduct"],
    )
    assert "breaches bob 1;" in ours.patch


def test_the_smaller_commands():
    theirs, _ = command_json("explain", "fixtures/parking.spec", "--monitor", "exit")
    assert socc.load("fixtures/parking.spec").explain_monitor("exit").fewest == theirs["fewest"]
    assert socc.load("fixtures/audit/gdpr.spec").test().tests["verdict"] == ["passed"]
    assert socc.format("agent  bob ,jim;") == "agent bob, jim;\n"
    assert socc.doctor()["name"] == [it["name"] for it in command_json("doctor")[0]["tools"]]
    assert command("--version").stdout == f"socc {socc.__version__}\n"


def test_nodes():
    spec, log = socc.load("fixtures/parking.spec"), "fixtures/logs/parking.csv"
    stream = spec.monitor(log, node="spaces").output
    assert stream == command("monitor", "fixtures/parking.spec", log, "--node", "spaces").stdout
    assert spec.monitor(log, node="exit", inputs={"spaces": stream}).exit_code == 1


def test_report():
    report = socc.load("fixtures/boss.spec").report()
    report.save("ours.html")
    assert command("report", "fixtures/boss.spec").returncode == report.exit_code == 1
    assert Path("ours.html").read_bytes() == Path("boss.html").read_bytes()


def test_an_infinite_value():
    text = "var x: 0..1; agent eve { observes x; } program p { x ~ 0..1; }"
    answer = socc.Spec(text + "check e: after p: epsilon[eve](x);").check("e")
    assert answer.value == math.inf


def test_the_command_as_a_module():
    run = subprocess.run([sys.executable, "-m", "socc", "check"], capture_output=True, text=True)
    assert (run.returncode, "Usage: socc check" in run.stderr) == (2, True)
