"""Builds dist/MedSeg-Setup.exe: `uv run --group build python desktop/build.py`.

It needs NSIS. On Linux the Windows program is built under Wine; see wine.py.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import wine
from PIL import Image

from medseg_gui import __version__
from medseg_gui.core.progress import Progress
from medseg_gui.networks.catalogue import NETWORKS
from medseg_gui.networks.installing import install

ROOT = Path(__file__).resolve().parents[1]
WORK, PROGRAM = ROOT / "build" / "windows", ROOT / "dist" / "windows" / "MedSeg"
SETUP = ROOT / "dist" / "MedSeg-Setup.exe"


def freeze():
    for network in NETWORKS:
        install(network, Progress())
    place = str if sys.platform == "win32" else wine.on_drive
    arguments = ["-m", "PyInstaller", "--noconfirm", "--log-level", "WARN", place(ROOT / "pyinstaller.spec")]
    arguments += ["--workpath", place(WORK), "--distpath", place(PROGRAM.parent)]
    if subprocess.call([sys.executable, *arguments]) if sys.platform == "win32" else wine.python(*arguments):
        sys.exit("PyInstaller failed.")


def write_removals(path):
    """Files before their folders, so that a folder goes only if the user has put nothing in it."""
    lines = []
    for entry in sorted(PROGRAM.rglob("*"), reverse=True):
        name = "\\".join(entry.relative_to(PROGRAM).parts).replace("$", "$$")
        lines.append(f'{"RMDir" if entry.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    path.write_text("".join(lines), encoding="utf-8-sig")


def pack():
    write_removals(WORK / "removals.nsh")
    Image.open(ROOT / "desktop" / "icon.png").save(WORK / "icon.ico")
    defined = {"VERSION": __version__, "BUILD": PROGRAM, "OUTPUT": SETUP}
    defined |= {"REMOVALS": WORK / "removals.nsh", "ICON": WORK / "icon.ico"}
    makensis = shutil.which("makensis") or r"C:\Program Files (x86)\NSIS\makensis.exe"
    options = [f"-D{name}={value}" for name, value in defined.items()]
    subprocess.run([makensis, "-V2", *options, ROOT / "desktop" / "installer.nsi"], check=True)


if __name__ == "__main__":
    freeze()
    pack()
    print(f"{SETUP}: {SETUP.stat().st_size / 1e6:.0f} MB")
