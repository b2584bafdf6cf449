"""One cache for every analysis step and every file, so that a slider recomputes only the steps below it."""

import dataclasses
import functools
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from medseg_gui.core.files import stamp
from medseg_gui.core.progress import Progress

LIMIT_BYTES = 512 * 2**20
_ENTRY_BYTES = 16 * 2**10  # Charged to every entry, so that tiny results cannot pile up without end.
_WAIT_SECONDS = 0.02  # How often a thread that waits for another's value looks whether it was cancelled.
_SHELF = "_cached_stages"

Parameters = ParamSpec("Parameters")
Value = TypeVar("Value")


@dataclass(eq=False)
class _Entry:
    key: Hashable
    shelf: "weakref.ref[_Shelf]"
    settled: threading.Event = field(default_factory=threading.Event)
    computed: bool = False
    value: Any = None


class _Shelf(dict[Hashable, _Entry]):
    """One owner's entries. Only the owner holds it, so a value that refers back keeps nothing alive."""


class StageCache:
    """Least recently used values, each tied to the life of the loaded data that it came from."""

    def __init__(self, limit: int, cost: Callable[[Any], int]) -> None:
        self._limit, self._cost = limit, cost
        self._used = 0
        self._costs: OrderedDict[weakref.ref[_Entry], int] = OrderedDict()
        self._freed: list[weakref.ref[_Entry]] = []
        self._lock = threading.Lock()

    @property
    def used(self) -> int:
        with self._lock:
            self._trim()
            return self._used

    def fetch(self, owner: object, key: Hashable, compute: Callable[[], Value], progress: Progress) -> Value:
        """Of two threads that want one value, the second waits; it takes over if the first gives up."""
        while True:
            entry, is_new = self._claim(owner, key)
            if is_new:
                self._fill(entry, compute)
            while not entry.settled.wait(_WAIT_SECONDS):
                progress.check()
            if entry.computed:
                value: Value = entry.value
                return value

    def _claim(self, owner: object, key: Hashable) -> tuple[_Entry, bool]:
        with self._lock:
            shelf: _Shelf = vars(owner).setdefault(_SHELF, _Shelf())
            if entry := shelf.get(key):
                if (reference := weakref.ref(entry)) in self._costs:
                    self._costs.move_to_end(reference)
                return entry, False
            entry = shelf[key] = _Entry(key, weakref.ref(shelf))
            return entry, True

    def _fill(self, entry: _Entry, compute: Callable[[], Any]) -> None:
        cost = None
        try:
            entry.value = compute()
            entry.computed, cost = True, self._cost(entry.value)
        finally:
            with self._lock:
                if cost is None or cost > self._limit:
                    _unshelve(entry)
                else:
                    self._costs[weakref.ref(entry, self._freed.append)] = cost
                    self._used += cost
                    self._trim()
            entry.settled.set()

    def _trim(self) -> None:
        while self._freed:
            self._used -= self._costs.pop(self._freed.pop(), 0)
        while self._used > self._limit:
            reference, cost = self._costs.popitem(last=False)
            self._used -= cost
            if entry := reference():
                _unshelve(entry)


def _unshelve(entry: _Entry) -> None:
    if shelf := entry.shelf():
        shelf.pop(entry.key, None)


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


CACHE = StageCache(LIMIT_BYTES, lambda value: _ENTRY_BYTES + _size(value))


def stage(function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
    """Cache a step on its arguments.

    The first argument is the loaded data, known by identity. The others must be hashable, except a
    `Progress`, which is ignored. A `Path` stands for what the file holds now. A stage calls the stages
    above it; nobody modifies what it returns.
    """

    @functools.wraps(function)
    def cached(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Value:
        key, progress = _key(args[1:], kwargs)
        return CACHE.fetch(args[0], (function, key), lambda: function(*args, **kwargs), progress)

    return cached


def file_stage(keep: int) -> Callable[[Callable[Parameters, Value]], Callable[Parameters, Value]]:
    """Like `stage`, for what is read from files that sources share, such as a library: `keep` values."""

    def decorate(function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
        cache = StageCache(keep, lambda value: 1)

        @functools.wraps(function)
        def cached(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Value:
            key, progress = _key(args, kwargs)
            return cache.fetch(cache, key, lambda: function(*args, **kwargs), progress)

        return cached

    return decorate


def release(data: object) -> None:
    """Drop everything computed from loaded data, and close it if it can be closed."""
    vars(data).pop(_SHELF, None)
    if close := getattr(data, "close", None):
        close()


def _key(args: Sequence[object], kwargs: Mapping[str, object]) -> tuple[Hashable, Progress]:
    parts, progress = [], _UNWATCHED
    for name, value in (*enumerate(args), *kwargs.items()):
        if isinstance(value, Progress):
            progress = value
        else:
            parts.append((name, value, stamp(value)) if isinstance(value, Path) else (name, value))
    return tuple(parts), progress


_UNWATCHED = Progress()
