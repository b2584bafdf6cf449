"""Residual disease, on three real marrows and on events drawn from left-out library patients."""

from collections import Counter

import numpy as np
from sklearn.mixture import GaussianMixture

from benchmarks.harness import DATA, command, duration, seconds, window
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.automatic.event_network import EventNetwork
from medseg_gui.modalities.cytometry.automatic.simulated_samples import amplified
from medseg_gui.modalities.cytometry.example.synthetic import Marrow
from medseg_gui.modalities.cytometry.mrd import curation, evaluation, pipeline
from medseg_gui.modalities.cytometry.mrd.gated_events import diagnosis_of
from medseg_gui.modalities.cytometry.mrd.library import GROUPS, TARGET, Library, open_library
from medseg_gui.modalities.cytometry.mrd.manual_comparison import scores
from medseg_gui.modalities.cytometry.mrd.stored import Diagnosis
from medseg_gui.modalities.cytometry.pipeline import gated
from medseg_gui.modalities.cytometry.published.gmm import BayesMixtures
from medseg_gui.modalities.cytometry.readers import load
from medseg_gui.modalities.cytometry.settings import Annotations, Settings
from tests.modalities.cytometry import marrows

MARROW = DATA / "cytometry" / "marrow"
LIBRARY = MARROW / "library.json.gz"
EVENTS = 100_000
NAMES = ("a.fcs", "b.lmd", "c.fcs")


def assessed(sample, diagnoses=(), library=LIBRARY, **settings):
    return marrows.assessed(sample, library, diagnoses, **settings)


def speed(folder):
    library, times = open_library(LIBRARY), {}
    yield (
        "Training on 448 marrows, once",
        duration(seconds(lambda: EventNetwork.of_library(library, Progress()), 1)),
    )
    assessed(Marrow(events=5000).generate()[0])
    for events in (300_000, 500_000, 5_000_000):
        sample, _ = Marrow(seed=101, events=events, blasts=events // 1000).generate()
        times[events] = seconds(lambda s=sample: assessed(s), 1 if events > 10**6 else 3)
    yield "MRD, 300,000, 500,000 and 5 million events", ", ".join(map(duration, times.values()))
    sample, _ = Marrow(seed=101, events=300_000, blasts=200_000).generate()
    yield "MRD, 300,000 events, two thirds of them blasts", duration(seconds(lambda: assessed(sample), 3))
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
    ours = BayesMixtures.trained(library)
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
    for name in NAMES:
        yield from _real(name)
        yield from _real_follow_ups(name)
    yield from _simulated()
    yield from _simulated_follow_ups()
    yield from _other_targets(folder)
    yield from _splits()


def _splits():
    for method in ("adaptive", "gmm", "svm", "autoencoder"):
        settings = Settings(method=method)
        found = evaluation.trials(open_library(LIBRARY), settings, evaluation.SPLITS, Progress())
        for name, figures in evaluation.report_on(found, settings).values["evaluation"].items():
            yield (
                f"Simulated, 11 splits, {name}",
                ", ".join(f"{key} {value:.3g}" for key, value in figures.items()),
            )


def _folds():
    """By patient. The method was designed on the first of four, so only the other three are given."""
    library = open_library(LIBRARY)
    cases = sorted({entry.case for entry in library.entries})
    for fold in (1, 2, 3):
        left_out = set(cases[fold::4])
        known = Library([entry for entry in library.entries if entry.case not in left_out])
        yield known, [(seed, entry) for seed, entry in enumerate(library.entries) if entry.case in left_out]


def _drawn(entry, channels, blasts, seed, drift=None):
    """With a gain for each stain (log-normal, 0.3) and for each scatter (0.12)."""
    events, true = evaluation.simulate(entry, channels, EVENTS, blasts, seed)
    if drift:
        events[:, true] = amplified(
            events[:, true], channels, np.log([drift.get(name, 1) for name in channels])
        )
    gains = np.random.default_rng(seed).normal(0, [0.12 if "SC-" in name else 0.3 for name in channels])
    return amplified(events, channels, gains), true


def _outcome(found, true):
    called = found.probabilities > 0.5
    return called.sum(), found.suspects.sum(), scores(called, true)[2] or 0


def _rows(title, outcomes):
    for blasts, own in outcomes.items():
        counts, suspects, f1 = np.array(own).T
        detected, reviewed = (counts >= 10).sum(), ((counts < 10) & (suspects >= 10)).sum()
        text = f"{detected} of {len(own)} detected, {reviewed} more for review"
        what = "their own share of" if blasts is None else f"{blasts:,}"
        yield (
            f"{title}, {what} blasts",
            text if blasts == 0 else f"{text}; median F1 {np.median(f1):.3f}, count {np.median(counts):g}",
        )


def _simulated():
    outcomes = {blasts: [] for blasts in (0, 10, 40, 100, 1000, None)}
    for known, tested in _folds():
        find = pipeline.searcher(known, "adaptive", Progress())
        for seed, entry in tested:
            for blasts in (10, 40, 100, 1000, None) if TARGET in entry.groups else (0,):
                events, true = _drawn(entry, known.channels, blasts, seed)
                outcomes[blasts].append(_outcome(find(events, Progress()), true))
    yield from _rows("Simulated", outcomes)


def _simulated_follow_ups(patients=15):
    """The follow-up has the patient's blasts, drifted, among the normal cells of a negative patient."""
    outcomes = {
        guide: {blasts: [] for blasts in (0, 40, 100, 1000)} for guide in ("diagnosis", "library", "both")
    }
    for known, tested in _folds():
        channels, negatives = known.channels, [entry for _, entry in tested if TARGET not in entry.groups]
        positives = [(seed, entry) for seed, entry in tested if TARGET in entry.groups]
        for (seed, entry), normal in zip(positives[:patients], negatives, strict=False):
            random, own = np.random.default_rng(seed), Library([entry], only=channels)
            groups = tuple((name, own.drawn([name], 1000, random).astype("<f2").tobytes()) for name in GROUPS)
            diagnosis = Diagnosis(entry.case, "", "", channels, groups)
            searchers = {
                "diagnosis": pipeline.guided_searcher(diagnosis, channels, None, Progress()),
                "library": pipeline.searcher(known, "adaptive", Progress()),
                "both": pipeline.guided_searcher(diagnosis, channels, known, Progress()),
            }
            later = type(entry)(entry.case, "", normal.groups | {TARGET: entry.groups[TARGET]})
            for blasts in (0, 40, 100, 1000):
                events, true = _drawn(later, channels, blasts, seed, marrows.TREATED)
                for guide, find in searchers.items():
                    outcomes[guide][blasts].append(_outcome(find(events, Progress()), true))
    for guide, own in outcomes.items():
        yield from _rows(f"Simulated follow-up by {guide}", own)


def _real(name):
    sample, true = marrows.gated_marrow(MARROW, name)

    def f1(changed, **settings):
        return f"{scores(assessed(changed, **settings).stated.blasts, true)[2]:.3f}"

    yield (
        f"{name}, F1",
        ", ".join(f"{each} {f1(sample, method=each)}" for each in ("adaptive", "gmm", "svm", "autoencoder")),
    )
    yield (
        f"{name}, F1 at gains 0.5 and 2",
        ", ".join(f1(marrows.with_gain(sample, gain)) for gain in (0.5, 2)),
    )
    random = np.random.default_rng(0)
    for back in (0, 40) if name != "c.fcs" else ():
        thinned = marrows.with_blasts(sample, true, back)[0]
        whole = assessed(thinned).stated.statement
        tries = (thinned.taking(np.flatnonzero(random.random(len(thinned)) > 0.05)) for _ in range(20))
        said = Counter(marrows.in_words(assessed(each).stated.statement) for each in tries)
        yield f"{name}, {back} of its blasts kept", f"{whole.with_count}; without 5 %: {dict(said)}"
    part, found = true & (random.random(len(true)) < 0.4), []
    for marker in ("CD19", "CD10", "CD20", "CD45", "CD34", "CD38"):
        result = assessed(marrows.with_marker_changed(sample, marker, part))
        shown = result.stated.blasts if result.atypical is None else result.stated.blasts | result.atypical
        found.append(f"{marker} {result.stated.blasts[part].mean():.0%} / {shown[part].mean():.0%}")
    yield f"{name}, 40 % of the blasts changed: counted / counted or shown", ", ".join(found)


def _real_follow_ups(name):
    """The first half is the diagnosis. The second has its blasts thinned and drifted."""
    sample, true = marrows.gated_marrow(MARROW, name)
    first, second = np.array_split(np.arange(len(sample)), 2)
    settings = Settings(case="P")
    diagnosis = diagnosis_of(
        gated(marrows.held(sample.taking(first)), settings, Annotations(), Progress()), true[first], settings
    )
    later, diagnoses = (
        marrows.treated(sample.taking(second), true[second]),
        (type(diagnosis)("P", "", "", diagnosis.channels, diagnosis.groups),),
    )
    for guide, options in (
        ("diagnosis", {"library": None, "case": "P"}),
        ("library", {}),
        ("both", {"case": "P"}),
    ):
        found = []
        for blasts in (0, 40, 100, 1000):
            thinned, wanted = marrows.with_blasts(later, true[second], blasts)
            stated = assessed(thinned, diagnoses, **options).stated
            f1 = scores(stated.blasts, wanted)[2] or 0
            found.append(f"{wanted.sum()}: {stated.statement.count} found, F1 {f1:.2f}")
        yield f"{name}, follow-up by {guide}", "; ".join(found)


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
                f1.append(scores(assessed(tree.sample, library=path).stated.blasts, own == target)[2])
        yield f"GvHD population {target}, median F1 of {len(f1)}", f"{np.median(f1):.2f}"
