"""Training events: gated samples drawn again, each as another instrument on another day would record it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cytometry.automatic import constants as tuned
from medseg_gui.modalities.cytometry.gating.gates import Scale
from medseg_gui.modalities.cytometry.gating.scales import inverse
from medseg_gui.modalities.cytometry.markers import is_antibody, is_scatter
from medseg_gui.modalities.cytometry.mrd.library import NORMAL_B, OTHER, TARGET, LibrarySample
from medseg_gui.modalities.cytometry.mrd.mixtures import Mixture
from medseg_gui.modalities.cytometry.mrd.units import LOGICLE_WIDTH, SPAN

_PLACES = np.linspace(-2, 6, 161)
_WIDTH_STEPS = 14
_FEWEST_UNSPECIFIC = 5  # Antibodies. With fewer, real cells can be bright in all.


class Kind(IntEnum):
    NORMAL = 0
    BLAST = 1
    CHANGED = 2
    """A blast that has lost or gained one marker."""
    NORMAL_B = 3


Labelled = tuple[Array, Array]
"""The network's inputs as (events, features), and each event's `Kind`."""


@dataclass(frozen=True, eq=False)
class Simulator:
    entry: LibrarySample
    channels: tuple[str, ...]
    treated: bool = False
    """Whether the blasts drift, as they do after the diagnosis."""
    alone: bool = False
    """Whether there is no library to show what else a marrow holds."""

    def sample(self, random: np.random.Generator) -> Labelled:
        parts = [(events, Kind.NORMAL) for events in self._nuisances(random)]
        for name, kind in ((OTHER, Kind.NORMAL), (NORMAL_B, Kind.NORMAL_B)):
            if mixture := self._mixtures.get(name):
                count = tuned.SAMPLE_EVENTS[name]
                tails = mixture.widened(tuned.TAIL_VARIANCE).draw(round(tuned.TAIL_SHARE * count), random)
                parts += [(self._drawn(name, count, random), kind), (tails, Kind.NORMAL)]
        if TARGET in self._mixtures:
            count = tuned.SAMPLE_EVENTS[TARGET]
            blasts = self._drawn(TARGET, count + count // 2, random)
            blasts, changed = blasts[:, :count], blasts[:, count:]
            if self.treated:  # Not the changed ones, which would then be hard to tell from normal B cells.
                strength = 0 if random.uniform() < tuned.UNDRIFTED else 1
                gains = [tuned.DRIFT.get(name, 0) * strength * random.uniform() for name in self.channels]
                free = random.normal(0, tuned.FREE_DRIFT, len(gains)) * self._is_antibody
                blasts = amplified(blasts, self.channels, gains + free)
            parts.append((blasts, Kind.BLAST))
            if self._is_antibody.any():
                parts.append((self._changed(changed, random), Kind.CHANGED))
        events = np.concatenate([events for events, _ in parts], axis=1)
        kinds = np.repeat([kind for _, kind in parts], [events.shape[1] for events, _ in parts])
        centre = self._normal_b if random.uniform() > tuned.WITHOUT_REFERENCE else None
        if centre is None:
            return features(recorded_anew(events, self.channels, random), None), kinds
        events = recorded_anew(
            np.c_[events, random.normal(centre, tuned.REFERENCE_NOISE)], self.channels, random
        )
        return features(events[:, :-1], events[:, -1]), kinds

    @cached_property
    def _normal_b(self) -> Array | None:
        group = None if self.alone else self.entry.groups.get(NORMAL_B)
        return group.mixture(self.channels).pooled().means[0] if group else None

    @cached_property
    def _mixtures(self) -> dict[str, Mixture]:
        """Small components count for more than their share."""
        found = {name: group.mixture(self.channels) for name, group in self.entry.groups.items()}
        return {name: each.weighted(np.sqrt(each.weights)) for name, each in found.items()}

    @cached_property
    def _kept(self) -> dict[str, Array]:
        return {name: group.kept_events(self.channels) for name, group in self.entry.groups.items()}

    @cached_property
    def _is_antibody(self) -> Array:
        return np.array([is_antibody(name) for name in self.channels])

    def _drawn(self, name: str, count: int, random: np.random.Generator) -> Array:
        """Half are real events, where the library keeps some."""
        events, kept = self._mixtures[name].draw(count, random), self._kept[name]
        events = events[:, random.permutation(count)]
        if kept.size:
            events[:, : count // 2] = kept[:, random.integers(kept.shape[1], size=count // 2)]
        return events[:, random.permutation(count)]

    def _nuisances(self, random: np.random.Generator) -> list[Array]:
        """Normal cells that a few Gaussians for each group do not describe."""
        parts = []
        cells = self._mixtures.get(NORMAL_B) or self._mixtures.get(TARGET) or self._mixtures[OTHER]
        if self._is_antibody.sum() >= _FEWEST_UNSPECIFIC:
            parts.append(self._unspecific(cells.draw(tuned.NUISANCE_EVENTS, random), random))
        if set(tuned.B_CELL_MARKERS) <= set(self.channels) and not self._targets_plasma_cells:
            parts.append(
                self._with_levels(cells.draw(tuned.NUISANCE_EVENTS, random), tuned.PLASMA_CELLS, random)
            )
        if self.alone:
            count = tuned.SAMPLE_EVENTS[NORMAL_B]
            parts.append(self._mixtures[TARGET].widened(tuned.SURROUND_VARIANCE).draw(count, random))
            for stage in tuned.B_CELL_STAGES if {"CD19", "CD10"} <= set(self.channels) else ():
                levels = {
                    m: (level, tuned.B_CELL_SPREAD)
                    for m, level in zip(tuned.B_CELL_MARKERS, stage, strict=True)
                }
                parts.append(self._with_levels(cells.draw(count // 3, random), levels, random))
        return parts

    @cached_property
    def _targets_plasma_cells(self) -> bool:
        if TARGET not in self._mixtures:
            return False
        centre = dict(zip(self.channels, self._mixtures[TARGET].pooled().means[0], strict=True))
        levels = {name: tuned.PLASMA_CELLS[name] for name in tuned.B_CELL_MARKERS}
        return all(abs(centre[name] - mean) < 2 * spread for name, (mean, spread) in levels.items())

    def _with_levels(
        self, events: Array, levels: dict[str, tuple[float, float]], random: np.random.Generator
    ) -> Array:
        for row, name in zip(events, self.channels, strict=True):
            if name in levels:
                row[:] = random.normal(*levels[name], len(row))
        return events

    def _unspecific(self, events: Array, random: np.random.Generator) -> Array:
        """Dying cells take up every antibody alike."""
        level = random.uniform(*tuned.UNSPECIFIC_LEVELS, events.shape[1])
        for row, name in zip(events, self.channels, strict=True):
            if is_antibody(name):
                row[:] = random.normal(level, tuned.UNSPECIFIC_NOISE)
            elif is_scatter(name):
                row *= random.uniform(*tuned.UNSPECIFIC_SIZES, len(row))
        return events

    def _changed(self, blasts: Array, random: np.random.Generator) -> Array:
        count = blasts.shape[1]
        rows = random.choice(np.flatnonzero(self._is_antibody), count)
        had = blasts.mean(axis=1)[rows] > tuned.POSITIVE
        lost, gained = random.normal(*tuned.LOST, count), random.normal(*tuned.GAINED, count)
        blasts[rows, np.arange(count)] = np.where(had, lost, gained)
        return blasts


def features(events: Array, normal_b: Array | None) -> Array:
    """A row for each event: its values, and the centre of its sample's normal B cells, if they are known."""
    size = len(events)
    rows = np.zeros((events.shape[1], 2 * size + 1), np.float32)
    rows[:, :size] = events.clip(tuned.FLOOR, SPAN).T - SPAN / 2
    if normal_b is not None:
        rows[:, size:] = *(normal_b - SPAN / 2), 1
    return rows


def joined(simulators: Sequence[Simulator], samples: int, random: np.random.Generator) -> Labelled:
    """This many samples, from each of the simulators in turn."""
    order = np.resize(random.permutation(len(simulators)), samples)
    events, kinds = zip(*(simulators[int(each)].sample(random) for each in order), strict=True)
    return np.concatenate(events), np.concatenate(kinds)


def recorded_anew(events: Array, channels: Sequence[str], random: np.random.Generator) -> Array:
    """With other gains, and as if the stains had been stored with other logicle widths."""
    scatter, common = np.array([is_scatter(name) for name in channels]), random.normal(0, tuned.COMMON_GAIN)
    gains = random.normal(
        np.where(scatter, 0, common), np.where(scatter, tuned.SCATTER_GAIN, tuned.STAIN_GAIN)
    )
    widths = random.choice(np.linspace(*tuned.LOGICLE_WIDTHS, _WIDTH_STEPS), len(channels))
    return amplified(events, channels, gains, widths)


def amplified(events: Array, channels: Sequence[str], log_gains: Array, widths: Array | None = None) -> Array:
    found = np.empty_like(events)
    for row, (name, gain) in enumerate(zip(channels, np.exp(log_gains), strict=True)):
        if is_scatter(name):
            found[row] = events[row] * gain
        else:
            light = gain * _light(LOGICLE_WIDTH if widths is None else float(widths[row]))
            found[row] = np.interp(events[row], _PLACES, np.interp(light, _light(LOGICLE_WIDTH), _PLACES))
    return found


@cache
def _light(width: float) -> Array:
    return inverse(Scale("logicle", 1, width), _PLACES / SPAN)
