"""The reader's marks, with one added. Of two that clash, the newer stays."""

from medseg_gui.modalities.capsule.landmarks.organs import LANDMARKS, ORGANS
from medseg_gui.modalities.capsule.settings import Annotations, Bookmark, Confirmation, Label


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


def bookmarking(annotations: Annotations, frame: int, note: str) -> tuple[Bookmark, ...]:
    others = [bookmark for bookmark in annotations.bookmarks if bookmark.frame != frame]
    return tuple(sorted([*others, Bookmark(frame, note)], key=lambda bookmark: bookmark.frame))
