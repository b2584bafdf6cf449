"""The main window: the tabs, and where a dropped file goes."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QInputDialog, QMainWindow, QStackedWidget, QTabBar

from medseg_gui.core import workspace
from medseg_gui.core.contract import AnyModality
from medseg_gui.core.errors import readable
from medseg_gui.core.folders import user_folder
from medseg_gui.core.labels import distinct_names
from medseg_gui.core.report import Notice
from medseg_gui.modalities import MODALITIES
from medseg_gui.shell.document import Document
from medseg_gui.shell.help import show_about, show_keys, show_page
from medseg_gui.shell.menus import Action, Entries, MenuActions, add_menus
from medseg_gui.shell.networks import NetworkInstaller, NetworksDialog
from medseg_gui.shell.preferences import Preferences
from medseg_gui.shell.routing import Routes, route
from medseg_gui.shell.saving import Saving
from medseg_gui.shell.status import StatusBar
from medseg_gui.shell.tab import Tab
from medseg_gui.shell.workbench import LEFT, RIGHT
from medseg_gui.widgets import theme
from medseg_gui.widgets.commands import Command, Keys, Menu, Selection, TakesKeys
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.notice_bar import NoticeBar
from medseg_gui.widgets.jobs import Jobs
from medseg_gui.widgets.parts import STRETCH, button, column, holder, row


class MainWindow(TakesKeys, QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences(self)
        theme.apply(self.preferences.theme)
        self.jobs, self.document, self.notices = (
            Jobs(self),
            Document(MODALITIES, self.preferences, self),
            NoticeBar(),
        )
        self.saving = Saving(self.document, self.jobs, self.notices, lambda: self.tab.modality.name, self)
        self.networks = NetworkInstaller(self.jobs, self.notices, self)
        self.status = StatusBar(self.jobs)
        self.tab_bar, self._pages = QTabBar(drawBase=False, expanding=False), QStackedWidget()
        self.tab_bar.setObjectName("modalities")
        self.tabs = {modality.name: Tab(modality, self.document, self.jobs) for modality in MODALITIES}
        for tab in self.tabs.values():
            self.tab_bar.addTab(tab.modality.title)
            self._pages.addWidget(tab)
            tab.host.network_wanted.connect(self.networks.install)
            self.networks.changed.connect(tab.analyser.analyse_again)
            tab.open_requested.connect(self.choose_files)
            tab.host.pointed.connect(self.status.pointer.setText)
        self.export_button = button("Export report", lambda: self.tab.host.export_report(), primary=True)
        buttons = button("Open…", self.choose_files), button("Save", self.saving.save), self.export_button
        layout = column(row(self.tab_bar, STRETCH, *buttons), self.notices)
        layout.addWidget(self._pages, 1)
        layout.setContentsMargins(8, 2, 8, 0)
        self.setCentralWidget(holder(layout))
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.resize((self.screen().availableSize() - QSize(0, 24)).boundedTo(QSize(1440, 900)))
        add_menus(self.menuBar(), self._menu_actions(), self.document.history, self.preferences)
        self._closing = False
        self.jobs.idle.connect(self._close_if_waiting)
        self.tab_bar.currentChanged.connect(self._turn_to)
        self.document.changed.connect(self._refresh)
        self.document.revisited.connect(self.show_tab)
        self.document.history.indexChanged.connect(self._show_state)
        self.document.history.cleanChanged.connect(self._show_state)
        self.saving.opened.connect(self.show_tab)
        self.saving.used.connect(self._remember)
        self._show_state()

    @property
    def tab(self) -> Tab:
        return list(self.tabs.values())[self.tab_bar.currentIndex()]

    def start(self, paths: Sequence[Path]) -> None:
        """What can wait until the window has been painted."""
        self.saving.offer_recovery()
        self.open_paths(paths, chosen_tab=False)
        self.tab.warm_up()

    def show_tab(self, name: str) -> None:
        if name in self.tabs:
            self.tab_bar.setCurrentIndex(list(self.tabs).index(name))
        self._show_state()

    def files_in_use(self) -> set[Path]:
        return self.document.files_in_use()

    def folder_at_hand(self) -> Path | None:
        """That of the file on screen, or else of the last one opened."""
        source = self.tab.host.study.source
        paths = [source.path] if source and not source.synthetic else self.preferences.recent
        return next((path.parent for path in paths[:1] if path.parent.is_dir()), None)

    def notify(self, notice: Notice) -> None:
        self.tab.notices.post(notice)

    def choose_files(self) -> None:
        self.open_paths(
            dialogs.files_to_open(self, "Open", f"{self.tab.modality.patterns} *{workspace.SUFFIX}")
        )

    def choose_folder(self) -> None:
        if folder := dialogs.folder(self, "Open a folder"):
            self.open_paths([folder])

    def choose_batch(self) -> None:
        from medseg_gui.shell.batch_dialog import apply_to_folder  # Not needed for the first paint.

        inputs = dialogs.folder(self, "Apply these settings to every file in…")
        if inputs and (output := dialogs.folder(self, "Write the results to…")):
            apply_to_folder(self.tab, inputs, output)

    def open_paths(self, paths: Sequence[Path], chosen_tab: bool = True) -> None:
        paths = [path.resolve() for path in paths]
        if saved := next((path for path in paths if workspace.is_workspace(path)), None):
            self.saving.open(saved)
            return
        routes = route(paths, MODALITIES, self.tab.modality, bool(self.tab.host.study.sources), chosen_tab)
        for modality in dict.fromkeys([*routes.opened, *(taker for taker, _, _ in routes.attached)]):
            attached = [(name, path) for taker, name, path in routes.attached if taker is modality]
            self._open_in(modality, routes.opened.get(modality, []), attached)
        self._offer_other_tabs(routes)
        if routes.unknown:
            path, modality = routes.unknown[0], self.tab.modality
            cause = "no tab opens this kind of file" if path.exists() else "there is no such file"
            text = f"{path.name}: {cause}. {modality.title} opens {modality.opens}."
            self.tab.notices.post(Notice(text, "error"), topic="open")

    def paste(self) -> None:
        """Copied files are opened, and copied cells are saved as a file and opened like any other."""
        clipboard = QGuiApplication.clipboard().mimeData()
        if clipboard and (paths := _local_paths(clipboard)):
            self.open_paths(paths)
        elif clipboard and clipboard.text().strip():
            path = user_folder("pasted") / f"pasted {time.strftime('%Y-%m-%d %H.%M.%S')}.tsv"
            path.write_text(clipboard.text(), encoding="utf-8", newline="")
            self.open_paths([path])

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _local_paths(event.mimeData()):
            # Never a move: the file manager would delete the source.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.dragEnterEvent(event)  # type: ignore[arg-type]
        self.open_paths(_local_paths(event.mimeData()))

    def keys(self) -> Keys:
        workbench = self.tab.workbench
        unused = workbench.keys() if workbench and not workbench.isAncestorOf(self.focusWidget()) else {}
        return {
            **unused,
            **Selection.CANCEL.does(partial(self.jobs.stop_reading, f"{self.tab.modality.name}/")),
        }

    def closeEvent(self, event: QCloseEvent) -> None:
        self._closing = self.jobs.writing
        if self._closing:
            actions = {"Stay open": partial(setattr, self, "_closing", False)}
            self.notices.post(
                Notice("MedSeg will close when it has finished writing."), actions, topic="closing"
            )
        if self._closing or not self.saving.may_discard():
            event.ignore()
            return
        self.jobs.shut_down()
        self.saving.finish()
        self.document.history.blockSignals(True)

    def _fold(self, side: int) -> None:
        if self.tab.workbench:
            self.tab.workbench.fold(side)

    def _close_if_waiting(self) -> None:
        if self._closing:
            self.notices.withdraw("closing")
            self.close()

    def _menu_actions(self) -> MenuActions:
        commands: dict[Command, Action] = {
            Menu.NEW: self.saving.start_new,
            Menu.OPEN: self.choose_files,
            Menu.OPEN_FOLDER: self.choose_folder,
            Menu.EXAMPLE: lambda: self.tab.open_example(),
            Menu.CLOSE: lambda: self.tab.host.close_source(self.tab.host.study.current),
            Menu.SAVE: self.saving.save,
            Menu.SAVE_AS: lambda: self.saving.save(ask=True),
            Menu.EXPORT: lambda: self.tab.host.export_report(),
            Menu.PRINT: lambda: self.tab.host.print_report(),
            Menu.APPLY_TO_FOLDER: self.choose_batch,
            Menu.QUIT: self.close,
            Menu.PASTE: self.paste,
            Menu.LABEL_TABLE: lambda: self.tab.host.choose_label_table(),
            Menu.LETTERHEAD: self._edit_letterhead,
            Menu.FOLD_LEFT: partial(self._fold, LEFT),
            Menu.FOLD_RIGHT: partial(self._fold, RIGHT),
            Menu.TAB_HELP: lambda: show_page(self, self.tab.modality.name),
            Menu.WINDOW_HELP: lambda: show_page(self, "window"),
            Menu.KEYS: lambda: show_keys(self),
            Menu.NETWORKS: lambda: NetworksDialog(self.networks, self).show(),
            Menu.ABOUT: lambda: show_about(self),
        }
        tabs = [(tab.modality.title, partial(self.show_tab, name)) for name, tab in self.tabs.items()]
        return MenuActions(commands, tabs, self._recent_entries, self._closed_entries)

    def _recent_entries(self) -> Entries:
        names = distinct_names(self.preferences.recent, whole=True)
        entries: Entries = [(name, partial(self.open_paths, [path])) for path, name in names.items()]
        return entries and [*entries, ("Clear this list", partial(setattr, self.preferences, "recent", []))]

    def _closed_entries(self) -> Entries:
        host = self.tab.host
        names = distinct_names((source.path for source in host.study.closed), whole=True)
        entries: Entries = [
            (names[source.path], partial(host.reopen, source)) for source in host.study.closed
        ]
        return entries and [*entries, ("Forget the work on these", host.forget_closed)]

    def _edit_letterhead(self) -> None:
        prompt = "Printed above every report: the laboratory's name on the first line, then its address."
        text, accepted = QInputDialog.getMultiLineText(
            self, "Letterhead", prompt, self.preferences.letterhead
        )
        if accepted:
            self.preferences.letterhead = text

    def _open_in(self, modality: AnyModality, paths: list[Path], attached: list[tuple[str, Path]]) -> None:
        host = self.tabs[modality.name].host
        self.show_tab(modality.name)

        def opened() -> None:
            for path in paths[:10]:
                self._remember(path)
            host.attach(attached)

        if paths:
            host.open(paths, opened)
        elif host.study.sources:
            opened()
        else:
            names = ", ".join(path.name for _, path in attached)
            host.notify(
                Notice(f"{names} belongs with a recording. Open that first, then drop this again.", "warning")
            )

    def _offer_other_tabs(self, routes: Routes) -> None:
        self.tab.notices.withdraw("instead")
        elsewhere = {
            path for m, files in routes.opened.items() if m is not self.tab.modality for path in files
        }
        others = {m: [path for path in files if path not in elsewhere] for m, files in routes.others.items()}
        if others := {modality: files for modality, files in others.items() if files}:
            actions = {
                f"Open in {m.title} instead": partial(self._move_to, m, files) for m, files in others.items()
            }
            paths = {path for files in others.values() for path in files}
            which = paths.pop().name if len(paths) == 1 else f"{len(paths):,} of these files"
            self.tab.notices.post(Notice(f"Another tab can open {which} too."), actions, topic="instead")

    def _move_to(self, modality: AnyModality, paths: list[Path]) -> None:
        host = self.tab.host
        for index, source in reversed(list(enumerate(host.study.sources))):
            if (source.path in paths or source.path.parent in paths) and not source.annotations:
                host.close_source(index)
        self._open_in(modality, paths, [])

    def _turn_to(self, index: int) -> None:
        self._pages.setCurrentIndex(index)
        self.status.pointer.clear()
        self._show_state()
        self.tab.warm_up()

    def _refresh(self, name: str) -> None:
        self.tabs[name].refresh()
        self._show_state()

    def _remember(self, path: Path) -> None:
        self.preferences.recent = [path, *self.preferences.recent]
        self._show_state()

    def _show_state(self) -> None:
        path = self.document.path
        self.setWindowTitle(f"{readable(path.stem)}[*] – MedSeg" if path else "MedSeg[*]")
        self.setWindowModified(self.document.has_unsaved_work)
        self.export_button.setEnabled(bool(self.tab.host.study.sources))


def _local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
