"""A vendor's file that was given to one sample also goes to the other open samples that it holds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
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

    def hand_out(self) -> None:
        study = self._host.study
        own = {source.path: study.inputs(source).settings.sample_gates for source in study.sources}
        self._tried |= {(path, file) for path, file in own.items() if file}
        files = list(dict.fromkeys(file for file in own.values() if file))
        pairs = [
            (path, file)
            for path in own
            for file in files
            if not own[path] and (path, file) not in self._tried
        ]
        if pairs:
            self._host.run(
                "Matching gates to samples", lambda progress: _matching(pairs, progress), self._give
            )

    def _give(self, tried: dict[tuple[Path, Path], bool]) -> None:
        self._tried |= set(tried)
        study, found = self._host.study, {path: file for (path, file), matches in tried.items() if matches}
        for index, source in enumerate(study.sources):
            if source.path in found and (settings := study.inputs(source).settings).sample_gates is None:
                study = study.with_settings(replace(settings, sample_gates=found[source.path]), index=index)
        if study != self._host.study:
            self._host.edit("Give samples their gates", study)


def _matching(pairs: Sequence[tuple[Path, Path]], progress: Progress) -> dict[tuple[Path, Path], bool]:
    found = dict.fromkeys(pairs, False)
    for path in progress.each(list(dict(pairs))):
        with suppress(UserError, OSError):
            sample = load(path, Progress(cancelled=progress.cancelled)).sample(1, progress)
            for file in (file for each, file in pairs if each == path):
                with suppress(UserError, OSError):
                    found[path, file] = import_gates(sample, file).matched
    return found
