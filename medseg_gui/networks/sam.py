"""Segment Anything 2.1 tiny: a picture is embedded once, and each set of clicks then gives masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Point
from medseg_gui.core.stages import file_stage
from medseg_gui.networks.catalogue import SAM
from medseg_gui.networks.graph import Compiled, Weights, standardised
from medseg_gui.networks.sam_decoder import build_decoder, place_codes
from medseg_gui.networks.sam_encoder import build_encoder

TRAINED_SIDE = 1024
_OUTSIDE, _INSIDE, _FIRST_CORNER, _LAST_CORNER = range(4)


@dataclass(frozen=True, eq=False)
class Embedding:
    shape: tuple[int, int]
    """Of the picture, in whose pixels prompts are given."""
    side: int
    features: dict[str, Array]


@dataclass(frozen=True)
class Prompt:
    inside: Sequence[Point] = ()
    outside: Sequence[Point] = ()
    box: tuple[Point, Point] | None = None
    """Its top left and bottom right."""


@dataclass(frozen=True, eq=False)
class Proposals:
    """The first is meant for a prompt that leaves no doubt. The other three read one click in three ways."""

    log_odds: Array
    """(4, side / 4, side / 4), over the whole picture."""
    quality: Array
    """The IoU that the network expects of each."""

    def mask(self, index: int, shape: tuple[int, int]) -> Array:
        return np.asarray(cv2.resize(self.log_odds[index], shape[::-1], interpolation=cv2.INTER_LINEAR) > 0)


@dataclass(frozen=True, eq=False)
class _PromptCodes:
    places: Array
    kinds: Array
    ending: Array


def embed(rgb: Array, side: int, progress: Progress) -> Embedding:
    """The picture is stretched to a square of `side`, a multiple of 32. Time grows with its square."""
    shrinks = min(rgb.shape[:2]) > side
    square = cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    found = _encoder(side, progress).run({"picture": standardised(square[None])}, progress)
    features = dict(zip(("sixteenth", "eighth", "quarter"), found, strict=True))
    return Embedding((rgb.shape[0], rgb.shape[1]), side, features)


def propose(
    embedding: Embedding, prompt: Prompt, progress: Progress, earlier: Array | None = None
) -> Proposals:
    """`earlier` is one mask's log odds from the clicks before, which this one is to refine."""
    decoder, codes = _decoder(embedding.side, progress)
    marks = [(point, _INSIDE) for point in prompt.inside] + [(point, _OUTSIDE) for point in prompt.outside]
    marks += zip(prompt.box or (), (_FIRST_CORNER, _LAST_CORNER), strict=False)
    points, kinds = zip(*marks, strict=True)
    tokens = place_codes(codes.places, np.divide(points, embedding.shape[::-1])) + codes.kinds[list(kinds)]
    blank = np.zeros((embedding.side // 4,) * 2, np.float32)
    inputs = {
        "prompts": np.vstack([tokens, codes.ending])[None],
        "earlier": (blank if earlier is None else earlier.astype(np.float32))[None, None],
        "has_earlier": np.array([earlier is not None], np.float32),
    }
    return Proposals(*decoder.run(embedding.features | inputs, progress))


@file_stage(keep=2)
def _encoder(side: int, progress: Progress) -> Compiled:
    return build_encoder(Weights(SAM), side, side)


@file_stage(keep=2)
def _decoder(side: int, progress: Progress) -> tuple[Compiled, _PromptCodes]:
    weights = Weights(SAM)
    names = ("shared_embedding.positional_embedding", "point_embed.weight", "not_a_point_embed.weight")
    return build_decoder(weights, side // 16, side // 16), _PromptCodes(
        *(weights[f"prompt_encoder.{n}"] for n in names)
    )
