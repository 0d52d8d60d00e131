"""The rows of a result."""

from __future__ import annotations

import html
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    from pandas import DataFrame as _Pandas  # type: ignore[import, unused-ignore]
    from polars import DataFrame as _Polars  # type: ignore[import, unused-ignore]

Row = dict[str, Any]
MOST_SHOWN = 20


class Table:
    """Rows that iterate as dicts. `table[0]` is a row, and `table["name"]` a column's values."""

    def __init__(self, columns: Iterable[str], rows: Iterable[Mapping[str, Any]] = ()) -> None:
        rows = list(rows)
        self._columns = {name: [row.get(name) for row in rows] for name in columns}
        self._length = len(rows)

    @property
    def columns(self) -> list[str]:
        """Their names."""
        return list(self._columns)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Row]:
        return (self[at] for at in range(len(self)))

    @overload
    def __getitem__(self, key: int) -> Row: ...
    @overload
    def __getitem__(self, key: str) -> list[Any]: ...
    @overload
    def __getitem__(self, key: slice) -> Table: ...
    def __getitem__(self, key: int | str | slice) -> Row | list[Any] | Table:
        if isinstance(key, str):
            return list(self._columns[key])
        if isinstance(key, slice):
            return Table(self._columns, (self[at] for at in range(len(self))[key]))
        return {name: values[key] for name, values in self._columns.items()}

    def __eq__(self, other: object) -> bool:
        return self._columns == other._columns if isinstance(other, Table) else NotImplemented

    def to_pandas(self) -> _Pandas:
        """As a pandas frame. Whole numbers stay whole where some are missing."""
        import pandas

        def series(values: list[Any]) -> Any:
            kinds = set(map(type, values))
            if kinds == {int, type(None)} and all(abs(it or 0) < 2**63 for it in values):
                return pandas.Series(values, dtype="Int64")
            return pandas.Series(values, dtype=object if int in kinds and len(kinds) > 1 else None)

        return pandas.DataFrame({name: series(values) for name, values in self._columns.items()})

    def to_polars(self) -> _Polars:
        """As a Polars frame. A column that mixes types holds objects."""
        import polars

        def series(name: str, values: list[Any]) -> Any:
            try:
                return polars.Series(name, values)
            except (TypeError, OverflowError):
                return polars.Series(name, values, dtype=polars.Object)

        return polars.DataFrame([series(*column) for column in self._columns.items()])

    def __repr__(self) -> str:
        lines = [self.columns, *self._shown()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        text = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n".join([*text, self._count()])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(it)}</{tag}>' for it in cells)}</tr>"

        head, body = row("th", self.columns), "".join(row("td", it) for it in self._shown())
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table><p>{self._count()}</p>"

    def _shown(self) -> list[list[str]]:
        return [[_cell(value) for value in row.values()] for row in self[:MOST_SHOWN]]

    def _count(self) -> str:
        more = f", of which {MOST_SHOWN} are shown" if len(self) > MOST_SHOWN else ""
        return f"({len(self):,} row{'' if len(self) == 1 else 's'}{more})"


def _cell(value: object) -> str:
    if isinstance(value, float):
        # Only 1 may look like 1.
        short = f"{value:.6g}"
        return repr(value) if short == "1" and value != 1 else short
    text = "" if value is None else str(value)
    return text if text.isprintable() else repr(text)
