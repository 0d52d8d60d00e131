"""Who can learn what: leak probabilities, knowledge and audits of logs, from one spec.

Start from `load`, `Spec` or `cascade`:

>>> import socc
>>> post = socc.cascade([(0, 1), (1, 2)], edges="flow", p=0.5, poster=0)
>>> post.explain("post", to=2).risk.exact
Fraction(1, 4)
"""

from . import _native
from ._answers import Answer, Answers
from ._audit import Audit
from ._cascade import cascade
from ._commands import doctor, format, verdict
from ._diagnostics import Diagnostic, Doubt, Error, Lint, Place, Undecided
from ._graph import Graph
from ._monitors import Monitors, load_monitors
from ._results import Estimates, Figure, MonitorNetwork, Negotiation, Report, Result, Tests
from ._risks import Explanation, Repair
from ._spec import Spec, load
from ._table import Table

__version__: str = _native.VERSION

__all__ = [
    "Answer",
    "Answers",
    "Audit",
    "Diagnostic",
    "Doubt",
    "Error",
    "Estimates",
    "Explanation",
    "Figure",
    "Graph",
    "Lint",
    "MonitorNetwork",
    "Monitors",
    "Negotiation",
    "Place",
    "Repair",
    "Report",
    "Result",
    "Spec",
    "Table",
    "Tests",
    "Undecided",
    "cascade",
    "doctor",
    "format",
    "load",
    "load_monitors",
    "verdict",
]
