"""Generated studies with known organs. They are drawings that test the machinery, not likenesses."""

import errno
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.formats.video import opencv_name
from medseg_gui.modalities.capsule.landmarks.organs import COLON, SMALL_BOWEL

# For each organ: its mucosa in RGB, the depth of its folds, and the size of its fine texture in pixels.
_MUCOSA = ((205, 165, 150), (185, 108, 86), (182, 108, 60), (165, 115, 58))
_RELIEF = (0.22, 0.3, 0.11, 0.13)
_TEXTURE = (9, 14, 4, 7)
_FROTH, _STOOL, _BLOOD = (150, 125, 40), (128, 112, 42), (165, 38, 30)
_DWELL = 4  # The mean number of frames for which the capsule sees one scene.


@dataclass(frozen=True)
class SyntheticStudy:
    runs: Sequence[tuple[int, int]]
    """Each stretch's organ and its number of frames."""
    seed: int = 0
    side: int = 160
    scenes: int = 24
    """How many different views each organ has."""
    bleeding: Sequence[int] = ()
    text: str = "SYNTHETIC"

    @cached_property
    def organs(self) -> Array:
        return np.repeat(*np.array(self.runs).T)

    @cached_property
    def views(self) -> Array:
        """Which of `pictures` each frame shows."""
        return scene_sequence(self.organs, [self.scenes] * 4, self.seed)

    @cached_property
    def pictures(self) -> list[Array]:
        """BGR, organ by organ."""
        random = np.random.default_rng(self.seed)
        balance = np.exp(random.normal(0, 0.04, 3))
        return [self._scene(organ, balance, random) for organ in range(4) for _ in range(self.scenes)]

    def frames(self) -> Iterator[Array]:
        """BGR, with a black border, a name and a running number."""
        side = self.side
        window = cv2.circle(
            np.zeros((side, side), np.uint8), (side // 2, side // 2), side * 45 // 100, 255, -1
        )
        for index, view in enumerate(self.views):
            frame = np.roll(self.pictures[view], index % 4, axis=1)
            if index in self.bleeding:
                cv2.circle(frame, (side * 2 // 5, side // 2), side // 9, _BLOOD[::-1], -1, cv2.LINE_AA)
            frame = cv2.bitwise_and(frame, frame, mask=window)
            for text, height in ((self.text, side // 20), (str(index + 1), side - 3)):
                cv2.putText(frame, text, (2, height), cv2.FONT_HERSHEY_SIMPLEX, side / 800, (255, 255, 255))
            yield frame

    def write(self, path: Path, codec: str = "MJPG") -> Path:
        writer = cv2.VideoWriter(
            opencv_name(path), cv2.VideoWriter.fourcc(*codec), 25, (self.side, self.side)
        )
        for frame in self.frames():
            writer.write(frame)
        writer.release()
        # OpenCV reports no failure, so the frames are counted.
        written = cv2.VideoCapture(opencv_name(path))
        if sum(iter(written.grab, False)) != len(self.organs):
            raise OSError(errno.EIO, "the video could not be written whole", str(path))
        return path

    def _scene(self, organ: int, balance: Array, random: np.random.Generator) -> Array:
        side = self.side

        def noise(cells: int) -> Array:
            coarse = random.standard_normal((cells, cells), np.float32)
            smooth = cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)
            return np.asarray((smooth - smooth.mean()) / smooth.std())[..., None]

        colour = _MUCOSA[organ] * np.exp(random.normal(0, (0.02, 0.03, 0.07)))
        picture = np.broadcast_to(colour, (side, side, 3))
        if organ == COLON:
            cover = np.clip(noise(4) + random.uniform(-0.3, 2), 0, 1)
            picture = picture * (1 - cover) + cover * _STOOL
        folds = 0.8 * noise(4) + 0.8 * np.sin(3 * noise(3))
        shade = _RELIEF[organ] * random.uniform(0.75, 1.3) * folds + 0.035 * noise(160 // _TEXTURE[organ])
        picture = np.clip(picture * balance * np.exp(np.minimum(shade, 0.3) - 0.05), 0, 255).astype(np.uint8)
        if organ == SMALL_BOWEL and random.random() < 0.15:
            for x, y, radius in random.uniform((0, 0, 0.02), (1, 1, 0.06), (260, 3)) * side:
                cv2.circle(picture, (int(x), int(y)), int(radius), [0.7 * each for each in _FROTH], -1)
                cv2.circle(picture, (int(x), int(y)), int(radius), (200, 175, 70), side // 100, cv2.LINE_AA)
        return np.ascontiguousarray(picture[..., ::-1])


def scene_sequence(organs: Array, scenes: Sequence[int], seed: int) -> Array:
    """For each frame, a number among all the organs' scenes. Each is held for a few frames."""
    random = np.random.default_rng(seed)
    held = np.cumsum(random.random(len(organs)) < 1 / _DWELL)
    share = random.random(len(organs) + 1)[held]
    return np.asarray(np.cumsum([0, *scenes])[organs] + share * np.array(scenes)[organs]).astype(int)
