"""A method tried on random splits of a library by patient, on events drawn from the patients left out."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.figure import Axis, Figure, Layer, Line, Points
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Block, Metric, Notice, Report, Summary, Table
from medseg_gui.modalities.cytometry.mrd import manual_comparison, pipeline
from medseg_gui.modalities.cytometry.mrd.library import TARGET, Library, LibrarySample
from medseg_gui.modalities.cytometry.mrd.mixtures import Mixture
from medseg_gui.modalities.cytometry.settings import METHODS, Settings

SPLITS = 11
_TESTED = 16 / 200  # As in the paper.
_EVENTS = 20_000
_TITLES = METHODS | {pipeline.SWAPPED: "Mixtures, 2 and 10 swapped"}


@dataclass(frozen=True)
class Trial:
    method: str
    split: int
    entry: int
    events: int
    true: int
    predicted: int
    f1: float | None


def simulate(
    entry: LibrarySample, channels: tuple[str, ...], events: int, blasts: int | None, seed: int
) -> tuple[Array, Array]:
    """Events from one sample's mixtures, and which are blasts: this many, or with None its own share."""
    random, target = np.random.default_rng(seed), entry.groups.get(TARGET)
    if blasts is None:
        blasts = (
            round(events * target.events / sum(group.events for group in entry.groups.values()))
            if target
            else 0
        )
    others = [group.mixture(channels) for name, group in entry.groups.items() if name != TARGET]
    parts = [target.mixture(channels).draw(blasts, random)] if target else []
    parts += [Mixture.joined(others).draw(events - blasts, random)] if others else []
    order = random.permutation(events)
    return np.concatenate(parts, axis=1)[:, order], order < blasts


def trials(library: Library, settings: Settings, splits: int, progress: Progress) -> list[Trial]:
    """The published mixtures are also tried with their numbers of components swapped."""
    usable = {
        n: entry for n, entry in enumerate(library.entries, 1) if entry.channels >= set(library.channels)
    }
    cases = sorted({entry.case for entry in usable.values()})
    if len(cases) < 3:
        raise UserError("An evaluation needs a library of at least three cases. Add more.")
    methods, found = ["gmm", pipeline.SWAPPED] if settings.method == "gmm" else [settings.method], []
    for split in range(splits):
        order = np.random.default_rng(split).permutation(cases)
        left_out = set(order[: max(1, round(_TESTED * len(cases)))].tolist())
        known = Library(
            [entry for entry in usable.values() if entry.case not in left_out], only=library.channels
        )
        tested = [number for number, entry in usable.items() if entry.case in left_out]
        for number in progress.part(split / splits, (split + 1) / splits).each(
            tested, f"Split {split + 1} of {splits}"
        ):
            events, true = simulate(usable[number], library.channels, _EVENTS, None, seed=number)
            for method in methods:
                quietly = Progress(cancelled=progress.cancelled)
                called = (
                    pipeline.searcher(known, method, quietly)(events, quietly).probabilities
                    > settings.threshold
                )
                f1 = manual_comparison.scores(called, true)[2] if true.any() else None
                found.append(
                    Trial(method, split + 1, number, _EVENTS, int(true.sum()), int(called.sum()), f1)
                )
    return found


def report_on(found: list[Trial], settings: Settings) -> Report:
    methods = {trial.method: [each for each in found if each.method == trial.method] for trial in found}
    scores = {method: _scores(own, settings) for method, own in methods.items()}
    columns = ["Method", "Samples", "MSE", "Variance", "Median F1", "Negatives called positive"]
    overview = Table(
        "Overview", columns, [[_TITLES[method], *own.values()] for method, own in scores.items()], digits=6
    )
    rows = [
        [_TITLES[each.method], each.split, each.entry, each.true, each.predicted, each.f1] for each in found
    ]
    samples = Table(
        "Samples", ["Method", "Split", "No. in library", "True", "Predicted", "F1"], rows, digits=3
    )
    first = scores[settings.method]
    summary = Summary(
        [
            Metric("Median F1", first["median_f1"], digits=3),
            Metric("MSE", first["mse"], digits=6),
            Metric("Samples", first["samples"]),
        ],
        notices=[
            Notice(f"Simulated: {_EVENTS:,} events drawn from the mixtures of each sample that was left out.")
        ],
    )
    blocks: list[Block] = [*(_figure(method, own) for method, own in methods.items()), overview, samples]
    return Report(
        "Evaluation of the library",
        summary,
        blocks,
        {"evaluation": scores},
        tables={"evaluation": samples},
    )


def _scores(own: list[Trial], settings: Settings) -> dict[str, float | int | None]:
    """The error is that of MRD as a fraction of all events, as in the paper's Table 1."""
    squares = np.array([((each.predicted - each.true) / each.events) ** 2 for each in own])
    f1 = [each.f1 for each in own if each.f1 is not None]
    false = [each.predicted >= settings.detection_limit for each in own if not each.true]
    return {
        "samples": len(own),
        "mse": float(squares.mean()),
        "variance": float(squares.var()),
        "median_f1": float(np.median(f1)) if f1 else None,
        "false_positive_rate": float(np.mean(false)) if false else None,
    }


def _figure(method: str, own: list[Trial]) -> Figure:
    true, predicted = np.log10(np.array([(each.true, each.predicted) for each in own]).T + 1)
    ticks = [(float(np.log10(count + 1)), f"{count:,}") for count in (0, 10, 100, 1000, 10_000)]
    x, y = (Axis(f"{name} blasts", "events", (-0.2, 4.9), ticks) for name in ("True", "Predicted"))
    layers: list[Layer] = [
        Line([0, 4.9], [0, 4.9], "muted", dashed=True),
        Points(true, predicted, opacity=0.6),
    ]
    return Figure(_TITLES[method], x, y, layers, columns=2, aspect=0.9)
