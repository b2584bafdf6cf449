"""Marrows changed as instruments and treatment change them. The benchmarks use these too."""

from dataclasses import replace

import numpy as np

from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.pipeline import analyse
from medseg_gui.modalities.cytometry.readers import EventFile, load
from medseg_gui.modalities.cytometry.settings import Annotations, Settings

TREATED = {"CD10": 1 / 3, "CD34": 1 / 3, "CD20": 3, "CD45": 2}


def gated_marrow(folder, name):
    """The sample, and which events its expert called blasts."""
    labels = np.load(folder / f"{name[0]}.labels.npz")
    true = labels["membership"][:, list(labels["gates"]).index("blast")].astype(bool)
    return load(folder / name, Progress()).sample(1, Progress()), true


def held(sample):
    return EventFile(sample.path, [lambda _: replace(sample)])


def assessed(sample, library, diagnoses=(), **settings):
    return analyse(
        held(sample), Settings(library=library, **settings), Annotations(diagnoses=diagnoses), Progress()
    ).mrd


def with_gain(sample, gain):
    gains = np.array([gain if channel.is_fluorescence else 1 for channel in sample.channels])
    return replace(sample, values=sample.values * gains[:, None])


def with_blasts(sample, true, most):
    kept = np.sort(
        np.r_[np.flatnonzero(~true), np.random.default_rng(0).permutation(np.flatnonzero(true))[:most]]
    )
    return sample.taking(kept), true[kept]


def with_dye(sample, marker, change):
    """`change` edits the marker's compensated values in place."""
    rows, spillover = [sample.rows[name] for name in sample.matrix.detectors], np.array(sample.matrix.rows)
    dyes, values = np.linalg.solve(spillover.T, sample.values[rows]), sample.values.copy()
    change(dyes[sample.matrix.dyes.index(sample.measuring(marker).name)])
    values[rows] = spillover.T @ dyes
    return replace(sample, values=values)


def treated(sample, blasts):
    for marker, factor in TREATED.items():
        sample = with_dye(sample, marker, lambda dye, by=factor: np.multiply(dye, by, out=dye, where=blasts))
    return sample


def with_marker_changed(sample, marker, events):
    """Events that have the marker become as dim as the dimmer small cells. Others become bright."""
    side, top, random = (
        sample.values[sample.rows[sample.measuring("SSC-A").name]],
        sample.measuring(marker).top,
        np.random.default_rng(0),
    )

    def change(dye):
        if np.median(dye[events]) > top / 400:
            small = dye[~events & (side < np.median(side[~events]))]
            dim = small[small < min(np.median(small), top / 1000)]
            dye[events] = (
                random.choice(dim, events.sum())
                if len(dim) > 100
                else random.normal(0, top / 3000, events.sum())
            )
        else:
            dye[events] = random.lognormal(np.log(top / 30), 0.6, events.sum())

    return with_dye(sample, marker, change)


def in_words(statement):
    """The statement without its number."""
    return statement.status.value + "".join(statement.text.partition(";")[1:])
