"""MedSeg: automatic analysis of medical recordings, with the user's own answer beside it."""

__version__ = "0.1.0"
