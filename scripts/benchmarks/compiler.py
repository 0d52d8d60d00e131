"""Compiling a very large network, and the whole run on small specs."""

from benchmarks.graphs import random_links, write_cascade
from benchmarks.harness import Bench, Measurement

PAPER_EXAMPLES = ["leak1_followers", "leak2_sync", "leak3_reposts", "leak5_forgotten_sync"]


def compile_network(bench: Bench, people: int, per_link: bool) -> Measurement:
    links = random_links(people, 10 * people, seed=1)
    spec = write_cascade(bench, f"large_{people}", links, (0, 1), 0.1, per_link)
    return bench.socc("compile", spec, "--target", "prism", "-o", "compiled", repeat=3)


def run(bench: Bench) -> None:
    for per_link, coin in [(False, "person"), (True, "link")]:
        small, large = (compile_network(bench, people, per_link) for people in (10_000, 100_000))
        growth = large.seconds / small.seconds
        bench.row(
            f"compile 100,000 people and a million links, a coin per {coin}",
            large,
            f"a tenth of it: {small}",
            f"{growth:.1f} times as long",
            "10 s, 2 GiB, 15 times",
            large.seconds < 10 and (large.peak_mib or 0) < 2048 and growth <= 15,
        )
    specs = [bench.fixtures / f"{name}.spec" for name in PAPER_EXAMPLES]
    for command in (["check"], ["compile", "--target", "prism", "-o", "compiled"]):
        runs = [bench.socc(*command, spec, repeat=21) for spec in specs]
        slowest = max(runs, key=lambda each: each.seconds)
        title = f"{command[0]} the leakage paper's examples, the slowest"
        bench.row(title, slowest, target="10 ms", met=slowest.seconds < 0.01)
