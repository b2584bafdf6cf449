"""The one exception that users can cause, and the words for every other."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from medseg_gui import __version__
from medseg_gui.core.folders import user_folder


class UserError(Exception):
    """A problem with the input. Its text names the file, the cause and the way out."""

    def __init__(self, message: str, path: Path | None = None) -> None:
        super().__init__(f"{path.name}: {message}" if path else message)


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


def explain(error: Exception) -> str:
    """One line for the user. Anything that is our fault is also logged."""
    if isinstance(error, UserError):
        return " ".join(str(error).splitlines())
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other files or programs and try again."
    if isinstance(error, OSError) and error.strerror:
        name = f"{Path(str(error.filename)).name}: " if error.filename else ""
        return f"{name}{error.strerror}. Check the location, its permissions and its free space."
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
