"""The reader's marks, with one added. Of two that clash, the newer stays."""

from medseg_gui.modalities.capsule.landmarks.organs import LANDMARKS, ORGANS
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding
from medseg_gui.modalities.capsule.settings import Annotations, Confirmation, Label


def confirming(annotations: Annotations, landmark: int, frame: int | None) -> tuple[Confirmation, ...]:
    """With this confirmation, and without any that it puts out of order."""

    def in_order(other: Confirmation) -> bool:
        place = LANDMARKS.index(other.landmark)
        earlier, later = (other.frame, frame) if place < landmark else (frame, other.frame)
        return place != landmark and (later is None or (earlier is not None and earlier < later))

    return (*filter(in_order, annotations.confirmations), Confirmation(LANDMARKS[landmark], frame))


def labelling(annotations: Annotations, frame: int, organ: int) -> tuple[Label, ...]:
    others = [label for label in annotations.labels if label.frame != frame]
    return (*others, Label(frame, ORGANS[organ]))


def with_finding(annotations: Annotations, finding: CapsuleFinding) -> tuple[CapsuleFinding, ...]:
    others = [each for each in annotations.bookmarks if each.frame != finding.frame]
    return tuple(sorted([*others, finding], key=lambda each: each.frame))
