"""Trains the shipped capsule classifier: `python -m benchmarks.capsule_classifier`."""

import numpy as np

from benchmarks import capsule_studies as studies
from benchmarks.harness import DATA
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.capsule.automatic import classifier
from medseg_gui.modalities.capsule.automatic.pipeline import descriptions
from medseg_gui.modalities.capsule.example.synthetic import SyntheticStudy
from medseg_gui.modalities.capsule.landmarks.organs import COLON, SMALL_BOWEL
from medseg_gui.modalities.capsule.readers.field import find_field
from medseg_gui.modalities.capsule.readers.footage import load

TRAINED_ON = (
    "329 model-labelled key frames of three Kvasir-Capsule studies (Smedsrud et al. 2021), "
    "and 80 drawn frames. Kvasir-Capsule is open for research and education, with citation; "
    "commercial use needs its owners' permission."
)


def real_examples(name):
    organs = studies.kvasir_organs(DATA, name)
    footage = load(DATA / "capsule" / "kvasir_capsule" / name, Progress())
    frames = np.flatnonzero(organs < COLON)
    return descriptions(footage, frames.tolist(), Progress()), organs[frames] == SMALL_BOWEL


def drawn_examples():
    """So that the synthetic example shows the tab at work."""
    study = SyntheticStudy([(1, 160), (2, 160)], seed=77, side=200, scenes=40)
    frames = [frame[..., ::-1].copy() for frame in study.frames()][::4]
    field = find_field(frames[::5])
    described = [classifier.describe(field.crop(field.cleaned(frame)), Progress()) for frame in frames]
    return np.array(described), study.organs[::4] == SMALL_BOWEL


if __name__ == "__main__":
    examples = [*map(real_examples, studies.KVASIR), drawn_examples()]
    classifier.write_classifier(classifier.SHIPPED, classifier.fit(examples), TRAINED_ON)
