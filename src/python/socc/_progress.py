"""The progress bar of a long call, in a terminal or a notebook."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

# In seconds: a call that ends sooner shows nothing.
PATIENCE = 0.5
BETWEEN_DRAWINGS = 0.2
WIDTH = 30


class Bar:
    """The native module makes one for a call that takes a while. It leaves no trace."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._next = self._started + PATIENCE
        self._cell: Any = None
        self._drawn = 0

    def update(self, done: int, total: int) -> None:
        now = time.monotonic()
        if now < self._next:
            return
        self._next = now + BETWEEN_DRAWINGS
        # Exact methods and streams do not know how far they have come.
        share = done / total if done < total else None
        label = f"socc: {now - self._started:.0f} s"
        if _is_notebook():
            value = "" if share is None else f' value="{share:.3f}"'
            self._show({"text/html": f"<progress{value}></progress> {label}", "text/plain": label})
        elif sys.stderr and sys.stderr.isatty() and not os.environ.get("NO_COLOR"):
            if share is not None:
                label += f" [{'#' * int(share * WIDTH):{WIDTH}}] {share:.0%}"
            self._write(label)

    def close(self) -> None:
        if self._cell:
            self._show({"text/html": "", "text/plain": ""})
        elif self._drawn:
            self._write("")

    def _write(self, line: str) -> None:
        print(f"\r{line:{self._drawn}}", end="\r", file=sys.stderr, flush=True)
        self._drawn = len(line)

    def _show(self, views: dict[str, str]) -> None:
        if self._cell:
            self._cell.update(views, raw=True)
        else:
            self._cell = sys.modules["IPython.display"].display(views, raw=True, display_id=True)


def _is_notebook() -> bool:
    is_loaded = "IPython.display" in sys.modules
    return is_loaded and hasattr(sys.modules["IPython"].get_ipython(), "kernel")
