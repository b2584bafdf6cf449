import gzip
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medseg_gui.core.contract import Fit
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry import attaches, recognise
from medseg_gui.modalities.cytometry.markers import canonical
from medseg_gui.modalities.cytometry.readers import load
from medseg_gui.modalities.cytometry.readers.matrix_table import read_matrix
from tests.modalities.cytometry.files import DATA_START, fcs_head, write_fcs

ROWS = np.arange(1, 31).reshape(10, 3)


def read(path, number=1):
    return load(path, Progress()).sample(number, Progress())


@given(
    widths=st.lists(st.sampled_from([8, 16, 24, 32]), min_size=1, max_size=5) | st.just([10] * 4),
    events=st.integers(1, 40),
    order=st.sampled_from(["little", "big"]),
)
def test_integers_of_any_width_and_order(tmp_path_factory, widths, events, order):
    rows = np.random.default_rng(events).integers(0, 2 ** np.array(widths), (events, len(widths)))
    content = b""
    for row in rows.tolist():
        packed = 0
        for value, width in list(zip(row, widths, strict=True))[:: 1 if order == "big" else -1]:
            packed = packed << width | value
        content += packed.to_bytes(sum(widths) // 8, order)
    keywords = {"$DATATYPE": "I", "$BYTEORD": "4,3,2,1" if order == "big" else "1,2,3,4"}
    for number, width in enumerate(widths, 1):
        keywords |= {f"$P{number}B": width, f"$P{number}R": 2**width}
    path = tmp_path_factory.mktemp("fcs") / "a.fcs"
    path.write_bytes(
        fcs_head([f"FL{n}" for n in range(len(widths))], events, len(content), keywords) + content
    )
    assert (rows == read(path).values.T).all()


@given(place=st.integers(0, 500), byte=st.integers(0, 255), kept=st.integers(1, DATA_START + 200))
def test_damage_is_refused_or_never_turns_text_into_events(tmp_path_factory, place, byte, kept):
    path = write_fcs(tmp_path_factory.mktemp("fcs") / "a.fcs", ROWS)
    whole = path.read_bytes()
    for content in (whole[:place] + bytes([byte]) + whole[place + 1 :], whole[:kept]):
        path.write_bytes(content)
        try:
            sample = read(path)
        except UserError as error:
            assert "a.fcs" in str(error)
        else:
            assert sample.values.shape == (3, 10) and len(content) == len(whole)


def test_gain_log_amplification_time_step_and_mask(tmp_path):
    keywords = {"$DATATYPE": "I", "$P1G": 4, "$P2E": "4,0", "$P2R": 1024, "$P3G": 0.01, "$TIMESTEP": 0.1}
    sample = read(
        write_fcs(tmp_path / "a.fcs", [[100, 512 + 4096, 30]], ["FSC-H", "FL1", "Time"], keywords, "<u4")
    )
    assert sample.values[:, 0] == pytest.approx([25, 100, 3])
    assert [channel.stored_mean for channel in sample.channels] == [100, 512, 30]


@pytest.mark.parametrize(
    ("keywords", "offsets"),
    [
        ({}, (0, 0)),
        ({}, (DATA_START, DATA_START + 120)),
        ({}, (100, 219)),
        ({"$BEGINDATA": DATA_START - 8, "$ENDDATA": DATA_START + 111}, None),
        ({"$TOT": None, "$COM": "", "$SRC": "a/b"}, None),
    ],
    ids=["text only", "one byte late", "header inside text", "header wins", "no total"],
)
def test_offsets_are_reconciled(tmp_path, keywords, offsets):
    assert (
        read(write_fcs(tmp_path / "a.fcs", ROWS, keywords=keywords, offsets=offsets)).values.T == ROWS
    ).all()


@pytest.mark.parametrize(
    ("rows", "keywords", "cause"),
    [
        (ROWS, {"$TOT": 9}, "$TOT"),
        (ROWS, {"$TOT": 10**15}, "$TOT"),
        (ROWS[:0], {}, "no events"),
        (ROWS, {"$DATATYPE": "A", "$P1B": "*"}, "number format"),
    ],
)
def test_refusals_name_the_cause(tmp_path, refusal, rows, keywords, cause):
    assert cause in refusal("cytometry", write_fcs(tmp_path / "a.fcs", rows, keywords=keywords))


def test_nans_and_duplicate_names_are_reported(tmp_path, medseg):
    result = medseg("cytometry", write_fcs(tmp_path / "a.fcs", [[1, np.nan], [3, 8]], ["A", "A"]))
    assert [(each["name"], each["stored_mean"]) for each in result["channels"]] == [("A", 2), ("A (2)", 8)]
    assert "NaN" in result["notices"][1]


def test_each_data_set_is_offered_and_an_lmd_pair_is_one(tmp_path, medseg):
    def two(version):
        names, keywords = (
            ["FS Lin", "FL1 Log", "FL2 Log"],
            {"$NEXTDATA": DATA_START + 120, "$P2S": "CD3", "$DFC1TO2": 25},
        )
        first = write_fcs(tmp_path / "a.lmd", ROWS, names, keywords, version=version).read_bytes()
        second = write_fcs(tmp_path / "a.lmd", 2 * ROWS, ["FS", "FL1", "FL2"], version="3.0").read_bytes()
        (tmp_path / "a.lmd").write_bytes(first + second)
        return tmp_path / "a.lmd"

    assert medseg("cytometry", two("3.0"), "--data-set", 2)["channels"][0]["stored_mean"] == 29
    sample = read(two("2.0"))
    assert (sample.values.T == 2 * ROWS).all() and sample.channel("FL1").marker == "CD3"
    assert sample.matrix.rows == ((1, 0.25), (0, 1))


@pytest.mark.parametrize(
    "content",
    [
        b"FSC-A,CD3\n1.5,2\n3,4\n",
        b"Run 7\n\nFSC-A;CD3\r\n1,5;2\r\n3;4\r\n",
        gzip.compress(b'"",FSC-A,CD3\n1,1.5,2\n2,3,4\n', mtime=0),
    ],
)
def test_events_as_csv(tmp_path, content):
    (path := tmp_path / "a.csv").write_bytes(content)
    assert recognise(path) == Fit.POSSIBLE
    assert read(path).values.tolist() == [[1.5, 3], [2, 4]]


@pytest.mark.parametrize("text", ["A,B\n1,0.2\n0.1,1\n", ";A :: CD3;B\nA :: CD3;100;20\nB;10;100\n"])
def test_matrix_as_csv(tmp_path, text):
    (path := tmp_path / "spillover.csv").write_text(text)
    assert attaches(path) == "compensation"
    assert (read_matrix(path).detectors, read_matrix(path).rows) == (("A", "B"), ((1, 0.2), (0.1, 1)))


def test_marker_spellings():
    spellings = {
        "CD19": ["cd-19", "CD19 APC", "APC CD19", "CD19PE"],
        "SY41": ["Syto 41", "SYTO41"],
        "FSC-A": ["FS INT LIN", "FS-A", "FSC.A"],
        "CD45RA": ["CD45RA"],
    }
    assert all(canonical(text) == key for key, texts in spellings.items() for text in texts)


@pytest.mark.real_data
def test_every_instrument_file(data):
    expected = json.loads((data / "cytometry" / "expected.json").read_text())
    compared = 0
    for path in (data / "cytometry" / "instruments").glob("*.[fFlL]*[sSdD]"):
        means = [channel.stored_mean for channel in read(path).channels]
        entry = expected[f"instruments/{path.name}"]
        readings = [
            *entry.get("data_sets", ()),
            *filter(lambda each: isinstance(each, dict), [entry.get("fcsparser")]),
        ]
        if known := [each["means_raw"] for each in readings if len(each.get("means_raw", ())) == len(means)]:
            assert any(np.allclose(means, each, rtol=1e-4) for each in known), path.name
            compared += 1
    assert compared >= 31
