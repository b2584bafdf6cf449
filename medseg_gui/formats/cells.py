"""A column of cells as spans of UTF-8 bytes, so that a million of them need no Python object each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from medseg_gui.core.arrays import Array

PADDING = 64
"""Spare bytes after the last cell, and the longest cell that is handled as a row of a matrix."""

_CHUNK = 32768  # Cells handled at a time, so that they stay in the processor's cache.
_EXACT_DIGITS = 15  # A whole number of so many, divided by a power of ten, is rounded as `float` would.
_POWERS_OF_TEN = 10.0 ** np.arange(_EXACT_DIGITS + 3)


@dataclass(frozen=True, eq=False)
class Cells:
    content: Array
    starts: Array
    lengths: Array

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Cells":
        content = np.frombuffer("\0".join(texts).encode() + bytes(PADDING + 1), np.uint8)
        ends = np.flatnonzero(content == 0)[: len(texts)]
        starts = np.r_[0, ends + 1][: len(texts)]
        return cls(content, starts, ends - starts)

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, places: Array | slice) -> "Cells":
        return Cells(self.content, self.starts[places], self.lengths[places])

    def texts(self) -> list[str]:
        found: list[str] = []
        for part in self._chunks():
            ends = np.cumsum(part.lengths + 1)
            shifts = np.repeat(part.starts - (ends - part.lengths - 1), part.lengths + 1)
            joined = self.content[np.arange(ends[-1]) + shifts]
            joined[ends - 1] = 0
            found += joined[:-1].tobytes().decode().split("\0")
        return found

    def factorised(self) -> tuple[Array, "Cells"]:
        """A code for each cell, and the cell of each code. Codes do not depend on the order of the cells."""
        if self.lengths.max(initial=0) > PADDING:
            texts = self.texts()
            code_of = {text: code for code, text in enumerate(sorted(set(texts)))}
            return np.array([code_of[text] for text in texts], np.intp), Cells.of(list(code_of))
        width = -(-int(self.lengths.max(initial=1) or 1) // 8) * 8
        hashes = np.concatenate([np.empty(0, np.uint64), *(part._hashes(width) for part in self._chunks())])
        distinct, codes = np.unique(hashes, return_inverse=True)
        examples = np.empty(len(distinct), np.intp)
        examples[codes] = np.arange(len(codes))
        return codes, self.take(examples)

    def plain_numbers(self, decimal: str) -> Array:
        """The cells that are only digits, a decimal mark and a minus sign. NaN for all others."""
        return np.concatenate([np.empty(0), *(part._plain_numbers(ord(decimal)) for part in self._chunks())])

    def _chunks(self) -> list["Cells"]:
        return [self.take(slice(start, start + _CHUNK)) for start in range(0, len(self), _CHUNK)]

    def _hashes(self, width: int) -> Array:
        letters = sliding_window_view(self.content, width)[self.starts]
        letters *= np.arange(width, dtype=np.uint8) < self.lengths.astype(np.uint8)[:, None]
        hashes = np.zeros(len(self), np.uint64)
        for word in letters.view(np.uint64).T:
            hashes = mixed(hashes ^ word)
        return hashes

    def _plain_numbers(self, mark: int) -> Array:
        width = int(np.clip(self.lengths.max(), 1, _EXACT_DIGITS + 2))
        letters = np.ascontiguousarray(sliding_window_view(self.content, width)[self.starts].T)
        lengths = np.minimum(self.lengths, width + 1).astype(np.uint8)
        letters *= np.arange(width, dtype=np.uint8)[:, None] < lengths
        negative, whole = letters[0] == ord("-"), np.zeros(len(self))
        digits, decimals, marks = np.zeros((3, len(self)), np.uint8)
        for letter in letters:
            digit = letter - np.uint8(ord("0"))
            is_digit = (digit < 10).view(np.uint8)
            whole *= 1 + 9 * is_digit
            whole += digit * is_digit
            digits += is_digit
            decimals += is_digit & marks
            marks += letter == mark
        whole /= _POWERS_OF_TEN[decimals]
        np.negative(whole, out=whole, where=negative)
        plain = (
            (digits + marks + negative == lengths) & (marks <= 1) & (digits > 0) & (digits <= _EXACT_DIGITS)
        )
        whole[~plain] = np.nan
        return whole


def mixed(words: Array) -> Array:
    """A hash of each 64-bit word. No two words share one."""
    words = (words ^ (words >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ (words >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.asarray(words ^ (words >> np.uint64(32)))
