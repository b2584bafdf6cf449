"""Every source of a study written out: one to the folder itself, several to a folder each with an index."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from medseg_gui import __version__
from medseg_gui.core import export_folder
from medseg_gui.core.contract import Analysed
from medseg_gui.core.errors import explain
from medseg_gui.core.export import writers_of
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.labels import folder_names, without_file_names
from medseg_gui.core.parallel import in_parallel
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Report, Summary, Table
from medseg_gui.core.runner import Runner
from medseg_gui.core.store import path_as_text
from medseg_gui.core.study import Source

INDEX = "summary.csv"


@dataclass(frozen=True)
class Outcome:
    """One source's summary and `result.json`, or why it has none."""

    source: Source
    summary: Summary | None = None
    values: Any = None
    error: str = ""
    """It names the file, so it is for the screen."""
    analysed: Analysed[Any, Any, Any] | None = None


@dataclass(frozen=True)
class BatchResult:
    outcomes: Sequence[Outcome]
    index: Table
    combined: Report | None
    """The report on several sources together, for a modality that has one."""


@dataclass(frozen=True)
class Batch:
    runner: Runner[Any, Any]
    folder: Path | None

    def run(self, progress: Progress) -> BatchResult:
        sources = self.runner.study.sources
        if len(sources) == 1:
            outcomes = [self._attempt(sources[0], self.folder, progress)]
            return BatchResult(outcomes, self._index(outcomes), None)
        if self.folder:
            together = self.runner.options.certain_files if self.runner.modality.engine.combiner else []
            export_folder.check_folder(self.folder, [INDEX, *together], self.runner.input_files)

        def attempt(source: Source, part: Progress) -> Outcome:
            return self._attempt(source, self.folder and self.folder / self.folders[source.path], part)

        outcomes = in_parallel(attempt, sources, self.runner.size, progress)
        result = BatchResult(outcomes, self._index(outcomes), self._combined(outcomes, progress))
        if self.folder:
            self._withdraw_renamed(self.folder, outcomes, progress)
            combined = writers_of(result.combined, self.runner.options.pdf) if result.combined else {}
            writers = {INDEX: result.index.write, **combined}
            export_folder.write_export(self.folder, writers, self.runner.input_files, progress)
        return result

    @cached_property
    def folders(self) -> dict[Path, str]:
        """The user's index: each source's label, or until it has one its file's stem."""
        sources = self.runner.study.sources
        names = folder_names([source.label or self.runner.names[source.path] for source in sources])
        return {source.path: name for source, name in zip(sources, names, strict=True)}

    def failure(self, outcome: Outcome) -> dict[str, str]:
        """What stands for `result.json` where a source has none."""
        error = without_file_names(outcome.error, self.runner.stand_ins([outcome.source]))
        return {"label": self.runner.label(outcome.source), "error": error}

    def _attempt(self, source: Source, folder: Path | None, progress: Progress) -> Outcome:
        runner, is_one_of_many = self.runner, folder != self.folder
        stamps, report = runner.stamps([source]), None
        try:
            run = self._run_key(source) if is_one_of_many else ""
            if folder and run and (earlier := self._finished(source, folder, run, progress)):
                return earlier
            with runner.loaded(source, progress.part(0, 0.2)) as data:
                result = runner.analyse(source, data, progress.part(0.2, 0.85))
                report = runner.report(source, data, result)
                if folder:
                    runner.write(report, folder, stamps, progress.part(0.85, 1), source, run)
                else:
                    runner.refuse_changes(stamps)
                return Outcome(source, report.summary, report.values, "", self._condensed(source, result))
        except Exception as error:
            if folder and report is None:
                with suppress(OSError):
                    self._withdraw_outdated(source, folder, progress)
            return Outcome(source, error=explain(error))

    def _withdraw_outdated(self, source: Source, folder: Path, progress: Progress) -> None:
        """A report must not stand for a file that can no longer be analysed. A mistyped name costs none."""
        earlier = export_folder.manifest_of(folder)
        if folder != self.folder:
            outdated = bool(earlier.run)
        else:
            is_same_file = earlier.place == export_folder.place_of(source.path)
            outdated = is_same_file and earlier.sha256 != self.runner.modality.fingerprint(source.path)
        if outdated:
            export_folder.withdraw_export(folder, progress)

    def _withdraw_renamed(self, root: Path, outcomes: Sequence[Outcome], progress: Progress) -> None:
        """An earlier batch's folders for these same sources, under names that they no longer have."""
        places = {export_folder.place_of(each.source.path) for each in outcomes if not each.error}
        in_use = {name.casefold() for name in self.folders.values()}
        for folder in root.glob("*/"):
            earlier = export_folder.manifest_of(folder)
            if earlier.run and earlier.place in places and folder.name.casefold() not in in_use:
                export_folder.withdraw_export(folder, progress)

    def _finished(self, source: Source, folder: Path, run: str, progress: Progress) -> Outcome | None:
        earlier = export_folder.manifest_of(folder)
        if earlier.run != run or not export_folder.is_whole(folder, earlier):
            return None
        outcome = Outcome(source, earlier.summary, msgspec.json.decode((folder / "result.json").read_bytes()))
        if not self.runner.modality.engine.combiner:
            return outcome
        with self.runner.loaded(source, progress) as data:
            return replace(
                outcome, analysed=self._condensed(source, self.runner.analyse(source, data, progress))
            )

    def _run_key(self, source: Source) -> str:
        runner, inputs = self.runner, self.runner.study.inputs(source)
        if not source.path.exists():
            return ""
        files = [*inputs.settings.files(), *runner.modality.named_files(source.path, inputs.settings)]
        hashes = [runner.modality.fingerprint(source.path)]
        hashes += [fingerprint(file) if file.exists() else "" for file in files]
        options = runner.report_options(runner.label(source)), runner.options.letterhead
        parts = [__version__, hashes, runner.worked_on.get(source.path, hashes[0]), inputs, options]
        parts.append(runner.modality.circumstances())
        return hashlib.sha256(msgspec.json.encode(parts, enc_hook=path_as_text)).hexdigest()

    def _condensed(self, source: Source, result: Any) -> Analysed[Any, Any, Any] | None:
        combiner = self.runner.modality.engine.combiner
        if combiner and len(self.runner.study.sources) > 1:
            return self.runner.condensed(source, result, combiner)
        return None

    def _combined(self, outcomes: Sequence[Outcome], progress: Progress) -> Report | None:
        runner, combiner = self.runner, self.runner.modality.engine.combiner
        analysed = [outcome.analysed for outcome in outcomes if outcome.analysed]
        if not (combiner and analysed):
            return None
        label = f"{len(outcomes)} files"
        whole = combiner.combine(analysed, runner.study.settings, progress)
        return runner.recorded(combiner.report(whole, runner.report_options(label)), label)

    def _index(self, outcomes: Sequence[Outcome]) -> Table:
        cells = [_cells(outcome.summary or Summary(())) for outcome in outcomes]
        columns = list(dict.fromkeys(column for row in cells for column in row))
        rows = [
            [
                self.folders[outcome.source.path],
                self.runner.code(outcome.source),
                *(row.get(column) for column in columns),
                _warnings(outcome.summary or Summary(())),
                self.failure(outcome)["error"] if outcome.source.label else outcome.error,
            ]
            for outcome, row in zip(outcomes, cells, strict=True)
        ]
        return Table("Summary", ["sample", "code", *columns, "warnings", "error"], rows)


def inputs_among(paths: Sequence[Path], output: Path | None) -> list[Path]:
    """Without what an earlier run into `output` wrote, which a folder or a pattern would take in."""
    if output is None or len(paths) == 1:
        return list(paths)
    output = output.resolve()

    def is_output(path: Path) -> bool:
        return (path == output and path.is_dir()) or (
            output in path.parents and export_folder.is_exported(path)
        )

    return [path for path in paths if not is_output(path.resolve())] or list(paths)


def _cells(summary: Summary) -> dict[str, Any]:
    return {
        f"{metric.label} ({metric.unit})" if metric.unit else metric.label: metric.value
        for metric in (*summary.metrics, *summary.agreement)
    }


def _warnings(summary: Summary) -> str:
    return " ".join(notice.text for notice in summary.notices if notice.level != "info")
