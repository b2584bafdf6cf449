"""Which packages the desktop build may contain, and their licences."""

import re
import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

_INTRODUCTION = """Third-party software in MedSeg

Qt, PySide6 and Shiboken (https://www.qt.io) are used under the GNU LGPL version 3, and FFmpeg, inside
OpenCV, under the GNU LGPL version 2.1. They are separate shared libraries in this folder, which you may
replace; their source is at https://code.qt.io and https://ffmpeg.org. The GCC runtime libraries inside
NumPy and SciPy carry the GCC Runtime Library Exception. The icon fonts inside QtAwesome are under the
licences that its section lists. Where they are included, OpenSSL is under the Apache licence 2.0, libffi
under the MIT licence, zlib and bzip2 under their own permissive licences, and liblzma is in the public
domain. The weights of Segment Anything 2.1 and DINOv2 are Meta's, under the Apache licence 2.0.
"""


def dependencies(name, found):
    for requirement in map(Requirement, metadata.requires(name) or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            package = metadata.distribution(requirement.name)
            if package.name not in found:
                found[package.name] = package
                dependencies(package.name, found)
    return found


def foreign_modules():
    """What is installed only for development. A library's optional import would draw it into a build."""
    wanted = {"medseg", *dependencies("medseg", {})}
    return [
        module
        for module, packages in metadata.packages_distributions().items()
        if wanted.isdisjoint(packages) and module.isidentifier() and "pyinstaller" not in module.lower()
    ]


def write_licences(path):
    python = next(Path(sys.base_prefix).glob("**/LICENSE.txt"), None)
    sections = [
        _INTRODUCTION,
        f"Python {sys.version.split()[0]}: PSF licence\n\n{_text(python) if python else ''}",
    ]
    for name, package in sorted(dependencies("medseg", {}).items()):
        about = package.metadata
        classified = [
            line.split(" :: ")[-1] for line in about.get_all("Classifier", []) if line.startswith("License")
        ]
        licence = about.get("License-Expression") or ", ".join(classified) or about.get("License", "")
        files = [
            file
            for file in package.files or ()
            if re.match(r"licen[cs]e|copying|notice", file.name, re.IGNORECASE)
        ]
        texts = dict.fromkeys(_text(file.locate()) for file in files if file.suffix not in (".py", ".pyc"))
        sections.append("\n\n".join([f"{name} {package.version}: {licence}", *texts]))
    path.write_text(f"\n\n{'=' * 100}\n".join(sections), encoding="utf-8")
    return path


def _text(path):
    return Path(path).read_text(encoding="utf-8", errors="replace")
