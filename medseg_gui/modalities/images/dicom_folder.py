"""Which DICOM files belong together. This runs on every drop, so pydicom is imported late."""

from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from medseg_gui.formats import sniff

_SAMPLED = 8


def is_directory_file(path: Path) -> bool:
    return path.name.upper() == "DICOMDIR"


def holds_series(folder: Path) -> bool:
    """Whether a folder holds slices of one patient, rather than pictures that each stand alone."""
    names = sorted(sniff.some_names_in(folder))
    if any(is_directory_file(folder / name) for name in names):
        return False  # That file is then the source.
    files = (folder / name for name in names[: 4 * _SAMPLED])
    sample = list(islice((file for file in files if sniff.kind_of(file) == "dicom"), _SAMPLED))
    if len(sample) < 2:
        return False
    import pydicom

    series, patients = [], set()
    for file in sample:
        with suppress(Exception):  # A damaged file is named when the folder is opened.
            header = pydicom.dcmread(file, stop_before_pixels=True)
            patients.add(header.get("PatientID"))
            if header.get("ImagePositionPatient"):
                series.append(header.get("SeriesInstanceUID"))
    return len(patients) == 1 and len(set(series)) < len(series)


def listed_files(path: Path) -> list[Path]:
    """The files that a DICOMDIR names, whether or not they are there. None for any other file."""
    if is_directory_file(path):
        with suppress(Exception):  # A damaged one is refused when it is opened.
            return _listed(path, path.stat().st_mtime_ns)
    return []


@lru_cache(4)
def _listed(path: Path, written: int) -> list[Path]:
    import pydicom

    found = []
    for record in pydicom.dcmread(path).DirectoryRecordSequence:
        if record.get("DirectoryRecordType") == "IMAGE" and (name := record.get("ReferencedFileID")):
            parts = [name] if isinstance(name, str) else list(name)
            # Linux shows a disc's names in lower case.
            spellings = [path.parent.joinpath(*map(spell, parts)) for spell in (str, str.lower)]
            file = next(filter(Path.is_file, spellings), spellings[0])
            if file.resolve().is_relative_to(path.parent.resolve()):
                found.append(file)
    return found
