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


def test_several_outcomes_of_one_patient_get_robust_errors():
    analysis = ask("eyes", time="months", event="failure", by="treated", adjust="old")
    found, expected = analysis.values["survival"], R["eyes"]
    assert found["log_rank_p"] == pytest.approx(expected["log_rank"])
    assert_agrees(found["hazard_ratios"][0], expected["hazard"])
    assert_agrees(found["hazard_ratios"][0]["adjusted"], expected["adjusted"])
    np.testing.assert_allclose(
        [row["low"] for row in analysis.tables["survival"]], expected["low"], rtol=1e-6
    )
    assert compared("eyes", by="treated")["months"]["p"] == pytest.approx(expected["log_rank"])
    assert ask("eyes", marker="old", truth="failure").values["roc"]["interval"] == pytest.approx(
        expected["auc"]
    )
    agreement = ask("eyes", measured="new", against="old").values["agreement"]
    assert [*agreement["bias"]["interval"], agreement["sd"]] == pytest.approx(
        [*expected["bias"], expected["sd"]]
    )


@pytest.mark.parametrize("rows_lead_up", [False, True])
def test_a_patients_visits_count_as_one_outcome(rows_lead_up, tmp_path, random):
    """Survivors have more visits. The arm is written at the first visit only."""
    lines = []
    for patient, line in enumerate((REFERENCE / "trial.csv").read_text().splitlines()[1:]):
        arm, *_, months, died = line.split(",")
        earlier = [f"{month},0" if rows_lead_up else f"{months},{died}" for month in range(0, int(months), 9)]
        for visit, outcome in enumerate([*earlier, f"{months},{died}"]):
            lines.append(f"{patient},{'' if visit else arm},{random.normal():.2f},{outcome}")
    (path := tmp_path / "long.csv").write_text(
        "\n".join(["patient,arm,hb,months,died", *random.permutation(lines)])
    )
    found = table.analyse(path, time="months", event="died", by="arm").values
    assert found["survival"]["log_rank_p"] == pytest.approx(R["log_rank"])
    assert_agrees(found["survival"]["hazard_ratios"][0], R["hazard"])
    assert [group["median"] for group in found["survival"]["groups"]] == [each[0] for each in R["medians"]]
    assert {each["column"]: each["p"] for each in found["comparisons"]}["months"] == pytest.approx(
        R["log_rank"]
    )
    changing = table.analyse(path, time="months", event="died", by="hb").values["survival"]
    assert not changing["hazard_ratios"] and "changes within patients: hb" in changing["text"]


def test_rows_that_are_only_repeated_make_no_interval_narrower(tmp_path):
    header, *lines = (REFERENCE / "trial.csv").read_text().splitlines()
    rows = [f"patient,{header}", *[f"{patient},{line}" for patient, line in enumerate(lines)] * 4]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    asked = {"marker": "crp", "truth": "arm", "truth_value": "B", "measured": "cuff", "against": "sbp"}
    once, repeated = ask(**asked).values, table.analyse(tmp_path / "t.csv", **asked).values
    for page, key in (("roc", "sensitivity"), ("agreement", "bias"), ("agreement", "upper_limit")):
        assert np.ptp(repeated[page][key]["interval"]) == pytest.approx(
            np.ptp(once[page][key]["interval"]), rel=0.2
        )


@pytest.mark.parametrize("decimals", [0, 9])
def test_the_shift_of_large_groups_is_the_median_of_all_differences(decimals, random):
    first, second = random.lognormal(2, 1, (2, 901)).round(decimals)
    assert hodges_lehmann(first, 2 * second)[0] == pytest.approx(np.median(2 * second[:, None] - first))


@pytest.mark.real_data
def test_a_rare_and_strong_risk_has_its_hazard_ratio(data):
    options = {"time": "time", "event": "status", "event_value": "2", "by": "ascites", "charts": 1}
    found = table.analyse(data / "tables" / "clinical" / "pbc.csv", **options)
    (time,) = (each for each in found.values["comparisons"] if each["column"] == "time")
    assert_agrees(time, {"effect": 7.790136, "interval": [4.891476, 12.40652]})  # R's coxph.
