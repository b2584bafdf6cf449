"""A one-folder application: `uv run --group build pyinstaller pyinstaller.spec` writes dist/MedSeg."""

import re
import subprocess
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.utils.hooks import collect_submodules

from medseg_gui import __version__
from medseg_gui.core.progress import Progress
from medseg_gui.networks.catalogue import NETWORKS
from medseg_gui.networks.installing import install

ROOT, WORK = Path(globals()["SPECPATH"]), Path(globals()["workpath"])
sys.path.insert(0, str(ROOT / "desktop"))

from licences import foreign_modules, write_licences  # noqa: E402

# readline is GPL. The rest is imported only by parts of our libraries that we never call.
UNUSED_MODULES = [
    *("readline", "tkinter", "curses", "sqlite3", "pyqtgraph.opengl", "PIL._avif", "imageio", "networkx"),
    *("onnx.reference", "onnx.backend", "onnxruntime.transformers", "skimage.filters.rank"),
    *(f"imagecodecs._{name}" for name in ("avif", "brunsli", "heif", "jetraw", "jpegxs", "sz3", "tiff")),
    *(f"skimage.{name}" for name in ("feature", "future", "graph", "io", "registration", "restoration")),
    *(f"PySide6.Qt{name}" for name in ("Network", "Qml", "Quick", "Sql", "Designer", "DBus")),
]
UNUSED_FILES = re.compile(
    r"readline|Qt6?(Qml|Quick|Pdf|VirtualKeyboard|Network|EglFS)|virtualkeyboard|opengl32sw|qgtk3|qeglfs|qvnc|qtuio"
    r"|[\\/](translations|tls|networkinformation|egldeviceintegrations)[\\/]|qpdf"
    r"|pydicom[\\/]data[\\/](test_files|charset_files)|(skimage[\\/]data|sklearn[\\/]datasets)[\\/].*\.(?!pyi?$|so$|pyd$)\w+$",
    re.IGNORECASE,
)

BINARY = ("BINARY", "EXTENSION")


def stripped(name, source):
    if not re.match(r"(libpython|python3|scipy/|sklearn/|skimage/|numpy/|h5py/|PIL/|python_calamine/)", name):
        return source
    if b".libs" in Path(source).read_bytes():
        return source
    target = WORK / "stripped" / name
    target.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["strip", "--strip-unneeded", "-o", target, source], check=True)
    return str(target)


WEIGHTS = [(str(install(network, Progress())), "medseg_gui/resources/networks") for network in NETWORKS]

analysis = Analysis(
    [str(ROOT / "medseg_gui" / "__main__.py")],
    pathex=[str(ROOT)],
    hiddenimports=collect_submodules("medseg_gui") + collect_submodules("imagecodecs"),
    datas=[(str(ROOT / name), f"medseg_gui/{name}") for name in ("resources", "docs")] + WEIGHTS,
    excludes=UNUSED_MODULES + foreign_modules(),
)
if sys.platform == "linux":
    # The desktop's own libraries must match its drivers and fonts. Only Python's are kept.
    analysis.exclude_system_libraries(
        [f"lib{name}*" for name in ("ffi", "ssl", "crypto", "bz2", "lzma", "z.")]
    )
files = [entry for entry in analysis.binaries + analysis.datas if not UNUSED_FILES.search(entry[0])]
if sys.platform == "linux":
    # Symbols only take room. Libraries that a wheel has patched are spared, as stripping breaks them.
    files = [
        (name, stripped(name, source) if kind in BINARY else source, kind) for name, source, kind in files
    ]
files.append(("THIRD_PARTY_LICENCES.txt", str(write_licences(WORK / "licences.txt")), "DATA"))

icon = str(ROOT / "desktop" / "icon.png")
code = PYZ(analysis.pure)
# A Windows program either has a console or has none, so there are two, as with python and pythonw.
consoles = {"medseg": True, "medsegw": False} if sys.platform == "win32" else {"medseg": False}
programs = [
    EXE(code, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, files, name="MedSeg")
if sys.platform == "darwin":
    documents = [
        {
            "CFBundleTypeName": "MedSeg workspace",
            "CFBundleTypeExtensions": ["medseg"],
            "CFBundleTypeRole": "Editor",
        },
        # So that any recording can be dropped on the Dock's icon, without MedSeg becoming its default.
        {
            "LSItemContentTypes": ["public.data", "public.folder"],
            "CFBundleTypeRole": "Viewer",
            "LSHandlerRank": "None",
        },
    ]
    BUNDLE(
        folder,
        name="MedSeg.app",
        icon=icon,
        version=__version__,
        info_plist={"CFBundleDocumentTypes": documents},
    )
