"""One landmark at a time: its best candidates, each between a frame before and a frame after."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QGridLayout, QTabBar, QToolButton, QWidget

from medseg_gui.modalities.capsule.landmarks.organs import DUODENAL, LANDMARKS
from medseg_gui.modalities.capsule.readers.footage import Footage
from medseg_gui.modalities.capsule.report.wording import frame_text, landmark_text, standing_of
from medseg_gui.modalities.capsule.result import Result
from medseg_gui.modalities.capsule.ui import CapsuleHost
from medseg_gui.modalities.capsule.ui.pictures import read_thumbnails
from medseg_gui.widgets.parts import STRETCH, IconButton, button, column, label, row, scrolling, tooltip

_SIDE = 70
_PLACES = ("Before", "Candidate", "After")


class CandidatePanel(QWidget):
    frame_chosen = Signal(int)
    confirmed = Signal(int, object)
    """The landmark and its frame, or None if it was never reached."""
    sought = Signal(int)
    """A landmark that is to be found on a mosaic."""

    def __init__(self, host: CapsuleHost) -> None:
        super().__init__()
        self._host = host
        self._footage: Footage | None = None
        self._result: Result | None = None
        self._frames: list[int] = []
        self._thumbnails: dict[int, QIcon] = {}
        self.tabs = QTabBar(drawBase=False, usesScrollButtons=False)
        for name in LANDMARKS:
            self.tabs.addTab(name.capitalize())
        self.tabs.setCurrentIndex(DUODENAL)
        self.tabs.currentChanged.connect(self._show)
        self.tabs.tabBarClicked.connect(self._visit)
        self.state = label(wrap=True)
        self.pictures = [QToolButton() for _ in range(9)]
        self.accept = [IconButton("check", "Confirm this candidate.", "Confirm") for _ in range(3)]
        self._captions = [label(role="muted") for _ in range(3)]
        grid = QGridLayout()
        grid.setSpacing(1)
        for index, picture in enumerate(self.pictures):
            picture.setIconSize(QSize(_SIDE, _SIDE))
            picture.setFixedSize(_SIDE + 6, _SIDE + 6)
            picture.setStyleSheet("padding: 0")
            picture.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            picture.clicked.connect(partial(self._choose, index))
            grid.addWidget(picture, index // 3 * 2 + 1, index % 3)
        for rank, accept in enumerate(self.accept):
            accept.clicked.connect(partial(self._accept, rank))
            grid.addLayout(row(self._captions[rank], STRETCH, accept, spacing=0), 2 * rank, 0, 1, 3)
        self.here = button("It is this frame", lambda: self.confirmed.emit(self.landmark, self.shown_frame))
        self.here.setToolTip(tooltip("Confirm the frame in the player as this landmark (G, D or C)."))
        self.never = button("Not reached", lambda: self.confirmed.emit(self.landmark, None))
        self.never.setToolTip(tooltip("Confirm that the capsule never got this far."))
        self.seek = IconButton("view-grid-outline", "Find this landmark on a mosaic, in four clicks.", "Find")
        self.seek.clicked.connect(lambda: self.sought.emit(self.landmark))
        for each in (self.here, self.never):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.shown_frame = 0
        offers = scrolling(column(grid, STRETCH))
        heading = row(self.seek)
        heading.insertWidget(0, self.state, 1)
        self.setLayout(column(self.tabs, heading, offers, row(self.here, self.never), spacing=4))
        self.setFixedWidth(3 * _SIDE + 46)
        self._show()

    @property
    def landmark(self) -> int:
        return self.tabs.currentIndex()

    def show_result(self, footage: Footage | None, result: Result | None) -> None:
        if footage is not self._footage:
            self._thumbnails = {}
        self._footage, self._result = footage, result
        self._show()

    def _show(self) -> None:
        result, self._frames = self._result, []
        self.state.setText("")
        for index, name in enumerate(LANDMARKS):
            done = result is not None and result.landmarks[index].confirmed
            self.tabs.setTabText(index, f"{name.capitalize()} ✓" if done else name.capitalize())
        if result:
            landmark, count = result.landmarks[self.landmark], len(result.features)
            self.state.setText(f"{standing_of(landmark)}: {landmark_text(result, landmark).lower()}")
            gap = min(10, count // 1000 + 1)
            offered = list(landmark.candidates)
            if landmark.frame == 0 and 0 not in offered:  # It is no change, and so no candidate.
                offered = [0, *offered][: len(self.accept)]
            around = (frame + step for frame in offered for step in (-gap, 0, gap))
            # While a study is read, its candidates would change under the pointer.
            self._frames = [max(0, min(frame, count - 1)) for frame in around] if result.measured else []
        for rank, (caption, accept) in enumerate(zip(self._captions, self.accept, strict=True)):
            is_offered = 3 * rank < len(self._frames)
            accept.setVisible(is_offered)
            caption.setText(frame_text(result, self._frames[3 * rank + 1]) if is_offered else "")
        self._show_thumbnails()
        missing = [frame for frame in self._frames if frame not in self._thumbnails]
        if missing and self._footage:
            work = partial(read_thumbnails, self._footage, missing, 2 * _SIDE)  # Twice the size, for HiDPI.
            self._host.run("", work, partial(self._keep, self._footage))

    def _keep(self, footage: Footage, pictures: dict[int, QImage]) -> None:
        if footage is self._footage:
            kept = dict(list(self._thumbnails.items())[-60:]) | {
                frame: icon for frame, icon in self._thumbnails.items() if frame in self._frames
            }
            self._thumbnails = kept | {k: QIcon(QPixmap.fromImage(v)) for k, v in pictures.items()}
            self._show_thumbnails()

    def _show_thumbnails(self) -> None:
        for index, picture in enumerate(self.pictures):
            picture.setVisible(index < len(self._frames))
            if index < len(self._frames):
                text = f"{_PLACES[index % 3]}: frame {self._frames[index] + 1:,}"
                picture.setIcon(self._thumbnails.get(self._frames[index], QIcon()))
                picture.setToolTip(tooltip(f"{text}. Click to go there."))
                picture.setAccessibleName(text)

    def _visit(self, landmark: int) -> None:
        if self._result and landmark >= 0 and (frame := self._result.landmarks[landmark].frame) is not None:
            self.frame_chosen.emit(frame)

    def _choose(self, index: int, _checked: bool = False) -> None:
        self.frame_chosen.emit(self._frames[index])

    def _accept(self, rank: int, _checked: bool = False) -> None:
        frame = self._frames[3 * rank + 1]
        self.frame_chosen.emit(frame)
        self.confirmed.emit(self.landmark, frame)
