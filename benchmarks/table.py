"""The Tables tab: `speed` beside Sweetviz, and `accuracy` on real and generated tables."""

import csv
import json
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks import table_figure4
from benchmarks.harness import DATA, command, duration, window
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.tables.example import synthetic
from medseg_gui.modalities.tables.pipeline import analyse
from medseg_gui.modalities.tables.readers.workbook import load
from medseg_gui.modalities.tables.settings import Annotations, Lasso, Settings
from tests import driving
from tests.modalities.tables import sweep
from tests.modalities.tables.resaving import SAVINGS, cells_of

TABLES = DATA / "tables"
_SWEETVIZ = """
import sys, pandas, sweetviz
report = sweetviz.analyze(pandas.read_csv(sys.argv[1]), pairwise_analysis="on")
report.show_html(sys.argv[2], open_browser=False)
"""


def _table(folder, rows, columns):
    """Six planted pairs among unrelated columns. Above 100,000 rows, it is written in parts of that size."""
    path = folder / f"{rows}x{columns}.csv"
    with path.open("wb") as stream:
        for part in range(max(1, rows // 100_000)):
            random, count = np.random.default_rng(part), min(rows, 100_000)
            table = synthetic.unrelated(random, count, columns - 2 * len(synthetic.PLANTED))
            for name, (relation, _) in synthetic.PLANTED.items():
                table.update(zip((f"{name} x", f"{name} y"), relation(random, count), strict=True))
            content = synthetic.write_table(folder / "part.csv", table).read_bytes()
            stream.write(content.partition(b"\n")[2] if part else content)
    return path


def _drop(opened, path):
    start = time.perf_counter()
    opened.watch()
    driving.drop(opened, path, wait=False)
    driving.wait_until(lambda: opened.tab.analyser.data is not None, 900)
    gallery = opened.tab.workbench.view.findings
    driving.wait_until(lambda: any(card.chart.frame for card in gallery.shown.values()), 900)
    first = time.perf_counter() - start
    driving.wait_until(lambda: not opened.jobs.busy, 900)
    total, pause = time.perf_counter() - start, opened.longest_pause
    return f"first chart {duration(first)}, all {duration(total)}, longest pause {duration(pause)}"


def _cancel(opened, path):
    driving.wait_until(lambda: not opened.statusBar().cancel.isVisible())
    driving.drop(opened, path, wait=False)
    driving.wait_until(opened.statusBar().cancel.isVisible)
    start = time.perf_counter()
    driving.press(opened, "Cancel")
    driving.wait_until(lambda: not opened.jobs.busy)
    return duration(time.perf_counter() - start)


def _questions(opened, name):
    view, host = opened.tab.workbench.view, opened.tab.host
    for page, asked in (
        (view.chart, {"x": "other 1", "y": "other 2", "colour": "other 4"}),
        (view.compare, {"by": "spread by group x"}),
        (view.survival, {"time": "other 2", "event": "spread by group x", "event_value": "B"}),
        (view.roc, {"marker": "linear y", "truth": "spread by group x", "truth_value": "B"}),
        (view.agreement, {"measured": "linear x", "against": "linear y"}),
        (view.findings, {"where": "other 1 > 100"}),
    ):
        view.turn_to(page)
        driving.settle(opened)
        yield (
            f"Asking {', '.join(asked)}, {name}",
            duration(opened.until_shown(partial(host.change_settings, asked))),
        )
        host.change_settings(dict.fromkeys(asked))
        driving.settle(opened)


def speed(folder):
    sizes = ((500, 20), (10_000, 20), (100_000, 20), (1_000_000, 20), (5000, 50), (5000, 500))
    paths = {f"{rows:,} × {columns}": _table(folder, rows, columns) for rows, columns in sizes}
    if TABLES.is_dir():
        paths |= {name: TABLES / "clinical" / name for name in ("bupa_liver.csv", "nhanes_2009_2012.csv")}
    runs = {name: command("table", path, "--out", folder / "out") for name, path in paths.items()}
    for name, run in runs.items():
        yield f"Command, {name}", str(run)
    for what, small, large in (
        ("rows", "100,000 × 20", "1,000,000 × 20"),
        ("columns", "5,000 × 50", "5,000 × 500"),
    ):
        yield f"Ten times the {what}", f"{runs[large].seconds / runs[small].seconds:.1f} times as long"
    reported = command("table", paths["100,000 × 20"], "--out", folder / "out", "--report")
    yield "Command with PDF, 100,000 × 20", str(reported)
    if find_spec("sweetviz"):
        start = time.perf_counter()
        arguments = [sys.executable, "-c", _SWEETVIZ, paths["100,000 × 20"], folder / "peer.html"]
        subprocess.run(arguments, capture_output=True, check=True)
        peer = time.perf_counter() - start
        ratios = (
            f"{peer / runs['100,000 × 20'].seconds:.1f} times ours, {peer / reported.seconds:.1f} with PDF"
        )
        yield "Sweetviz, 100,000 × 20", f"{duration(peer)}: {ratios}"
    with window("table") as opened:
        for name, path in paths.items():
            yield f"Window, {name}", _drop(opened, path)
            if name == "100,000 × 20":
                yield f"Least strength, {name}", opened.time_setting("least_strength", (0.3, 0.5, 0.7, 0.2))
                yield from _questions(opened, name)
                lasso = Lasso(("linear x", "linear y"), (False, False), ((50, 50), (90, 50), (70, 100)))
                annotate = opened.tab.host.annotate
                yield f"Lasso, {name}", duration(opened.until_shown(lambda: annotate("", Annotations(lasso))))  # noqa: B023
            opened.tab.host.close_source(0)
            driving.settle(opened)
        for name in ("1,000,000 × 20", "5,000 × 500"):
            yield f"Cancel, {name}", _cancel(opened, paths[name])


def _result(path, settings=None):
    return analyse(load(path, Progress()), settings or Settings(), Annotations(), Progress())


def _found(folder, table):
    """The findings without a caution."""
    found = _result(synthetic.write_table(folder / "table.csv", table)).findings
    return [finding for finding in found if not finding.association.caution]


def _named(findings):
    return [({column.name for column in finding.columns}, finding.fit.best.name) for finding in findings]


def accuracy(folder):
    yield from _planted(folder)
    yield from _no_relation(folder)
    if TABLES.is_dir():
        yield from _real(folder)
        yield from _sweep(folder)
    yield from table_figure4.likelihoods()


def _planted(folder, seeds=10):
    for name, (relation, models) in synthetic.PLANTED.items():
        hits = Counter()
        for rows, seed in np.ndindex(3, seeds):
            random, count = np.random.default_rng(1000 + seed), (100, 500, 5000)[rows]
            table = synthetic.unrelated(random, count, 10) | dict(
                zip("xy", relation(random, count), strict=True)
            )
            if seed % 2:  # Half of them are sorted by x, as people sort spreadsheets.
                order = np.argsort(table["x"], kind="stable")
                table = {key: values[order] for key, values in table.items()}
            top = _named(_found(folder, table))[:1]
            hits[count] += any(columns == {"x", "y"} and model in models for columns, model in top)
        yield (
            f"Planted {name}: on top, with its chart",
            "; ".join(f"{n:,} rows {k}/{seeds}" for n, k in hits.items()),
        )


def _no_relation(folder, seeds=20):
    def walks(random, rows):
        dates = {"date": np.datetime_as_string(np.datetime64("2020-01-01") + np.arange(rows))}
        return synthetic.random_walks(random, rows, 8) | dates

    def noisy_walks(random, rows):
        table = walks(random, rows)
        for name in list(table)[:-1]:
            table[name] += random.normal(0, 0.3) * np.arange(rows) + random.normal(0, 2, rows)
        return table

    def phases(random, rows):
        return walks(random, rows) | {"phase": np.arange(rows) * 2 // rows}

    def patients(random, rows):
        who = np.sort(random.integers(rows // 8, size=rows))
        return {"patient": who} | {
            c: random.normal(0, 2, rows)[who] + random.normal(size=rows) for c in "abcdefgh"
        }

    for name, make in (
        ("Independent random walks", walks),
        ("The same with a trend and noise", noisy_walks),
        ("The same beside a flag for the second half", phases),
        ("Unrelated measures of repeated patients", patients),
    ):
        counts = {
            rows: sum(
                any(
                    "date" not in names
                    for names, _ in _named(_found(folder, make(np.random.default_rng([rows, seed]), rows)))
                )
                for seed in range(seeds)
            )
            for rows in (50, 200, 600)
        }
        yield (
            f"{name}: tables with an uncautioned pair",
            "; ".join(f"{n:,} rows {k}/{seeds}" for n, k in counts.items()),
        )


def _real(folder, seeds=5):
    expected = json.loads((TABLES / "expected.json").read_bytes())
    sheets = {name: _result(TABLES / name, Settings(charts=1)).sheet for name in expected}
    wrong = [
        n
        for n, s in sheets.items()
        if (s.rows, len(set(s.places))) != (expected[n]["rows"], expected[n]["columns"])
    ]
    yield (
        "Real files in the expected shape",
        f"{len(sheets) - len(wrong)}/{len(sheets)}; not {', '.join(wrong)}",
    )
    clinical = {name: sheet for name, sheet in sheets.items() if name.startswith("clinical")}
    false = Counter()
    for (name, sheet), seed in ((item, seed) for item in clinical.items() for seed in range(seeds)):
        random, rows = np.random.default_rng(seed), sheet.layout.rows
        table = {sheet.layout.names[i]: random.permutation(sheet.grid.column(i, rows)) for i in sheet.places}
        false[name] += bool(_found(folder, table))
    yield "Shuffled clinical tables with a finding", f"{false.total()}/{seeds * len(clinical)}"
    same = []
    for name in ("bupa_liver.csv", "hcv_lab.csv", "heart.csv", "pbc.csv"):
        path = TABLES / "clinical" / name
        original = _named(_result(path).findings)
        same += [
            _named(_result(save(cells_of(path), folder)).findings) == original for save in SAVINGS.values()
        ]
    yield "Re-savings with the same findings", f"{sum(same)}/{len(same)}"
    for method in ("auto", "published"):
        found = _named(
            _result(TABLES / "clinical" / "bupa_liver.csv", replace(Settings(), method=method)).findings
        )
        rank = [columns for columns, _ in found].index({"sgot", "gammagt"})
        yield f"bupa_liver.csv, sgot with gammagt, {method}", f"rank {rank + 1}, {found[rank][1]}"


def _sweep(folder, seeds=3):
    obvious, saved = json.loads((TABLES / "sweep" / "obvious_pairs.json").read_bytes()), folder / "sweep.csv"
    counts = {False: Counter(), True: Counter()}

    def result_for(header, rows):
        with saved.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows([header, *rows])
        return sweep.result_of(saved, charts=200)

    for path in sorted((TABLES / "sweep").glob("*.csv")):
        count, (header, *rows) = counts[sweep.is_held_out(path)], cells_of(path)
        result, random = sweep.result_of(path, charts=200), np.random.default_rng(0)
        found = [names for names, _ in _named(result.findings)]
        count.update(
            tables=1,
            pairs=len(obvious[path.stem]),
            missed=sum({first, second} not in found for first, second, *_ in obvious[path.stem]),
            sentences=len(found),
            wrong=len(sweep.wrong_sentences(result)),
            moved=sweep.told(result_for(header, random.permutation(rows))) != sweep.told(result),
        )
        for _ in range(seeds):
            count["false"] += bool(result_for(header, random.permuted(rows, axis=0)).findings)
    for held_out, count in counts.items():
        half = f"Sweep, {count['tables']} {'held-out' if held_out else 'development'} tables"
        yield f"{half}: obvious pairs missed", f"{count['missed']}/{count['pairs']}"
        yield f"{half}: changed by the order of rows", str(count["moved"])
        yield f"{half}: shuffled, with a finding", f"{count['false']}/{seeds * count['tables']}"
        yield f"{half}: sentences with a wrong number", f"{count['wrong']}/{count['sentences']}"
