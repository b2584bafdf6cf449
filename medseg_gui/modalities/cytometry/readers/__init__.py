"""Opens a file of events."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.formats import sniff
from medseg_gui.modalities.cytometry import FCS_SUFFIXES
from medseg_gui.modalities.cytometry.readers import event_table, fcs, fcs_segments
from medseg_gui.modalities.cytometry.sample import Sample


class EventFile:
    """A file's data sets, of which the last one asked for is in memory."""

    def __init__(self, path: Path, readers: Sequence[Callable[[Progress], Sample]]) -> None:
        self.path, self._readers = path, readers
        self._held: tuple[int, Sample] | None = None

    def __len__(self) -> int:
        return len(self._readers)

    def sample(self, number: int, progress: Progress) -> Sample:
        """Counted from 1."""
        if number > len(self):
            raise UserError(f"there is no data set {number}: it has {len(self)}. Choose another.", self.path)
        held = self._held
        if held is None or held[0] != number:
            held = self._held = number, self._readers[number - 1](progress)
        return held[1]


def load(path: Path, progress: Progress) -> EventFile:
    if path.is_dir():
        raise UserError("this folder holds no FCS or LMD files. Choose another.", path)
    if sniff.head(path, 3) == b"FCS" or path.suffix.lower() in FCS_SUFFIXES:
        sets = fcs_segments.data_sets(path)
        filled = [each for each in sets if each.events] or sets
        parts = [(sets[1], sets[0])] if fcs.is_beckman_pair(sets) else [(each, None) for each in filled]
        opened = EventFile(path, [partial(fcs.read, path, *part) for part in parts])
    else:
        opened = EventFile(path, [partial(event_table.read, path)])
    opened.sample(1, progress)
    return opened
