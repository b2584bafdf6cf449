"""Under the sheet during a review: the key to its colours, the clusters to mark, and the sign-off."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QTreeWidget, QTreeWidgetItem, QWidget

from medseg_gui.core.report import Notice
from medseg_gui.modalities.cytometry.automatic import cleanup
from medseg_gui.modalities.cytometry.gating import tree as trees
from medseg_gui.modalities.cytometry.gating.gates import Dimension, Gate, Polygon
from medseg_gui.modalities.cytometry.mrd import manual_comparison, sign_off
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.mrd.backdrops import LOOKS
from medseg_gui.modalities.cytometry.mrd.phenotype import level_name
from medseg_gui.modalities.cytometry.mrd.stored import Diagnosis
from medseg_gui.modalities.cytometry.sample import distinct
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.modalities.cytometry.ui.gate_tree import swatch
from medseg_gui.modalities.cytometry.ui.signing_bar import SigningBar
from medseg_gui.widgets.parts import STRETCH, button, clear, column, holder, label, row, tooltip


class ReviewPanel(QWidget):
    cluster_chosen = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._shown_clusters: object = None
        self._legend = row()
        self.clusters = QTreeWidget()
        self.clusters.setRootIsDecorated(False)
        self.clusters.setAccessibleName("Clusters: tick those that are blasts")
        self.clusters.setFixedHeight(130)
        self._start = button(
            "Measure residual disease",
            lambda: editor.host.set_settings(replace(editor.host.settings, mrd=True)),
            primary=True,
        )
        self._all_normal = button("All clusters are normal", lambda: self._mark([]))
        self._to_gate = button("Make this an editable gate", self._make_gate)
        self._as_diagnosis = button("Use as diagnosis", self._make_diagnosis)
        self._as_diagnosis.setToolTip(tooltip("These blasts guide the search in the case's other samples."))
        self.contours = {kind: QCheckBox(name) for kind, (name, _) in LOOKS.items()}
        for kind, box in self.contours.items():
            box.setIcon(swatch(LOOKS[kind][1]))
            box.setToolTip(tooltip("Draw these cells as contours: their densest half, and nine tenths."))
            box.clicked.connect(self._choose_contours)
        self.signing = SigningBar(editor)
        self._to_gate.setToolTip(
            tooltip("Polygons around the automatic blasts become this sample's manual gate, and its result.")
        )
        key = row(self._legend, STRETCH, *self.contours.values())
        actions = row(self.signing.comment, self._all_normal, self._as_diagnosis, self._to_gate)
        self._body = holder(column(key, self.clusters, actions, self.signing, spacing=4))
        self.setLayout(column(row(STRETCH, self._start, STRETCH), self._body, spacing=0))
        self.clusters.itemChanged.connect(lambda: self._mark(self._ticked()))
        self.clusters.itemSelectionChanged.connect(self.cluster_chosen)

    @property
    def cluster(self) -> int | None:
        """The one that is selected, to show it alone."""
        return next((self.clusters.indexOfTopLevelItem(item) for item in self.clusters.selectedItems()), None)

    def refresh(self, assessment: Assessment | None, final: bool) -> None:
        result = self._editor.result
        self._start.setVisible(not self._editor.settings.measures_mrd)
        self._body.setVisible(assessment is not None)
        if assessment is None or result is None:
            return
        clear(self._legend)
        for name, colour in manual_comparison.legend(assessment).items():
            mark = label()
            mark.setPixmap(swatch(colour).pixmap(9))
            self._legend.addLayout(row(mark, label(f"{name}  ", "muted"), spacing=3))
        self._show_clusters(assessment)
        self._all_normal.setVisible(assessment.clusters is not None and assessment.marked != [])
        self._to_gate.setEnabled(
            final and not result.frozen and (assessment.automatic.statement.count or 0) > 2
        )
        self._as_diagnosis.setVisible(bool(result.settings.case))
        self._as_diagnosis.setEnabled(final and assessment.stated.statement.detected)
        available = {"diagnosis": result.diagnosis, "normal": result.settings.library}
        for kind, box in self.contours.items():
            box.setVisible(available[kind] is not None)
            box.setChecked(kind in result.annotations.contours)
        self.signing.refresh(result, assessment, final)

    def _choose_contours(self) -> None:
        host, chosen = (
            self._editor.host,
            tuple(kind for kind, box in self.contours.items() if box.isChecked()),
        )
        host.annotate("Change the contours", replace(host.annotations, contours=chosen))

    def _make_diagnosis(self) -> None:
        host, result = self._editor.host, self._editor.result

        def keep(diagnoses: tuple[Diagnosis, ...]) -> None:
            host.annotate("Use as diagnosis", replace(host.annotations, diagnoses=diagnoses))
            host.notify(Notice(f"These blasts now guide the other samples of case {diagnoses[-1].case}."))

        if result and result.mrd:
            host.run("Keeping the diagnosis", lambda _: sign_off.as_diagnosis(result), keep)

    def _show_clusters(self, assessment: Assessment) -> None:
        clusters = assessment.clusters
        self.clusters.setVisible(clusters is not None)
        with QSignalBlocker(self.clusters):
            if clusters is not self._shown_clusters:
                self._shown_clusters = clusters
                self.clusters.clear()
                self.clusters.setColumnCount(0)
                self.clusters.setHeaderLabels(["Blasts?", "Events", *(clusters.markers if clusters else ())])
                for number, centre in enumerate(clusters.centres if clusters else ()):
                    assert clusters is not None
                    levels = (
                        f"{level:.1f}" if channel is None or channel.linear else level_name(level)
                        for level, channel in zip(
                            centre, map(assessment.matching.channel, clusters.markers), strict=True
                        )
                    )
                    item = QTreeWidgetItem(
                        self.clusters, [str(number + 1), f"{(clusters.labels == number).sum():,}", *levels]
                    )
                    item.setIcon(0, swatch(manual_comparison.cluster_colour(number)))
                    for index, level in enumerate(centre, 2):
                        item.setToolTip(index, f"{level:.2f} on an axis from 0 to 4.5")
                for index in range(self.clusters.columnCount()):
                    self.clusters.resizeColumnToContents(index)
            for number, item in enumerate(self._items()):
                item.setCheckState(
                    0,
                    Qt.CheckState.Checked if number in (assessment.marked or ()) else Qt.CheckState.Unchecked,
                )

    def _items(self) -> list[QTreeWidgetItem]:
        return [
            item
            for index in range(self.clusters.topLevelItemCount())
            if (item := self.clusters.topLevelItem(index))
        ]

    def _ticked(self) -> list[int]:
        return [
            number for number, item in enumerate(self._items()) if item.checkState(0) == Qt.CheckState.Checked
        ]

    def _mark(self, numbers: list[int]) -> None:
        if (result := self._editor.result) and result.mrd and result.mrd.clusters:
            centres = tuple(map(tuple, result.mrd.clusters.centres[numbers].round(4).tolist()))
            self.clusters.clearSelection()
            self._editor.host.annotate(
                "Mark clusters", replace(self._editor.host.annotations, blast_clusters=centres)
            )

    def _make_gate(self) -> None:
        editor, result = self._editor, self._editor.result
        if result is None or (assessment := result.mrd) is None:
            return

        def add(steps: list[tuple[Polygon, tuple[Dimension, ...]]]) -> None:
            if editor.result is not result or not steps:
                return
            identities, taken = editor.new_identities(len(steps)), [gate.name for gate in result.tree.gates]
            names = distinct([*taken, *["Towards blasts"] * (len(steps) - 1), "Blasts"])[len(taken) :]
            parents = [cleanup.innermost(result.tree, cleanup.INTACT), *identities]
            gates = [
                Gate(identity, name, parent, *step)
                for identity, name, parent, step in zip(identities, names, parents, steps, strict=False)
            ]
            study = editor.host.study.with_annotations(
                trees.adding(editor.annotations, gates, this_sample_only=True)
            )
            editor.host.edit(
                "Make an editable gate",
                study.with_settings(
                    replace(editor.host.settings, target=names[-1], source="manual"), this_file_only=True
                ),
            )
            editor.select(identities[-1])

        editor.host.run("Making a gate", lambda _: manual_comparison.as_gates(result.tree, assessment), add)
