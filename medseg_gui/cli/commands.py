"""What each form of the command does."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from medseg_gui.cli import parsers
from medseg_gui.cli.console import Console, interruptible, print_json
from medseg_gui.core import workspace
from medseg_gui.core.batch import Batch, inputs_among
from medseg_gui.core.contract import AnyModality, ExtraCommand
from medseg_gui.core.errors import UserError, explain, readable
from medseg_gui.core.export import ExportOptions
from medseg_gui.core.export_folder import check_folder
from medseg_gui.core.labels import stem_of
from medseg_gui.core.runner import Runner
from medseg_gui.core.settings import settings_of
from medseg_gui.core.study import Source, Study
from medseg_gui.modalities import MODALITIES
from medseg_gui.shell import preflight

_BY_NAME = {modality.name: modality for modality in MODALITIES}


def run(arguments: list[str]) -> int:
    modality = _BY_NAME.get(arguments[0]) if arguments else None
    console = Console(settings_of(modality.settings) if modality else ())
    try:
        if modality:
            return _analyse(modality, arguments[1:], console)
        if arguments[:1] == ["models"]:
            from medseg_gui.cli.models import run_models  # No other command may load the downloader.

            return run_models(arguments[1:])
        return _repeat(arguments[1:], console) if arguments[:1] == ["run"] else _open_window(arguments)
    except Exception as error:
        console.complain(str(error) if isinstance(error, UserError) else explain(error))
        return 1


def _open_window(arguments: list[str]) -> int:
    files = parsers.window_parser(list(_BY_NAME)).parse_args(arguments).files
    preflight.check_window()
    from medseg_gui.shell.app import run

    return run(parsers.matching(files))


def _analyse(modality: AnyModality, arguments: list[str], console: Console) -> int:
    parser = parsers.tab_parser(modality)
    options = parser.parse_intermixed_args(arguments)
    command = next((each for each in modality.commands if getattr(options, each.flag) is not None), None)
    if not (options.inputs or options.example or command):
        parser.error("give an input, or --example")
    names = [each.name for each in settings_of(modality.settings)]
    chosen = {name: getattr(options, name) for name in names if name in options}
    settings = modality.settings(**chosen)
    paths = dict.fromkeys(
        file.resolve() for path in parsers.matching(options.inputs) for file in modality.expand(path)
    )
    sources = [Source.at(path) for path in inputs_among(list(paths), options.out)]
    for example in modality.example_sources() if options.example else ():
        sources.append(
            replace(example, settings={k: v for k, v in example.settings.items() if k not in chosen})
        )
    if options.label is not None:
        if len(sources) > 1 and not command:
            parser.error("--label names one sample, but there are several")
        sources = [replace(source, label=readable(options.label).strip()) for source in sources]
    study = Study(settings, modality.annotations(), _labelled(sources, options.label_table))
    runner = Runner(modality, study, _export_options(parser, options))
    if command:
        return _run_extra(command, runner, options, console)
    return _run_batches([Batch(runner, options.out)], options.json, console)


def _run_extra(
    command: ExtraCommand[Any, Any], runner: Runner[Any, Any], options: Namespace, console: Console
) -> int:
    values = getattr(options, command.flag)
    named = stem_of(Path(values[0])) if values and runner.options.names_files else ""
    label = options.label or named or runner.modality.title
    if options.out:
        check_folder(options.out, runner.options.certain_files, runner.input_files)
    with interruptible() as progress:
        report = command.run(values, runner.study, runner.report_options(label), progress)
        recorded = runner.recorded(report, label)
        if options.out:
            runner.write(recorded, options.out, {}, progress)
    if options.json:
        print_json(recorded.values)
    else:
        console.print_summary(report.title, report.summary)  # Its notices may name the files that failed.
    return 0


def _repeat(arguments: list[str], console: Console) -> int:
    parser = parsers.run_parser()
    options = parser.parse_args(arguments)
    saved, export = workspace.load(options.workspace, MODALITIES), _export_options(parser, options)
    if not saved.studies:
        raise UserError("this workspace has no files in it.", options.workspace)
    every_source = [source for study in saved.studies.values() for source in study.sources]
    labelled = iter(_labelled(every_source, options.label_table))
    batches = []
    for name, study in saved.studies.items():
        for sentence in workspace.changes(saved.hashes, workspace.current_hashes(_BY_NAME[name], study)):
            console.complain(sentence)
        folder = options.out / name if options.out and len(saved.studies) > 1 else options.out
        study = study.only(next(labelled) for _ in study.sources)
        batches.append(Batch(Runner(_BY_NAME[name], study, export, saved.hashes), folder))
    return _run_batches(batches, options.json, console)


def _run_batches(batches: Sequence[Batch], as_json: bool, console: Console) -> int:
    values, errors = [], []
    for batch in batches:
        with interruptible() as progress:
            result = batch.run(progress)
        for outcome in result.outcomes:
            values.append(outcome.values or batch.failure(outcome))
            errors += [outcome.error] if outcome.error else []
            if outcome.summary and not as_json:
                name, label = batch.runner.names[outcome.source.path], outcome.values["label"]
                title = label if outcome.source.label or label == name else f"{name} ({label})"
                console.print_summary(title, outcome.summary)
        if result.combined and not as_json:
            console.print_summary(result.combined.title, result.combined.summary)
    if as_json and (len(values) > 1 or not errors):
        print_json(values if len(values) > 1 else values[0])
    for error in errors:
        console.complain(error)
    return int(bool(errors))


def _labelled(sources: Sequence[Source], table: Path | None) -> tuple[Source, ...]:
    if table is None:
        return tuple(sources)
    from medseg_gui.formats.label_table import labelled  # Loads the readers of spreadsheets.

    return tuple(labelled([source for source in sources if source.path != table.resolve()], table))


def _export_options(parser: parsers.Parser, options: Namespace) -> ExportOptions:
    chosen = ExportOptions(None, options.identifiers, options.file_names, readable(options.letterhead))
    if not options.report:
        return chosen
    if options.out is None:
        parser.error("--report needs --out DIR")
    return replace(chosen, pdf=preflight.offscreen_pdf_writer())
