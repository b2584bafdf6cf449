"""A vendor's file that was given to one sample goes to the open samples that it holds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.exchange.pipeline import import_gates
from medseg_gui.modalities.cytometry.readers import load
from medseg_gui.modalities.cytometry.ui import CytometryHost


class VendorGates:
    def __init__(self, host: CytometryHost) -> None:
        self._host = host
        self._tried: set[tuple[Path, Path]] = set()
        """Each sample and file once only, so that the user can undo or clear the choice."""
        self._settled: dict[Path, Path | None] = {}
        """Each sample's file before the last was given."""

    def hand_out(self) -> None:
        own = self._files()
        files = list(dict.fromkeys(file for file in own.values() if file))
        pairs = [(path, file) for path in own for file in files if own[path] in (None, file)]
        if len(own) > 1 and (pairs := [pair for pair in pairs if pair not in self._tried]):
            self._host.run("Matching gates to samples", partial(_matching, pairs), self._give)
        else:
            self._settled = own

    def _files(self) -> dict[Path, Path | None]:
        study = self._host.study
        return {source.path: study.inputs(source).settings.sample_gates for source in study.sources}

    def _give(self, tried: dict[tuple[Path, Path], bool]) -> None:
        self._tried |= set(tried)
        study, found = self._host.study, {path: file for (path, file), matches in tried.items() if matches}
        for index, (path, file) in enumerate(self._files().items()):
            # It was dropped while another sample than its own was on screen.
            misplaced = file in found.values() and file is not None and tried.get((path, file)) is False
            if misplaced or (file is None and path in found):
                settings = study.inputs(study.sources[index]).settings
                right = found.get(path) or self._settled.get(path)
                study = study.with_settings(replace(settings, sample_gates=right), index=index)
        if study != self._host.study:
            self._host.edit("Give samples their gates", study)
        self._settled = self._files()


def _matching(pairs: Sequence[tuple[Path, Path]], progress: Progress) -> dict[tuple[Path, Path], bool]:
    found = dict.fromkeys(pairs, False)
    for path in progress.each(list(dict(pairs))):
        with suppress(UserError, OSError):
            sample = load(path, Progress(cancelled=progress.cancelled)).sample(1, progress)
            for file in (file for each, file in pairs if each == path):
                with suppress(UserError, OSError):
                    found[path, file] = import_gates(sample, file).matched
    return found
