"""Which relations get a card, and in what order: the interesting first."""

import math
from collections.abc import Sequence

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.automatic.families import Kinship, Pair
from medseg_gui.modalities.tables.automatic.screening import Screen
from medseg_gui.modalities.tables.column import Column
from medseg_gui.modalities.tables.published import may_group
from medseg_gui.modalities.tables.result import Finding, Topic

_GROUPED_COLUMNS = 12
_FAMILY_SHARE = 4  # One card in so many is kept for families, though they come last.


def strongest_first(screen: Screen, wanted: Array, focus: Column | None) -> list[Pair]:
    if focus:
        is_focus = np.array([column is focus for column in screen.columns], bool)
        wanted = wanted & (is_focus | is_focus[:, None])
    first, second = np.nonzero(np.triu(wanted, 1))
    order = np.argsort(-screen.strength[first, second], kind="stable")
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))


def worth_fitting(pairs: Sequence[Pair], kinship: Kinship, cards: int) -> list[list[Pair]]:
    """The pairs of each likely card. The screen's strength is rough, so there are more than will be shown."""
    gathered: dict[object, list[Pair]] = {}
    for pair in pairs:
        gathered.setdefault(kinship.card_of(pair), []).append(pair)
    plain = [members for members in gathered.values() if members[0] not in kinship.families]
    families = [members for members in gathered.values() if members[0] in kinship.families]
    most = cards + max(8, cards // 3)
    return plain[:most] + families[: max(most - len(plain), cards // _FAMILY_SHARE)]


def best_topics(topics: Sequence[Topic], cards: int) -> tuple[Topic, ...]:
    ordered = sorted(topics, key=lambda topic: _place(topic.lead))
    families = [topic for topic in ordered if topic.lead.family]
    plain = [topic for topic in ordered if not topic.lead.family]
    plain = plain[: cards - min(len(families), cards // _FAMILY_SHARE)]
    return (*plain, *families[: cards - len(plain)])


def columns_to_group(
    screen: Screen, related: Array, kinship: Kinship, time: Column | None
) -> tuple[Column, ...]:
    """Well-filled measurements that relate to another: groups in independent columns are no finding."""
    related = related.copy()
    np.fill_diagonal(related, False)
    for pair, family in kinship.families.items():
        related[pair] = related[pair[::-1]] = related[pair] and family.kind == "repeats"
    usable = np.array(
        [
            related[place].any()
            and sample.kind == "number"
            and column is not time
            and np.isfinite(sample.exact).mean() > 0.8
            and may_group(sample)
            for place, (column, sample) in enumerate(zip(screen.columns, screen.samples, strict=True))
        ],
        bool,
    )
    weights = (screen.strength * related * usable).sum(axis=1) * usable
    chosen = np.sort(np.argsort(-weights, kind="stable")[:_GROUPED_COLUMNS])
    return tuple(screen.columns[index] for index in chosen if weights[index] > 0)


def _place(finding: Finding) -> tuple[bool, bool, float]:
    # Groups in many columns say what several pairs would, so their whole gain counts.
    weight = (
        math.sqrt(1 - math.exp(-2 * max(finding.fit.best.gain, 0)))
        if len(finding.columns) > 2
        else finding.strength
    )
    return finding.family is not None, bool(finding.association.caution), -weight
