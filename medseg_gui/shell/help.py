"""The manual's pages, the list of keys and the About box."""

from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QWidget

from medseg_gui import __version__
from medseg_gui.core.folders import shipped
from medseg_gui.core.report import DISCLAIMER, Table
from medseg_gui.widgets.commands import key_list
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import column

_PICTURE_WIDTH = 820


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Screenshots are fitted to the page here, since the browser itself would scale them coarsely."""
        content = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource or not content:
            return content
        ratio = self.devicePixelRatioF()
        picture = QImage.fromData(content).scaledToWidth(
            round(ratio * _PICTURE_WIDTH), Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(ratio)
        return picture


def show_page(parent: QWidget, name: str) -> None:
    browser = _Browser()
    browser.document().setDocumentMargin(20)
    browser.setSource(QUrl.fromLocalFile(shipped("docs") / f"{name}.md"))
    _show(parent, browser)


def show_keys(parent: QWidget) -> None:
    _show(parent, TableView(Table("Keys", ("Where", "What", "Keys"), key_list())))


def _show(parent: QWidget, page: QWidget) -> None:
    dialog = QDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("MedSeg help")
    dialog.setLayout(column(page))
    dialog.resize(_PICTURE_WIDTH + 70, 660)
    dialog.show()


def show_about(parent: QWidget) -> None:
    QMessageBox.about(parent, "About MedSeg", f"MedSeg {__version__}\n\n{DISCLAIMER}")
