"""Runs each `speed` and `accuracy` generator in benchmarks/TAB.py, and prints what it yields as a table."""

import argparse
import compileall
import importlib
import os
import tempfile
from pathlib import Path

import medseg_gui
from medseg_gui.modalities import MODALITIES
from medseg_gui.networks.catalogue import networks_folder

NAMES = ["startup", *(modality.name for modality in MODALITIES)]

parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument("tabs", nargs="*", help=f"any of {', '.join(NAMES)}; all by default")
parser.add_argument("--only", choices=["speed", "accuracy"])
options = parser.parse_args()

compileall.compile_dir(Path(medseg_gui.__file__).parent, quiet=1)  # As an installed package is.
os.environ["MEDSEG_NETWORKS"] = str(networks_folder())  # Each run has a user's folder of its own.
for name in options.tabs or NAMES:
    module = importlib.import_module(f"benchmarks.{name}")
    for part in [options.only] if options.only else ["speed", "accuracy"]:
        if hasattr(module, part):
            print(f"\n{name}: {part}\n\n| measure | result |\n|---|---|")
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                os.environ["MEDSEG_HOME"] = folder
                for measure, result in getattr(module, part)(Path(folder)):
                    print(f"| {measure} | {result} |", flush=True)
