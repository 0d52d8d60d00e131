"""The Python package: further questions to a loaded network, and frames beside files.

Unlike the other areas, this times calls in one process.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any, TypeVar

import polars as pl

import socc
from benchmarks.graphs import random_links
from benchmarks.harness import Bench
from benchmarks.rules import PROPS, RECORDS, RULES, write_log

T = TypeVar("T")
PEOPLE = 500_000
LINKS_EACH = 5
#: So few that a question's time is nearly all its set-up.
RUNS = 1000
WORK = {
    "four rules": PROPS + "".join(f"monitor {name} {{ {it} }}\n" for name, it in RULES.items()),
    "one `observe`": 'prop bad = event == "read" & user == "nobody"; monitor m { observe G !bad; }',
}


def timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def questions(bench: Bench) -> None:
    links = random_links(PEOPLE, LINKS_EACH * PEOPLE, seed=1)
    frame = pl.DataFrame(links, schema=["source", "target"], orient="row")
    copying, graph = timed(lambda: socc.Graph(frame, edges="flow"))
    bench.row(f"`Graph` of {PEOPLE:,} people, from a frame", f"{copying:.2f} s")
    loading, post = timed(lambda: socc.cascade(graph, p=0.15, poster=0))
    bench.row("`cascade`", f"{loading:.2f} s")
    first, answer = timed(lambda: post.check("reach", engine="sample", samples=RUNS))
    bench.row(f"the first check, {RUNS:,} runs", f"{first:.2f} s")
    for title, question in (
        (
            "it again, with another seed",
            lambda: post.check("reach", engine="sample", samples=RUNS, seed=1),
        ),
        ("then `simulate(summary=True)`", lambda: post.simulate(RUNS, summary=True)),
    ):
        seconds, _ = timed(question)
        share = seconds / (loading + first)
        peer = f"loading and the first: {loading + first:.2f} s"
        bench.row(title, f"{seconds:.2f} s", peer, f"{share:.0%}", "a fifth", share <= 0.2)
    again = post.check("reach", engine="sample", samples=RUNS)
    bench.agree("the same question again", again.value, answer.value)


def frames(bench: Bench) -> None:
    files = {ending: bench.folder / f"audit.{ending}" for ending in ("jsonl", "csv", "parquet")}
    write_log(files["jsonl"], RECORDS, None)
    seconds = pl.read_ndjson(files["jsonl"])
    dated = seconds.with_columns(pl.from_epoch("time").dt.replace_time_zone("UTC"))
    for times, frame in (("Unix seconds", seconds), ("timestamps", dated)):
        if frame is dated:
            frame.write_ndjson(files["jsonl"])
        frame.write_csv(files["csv"])
        frame.write_parquet(files["parquet"])
        for work, text in WORK.items():
            logs = {"Polars": frame, "pandas": frame.to_pandas(), **files}
            compare(bench, f"{RECORDS:,} records with {times}, {work}", socc.Spec(text), logs)


def compare(bench: Bench, title: str, spec: socc.Spec, logs: dict[str, Any]) -> None:
    """The logs take turns, so that a busy moment hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in logs}
    found = set()
    for name in list(logs) * 15:
        seconds, audit = timed(lambda name=name: spec.monitor(logs[name], until="end"))  # type: ignore[misc]
        times[name].append(seconds)
        found.add((audit.status, tuple(audit.violations["step"])))
    bench.agree(title, len(found), 1)
    medians = {name: statistics.median(own) for name, own in times.items()}
    shown = [f"{name} {seconds:.2f} s" for name, seconds in medians.items()]
    seconds_of = list(medians.values())
    ratio = min(seconds_of[2:]) / max(seconds_of[:2])
    bench.row(title, ", ".join(shown[:2]), ", ".join(shown[2:]), f"{ratio:.1f}x", "1x", ratio >= 1)


def run(bench: Bench) -> None:
    questions(bench)
    frames(bench)
