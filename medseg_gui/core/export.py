"""A result made into a report with its provenance, and written to a folder."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from medseg_gui import __version__
from medseg_gui.core.contract import Modality
from medseg_gui.core.errors import UserError
from medseg_gui.core.files import fingerprint, replacing
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import DISCLAIMER, Notice, Report, ReportOptions
from medseg_gui.core.settings import settings_of
from medseg_gui.core.study import Source

PdfWriter = Callable[[Report, Path], None]

SYNTHETIC = Notice("Synthetic example: MedSeg generated this data. It is not a real recording.")


def with_record(
    report: Report, modality: Modality, sources: Sequence[Source], settings: Any, options: ReportOptions
) -> Report:
    """Add what is needed to repeat the analysis. Files are named by hash, as their names name patients."""
    hashes = [fingerprint(source.path, modality.companions(source.path)) for source in sources]
    used = [each for each in settings_of(modality.settings) if each.matters(settings)]
    values = {each.name: getattr(settings, each.name) for each in used}
    values = {k: f"SHA-256 {fingerprint(v)}" if isinstance(v, Path) else v for k, v in values.items()}
    synthetic = any(source.synthetic for source in sources)
    record = [("Sample", options.label), ("MedSeg version", __version__)]
    if len(hashes) == 1:
        record.append(("Input SHA-256", hashes[0]))
    elif hashes:
        record.append(("Inputs", f"{len(hashes)} files, with their hashes in result.json"))
    record += [(each.label, each.describe(values[each.name])) for each in used]
    notices = [SYNTHETIC] * synthetic + list(report.summary.notices)
    provenance = {
        "tab": modality.name,
        "label": options.label,
        "sha256": hashes[0] if len(hashes) == 1 else hashes,
        "version": __version__,
        "synthetic": synthetic,
        "settings": values,
        "notices": [notice.text for notice in notices],
        "disclaimer": DISCLAIMER,
    }
    summary = replace(report.summary, notices=notices)
    return replace(report, summary=summary, values={**report.values, **provenance}, record=record)


def to_json(value: Any) -> bytes:
    """Arrays become lists, and NaN null."""
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=lambda array: array.tolist())) + b"\n"


def write_report(
    report: Report, folder: Path, pdf: PdfWriter | None, inputs: Collection[Path], progress: Progress
) -> None:
    """Write the tab's files, `report.pdf` if there is a writer for it, and last `result.json`."""
    writers = dict(report.files)
    if pdf:
        writers["report.pdf"] = lambda path: pdf(report, path)
    writers["result.json"] = lambda path: path.write_bytes(to_json(report.values))
    for name in writers:
        refuse_overwriting(folder / name, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    # An earlier export's result must not stand beside these files, even if this one is interrupted.
    for name in ("result.json", "report.pdf"):
        (folder / name).unlink(missing_ok=True)
    for name in progress.each(list(writers), "Writing files"):
        with replacing(folder / name) as temporary:
            writers[name](temporary)


def refuse_overwriting(target: Path, inputs: Collection[Path]) -> None:
    if target.resolve() in inputs:
        raise UserError("this is one of the inputs, and would be overwritten. Choose another place.", target)
