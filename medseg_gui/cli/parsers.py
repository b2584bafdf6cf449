"""The options of each form of the command."""

import argparse
import glob
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from medseg_gui import __version__
from medseg_gui.core.contract import AnyModality
from medseg_gui.core.files import natural_order
from medseg_gui.core.settings import Setting, settings_of
from medseg_gui.core.typed_numbers import read_typed


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"medseg: {message} (see {self.prog} --help)\n")


def window_parser(tabs: Sequence[str]) -> Parser:
    usage = f"""medseg [FILE…]                            open the window
       medseg TAB INPUT… [--out DIR] [options]   analyse without one; TAB is {", ".join(tabs)}
       medseg TAB --example [--out DIR]
       medseg run WORKSPACE --out DIR            repeat a saved analysis
       medseg models install|list|remove         the pretrained networks"""
    parser = Parser("medseg", usage, epilog="medseg TAB --help lists a tab's options.")
    parser.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="files, folders or a workspace to open"
    )
    parser.add_argument("--version", action="version", version=f"MedSeg {__version__}")
    return parser


def run_parser() -> Parser:
    parser = Parser("medseg run", description="Repeat the analyses in a saved workspace.")
    parser.add_argument("workspace", type=Path, metavar="WORKSPACE")
    _add_output_options(parser)
    return parser


def tab_parser(modality: AnyModality) -> Parser:
    parser = Parser(f"medseg {modality.name}", "%(prog)s INPUT… [--out DIR] [options]", modality.purpose)
    parser.add_argument("inputs", nargs="*", type=Path, metavar="INPUT", help=modality.opens)
    parser.add_argument("--example", action="store_true", help="analyse the synthetic example")
    parser.add_argument("--label", help="the sample's label in the report (default: a code from its content)")
    _add_output_options(parser)
    for command in modality.commands:
        values: dict[str, Any] = {"nargs": command.nargs, "metavar": command.metavar}
        alone = {"action": "store_const", "const": []}
        parser.add_argument(
            command.flag, dest=command.flag, help=command.help, **(values if command.nargs else alone)
        )
    group = parser.add_argument_group("settings")
    for setting in settings_of(modality.settings):
        text = f"{setting.help} (default: {setting.describe(setting.default)})".replace("%", "%%")
        group.add_argument(setting.option, default=argparse.SUPPRESS, help=text, **_option_details(setting))
    return parser


def matching(paths: Sequence[Path]) -> list[Path]:
    """With patterns such as *.fcs expanded, which Windows leaves to each program."""
    found: list[Path] = []
    for path in paths:
        is_pattern = any(mark in str(path) for mark in "*?") and not os.path.lexists(path)
        matches = glob.glob(str(path).replace("[", "[[]")) if is_pattern else []  # noqa: PTH207
        found += [Path(match) for match in sorted(matches, key=natural_order)] or [path]
    return found


def _whole_path(text: str) -> Path:
    """This also drops a space or a dot at its end, where Windows would do so only some of the time."""
    return Path(os.path.abspath(text)).resolve()  # noqa: PTH100


class _Joining(argparse.Action):
    def __call__(
        self, parser: object, given: argparse.Namespace, value: object, option: object = None
    ) -> None:
        earlier = getattr(given, self.dest, None)
        setattr(given, self.dest, f"{earlier};{value}" if earlier else value)


def _option_details(setting: Setting) -> dict[str, Any]:
    if setting.kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if setting.choices:
        return {"choices": list(setting.choices)}
    if setting.kind is Path:
        return {"type": _whole_path, "metavar": "FILE"}
    if setting.kind is str:
        return {"metavar": "TEXT", "action": _Joining if setting.repeats else "store"}
    return {"type": partial(read_typed, setting=setting), "metavar": "N"}


def _add_output_options(parser: Parser) -> None:
    add = parser.add_argument
    add("--out", type=_whole_path, metavar="DIR", help="write result.json and the tab's files here")
    add("--report", action="store_true", help="also write report.pdf")
    add("--json", action="store_true", help="print the result as JSON")
    add(
        "--label-table",
        type=Path,
        metavar="FILE",
        help="take labels from a table with columns file and label",
    )
    add("--file-names", action="store_true", help="label samples by their files' names, and not by codes")
    add(
        "--identifiers",
        action="store_true",
        help="keep names and record numbers found in the file, and its name",
    )
    add("--letterhead", default="", metavar="TEXT", help="the laboratory's name and address, atop report.pdf")
