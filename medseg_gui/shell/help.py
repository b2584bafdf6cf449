"""The manual's pages and the About box."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QWidget

from medseg_gui import __version__
from medseg_gui.core.folders import shipped
from medseg_gui.core.report import DISCLAIMER
from medseg_gui.widgets.parts import column

_PICTURE_WIDTH = 820


def show_page(parent: QWidget, name: str) -> None:
    browser = QTextBrowser()
    browser.document().setDocumentMargin(20)
    browser.sourceChanged.connect(lambda: _fit_pictures(browser))
    browser.setSource(QUrl.fromLocalFile(shipped("docs") / f"{name}.md"))
    dialog = QDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("MedSeg help")
    dialog.setLayout(column(browser))
    dialog.resize(_PICTURE_WIDTH + 70, 660)
    dialog.show()


def show_about(parent: QWidget) -> None:
    QMessageBox.about(parent, "About MedSeg", f"MedSeg {__version__}\n\n{DISCLAIMER}")


def _fit_pictures(browser: QTextBrowser) -> None:
    cursor = QTextCursor(browser.document())
    while not (cursor := browser.document().find("\ufffc", cursor)).isNull():
        picture = cursor.charFormat().toImageFormat()
        picture.setWidth(_PICTURE_WIDTH)
        cursor.setCharFormat(picture)
