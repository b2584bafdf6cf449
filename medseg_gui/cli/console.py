"""What the command prints, and how Ctrl-C stops it."""

import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from medseg_gui.core.errors import Cancelled
from medseg_gui.core.export import to_json
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Summary
from medseg_gui.core.settings import Setting

_LINE = 60


@dataclass(frozen=True)
class Console:
    settings: Sequence[Setting] = ()
    """Wherever a message names one of these, its option is added."""

    def print_summary(self, title: str, summary: Summary) -> None:
        print_line(title)
        for metric in (*summary.metrics, *summary.agreement):
            print(f"  {metric.label}: {metric.text}")
        for notice in summary.notices:
            print(f"  {self._with_options(notice.text)}")

    def complain(self, message: str) -> None:
        _erase_progress()
        print(f"medseg: {self._with_options(message)}", file=sys.stderr)

    def _with_options(self, text: str) -> str:
        for setting in self.settings:
            text = text.replace(setting.quoted, f"{setting.label} ({setting.option})")
        return text


def print_line(text: str) -> None:
    _erase_progress()
    print(text)


def print_json(values: Any) -> None:
    """As UTF-8, whatever the console's or the pipe's own encoding."""
    _erase_progress()
    content = to_json(values)
    if binary := getattr(sys.stdout, "buffer", None):
        sys.stdout.flush()
        binary.write(content)
        binary.flush()
    else:
        print(content.decode(), end="")


@contextmanager
def interruptible() -> Iterator[Progress]:
    """Ctrl-C cancels the work at its next step, so that it tidies up. A second one ends the process."""
    # Only on a terminal: in a log or a pipe, progress would bury the one line that reports an error.
    progress = Progress(_show_progress if _on_terminal() else None)

    def cancel(*_: object) -> None:
        progress.cancelled.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    is_main = threading.current_thread() is threading.main_thread()
    earlier = signal.signal(signal.SIGINT, cancel) if is_main else None
    try:
        yield progress
    except Cancelled:
        raise KeyboardInterrupt from None
    finally:
        if is_main:
            signal.signal(signal.SIGINT, earlier)


def _show_progress(fraction: float, message: str) -> None:
    print(f"{fraction:4.0%} {message}"[:_LINE].ljust(_LINE), end="\r", file=sys.stderr)


def _erase_progress() -> None:
    if _on_terminal():
        print(" " * _LINE, end="\r", file=sys.stderr)


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()  # A desktop build has no standard error.
