import json
from pathlib import Path

import numpy as np
import pypdf
import pytest
import tifffile
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import binomtest
from sklearn import metrics

from medseg_gui.core.progress import Progress
from medseg_gui.modalities.thermal.cohort.performance import performance
from medseg_gui.modalities.thermal.cohort.validation import Recipe, folds, held_out_scores, shuffled_aucs
from medseg_gui.modalities.thermal.example.synthetic import Infant
from medseg_gui.modalities.thermal.published.fcbf import fcbf
from medseg_gui.modalities.thermal.settings import CLASSIFIERS
from medseg_gui.numerics.validation import auc, roc_curve
from tests.modalities.thermal.test_analysis import analysed
from tests.modalities.thermal.test_exports import assert_figures, rows_in

RECIPES = [Recipe(), *(Recipe("raw", kind, True) for kind in CLASSIFIERS)]
SUBJECTS, POSITIVE = np.repeat(np.arange(40), 2), np.arange(40) % 2 == 0


def rewritten(cohort, tmp_path, change):
    header, *rows = cohort.read_text().splitlines()
    (tmp_path / "table.csv").write_text(
        "\n".join(change([header, *(f"{cohort.parent}/{row}" for row in rows)])), encoding="utf-8"
    )
    return tmp_path / "table.csv"


def test_fcbf_keeps_the_relevant_and_drops_the_redundant():
    features = np.random.default_rng(0).normal(size=(400, 30))
    positive = features[:, 3] + features[:, 7] > 0
    features[:, 9] = 2 * features[:, 3]
    assert sorted(fcbf(features, positive)) == [3, 7]


def test_statistics():
    scores = np.random.default_rng(0).random(40).round(1)
    assert auc(scores, POSITIVE) == pytest.approx(metrics.roc_auc_score(POSITIVE, scores))
    theirs = metrics.roc_curve(POSITIVE, scores, drop_intermediate=False)[:2]
    np.testing.assert_allclose(roc_curve(scores, POSITIVE), theirs)
    perfect = performance(POSITIVE.astype(float), POSITIVE)
    assert perfect.sensitivity.low == pytest.approx(0.839, abs=0.001)  # Wilson's interval for 20 of 20.
    assert 0.85 < perfect.auc.low < perfect.auc.high == 1


def test_folds_keep_subjects_whole():
    held = np.array(list(folds(SUBJECTS, POSITIVE)))
    assert len(held) == 10 and (held.sum(0) == 1).all() and (held[:, ::2] == held[:, 1::2]).all()
    assert (held[:, POSITIVE[SUBJECTS]].sum(1) == 4).all()


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.classifier)
def test_noise_stays_at_chance_and_a_signal_is_found(recipe):
    """A subject's two pictures are the same, so a leak through either folds or selection would score high."""
    features = np.random.default_rng(0).normal(size=(40, 300 if recipe.published else 49))[SUBJECTS]
    assert shuffled_aucs(recipe, features, SUBJECTS, POSITIVE, 6, Progress()).mean() < 0.62
    features[:, :3] += 3 * POSITIVE[SUBJECTS, None]
    assert auc(held_out_scores(recipe, features, SUBJECTS, POSITIVE, Progress()), POSITIVE) > 0.8


def test_the_cohort_command(cohort, medseg, tmp_path, application):
    result = medseg("thermal", "--cohort", cohort, "--out", tmp_path, "--report", "--shuffles", 150)
    assert result["auc"] > 0.95 and result["balanced_accuracy"] > 0.85 and result["positive"] == "ill"
    assert result["subjects"] == 16 and result["shuffled_auc"] == pytest.approx(0.5, abs=0.06)
    assert result["covariates"][0]["auc"] == 1 and "“age” alone" in result["notices"][0]
    printed = "".join(page.extract_text() for page in pypdf.PdfReader(tmp_path / "report.pdf").pages)
    written = [file.read_text(encoding="utf-8") for file in tmp_path.iterdir() if file.suffix != ".pdf"]
    assert "Confusion" in printed and "Secret" not in "".join([printed, *written])
    assert_figures(tmp_path / "report.pdf", ["ROC curve", "Shuffled labels", "Where the features lie"])
    medseg("thermal", "--cohort", cohort, "--out", tmp_path, "--identifiers")
    assert "Secret-3" in (tmp_path / "predictions.csv").read_text(encoding="utf-8-sig")


def test_a_cohorts_numbers_follow_from_its_predictions(cohort, medseg, tmp_path):
    def mislabel(rows):
        """Two ill subjects as healthy, so that the classes differ in size and some calls are wrong."""
        return [r.replace(",ill,", ",healthy,") if "-1," in r or "-3," in r else r for r in rows]

    table = rewritten(cohort, tmp_path, mislabel)
    found = medseg("thermal", "--cohort", table, "--out", tmp_path / "out")
    _, labels, scores, calls = np.array(rows_in(tmp_path / "out" / "predictions.csv")[1:]).T
    ill, scores = labels == "ill", scores.astype(float)
    assert ((calls == "ill") == (scores > 0.5)).all()
    clears, alarms, misses, hits = metrics.confusion_matrix(labels, calls).ravel().tolist()
    assert alarms != misses and (hits + misses, found["subjects"], found["thermograms"]) == (6, 16, 32)
    assert found["confusion"] == {
        "true_positives": hits,
        "false_negatives": misses,
        "false_positives": alarms,
        "true_negatives": clears,
    }
    assert found["accuracy"] == metrics.accuracy_score(labels, calls)
    assert found["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(labels, calls))
    for name, right, count in (("sensitivity", hits, 6), ("specificity", clears, 10)):
        interval = tuple(binomtest(right, count).proportion_ci(method="wilson"))
        assert (found[name], *found[f"{name}_interval"]) == pytest.approx(
            (right / count, *interval), abs=1e-4
        )
    area = metrics.roc_auc_score(ill, scores)

    def excess(true):
        """Newcombe 2006, method 5, for 6 and 10 subjects."""
        variance = true * (1 - true) * (1 + 7 * (1 - true) / (2 - true) + 7 * true / (1 + true)) / 60
        return abs(true - area) - 1.96 * variance**0.5

    interval = brentq(excess, 0, area), brentq(excess, area, 1)
    assert (found["auc"], *found["auc_interval"]) == pytest.approx((area, *interval), abs=2e-4)
    assert found["shuffled_auc"] == pytest.approx(np.mean(found["shuffled_aucs"]))
    _, _, labels, ages = np.array([row.split(",") for row in table.read_text().splitlines()[1::2]]).T
    by_age = metrics.roc_auc_score(labels == "ill", ages.astype(float))
    assert found["covariates"][0]["auc"] == pytest.approx(by_age)


def test_as_published_gives_table_2_and_a_model(cohort, medseg, tmp_path):
    result = medseg(
        "thermal", "--cohort", cohort, "--method", "published", "--shuffles", 5, "--out", tmp_path
    )
    cells = {(each["stage"], each["classifier"], each["fcbf"]): each["auc"] for each in result["table2"]}
    assert len(cells) == 24 and cells["binarised", "network", True] == result["auc"]
    header, *rows = rows_in(tmp_path / "table2.csv")
    for each in result["table2"]:
        row = next(r for r in rows if r[:2] == [each["stage"].title(), "With" if each["fcbf"] else "Without"])
        assert float(row[header.index(CLASSIFIERS[each["classifier"]])]) == 100 * each["accuracy"]
    scored = medseg("thermal", cohort.parent / "pictures" / "Secret2.tif", "--model", tmp_path / "model.json")
    assert scored["prediction"]["label"] == "ill"


def test_a_table_saved_another_way_gives_the_same_result(cohort, medseg, tmp_path):
    def resave(rows):
        body = [row.replace(",", "; ").replace("ill", "Ill") for row in rows[:0:-1]]
        body[0] = body[0].replace("Secret-", "\uff33ecret-")  # A full-width S.
        return ["Ward 3", "", "File;Subject;Label;Age", *body, ";;;"]

    ours, theirs = (
        medseg("thermal", "--cohort", each) for each in (cohort, rewritten(cohort, tmp_path, resave))
    )
    assert ours["shuffled_aucs"] == theirs["shuffled_aucs"] and ours["auc"] == theirs["auc"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: [row.replace(",ill,", ",healthy,") for row in rows], "only one class"),
        (lambda rows: rows[:13], "Too few subjects"),
        (lambda rows: [*rows, "gone.tif,x,ill,3"], "1 of its 33 files cannot be found"),
        (lambda rows: [*rows[:-1], rows[-1].replace(",ill,", ",healthy,")], "labelled both"),
        (lambda rows: [*rows[:-2], *(row.replace(",ill,", ",other,") for row in rows[-2:])], "--positive"),
        (lambda rows: [*rows, rows[1].replace("Secret-0", "x")], "again"),
        (lambda rows: rows[1:], "needs a header"),
    ],
)
def test_unusable_cohorts_are_refused(change, cause, cohort, refusal, tmp_path):
    assert cause in refusal("thermal", "--cohort", rewritten(cohort, tmp_path, change))


STORED = Path(__file__).with_name("model-format-1.json")
"""Trained on the generated cohort. Every later version must open it and score alike."""


def test_a_stored_model_scores_new_thermograms_and_declines_strange_ones(saved, medseg):
    def prediction(celsius):
        return medseg("thermal", saved(celsius), "--model", STORED)["prediction"]

    healthy, ill = (Infant(99, (72, 96), 25, cooling=cooling).celsius() for cooling in (2, 4.5))
    assert prediction(healthy) == {
        "label": "healthy",
        "score": pytest.approx(0.124404, abs=1e-4),
        "declined": None,
    }
    assert prediction(ill)["label"] == "ill"
    assert "mean temperature" in prediction(healthy - 6)["declined"]
    assert "pose" in prediction(healthy[::-1])["declined"]


def test_a_model_scores_each_subject(cohort, medseg, tmp_path):
    pair = [cohort.parent / "pictures" / f"Secret{number}.tif" for number in (2, 3)]
    medseg("thermal", *pair, "--labels", cohort, "--model", STORED, "--out", tmp_path)
    (row,) = (tmp_path / "scores.csv").read_text(encoding="utf-8-sig").splitlines()[1:]
    assert row.startswith("1,2,ill,0.") and row.endswith(",ill")


def test_newer_and_damaged_models_are_refused(saved, refusal, tmp_path):
    picture, stored = saved(Infant().celsius()), json.loads(STORED.read_text())
    stored["model"]["classifier"]["centre"].pop()
    for changed, cause in ((stored | {"format": 99}, "newer version of MedSeg"), (stored, "damaged")):
        (tmp_path / f"{cause}.json").write_text(json.dumps(changed))
        assert cause in refusal("thermal", picture, "--model", tmp_path / f"{cause}.json").split(":", 2)[2]


@pytest.mark.real_data
def test_the_public_feet(data, medseg):
    result = medseg("thermal", "--cohort", data / "thermal" / "labels.csv")
    assert result["auc"] >= 0.93 and result["shuffled_auc"] == pytest.approx(0.5, abs=0.05)
    assert result["covariates"][0]["name"] == "age"


def test_a_subjects_score_follows_from_the_stored_numbers(cohort, medseg, tmp_path):
    """Two pictures are scored as a pair, and three by their mean."""
    stored = json.loads(STORED.read_text())["model"]

    def score(part, features):
        standard = (features[part["columns"]] - part["centre"]) / part["scale"]
        return expit(standard @ part["layers"][0]["weights"] + part["layers"][0]["bias"]).item()

    files = [cohort.parent / "pictures" / f"Secret{number}.tif" for number in range(5)]
    rows = [f"{file},{subject}," for file, subject in zip(files, "aabbb", strict=True)]
    (tmp_path / "table.csv").write_text("\n".join(["file,subject,label", *rows]))
    medseg(
        "thermal", *files, "--labels", tmp_path / "table.csv", "--model", STORED, "--out", tmp_path / "out"
    )
    first, second, *others = (
        analysed(tifffile.imread(file), model=STORED).judged.features["regional"] for file in files
    )
    pair = np.r_[(first + second) / 2, abs(first - second)[[*range(16), 32]]]
    expected = (
        score(stored["pair_classifier"], pair),
        np.mean([score(stored["classifier"], f) for f in others]),
    )
    assert [float(row[3]) for row in rows_in(tmp_path / "out" / "scores.csv")[1:]] == pytest.approx(expected)


def test_with_one_picture_each_the_single_auc_is_the_auc(cohort, medseg, tmp_path):
    found = medseg("thermal", "--cohort", rewritten(cohort, tmp_path, lambda rows: rows[::2]))
    assert found["single_thermogram_auc"] == found["auc"] > 0.9 and not found["paired"]
