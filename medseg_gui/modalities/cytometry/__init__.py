"""Flow cytometry: gating, and residual disease in marrow (Rota et al. 2016)."""

import importlib
import re
import zlib
from contextlib import suppress
from pathlib import Path

from medseg_gui.core.contract import ExtraCommand, Fit, Modality
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Report, ReportOptions
from medseg_gui.core.store import Json
from medseg_gui.core.study import Study
from medseg_gui.formats import sniff
from medseg_gui.modalities.cytometry.settings import Annotations, Settings

FCS_SUFFIXES = (".fcs", ".lmd")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz")
_CHANNEL_NAMES = rb"(?i)\b[FS]SC\b|\b[FS]S (INT|LIN)|(\bCD\d.*){3}|\bFL\d.*\bFL\d|\w-A\b.*\w-A\b"


def recognise(path: Path) -> Fit:
    if re.match(rb"FCS\d\.\d", sniff.head(path, 6)):
        return Fit.LIKELY
    if path.name.lower().endswith(_TABLE_SUFFIXES) and not attaches(path):
        named = re.search(_CHANNEL_NAMES, _text_head(path))
        return Fit.POSSIBLE if named else Fit.NONE
    return Fit.NAME_ONLY if path.suffix.lower() in FCS_SUFFIXES else Fit.NONE


def attaches(path: Path) -> str | None:
    start = _text_head(path)
    if root := re.search(rb"<(\w+:)?(Gating-ML|Workspace|bdfacs)\b", start):
        return "gates" if root[2] == b"Gating-ML" else "sample_gates"
    if b'"cytometry_template"' in start:
        return "template"
    if start.startswith(b"FlowJo") or path.suffix.lower() == ".jo":
        return "sample_gates"
    if re.match(rb'\s*{.*"samples"\s*:\s*\[', start, re.DOTALL) and path.suffix.lower() in (".gz", ".json"):
        return "library"
    is_table = path.name.lower().endswith(_TABLE_SUFFIXES)
    if is_table and re.search(rb"(?im)^(?=.*\bfile)(?=.*\bcase\b)(?=.*\btime[ _-]?point)", start):
        return "cases"
    # A matrix has a one, and then a fraction, at the start of its first row.
    first_row = re.search(rb"[\r\n]([^\d\r\n][^,;\t]*[,;\t])?1(00)?([.,]0+)?[,;\t]", start)
    named = re.search(r"(?i)spill|(?<![a-z])comp(?![a-z])|compensation|matrix", path.stem)
    return "compensation" if is_table and named and first_row else None


def _text_head(path: Path) -> bytes:
    start = sniff.head(path)
    with suppress(zlib.error):
        start = zlib.decompressobj(wbits=31).decompress(start, 4096)
    return start.replace(b"\0", b"")


def _with_decisions_kept(study: Json) -> Json:
    """What was signed or marked keeps its clean-up gates. A sign-off no longer has a label of its own."""
    for source in study["sources"]:
        annotations = source["annotations"]
        if sign_off := annotations.get("sign_off"):
            del sign_off["label"]
        if sign_off or annotations.get("blast_clusters") is not None:
            annotations["file_order"] = True
    return study


def _named_files(path: Path, settings: Settings) -> list[Path]:
    if settings.cases is None:
        return []
    files: list[Path] = importlib.import_module(f"{__name__}.pipeline").files_of_case(settings, path)
    return files


def _command(
    flag: str, function: str, metavar: str, help: str, nargs: int | str = 1
) -> ExtraCommand[Settings, Annotations]:
    def run(
        values: list[str], study: Study[Settings, Annotations], options: ReportOptions, progress: Progress
    ) -> Report:
        module, _, name = f"{__name__}.{function}".rpartition(".")
        report: Report = getattr(importlib.import_module(module), name)(values, study, progress)
        return report

    return ExtraCommand(flag, metavar, help, run, nargs)


_COMMANDS = (
    _command(
        "--compute-spillover",
        "commands.spillover_command",
        "",
        "make spillover.csv from single-stain controls",
        0,
    ),
    _command(
        "--save-template", "commands.save_template_command", "FILE", "save the input's gates as a template"
    ),
    _command(
        "--list-templates",
        "commands.list_templates_command",
        "",
        "list the templates that the window offers",
        0,
    ),
    _command(
        "--library-add",
        "mrd.curation.add_command",
        "LIBRARY",
        "add the inputs by their manual gates; creates it if need be",
    ),
    _command("--library-list", "mrd.curation.list_command", "LIBRARY", "list a library's samples"),
    _command(
        "--library-remove",
        "mrd.curation.remove_command",
        "NAME",
        "a library, then the cases or numbers to remove",
        "+",
    ),
    _command(
        "--evaluate",
        "mrd.curation.evaluate_command",
        "NAME",
        "a library, then optionally the number of random splits",
        "+",
    ),
)

MODALITY = Modality(
    name="cytometry",
    title="Cytometry",
    package=__name__,
    purpose="Gate flow cytometry samples, and find residual leukaemia in bone marrow.",
    opens="FCS 2.0, 3.0 and 3.1, LMD, and events as CSV",
    patterns="*.fcs *.lmd *.LMD *.csv *.csv.gz",
    recognise=recognise,
    settings=Settings,
    annotations=Annotations,
    commands=_COMMANDS,
    attaches=attaches,
    named_files=_named_files,
    migrations={1: _with_decisions_kept},
)
