"""Relations that surprise nobody: a column and its recoding, a total and its parts, or repeats."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.automatic import constants
from medseg_gui.modalities.tables.automatic.screening import Screen
from medseg_gui.modalities.tables.column import Column
from medseg_gui.modalities.tables.headings import plain, vocabulary
from medseg_gui.numerics.density.conditional import cross_table

FamilyKind = Literal["recoding", "sum", "product", "repeats"]
Pair = tuple[int, int]
"""Two places among the screen's columns, the lower first."""

_OCCASION = vocabulary(
    "pre post before after baseline base bl final end followup follow up fu week wk month mo day visit year "
    "first second third last left right rep repeat vor nach vorher nachher links rechts woche tag avant après"
)
_RECODING_HINT = 0.6  # A strength below which no pair is a recoding.


@dataclass(frozen=True, eq=False)
class Family:
    kind: FamilyKind
    columns: tuple[Column, ...]
    """For a sum or a product, the result comes first."""


@dataclass(frozen=True, eq=False)
class Kinship:
    families: dict[Pair, Family]
    stand_ins: list[int]
    """For each column, the one that stands for it and for its recodings and repeats."""

    def card_of(self, pair: Pair) -> object:
        """Equal for the pairs that share a card."""
        return self.families.get(pair) or frozenset(self.stand_ins[place] for place in pair)


def find_kinship(screen: Screen) -> Kinship:
    columns, related = screen.samples, np.triu(screen.q <= 0.05, 1)

    def pairs_where(mask: Array) -> list[Pair]:
        first, second = np.nonzero(mask & related)
        return list(zip(first.tolist(), second.tolist(), strict=True))

    stems = np.unique(
        [_stem(column) or f"\0{place}" for place, column in enumerate(columns)], return_inverse=True
    )[1]
    alike = pairs_where((stems[:, None] == stems) & (screen.trend >= constants.REPEAT_CORRELATION))
    repeats = [(a, b) for a, b in alike if _scaled_alike(columns[a], columns[b])]
    strong = pairs_where(screen.strength >= _RECODING_HINT)
    strong = sorted(strong, key=lambda pair: -screen.strength[pair])[: 20 * constants.MOST_FOLDED]
    copies = [(a, b) for a, b in strong if _is_a_copy(columns[a], columns[b], float(screen.trend[a, b]))]
    coarser = [
        (a, b)
        for a, b in strong
        if _is_cut_from(columns[a], columns[b]) or _is_cut_from(columns[b], columns[a])
    ]
    families: dict[Pair, Family] = {}

    def found(kind: FamilyKind, members: Sequence[int], pairs: Sequence[Pair]) -> None:
        family = Family(kind, tuple(screen.columns[place] for place in members))
        for pair in pairs:
            families.setdefault(pair, family)

    count = len(columns)
    for members in _groups(_roots(count, copies + coarser)):
        own = set(members)
        found("recoding", members, [pair for pair in copies + coarser if pair[0] in own])
    originals = _roots(count, copies)
    for kind, total, parts in _formulas(columns, sorted(set(originals))):
        totals, others = ([p for p in range(count) if originals[p] in wanted] for wanted in ([total], parts))
        found(kind, [total, *parts], [(min(a, b), max(a, b)) for a in totals for b in others])
    stand_ins = _roots(count, copies + repeats)
    for members in _groups(stand_ins):
        found("repeats", members, [(a, b) for a in members for b in members if a < b])
    # A number stands for the groups that were cut from it, but one factor does not stand for another.
    cuts = [(a, b) for a, b in coarser if _is_banding(columns[a], columns[b])]
    return Kinship(families, _roots(count, copies + repeats + cuts))


def _roots(count: int, links: Sequence[Pair]) -> list[int]:
    """For each column, the first of those that it is linked with, however indirectly."""
    roots = np.arange(count)
    for first, second in links:
        low, high = sorted((roots[first], roots[second]))
        if low != high:
            roots[roots == high] = low
    return list(roots.tolist())


def _groups(roots: Sequence[int]) -> list[list[int]]:
    members: dict[int, list[int]] = {}
    for place, root in enumerate(roots):
        members.setdefault(root, []).append(place)
    return [group for group in members.values() if len(group) > 1]


def _stem(column: Column) -> str:
    """The heading without its occasion: "SBP" for "Week 12 SBP". Empty if it cannot be a repeat."""
    words = [word for word in re.split(r"[\W_]+", plain(column.name)) if word and word not in _OCCASION]
    lasting = [word for word in words if not re.search(r"\d", word)]
    if len(words) == 1 or not lasting:
        lasting = [re.sub(r"\d+$", "", word) for word in words[:1]]
    return "" if lasting in ([], [""], ["column"]) else " ".join(lasting)


def _scaled_alike(first: Column, second: Column) -> bool:
    if first.kind == "category" or second.kind == "category":
        return first.levels == second.levels
    spreads = [float(np.nanstd(column.values)) for column in (first, second)]
    apart = abs(np.nanmedian(first.values) - np.nanmedian(second.values))
    return bool(
        max(spreads) < constants.REPEAT_SCALE * min(spreads) and apart < constants.REPEAT_SCALE * max(spreads)
    )


def _is_a_copy(first: Column, second: Column, trend: float) -> bool:
    """The same order of the rows, or the same groups under other names."""
    if np.count_nonzero(first.present & second.present) < constants.LEAST_FAMILY_ROWS:
        return False
    if first.levels and second.levels:
        return _is_cut_from(first, second) and _is_cut_from(second, first)
    return "category" not in (first.kind, second.kind) and abs(trend) >= constants.RECODED


def _is_cut_from(coarse: Column, fine: Column) -> bool:
    """Whether groups are bands of a number, or unions of other groups."""
    both = coarse.present & fine.present
    if not coarse.levels or np.count_nonzero(both) < constants.LEAST_FAMILY_ROWS:
        return False
    groups = coarse.places[both]
    if fine.levels:
        counts = cross_table(fine.places[both], groups)
        return bool(counts.max(axis=1).sum() >= constants.RECODED * counts.sum())
    order = np.lexsort((groups, fine.values[both]))
    values, edges = fine.values[both][order], np.flatnonzero(np.diff(groups[order]))
    if not 0 < len(edges) < len(coarse.levels):
        return False
    steps = np.diff(values)
    widest = max(constants.CUT_GAP * values.std(), 1.5 * np.median(steps[steps > 0])) if steps.any() else 0
    return bool(steps[edges].max() <= widest)


def _is_banding(first: Column, second: Column) -> bool:
    return not (first.levels and second.levels) and max(len(first.distinct), len(second.distinct)) > 20


def _formulas(
    columns: Sequence[Column], usable: Sequence[int]
) -> Iterator[tuple[FamilyKind, int, list[int]]]:
    """Columns that two or more others give but for rounding, as a sum or as a product of powers."""
    filled = [p for p in usable if columns[p].kind == "number" and columns[p].present.mean() > 0.8]
    filled = filled[: constants.MOST_FORMULA_COLUMNS]
    if len(filled) < 3:
        return
    values = np.column_stack([columns[place].values for place in filled])
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) < max(constants.LEAST_FAMILY_ROWS, 2 * len(filled)):
        return
    varying, places = np.ptp(values, axis=0) > 0, np.array(filled)
    results = set()
    kind: FamilyKind
    for kind in ("sum", "product"):
        chosen = varying & (kind == "sum" or values.min(axis=0) > 0)
        chosen &= [place not in results for place in filled]
        if chosen.sum() >= 3:
            terms = values[:, chosen] if kind == "sum" else np.log(values[:, chosen])
            for total, parts in _exact_fits(np.corrcoef(terms.T), kind == "sum"):
                results.add(int(places[chosen][total]))
                yield kind, int(places[chosen][total]), places[chosen][parts].tolist()


def _exact_fits(correlations: Array, by_sign: bool) -> Iterator[tuple[int, list[int]]]:
    """Each column is fitted by those before it, and then by as few of them as will do."""

    def fit(target: int, others: list[int]) -> tuple[float, Array, Array]:
        inverse = np.linalg.inv(correlations[np.ix_(others, others)] + 1e-10 * np.eye(len(others)))
        slopes = inverse @ correlations[others, target]
        return float(1 - slopes @ correlations[others, target]), slopes, slopes**2 / np.diag(inverse)

    free = [0]
    for target in range(1, len(correlations)):
        parts = list(free)
        left, slopes, losses = fit(target, parts)
        if left > constants.FORMULA_RESIDUAL:
            free.append(target)
            continue
        while len(parts) > 1 and left + losses.min() < constants.FORMULA_RESIDUAL:
            del parts[int(losses.argmin())]
            left, slopes, losses = fit(target, parts)
        # Series that merely run close together fit nearly as well without any one of them.
        if len(parts) > 1 and losses.min() > 10 * left:
            total = target
            if by_sign and np.count_nonzero(slopes > 0) == 1 and len(parts) > 2:
                total = parts[
                    int(slopes.argmax())
                ]  # The last column is one of the parts of an earlier total.
            yield total, [place for place in (*parts, target) if place != total]
