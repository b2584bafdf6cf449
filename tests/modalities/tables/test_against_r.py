"""Tests, effects and intervals against R. reference/answers.R made the simulated tables and the answers."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from medseg_gui import table
from medseg_gui.modalities.tables.inference.location import hodges_lehmann

REFERENCE = Path(__file__).parent / "reference"
R = json.loads((REFERENCE / "answers.json").read_bytes())


def ask(name="trial", **options):
    return table.analyse(REFERENCE / f"{name}.csv", charts=1, **options)


def compared(name="trial", **options):
    return {each["column"]: each for each in ask(name, **options).values["comparisons"]}


def assert_agrees(ours, theirs):
    for key, value in theirs.items():
        assert ours[key] == pytest.approx(value, rel=2e-4), key


@pytest.mark.parametrize("by", ["arm", "site"])
def test_table_one(by):
    found = compared(by=by)
    for name, expected in R[f"by_{by}"].items():
        assert_agrees(found[name], expected)
    p, q = ([each[key] for each in found.values()] for key in ("p", "p_adjusted"))
    assert q == pytest.approx(stats.false_discovery_control(p))


def test_table_one_prints_the_summaries_that_fit():
    trial = np.genfromtxt(REFERENCE / "trial.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    b = trial[trial["arm"] == "B"]
    cells = {row["Characteristic"]: row[f"B (n = {len(b)})"] for row in ask(by="arm").tables["table1"]}
    low, middle, high = np.percentile(b["crp"], (25, 50, 75))
    assert cells["crp, median [IQR]"] == f"{middle:g} [{low:g}, {high:g}]"
    mean, sd = map(float, cells["sbp, mean (SD)"].strip(")").split(" ("))
    assert (mean, sd) == pytest.approx((b["sbp"].mean(), b["sbp"].std(ddof=1)), abs=0.051)
    assert cells["    north"] == f"{(b['site'] == 'north').sum()} ({(b['site'] == 'north').mean():.1%})"
    assert cells["months, median survival"] == f"{R['medians'][1][0]:g}"


def test_adjusting():
    found = compared(by="arm", adjust="age, site")
    for name, expected in R["adjusted"].items():
        assert_agrees(found[name]["adjusted"][0]["after"], expected)
    assert found["sbp"]["adjusted"][0]["before"]["effect"] == pytest.approx(R["by_arm"]["sbp"]["effect"])


def test_paired_rows_get_paired_tests():
    found = compared("visits", by="visit", where="visit != c")
    assert [each["test"] for each in found.values()] == ["Paired t", "Wilcoxon signed-rank", "McNemar"]
    for name, expected in R["paired"].items():
        assert_agrees(found[name], expected)
    assert compared("visits", by="visit")["hb"]["p"] == pytest.approx(R["friedman"])


def test_a_chart_has_its_effect_and_a_follow_up_time_its_log_rank_test():
    assert_agrees(ask(x="age", y="sbp").values["chart"], R["spearman"])
    assert_agrees(ask(x="arm", y="months").values["chart"], R["hazard"] | {"p": R["log_rank"]})
    assert compared(by="arm")["months"]["p"] == pytest.approx(R["log_rank"])


def test_survival():
    analysis = ask(time="months", event="died", by="arm")
    found = analysis.values["survival"]
    assert found["log_rank_p"] == pytest.approx(R["log_rank"])
    assert_agrees(found["hazard_ratios"][0], R["hazard"])
    assert [[group["median"], *group["interval"]] for group in found["groups"]] == R["medians"]
    for key, expected in R["curves"].items():
        ours = [row[key] for row in analysis.tables["survival"]]
        np.testing.assert_allclose(ours, np.array(expected, float), rtol=1e-6)
    by_site = ask(time="months", event="died", by="site").values["survival"]
    assert by_site["log_rank_p"] == pytest.approx(R["log_rank_by_site"])


def test_roc():
    found = ask(marker="crp", truth="arm", truth_value="B").values["roc"]
    assert [found["interval"][0], found["auc"], found["interval"][1]] == pytest.approx(R["roc"]["auc"])
    for key in ("sensitivity", "specificity"):
        assert found[key]["value"] == pytest.approx(R["roc"][key])
    arm, crp = np.loadtxt(REFERENCE / "trial.csv", str, delimiter=",", skiprows=1, usecols=(0, 5)).T
    called = crp.astype(float) >= found["threshold"]
    assert found["ppv"]["value"] == pytest.approx(np.mean(arm[called] == "B"))
    assert found["npv"]["value"] == pytest.approx(np.mean(arm[~called] == "A"))
    turned = ask(marker="crp", truth="arm", truth_value="A", threshold=1e6).values["roc"]
    assert (turned["positive_if"], turned["tp"] + turned["fp"]) == ("<=", 120)


def test_agreement():
    found = ask(measured="cuff", against="sbp").values["agreement"]
    assert_agrees({"effect": found["bias"]["value"], **found["bias"], **found}, R["bias"])
    assert [found[f"{side}_limit"]["value"] for side in ("lower", "upper")] == pytest.approx(R["limits"])
    line = {**found["slope"], "slope": found["slope"]["value"], "intercept": found["intercept"]["value"]}
    assert_agrees(line, R["passing_bablok"])


@pytest.mark.parametrize("decimals", [0, 9])
def test_the_shift_of_large_groups_is_the_median_of_all_differences(decimals, random):
    first, second = random.lognormal(2, 1, (2, 901)).round(decimals)
    assert hodges_lehmann(first, 2 * second)[0] == pytest.approx(np.median(2 * second[:, None] - first))
