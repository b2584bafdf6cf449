"""A report sent to a printer, on the same pages as its PDF."""

from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QWidget

from medseg_gui.core.report import Report
from medseg_gui.widgets.pdf import paint_report


def print_report(parent: QWidget, report: Report) -> None:
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName(report.title)
    printer.setFullPage(True)  # The pages keep their own margins.
    dialog = QPrintDialog(printer, parent)
    dialog.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
    if dialog.exec():
        paint_report(report, printer)
    dialog.deleteLater()
