"""The Cytometry tab: gating on generated marrow and on the compliance and vendor files."""

import shutil
import statistics
import threading
import time
import warnings

import numpy as np
import psutil
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest

from benchmarks import cytometry_mrd
from benchmarks.harness import DATA, command, duration, seconds, window
from medseg_gui.core.progress import Progress
from medseg_gui.core.runner import Runner
from medseg_gui.core.study import Source, Study
from medseg_gui.modalities.cytometry import MODALITY
from medseg_gui.modalities.cytometry.example.synthetic import TOP, Marrow
from medseg_gui.modalities.cytometry.exchange.gatingml_writer import write_gatingml
from medseg_gui.modalities.cytometry.gating.gates import Dimension, Gate, Polygon, Scale
from medseg_gui.modalities.cytometry.pipeline import gated
from medseg_gui.modalities.cytometry.plots import outlines
from medseg_gui.modalities.cytometry.readers import load
from medseg_gui.modalities.cytometry.settings import Annotations, Settings
from medseg_gui.modalities.cytometry.templates import lymphocytes
from medseg_gui.modalities.cytometry.worklist import COMBINER
from tests import driving
from tests.modalities.cytometry import blood, files

REAL = DATA / "cytometry"
LOGICLE = Scale("logicle", TOP, 0.5)


def five_gates():
    """A chain of polygons over all seven compensated stains."""
    steps = {
        ("Pacific Blue-A", "PerCP-A"): [(0.55, 0.05), (0.55, 0.9), (0.7, 0.95), (0.85, 0.9), (0.85, 0.05)],
        ("PerCP-A", "Alexa 700-A"): [(0.35, 0.05), (0.35, 0.7), (0.6, 0.8), (0.92, 0.7), (0.92, 0.05)],
        ("APC-A", "PerCP-A"): [(0.5, 0.3), (0.48, 0.7), (0.55, 0.95), (0.9, 0.95), (0.9, 0.3)],
        ("PE-A", "FITC-A"): [(0.55, 0.05), (0.55, 0.6), (0.7, 0.7), (0.95, 0.6), (0.95, 0.05)],
        ("PE-Cy7-A", "Alexa 700-A"): [(0.3, 0.2), (0.3, 0.7), (0.6, 0.8), (0.85, 0.7), (0.85, 0.2)],
    }
    names = ["", *(f"drawn:{number}" for number in range(1, 6))]
    return tuple(
        Gate(
            name,
            f"G{name[-1]}",
            parent,
            Polygon(tuple(points)),
            tuple(Dimension(axis, LOGICLE) for axis in axes),
        )
        for parent, name, (axes, points) in zip(names, names[1:], steps.items(), strict=False)
    )


def tree_of(path, gates=None, drawn=()):
    return gated(load(path, Progress()), Settings(gates=gates), Annotations(gates=drawn), Progress())


def write_marrow(path, events, channels):
    """Repeats of half a million generated events, without the clock, and with copies of FSC-A to fill up."""
    sample, _ = Marrow(seed=100, events=min(events, 500_000), blasts=min(events, 500_000) // 200).generate()
    rows = [*range(10), *[0] * (channels - 10)]
    names = [channel.name for channel in sample.channels[:10]] + [f"Spare {n}" for n in range(channels - 10)]
    spillover = ",".join(map(str, [7, *sample.matrix.detectors, *np.ravel(sample.matrix.rows)]))
    block = sample.values[rows].T.astype("<f4").tobytes()
    with path.open("wb") as stream:
        stream.write(files.fcs_head(names, events, events * channels * 4, {"$SPILLOVER": spillover}))
        for _ in range(events // len(sample)):
            stream.write(block)


def speed(folder):
    small, large, huge, gates = (folder / name for name in ("small.fcs", "large.fcs", "huge.fcs", "five.xml"))
    write_marrow(small, 200_000, 10)
    write_marrow(large, 2_000_000, 10)
    write_gatingml(tree_of(small, drawn=five_gates()), gates)
    ours = {path: seconds(lambda path=path: tree_of(path, gates)) for path in (small, large)}
    growth = f"{ours[large] / ours[small]:.1f} times as long"
    yield (
        "File to five counts, 200,000 and 2 million × 10",
        f"{duration(ours[small])}, {duration(ours[large])}: {growth}",
    )
    yield from _against_flowkit(large, gates, ours[large])
    for name, path in (("200,000", small), ("2 million", large)):
        yield f"Command, {name} × 10", command("cytometry", path, "--gates", gates, "--out", folder / "out")
        with window("cytometry") as shown:
            yield f"Drop, {name} × 10", shown.time_drop(path, gates)
            yield f"Drag of the top gate, {name} × 10", _drag(shown)
    write_marrow(huge, 10_000_000, 30)
    run = command("cytometry", huge, "--gates", gates, "--out", folder / "out")
    yield "Command, 10 million × 30", f"{run}: {run.peak_bytes / huge.stat().st_size:.2f} times the file"
    with window("cytometry") as shown, PeakMemory() as peak:
        yield "Drop, 10 million × 30", shown.time_drop(huge, gates)
        yield "Drag of the top gate, 10 million × 30", _drag(shown)
        shown.tab.workbench.view.sheet.enlarge(True)
        yield "The same in an enlarged plot", _drag(shown)
        yield "Zoom of the enlarged plot, 10 million × 30", _zoom(shown)
    yield "Window's memory, 10 million × 30", f"{peak.bytes / huge.stat().st_size:.2f} times the file"
    huge.unlink()
    yield from _plate(folder)
    yield from cytometry_mrd.speed(folder)


class PeakMemory:
    """This process's resident memory, watched from a thread."""

    def __enter__(self):
        self.bytes, self._done = 0, threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._done.set()

    def _watch(self):
        while not self._done.wait(0.05):
            self.bytes = max(self.bytes, psutil.Process().memory_info().rss)


def _against_flowkit(path, gates, ours):
    import flowkit

    def theirs():
        with warnings.catch_warnings(action="ignore"):
            results = flowkit.parse_gating_xml(str(gates)).gate_sample(flowkit.Sample(path))
        counts[:] = [results.get_gate_count(f"G{number}") for number in range(1, 6)]

    counts = []
    taken = seconds(theirs)
    apart = max(
        abs(a - b) for a, b in zip(counts, list(tree_of(path, gates).counts.values())[1:], strict=True)
    )
    yield (
        "FlowKit, the same 2 million",
        f"{duration(taken)}: {taken / ours:.1f} times ours; counts within {apart}",
    )


def _drag(shown):
    """From each mouse move to the end of the repaint, then from the release to exact counts."""
    view = shown.tab.workbench.view
    view.editor.select("G1")
    driving.settle(shown)
    plot, times = view.sheet.views[0], []
    plot.repaint()
    start = plot.frame.place(*outlines.handles(plot.gates["G1"], plot.placed.scales)[1]).toPoint()
    QTest.mousePress(plot, driving.LEFT, driving.PLAIN, start)
    for step in range(3, 43):
        began = time.perf_counter()
        QTest.mouseMove(plot, start + QPoint(step, step // 2))
        driving.QApplication.processEvents()
        times.append(time.perf_counter() - began)
    shown.watch()
    exact = shown.until_shown(lambda: QTest.mouseRelease(plot, driving.LEFT, driving.PLAIN, start))
    return (
        f"median {duration(statistics.median(times))}, worst {duration(max(times))}; "
        f"exact {duration(exact)} after release, longest pause {duration(shown.longest_pause)}"
    )


def _zoom(shown):
    """From each notch of the wheel to the end of the repaint."""
    plot, times = shown.tab.workbench.view.sheet.views[0], []
    place, plain = (
        plot.frame.box.center(),
        (Qt.MouseButton.NoButton, driving.PLAIN, Qt.ScrollPhase.NoScrollPhase, False),
    )
    for notch in [120] * 15 + [-120] * 10:
        began = time.perf_counter()
        driving.QApplication.sendEvent(plot, QWheelEvent(place, place, QPoint(), QPoint(0, notch), *plain))
        driving.QApplication.processEvents()
        times.append(time.perf_counter() - began)
    began, before = time.perf_counter(), plot.events
    driving.wait_until(lambda: plot.events is not before)
    sharp = duration(time.perf_counter() - began)
    return f"median {duration(statistics.median(times))}, worst {duration(max(times))}; sharp {sharp} later"


def _plate(folder):
    """The shipped template, whose gates follow. FlowKit has the same gates, fixed."""
    import flowkit

    tubes = [blood.write_blood(folder / f"tube{n}.fcs", 100_000, n, 0.7 + n / 20)[0] for n in range(12)]
    tubes += [shutil.copy(tubes[n % 12], folder / f"tube{n}.fcs") for n in range(12, 96)]
    lymphocytes.template().write(template := folder / "template.json")
    settings = Settings(template=template)
    write_gatingml(
        gated(load(tubes[6], Progress()), settings, Annotations(), Progress()), gates := folder / "six.xml"
    )
    runner = Runner(MODALITY, Study(settings, Annotations(), tuple(map(Source.at, tubes))))
    ours = seconds(lambda: runner.combine(COMBINER, Progress()), repeats=2)

    def theirs():
        with warnings.catch_warnings(action="ignore"):
            session = flowkit.Session(str(gates), [str(tube) for tube in tubes[:12]])
            session.analyze_samples(use_mp=False)
            return session.get_analysis_report()

    taken = 8 * seconds(theirs, repeats=2)
    yield "Template over 96 tubes of 100,000 events, to one table", duration(ours)
    yield "FlowKit, as 8 times 12 of them", f"{duration(taken)}: {taken / ours:.1f} times ours"
    yield (
        "Command, the 96 tubes",
        command("cytometry", *tubes, "--template", template, "--out", folder / "plate"),
    )


def accuracy(folder):
    opened = [path for path in (REAL / "instruments").iterdir() if path.suffix.lower() in (".fcs", ".lmd")]
    yield "Instrument files read", f"{sum(len(tree_of(path).sample) > 0 for path in opened)} of {len(opened)}"
    matched, read_back = {}, {}
    for gates in sorted((REAL / "gatingml" / "gml").iterdir()):
        tree = tree_of(REAL / "gatingml" / "data1.fcs", gates)
        write_gatingml(tree, folder / "again.xml")
        again = tree_of(tree.sample.path, folder / "again.xml")
        for identity, other in zip(tree.populations, again.populations, strict=True):
            truth = (
                REAL
                / "gatingml"
                / "truth"
                / f"Results_{identity.replace('ParRectangle1', 'ParQuadRect')}.txt"
            )
            if truth.exists():
                events = np.loadtxt(truth).astype(bool)
                matched[truth] = matched.get(truth, True) and (tree.members(identity) == events).all()
                read_back[truth] = read_back.get(truth, True) and (again.members(other) == events).all()
    yield "Gating-ML truth files matched event for event", f"{sum(matched.values())} of {len(matched)}"
    yield "The same after export and import", f"{sum(read_back.values())} of {len(read_back)}"
    flowjo = [(next(path.parent.glob("*.fcs")), path) for path in sorted(REAL.glob("flowjo/*/*.wsp"))]
    diva = [(REAL / "marrow" / f"{name}.fcs", REAL / "marrow" / f"{name}.diva.xml") for name in "ac"]
    for vendor, pairs in (("FlowJo", flowjo), ("Diva", diva)):
        trees = [tree_of(*pair) for pair in pairs]
        counts = [(t.name(key), t.counts[key], n) for t in trees for key, n in t.imported.counts.items()]
        missed = [
            f"{name} {ours} against {n}" for name, ours, n in counts if abs(ours - n) > max(5, 0.02 * n)
        ]
        text = f"{len(counts) - len(missed)} of {len(counts)}"
        text += f"; not {', '.join(missed)}" if missed else ""
        yield f"{vendor}'s stored counts met within 2 % or 5 events", text
    yield from cytometry_mrd.accuracy(folder)
