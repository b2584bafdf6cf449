"""What a capsule result says, and the files that it writes. People count frames from 1, and files from 0."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Figure, Picture, picture_figure
from medseg_gui.core.report import (
    Block,
    Heading,
    Metric,
    Notice,
    Report,
    ReportOptions,
    Summary,
    Table,
)
from medseg_gui.modalities.capsule.landmarks.organs import CAECAL, DUODENAL, GASTRIC, ORGAN_TITLES, ORGANS
from medseg_gui.modalities.capsule.pipeline import Landmark, Result
from medseg_gui.modalities.capsule.readers.footage import Footage
from medseg_gui.modalities.capsule.report import figures

_ABSENCES = {
    "not_seen": "Not seen",
    "not_reached": "Not reached",
    "recording_incomplete": "Recording incomplete",
    "reading": "Still reading",
}


def clock(seconds: float | None) -> str:
    """h:mm:ss, or nothing."""
    if seconds is None:
        return ""
    minutes, rest = divmod(round(abs(seconds)), 60)
    sign = "−" if seconds <= -0.5 else ""
    return f"{sign}{minutes // 60}:{minutes % 60:02}:{rest:02}"


def frame_text(result: Result | None, frame: int) -> str:
    time = clock(result.time_of(frame)) if result else ""
    return f"Frame {frame + 1:,}, {time}" if time else f"Frame {frame + 1:,}"


def landmark_text(result: Result, landmark: Landmark) -> str:
    return _ABSENCES[landmark.status] if landmark.frame is None else frame_text(result, landmark.frame)


def summarise(result: Result) -> Summary:
    metrics = [
        _transit(result, DUODENAL, "Small bowel transit"),
        _transit(result, GASTRIC, "Gastric transit"),
    ]
    if (status := result.landmarks[CAECAL].status) in ("not_reached", "recording_incomplete", "reading"):
        answer = "Caecum not reached" if status == "not_reached" else _ABSENCES[status]
        metrics[0] = Metric(metrics[0].label, answer)
    metrics += [
        Metric(each.title, _ABSENCES[each.status] if each.frame is None else f"Frame {each.frame + 1:,}")
        for each in result.landmarks
    ]
    metrics.append(Metric("Confirmed", f"{sum(each.confirmed for each in result.landmarks)} of 3"))
    notices = list(result.notices)
    if open_ones := [each.name for each in result.landmarks if not each.confirmed]:
        notices.append(Notice(f"Unconfirmed proposals: {', '.join(open_ones)}."))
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
    }
    if topics := result.topics:
        rows = [(frame, *shares) for frame, shares in zip(topics.frames, topics.shares.tolist(), strict=True)]
        tables["topics"] = Table("", ("frame", *ORGANS), rows)
    blocks = list(_blocks(footage, result, options)) if options.illustrated else []
    title = "Capsule endoscopy landmarks"
    return Report(title, summarise(result), blocks, _values(result), tables=tables, arrays=_arrays(result))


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
    if seconds is None:
        return Metric(label, frames, "frames", help=help)
    return Metric(label, seconds / 60, "min", help=f"{help} {clock(seconds)}, or {frames:,} frames.")


def _difference(result: Result, landmark: Landmark) -> str:
    if landmark.frame is None or landmark.automatic is None:
        same = landmark.frame == landmark.automatic
        return "Same" if same else "None proposed" if landmark.automatic is None else "Rejected"
    frames = landmark.frame - landmark.automatic
    if not frames:
        return "Same"
    seconds = result.seconds_between(landmark.automatic, landmark.frame)
    time = "" if seconds is None else f" ({clock(abs(seconds))})"
    unit = "frames" if abs(frames) > 1 else "frame"
    return f"{abs(frames):,} {unit}{time} {'later' if frames > 0 else 'earlier'}"


def _agreement(result: Result) -> Iterator[Metric]:
    for each in result.landmarks:
        if each.confirmed:
            yield Metric(f"Your {each.name}", _difference(result, each), help="Against the unaided proposal.")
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
            organ: dict(zip(("frames", "seconds"), result.transit(landmark), strict=True))
            for landmark, organ in enumerate(ORGANS[1:3])
        },
        "recording_complete": result.complete,
        "unusable_frames": int((~result.features["usable"]).sum()),
        "red_marks": result.red_marks,
        "bookmarks": result.annotations.bookmarks,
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


def _blocks(footage: Footage, result: Result, options: ReportOptions) -> Iterator[Block]:
    def still(title: str, frame: int, caption: str) -> Figure:
        picture = Picture(footage.picture_or_black(frame, text=options.identifiers), smooth=True)
        return picture_figure(title, picture, caption=caption, columns=3, axes=False)

    def state(landmark: Landmark) -> str:
        return "Confirmed" if landmark.confirmed else "Unconfirmed"

    yield Table(
        "Landmarks",
        ("Landmark", "Place", "State", "Against the proposal"),
        [
            (
                each.title,
                landmark_text(result, each),
                state(each),
                _difference(result, each) if each.confirmed else "",
            )
            for each in result.landmarks
        ],
    )
    for each in result.landmarks:
        if each.frame is not None:
            yield still(each.title, each.frame, f"{frame_text(result, each.frame)}. {state(each)}.")
    yield figures.study_figure(result)
    if result.topics:
        yield figures.topics_figure(result.topics, len(result.features))
    if bookmarks := [each for each in result.annotations.bookmarks if each.frame < len(result.features)]:
        yield Heading("Bookmarks")
        rows = [
            (frame_text(result, each.frame), ORGAN_TITLES[result.organs[each.frame]], each.note)
            for each in bookmarks
        ]
        yield Table("", ("Place", "Organ", "Note"), rows)
        for bookmark in bookmarks:
            note = bookmark.note if len(bookmark.note) <= 60 else f"{bookmark.note[:59]}…"
            yield still(frame_text(result, bookmark.frame), bookmark.frame, note)
    if scored := result.validation:
        counts = [(title, *row) for title, row in zip(ORGAN_TITLES, scored.confusion.tolist(), strict=True)]
        yield Table("Frames of each true organ, by the organ found", ("True organ", *ORGAN_TITLES), counts)
