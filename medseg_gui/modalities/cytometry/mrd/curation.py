"""Adding samples to a library and pruning it, for the window and the command line alike."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, explain
from medseg_gui.core.files import visible_files
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Metric, Notice, Report, Summary
from medseg_gui.core.study import Source, Study
from medseg_gui.modalities.cytometry import MODALITY, attaches
from medseg_gui.modalities.cytometry.automatic import cleanup
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.mrd import evaluation
from medseg_gui.modalities.cytometry.mrd.assessment import Withheld, manual_gate, require_compensation
from medseg_gui.modalities.cytometry.mrd.library import (
    NORMAL_B,
    OTHER,
    TARGET,
    Library,
    LibrarySample,
    entry_of,
    open_library,
)
from medseg_gui.modalities.cytometry.mrd.units import Matching, in_units
from medseg_gui.modalities.cytometry.pipeline import gated
from medseg_gui.modalities.cytometry.settings import Annotations, Settings


def entry_for(
    tree: GateTree, blasts: Array, settings: Settings, library: Library, case: str
) -> LibrarySample:
    """Without a case, the file's hash stands for one: a file's name often names the patient."""
    sample, matching = tree.sample, Matching.of(tree.sample, settings.markers)
    if library.entries and library.synthetic != sample.synthetic:
        raise UserError("synthetic and real samples cannot share a library. Choose another.", sample.path)
    if lacking := [marker for marker in library.channels if not matching.channel(marker)]:
        raise UserError(
            f"it lacks {', '.join(lacking)}, which the library needs. Correct the match.", sample.path
        )
    try:
        require_compensation(tree)
    except Withheld as reason:
        raise UserError(f"{reason}. Compensate it first.", sample.path) from reason
    markers = list(dict.fromkeys([*library.channels, *matching.markers()]))
    channels = [channel for marker in markers if (channel := matching.channel(marker))]
    others = tree.members(cleanup.innermost(tree, cleanup.INTACT)) & ~blasts
    normal = others & (tree.members(cleanup.B_CELLS) if cleanup.B_CELLS in tree.counts else False)
    groups = {OTHER: others & ~normal, NORMAL_B: normal, TARGET: blasts}
    events = {name: in_units(tree.panel, channels, np.flatnonzero(inside)) for name, inside in groups.items()}
    digest = fingerprint(sample.path)
    return entry_of(case or f"case-{digest[:8]}", "own", markers, events, f"{digest}:{settings.data_set}")


def existing(path: Path) -> Library:
    return open_library(path) if path.exists() else Library()


def with_entry(library: Library, entry: LibrarySample, synthetic: bool) -> Library:
    """A file that is there already is replaced."""
    return Library([*(each for each in library.entries if each.sha256 != entry.sha256), entry], synthetic)


def add_gated(path: Path, study: Study[Settings, Annotations], progress: Progress) -> Report:
    """Add each source by its manual gate. One that fails is named, and the rest are still added."""
    library, problems = existing(path), []
    if not study.sources:
        raise UserError("Give the files or the folder to add to the library.")
    for source in progress.each(study.sources, "Adding to the library"):
        try:
            tree, settings = _with_manual_gate(study, source, Progress(cancelled=progress.cancelled))
            entry = entry_for(
                tree, tree.members(manual_gate(tree, settings)), settings, library, source.label
            )
            library = with_entry(library, entry, tree.sample.synthetic)
        except (UserError, OSError) as error:
            problems.append(explain(error))
    if len(problems) == len(study.sources):
        raise UserError(problems[0])
    library.save(path)
    return _listing(library, [Metric("Added", len(study.sources) - len(problems))], problems)


def remove(path: Path, numbers: Collection[int]) -> Library:
    """By their numbers in the list."""
    library = open_library(path)
    pruned = replace(library, entries=[each for n, each in enumerate(library.entries, 1) if n not in numbers])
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
    names = {number: {str(number), each.case} for number, each in enumerate(open_library(path).entries, 1)}
    if not wanted or (wanted := wanted.difference(*names.values())):
        raise UserError(
            f"it has no {', '.join(sorted(wanted)) or 'such sample'}. Give a case or number from its list.",
            path,
        )
    numbers = [number for number, own in names.items() if own & set(values[1:])]
    return _listing(remove(path, numbers), [Metric("Removed", len(numbers))])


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
    settings = replace(inputs.settings, mrd=True)
    if manual_gate(
        tree := gated(data, settings, inputs.annotations, progress),
        settings if settings.gates else Settings(),
    ):
        return tree, settings
    beside = (
        []
        if settings.gates
        else [each for each in visible_files(source.path.parent) if attaches(each) == "gates"]
    )
    namesakes = [each for each in beside if each.name.startswith(f"{source.path.stem}.")]
    for gates in [None] * (not settings.gates) + (namesakes or beside):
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
        f'no gate called "{name}" was found for it. Give --gates, or name the gate with --target.',
        source.path,
    )


def _listing(library: Library, metrics: Sequence[Metric], problems: Sequence[str] = ()) -> Report:
    table = library.table()
    notices = [Notice(f"Not added: {problem}", "warning") for problem in problems]
    summary = Summary([Metric("Samples", len(library.entries)), *metrics], notices=notices)
    keys = ("number", "case", "cohort", "events", "target_events", "markers")
    values = {"samples": [dict(zip(keys, row, strict=True)) for row in table.rows]}
    return Report("Library", summary, [table], values, {"library.csv": table.write})
