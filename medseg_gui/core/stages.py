"""One cache for every analysis step, so that a slider recomputes only the steps below it."""

import dataclasses
import functools
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, TypeVar

from medseg_gui.core.progress import Progress

LIMIT_BYTES = 512 * 2**20
_ENTRY_BYTES = 16 * 2**10  # Charged to every entry, so that tiny results cannot pile up without end.

Parameters = ParamSpec("Parameters")
Value = TypeVar("Value")


class StageCache:
    """Least recently used values, each tied to the life of the loaded data that it came from."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.used = 0
        self._entries: OrderedDict[tuple[int, Hashable], tuple[Any, int]] = OrderedDict()
        self._owners: set[int] = set()
        self._lock = threading.RLock()

    def fetch(self, owner: object, inputs: Hashable, compute: Callable[[], Value]) -> Value:
        key = (id(owner), inputs)
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                known: Value = self._entries[key][0]
                return known
        value = compute()
        size = _ENTRY_BYTES + _size(value)
        with self._lock:
            if size <= self.limit and key not in self._entries:
                if id(owner) not in self._owners:
                    self._owners.add(id(owner))
                    weakref.finalize(owner, self.forget, id(owner))
                self._entries[key] = value, size
                self.used += size
                while self.used > self.limit:
                    self.used -= self._entries.popitem(last=False)[1][1]
        return value

    def forget(self, owner_id: int) -> None:
        with self._lock:
            self._owners.discard(owner_id)
            for key in [key for key in self._entries if key[0] == owner_id]:
                self.used -= self._entries.pop(key)[1]


CACHE = StageCache(LIMIT_BYTES)


def stage(function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
    """Cache a step on its arguments.

    The first argument is the loaded data, known by identity. The others must be hashable, except a
    `Progress`, which is ignored. A stage calls the stages above it; nobody modifies what it returns.
    """

    @functools.wraps(function)
    def cached(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Value:
        inputs = (
            function,
            *(value for value in args[1:] if not isinstance(value, Progress)),
            *(item for item in kwargs.items() if not isinstance(item[1], Progress)),
        )
        return CACHE.fetch(args[0], inputs, lambda: function(*args, **kwargs))

    return cached


def release(data: object) -> None:
    """Drop everything computed from loaded data, and close it if it can be closed."""
    CACHE.forget(id(data))
    if close := getattr(data, "close", None):
        close()


def _size(value: object) -> int:
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if dataclasses.is_dataclass(value):
        return sum(_size(getattr(value, field.name)) for field in dataclasses.fields(value))
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    if isinstance(value, tuple | list):
        return sum(map(_size, value))
    return 8
