import numpy as np
import pytest

from medseg_gui.modalities.tables.example import synthetic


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


def test_unrelated_columns_and_random_walks_show_nothing_and_say_so(inspect):
    results = [
        inspect(make(np.random.default_rng(seed), rows, 8))
        for make in (synthetic.unrelated, synthetic.random_walks)
        for seed, rows in enumerate([40, 100, 300, 300, 1000] * 2)
    ]
    assert sum(bool(result["findings"]) for result in results) <= 1
    assert "No relation" in results[-1]["notices"][0]


def test_series_that_truly_move_together_are_found(inspect, random):
    table = synthetic.random_walks(random, 500, 4)
    table["echo"] = table["walk 2"] + 0.5 * random.normal(size=500).cumsum()
    assert [set(finding["columns"]) for finding in inspect(table)["findings"]] == [{"walk 2", "echo"}]


def test_rows_listed_cluster_by_cluster_or_round_a_ring_are_no_drift(inspect, random):
    x, y = random.normal(5 * (np.arange(400) >= 200), 1, (2, 400))
    assert top(inspect({"x": x, "y": y}))[1] == "clusters"
    x, y = synthetic.ring(random, 400)
    order = np.argsort(np.arctan2((x - 50) / 20, (y - 8) / 3))
    assert top(inspect({"x": x[order], "y": y[order]}))[1] == "radial"


def test_a_shared_trend_is_no_relation(inspect, random):
    assert not inspect({name: np.arange(200) / 20 + random.normal(size=200) for name in "abcd"})["findings"]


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
    assert [set(finding["columns"]) for finding in inspect(table)["findings"]] == [{"a", "g"}]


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
    assert (top(result)[1], result["findings"][0]["rows"]) == ("linear", 277)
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
