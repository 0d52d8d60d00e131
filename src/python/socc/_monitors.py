"""Monitors that are ready for any number of logs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from . import _native, _options
from ._audit import Audit, audit_of
from ._data import Files, Log, Path
from ._diagnostics import Diagnostic, warned
from ._options import ChosenOptions, Constant, MonitorOptions, Selection
from ._results import Report, Tests, report_of, tests_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Monitors:
    """The monitors of a spec or of a configuration, from `Spec.monitors` or `load_monitors`."""

    def __init__(self, native: _native.Monitors, files: Files) -> None:
        self._native, self._files = native, files
        self.diagnostics: list[Diagnostic] = warned(native.remarks())

    def monitor(self, log: Log | None, **options: Unpack[MonitorOptions]) -> Audit:
        """Checks a log, as `socc monitor` does.

        The log is a path, a list of dicts or a frame; a list of several; or a dict from file
        names to them, for a spec with named `log` blocks. `waivers` and each of `tables` may be
        a frame too.
        """
        reading = _options.reading(self._files, log, options, MonitorOptions)
        found, audit = self._native.run(reading, reading), None
        try:
            audit = audit_of(found)
        finally:
            found.release_state(audit is not None)
        return audit

    def test(self, tests: Selection = (), *, monitors: Selection = ()) -> Tests:
        """Runs the `test` blocks with these names, or all, as `socc test` does."""
        return tests_of(self._native.test(_options.selected(tests), _options.selected(monitors)))

    def report(self, log: Log, **options: Unpack[ChosenOptions]) -> Report:
        """The page of an audit, as `socc report --log` writes it."""
        reading = _options.reading(self._files, log, options, ChosenOptions)
        return report_of(self._native.report(reading))


def load_monitors(
    path: Path,
    *,
    node: str | None = None,
    constants: Mapping[str, Constant] | None = None,
    allow: Selection = (),
) -> Monitors:
    """Reads a configuration that `compile` wrote, or the monitors of a spec."""
    files = Files()
    loading = _options.loading(constants, allow)
    return Monitors(_native.Monitors(path, node, files.native, loading), files)
