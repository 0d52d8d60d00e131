"""A spec, with a method for each command."""

from __future__ import annotations

import copy
import os
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _data, _native, _options
from ._answers import Answer, Answers, answers_of
from ._audit import Audit
from ._data import Data, Files, Log, Path
from ._diagnostics import Diagnostic, bad_option, warned
from ._graph import Graph, as_ids, is_graph, name_of
from ._monitors import Monitors
from ._names import Names
from ._options import (
    CheckOptions,
    Constant,
    LogOptions,
    MonitorOptions,
    Number,
    ReportOptions,
    RiskOptions,
    Selection,
)
from ._results import (
    Estimates,
    MonitorNetwork,
    Negotiation,
    Report,
    Tests,
    estimates_of,
    monitor_network_of,
    negotiation_of,
    report_of,
)
from ._risks import Explanation, Repair, Runs, explanation_of, repair_of
from ._table import Table

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Spec:
    """A spec that has been read and checked. It keeps its network for any number of questions.

    `files` stands in for files that the text names: each is a `Graph`, a frame, a list of dicts,
    bytes, a text or a path. Other files are found beside `name`. `constants` overrides some, as
    `-D` does, and `allow` has the codes of warnings and doubts to leave out.
    """

    def __init__(
        self,
        text: str,
        *,
        files: Mapping[str, Graph | Data] | None = None,
        constants: Mapping[str, Constant] | None = None,
        allow: Selection = (),
        name: Path = "spec",
    ) -> None:
        if not isinstance(text, str):
            raise TypeError("Spec takes the text of a spec, and socc.load its path")
        self._start(name, text, files, constants, allow)

    def _start(
        self,
        name: Path,
        text: str | None,
        files: Mapping[str, Graph | Data] | None,
        constants: Mapping[str, Constant] | None,
        allow: Selection,
    ) -> None:
        self._name, self._files = os.fspath(name), Files()
        self._constants, self._allow = dict(constants or {}), _options.selected(allow)
        self._ids: dict[str, Hashable] = {}
        paths = {key: os.path.join(os.path.dirname(self._name), key) for key in files or {}}
        for key, data in (files or {}).items():
            if is_graph(data):
                data = Graph(data)
            if isinstance(data, Graph):
                self._ids = data._ids | self._ids
            own = data._native if isinstance(data, Graph) else data
            self._files.put(paths[key], own, keeps_index=True)
        self._load(text)
        # The spec would read a file from the disk in place of one that is given under a wrong name.
        named = [os.path.normpath(path) for path in self._native.files()]
        for key, path in paths.items():
            if os.path.normpath(path) not in named:
                folder = os.path.dirname(self._name) or "."
                others = ", ".join(repr(os.path.relpath(it, folder)) for it in named[1:])
                raise bad_option(f"the spec names no file {key!r}; it names {others or 'none'}")

    def _load(self, text: str | None, parameters: Selection = ()) -> Spec:
        loading = _options.loading(self._constants, self._allow, parameters)
        self._native = _native.Spec(self._name, text, self._files.native, loading)
        self._names = Names(self._ids, self._native.networks())
        self._monitors: dict[str | None, Monitors] = {}
        self._diagnostics = warned(self._native.remarks())
        return self

    def _agent(self, node: Hashable | None) -> str | None:
        if node is None or (isinstance(node, str) and name_of(node) not in self._ids):
            return node
        return name_of(node)

    def _cell(self, value: Any) -> Any:
        """A node by its name, and any other value as it is."""
        return name_of(value) if name_of(value) in self._ids else value

    def __deepcopy__(self, _memo: object) -> Spec:
        return self

    @property
    def text(self) -> str:
        """Its source."""
        return self._native.text()

    @property
    def checks(self) -> list[str]:
        """The names of its checks, in order."""
        return list(map(self._names.text, self._native.checks()))

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Its warnings, and the notes on what was read."""
        return list(self._diagnostics)

    def __repr__(self) -> str:
        return f"<socc.Spec {self._name!r} with the checks {self.checks}>"

    def with_constants(self, **constants: Constant) -> Spec:
        """A new spec with these constants overridden. A pair is a range."""
        other = copy.copy(self)
        other._constants = self._constants | constants
        return other._load(self.text)

    def with_text(self, statements: str) -> Spec:
        """A new spec with more statements, such as a check or the `patch` of a repair."""
        if not isinstance(statements, str):
            raise TypeError(f"expected statements as a str, not {statements!r}")
        return copy.copy(self)._load(f"{self.text.rstrip()}\n{statements}")

    @overload
    def check(
        self, name: str, *, sweep: None = None, **options: Unpack[CheckOptions]
    ) -> Answer: ...
    @overload
    def check(self, name: str, *, sweep: str, **options: Unpack[CheckOptions]) -> Answers: ...
    @overload
    def check(
        self,
        name: list[str] | tuple[str, ...] | None = None,
        *,
        sweep: str | None = None,
        **options: Unpack[CheckOptions],
    ) -> Answers: ...
    def check(
        self,
        name: Selection | None = None,
        *,
        sweep: str | None = None,
        **options: Unpack[CheckOptions],
    ) -> Answer | Answers:
        """Answers one check, a list of them, or all, as `socc check` does.

        `sweep="p=0:0.05:1"` repeats that for each value of a constant.
        """
        names, engines = _options.selected(name), _options.engines(options, CheckOptions)
        if name is not None and not names:
            raise bad_option("the list of checks is empty; without one, all are answered")
        answers = answers_of(self._native.check(names, sweep, engines), self._names)
        return answers[0] if isinstance(name, str) and sweep is None else answers

    def compile(
        self,
        target: Literal["prism", "smt", "monitor", "dot", "all"],
        *,
        check: str | None = None,
        literal: bool = False,
        parameters: Selection = (),
        hoa: bool = False,
        node: str | None = None,
        folder: Path | None = None,
    ) -> dict[str, str]:
        """The files that `socc compile` would write, from their names to their texts.

        It writes none. `folder` is where you will, if a configuration is to find tables from there.
        """
        _options.word("target", target, "prism", "smt", "monitor", "dot", "all")
        spec = copy.copy(self)._load(self.text, parameters) if parameters else self
        place = None if folder is None else self._files.path(folder)
        how = {"check": check, "literal": literal, "hoa": hoa, "node": node, "folder": place}
        files, remarks = spec._native.compile(target, how)
        warned(remarks)
        return dict(files)

    def explain(
        self,
        message: str,
        *,
        to: Hashable | None = None,
        believes: bool = False,
        **options: Unpack[RiskOptions],
    ) -> Explanation:
        """Everyone's chance of getting a message, or how `to` can, as `socc explain` shows it."""
        engines = _options.engines(options, RiskOptions)
        found = self._native.explain(message, self._agent(to), believes, engines)
        return explanation_of(found, self._names)

    def explain_monitor(
        self, root: str, *, timeout: _options.Duration | None = None
    ) -> MonitorNetwork:
        """What verdicts give away, and which faults they survive, as with `explain --monitor`."""
        engines = _options.engines({"timeout": timeout}, RiskOptions)
        return monitor_network_of(self._native.explain_monitor(root, engines))

    def repair(
        self,
        message: str,
        *,
        to: Hashable | None = None,
        risk: Number | None = None,
        budget: Number | None = None,
        minimise: Literal["risk", "size"] = "risk",
        change: Literal["links", "agents", "both"] = "both",
        costs: Data | None = None,
        **options: Unpack[RiskOptions],
    ) -> Repair:
        """The links to block and the agents to mute, as `socc repair` finds them."""
        files = self._files.copy()
        if self._ids and costs is not None and not _data.is_file(costs):
            columns = _data.columns_of(costs)
            cells = ([self._cell(it) for it in as_ids(own)] for own in columns.values())
            costs = [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]
        how = {
            "to": self._agent(to),
            "risk": None if risk is None else str(risk),
            "budget": None if budget is None else str(budget),
            "minimise": _options.word("minimise", minimise, "risk", "size"),
            "change": _options.word("change", change, "links", "agents", "both"),
            "costs": None if costs is None else files.add("costs", costs),
        }
        engines = _options.engines(options, RiskOptions)
        return repair_of(self._native.repair(message, files.native, how, engines), self._names)

    def simulate(self, runs: int = 1, *, seed: int = 0, summary: bool = False) -> Table:
        """Random runs, as `socc simulate` prints them. `learn` and `monitor` take the table.

        With `summary`, a row has the `size` and the `depth` of one run and message.
        """
        runs, seed = _options.count("runs", runs), _options.count("seed", seed, least=0)
        return Runs(self._native.simulate(runs, seed, summary), self._names)

    def learn(self, log: Log, *, confidence: float = 0.99, first_only: bool = False) -> Estimates:
        """Estimates the probability constants from a log of sends, as `socc learn` does."""
        reading = _options.reading(self._files, log, {}, LogOptions)
        return estimates_of(self._native.learn(reading, confidence, first_only))

    def negotiate(self, log: Log | None = None, **options: Unpack[LogOptions]) -> Negotiation:
        """How each policy is negotiated, after the breaches in a log if there is one."""
        reading = _options.reading(self._files, log, options, LogOptions)
        return negotiation_of(self._native.negotiate(reading))

    def monitors(self, node: str | None = None) -> Monitors:
        """Its monitors, or with `node` that one alone. They are compiled once."""
        if node not in self._monitors:
            self._monitors[node] = Monitors(self._native.monitors(node), self._files)
        return self._monitors[node]

    def monitor(
        self, log: Log | None, *, node: str | None = None, **options: Unpack[MonitorOptions]
    ) -> Audit:
        """Checks a log, as `socc monitor` does. `Monitors.monitor` says what a log may be."""
        return self.monitors(node).monitor(log, **options)

    def test(self, tests: Selection = (), *, monitors: Selection = ()) -> Tests:
        """Runs the `test` blocks with these names, or all, as `socc test` does."""
        return self.monitors().test(tests, monitors=monitors)

    def report(
        self,
        *,
        sweep: str | None = None,
        messages: Iterable[str] | str = (),
        to: Hashable | None = None,
        log: Log | None = None,
        **options: Unpack[ReportOptions],
    ) -> Report:
        """The page that `socc report` would write, with the audit of `log` if there is one."""
        engines = _options.engines(options, ReportOptions)
        reading = _options.reading(self._files, log, options, ReportOptions)
        chosen = _options.selected(messages)
        return report_of(self._native.report(sweep, chosen, self._agent(to), reading, engines))


def load(
    path: Path,
    *,
    files: Mapping[str, Graph | Data] | None = None,
    constants: Mapping[str, Constant] | None = None,
    allow: Selection = (),
) -> Spec:
    """Reads a spec file. The keywords are those of `Spec`."""
    spec = Spec.__new__(Spec)
    spec._start(path, None, files, constants, allow)
    return spec
