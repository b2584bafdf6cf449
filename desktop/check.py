"""Runs every tab's example to a PDF with a built or installed program: `python desktop/check.py PROGRAM`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import wine

from medseg_gui.modalities import MODALITIES

program = Path(sys.argv[1]).resolve()
with tempfile.TemporaryDirectory() as folder:
    for modality in MODALITIES:
        arguments = [modality.name, "--example", "--report", "--out", modality.name]
        if program.suffix == ".exe" and sys.platform != "win32":
            wine.lend_runtime(program.parent)
            assert wine.run(program, *arguments, cwd=folder) == 0
        else:
            subprocess.run([program, *arguments], cwd=folder, check=True)
        assert Path(folder, modality.name, "report.pdf").read_bytes().startswith(b"%PDF")
print(f"All {len(MODALITIES)} examples ran.")
