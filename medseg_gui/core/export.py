"""A report with its provenance, and the files that it becomes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from medseg_gui import __version__
from medseg_gui.core.export_folder import Writers
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.labels import without_file_names
from medseg_gui.core.report import DISCLAIMER, Notice, Report
from medseg_gui.core.settings import NOT_GIVEN, Setting, TabSettings, settings_of

PdfWriter = Callable[[Report, Path], None]

SYNTHETIC = Notice("Synthetic example: MedSeg generated this data. It is not a real recording.")


@dataclass(frozen=True)
class ExportOptions:
    pdf: PdfWriter | None = None
    identifiers: bool = False
    """Whether names and record numbers from inside a file may appear. It implies `file_names`."""
    file_names: bool = False
    """Whether a sample without a label is called by its file's name, and not by its code."""
    letterhead: str = ""

    @property
    def names_files(self) -> bool:
        return self.file_names or self.identifiers

    @property
    def certain_files(self) -> list[str]:
        """Those that every export has, whatever its result."""
        return ["result.json", "report.pdf"] if self.pdf else ["result.json"]


@dataclass(frozen=True)
class Provenance:
    """What is needed to repeat an analysis. Files are known by hash, as their names name patients."""

    tab: str
    label: str
    hashes: Sequence[str]
    settings: TabSettings
    synthetic: bool
    notices: Sequence[Notice]
    stand_ins: Mapping[Path, str]
    """What each file is called wherever a notice names it."""
    identifiers: bool = False


def with_record(report: Report, origin: Provenance) -> Report:
    settings, hashes = origin.settings, origin.hashes
    used = [each for each in settings_of(type(settings)) if each.matters(settings)]
    values = {each.name: getattr(settings, each.name) for each in used}
    if report.frozen_settings is not None:
        values = dict(report.frozen_settings)
        used = [each for each in settings_of(type(settings)) if each.name in values]
    values = {k: f"SHA-256 {fingerprint(v)}" if isinstance(v, Path) else v for k, v in values.items()}
    if not origin.identifiers:
        values |= {each.name: "(withheld)" for each in used if each.private and values[each.name]}
    record = [("Sample", origin.label), ("MedSeg version", __version__)]
    if len(hashes) == 1:
        record.append(("Input SHA-256", hashes[0]))
    elif hashes:
        record.append(("Inputs", f"{len(hashes)} files, with their hashes in result.json"))
    for each in used:
        value, found = values[each.name], report.summary.automatic.get(each.name)
        # Of several files, the study's settings cannot speak for what each file has of its own.
        is_idle = each.name in report.summary.idle or (each.own and len(hashes) > 1 and value == each.default)
        if not is_idle and (found is not None or not each.is_off(value)):
            record.append((each.label, _described(each, value, found, each.name in report.summary.lacking)))

    def nameless(notice: Notice) -> Notice:
        return replace(notice, text=without_file_names(notice.text, origin.stand_ins))

    about_data = [SYNTHETIC] if origin.synthetic else []
    notices = list(map(nameless, [*about_data, *origin.notices, *report.summary.notices]))
    provenance = {
        "tab": origin.tab,
        "label": origin.label,
        "sha256": hashes[0] if len(hashes) == 1 else hashes,
        "version": __version__,
        "synthetic": origin.synthetic,
        "settings": values,
        "notices": [notice.text for notice in notices],
        "disclaimer": DISCLAIMER,
    }
    return replace(
        report,
        summary=replace(report.summary, notices=notices),
        blocks=[nameless(block) if isinstance(block, Notice) else block for block in report.blocks],
        values={**report.values, **provenance},
        record=record,
    )


def _described(setting: Setting, value: Any, found: float | None, is_lacking: bool) -> str:
    if value is None and is_lacking:
        return NOT_GIVEN
    if value is not None or found is None:
        return setting.describe(value)
    rounded = float(f"{found:.4g}") if setting.kind is float else found
    return f"{setting.describe(rounded)} ({setting.unset.lower()})"


def to_json(value: Any) -> bytes:
    """Arrays become lists, and NaN null."""
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=lambda array: array.tolist())) + b"\n"


def writers_of(report: Report, pdf: PdfWriter | None) -> Writers:
    """The tab's files, `report.pdf` if there is a writer for it, and last `result.json`."""
    writers = {**report.files, **{f"{name}.csv": table.write for name, table in report.tables.items()}}
    if pdf:
        writers["report.pdf"] = lambda path: pdf(report, path)
    writers["result.json"] = lambda path: path.write_bytes(to_json(report.values))
    return writers
