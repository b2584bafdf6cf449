import gc
import os
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from medseg_gui.core.errors import Cancelled
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import StageCache, file_stage, release, stage


class Data:
    pass


def test_a_stage_runs_once_for_each_input_until_its_data_is_released():
    calls, data = [], Data()
    step = stage(lambda data, value, progress: calls.append(value))
    for value in (1, 1, 2, 1):
        step(data, value, Progress())
    release(data)
    step(data, 1, Progress())
    assert calls == [1, 2, 1]


def test_the_cache_keeps_within_its_bytes_and_empties_with_its_data():
    cache, data = StageCache(10**6, len), Data()
    for value in range(10):
        cache.fetch(data, value, lambda: np.zeros(300_000, np.uint8), Progress())
    assert 600_000 < cache.used <= 10**6
    del data
    assert cache.used == 0


def test_a_value_that_refers_to_its_data_does_not_keep_it_alive():
    data = Data()
    stage(lambda data: lambda: data)(data)
    reference = weakref.ref(data)
    del data
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("first_is_cancelled", [False, True])
def test_two_threads_that_want_one_stage_compute_it_once(first_is_cancelled):
    data, calls, started, finish = Data(), [], threading.Event(), threading.Event()

    @stage
    def step(data, progress):
        calls.append(progress)
        started.set()
        finish.wait()
        progress.check()
        return object()

    progresses = Progress(), Progress()
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(step, data, progresses[0])
        started.wait()
        second = pool.submit(step, data, progresses[1])
        impatient = Progress()
        impatient.cancelled.set()
        with pytest.raises(Cancelled):
            step(data, impatient)
        if first_is_cancelled:
            progresses[0].cancelled.set()
        finish.set()
    assert second.result() is step(data, Progress()) and len(calls) == 1 + first_is_cancelled
    assert (
        isinstance(first.exception(), Cancelled) if first_is_cancelled else first.result() is second.result()
    )


def test_a_path_stands_for_what_the_file_or_folder_holds_now(tmp_path):
    data, file = Data(), tmp_path / "1.txt"
    readers = [
        stage(lambda data, path: [each.read_text() for each in path.iterdir()]),
        file_stage(keep=2)(lambda _, path: [each.read_text() for each in path.iterdir()]),
    ]
    file.write_text("old")
    times = file.stat().st_atime_ns, file.stat().st_mtime_ns
    for read in readers:
        assert read(data, tmp_path) is read(data, tmp_path)
    time.sleep(0.02)  # File systems keep time coarsely.
    file.write_text("new")
    if os.name == "posix":  # Windows does not record when a file itself was changed.
        os.utime(file, ns=times)  # As a copy that keeps dates does.
    assert [read(data, tmp_path) for read in readers] == [["new"]] * 2
