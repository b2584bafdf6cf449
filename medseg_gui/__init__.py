"""MedSeg: automatic analysis of medical recordings, with the user's own answer beside it."""

import os

__version__ = "0.1.0"

# Jobs and batches already use the cores. On a busy machine BLAS's own threads make small products
# several times slower, and they can only be turned off before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# PySide would build each class on first use, and can crash if a job and the window do so at once.
os.environ.setdefault("PYSIDE6_OPTION_LAZY", "0")
