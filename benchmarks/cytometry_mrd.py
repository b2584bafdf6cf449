"""Residual disease, on events drawn from left-out library patients and on three real marrows."""

from collections import Counter
from dataclasses import replace

import numpy as np
from sklearn.mixture import GaussianMixture

from benchmarks.harness import DATA, command, duration, seconds, window
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.example.synthetic import Marrow
from medseg_gui.modalities.cytometry.mrd import blast_search, curation, evaluation, manual_comparison
from medseg_gui.modalities.cytometry.mrd.library import TARGET, Library, open_library
from medseg_gui.modalities.cytometry.pipeline import analyse, gated
from medseg_gui.modalities.cytometry.published import classifiers
from medseg_gui.modalities.cytometry.readers import EventFile, load
from medseg_gui.modalities.cytometry.settings import Annotations, Settings

MARROW = DATA / "cytometry" / "marrow"
LIBRARY = MARROW / "library.json.gz"
EVENTS = 100_000


def assessed(sample, **settings):
    data = EventFile(sample.path, [lambda _: replace(sample)])
    return analyse(data, Settings(**{"library": LIBRARY, **settings}), Annotations(), Progress()).mrd


def speed(folder):
    times = {}
    for events in (300_000, 500_000, 5_000_000):
        sample, _ = Marrow(seed=101, events=events, blasts=events // 1000).generate()
        if not times:
            yield (
                "MRD, 300,000 events, with the library opened",
                duration(seconds(lambda s=sample: assessed(s), 1)),
            )
        times[events] = seconds(lambda s=sample: assessed(s), 1 if events > 10**6 else 3)
    yield "MRD, 300,000, 500,000 and 5 million events", ", ".join(map(duration, times.values()))
    yield "MRD at ten times the size", f"{times[5_000_000] / times[500_000]:.1f} times as long"
    for name, events in (("30,000", 30_000), ("300,000", 300_000)):
        Marrow(seed=101, events=events).write(path := folder / f"marrow-{events}.fcs")
        yield (
            f"Command with the library, {name}",
            command("cytometry", path, "--library", LIBRARY, "--out", folder / "out"),
        )
        with window("cytometry") as shown:
            yield f"Drop with the library, {name}", shown.time_drop(path, LIBRARY)
            yield f"Threshold slider, {name}", shown.time_setting("threshold", (0.3, 0.7, 0.9))
    yield from _against_scikit_learn()


def _against_scikit_learn():
    library = open_library(LIBRARY)
    ours = classifiers.BayesMixtures.trained(library.components(library.channels))
    theirs, mixture = GaussianMixture(len(ours.mixture)), ours.mixture
    theirs.weights_, theirs.means_ = mixture.weights, mixture.means
    theirs.precisions_cholesky_ = np.linalg.inv(np.linalg.cholesky(mixture.covariances)).transpose(0, 2, 1)
    events, _ = evaluation.simulate(library.entries[0], library.channels, 300_000, None, seed=0)
    rows = np.ascontiguousarray(events.T, float)
    differing = (ours(events, Progress()) > 0.5) != (theirs.predict_proba(rows) @ ours.is_blast > 0.5)
    fast, slow = seconds(lambda: ours(events, Progress()), 5), seconds(lambda: theirs.predict_proba(rows))
    text = f"{duration(fast)} against {duration(slow)}: {slow / fast:.1f} times; {differing.sum()} differ"
    yield "Published mixture against predict_proba, 300,000", text


def accuracy(folder):
    yield from _simulated()
    for name in ("a.fcs", "b.lmd", "c.fcs"):
        yield from _real(name)
    yield from _other_targets(folder)
    yield from _splits()


def _splits():
    for method in ("adaptive", "gmm", "svm", "autoencoder"):
        settings = Settings(method=method)
        found = evaluation.trials(open_library(LIBRARY), settings, evaluation.SPLITS, Progress())
        for name, scores in evaluation.report_on(found, settings).values["evaluation"].items():
            yield (
                f"Simulated, 11 splits, {name}",
                ", ".join(f"{key} {value:.3g}" for key, value in scores.items()),
            )


def _simulated():
    """Four folds by patient. The method was settled on the first, so only the other three are reported."""
    library = open_library(LIBRARY)
    cases = sorted({entry.case for entry in library.entries})
    f1, negatives, spiked = [], [], {10: [], 40: [], 100: [], 1000: []}
    reviews = Counter()
    for fold in (1, 2, 3):
        left_out = set(cases[fold::4])
        known = Library([entry for entry in library.entries if entry.case not in left_out])
        for seed, entry in enumerate(library.entries):
            for blasts in (
                ([None, *spiked] if TARGET in entry.groups else [0]) if entry.case in left_out else ()
            ):
                events, true = evaluation.simulate(entry, known.channels, EVENTS, blasts, seed)
                found = blast_search.find(known, "adaptive", events, Progress())
                called = found.probabilities > 0.5
                flagged = any(len(each.events) >= (10 if each.strong else 40) for each in found.suspects)
                reviews[blasts] += flagged and called.sum() < 10
                if blasts is None:
                    f1.append(manual_comparison.scores(called, true)[2] or 0)
                else:
                    (spiked[blasts] if blasts else negatives).append(called.sum())
    yield f"Simulated, median F1 of {len(f1)} left-out samples", f"{np.median(f1):.3f}"
    yield (
        "Simulated, negatives called positive",
        f"{sum(count >= 10 for count in negatives)} of {len(negatives)}",
    )
    yield "Simulated, atypical though not detected: negatives; 40 blasts", f"{reviews[0]}; {reviews[40]}"
    for blasts, counts in spiked.items():
        error, detected = np.median(np.abs(np.array(counts) - blasts)), np.mean(np.array(counts) >= 10)
        yield (
            f"Simulated, {blasts:,} blasts in {EVENTS:,}",
            f"{detected:.1%} detected, median count error {error:g}",
        )


def _real(name):
    sample, labels = (
        load(MARROW / name, Progress()).sample(1, Progress()),
        np.load(MARROW / f"{name[0]}.labels.npz"),
    )
    true = labels["membership"][:, list(labels["gates"]).index("blast")].astype(bool)
    methods = ("adaptive", "gmm", "svm", "autoencoder")
    scores = {
        method: manual_comparison.scores(assessed(sample, method=method).stated.blasts, true)[2]
        for method in methods
    }
    yield f"{name}, F1", ", ".join(f"{method} {score:.3f}" for method, score in scores.items())
    random, others = np.random.default_rng(0), np.flatnonzero(~true)
    for back in (0, 40):
        kept = np.sort(np.r_[others, random.choice(np.flatnonzero(true), back, replace=False)])
        statement = assessed(sample.taking(kept)).stated.statement
        yield f"{name}, {back} of its blasts kept", f"{statement.text} ({statement.count} events)"
    for marker in ("CD19", "CD10"):
        statement = assessed(without(sample, marker, true)).stated.statement
        yield f"{name}, blasts without {marker}", f"{statement.text} ({statement.count} events)"


def without(sample, marker, events):
    """With these events' compensated values for a marker replaced by those of the dimmest small cells."""
    rows, spillover = [sample.rows[name] for name in sample.matrix.detectors], np.array(sample.matrix.rows)
    dyes, values = np.linalg.solve(spillover.T, sample.values[rows]), sample.values.copy()
    dye = dyes[sample.matrix.dyes.index(sample.measuring(marker).name)]
    side = sample.values[sample.rows[sample.measuring("SSC-A").name]]
    small = dye[~events & (side < np.median(side[~events]))]
    dye[events] = np.random.default_rng(0).choice(small[small < np.percentile(small, 50)], events.sum())
    values[rows] = spillover.T @ dyes
    return replace(sample, values=values)


def _other_targets(folder):
    """Each labelled GvHD population in turn as the target, and each sample left out in turn."""
    paths, settings = sorted((DATA / "cytometry" / "gvhd").glob("sample*")), Settings(mrd=True)
    trees = [gated(load(path, Progress()), settings, Annotations(), Progress()) for path in paths]
    labels = [np.loadtxt(path.with_name(path.name.replace("sample", "labels"))) for path in paths]
    for target in (1, 2, 3, 4):
        entries = [
            curation.entry_for(t, own == target, settings, Library(), "")
            for t, own in zip(trees, labels, strict=True)
        ]
        f1 = []
        for index, (tree, own) in enumerate(zip(trees, labels, strict=True)):
            Library(entries[:index] + entries[index + 1 :]).save(
                path := folder / f"gvhd-{target}-{index}.json.gz"
            )
            if (own == target).any():
                f1.append(
                    manual_comparison.scores(
                        assessed(tree.sample, library=path).stated.blasts, own == target
                    )[2]
                )
        yield f"GvHD population {target}, median F1 of {len(f1)}", f"{np.median(f1):.2f}"
