"""Qt aborts the process when it lacks a display or a library, so both are checked before it loads."""

import ctypes
import os
import sys

from medseg_gui.core.errors import UserError
from medseg_gui.core.export import PdfWriter

_BASE = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_X11 = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    **{
        f"libxcb-{name}.so.{version}": f"libxcb-{name}{version}"
        for name, version in {
            "cursor": 0,
            "icccm": 4,
            "image": 0,
            "keysyms": 1,
            "randr": 0,
            "render-util": 0,
            "shape": 0,
            "xfixes": 0,
            "xkb": 1,
        }.items()
    },
}
_WITHOUT_A_SCREEN = "Without a screen, analyse from the command line: medseg cardiac --example --out results"


def check_drawing() -> None:
    """For reports, which Qt draws without a display."""
    if sys.platform == "linux":
        _require(_BASE)


def offscreen_pdf_writer() -> PdfWriter:
    """For the command line and scripts. Call it on the main thread."""
    check_drawing()
    from medseg_gui.widgets import pdf

    pdf.start_offscreen()
    return pdf.write_pdf


def check_window() -> None:
    platform = os.environ.get("QT_QPA_PLATFORM", "xcb")
    if sys.platform != "linux" or not platform.startswith("xcb") or os.environ.get("WAYLAND_DISPLAY"):
        check_drawing()
        return
    if not os.environ.get("DISPLAY"):
        raise UserError(
            f"There is no display. Start MedSeg on a desktop, or over ssh -X.\n{_WITHOUT_A_SCREEN}"
        )
    _require(_BASE | _X11)
    if not _display_answers():
        raise UserError(
            f"The display {os.environ['DISPLAY']} does not answer. Check DISPLAY.\n{_WITHOUT_A_SCREEN}"
        )


def _require(libraries: dict[str, str]) -> None:
    missing = []
    for library, package in libraries.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    if missing:
        raise UserError(
            "Qt needs system libraries that are not installed. On Debian or Ubuntu, run:\n"
            f"  sudo apt-get install {' '.join(missing)} fonts-dejavu-core"
        )


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: an X server with no other client resets when its last one leaves, just as Qt connects.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
