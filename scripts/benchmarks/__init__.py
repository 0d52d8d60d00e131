"""The benchmarks that `scripts/bench` runs, a module for each area."""
