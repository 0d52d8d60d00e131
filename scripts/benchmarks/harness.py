"""Times whole processes, compares their answers and prints the rows."""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

# A child starts with its parent's peak memory, so a small launcher stands between the two.
LAUNCHER = ["/usr/bin/time", "--quiet", "--format=%M", "--output"]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    #: Of the largest process among the command and its children; None if it was not measured.
    peak_mib: float | None
    #: None after a time-out.
    code: int | None
    stdout: str
    stderr: str

    @property
    def timed_out(self) -> bool:
        return self.code is None

    def json(self) -> Any:
        return json.loads(self.stdout)

    def __str__(self) -> str:
        if self.timed_out:
            return f"over {self.seconds:.0f} s"
        length = f"{self.seconds * 1000:.1f} ms" if self.seconds < 0.1 else f"{self.seconds:.2f} s"
        return length if self.peak_mib is None else f"{length}, {self.peak_mib:.0f} MiB"


@dataclass
class Bench:
    binary: Path
    #: For generated inputs; also the working folder of every command.
    folder: Path
    facebook: Path | None
    fixtures: Path = ROOT / "fixtures"
    missed: list[str] = field(default_factory=list)
    disagreements: list[str] = field(default_factory=list)

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text, encoding="utf-8")
        return path

    def measure(
        self, command: Sequence[str | Path], timeout: float = 120, repeat: int = 1
    ) -> Measurement:
        """The run with the median wall time. A time-out ends the repeats."""
        runs = []
        for _ in range(repeat):
            runs.append(self._once(command, timeout))
            if runs[-1].timed_out:
                return runs[-1]
        median = statistics.median_low(run.seconds for run in runs)
        return next(run for run in runs if run.seconds == median)

    def socc(self, *arguments: str | Path, timeout: float = 120, repeat: int = 1) -> Measurement:
        result = self.measure([self.binary, *arguments], timeout, repeat)
        if result.code not in (0, 1, 3, None):
            raise RuntimeError(f"socc {arguments} ended with {result.code}:\n{result.stderr}")
        return result

    def python(self, *arguments: str | Path, timeout: float = 120, repeat: int = 1) -> Measurement:
        """Runs the Python that has the peers."""
        return self.measure([sys.executable, *arguments], timeout, repeat)

    def _once(self, command: Sequence[str | Path], timeout: float) -> Measurement:
        with tempfile.TemporaryDirectory() as scratch:
            out, err, peak = (Path(scratch, name) for name in ("out", "err", "peak"))
            launcher = [*LAUNCHER, peak] if os.access(LAUNCHER[0], os.X_OK) else []
            expired = threading.Event()
            with out.open("wb") as stdout, err.open("wb") as stderr:
                started = time.perf_counter()
                child = subprocess.Popen(
                    [str(part) for part in (*launcher, *command)],
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=self.folder,
                    start_new_session=True,
                )
                timer = threading.Timer(timeout, _expire, (child.pid, expired))
                timer.start()
                try:
                    code = child.wait()
                except KeyboardInterrupt:
                    _expire(child.pid, expired)
                    raise
                finally:
                    seconds = time.perf_counter() - started
                    timer.cancel()
            if expired.is_set():
                return Measurement(timeout, None, None, "", "")
            mib = int(peak.read_text().split()[-1]) / 1024 if launcher else None
            texts = (path.read_text(errors="replace") for path in (out, err))
            return Measurement(seconds, mib, code, *texts)

    def agree(self, what: str, ours: object, theirs: object, tolerance: float = 0) -> None:
        """Records it if two answers to the same work differ."""
        if isinstance(ours, int | float) and isinstance(theirs, int | float):
            same = abs(ours - theirs) <= tolerance
        else:
            same = ours == theirs
        if not same:
            self.disagreements.append(f"{what}: {ours} against {theirs}")

    def heading(self, area: str) -> None:
        print(f"\n## {area}\n\n| work | socc | peer | ratio | target |\n|" + " --- |" * 5)

    def row(
        self,
        work: str,
        ours: object,
        peer: object = "",
        ratio: str = "",
        target: str = "",
        met: bool = True,
    ) -> None:
        if not met:
            self.missed.append(work)
        outcome = target and f"{target}: {'met' if met else 'missed'}"
        print(f"| {work} | {ours} | {peer} | {ratio} | {outcome} |", flush=True)

    def conclude(self) -> int:
        """Only a wrong answer fails the run: times depend on the machine."""
        print(f"\n{len(self.missed)} targets missed, {len(self.disagreements)} answers differ")
        for line in self.disagreements:
            print(f"  {line}")
        return 1 if self.disagreements else 0


def speedup(ours: Measurement, peer: Measurement) -> str:
    """How many times faster socc is; a lower bound if the peer timed out."""
    if ours.timed_out:
        return ""
    return f"{'over ' if peer.timed_out else ''}{peer.seconds / ours.seconds:,.1f}x"


def _expire(group: int, expired: threading.Event) -> None:
    """SIGTERM first, so that socc ends the solvers that it runs in groups of their own."""
    expired.set()
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGTERM)
        time.sleep(0.3)
        os.killpg(group, signal.SIGKILL)
