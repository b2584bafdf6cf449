"""The `medseg` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from medseg_gui import __version__
from medseg_gui.core import workspace
from medseg_gui.core.batch import Batch, Outcome
from medseg_gui.core.contract import Modality
from medseg_gui.core.errors import UserError, explain
from medseg_gui.core.export import PdfWriter, to_json
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Summary
from medseg_gui.core.settings import Setting, check_settings, settings_of
from medseg_gui.core.study import Source, Study
from medseg_gui.modalities import MODALITIES
from medseg_gui.shell import preflight

_BY_NAME = {modality.name: modality for modality in MODALITIES}
_USAGE = f"""medseg [FILE…]                            open the window
       medseg TAB INPUT… [--out DIR] [options]   analyse without one; TAB is {", ".join(_BY_NAME)}
       medseg TAB --example [--out DIR]
       medseg run WORKSPACE --out DIR            repeat a saved analysis"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"medseg: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A console may lack the letters of a file's name.
    try:
        if arguments and arguments[0] in _BY_NAME:
            return _analyse(_BY_NAME[arguments[0]], arguments[1:])
        return _repeat(arguments[1:]) if arguments[:1] == ["run"] else _open_window(arguments)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        _complain(str(error) if isinstance(error, UserError) else explain(error))
        return 1


def _open_window(arguments: list[str]) -> int:
    parser = _Parser("medseg", _USAGE, epilog="medseg TAB --help lists a tab's options.")
    parser.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="files, folders or a workspace to open"
    )
    parser.add_argument("--version", action="version", version=f"MedSeg {__version__}")
    files = parser.parse_args(arguments).files
    preflight.check_window()
    from medseg_gui.shell.app import run

    return run(files)


def _analyse(modality: Modality, arguments: list[str]) -> int:
    parser = _tab_parser(modality)
    options = parser.parse_intermixed_args(arguments)
    command = next((command for command in modality.commands if getattr(options, command.flag)), None)
    if not (options.inputs or options.example or command):
        parser.error("give an input, or --example")
    chosen = {
        each.name: getattr(options, each.name)
        for each in settings_of(modality.settings)
        if each.name in options
    }
    settings = modality.settings(**chosen)
    check_settings(settings)
    sources = [Source.at(file) for path in options.inputs for file in modality.expand(path)]
    for example in modality.example_sources() if options.example else ():
        sources.append(
            replace(example, settings={k: v for k, v in example.settings.items() if k not in chosen})
        )
    if options.label is not None:
        if len(sources) > 1 and not command:
            parser.error("--label names one sample, but there are several")
        sources = [replace(source, label=options.label) for source in sources]
    study = Study(settings, modality.annotations(), tuple(sources))
    batch = Batch(modality, study, options.out, _pdf_writer(parser, options), options.identifiers)
    if command is None:
        return _run([batch], options.json)
    values = getattr(options, command.flag)
    label = options.label or Path(values[0]).stem
    report = batch.publish(command.run(values, study, batch.options(label), _progress()), label, _progress())
    _print([(report.title, report.summary)], report.values, options.json)
    return 0


def _repeat(arguments: list[str]) -> int:
    parser = _Parser("medseg run", description="Repeat the analyses in a saved workspace.")
    parser.add_argument("workspace", type=Path, metavar="WORKSPACE")
    _add_output_options(parser)
    options = parser.parse_args(arguments)
    saved, pdf = workspace.load(options.workspace, MODALITIES), _pdf_writer(parser, options)
    if not saved.studies:
        raise UserError("this workspace has no files in it.", options.workspace)
    batches = []
    for name, study in saved.studies.items():
        for sentence in workspace.changes(saved.hashes, workspace.current_hashes(_BY_NAME[name], study)):
            _complain(sentence)
        folder = options.out / name if options.out and len(saved.studies) > 1 else options.out
        batches.append(Batch(_BY_NAME[name], study, folder, pdf, options.identifiers))
    return _run(batches, options.json)


def _run(batches: Sequence[Batch], as_json: bool) -> int:
    outcomes: list[Outcome] = []
    combined = []
    for batch in batches:
        own = batch.run(_progress())
        outcomes += own
        if report := batch.conclude(own, _progress()):
            combined.append((report.title, report.summary))
    summaries = [(outcome.source.label, outcome.summary) for outcome in outcomes if outcome.summary]
    values = [
        outcome.values or {"label": outcome.source.label, "error": outcome.error} for outcome in outcomes
    ]
    if summaries or len(outcomes) > 1:
        _print(summaries + combined, values if len(values) > 1 else values[0], as_json)
    for outcome in outcomes:
        if outcome.error:
            _complain(outcome.error)
    return int(any(outcome.error for outcome in outcomes))


def _tab_parser(modality: Modality) -> _Parser:
    parser = _Parser(f"medseg {modality.name}", "%(prog)s INPUT… [--out DIR] [options]", modality.purpose)
    parser.add_argument("inputs", nargs="*", type=Path, metavar="INPUT", help=modality.opens)
    parser.add_argument("--example", action="store_true", help="analyse the synthetic example")
    parser.add_argument("--label", help="the sample's label in the report (default: the file's stem)")
    _add_output_options(parser)
    for command in modality.commands:
        parser.add_argument(
            command.flag, dest=command.flag, nargs=command.nargs, metavar=command.metavar, help=command.help
        )
    group = parser.add_argument_group("settings")
    for setting in settings_of(modality.settings):
        text = f"{setting.help} (default: {setting.describe(setting.default)})".replace("%", "%%")
        group.add_argument(setting.option, default=argparse.SUPPRESS, help=text, **_option_details(setting))
    return parser


def _option_details(setting: Setting) -> dict[str, Any]:
    if setting.kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if setting.choices:
        return {"choices": list(setting.choices)}
    if setting.kind is Path:
        return {"type": lambda text: Path(text).resolve(), "metavar": "FILE"}
    return {"type": setting.kind, "metavar": "TEXT" if setting.kind is str else "N"}


def _add_output_options(parser: _Parser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="write result.json and the tab's files here")
    parser.add_argument("--report", action="store_true", help="also write report.pdf")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "--identifiers", action="store_true", help="keep names and record numbers found in the file"
    )


def _pdf_writer(parser: _Parser, options: argparse.Namespace) -> PdfWriter | None:
    if not options.report:
        return None
    if options.out is None:
        parser.error("--report needs --out DIR")
    preflight.check_drawing()
    from medseg_gui.widgets import pdf

    pdf.start_offscreen()
    return pdf.write_pdf


def _progress() -> Progress:
    """On a terminal only: in a log or a pipe it would bury the one line that reports an error."""

    def show(fraction: float, message: str) -> None:
        print(f"{fraction:4.0%} {message}"[:60].ljust(60), end="\r", file=sys.stderr)

    return Progress(show if _on_terminal() else None)


def _print(summaries: Sequence[tuple[str, Summary]], values: Any, as_json: bool) -> None:
    _erase_progress()
    if as_json:
        print(to_json(values).decode(), end="")
        return
    for title, summary in summaries:
        print(title)
        for metric in (*summary.metrics, *summary.agreement):
            print(f"  {metric.label}: {metric.text}")
        for notice in summary.notices:
            print(f"  {notice.text}")


def _complain(message: str) -> None:
    _erase_progress()
    print(f"medseg: {message}", file=sys.stderr)


def _erase_progress() -> None:
    if _on_terminal():
        print(" " * 60, end="\r", file=sys.stderr)


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()  # A desktop build has no standard error.
