"""Exact probabilities on random graphs, beside Storm on the faithful model and ProbLog."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.graphs import Link, random_links, reached_in_order, write_cascade
from benchmarks.harness import Bench, Measurement, speedup

CHANCE = 0.3
LIMIT = 10
SEEDS = 5
SIZES = [*range(10, 50, 5), *range(50, 201, 10)]


@dataclass(frozen=True)
class Problem:
    spec: Path
    program: Path


#: The run, and the probability if there is one.
Solver = Callable[[Bench, Problem], tuple[Measurement, float | None]]


def problem(bench: Bench, people: int, count: int, seed: int) -> Problem:
    """From the person who can reach most, to the person farthest from them."""
    links = random_links(people, count, seed)
    reached = max((reached_in_order(links, start) for start in range(people)), key=len)
    ends, name = (reached[0], reached[-1]), f"random_{people}_{count}_{seed}"
    return Problem(
        write_cascade(bench, name, links, ends, CHANCE),
        bench.write(f"{name}.pl", problog_program(links, ends)),
    )


def problog_program(links: list[Link], ends: Link) -> str:
    source, target = ends
    reposters = sorted({sender for sender, _ in links} - {source})
    lines = [f"link({sender}, {receiver})." for sender, receiver in links]
    lines += [f"{CHANCE}::reposts({person})." for person in reposters]
    lines += [
        f"sends({source}).",
        "sends(X) :- received(X), reposts(X).",
        "received(Y) :- link(X, Y), sends(X).",
        f"query(received({target})).",
    ]
    return "\n".join(lines) + "\n"


def checked(*options: str) -> Solver:
    def solve(bench: Bench, work: Problem) -> tuple[Measurement, float | None]:
        run = bench.socc("check", work.spec, "--json", *options, timeout=LIMIT)
        return run, None if run.timed_out else run.json()["checks"][0].get("value")

    return solve


def problog(bench: Bench, work: Problem) -> tuple[Measurement, float | None]:
    run = bench.python("-m", "problog", work.program, timeout=LIMIT)
    return run, float(run.stdout.split()[-1]) if run.code == 0 else None


SOCC = checked("--engine", "exact")
PEERS: dict[str, Solver] = {"Storm": checked("--engine", "storm", "--literal"), "ProbLog": problog}


def largest(bench: Bench, solver: Solver, density: int) -> str:
    """The last size before the first at which most of three graphs are not solved in time."""
    best = "none"
    for people in SIZES:
        solved: list[Measurement] = []
        for seed in range(3):
            if len(solved) == 2 or seed - len(solved) == 2:
                break
            work = problem(bench, people, density * people, seed)
            run, value = solver(bench, work)
            if value is not None:
                solved.append(run)
                if solver is not SOCC:
                    bench.agree(work.spec.name, SOCC(bench, work)[1], value, 1e-6)
        if len(solved) < 2:
            return best
        best = f"{people} people ({max(solved, key=lambda run: run.seconds)})"
    return f"at least {best}"


def run(bench: Bench) -> None:
    for people, count in [(45, 135), (70, 140)]:
        works = [problem(bench, people, count, seed) for seed in range(SEEDS)]
        results = [(*SOCC(bench, work), work) for work in works]
        slowest, value, work = max(results, key=lambda result: result[0].seconds)
        met = slowest.seconds < 5 and all(result[1] is not None for result in results)
        for name, solver in PEERS.items():
            theirs, their_value = solver(bench, work)
            if their_value is not None:
                bench.agree(work.spec.name, value, their_value, 1e-6)
            title = f"{people} people, {count} links, the slowest of {SEEDS} graphs"
            shown = theirs if theirs.timed_out or their_value is not None else "no answer"
            bench.row(title, slowest, f"{name}: {shown}", speedup(slowest, theirs), "5 s", met)
    for density in (2, 3):
        peers = "; ".join(
            f"{name}: {largest(bench, each, density)}" for name, each in PEERS.items()
        )
        title = f"largest solved in {LIMIT} s, {density} links a person"
        bench.row(title, largest(bench, SOCC, density), peers)
