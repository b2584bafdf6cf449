"""Which tab a dropped file or folder belongs in."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from medseg_gui.core.contract import AnyModality, Fit, Listing
from medseg_gui.core.errors import UserError
from medseg_gui.formats.sniff import some_names_in

_SAMPLED = 20


@dataclass
class Routes:
    opened: dict[AnyModality, list[Path]] = field(default_factory=dict)
    attached: list[tuple[AnyModality, str, Path]] = field(default_factory=list)
    """Files that are the value of a setting, with its name."""
    others: dict[AnyModality, list[Path]] = field(default_factory=dict)
    """Tabs that could have taken some of the files too."""
    unknown: list[Path] = field(default_factory=list)


def route(
    paths: Sequence[Path],
    modalities: Sequence[AnyModality],
    current: AnyModality,
    has_source: bool,
    chosen_tab: bool = True,
) -> Routes:
    """The current tab wins if it can open a file; otherwise the tab that suits it best.

    At the start, nobody has chosen the current tab, and it only wins a tie.
    """
    routes, attachable = Routes(), []
    for path in paths:
        if listed := _listed(path, modalities, current):
            routes.opened.setdefault(listed[0], []).append(path)
            routes.attached.append(listed)
            continue
        as_a_whole = {modality: modality.recognise(path) for modality in modalities}
        fits = {modality: _fit(modality, path, as_a_whole[modality]) for modality in modalities}
        best = max(modalities, key=lambda m: (fits[m], m is current, as_a_whole[m]))
        chosen = current if chosen_tab and fits[current] >= Fit.POSSIBLE else best
        if takers := [m for m in modalities if m.attaches(path)]:
            attachable.append((path, takers, chosen if fits[chosen] >= Fit.POSSIBLE else None))
        elif fits[chosen]:
            routes.opened.setdefault(chosen, []).append(path)
        else:
            routes.unknown.append(path)
        for modality in modalities:
            if fits[modality] >= Fit.POSSIBLE and (modality is not chosen or takers):
                routes.others.setdefault(modality, []).append(path)
    with_sources = [*routes.opened, *([current] if has_source else [])]
    for path, takers, opener in attachable:
        taker = next((m for m in with_sources if m in takers), None)
        if taker is None and opener:
            routes.opened.setdefault(opener, []).append(path)
            routes.others[opener].remove(path)
        else:
            taker = taker or takers[0]
            routes.attached.append((taker, taker.attaches(path) or "", path))
    return routes


def _listed(
    path: Path, modalities: Sequence[AnyModality], current: AnyModality
) -> tuple[AnyModality, str, Path] | None:
    """A table of sources opens them, unless it is dropped alone on a tab that opens tables."""
    for modality in (current, *modalities):
        listing = modality.listing(path)
        if listing and (modality is current or _lists_own_files(modality, listing, path, current)):
            return modality, listing.setting, listing.table
    return None


def _lists_own_files(modality: AnyModality, listing: Listing, dropped: Path, current: AnyModality) -> bool:
    with suppress(UserError, OSError):
        if dropped.is_dir() or current.recognise(dropped) < Fit.POSSIBLE:
            return any(modality.recognise(file) > Fit.LIKELY for file in listing.read()[:_SAMPLED])
    return False


def _fit(modality: AnyModality, path: Path, whole: Fit) -> Fit:
    if modality.listing(path):
        return Fit.NONE
    if whole >= Fit.POSSIBLE or not path.is_dir():
        return whole
    fits = filter(None, (modality.recognise(path / name) for name in some_names_in(path)))
    return max(islice(fits, _SAMPLED), default=whole)
