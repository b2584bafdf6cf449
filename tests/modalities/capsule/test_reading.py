"""Findings, scores and the signed report."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import capsule_studies as studies
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import ReportOptions
from medseg_gui.core.signing import Signature
from medseg_gui.formats.video import frames_of, open_capture
from medseg_gui.modalities.capsule.engine import ENGINE
from medseg_gui.modalities.capsule.landmarks.narrowing import narrowed, tiles_for, tiles_of
from medseg_gui.modalities.capsule.landmarks.organs import LANDMARKS
from medseg_gui.modalities.capsule.measures import cleanliness
from medseg_gui.modalities.capsule.measures.gallery import gallery
from medseg_gui.modalities.capsule.measures.navigation import redness_scores
from medseg_gui.modalities.capsule.reading import sign_off
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding
from medseg_gui.modalities.capsule.reading.lewis import UNANSWERED, lewis_score, lewis_text
from medseg_gui.modalities.capsule.reading.notes import Notes
from medseg_gui.modalities.capsule.report.clip import write_clip
from medseg_gui.modalities.capsule.settings import Annotations, Confirmation, Settings

READ = Annotations(
    tuple(map(Confirmation, LANDMARKS, (10, 80, 280))),
    bookmarks=(CapsuleFinding(130, "", "ulcer", "small", "P2", before=2, after=5), CapsuleFinding(30)),
    notes=Notes(conclusion="One ulcer.", cleanliness=("good",) * 3),
)
ONE_ULCER = ("single", "up to 10 %", "under ¼")


def form(**rows):
    return tuple(rows.get(f"row{place}", UNANSWERED) for place in range(7))


@pytest.mark.parametrize(
    ("rows", "score"),
    [
        ({}, 0),
        ({"row1": ONE_ULCER}, 135),
        ({"row1": ONE_ULCER, "row3": ONE_ULCER, "row4": ("oedematous", "up to 10 %", "patchy")}, 135),
        ({"row2": ("oedematous", "11 to 50 %", "patchy"), "row3": ("2 to 7", "11 to 50 %", "¼ to ½")}, 768),
        ({"row5": ONE_ULCER, "row6": ("single", "not ulcerated", "traversed")}, 135 + 196),
        (
            {
                "row0": ("oedematous", "over 50 %", "diffuse"),
                "row1": ("8 or more", "over 50 %", "over ½"),
                "row6": ("multiple", "ulcerated", "not traversed"),
            },
            7840,
        ),
        ({"row1": ("single", "", "under ¼")}, None),
    ],
)
def test_the_lewis_score_is_the_worst_tertile_plus_stenosis(rows, score):
    assert lewis_score(form(**rows)) == score


def test_the_lewis_bands():
    bands = [lewis_text(score).split()[1] for score in (134, 135, 789, 790)]
    assert bands == ["normal", "mild", "mild", "moderate"]


@given(st.integers(1, 1_000_000), st.floats(0, 1))
def test_four_clicks_reach_any_frame(count, share):
    wanted, stretch, tiles = round(share * (count - 1)), range(count), tiles_for(count)
    for _ in range(4):
        stretch = narrowed(stretch, tiles, next(each for each in tiles_of(stretch, tiles) if each >= wanted))
    assert list(stretch) == [wanted]


def test_the_gallery_is_spread_over_time_and_events():
    features = studies.drawn([(1, 2000), (2, 18_000)], 0)[1].copy()
    features["reddest"][5000:5030] += 1
    features["reddest"][12_345] += 1
    frames = np.array(gallery(features, redness_scores(features)))
    assert len(frames) == 100 and 12_345 in frames and np.isin(frames, range(5000, 5030)).sum() == 1
    assert len(set(frames // 1000)) == 20


def test_tertiles_are_thirds_of_the_time():
    times = np.concatenate([np.arange(60.0), 60 + 4 * np.arange(31)])
    assert cleanliness.tertiles(range(90), times) == [range(60), range(60, 75), range(75, 90)]
    assert cleanliness.tertiles(range(10, 100), None) == [range(10, 40), range(40, 70), range(70, 100)]


def test_residue_and_froth_lower_the_proposed_cleanliness():
    features = np.zeros(300, [("usable", "?"), ("red", "f4"), ("froth", "f4")])
    features["usable"], features["red"] = True, 0.55
    features["froth"][100:125], features["red"][200:250] = 1, 0.2
    assert cleanliness.proposed_grades(features, range(300), None) == ["excellent", "fair", "poor"]


def test_a_finding_is_placed_by_time_and_not_by_frame(video, tmp_path):
    (tmp_path / "t.csv").write_text("frame,time\n0,0\n80,100\n130,700\n280,1100\n399,1500\n")
    footage = ENGINE.load(video, Progress())
    result = ENGINE.analyse(footage, Settings(timestamps=tmp_path / "t.csv"), READ, Progress())
    rows = ENGINE.report(footage, result, ReportOptions("", illustrated=False)).tables["findings"].rows
    assert rows[0] == (130, 128, 135, 700, "small_bowel", 60, "ulcer", "small", "P2", "")
    assert rows[1][4:6] == ("stomach", None)


def test_a_signed_reading_is_frozen(video):
    footage, settings, by = ENGINE.load(video, Progress()), Settings(fps=2.0), Signature("Reader", "today")

    def values(settings, marks):
        result = ENGINE.analyse(footage, settings, marks, Progress())
        return ENGINE.report(footage, result, ReportOptions("", illustrated=False)).values

    with pytest.raises(UserError, match=r"confirm the landmarks.*cleanliness.*conclusion"):
        sign_off.signing(ENGINE.analyse(footage, settings, Annotations(), Progress()), settings, video, by)
    signed = sign_off.signing(ENGINE.analyse(footage, settings, READ, Progress()), settings, video, by)
    then, now = (
        values(settings, READ),
        values(Settings(fps=9.0, method="svm-rbf"), Annotations(ledger=signed.ledger)),
    )
    assert now == then | {"signatures": [{"name": "Reader", "time": "today"}]}
    amended = replace(signed, ledger=signed.ledger.amending(by, "wrong rate"))
    assert values(Settings(fps=4.0), amended)["transit"]["small_bowel"]["seconds"] == 50


def test_a_clip_surrounds_its_finding_and_has_no_text(video, study, tmp_path):
    footage = ENGINE.load(video, Progress())
    write_clip(footage, CapsuleFinding(10, after=4), tmp_path / "clip.mp4")
    frames = np.array(list(frames_of(open_capture(tmp_path / "clip.mp4"))))
    assert len(frames) == 40 and frames[:, :3, :30].max() < 60 and frames[:, -3:, :20].max() < 60
    with pytest.raises(OSError, match="could not be written"):
        write_clip(footage, CapsuleFinding(10), tmp_path / "missing" / "clip.mp4")
