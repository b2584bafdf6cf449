"""What the program sets for its whole process. A script's process is its own, and is left alone."""

import atexit
import gc
import logging
import os
import warnings

_ENVIRONMENT = {
    # Jobs and batches already use the cores. On a busy machine BLAS's own threads make small products
    # several times slower.
    "OPENBLAS_NUM_THREADS": "1",
    # PySide would build each class on first use, and can crash if a job and the window do so at once.
    "PYSIDE6_OPTION_LAZY": "0",
    # These would print beside our one clear line.
    "OPENCV_LOG_LEVEL": "SILENT",
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
}


def configure_process() -> None:
    """Call this before NumPy, OpenCV or Qt is imported."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    # Searching the libraries for garbage at exit would take a tenth of a short command.
    atexit.register(gc.freeze)
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="pydicom")  # Its warnings quote header values.
    warnings.filterwarnings("ignore", message=".*decompression bomb")  # We have our own limit.
