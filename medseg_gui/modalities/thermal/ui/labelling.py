"""The subject and the label of the thermogram on screen."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from medseg_gui.core.study import Study
from medseg_gui.modalities.thermal.cohort.labels import SubjectLabel, entry_of
from medseg_gui.modalities.thermal.settings import Annotations, Settings
from medseg_gui.modalities.thermal.ui import ThermalHost
from medseg_gui.widgets.parts import label, tooltip

_FIELDS = {
    "subject": "Whose picture this is. One subject's pictures make a course, and share a fold in validation.",
    "label": "The class of this subject, such as “healthy”.",
}


def same_subject(study: Study[Settings, Annotations]) -> list[int]:
    """The places of the current subject's sources; or, if it has none, of all that have none."""
    subjects = []
    for source in study.sources:
        inputs = study.inputs(source)
        subjects.append(entry_of(source.path, inputs.settings, inputs.annotations).subject.casefold())
    return [index for index, subject in enumerate(subjects) if subject == subjects[study.current]]


def with_regions_copied(study: Study[Settings, Annotations]) -> Study[Settings, Annotations]:
    """The current source's measured regions on its subject's other pictures. Those of the same name stay."""
    measured = [
        r for r in study.inputs(study.sources[study.current]).annotations.regions if r.role == "measure"
    ]
    for index in same_subject(study):
        annotations = study.inputs(study.sources[index]).annotations
        own = annotations.regions
        added = [region for region in measured if region.name not in {each.name for each in own}]
        study = study.with_annotations(replace(annotations, regions=(*own, *added)), index)
    return study


class Labelling(QWidget):
    def __init__(self, host: ThermalHost) -> None:
        super().__init__()
        self._host = host
        self._gestures: dict[tuple[str, int], object] = {}
        self.boxes = {name: QLineEdit() for name in _FIELDS}
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        for name, box in self.boxes.items():
            box.setToolTip(tooltip(_FIELDS[name]))
            title = "Class" if name == "label" else name.title()  # The file list has the sample's label.
            box.setAccessibleName(title)
            # Each key is stored at once, so that a click on another file can neither lose nor misplace it.
            box.textEdited.connect(partial(self._edit, name))
            form.addRow(label(title), box)

    def show_typed(self, subject: str, class_name: str) -> None:
        for box, text in zip(self.boxes.values(), (subject, class_name), strict=True):
            if box.text().strip() != text:
                box.setText(text)

    def show_listed(self, entry: SubjectLabel) -> None:
        """What the labels table says shows through where nothing is typed."""
        for name, box in self.boxes.items():
            box.setPlaceholderText(getattr(entry, name))

    def _edit(self, name: str, text: str) -> None:
        gesture = self._gestures.setdefault((name, self._host.study.current), object())
        now, text = self._host.annotations, text.strip()
        changed = replace(now, subject=text) if name == "subject" else replace(now, label=text)
        self._host.annotate(f"Change the {name}", changed, gesture)
