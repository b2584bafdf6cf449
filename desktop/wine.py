"""Runs this checkout under a Windows Python, on Wine: `uv run python desktop/wine.py -m pytest`.

The arguments are Python's, or `--program FILE.exe …` for another Windows program. The first run sets
everything up in the user's cache, and needs Wine, MinGW's gcc and micromamba.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

ROOT = Path(__file__).resolve().parents[1]
HOME = Path(os.environ.get("MEDSEG_WINE") or platformdirs.user_cache_dir("medseg-wine"))
PYTHON, PREFIX = HOME / "python", HOME / "prefix"
PACKAGES, WINDOWS = PYTHON / "Lib" / "site-packages", PREFIX / "drive_c" / "windows"
VERSION = "3.11"
UV = os.environ.get("UV", "uv")
# In place of Wine's own: Microsoft's C runtime, which NumPy needs, and a stand-in from `make_prefix`.
NATIVE = "ucrtbase vcruntime140 vcruntime140_1 msvcp140 msvcp140_1 msvcp140_2 vcomp140 concrt140 mscms"


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


def environment(display=False):
    from medseg_gui.networks.catalogue import networks_folder

    variables = {name: value for name, value in os.environ.items() if display or name != "DISPLAY"}
    variables |= {
        "WINEPREFIX": str(PREFIX),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": f"{','.join(NATIVE.split())}=n,b;winedbg.exe,mscoree,mshtml=d",
        "LC_ALL": "C.UTF-8",
    }
    variables.pop("MEDSEG_HOME", None)
    if not display:  # Wine passes on Qt's variables only under this prefix.
        variables |= {"WINEQT_QPA_PLATFORM": "offscreen", "WINEQT_QPA_FONTDIR": r"C:\windows\Fonts"}
    return variables, {
        "WINEPATH": on_drive(PYTHON / "Library" / "bin"),
        "PYTHONPATH": on_drive(ROOT),
        "MEDSEG_NETWORKS": on_drive(networks_folder()),
    }


def quietly(*command, display=False, **options):
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.run(command, env=environment(display)[0], **silent, **options)


def install_python():
    create = "micromamba create --quiet --yes --platform win-64 --channel conda-forge --prefix"
    subprocess.run([*create.split(), PYTHON, f"python={VERSION}", "ucrt", "vc14_runtime"], check=True)
    # Wine would confuse lib with Lib, and PyInstaller would take the rest for conda's own packages.
    for leftover in (PYTHON / "lib", PYTHON / "conda-meta", PACKAGES):
        shutil.rmtree(leftover, ignore_errors=True)


def install_packages():
    export = [UV, "export", "--quiet", "--frozen", "--no-hashes", "--no-emit-project", "--group", "build"]
    wanted = (
        subprocess.run(export, cwd=ROOT, check=True, capture_output=True).stdout
        + (ROOT / "pyproject.toml").read_bytes()
    )
    record = HOME / "installed.txt"
    if record.exists() and record.read_bytes() == wanted:
        return
    shutil.rmtree(PACKAGES, ignore_errors=True)
    subprocess.run([*export, "--output-file", HOME / "requirements.txt"], cwd=ROOT, check=True)
    install = [UV, "pip", "install", "--quiet", "--target", PACKAGES, "--python-version", VERSION]
    subprocess.run([*install, "--python-platform", "windows", "-r", HOME / "requirements.txt"], check=True)
    subprocess.run([*install, "--no-deps", ROOT], check=True)
    shutil.rmtree(PACKAGES / "medseg_gui")  # Only its metadata is wanted: the code is the checkout's.
    record.write_bytes(wanted)


def failing(functions):
    return "".join(f"void *{name}(void) {{ return 0; }}\n" for name in functions)


def make_prefix():
    quietly("wineboot", "--init", check=True)
    quietly("wine", "winecfg", "-v", "win10", check=True)
    for font in Path("/usr/share/fonts/truetype/dejavu").glob("DejaVuSans*.ttf"):
        shutil.copy(font, WINDOWS / "Fonts")
    # Wine 8 lacks parts of three of Windows 10's libraries. Rust takes random numbers from the first.
    random = "int SystemFunction036(void *, unsigned long);\n"
    random += "int ProcessPrng(void *to, unsigned long long n) { return SystemFunction036(to, n); }"
    # Qt does without the screen's colour profile, and does not call ICU's converters for Unicode text.
    colours = failing(
        ["GetColorProfileFromHandle", "CloseColorProfile", "WcsCreateIccProfile", "OpenColorProfileW"]
    )
    core = (PACKAGES / "PySide6" / "Qt6Core.dll").read_bytes()
    converters = failing(name.decode() for name in set(re.findall(rb"(?i)\bucnv_\w+", core)))
    for name, code in (("bcryptprimitives", random), ("mscms", colours), ("icuuc", converters)):
        compiler = ["x86_64-w64-mingw32-gcc", "-shared", "-o", WINDOWS / "system32" / f"{name}.dll"]
        subprocess.run([*compiler, "-x", "c", "-", "-ladvapi32"], input=code, text=True, check=True)


def set_up():
    HOME.mkdir(parents=True, exist_ok=True)
    if not (PYTHON / "python.exe").exists():
        install_python()
    install_packages()
    if not (WINDOWS / "system32" / "icuuc.dll").exists():
        make_prefix()


def run(program, *arguments, display=False, cwd=None):
    """Returns the exit status. Only Python is told of the checkout: a built program must stand alone."""
    set_up()
    # Wine's services start first, or they would inherit the pipe and hold it open.
    quietly("wineserver", "--persistent=30")
    quietly("wine", "cmd", "/c", "exit", display=display)
    variables, for_python = environment(display)
    variables |= for_python if program == PYTHON / "python.exe" else {}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["wine", program, *arguments], env=variables, cwd=cwd, **pipes) as process:
        while chunk := process.stdout.read1():
            sys.stdout.buffer.write(chunk)
            sys.stdout.flush()
    return process.returncode


def lend_runtime(folder):
    """Windows has Microsoft's C runtime itself. Under Wine, a built program needs it in its own folder."""
    shutil.copy(PYTHON / "ucrtbase.dll", folder)


def python(*arguments):
    return run(PYTHON / "python.exe", *arguments)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--program"]:
        sys.exit(run(*sys.argv[2:], display="DISPLAY" in os.environ))
    sys.exit(python(*sys.argv[1:]))
