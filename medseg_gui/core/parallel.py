"""Files worked on side by side, as many as the cores and the memory allow."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from medseg_gui.core.progress import Progress

MOST_BYTES_AT_ONCE = 512 * 2**20
"""Of input on disk. An analysis takes a few times its file, and a larger file is worked on alone."""
_POLL_SECONDS = 0.05

Item = TypeVar("Item")
Value = TypeVar("Value")


def in_parallel(
    work: Callable[[Item, Progress], Value],
    items: Sequence[Item],
    size: Callable[[Item], int],
    progress: Progress,
) -> list[Value]:
    """The values in the items' order. However it ends, no thread is still at work when it returns."""
    from joblib import cpu_count  # Slow to import, and most runs have one file.

    cores, stop = cpu_count(), threading.Event()
    futures: list[Future[Value]] = []
    running: dict[Future[Value], int] = {}

    def wait_while(busy: Callable[[], bool]) -> None:
        while running and busy():
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                del running[future]
                future.result()
            done = len(futures) - len(running)
            progress.update(done / len(items), f"{done} of {len(items)} files")

    def start(pool: ThreadPoolExecutor, item: Item) -> None:
        needed = size(item)
        wait_while(lambda: len(running) >= cores or sum(running.values()) + needed > MOST_BYTES_AT_ONCE)
        futures.append(pool.submit(work, item, Progress(cancelled=stop)))
        running[futures[-1]] = needed

    with ThreadPoolExecutor(cores, "file") as pool:
        try:
            for item in items:
                start(pool, item)
            wait_while(lambda: True)
        finally:
            stop.set()
    return [future.result() for future in futures]
