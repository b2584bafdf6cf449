"""Adding samples to a library and pruning it, for the window and the command line alike."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, explain
from medseg_gui.core.files import visible_files
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.labels import stem_of
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Metric, Notice, Report, Summary
from medseg_gui.core.study import Source, Study
from medseg_gui.modalities.cytometry import MODALITY, attaches
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.mrd import evaluation
from medseg_gui.modalities.cytometry.mrd.assessment import Withheld, require_compensation
from medseg_gui.modalities.cytometry.mrd.gated_events import groups_of, manual_gate
from medseg_gui.modalities.cytometry.mrd.library import (
    STORE,
    Library,
    LibrarySample,
    entry_of,
    open_library,
)
from medseg_gui.modalities.cytometry.mrd.units import Matching
from medseg_gui.modalities.cytometry.pipeline import gated, with_case
from medseg_gui.modalities.cytometry.settings import Annotations, Settings

_MIXED = "synthetic and real samples cannot share a library. Choose another."


def entry_for(
    tree: GateTree, blasts: Array, settings: Settings, library: Library, case: str
) -> LibrarySample:
    """Without a case, the file's hash stands for one: a file's name often names the patient."""
    sample, matching = tree.sample, Matching.of(tree.sample, settings.markers)
    if library.entries and library.synthetic != sample.synthetic:
        raise UserError(_MIXED, sample.path)
    if lacking := [marker for marker in library.channels if not matching.channel(marker)]:
        raise UserError(
            f"it lacks {', '.join(lacking)}, which the library needs. Correct the match.", sample.path
        )
    try:
        require_compensation(tree)
    except Withheld as reason:
        raise UserError(f"{reason}. Compensate it first.", sample.path) from reason
    markers = list(dict.fromkeys([*library.channels, *matching.markers()]))
    events = groups_of(tree, blasts, matching, markers)
    digest, case = fingerprint(sample.path), case or settings.case
    if case in (sample.path.name, stem_of(sample.path)):
        case = ""
    return entry_of(case or f"case-{digest[:8]}", "own", markers, events, f"{digest}:{settings.data_set}")


def existing(path: Path) -> Library:
    return open_library(path) if path.exists() else Library()


def add(path: Path, entries: Sequence[LibrarySample], synthetic: bool, progress: Progress) -> Library:
    """A file that is there already is replaced."""
    with STORE.changing(path, progress):
        library, files = existing(path), {entry.sha256 for entry in entries} - {""}
        if library.entries and library.synthetic != synthetic:
            raise UserError(_MIXED, path)
        library = Library(
            [*(each for each in library.entries if each.sha256 not in files), *entries], synthetic
        )
        library.save(path)
    return library


def add_gated(path: Path, study: Study[Settings, Annotations], progress: Progress) -> Report:
    """Add each source by its manual gate. One that fails is named, and the rest are still added."""
    library, problems = existing(path), []
    added: dict[str, LibrarySample] = {}
    if not study.sources:
        raise UserError("Give the files or the folder to add to the library.")
    for source in progress.each(study.sources, "Adding to the library"):
        try:
            tree, settings = _with_manual_gate(study, source, Progress(cancelled=progress.cancelled))
            entry = entry_for(
                tree,
                tree.members(manual_gate(tree, settings)),
                settings,
                library,
                settings.case or source.label,
            )
            added[entry.sha256], library = entry, Library([*library.entries, entry], tree.sample.synthetic)
        except (UserError, OSError) as error:
            problems.append(explain(error))
    if len(problems) == len(study.sources):
        raise UserError(problems[0])
    library = add(path, list(added.values()), library.synthetic, progress)
    return _listing(library, [Metric("Added", len(study.sources) - len(problems))], problems)


def remove(path: Path, unwanted: Sequence[LibrarySample], progress: Progress) -> Library:
    """These very samples, wherever they stand in the list by now."""
    with STORE.changing(path, progress):
        library = open_library(path)
        entries = list(library.entries)
        for entry in unwanted:
            with suppress(ValueError):
                entries.remove(entry)
        pruned = Library(entries, library.synthetic)
        pruned.save(path)
    return pruned


def add_command(values: list[str], study: Study[Settings, Annotations], progress: Progress) -> Report:
    return add_gated(Path(values[0]).resolve(), study, progress)


def list_command(values: list[str], study: Study[Settings, Annotations], progress: Progress) -> Report:
    library = open_library(Path(values[0]).resolve())
    rows = library.table().rows
    return _listing(
        library, [Metric(f"{row[0]}. {row[1]}", f"{row[4]:,} target events of {row[3]:,}") for row in rows]
    )


def remove_command(values: list[str], study: Study[Settings, Annotations], progress: Progress) -> Report:
    path, wanted = Path(values[0]).resolve(), set(values[1:])
    entries = open_library(path).entries
    names = {number: {str(number), each.case} for number, each in enumerate(entries, 1)}
    if not wanted or (wanted := wanted.difference(*names.values())):
        raise UserError(
            f"it has no {', '.join(sorted(wanted)) or 'such sample'}. Give a case or number from its list.",
            path,
        )
    unwanted = [entries[number - 1] for number, own in names.items() if own & set(values[1:])]
    return _listing(remove(path, unwanted, progress), [Metric("Removed", len(unwanted))])


def evaluate_command(values: list[str], study: Study[Settings, Annotations], progress: Progress) -> Report:
    splits = "".join(values[1:2]) or str(evaluation.SPLITS)
    if len(values) > 2 or not (splits.isdecimal() and 1 <= int(splits) <= 100):
        raise UserError("Give --evaluate a library, and optionally from 1 to 100 splits.")
    found = evaluation.trials(open_library(Path(values[0]).resolve()), study.settings, int(splits), progress)
    return evaluation.report_on(found, study.settings)


def _with_manual_gate(
    study: Study[Settings, Annotations], source: Source, progress: Progress
) -> tuple[GateTree, Settings]:
    """Under the gates that were given, or else under the first file beside it that was made for it."""
    inputs, data = study.inputs(source), MODALITY.load(source.path, progress)
    settings = replace(with_case(inputs.settings, source.path), mrd=True)
    settings = replace(settings, gates=settings.sample_gates or settings.gates, sample_gates=None)
    if manual_gate(
        tree := gated(data, settings, inputs.annotations, progress),
        settings if settings.gates else Settings(),
    ):
        return tree, settings
    beside = (
        []
        if settings.gates
        else [
            each for each in visible_files(source.path.parent) if attaches(each) in ("gates", "sample_gates")
        ]
    )
    namesakes = [each for each in beside if each.name.startswith(f"{source.path.stem}.")]
    for gates in [] if settings.gates else [None, *(namesakes or beside)]:
        with suppress(UserError):
            tree = gated(data, replace(settings, gates=gates), inputs.annotations, progress)
            # Gating-ML does not say which sample it was made for.
            meant = tree.imported.matched and (
                tree.imported.vendor != "Gating-ML" or len(namesakes or beside) == 1
            )
            if meant and manual_gate(tree, settings):
                return tree, settings
    name = settings.target or "Blasts"
    raise UserError(
        f'no gate called "{name}" was found for it. Choose its “Gates”, or name the “Manual gate”.',
        source.path,
    )


def _listing(library: Library, metrics: Sequence[Metric], problems: Sequence[str] = ()) -> Report:
    table = library.table()
    notices = [Notice(f"Not added: {problem}", "warning") for problem in problems]
    summary = Summary([Metric("Samples", len(library.entries)), *metrics], notices=notices)
    keys = ("number", "case", "cohort", "events", "target_events", "markers")
    values = {"samples": [dict(zip(keys, row, strict=True)) for row in table.rows]}
    return Report("Library", summary, [table], values, tables={"library": table})
