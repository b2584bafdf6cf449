"""Long, random use of every tab."""

import gc
import hashlib
import json
import random
import shutil
import tracemalloc
import weakref
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QApplication, QComboBox, QTabBar, QToolButton

from medseg_gui.core import workspace
from medseg_gui.core.export_folder import MANIFEST, manifest_of
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region
from medseg_gui.core.settings import settings_of
from medseg_gui.core.stages import CACHE, release
from medseg_gui.modalities import MODALITIES
from medseg_gui.widgets.forms import dialogs
from tests import driving

KEYS = [
    Qt.Key.Key_Space,
    Qt.Key.Key_Left,
    Qt.Key.Key_Right,
    Qt.Key.Key_Delete,
    Qt.Key.Key_Return,
    Qt.Key.Key_Escape,
]


class RestlessUser:
    def __init__(self, window, examples):
        self.window, self.examples, self.random = window, examples, random.Random(0)

    def act(self):
        actions = {self.tune: 6, self.click: 8, self.drag: 4, self.use_tool: 4, self.choose: 3, self.type: 4}
        actions |= {self.undo: 3, self.redo: 1, self.switch_file: 1, self.open: 0.3, self.close: 0.2}
        if not self.window.tab.host.study.sources:
            self.open()
        elif self.random.random() < 0.03:
            self.window.show_tab(self.random.choice(MODALITIES).name)
        else:
            self.random.choices(list(actions), list(actions.values()))[0]()
        QApplication.processEvents()
        for stray in filter(None, (QApplication.activePopupWidget(), QApplication.activeModalWidget())):
            stray.close()

    def open(self):
        sources = self.examples(self.window.tab.modality)
        self.window.tab.analyser.open(lambda: sources)
        driving.wait_until(lambda: self.window.tab.analyser.data is not None)

    def close(self):
        self.window.tab.host.close_source(self.window.tab.host.study.current)

    def switch_file(self):
        self.window.tab.host.select(self.random.randrange(len(self.window.tab.host.study.sources)))

    def undo(self):
        self.window.document.history.undo()

    def redo(self):
        self.window.document.history.redo()

    def tune(self):
        setting = self.random.choice(settings_of(self.window.tab.modality.settings))
        values = [setting.default]
        if setting.choices or setting.kind is bool:
            values += list(setting.choices or (True, False))
        elif setting.limits:
            values += map(setting.kind, (*setting.limits, self.random.uniform(*setting.limits)))
        self.window.tab.host.change_settings({setting.name: self.random.choice(values)})

    def click(self):
        widget, at = self._somewhere()
        driving.click(widget, at)

    def drag(self):
        widget, at = self._somewhere()
        driving.drag(widget, at, *(at + QPoint(*self.random.choices(range(-60, 60), k=2)) for _ in range(3)))

    def type(self):
        driving.key(self.window, self.random.choice(KEYS))

    def use_tool(self):
        if tools := [tool for tool in self._visible(QToolButton) if not tool.menu()]:
            driving.click(self.random.choice(tools))

    def choose(self):
        if choosers := [each for each in self._visible(QTabBar) + self._visible(QComboBox) if each.count()]:
            chooser = self.random.choice(choosers)
            chooser.setCurrentIndex(self.random.randrange(chooser.count()))

    def _visible(self, kind):
        return [child for child in self.window.tab.workbench.view.findChildren(kind) if child.isVisible()]

    def _somewhere(self):
        view = self.window.tab.workbench.view
        at = QPoint(
            self.random.randrange(view.width()), self.random.randrange(view.height() // 8, view.height())
        )
        widget = view.childAt(at) or view
        if isinstance(widget, QToolButton) and widget.menu():  # Its menu would wait for an answer.
            widget = view
        return widget, widget.mapFrom(view, at)


def test_two_thousand_random_actions_leave_no_error_and_no_stale_result(window, examples, monkeypatch):
    for name in ("file_to_open", "file_to_save", "folder", "files_to_open"):
        monkeypatch.setattr(dialogs, name, lambda *_: [])
    monkeypatch.setattr(QPrintDialog, "exec", lambda _: False)  # A click may land on Print.
    user = RestlessUser(window, examples)
    for _ in range(2000):
        user.act()
    for modality in MODALITIES:
        window.show_tab(modality.name)
        user.open()
        window.tab.host.change_settings(
            {each.name: each.default for each in settings_of(modality.settings) if each.choices}
        )
        window.tab.analyser.refresh()
        driving.settle(window)
        study, shown = window.tab.host.study, window.tab.workbench.answer.summary
        if window.tab.analyser.result is None:
            assert not shown.metrics and driving.notices(window)
            continue
        inputs, data = study.inputs(study.source), modality.load(study.source.path, Progress())
        fresh = modality.engine.summarise(
            modality.engine.analyse(data, inputs.settings, inputs.annotations, Progress())
        )
        release(data)
        assert [each.text for each in (*shown.metrics, *shown.agreement)] == [
            each.text for each in (*fresh.metrics, *fresh.agreement)
        ]


class CarelessUser(RestlessUser):
    """Also closes, relabels, saves and exports, while other programs write over the open files."""

    def __init__(self, window, examples, folder, movie):
        super().__init__(window, examples)
        self.folder, self.frames = folder, np.load(movie)
        self.paths = [folder / place / "Confidential.npy" for place in "ABC"]
        for path in self.paths:
            path.parent.mkdir()
            self.overwrite(path)
        (folder / "out").mkdir()
        (folder / "out" / "letter.txt").write_text("not MedSeg's")
        window.document.path = folder / "work.medseg"
        self.labels = []

    def act(self):
        host = self.window.tab.host
        work = self.work()
        actions = [
            self.tune,
            self.draw,
            self.relabel,
            self.switch_file,
            self.export,
            self.export,
            self.overwrite,
        ]
        action = (
            self.random.choice([*actions, self.open, self.close, self.save])
            if host.study.sources
            else self.open
        )
        action()
        QApplication.processEvents()
        if action not in (self.draw, self.relabel, self.open):
            assert self.work() == work

    def work(self):
        study = self.window.tab.host.study
        return {
            s.path: (s.label, s.annotations)
            for s in (*study.sources, *study.closed)
            if s.label or s.annotations
        }

    def open(self):
        driving.drop(self.window, self.random.choice(self.paths))

    def tune(self):
        self.window.tab.host.change_settings({"bias": self.random.choice([0.0, 0.3, -0.3])})

    def draw(self):
        host, corner = self.window.tab.host, self.random.uniform(15, 30)
        host.annotate(
            "Draw", replace(host.annotations, regions=(Region(((2, 2), (corner, 2), (2, corner))),))
        )

    def relabel(self):
        self.labels.append(f"Patient-{len(self.labels):03}")
        self.window.tab.host.rename_source(self.window.tab.host.study.current, self.labels[-1])

    def overwrite(self, path=None):
        """In place, and often with a shorter movie."""
        np.save(path or self.random.choice(self.paths), self.frames[: self.random.randrange(40, 128)])

    def save(self):
        assert self.window.saving.save()
        saved = workspace.load(self.window.document.path, MODALITIES).studies.get("cardiac")
        kept = {s.path: (s.label, s.annotations) for s in (*saved.sources, *saved.closed)} if saved else {}
        assert all(kept[path] == work for path, work in self.work().items())

    def export(self):
        driving.settle(self.window)
        tab, out = self.window.tab, self.folder / "out"
        source, shown, before = tab.host.study.source, tab.analyser.data, self.exported()
        driving.export(self.window, out)
        after = self.exported()
        assert after.pop("letter.txt") == b"not MedSeg's"
        if not any(text.startswith("Exported to") for text in driving.notices(self.window)):
            assert self.exported() == before
            return
        result = json.loads(after["result.json"])
        assert result["frames"] == len(np.load(source.path)) == len(shown or tab.analyser.data)
        assert result["sha256"] == hashlib.sha256(source.path.read_bytes()).hexdigest()
        assert result["label"] == (source.label or f"S-{result['sha256'][:8].upper()}")
        assert bool(result["agreement"]) == bool(source.annotations)
        assert after.keys() == {*manifest_of(out).files, MANIFEST}
        for name in {"Confidential", *self.labels} - {source.label}:
            assert not any(name.encode() in content for content in after.values())
        self.exports += 1

    exports = 0

    def exported(self):
        return {path.name: path.read_bytes() for path in (self.folder / "out").iterdir()}


def test_random_closing_relabelling_exporting_and_overwriting_keep_the_promises(
    window, examples, movie, tmp_path
):
    user = CarelessUser(window, examples, tmp_path, movie)
    for _ in range(250):
        user.act()
    driving.settle(window)
    assert user.exports > 15


def test_opening_and_closing_a_hundred_files_does_not_grow_memory(window, movie, tmp_path):
    def open_and_close(numbers):
        for number in numbers:
            driving.drop(window, shutil.copy(movie, tmp_path / f"{number}.npy"))
            loaded.append(weakref.ref(window.tab.analyser.data))
            window.tab.host.close_source(0)
            driving.settle(window)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    loaded = []
    open_and_close(range(80))
    cached = CACHE.used
    tracemalloc.start()
    before, after = open_and_close(range(80, 85)), open_and_close(range(85, 100))
    tracemalloc.stop()
    assert not any(reference() for reference in loaded)
    assert CACHE.used <= cached and after - before < np.load(movie).nbytes
