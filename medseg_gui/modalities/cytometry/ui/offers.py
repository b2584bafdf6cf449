"""What a newly shown sample is offered: a template, a time gate, its $COMP, gates on other fluorochromes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.modalities.cytometry.gating.compensation import NO_MATRIX, comp_keyword
from medseg_gui.modalities.cytometry.gating.populations import NEEDS_CONFIRMING
from medseg_gui.modalities.cytometry.pipeline import unstable_flow
from medseg_gui.modalities.cytometry.result import Result
from medseg_gui.modalities.cytometry.templates import shelf
from medseg_gui.modalities.cytometry.ui import CytometryHost

_MOST_TEMPLATES = 3
_WORTH_SAYING = 0.01  # Of the events.

Offer = tuple[str, dict[str, dict[str, Any]]]
"""A sentence, and for each button the settings that it changes."""


class Offers:
    def __init__(self, host: CytometryHost) -> None:
        self._host = host
        self._made: set[str] = set()
        self._shown: Result | None = None

    def forget(self) -> None:
        self._made, self._shown = set(), None

    def consider(self, result: Result) -> None:
        """Each is made once for a sample on screen."""
        before, self._shown = self._shown, result
        problems = dict.fromkeys(each.problem for each in result.tree.populations.values())
        if moved := [
            each.replace(f": {NEEDS_CONFIRMING}", ".") for each in problems if NEEDS_CONFIRMING in each
        ]:
            self._make(result, [(" ".join(moved), {"Apply the gates anyway": {"other_fluorochromes": True}})])
        elif not result.frozen and (before is None or before.settings != result.settings):
            self._host.run("Looking for templates", partial(_offers, result), partial(self._make, result))

    def _make(self, result: Result, offers: list[Offer]) -> None:
        is_shown = self._shown is not None and self._shown.tree.sample is result.tree.sample
        if is_shown and (new := next((each for each in offers if each[0] not in self._made), None)):
            self._made.add(new[0])
            actions: dict[str, Callable[[], object]] = {
                title: partial(self._accept, changes) for title, changes in new[1].items()
            }
            self._host.notify(Notice(new[0]), actions)

    def _accept(self, changes: dict[str, Any]) -> None:
        self._host.set_settings(replace(self._host.settings, **changes))


def _offers(result: Result, progress: Progress) -> list[Offer]:
    tree, settings, found = result.tree, result.settings, list[Offer]()
    if tree.panel.compensation.source == NO_MATRIX and comp_keyword(tree.sample):
        found.append(("The file has a $COMP matrix.", {"Apply it": {"comp_keyword": True}}))
    is_ungated = all(gate.is_automatic for gate in tree.gates) and not settings.measures_mrd
    if is_ungated and (paths := shelf.suiting(tree.panel)[:_MOST_TEMPLATES]):
        found.append(
            (
                "This sample has a template's markers.",
                {f"Use {path.stem}": {"template": path} for path in paths},
            )
        )
    if not settings.time_gate and (share := unstable_flow(tree.sample).share) >= _WORTH_SAYING:
        text = f"The flow is unstable for {100 * share:.0f} % of the events, shaded on the plot of time."
        found.append((text, {"Drop them": {"time_gate": True}}))
    return found
