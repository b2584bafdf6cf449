import numpy as np
import pytest

from medseg_gui.modalities.tables.example import synthetic
from tests.modalities.tables import sweep


def top(result):
    return set(result["findings"][0]["columns"]), result["findings"][0]["model"]


@pytest.mark.parametrize("sort", [False, True])
@pytest.mark.parametrize("name", synthetic.PLANTED)
def test_a_planted_relation_ranks_first_with_its_model(name, sort, inspect, random):
    relation, models = synthetic.PLANTED[name]
    table = synthetic.unrelated(random, 400, 6) | dict(zip("xy", relation(random, 400), strict=True))
    order = np.argsort(table["x"]) if sort else slice(None)
    result = inspect({key: values[order] for key, values in table.items()})
    assert top(result) in [({"x", "y"}, model) for model in models]
    assert len(result["findings"]) == 1
    assert "400 rows" in result["findings"][0]["sentence"]


def test_sentences_say_what_was_planted(inspect, random):
    for relation, words in (
        (synthetic.power_law, "Higher x goes with higher y, as a power law with exponent 1.8"),
        (synthetic.u_shape, "y is lowest at middling values of x"),
        (synthetic.ring, "lie on a ring"),
        (synthetic.spread_by_group, "y varies more where x is B than where it is A"),
    ):
        assert (
            words in inspect(dict(zip("xy", relation(random, 1000), strict=True)))["findings"][0]["sentence"]
        )


def test_groups_in_many_columns(inspect, random):
    table = dict(zip("abcde", synthetic.round_clusters(random, 400, 5).T, strict=True))
    result = inspect(table | synthetic.unrelated(random, 400, 3))
    assert top(result) == (set("abcde"), "groups")
    assert "3 groups" in result["findings"][0]["sentence"]


def trusted(result):
    return [set(finding["columns"]) for finding in result["findings"] if not finding["caution"]]


def dated(table):
    rows = len(next(iter(table.values())))
    return table | {"date": np.datetime_as_string(np.datetime64("2020-01-01") + np.arange(rows))}


def test_unrelated_columns_show_nothing_and_say_so(inspect):
    results = [
        inspect(synthetic.unrelated(np.random.default_rng(rows), rows, 8)) for rows in (20, 40, 100, 1000)
    ]
    assert not any(result["findings"] for result in results)
    assert "No relation" in results[-1]["notices"][0]


def test_drift_is_listed_with_a_caution_and_series_that_move_together_without(inspect, random):
    table = synthetic.random_walks(random, 500, 4)
    table["echo"] = table["walk 2"] + 0.5 * random.normal(size=500).cumsum()
    result = inspect(dated(table))
    assert trusted(result) == [{"walk 2", "echo"}] and len(result["findings"]) > 5
    assert len(trusted(inspect(dated(table), "--design", "independent"))) > 5


def test_the_order_of_the_rows_changes_nothing(inspect, random):
    table = {
        "arm": ["Drug"] * 60 + ["Control"] * 60,
        "outcome": np.repeat(["better", "worse"] * 2, [45, 15, 18, 42]),
    }
    table |= dict(zip("xy", synthetic.power_law(random, 120), strict=True))
    order, found = random.permutation(120), inspect(table)["findings"]
    assert found == inspect({name: np.asarray(values)[order] for name, values in table.items()})["findings"]
    assert "better in 75% of rows where arm is Drug, against 30%" in found[1]["sentence"]


def test_the_papers_figure_7(inspect, random):
    pressure = np.r_[random.normal(0, 1, 400), random.normal(random.choice([-1.2, 1.2], 400), 0.4)]
    table = {"pressure": pressure, "pump": np.repeat(["normal", "substandard"], 400)}
    assert {"pressure", "pump"} in trusted(inspect(table)) and {"pressure", "pump"} in trusted(
        inspect(dated(table))
    )


def test_medians_trends_and_weak_relations_are_told_as_they_are(inspect, random):
    days = [1, 2, 3, 4, 20, 21, 22, 23, 100, 110, 120, 130, 400, 410, 420, 430]
    assert "median 265 against 12" in inspect({"group": np.repeat(["A", "B"], 8), "days": days})["notices"][0]
    a, b = (random.normal(size=700) * 3 + random.normal(0, 2, (2, 700)) + 1).round().clip(1, 10)
    assert (
        "goes with higher" in (sentence := inspect({"a": a, "b": b})["notices"][0])
        and "groups" not in sentence
    )
    x = random.normal(size=4000)
    assert "Only weak" in inspect({"x": x, "y": random.normal(0.12 * x)})["notices"][0]


def test_families_are_folded_and_come_last(inspect, random):
    a, b, c, level = random.normal(50, 10, (4, 200)).round()
    table = {
        "oral": a,
        "written": b,
        "total": a + b,
        "dose": c,
        "log dose": np.log(c),
        "pain": random.normal(c, 15),
    }
    table |= {f"SBP week {week}": random.normal(level, 3) for week in (0, 4, 8)}
    findings = inspect(table)["findings"]
    cards = [each["family"] for each in findings if each["folded_into"] is None]
    assert cards[0] is None and sorted(cards[1:]) == ["recoding", "repeats", "sum"]
    assert len(findings) == 2 + 1 + 2 + 3


@pytest.mark.parametrize(
    ("rule", "rows"), [("age >= 65 and sex = F", 18), ("age < 10 or age > 89", 20), ("sex != f", 50)]
)
def test_a_rule_selects_a_subgroup(rule, rows, inspect):
    assert inspect({"age": range(100), "sex": ["m", "f"] * 50}, "--where", rule)["analysed_rows"] == rows


@pytest.mark.real_data
def test_every_number_in_the_sentences_of_the_sweep(data):
    for path in sorted((data / "tables" / "sweep").glob("*.csv")):
        assert not sweep.wrong_sentences(sweep.result_of(path)), path.name


def test_rows_listed_cluster_by_cluster_or_round_a_ring_are_no_drift(inspect, random):
    x, y = random.normal(5 * (np.arange(400) >= 200), 1, (2, 400))
    assert top(inspect({"x": x, "y": y}))[1] == "clusters"
    x, y = synthetic.ring(random, 400)
    order = np.argsort(np.arctan2((x - 50) / 20, (y - 8) / 3))
    assert top(inspect({"x": x[order], "y": y[order]}))[1] == "radial"


def test_a_shared_trend_gets_a_caution(inspect, random):
    table = dated({name: np.arange(200) / 20 + random.normal(size=200) for name in "abcd"})
    assert [
        columns for columns in trusted(inspect(table)) if "date" not in columns and len(columns) == 2
    ] == []


def test_a_change_over_time_is_dated_though_the_rows_are_out_of_order(inspect, random):
    day = random.permutation(400)
    dates = np.datetime_as_string(np.datetime64("2024-01-01") + day)
    (finding,) = inspect({"date": dates, "level": random.normal(8 * (day >= 244), 1)})["findings"]
    assert finding["model"] == "change"
    assert "is higher" in finding["sentence"] and (
        "2024-08-3" in finding["sentence"] or "2024-09-0" in finding["sentence"]
    )


def test_repeated_patients_count_once(inspect, random):
    who = random.integers(25, size=600)
    table = {name: random.normal(0, 3, 25)[who] + random.normal(size=600) for name in "abcdef"}
    table |= {"patient": who, "g": table["a"] + random.normal(size=600)}
    assert trusted(inspect(table)) == [{"a", "g"}]


def test_heaps_on_round_numbers_are_not_groups(inspect, random):
    values = random.multivariate_normal([125, 80], [[250, 100], [100, 100]], 3000)
    values = np.where(random.random((3000, 1)) < 0.85, values.round(-1), values.round())
    assert top(inspect({"high": values[:, 0], "low": values[:, 1]}))[1] != "clusters"


def test_sentinels_are_left_out_counted_and_restorable(inspect, random):
    lost = np.arange(300) % 10 == 0
    table = {name: np.where(lost, -200, random.normal(50, 5, 300)) for name in "ab"}
    result = inspect(table)
    assert not result["findings"]
    assert [(note["topic"], note["count"]) for note in result["quality"]] == [("Sentinel", 30)] * 2
    assert inspect(table, "--keep-sentinels")["findings"]


@pytest.mark.usefixtures("application")
def test_limits_infinities_and_wild_values_do_not_drive_the_fit(inspect, random, tmp_path):
    x, y = (values.astype(str).astype(object) for values in synthetic.linear(random, 300))
    x[:20], y[20], y[21], x[22] = "<40", "inf", "1e60", "-1e12"
    result = inspect({"x": x, "y": y}, "--out", tmp_path / "out", "--report")
    assert (top(result)[1], result["findings"][0]["rows"]) == ("linear", 299)
    assert result["findings"][0]["strength"] == pytest.approx(0.85, abs=0.06)
    assert {"Beyond a limit", "Infinite", "Unlikely"} <= {note["topic"] for note in result["quality"]}


def test_duplicates_and_rows_against_a_relation_are_noted(inspect, random):
    x = random.normal(size=300)
    y = x + random.normal(0, 0.05, 300)
    x[6], y[6] = -1.5, 1.5
    rows = np.r_[np.arange(300), 0]
    table = {"row": np.arange(301) + 1, "x": x[rows], "y": y[rows], "z": random.normal(size=300)[rows]}
    notes = {note["topic"]: note["detail"] for note in inspect(table)["quality"]}
    assert "data row 301." in notes["Duplicates"] and "data row 7." in notes["Unlikely together"]


def test_one_column_can_be_asked_about_and_the_published_method_has_only_its_models(inspect, random):
    table = dict(zip("abxy", (*synthetic.linear(random, 300), *synthetic.u_shape(random, 300)), strict=True))
    assert [set(each["columns"]) for each in inspect(table, "--column", "a")["findings"]] == [{"a", "b"}]
    models = {name for each in inspect(table, "--method", "published")["findings"] for name in each["models"]}
    assert "eigenvector" in models and "curved" not in models


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("bupa_liver", {"sgot", "gammagt"}),
        ("beaver_temperature_series", {"temp", "activ"}),
        ("faithful", {"eruptions", "waiting"}),
    ],
)
def test_known_relations_in_real_tables(name, columns, medseg, data):
    findings = medseg("table", data / "tables" / "clinical" / f"{name}.csv")["findings"]
    assert columns in [set(finding["columns"]) for finding in findings[:5]]
