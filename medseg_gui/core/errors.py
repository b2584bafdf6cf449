"""The one exception that users can cause, and the words for every other."""

import os
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from medseg_gui import __version__
from medseg_gui.core.folders import user_folder


class UserError(Exception):
    """A problem with the input. Its text names the file, the cause and the way out.

    A setting is named by its label in curly quotes, “Frame rate”; the command line adds its option.
    """

    def __init__(self, message: str, path: Path | None = None) -> None:
        super().__init__(readable(f"{path.name}: {message}" if path else message))


class SourceChanged(UserError):
    """A file is no longer what was read from it."""

    def __init__(self, path: Path) -> None:
        super().__init__("the file changed while it was in use. Analyse it again.", path)
        self.path = path


class Cancelled(BaseException):
    """Unwinds a job that is no longer wanted. Not an `Exception`, so that no reader swallows it."""


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a third-party reader raises on a damaged file into a `UserError`."""
    try:
        yield
    except (UserError, MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise UserError(
            f"this {kind} is damaged or cut off and cannot be read. Copy or export it again.", path
        ) from error


def readable(text: str) -> str:
    """Text that can be shown and stored, even from a file's name in another system's encoding."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def explain(error: Exception) -> str:
    """One line for the user. Anything that is our fault is also logged."""
    if isinstance(error, UserError):
        return " ".join(str(error).splitlines())
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other files or programs and try again."
    if isinstance(error, OSError) and error.strerror:
        name = f"{readable(Path(os.fsdecode(error.filename)).name)}: " if error.filename else ""
        advice = (
            "Close any program that has it open, and check its permissions."
            if isinstance(error, PermissionError)
            else "Check the location, its permissions and its free space."
        )
        return f"{name}{error.strerror}. {advice}"
    log = user_folder() / "errors.log"
    with suppress(OSError), log.open("a", encoding="utf-8") as stream:
        stream.write(_log_entry(error))
    return f"MedSeg met an unexpected error ({type(error).__name__}). Your work is intact. Details: {log}"


def _log_entry(error: Exception) -> str:
    # Messages and full paths can hold patient data, so only the type and the code's places are kept.
    places = "".join(
        f"  {'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} in {frame.name}\n"
        for frame in traceback.extract_tb(error.__traceback__)
    )
    return f"{time.strftime('%Y-%m-%d %H:%M:%S')} MedSeg {__version__} {type(error).__name__}\n{places}"
