"""Tables: the strongest patterns in a spreadsheet, best first (Stanski and Hellwich 2012)."""

from pathlib import Path

from medseg_gui.core.contract import Fit, Modality
from medseg_gui.formats import sniff
from medseg_gui.modalities.tables.readers import catalogues_of, package_of
from medseg_gui.modalities.tables.settings import Annotations, Settings

_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".xlsx", ".xlsm", ".xls", ".ods")
_PACKAGE_SUFFIXES = (".sav", ".zsav", ".dta", ".sas7bdat", ".xpt")


def recognise(path: Path) -> Fit:
    if package_of(path):
        return Fit.LIKELY
    if path.suffix.lower() in _PACKAGE_SUFFIXES and path.is_file():
        return Fit.NAME_ONLY
    kind, start, named = sniff.kind_of(path), sniff.head(path), path.suffix.lower() in _SUFFIXES
    if kind == "zip" and any(name.startswith("xl/workbook") for name in sniff.names_in(path)):
        return Fit.LIKELY
    if named and (kind == "zip" or start.startswith(b"\xd0\xcf\x11\xe0")):
        return Fit.LIKELY
    text = start and not kind and (b"\0" not in start or start[:2] in (b"\xff\xfe", b"\xfe\xff"))
    if text and named:
        return Fit.LIKELY
    if text and not start.lstrip().startswith((b"<", b"{", b"[", b"FCS", b"%PDF")):
        lines = start.splitlines()[-6:-1]
        counts = ({line.count(mark) for line in lines} for mark in (b",", b";", b"\t"))
        if len(lines) > 2 and any(len(count) == 1 and 0 not in count for count in counts):
            return Fit.POSSIBLE
    return Fit.NAME_ONLY if named and kind != "folder" else Fit.NONE


MODALITY = Modality(
    name="table",
    title="Tables",
    package=__name__,
    purpose="See the strongest patterns in a table, best first, each as a chart and a sentence.",
    opens="CSV, TSV, text, Excel, SPSS, Stata and SAS files, and cells pasted from a spreadsheet",
    patterns=" ".join(f"*{suffix}" for suffix in _SUFFIXES + _PACKAGE_SUFFIXES),
    recognise=recognise,
    settings=Settings,
    annotations=Annotations,
    companions=catalogues_of,
)
