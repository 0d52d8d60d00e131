"""From the names in results back to the nodes of the caller's graphs."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any


class Names:
    """A node's avatar counts as the node. Every other agent keeps its name, avatars too."""

    def __init__(
        self, ids: Mapping[str, Hashable] | None = None, networks: Iterable[str] = ()
    ) -> None:
        self._ids = ids or {}
        self._endings = [f"@{network}" for network in networks if ids]

    def node(self, name: str | None) -> Any:
        if name is None or name in self._ids:
            return name if name is None else self._ids[name]
        ending = self._ending(name)
        return self._ids[name.removesuffix(ending)] if ending else name

    def network(self, name: str | None) -> str | None:
        """Where it is, if it is the avatar of a node."""
        return (name and self._ending(name)[1:]) or None

    def _ending(self, name: str) -> str:
        for ending in () if name in self._ids else self._endings:
            if name.endswith(ending) and name.removesuffix(ending) in self._ids:
                return ending
        return ""

    def ends(self, start: str, end: str | None) -> tuple[Any, Any]:
        """The two ends of a send. One to the sender's own avatar is a post, and goes to `None`."""
        is_post = self.network(end) and self.node(start) == self.node(end)
        return self.node(start), None if is_post else self.node(end)

    def route(self, names: list[str]) -> list[Any]:
        nodes = list(map(self.node, names))
        return [node for at, node in enumerate(nodes) if at == 0 or node != nodes[at - 1]]

    def text(self, text: str) -> str:
        if not self._ids:
            return text
        for ending in map(re.escape, self._endings):
            fact = rf"(`[^`]*`|[^\s,]+){ending} \w+ [^=\n]*= (true|false)"
            text = re.sub(rf", {fact}|{fact}(, )?", "", text)
            text = re.sub(rf"{ending}(?![\w@]|\.\w)", "", text)
        return text.replace("`", "")

    def within(self, value: Any) -> Any:
        """The same for all of some JSON, where `agent` and `agents` hold names."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.within(it) for it in value]
        if not isinstance(value, dict):
            return value
        # What an avatar has received must not pass for what its owner has.
        kept = (key for key in value if not any(f"{it} " in key for it in self._endings))
        plain = {self.text(key): self.within(value[key]) for key in kept}
        if isinstance(value.get("agent"), str):
            plain["agent"] = self.node(value["agent"])
        if isinstance(value.get("agents"), list):
            plain["agents"] = list(dict.fromkeys(map(self.node, value["agents"])))
        return plain
