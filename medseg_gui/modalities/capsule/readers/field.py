"""The part of a frame that shows the gut: not its border, and not the text burned into it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from medseg_gui.core.arrays import Array

THUMBNAIL = 40
_WORKING_SIDE = 400

# Rules of thumb, with no recorded origin. Levels are grey levels, 0 to 255.
_PICTURE_LEVEL, _PICTURE_SHARE = 30, 0.1  # A frame with less than this share above this level is blank.
_ODD_FRAMES = 8  # One frame in this many may be a title card or otherwise odd.
_LIT_LEVEL = 24  # The black border stays below it.
_CHANGE_LEVELS = 8  # Compression noise stays below it.
_MOVING_SHARE = 0.3  # Of the lit pixels. With fewer changing, the frames cannot tell text from gut.
_LEAST_FIELD = 0.1  # Of a thumbnail.
_TEXT_LINES, _STROKES = 10, 40  # A line of text, and a letter's stroke, fit this often into the frame.
_STROKE_LEVELS, _STROKE_SHARE = 30, 0.8  # A stroke stands out by this much in this share of the frames.


@dataclass(frozen=True, eq=False)
class Field:
    mask: Array
    """255 inside and 0 outside, at the frames' size."""

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, width and height."""
        left, top, width, height = cv2.boundingRect(self.mask)
        return left, top, width, height

    @cached_property
    def thumbnail_mask(self) -> Array:
        """The pixels of a thumbnail that neither border nor text can have touched."""
        inside = cv2.resize(self.crop(self.mask), (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.erode(np.uint8(inside == 255), np.ones((3, 3)), borderValue=0) > 0)

    def crop(self, frame: Array) -> Array:
        """The field's bounding box, from a frame at any scale."""
        scale = frame.shape[1] / self.mask.shape[1]
        left, top, width, height = (round(value * scale) for value in self.box)
        return frame[top : top + max(1, height), left : left + max(1, width)]

    def thumbnail(self, frame: Array) -> Array:
        # Halving is far quicker than averaging areas at any other ratio.
        double = cv2.resize(self.crop(frame), (2 * THUMBNAIL, 2 * THUMBNAIL))
        return np.asarray(cv2.resize(double, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA))

    def cleaned(self, frame: Array) -> Array:
        return np.asarray(cv2.bitwise_and(frame, frame, mask=self.mask))


def find_field(frames: Sequence[Array]) -> Field:
    """From colour frames of one size, taken from all along a study."""
    height, width = frames[0].shape[:2]
    scale = min(1, _WORKING_SIDE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    small = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames]
    small = [frame for frame in small if np.mean(frame > _PICTURE_LEVEL) > _PICTURE_SHARE] or small
    stack = np.sort([np.maximum.reduce(cv2.split(frame)) for frame in small], axis=0)
    spare = len(stack) // _ODD_FRAMES
    darkest, brightest = stack[spare], stack[-1 - spare]
    lit, changing = brightest > _LIT_LEVEL, brightest - darkest > _CHANGE_LEVELS
    moves = len(stack) >= _ODD_FRAMES and changing[lit].sum() > _MOVING_SHARE * lit.sum()
    mask = _largest_hull(lit & changing if moves else lit)
    if moves:
        mask[_lettering(small, mask)] = 0
    field = Field(cv2.resize(mask, (width, height), interpolation=cv2.INTER_NEAREST))
    if mask.any() and field.thumbnail_mask.mean() > _LEAST_FIELD:
        return field
    oval = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, height))  # Text sits in the corners.
    return Field(255 * oval)


def _largest_hull(pixels: Array) -> Array:
    """Lines of text are too thin to survive the opening."""
    side = min(pixels.shape) // _TEXT_LINES | 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    opened = cv2.morphologyEx(np.uint8(pixels), cv2.MORPH_OPEN, disc)
    mask = np.zeros(pixels.shape, np.uint8)
    if contours := cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(mask, cv2.convexHull(max(contours, key=cv2.contourArea)), 255)
    return mask


def _lettering(frames: Sequence[Array], hull: Array) -> Array:
    """Thin strokes that stay in place while the gut moves, with room for a clock's changing digits."""
    unit = max(3, min(hull.shape) // _STROKES | 1)
    greys = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]
    strokes = np.zeros(hull.shape, bool)
    for shape in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
        thin = [cv2.morphologyEx(grey, shape, np.ones((unit, unit))) > _STROKE_LEVELS for grey in greys]
        strokes |= np.mean(thin, 0) > _STROKE_SHARE
    strokes &= cv2.erode(hull, np.ones((5, 5)), borderValue=0) > 0
    return np.asarray(cv2.dilate(np.uint8(strokes), np.ones((unit, 4 * unit + 1))) > 0)
