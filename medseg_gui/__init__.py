"""MedSeg: automatic analysis of medical recordings, with the user's own answer beside it.

Each tab is a module for scripts: `from medseg_gui import cardiac`, and likewise `cytometry`, `table`,
`image`, `thermal` and `capsule`.
"""

__version__ = "0.2.0"
