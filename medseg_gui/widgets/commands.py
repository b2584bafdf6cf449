"""Every command with its keys. Menus, views and the list of keys in Help all read this table.

A widget says what its commands do now, as `Keys`; of two that share a key, the later wins.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

from PySide6.QtCore import QKeyCombination, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

Keys = dict[str, Callable[[], object]]
Direction = tuple[int, int]
"""Across and down the screen."""
Value = TypeVar("Value")


@dataclass(frozen=True)
class Command:
    text: str
    keys: tuple[str, ...] = ()

    def does(self, action: Callable[[], object], when: object = True) -> Keys:
        return dict.fromkeys(self.keys, action) if when else {}


@dataclass(frozen=True)
class Commands(Generic[Value]):
    """Commands that differ only in a value, such as a direction."""

    text: str
    keys: Mapping[str, Value]

    def does(self, action: Callable[[Value], object], when: object = True) -> Keys:
        return {key: partial(action, value) for key, value in self.keys.items()} if when else {}


def _arrows(modifier: str = "") -> dict[str, Direction]:
    directions = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
    return {modifier + key: direction for key, direction in directions.items()}


class Menu:
    """Anywhere"""

    NEW = Command("&New workspace", ("Ctrl+N",))
    OPEN = Command("&Open…", ("Ctrl+O",))
    OPEN_FOLDER = Command("Open a &folder…", ("Ctrl+Shift+O",))
    EXAMPLE = Command("&Try the example")
    CLOSE = Command("&Close file", ("Ctrl+W",))
    SAVE = Command("&Save workspace", ("Ctrl+S",))
    SAVE_AS = Command("Save workspace &as…", ("Ctrl+Shift+S",))
    EXPORT = Command("&Export report…", ("Ctrl+E",))
    PRINT = Command("Pr&int report…", ("Ctrl+P",))
    APPLY_TO_FOLDER = Command("A&pply to a folder…", ("Ctrl+B",))
    LABEL_TABLE = Command("Take &labels from a table…")
    LETTERHEAD = Command("Letter&head…")
    QUIT = Command("&Quit", ("Ctrl+Q",))
    UNDO = Command("&Undo", ("Ctrl+Z",))
    REDO = Command("&Redo", ("Ctrl+Shift+Z", "Ctrl+Y"))
    PASTE = Command("&Paste", ("Ctrl+V",))
    SHOW_TAB = Commands("Choose a tab", {f"Ctrl+{number + 1}": number for number in range(6)})
    FOLD_LEFT = Command("Show or hide the &files", ("F9",))
    FOLD_RIGHT = Command("Show or hide the &answer and settings", ("F10",))
    TAB_HELP = Command("This &tab", ("F1",))
    WINDOW_HELP = Command("The &window")
    KEYS = Command("&Keys")
    NETWORKS = Command("Pretrained &networks…")
    ABOUT = Command("&About MedSeg")


class Selection:
    """Lists and plots"""

    REMOVE = Command("Remove the selection", ("Del", "Backspace"))
    CANCEL = Command("Cancel a drawing, the selection or the tab's analysis", ("Esc",))
    RENAME = Command("Rename", ("F2",))
    COPY = Command("Copy a table's rows", ("Ctrl+C",))


class Drawing:
    """Drawing"""

    MOVE_CORNER = Commands("Move the next corner", _arrows())
    PLACE_CORNER = Command("Place the corner", ("Space",))
    FINISH = Command("Close the shape", ("Return", "Enter"))
    MOVE_SHAPE = Commands("Move the selected shape", _arrows("Alt+"))


class Playing:
    """Movies"""

    PLAY = Command("Play or pause", ("Space",))
    STEP = Commands("Step, by ten with Shift", {"Left": -1, "Right": 1, "Shift+Left": -10, "Shift+Right": 10})
    FIRST = Command("First frame", ("Home",))
    LAST = Command("Last frame", ("End",))


class Cytometry:
    """Cytometry"""

    TOOL = Commands(
        "Polygon, rectangle, ellipse, range, quadrants",
        {"P": "polygon", "R": "rectangle", "E": "ellipse", "I": "range", "Q": "quadrant"},
    )
    MOVE_GATE = Commands("Move the selected gate", _arrows())
    ENLARGE = Command("Enlarge the plot, or show the sheet again", ("F",))
    ZOOM = Commands("Zoom the plot in, out, or to its whole scales", {"+": 0.8, "-": 1.25, "0": 1e9})
    MOVE_PLOT = Commands("Move the plot in the sheet", {"Ctrl+Left": -1, "Ctrl+Right": 1})


class Tables:
    """Tables"""

    CHOOSE_CARD = Commands("Choose a card", _arrows())
    OPEN_CARD = Command("Enlarge the card", ("Return", "Enter", "Space"))
    TURN_CARD = Commands("Previous or next enlarged card", {"Left": -1, "Right": 1})


class Images:
    """Images"""

    NEW_OBJECT = Command("Start another object", ("N",))
    MOVE_CROSSHAIR = Commands("Move the crosshair", _arrows("Ctrl+"))
    RESIZE = Commands("A smaller or larger pick, or brush", {"[": -1, "]": 1})
    CARRY = Command("Carry the object through the slices", ("C",))
    PICK = Commands("Add or remove at the crosshair", {"+": True, "=": True, "-": False})


class Thermal:
    """Thermal"""

    MOVE_LINE = Commands("Move the line, or nudge the other side", _arrows())
    MOVE_START = Commands("Move its square end", _arrows("Shift+"))
    MOVE_END = Commands("Move its round end", _arrows("Ctrl+"))


class Capsule:
    """Capsule"""

    CONFIRM = Commands("Confirm the gastric, duodenal or caecal landmark here", {"G": 0, "D": 1, "C": 2})
    LABEL = Commands("Label this frame's organ", {str(organ + 1): organ for organ in range(4)})
    BOOKMARK = Command("Record a finding on this frame", ("B",))
    VIEW = Command("Single, dual, quad or mosaic view", ("V",))
    QUICK_VIEW = Command("Quick view", ("Q",))
    RED_MARK = Commands("Next or previous red mark", {"R": False, "Shift+R": True})


def key_list() -> list[tuple[str, str, str]]:
    """Where each command with keys applies, what it does, and its keys."""
    return [
        (section.__doc__ or "", command.text.replace("&", "").removesuffix("…"), ", ".join(command.keys))
        for section in (Menu, Selection, Drawing, Playing, Cytometry, Tables, Images, Thermal, Capsule)
        for command in vars(section).values()
        if isinstance(command, Command | Commands) and command.keys
    ]


def dispatch(event: QKeyEvent, keys: Keys) -> bool:
    """Do what the key means, and return whether it meant anything."""
    modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
    # Many keyboards need Shift for a digit or a plus sign.
    for held in (modifiers, modifiers & ~Qt.KeyboardModifier.ShiftModifier):
        if action := keys.get(QKeySequence(QKeyCombination(held, Qt.Key(event.key()))).toString()):
            action()
            return True
    return False


if TYPE_CHECKING:
    _Widget = QWidget
else:
    _Widget = object  # A class cannot have two Qt bases.


class TakesKeys(_Widget):
    """Put this before a widget's Qt class. A key that is not among its `keys` goes on as usual."""

    def keys(self) -> Keys:
        return {}

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not dispatch(event, self.keys()):
            super().keyPressEvent(event)
