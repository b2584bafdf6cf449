import numpy as np

from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import StageCache, release, stage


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
