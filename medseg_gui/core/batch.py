"""Every source of a study analysed and written out, for the command line and the window alike."""

import hashlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from medseg_gui import __version__
from medseg_gui.core.contract import Analysed, Modality
from medseg_gui.core.errors import explain
from medseg_gui.core.export import PdfWriter, refuse_overwriting, to_json, with_record, write_report
from medseg_gui.core.files import fingerprint, replacing
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Report, ReportOptions, Summary, Table
from medseg_gui.core.settings import files_in
from medseg_gui.core.stages import release
from medseg_gui.core.study import Source, Study

_RECEIPT = ".finished.json"

Value = TypeVar("Value")


@dataclass(frozen=True)
class Outcome:
    """One source's summary and `result.json`, or why it has none."""

    source: Source
    summary: Summary | None = None
    values: Any = None
    error: str = ""
    analysed: Analysed | None = None


@dataclass(frozen=True)
class _Receipt:
    """Left in a finished source's folder, so that an interrupted batch can resume."""

    inputs: str
    files: list[str]
    summary: Summary


@dataclass(frozen=True)
class Batch:
    modality: Modality
    study: Study
    folder: Path | None = None
    pdf: PdfWriter | None = None
    identifiers: bool = False

    def run(self, progress: Progress) -> list[Outcome]:
        """One source is written to the folder itself, several to a folder each beside `summary.csv`."""
        sources = self.study.sources
        if len(sources) == 1:
            return [self._attempt(sources[0], self.folder, progress)]
        names = dict(zip((source.path for source in sources), unique_names(sources), strict=True))
        outcomes = _in_parallel(
            lambda source, part: self._attempt(
                source, self.folder and self.folder / names[source.path], part
            ),
            sources,
            progress,
        )
        if self.folder:
            refuse_overwriting(self.folder / "summary.csv", self._inputs())
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(self.folder / "summary.csv") as temporary:
                summary_table(outcomes).write(temporary)
        return outcomes

    def analyse_all(self, progress: Progress) -> list[Outcome]:
        """Only what `combine` needs: nothing is reported or written."""

        def analyse(source: Source, part: Progress) -> Outcome:
            try:
                with self._analysis(source, part) as (_, result):
                    summary = self.modality.engine.summarise(result)
                    return Outcome(source, summary, analysed=self._condensed(source, result))
            except Exception as error:
                return Outcome(source, error=explain(error))

        return _in_parallel(analyse, self.study.sources, progress)

    def combine(self, outcomes: Sequence[Outcome], progress: Progress) -> Any:
        combine = self.modality.engine.combine
        analysed = [outcome.analysed for outcome in outcomes if outcome.analysed]
        return combine(analysed, self.study.settings, progress) if combine and analysed else None

    def conclude(self, outcomes: Sequence[Outcome], progress: Progress) -> Report | None:
        """Write the report on several sources together, for a modality that has one."""
        report_combined = self.modality.engine.report_combined
        combined = self.combine(outcomes, progress) if report_combined and len(outcomes) > 1 else None
        if report_combined is None or combined is None:
            return None
        label = f"{len(outcomes)} files"
        return self.publish(report_combined(combined, self.options(label)), label, progress)

    def options(self, label: str) -> ReportOptions:
        return ReportOptions(label, self.identifiers, illustrated=self.pdf is not None)

    def publish(self, report: Report, label: str, progress: Progress) -> Report:
        """Record and write a report on the study as a whole."""
        sources = [source for source in self.study.sources if source.path.exists()]
        report = with_record(report, self.modality, sources, self.study.settings, self.options(label))
        if self.folder:
            write_report(report, self.folder, self.pdf, self._inputs(), progress)
        return report

    def export(self, source: Source, data: Any, folder: Path | None, progress: Progress) -> Outcome:
        """Analyse data that is already loaded, and write its report."""
        engine, inputs = self.modality.engine, self.study.inputs(source)
        result = engine.analyse(data, inputs.settings, inputs.annotations, progress.part(0, 0.8))
        options = self.options(source.label)
        report = engine.report(data, result, options)
        report = with_record(report, self.modality, [source], inputs.settings, options)
        if folder:
            write_report(report, folder, self.pdf, self._inputs(), progress.part(0.8, 1))
            if folder != self.folder:
                files = [*report.files, *["report.pdf"] * bool(self.pdf)]
                (folder / _RECEIPT).write_bytes(to_json(_Receipt(self._key(source), files, report.summary)))
        return Outcome(source, report.summary, report.values, analysed=self._condensed(source, result))

    def _attempt(self, source: Source, folder: Path | None, progress: Progress) -> Outcome:
        try:
            if folder and folder != self.folder and (earlier := self._finished(source, folder, progress)):
                return earlier
            with self._loaded(source, progress.part(0, 0.2)) as data:
                return self.export(source, data, folder, progress.part(0.2, 1))
        except Exception as error:
            return Outcome(source, error=explain(error))

    def _finished(self, source: Source, folder: Path, progress: Progress) -> Outcome | None:
        with suppress(OSError, msgspec.MsgspecError):
            receipt = msgspec.json.decode((folder / _RECEIPT).read_bytes(), type=_Receipt)
            if receipt.inputs == self._key(source) and all((folder / f).exists() for f in receipt.files):
                values = msgspec.json.decode((folder / "result.json").read_bytes())
                if not self.modality.engine.combine:
                    return Outcome(source, receipt.summary, values)
                with self._analysis(source, progress) as (_, result):
                    return Outcome(source, receipt.summary, values, analysed=self._condensed(source, result))
        (folder / _RECEIPT).unlink(missing_ok=True)
        return None

    def _key(self, source: Source) -> str:
        inputs = self.study.inputs(source)
        hashes = [fingerprint(source.path, self.modality.companions(source.path))]
        hashes += map(fingerprint, files_in(inputs.settings))
        parts = [__version__, hashes, inputs.settings, inputs.annotations, self.options(source.label)]
        return hashlib.sha256(msgspec.json.encode(parts, enc_hook=str)).hexdigest()

    def _condensed(self, source: Source, result: Any) -> Analysed | None:
        engine = self.modality.engine
        return (
            Analysed(source, self.study.inputs(source), engine.condense(result)) if engine.combine else None
        )

    def _inputs(self) -> set[Path]:
        return {source.path for source in self.study.sources} | self.study.setting_files()

    @contextmanager
    def _loaded(self, source: Source, progress: Progress) -> Iterator[Any]:
        data = self.modality.load(source.path, progress)
        try:
            yield data
        finally:
            release(data)

    @contextmanager
    def _analysis(self, source: Source, progress: Progress) -> Iterator[tuple[Any, Any]]:
        inputs = self.study.inputs(source)
        with self._loaded(source, progress) as data:
            yield data, self.modality.engine.analyse(data, inputs.settings, inputs.annotations, progress)


def unique_names(sources: Sequence[Source]) -> list[str]:
    """A folder name for each source: its file's stem, numbered where stems clash in any letter case."""
    taken: dict[str, str] = {}
    for source in sources:
        stem = name = Source.at(source.path).label
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem}-{number}"
        taken[name.casefold()] = name
    return list(taken.values())


def summary_table(outcomes: Sequence[Outcome]) -> Table:
    cells = [
        {
            f"{metric.label} ({metric.unit})" if metric.unit else metric.label: metric.value
            for metric in ([*outcome.summary.metrics, *outcome.summary.agreement] if outcome.summary else [])
        }
        for outcome in outcomes
    ]
    columns = list(dict.fromkeys(column for row in cells for column in row))
    names = unique_names([outcome.source for outcome in outcomes])
    rows = [
        [name, *(row.get(column) for column in columns), _warnings(outcome), outcome.error]
        for name, outcome, row in zip(names, outcomes, cells, strict=True)
    ]
    return Table("Summary", ["sample", *columns, "warnings", "error"], rows)


def _warnings(outcome: Outcome) -> str:
    notices = outcome.summary.notices if outcome.summary else ()
    return " ".join(notice.text for notice in notices if notice.level != "info")


def _in_parallel(
    work: Callable[[Source, Progress], Value], sources: Sequence[Source], progress: Progress
) -> list[Value]:
    import joblib  # Slow to import, and most runs have one file.

    warnings.filterwarnings("ignore", ".*tasks.*", UserWarning, "joblib")  # It warns of every Cancel.
    silent = replace(progress, on_update=None, on_partial=None, focus=None)
    jobs = (joblib.delayed(work)(source, silent) for source in sources)
    results: list[Value] = []
    for result in joblib.Parallel(n_jobs=-1, backend="threading", return_as="generator")(jobs):
        results.append(result)
        progress.update(len(results) / len(sources), f"{len(results)} of {len(sources)} files")
    return results
