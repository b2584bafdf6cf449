"""What a capsule result says, and the files that it writes, which count frames from 0."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.report import InputAndSettings, Metric, Notice, Report, ReportOptions, Summary, Table
from medseg_gui.core.signing import signature_values
from medseg_gui.modalities.capsule.landmarks.organs import CAECAL, DUODENAL, GASTRIC, ORGANS, Landmark
from medseg_gui.modalities.capsule.measures.cleanliness import proposed_grades
from medseg_gui.modalities.capsule.readers.footage import Footage
from medseg_gui.modalities.capsule.report import clinical_page
from medseg_gui.modalities.capsule.report.wording import ABSENCES, clock, difference_text
from medseg_gui.modalities.capsule.result import Result

_FINDING_COLUMNS = (
    *("frame", "first_frame", "last_frame", "time_s", "organ", "percent_of_transit"),
    *("type", "size", "saurin", "note"),
)


def summarise(result: Result) -> Summary:
    def place(landmark: Landmark) -> str:
        text = ABSENCES[landmark.status] if landmark.frame is None else f"Frame {landmark.frame + 1:,}"
        return text if landmark.sure or not result.measured else f"{text}, unsure"

    metrics = [
        _transit(result, DUODENAL, "Small bowel transit"),
        _transit(result, GASTRIC, "Gastric transit"),
        *(Metric(each.title, place(each)) for each in result.landmarks),
        Metric("Confirmed", f"{sum(each.confirmed for each in result.landmarks)} of 3"),
    ]
    notices = list(result.notices)
    if result.measured and (unsure := [each.name for each in result.landmarks if not each.sure]):
        why = (
            "Colour and the network do not bear each other out"
            if result.network
            else "Only one method has looked"
        )
        notices.append(
            Notice(
                f"Unsure: {', '.join(unsure)}. {why}, so transit times wait for you to confirm.", "warning"
            )
        )
    if agreed := [each.name for each in result.landmarks if each.sure and not each.confirmed]:
        notices.append(Notice(f"Unconfirmed proposals: {', '.join(agreed)}."))
    for landmark in result.landmarks[:CAECAL]:
        if landmark.status == "at_start":
            notices.append(
                Notice(f"The study starts on its first {landmark.name} image: entry may be earlier.")
            )
    return Summary(metrics, list(_agreement(result)), notices)


def report(footage: Footage, result: Result, options: ReportOptions) -> Report:
    bookmarks = [(each.frame, result.time_of(each.frame), each.note) for each in result.annotations.bookmarks]
    organs = list(enumerate(np.array(ORGANS, object)[result.organs]))
    tables = {
        "frames": Table("", ("frame", "organ"), organs),
        "bookmarks": Table("", ("frame", "time_s", "note"), bookmarks),
        "findings": Table("", _FINDING_COLUMNS, _findings(result)),
    }
    if topics := result.topics:
        rows = [(frame, *shares) for frame, shares in zip(topics.frames, topics.shares.tolist(), strict=True)]
        tables["topics"] = Table("", ("frame", *ORGANS), rows)
    pages = clinical_page.blocks(footage, result, options.identifiers) if options.illustrated else ()
    return Report(
        "Capsule endoscopy report",
        summarise(result),
        [*pages, InputAndSettings()],
        _values(result),
        tables=tables,
        arrays=_arrays(result),
        composed=True,
        frozen_settings=result.signed.outcome.settings if result.signed else None,
    )


def _findings(result: Result) -> list[tuple[Any, ...]]:
    return [
        (
            *(each.frame, each.frames[0], each.frames[-1], result.time_of(each.frame)),
            ORGANS[result.organs[each.frame]] if each.frame < len(result.organs) else None,
            *(result.percent_of_transit(each.frame), each.kind, each.size, each.saurin, each.note),
        )
        for each in result.annotations.bookmarks
    ]


def _arrays(result: Result) -> dict[str, Callable[[], Array]]:
    arrays: dict[str, Callable[[], Array]] = {
        "organs": lambda: result.organs,
        "usable": lambda: result.features["usable"],
        "colours": lambda: result.features["colour"],
        "quick_view": lambda: result.quick_view,
    }
    if (times := result.times) is not None:
        arrays["times"] = lambda: times
    if result.topics:
        arrays["topic_shares"] = partial(result.topics.along, len(result.features))
    return arrays


def _transit(result: Result, landmark: int, label: str) -> Metric:
    frames, seconds = result.transit(landmark)
    first, last = result.landmarks[landmark : landmark + 2]
    help = f"From the first {first.name} to the first {last.name} image."
    if last.status in ("reading", "recording_incomplete"):
        return Metric(label, ABSENCES[last.status])
    if last.status == "not_reached" and last.sure and landmark == DUODENAL:
        return Metric(label, "Caecum not reached")
    if not result.is_sure(landmark):
        return Metric(label, "Unsure", help=f"Confirm the first {first.name} and {last.name} images.")
    if seconds is None:
        return Metric(label, frames, "frames", help=help)
    return Metric(label, seconds / 60, "min", help=f"{help} {clock(seconds)}, or {frames:,} frames.")


def _agreement(result: Result) -> Iterator[Metric]:
    for each in result.landmarks:
        if each.confirmed:
            yield Metric(
                f"Your {each.name}", difference_text(result, each), help="Against the unaided proposal."
            )
    if scored := result.validation:
        yield Metric(
            "Accuracy", scored.accuracy, digits=3, help="The share of frames given their true organ."
        )
        yield Metric("Balanced accuracy", scored.balanced_accuracy, digits=3, help="The mean over organs.")
        for each in result.landmarks:
            label, true = f"{each.name.capitalize()} error", scored.true_frames[each.name]
            if (true is None) != (each.frame is None):
                yield Metric(label, "Invented" if true is None else "Missed")
            else:
                yield Metric(label, scored.errors[each.name], "frames", help="Positive is too late.")


def _values(result: Result) -> dict[str, Any]:
    values: dict[str, Any] = {
        "frames": len(result.features),
        "landmarks": {each.name: each.frame for each in result.landmarks},
        "landmark_details": {
            each.name: {**asdict(each), "time_s": result.time_of(each.frame)} for each in result.landmarks
        },
        "transit": {
            organ: dict(
                zip(
                    ("frames", "seconds", "sure"),
                    (*result.transit(landmark), result.is_sure(landmark)),
                    strict=True,
                )
            )
            for landmark, organ in enumerate(ORGANS[1:3])
        },
        "recording_complete": result.complete,
        "unusable_frames": int((~result.features["usable"]).sum()),
        "red_marks": result.red_marks,
        "gallery": result.gallery,
        "network": result.network,
        "bookmarks": [{"frame": each.frame, "note": each.note} for each in result.annotations.bookmarks],
        "findings": [dict(zip(_FINDING_COLUMNS, row, strict=True)) for row in _findings(result)],
        **asdict(result.annotations.notes),
        "proposed_cleanliness": proposed_grades(result.features, result.small_bowel, result.times),
        "lewis_score": result.lewis_score,
        "signatures": signature_values(result.signed.signatures if result.signed else ()),
        "amendments": result.annotations.ledger.history(),
    }
    if scored := result.validation:
        values |= {
            "accuracy": scored.accuracy,
            "balanced_accuracy": scored.balanced_accuracy,
            "landmark_errors": scored.errors,
            "true_landmarks": scored.true_frames,
            "confusion": scored.confusion,
        }
    return values
