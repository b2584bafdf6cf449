"""Studies with known organs, for the Capsule tab's benchmarks and tests."""

import csv
from collections import defaultdict

import numpy as np

from medseg_gui.core.progress import Progress
from medseg_gui.modalities.capsule.automatic.features import measure
from medseg_gui.modalities.capsule.example.synthetic import SyntheticStudy, scene_sequence
from medseg_gui.modalities.capsule.landmarks.organs import ORGANS
from medseg_gui.modalities.capsule.readers.field import Field
from medseg_gui.modalities.capsule.readers.footage import load

KVASIR = ("4ab", "4ae", "5a5")
CAMERAS = [
    ((1.3, 1, 0.8), 1),
    ((0.7, 1, 1.2), 1),
    ((1, 1, 1), 0.7),
    ((1, 1, 1), 1.4),
    ((1.3, 1.1, 0.9), 0.75),
    ((0.8, 0.9, 1.15), 1.3),
]
"""Gains of blue, green and red, and a gamma."""


def through_camera(bgr, gains, gamma):
    return np.uint8(np.clip(255 * (bgr / 255) ** gamma * gains, 0, 255))


def rows_of(path):
    with path.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def kvasir_organs(data, study):
    rows = rows_of(data / "capsule" / "labels.csv")
    return np.array([ORGANS.index(row["organ"]) for row in rows if row["study"] == f"kc_{study}"])


def kvasir_features(data, study):
    recording = load(data / "capsule" / "kvasir_capsule" / study, Progress())
    while not recording.finished:
        recording.measure_more()
    return recording.features()


def galar_runs(data):
    studies = defaultdict(list)
    for row in rows_of(data / "capsule" / "label_sequences" / "galar_organ_runs.csv"):
        organ = ORGANS.index(row["organ"].replace("mouth", "oesophagus"))
        studies[int(row["study"])].append((organ, int(row["last_index"]) - int(row["first_index"]) + 1))
    return dict(studies)


def drawn(runs, seed):
    """The organs and features of a generated study. Each scene is measured once, however often it shows."""
    study = SyntheticStudy(runs, seed, side=120, scenes=40)
    field = Field(np.full((120, 120), 255, np.uint8))
    scenes = measure(np.array([field.thumbnail(each) for each in study.pictures]), field.thumbnail_mask)
    return study.organs, scenes[study.views]


def reshuffled(runs, seed, data, real):
    """The same from one patient's real frames, with the only real colon and without an oesophagus."""
    organs = np.repeat(*np.array(runs).T)
    organs, patient = organs[organs > 0], KVASIR[seed % 3]
    banks = [
        real[name][kvasir_organs(data, name) == organ]
        for organ, name in enumerate((patient, patient, patient, "5a5"))
    ]
    return organs, np.concatenate(banks)[scene_sequence(organs, [len(bank) for bank in banks], seed)]
