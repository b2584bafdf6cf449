"""A small network that says of each event how much it looks like a blast."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.files import replacing
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.automatic import constants as tuned
from medseg_gui.modalities.cytometry.automatic.simulated_samples import (
    Kind,
    Labelled,
    Simulator,
    features,
    joined,
)
from medseg_gui.modalities.cytometry.mrd import network
from medseg_gui.modalities.cytometry.mrd.library import Library, LibrarySample
from medseg_gui.modalities.cytometry.mrd.network import DenseLayer

_BLOCK = 2048


@dataclass(frozen=True, eq=False)
class EventNetwork:
    layers: Sequence[DenseLayer]

    @classmethod
    def of_library(cls, library: Library, progress: Progress) -> "EventNetwork":
        random, simulators = np.random.default_rng(0), _simulators(library)
        samples = int(np.clip(tuned.SIMULATED_PER_REAL * len(simulators), *tuned.SIMULATED_SAMPLES))
        progress.update(0, "Training")
        return cls._new(len(library.channels), random)._taught(
            joined(simulators, samples, random), random, progress
        )

    @classmethod
    def of_diagnosis(
        cls, diagnosis: LibrarySample, channels: tuple[str, ...], progress: Progress
    ) -> "EventNetwork":
        random, patient = np.random.default_rng(0), Simulator(diagnosis, channels, treated=True, alone=True)
        return cls._new(len(channels), random)._taught(
            joined([patient], tuned.GUIDED_SAMPLES, random), random, progress
        )

    def with_diagnosis(
        self, diagnosis: LibrarySample, library: Library, progress: Progress
    ) -> "EventNetwork":
        """The library's network, taught further on as much of the patient as of the library."""
        random, others = np.random.default_rng(0), _simulators(library)
        patient = [Simulator(diagnosis, library.channels, treated=True)] * len(others)
        events = joined([*others, *patient], 2 * tuned.GUIDED_SAMPLES, random)
        return copy.deepcopy(self)._taught(events, random, progress, passes=1)

    @classmethod
    def read(cls, path: Path) -> "EventNetwork":
        with np.load(path) as stored:
            arrays = list(stored.values())
        starts = range(0, len(arrays), 2)
        return cls([DenseLayer(arrays[at], arrays[at + 1], rectified=at != starts[-1]) for at in starts])

    def write(self, path: Path) -> None:
        with replacing(path) as temporary, temporary.open("wb") as stream:
            np.savez(stream, *(part for layer in self.layers for part in (layer.weights, layer.biases)))

    def log_odds(self, events: Array, progress: Progress) -> tuple[Array, Array]:
        """Against a normal cell: of a blast, and of a blast with one marker changed."""
        normal_b, starts = (
            self._normal_b(events[:, : tuned.REFERENCE_EVENTS]),
            range(0, events.shape[1], _BLOCK),
        )
        blocks = (
            features(events[:, at : at + _BLOCK], normal_b)
            for at in progress.each(starts, "Classifying events")
        )
        scores = np.concatenate([network.through(self.layers, rows) for rows in blocks])
        normal = np.logaddexp(scores[:, Kind.NORMAL], scores[:, Kind.NORMAL_B])
        return scores[:, Kind.BLAST] - normal, scores[:, Kind.CHANGED] - normal

    def _normal_b(self, events: Array) -> Array | None:
        """The centre of the sample's normal B cells, which shows how it was stained and amplified."""
        if not self.layers[0].weights[-1].any():
            return None
        scores = network.through(self.layers, features(events, None))
        found = np.flatnonzero(scores.argmax(axis=1) == Kind.NORMAL_B)
        # Blasts that have lost a marker can pass for normal B cells, and outnumber them.
        margins = scores[found, Kind.NORMAL_B] - np.logaddexp(
            scores[found, Kind.BLAST], scores[found, Kind.CHANGED]
        )
        sure = found[margins > tuned.SURELY_NORMAL]
        return events[:, sure].mean(axis=1) if len(sure) >= tuned.FEWEST_REFERENCE else None

    @classmethod
    def _new(cls, channels: int, random: np.random.Generator) -> "EventNetwork":
        hidden = [
            DenseLayer.new(*sizes, True, random)
            for sizes in pairwise((2 * channels + 1, *tuned.HIDDEN_UNITS))
        ]
        hidden[0].weights[channels:] = 0  # They stay so if no sample has normal B cells.
        return cls([*hidden, DenseLayer.new(tuned.HIDDEN_UNITS[-1], len(Kind), False, random)])

    def _taught(
        self, labelled: Labelled, random: np.random.Generator, progress: Progress, passes: int = tuned.PASSES
    ) -> "EventNetwork":
        inputs, wanted = labelled[0], np.eye(len(Kind), dtype=np.float32)[labelled[1]]
        network.descend(
            self.layers, inputs, wanted, network.softmax_error, passes, random, progress, tuned.FIRST_RATE
        )
        return self


def _simulators(library: Library) -> list[Simulator]:
    return [
        Simulator(entry, library.channels)
        for entry in library.entries
        if entry.channels >= set(library.channels)
    ]
