"""A trained classifier as a file, with what its thermograms were like, so that it can decline others."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.stages import file_stage
from medseg_gui.core.store import Store
from medseg_gui.modalities.thermal.automatic import regional
from medseg_gui.modalities.thermal.automatic.body import interior
from medseg_gui.modalities.thermal.cohort.classifiers import Classifier
from medseg_gui.modalities.thermal.cohort.performance import Estimate
from medseg_gui.modalities.thermal.cohort.validation import Recipe
from medseg_gui.modalities.thermal.published import lbp, segmentation
from medseg_gui.modalities.thermal.recognition import MODEL_KIND
from medseg_gui.modalities.thermal.settings import Stage

STORE = Store("thermal model", "model", format=1, most_megabytes=64)

# The limits of what a model accepts have no recorded origin. With them it declines none of the 224 public
# feet when they are held out.

# Each trait, with how far it may always lie outside the training range. Only LBP depends on the last two.
_TRAITS = {
    "mean temperature": 1.0,  # °C
    "spread of temperatures": 0.4,  # °C
    "proportions": 0.15,  # Natural log of height over width.
    "outline": 0.06,  # Share of the bounding box.
    "size in pixels": 0.3,  # Natural log.
    "temperature resolution": 0.03,  # Share of pixels that equal their neighbour.
}
_RANGE_MARGIN = 0.2
"""How far a trait may lie outside the training range, as a share of that range."""
_LEAST_PATTERN_SD = 0.5
"""In °C."""
_DEGREES_PER_COVER = 10
"""A tenth of a cell more or less of skin counts as one degree."""
_DISTANCE_MARGIN = 1.15
"""Times the distance of the training thermogram whose pattern is farthest from the average."""
_ALWAYS_NEAR = 2
"""In standard deviations, as a root mean square over the pattern."""
_FEWEST_SKIN_PIXELS = 16


@dataclass(frozen=True, eq=False)
class Description:
    """What is kept of a thermogram for training and scoring."""

    features: dict[str, Array]
    """By `Recipe.stage`."""
    traits: Array
    pattern: Array
    """Where in its bounding box the body lies, and where it is warm."""
    cover: Array
    frame_cover: Array
    """Small pictures of the body: in its bounding box, and in the whole frame."""
    height_over_width: float
    """Of the frame where there are LBP features, otherwise of the bounding box."""


def describe(celsius: Array, body: Array, stages: Sequence[Stage]) -> Description | None:
    """None where there is too little body to describe. `stages` are those whose LBP features are wanted."""
    skin = interior(body) & np.isfinite(celsius)
    if (area := np.count_nonzero(skin)) < _FEWEST_SKIN_PIXELS:
        return None
    found = regional.regional_features(celsius, skin)
    features: dict[str, Array] = {
        stage: lbp.lbp_features(segmentation.stage_picture(celsius, body, stage)) for stage in stages
    }
    width, height = found.box[2:]
    ties = np.count_nonzero((celsius[:, 1:] == celsius[:, :-1]) & skin[:, 1:]) / area
    mean, spread = found.features[[regional.MEAN, regional.SPREAD]]
    traits = np.array([mean, spread, np.log(height / width), found.cover.mean(), np.log(area), ties])
    shape = regional.folded(found.cover)
    pattern = np.r_[_DEGREES_PER_COVER * shape, found.features[: len(shape)]]
    rows, columns = (np.linspace(0, side - 1, 48).astype(int) for side in body.shape)
    proportions = body.shape[0] / body.shape[1] if stages else height / width
    features["regional"] = found.features
    return Description(features, traits, pattern, found.cover, body[np.ix_(rows, columns)], proportions)


@dataclass(frozen=True)
class Experience:
    """The range of the training thermograms."""

    lowest: list[float]
    highest: list[float]
    centre: list[float]
    scale: list[float]
    farthest: float

    @classmethod
    def of(cls, seen: Sequence[Description]) -> "Experience":
        traits, patterns = np.array([each.traits for each in seen]), np.array([each.pattern for each in seen])
        margin = np.maximum(_RANGE_MARGIN * np.ptp(traits, axis=0), list(_TRAITS.values()))
        centre, scale = patterns.mean(0), np.maximum(patterns.std(0), _LEAST_PATTERN_SD)
        farthest = np.sqrt((((patterns - centre) / scale) ** 2).mean(1)).max()
        lowest, highest = traits.min(0) - margin, traits.max(0) + margin
        return cls(
            lowest.tolist(),
            highest.tolist(),
            centre.tolist(),
            scale.tolist(),
            max(_DISTANCE_MARGIN * float(farthest), _ALWAYS_NEAR),
        )

    def surprises(self, new: Description, textural: bool) -> list[str]:
        outside = (new.traits < self.lowest) | (new.traits > self.highest)
        found = [
            name for name, out in list(zip(_TRAITS, outside, strict=True))[: None if textural else -2] if out
        ]
        distance = np.sqrt((((new.pattern - self.centre) / self.scale) ** 2).mean())
        if not found and distance > self.farthest:
            return ["pose or heat pattern"]
        return found


@dataclass(frozen=True)
class Verdict:
    """A declined thermogram has a reason, and neither score nor label."""

    score: float | None = None
    label: str | None = None
    declined: str | None = None


@dataclass(frozen=True)
class CohortModel:
    """It holds no name of a subject or a file."""

    recipe: Recipe
    positive: str
    negative: str
    subjects: int
    auc: Estimate
    """From one thermogram of each subject."""
    synthetic: bool
    experience: Experience
    classifier: Classifier
    pair_classifier: Classifier | None = None

    def judge(self, *pictures: Description | None) -> Verdict:
        """On one subject's thermograms together."""
        rows = []
        for picture in pictures:
            if picture is None:
                return Verdict(declined="no body was found")
            if surprises := self.experience.surprises(picture, self.recipe.published):
                return Verdict(
                    declined=f"it is unlike the training thermograms in its {', '.join(surprises)}"
                )
            rows.append(picture.features[self.recipe.stage])
        if self.pair_classifier and len(rows) == 2:
            score = float(self.pair_classifier.scores(regional.paired_features(*rows)[None])[0])
        else:
            score = float(self.classifier.scores(np.array(rows)).mean())
        return Verdict(score, self.positive if score > 0.5 else self.negative)

    def save(self, path: Path) -> None:
        STORE.write(path, {"kind": MODEL_KIND, "model": self})


@file_stage(keep=4)
def load_model(path: Path) -> CohortModel:
    if not path.is_file():
        raise UserError("there is no such model. Check the name, or find where it has moved.", path)
    with STORE.reading(path) as stored:
        model = msgspec.convert(stored["model"], CohortModel)
        # Trying it once shows whether its parts fit together.
        trial = describe(np.eye(8, dtype=np.float32), np.ones((8, 8), bool), model.recipe.textures)
        assert trial and model.recipe.title
        model.experience.surprises(trial, True)
        model.classifier.scores(trial.features[model.recipe.stage][None])
        if model.pair_classifier:
            model.pair_classifier.scores(np.zeros((1, len(regional.PAIR_NAMES))))
        return model
