"""Signing a reading, which freezes all that its report states."""

from dataclasses import replace
from pathlib import Path

from medseg_gui.core.errors import UserError
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.settings import settings_of
from medseg_gui.core.signing import Signature
from medseg_gui.modalities.capsule.reading.notes import FrozenReading
from medseg_gui.modalities.capsule.result import Result
from medseg_gui.modalities.capsule.settings import Annotations, Settings

_LONGEST_HEADLINE = 80


def missing(result: Result) -> list[str]:
    """What is still to do before a signature."""
    notes, tasks = result.annotations.notes, []
    if unconfirmed := [each.name for each in result.landmarks if not each.confirmed]:
        tasks.append(f"confirm the landmarks ({', '.join(unconfirmed)})")
    if result.small_bowel and not all(notes.cleanliness):
        tasks.append("confirm the cleanliness")
    if notes.lewis and result.lewis_score is None:
        tasks.append("finish the Lewis score")
    if any(each.frame >= len(result.features) for each in result.annotations.bookmarks):
        tasks.append("remove the findings that lie past the study's end")
    if not notes.conclusion.strip():
        tasks.append("write a conclusion")
    return tasks


def signing(result: Result, settings: Settings, path: Path, by: Signature) -> Annotations:
    if tasks := missing(result):
        raise UserError(f"Before signing, {'; '.join(tasks)}.")
    marks = result.annotations
    named = {0, len(result.features) - 1}
    named |= {
        frame for each in result.landmarks for frame in (each.frame, each.automatic) if frame is not None
    }
    named |= {frame for each in marks.bookmarks for frame in (each.frames[0], each.frame, each.frames[-1])}
    used = {
        each.name: getattr(settings, each.name) for each in settings_of(Settings) if each.matters(settings)
    }
    frozen = FrozenReading(
        result.landmarks,
        result.entries,
        marks.bookmarks,
        marks.notes,
        result.lewis_score,
        tuple((frame, time) for frame in sorted(named) if (time := result.time_of(frame)) is not None),
        result.method,
        result.network,
        {k: f"SHA-256 {fingerprint(v)}" if isinstance(v, Path) else v for k, v in used.items()},
    )
    headline = " ".join(marks.notes.conclusion.split())[:_LONGEST_HEADLINE]
    return replace(marks, ledger=marks.ledger.signing(frozen, headline, fingerprint(path), by))
