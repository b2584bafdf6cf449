"""How a running job talks to whoever started it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from medseg_gui.core.errors import Cancelled

Item = TypeVar("Item")


@dataclass(frozen=True)
class Progress:
    """`Progress()` reports to nobody and is never cancelled."""

    on_update: Callable[[float, str], None] | None = None
    on_partial: Callable[[Any], None] | None = None
    focus: Any = None
    """What is on screen, in the modality's own terms (a frame number, say): compute it first."""
    cancelled: threading.Event = field(default_factory=threading.Event)
    span: tuple[float, float] = (0.0, 1.0)

    def check(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled

    def update(self, fraction: float, message: str = "") -> None:
        self.check()
        if self.on_update:
            self.on_update(self._overall(fraction), message)

    def partial(self, build: Callable[[], Any]) -> None:
        """Show an unfinished result. It is only built if someone is watching, and never exported."""
        self.check()
        if self.on_partial:
            self.on_partial(build())

    def part(self, start: float, stop: float) -> "Progress":
        """The same job, for a step that runs from `start` to `stop` of this one."""
        return replace(self, span=(self._overall(start), self._overall(stop)))

    def each(self, items: Sequence[Item], message: str = "") -> Iterator[Item]:
        for index, item in enumerate(items):
            self.update(index / len(items), message)
            yield item

    def _overall(self, fraction: float) -> float:
        start, stop = self.span
        return start + fraction * (stop - start)
