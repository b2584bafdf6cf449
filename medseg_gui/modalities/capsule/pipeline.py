"""A study measured, cut into organs, and timed."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.core.signing import Signed
from medseg_gui.core.stages import stage
from medseg_gui.modalities.capsule.automatic import signs
from medseg_gui.modalities.capsule.automatic.classifier import SHIPPED
from medseg_gui.modalities.capsule.automatic.pipeline import colour_cuts, network_cuts
from medseg_gui.modalities.capsule.landmarks.cuts import Cuts, bounds_from, organs_from
from medseg_gui.modalities.capsule.landmarks.organs import LANDMARKS, ORGANS, Landmark, Status
from medseg_gui.modalities.capsule.measures import navigation
from medseg_gui.modalities.capsule.measures.gallery import gallery
from medseg_gui.modalities.capsule.measures.validation import validate
from medseg_gui.modalities.capsule.published.pipeline import published_cuts
from medseg_gui.modalities.capsule.readers.footage import Footage, listed
from medseg_gui.modalities.capsule.readers.frame_tables import read_organs, read_times
from medseg_gui.modalities.capsule.reading.notes import FrozenReading
from medseg_gui.modalities.capsule.result import Result
from medseg_gui.modalities.capsule.settings import METHODS, Annotations, Settings
from medseg_gui.networks.catalogue import DINO

_PARTIAL_SECONDS = 0.7
_COLOURLESS = 0.03  # In log(R/G): a study in which red and green never differ by 3 % is grey.
_BY_COLOUR = "colour alone, without the network"


def analyse(footage: Footage, settings: Settings, annotations: Annotations, progress: Progress) -> Result:
    signed = annotations.ledger.signed and annotations.ledger.holding(fingerprint(footage.path))
    has_second_step = not signed and (settings.method != "auto" or DINO.is_installed)
    reading = 0.3 if has_second_step else 1
    _measure(footage, settings, annotations, progress.part(0, reading))
    if not footage.features()["usable"].any():
        raise UserError(
            "every frame is black or noise. Check that the right study was exported.", footage.path
        )
    truth = _listed_organs(footage, settings.truth) if settings.truth else None
    if signed:
        result = _thawed(footage, settings, annotations, signed)
    elif has_second_step:
        result = _second_answer(footage, settings, annotations, progress.part(reading, 1))
    else:
        result = _colour_answer(footage, settings, annotations)
    found = [landmark.frame for landmark in result.landmarks]
    return replace(result, validation=None if truth is None else validate(truth, result.organs, found))


def _measure(footage: Footage, settings: Settings, annotations: Annotations, progress: Progress) -> None:
    def so_far() -> Result:
        features = footage.features()
        cuts = signs.find_cuts(features, bounds_from(annotations, len(features)), settings.colon_evidence)
        return _result(
            footage, features, navigation.redness_scores(features), cuts, cuts, settings, annotations
        )

    progress.check()
    shown = -np.inf
    while not footage.finished:
        done = footage.measure_more()
        progress.update(min(1, done / max(1, footage.expected)), "Reading the study")
        if done and not footage.finished and time.monotonic() - shown > _PARTIAL_SECONDS:
            progress.partial(so_far)
            shown = time.monotonic()


def _colour_answer(footage: Footage, settings: Settings, annotations: Annotations) -> Result:
    limits = (bounds_from(each, len(footage)) for each in (annotations, Annotations()))
    cuts, unaided = (colour_cuts(footage, each, settings.colon_evidence) for each in limits)
    return _whole_result(footage, cuts, unaided, settings, annotations)


def _second_answer(
    footage: Footage, settings: Settings, annotations: Annotations, progress: Progress
) -> Result:
    """The network's or the paper's. If it takes a while, the whole study is there to read meanwhile."""
    bounds, free = (bounds_from(each, len(footage)) for each in (annotations, Annotations()))
    waiting = True

    def update(fraction: float, message: str) -> None:
        nonlocal waiting
        if waiting:
            waiting = False
            progress.partial(lambda: _colour_answer(footage, settings, annotations))
        if progress.on_update:
            progress.on_update(fraction, message)

    slow = replace(progress, on_update=update)
    if settings.method == "auto":
        model = settings.classifier or SHIPPED
        cuts, unaided = (
            network_cuts(footage, each, settings.colon_evidence, model, slow) for each in (bounds, free)
        )
        whose = "your own" if settings.classifier else "the shipped"
        method = f"colour and the {DINO.title} network, with {whose} classifier"
        return replace(
            _whole_result(footage, cuts, unaided, settings, annotations), method=method, network=True
        )
    labels = _labels(footage, settings, annotations)
    cuts, topics = published_cuts(footage, settings, bounds, labels, slow)
    unaided = cuts if bounds == free else published_cuts(footage, settings, free, labels, slow)[0]
    result = _whole_result(footage, cuts, unaided, settings, annotations)
    # An SVM classes each frame by itself. Once the reader confirms a landmark, the landmarks rule.
    by_frame = settings.method != "published" and not annotations.confirmations
    organs = topics.along(len(footage)).argmax(1) if by_frame else result.organs
    return replace(result, organs=organs, topics=topics, method=METHODS[settings.method].replace("As", "as"))


def _thawed(
    footage: Footage, settings: Settings, annotations: Annotations, signed: Signed[FrozenReading]
) -> Result:
    """Only the aids to reading are computed. All that the report states is as it was signed."""
    frozen, cuts = signed.outcome, Cuts(signed.outcome.entries, ((), (), ()))
    annotations = replace(annotations, bookmarks=frozen.findings, notes=frozen.notes)
    then = replace(settings, fps=frozen.settings.get("fps"), timestamps=None)
    result = _whole_result(footage, cuts, cuts, then, annotations)
    times = result.times
    if times is None and frozen.times:
        times = np.full(len(footage), np.nan)
        for frame, seconds in frozen.times:
            times[frame] = seconds
    return replace(
        result,
        landmarks=frozen.landmarks,
        times=times,
        method=frozen.method,
        network=frozen.network,
        notices=tuple(_damage(footage)),
        signed=signed,
    )


@stage
def _listed_organs(footage: Footage, table: Path) -> Array:
    return read_organs(footage, table)


@stage
def _capture_times(footage: Footage, table: Path) -> Array:
    return read_times(footage, table)


@stage
def _redness(footage: Footage) -> Array:
    return navigation.redness_scores(footage.features())


@stage
def _gallery(footage: Footage) -> tuple[int, ...]:
    return gallery(footage.features(), _redness(footage))


def _whole_result(
    footage: Footage, cuts: Cuts, unaided: Cuts, settings: Settings, annotations: Annotations
) -> Result:
    result = _result(footage, footage.features(), _redness(footage), cuts, unaided, settings, annotations)
    return replace(
        result,
        gallery=_gallery(footage),
        times=_capture_times(footage, settings.timestamps) if settings.timestamps else result.times,
        notices=(*_damage(footage), *_doubts(result, settings)),
    )


def _result(
    footage: Footage,
    features: Array,
    redness: Array,
    cuts: Cuts,
    unaided: Cuts,
    settings: Settings,
    annotations: Annotations,
) -> Result:
    count = len(features)
    confirmed = {each.landmark for each in annotations.confirmations if (each.frame or 0) < count}

    def first_image(entries: tuple[int, ...], landmark: int) -> int | None:
        return entries[landmark] if entries[landmark] < (*entries, count)[landmark + 1] else None

    def status(landmark: int) -> Status:
        if first_image(cuts.entries, landmark) is not None:
            return "found" if cuts.entries[landmark] else "at_start"
        if cuts.entries[landmark] < count:
            return "not_seen"
        return (
            "reading"
            if not footage.finished
            else "recording_incomplete"
            if footage.cut_off
            else "not_reached"
        )

    landmarks = tuple(
        Landmark(
            name,
            first_image(cuts.entries, k),
            status(k),
            name in confirmed,
            first_image(unaided.entries, k),
            (unaided if name in confirmed else cuts).candidates[k],
            name in confirmed or cuts.agreed[k],
        )
        for k, name in enumerate(LANDMARKS)
    )
    marks = navigation.red_marks(redness, settings.redness)
    return Result(
        features,
        cuts.entries,
        landmarks,
        organs_from(cuts.entries, count),
        annotations,
        marks,
        navigation.quick_view(features, settings.skipping, marks),
        _BY_COLOUR,
        measured=footage.finished,
        complete=not footage.cut_off,
        times=np.arange(count) / settings.fps if settings.fps and not settings.timestamps else None,
    )


def _labels(footage: Footage, settings: Settings, annotations: Annotations) -> dict[int, int]:
    labels: dict[int, int] = {}
    if settings.labels and settings.method != "published":
        organs = _listed_organs(footage, settings.labels)
        labels = {frame: organ for frame, organ in enumerate(organs.tolist()) if organ >= 0}
    labels |= {each.frame: ORGANS.index(each.organ) for each in annotations.labels}
    return {frame: organ for frame, organ in labels.items() if frame < len(footage)}


def _damage(footage: Footage) -> list[Notice]:
    features, notices = footage.features(), footage.notices()
    if footage.cut_off:
        text = f"Recording incomplete: it is cut off at frame {len(features):,}. Copy or export it again."
        notices.insert(0, Notice(text, "warning"))
    if black := np.flatnonzero(~features["usable"] & ~features["noise"]).tolist():
        notices.append(Notice(f"Frames with no picture, or a black one, were passed over: {listed(black)}."))
    if noise := np.flatnonzero(features["noise"]).tolist():
        notices.append(Notice(f"Frames of radio noise were passed over: {listed(noise)}."))
    return notices


def _doubts(result: Result, settings: Settings) -> list[Notice]:
    features, notices = result.features, []
    if np.abs(features["red"][features["usable"]]).max() < _COLOURLESS:
        notices.append(Notice("The frames have no colour, so the proposals are unreliable.", "warning"))
    elif set(result.entries) <= {0, len(features)} and not result.annotations.confirmations:
        notices.append(Notice("No boundary was found. Check which organ the study shows.", "warning"))
    if not (settings.fps or settings.timestamps):
        notices.append(Notice("For times, set “Capture rate” or “Capture times”."))
    return notices
