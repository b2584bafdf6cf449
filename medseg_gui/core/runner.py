"""A study's sources analysed and reported, for the window, the command line and scripts alike."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic

from medseg_gui.core.contract import Analysed, Combiner, Modality, PartT, WholeT
from medseg_gui.core.errors import SourceChanged, explain
from medseg_gui.core.export import ExportOptions, Provenance, with_record, writers_of
from medseg_gui.core.export_folder import Manifest, place_of, write_export
from medseg_gui.core.files import Stamp, stamp
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.labels import code_of, distinct_names
from medseg_gui.core.parallel import in_parallel
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice, Report, ReportOptions
from medseg_gui.core.settings import settings_of
from medseg_gui.core.stages import release
from medseg_gui.core.study import AnnotationsT, SettingsT, Source, Study

Stamps = Mapping[Path, Stamp]
"""Files as they were when a result was worked out from them."""


@dataclass(frozen=True)
class Combined(Generic[WholeT]):
    whole: WholeT | None
    """None if no source could be analysed."""
    errors: Sequence[str]
    """Why each of the others was left out. These name files, so they are for the screen."""
    stamps: Stamps


@dataclass(frozen=True)
class Runner(Generic[SettingsT, AnnotationsT]):
    modality: Modality[SettingsT, AnnotationsT]
    study: Study[SettingsT, AnnotationsT]
    options: ExportOptions = field(default_factory=ExportOptions)
    worked_on: Mapping[Path, str] = field(default_factory=dict)
    """The hashes of files when the work on them was done. A report says so if one differs now."""

    @cached_property
    def names(self) -> dict[Path, str]:
        return distinct_names(source.path for source in self.study.sources)

    @cached_property
    def input_files(self) -> set[Path]:
        sources = self.study.sources
        return self.study.files().union(
            *(self.modality.companions(s.path) for s in sources if s.path.exists())
        )

    def code(self, source: Source) -> str:
        """Empty for a source that cannot be read."""
        with suppress(OSError):
            return code_of(self.modality.fingerprint(source.path))
        return ""

    def label(self, source: Source) -> str:
        if source.label or self.options.names_files:
            return source.label or self.names[source.path]
        return self.code(source) or "Unreadable sample"

    def report_options(self, label: str) -> ReportOptions:
        return ReportOptions(label, self.options.identifiers, illustrated=self.options.pdf is not None)

    def stamps(self, sources: Iterable[Source]) -> dict[Path, Stamp]:
        own = self.study.only(sources)
        found = {path: stamp(path) for path in own.setting_files()}
        return found | {source.path: self.modality.stamp(source.path) for source in own.sources}

    def refuse_changes(self, then: Stamps) -> None:
        for path, known in then.items():
            if known != (self.modality.stamp(path) if path in self.names else stamp(path)):
                raise SourceChanged(path)

    @contextmanager
    def loaded(self, source: Source, progress: Progress) -> Iterator[Any]:
        data = self.modality.load(source.path, progress)
        try:
            yield data
        finally:
            release(data)

    def analyse(self, source: Source, data: Any, progress: Progress) -> Any:
        inputs = self.study.inputs(source)
        return self.modality.engine.analyse(data, inputs.settings, inputs.annotations, progress)

    def report(self, source: Source, data: Any, result: Any) -> Report:
        label = self.label(source)
        report = self.modality.engine.report(data, result, self.report_options(label))
        return self.recorded(report, label, source)

    def recorded(self, report: Report, label: str, source: Source | None = None) -> Report:
        """With its provenance: that of one source, or of the study as a whole."""
        sources = [source] if source else [each for each in self.study.sources if each.path.exists()]
        settings = self.study.inputs(source).settings if source else self.study.settings
        hashes = {each.path: self.modality.fingerprint(each.path) for each in sources}
        used = settings.files() if report.frozen_settings is None else []
        now = hashes | {path: fingerprint(path) for path in used if path in self.worked_on}
        changed = [
            Notice(
                f"{path.name} has changed since the work on it was done. This report is of the file "
                "as it is now: check that drawings and settings still fit it.",
                "warning",
            )
            for path, digest in now.items()
            if self.worked_on.get(path, digest) != digest
        ]
        synthetic = any(each.synthetic for each in sources)
        origin = Provenance(
            self.modality.name,
            label,
            list(hashes.values()),
            settings,
            synthetic,
            changed,
            self.stand_ins(sources),
            self.options.identifiers,
        )
        return replace(with_record(report, origin), letterhead=self.options.letterhead)

    def stand_ins(self, sources: Sequence[Source]) -> dict[Path, str]:
        """What these sources and their setting files are called in whatever travels."""
        found = {source.path: self.label(source) for source in sources}
        for settings in (self.study.settings, *(self.study.inputs(source).settings for source in sources)):
            for each in settings_of(type(settings)):
                if isinstance(path := getattr(settings, each.name), Path):
                    found.setdefault(path, f"The file for {each.quoted}")
        return found

    def write(
        self,
        report: Report,
        folder: Path,
        stamps: Stamps,
        progress: Progress,
        source: Source | None = None,
        run: str = "",
    ) -> None:
        """Unless a file is no longer as `stamps` has it, for its hash would then be another's."""
        manifest = Manifest()
        if source:
            summary = report.summary if run else None
            manifest = Manifest({}, place_of(source.path), report.values["sha256"], run, summary)
        writers = writers_of(report, self.options.pdf)
        write_export(
            folder, writers, self.input_files, progress, manifest, lambda: self.refuse_changes(stamps)
        )

    def condensed(
        self, source: Source, result: Any, combiner: Combiner[SettingsT, AnnotationsT, Any, PartT, Any]
    ) -> Analysed[SettingsT, AnnotationsT, PartT]:
        return Analysed(source, self.label(source), self.study.inputs(source), combiner.condense(result))

    def condense_all(
        self, combiner: Combiner[SettingsT, AnnotationsT, Any, PartT, Any], progress: Progress
    ) -> tuple[list[Analysed[SettingsT, AnnotationsT, PartT]], list[str]]:
        """Every source that can be analysed, and why each of the others cannot."""

        def attempt(source: Source, part: Progress) -> Analysed[SettingsT, AnnotationsT, PartT] | str:
            try:
                with self.loaded(source, part) as data:
                    return self.condensed(source, self.analyse(source, data, part), combiner)
            except Exception as error:
                return explain(error)

        found = in_parallel(attempt, self.study.sources, self.size, progress)
        return [each for each in found if isinstance(each, Analysed)], [
            e for e in found if isinstance(e, str)
        ]

    def combine(
        self, combiner: Combiner[SettingsT, AnnotationsT, Any, Any, WholeT], progress: Progress
    ) -> Combined[WholeT]:
        stamps = self.stamps(self.study.sources)
        analysed, errors = self.condense_all(combiner, progress.part(0, 0.7))
        whole = combiner.combine(analysed, self.study.settings, progress.part(0.7, 1)) if analysed else None
        return Combined(whole, errors, stamps)

    def size(self, source: Source) -> int:
        found = self.modality.stamp(source.path)
        return found[0] if found else 0
