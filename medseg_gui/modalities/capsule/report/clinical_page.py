"""The page that is filed, and a second on how the landmarks were found."""

from collections.abc import Iterator

from medseg_gui.core.figure import Figure, Line, Picture, picture_figure
from medseg_gui.core.report import (
    Block,
    Fields,
    Heading,
    Metric,
    Notice,
    PageBreak,
    Signatures,
    SummaryNotices,
    Table,
)
from medseg_gui.core.signing import standing
from medseg_gui.modalities.capsule.landmarks.organs import CAECAL, DUODENAL, GASTRIC, ORGAN_TITLES
from medseg_gui.modalities.capsule.measures.cleanliness import proposed_grades
from medseg_gui.modalities.capsule.readers.footage import Footage
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding
from medseg_gui.modalities.capsule.reading.lewis import lewis_text
from medseg_gui.modalities.capsule.report import figures, wording
from medseg_gui.modalities.capsule.result import Result

_IN_ROW, _ON_FIRST_PAGE = 4, 8
_COMPLETENESS = {"not_reached": "Caecum not reached", "recording_incomplete": "Recording incomplete"}


def blocks(footage: Footage, result: Result, burned_in_text: bool) -> Iterator[Block]:
    def still(title: str, frame: int, caption: str, *lines: Line, columns: int = _IN_ROW) -> Figure:
        picture = Picture(footage.picture_or_black(frame, text=burned_in_text), smooth=True)
        return picture_figure(title, picture, *lines, caption=caption, columns=columns, axes=False)

    def shown(number: int, finding: CapsuleFinding) -> Figure:
        title = f"{number}. {finding.kind.capitalize() or 'Unclassified'}"
        return still(title, finding.frame, "", *figures.pointer_lines(finding))

    notes, signatures = result.annotations.notes, result.signed.signatures if result.signed else ()
    findings = [each for each in result.annotations.bookmarks if each.frame < len(result.features)]
    pictures = [shown(number, each) for number, each in enumerate(findings, 1)]
    if not signatures:
        yield Notice(f"This is a {standing(signatures)}.", "warning")
    yield Fields([_text("Indication", notes.indication), _text("Preparation", notes.preparation)], 2)
    yield Fields(_examination(result), 3)
    yield SummaryNotices()
    if findings:
        yield Heading("Findings")
        yield from pictures[:_ON_FIRST_PAGE]
        yield _findings_table(result, findings)
    else:
        yield Fields([Metric("Findings", "None recorded")], 1)
    yield Fields([_text("Conclusion", notes.conclusion)], 1)
    yield Fields([_text("Recommendation", notes.recommendation)], 1)
    yield from (Notice(each.text) for each in result.annotations.ledger.amendments)
    yield Signatures([(each.name, each.time) for each in signatures], ("Read by", "Countersigned by"))
    yield PageBreak()
    if pictures[_ON_FIRST_PAGE:]:
        yield Heading("Further findings")
        yield from pictures[_ON_FIRST_PAGE:]
    yield _landmarks_table(result)
    yield Notice(f"Landmarks were proposed by: {result.method}.")
    for each in result.landmarks:
        if each.frame is not None:
            caption = f"{wording.frame_text(result, each.frame)}. {wording.standing_of(each)}."
            yield still(each.title, each.frame, caption, columns=3)
    yield figures.study_figure(result)
    if result.topics:
        yield figures.topics_figure(result.topics, len(result.features))
    if scored := result.validation:
        yield Fields(
            [
                Metric("Accuracy", scored.accuracy, digits=3),
                Metric("Balanced accuracy", scored.balanced_accuracy, digits=3),
            ]
        )
        counts = [(title, *row) for title, row in zip(ORGAN_TITLES, scored.confusion.tolist(), strict=True)]
        yield Table("Frames of each true organ, by the organ found", ("True organ", *ORGAN_TITLES), counts)


def _text(label: str, text: str) -> Metric:
    return Metric(label, text.strip() or None)


def _examination(result: Result) -> list[Metric]:
    def transit(landmark: int) -> str | None:
        frames, seconds = result.transit(landmark)
        if not result.is_sure(landmark):
            return "Unsure"
        least = "At least " if result.landmarks[landmark].status == "at_start" else ""
        return None if frames is None else least + (wording.clock(seconds) or f"{frames:,} frames")

    caecal, notes, score = result.landmarks[CAECAL], result.annotations.notes, result.lewis_score
    proposed = proposed_grades(result.features, result.small_bowel, result.times)
    grades = [
        yours or (f"{ours} (proposed)" if ours else "–")
        for yours, ours in zip(notes.cleanliness, proposed, strict=True)
    ]
    unscored = "Unfinished" if notes.lewis else "Not scored"
    return [
        Metric(
            "Completeness", _COMPLETENESS.get(caecal.status, "Caecum reached") if caecal.sure else "Unsure"
        ),
        Metric("Gastric transit", transit(GASTRIC)),
        Metric("Small bowel transit", transit(DUODENAL)),
        Metric("Frames", len(result.features)),
        Metric("Cleanliness by tertile", ", ".join(grades) if result.small_bowel else None),
        Metric("Lewis score", unscored if score is None else lewis_text(score)),
    ]


def _findings_table(result: Result, findings: list[CapsuleFinding]) -> Table:
    rows = [
        (
            f"{number}. {each.title}",
            wording.extent_text(result, each),
            wording.position_text(result, each.frame),
            each.note,
        )
        for number, each in enumerate(findings, 1)
    ]
    return Table("", ("Finding", "Place", "Position", "Note"), rows)


def _landmarks_table(result: Result) -> Table:
    rows = [
        (
            each.title,
            wording.landmark_text(result, each),
            wording.standing_of(each),
            wording.difference_text(result, each) if each.confirmed else "",
        )
        for each in result.landmarks
    ]
    return Table("Landmarks", ("Landmark", "Place", "State", "Against the proposal"), rows)
