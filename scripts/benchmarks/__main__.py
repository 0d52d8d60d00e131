"""Runs the benchmarks of each area and prints one table."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Bench

AREAS = [
    "sampling",
    "cascades",
    "exact",
    "reliability",
    "repair",
    "learning",
    "knowledge",
    "chances",
    "protocols",
    "monitors",
    "rules",
    "audit",
    "compiler",
    "python",
]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}")
    parser.add_argument("--socc", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--facebook", type=Path, help="SNAP's facebook_combined.txt; its rows are left out without"
    )
    parser.add_argument("--keep", type=Path, help="leave the generated inputs in this folder")
    options = parser.parse_args()
    for area in set(options.areas) - set(AREAS):
        parser.error(f"there is no area {area}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        facebook = options.facebook.resolve() if options.facebook else None
        bench = Bench(options.socc.resolve(), folder, facebook)
        for area in options.areas or AREAS:
            bench.heading(area)
            importlib.import_module(f"benchmarks.{area}").run(bench)
    return bench.conclude()


sys.exit(main())
