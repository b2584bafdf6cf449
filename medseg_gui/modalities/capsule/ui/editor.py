"""What the parts of the view share: the study on screen, and the one way to change its marks."""

from dataclasses import replace

from medseg_gui.core.report import Notice
from medseg_gui.modalities.capsule.landmarks import marking
from medseg_gui.modalities.capsule.readers.footage import Footage
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding
from medseg_gui.modalities.capsule.result import Result
from medseg_gui.modalities.capsule.settings import Annotations
from medseg_gui.modalities.capsule.ui import CapsuleHost


class ReadingEditor:
    def __init__(self, host: CapsuleHost) -> None:
        self.host = host
        self.footage: Footage | None = None
        self.result: Result | None = None
        self.final = False

    @property
    def annotations(self) -> Annotations:
        return self.host.annotations if self.host.study.source else Annotations()

    @property
    def is_frozen(self) -> bool:
        """A signature holds unless the finished result shows that it was another file's."""
        known = (
            self.final
            and self.result is not None
            and self.result.annotations.ledger == self.annotations.ledger
        )
        replaced = known and self.result is not None and self.result.signed is None
        return self.annotations.ledger.signed is not None and not replaced

    def annotate(self, text: str, annotations: Annotations, gesture: object = None) -> None:
        if self.is_frozen:
            self.host.notify(
                Notice("This reading is signed. Amend it on the Report page to change it.", "warning")
            )
        else:
            self.host.annotate(text, annotations, gesture)

    def finding_at(self, frame: int) -> CapsuleFinding | None:
        return next((each for each in self.annotations.bookmarks if each.frame == frame), None)

    def keep(self, finding: CapsuleFinding, gesture: object = None) -> None:
        findings = marking.with_finding(self.annotations, finding)
        self.annotate("Finding", replace(self.annotations, bookmarks=findings), gesture)
