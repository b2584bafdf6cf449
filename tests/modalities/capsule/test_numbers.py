"""Every exported number, against values worked out by hand or by another library."""

import csv
import gc
import weakref

import cv2
import numpy as np
import pypdf
import pytest
from scipy.cluster.vq import vq
from sklearn import metrics

from medseg_gui import capsule
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import ReportOptions
from medseg_gui.modalities.capsule.engine import ENGINE
from medseg_gui.modalities.capsule.landmarks.organs import ORGANS
from medseg_gui.modalities.capsule.measures.navigation import red_marks, redness_scores
from medseg_gui.modalities.capsule.published.naming import name_topics
from medseg_gui.modalities.capsule.published.pipeline import Topics
from medseg_gui.modalities.capsule.published.vocabulary import bag_of_words, learn_words
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding
from medseg_gui.modalities.capsule.report.wording import clock
from medseg_gui.modalities.capsule.settings import Annotations, Confirmation, Settings


def test_times_and_bookmarks(video):
    recording = ENGINE.load(video, Progress())
    marks = Annotations((Confirmation("duodenal", 70),), bookmarks=(CapsuleFinding(42, "ulcer"),))
    result = ENGINE.analyse(recording, Settings(fps=4.0), marks, Progress())
    report = ENGINE.report(recording, result, ReportOptions("", False))
    assert report.values["transit"] == {
        "stomach": {"frames": 60, "seconds": 15, "sure": False},
        "small_bowel": {"frames": 210, "seconds": 52.5, "sure": False},
    }
    details = report.values["landmark_details"].values()
    assert [(each["time_s"], each["automatic"]) for each in details] == [(2.5, 10), (17.5, 80), (70, 280)]
    assert [each.value for each in report.summary.metrics[:3]] == ["Unsure", "Unsure", "Frame 11, unsure"]
    assert report.tables["bookmarks"].rows == [(42, 10.5, "ulcer")]
    assert [clock(3725.4), clock(-61)] == ["1:02:05", "−0:01:01"]


def test_scores_against_a_truth_that_disagrees(study, video, tmp_path):
    truth = np.repeat([0, 1, 2, 3], [6, 94, 150, 150])
    rows = "".join(f"{frame},{ORGANS[organ]}\n" for frame, organ in enumerate(truth))
    (tmp_path / "truth.csv").write_text(f"frame,organ\n{rows}")
    values = capsule.analyse(video, truth=tmp_path / "truth.csv").values
    assert values["confusion"] == metrics.confusion_matrix(truth, study.organs).tolist()
    assert values["accuracy"] == pytest.approx(346 / 400)
    assert values["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, study.organs))
    assert values["landmark_errors"] == {"gastric": 4, "duodenal": -20, "caecal": 30}


def test_arrays(study, video):
    arrays = capsule.analyse(video, fps=2).arrays
    assert np.array_equal(arrays["organs"], study.organs) and arrays["usable"].all()
    assert np.array_equal(arrays["times"], np.arange(400) / 2)
    inside = cv2.circle(np.zeros((160, 160), np.uint8), (80, 80), 66, 1, -1) > 0
    colours = [frame[inside].mean(0)[::-1] for frame in study.frames()]
    assert np.abs(arrays["colours"] - np.array(colours)).mean() < 3


def test_redness_is_in_robust_standard_deviations():
    reddest = np.array([1, 2, 3, 4, 13.0])  # Median 3, and median absolute deviation 1.
    scores = redness_scores({"reddest": reddest, "usable": np.ones(5, bool)})
    assert scores == pytest.approx((reddest - 3) * 0.67449, abs=1e-3)


def test_words_are_the_means_of_their_descriptors():
    points = np.random.default_rng(1).integers(0, 256, (200, 8), np.uint8)
    centres = learn_words(np.split(points, 10), 5, Progress())
    nearest = vq(points.astype(np.float32), centres)[0]
    assert np.allclose(centres, [points[nearest == word].mean(0) for word in range(5)], atol=0.01)
    assert np.array_equal(bag_of_words(points, centres), np.bincount(nearest))


@pytest.mark.filterwarnings("error")
def test_a_frozen_picture_gives_only_its_own_words():
    assert len(learn_words([np.eye(3, dtype=np.uint8)] * 20, 10, Progress())) == 3


def test_a_frame_takes_the_shares_of_the_nearest_described_one():
    assert Topics(np.array([0, 5, 8]), np.eye(4)[:3]).along(9).argmax(1).tolist() == [
        0,
        0,
        0,
        1,
        1,
        1,
        1,
        2,
        2,
    ]


def test_the_pdf_holds_its_figures(application, medseg, video, tmp_path):
    quick = "--method", "published", "--samples", 20, "--words", 20, "--descriptor", "grey"
    values = medseg("capsule", video, *quick, "--out", tmp_path, "--report")
    pages = pypdf.PdfReader(tmp_path / "report.pdf").pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    assert "The study" in text and "Topic shares" in text and "Share (%)" in text
    stills = [frame for frame in values["landmarks"].values() if frame is not None]
    assert stills and all(f"Frame {frame + 1}. Unsure." in text for frame in stills)
    assert sum(len(page.images) for page in pages) > len(stills)


@pytest.mark.real_data
def test_script_and_command_agree_on_real_frames(medseg, data, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for number, frame in enumerate(sorted((data / "capsule").rglob("*.jpg"))[:120]):
        (folder / f"{number}.jpg").write_bytes(frame.read_bytes())
    result = capsule.analyse(folder, fps=2)
    assert result.values == medseg("capsule", folder, "--fps", 2, "--out", tmp_path / "out")
    with (tmp_path / "out" / "frames.csv").open(encoding="utf-8-sig") as stream:
        assert result.tables["frames"] == [
            row | {"frame": int(row["frame"])} for row in csv.DictReader(stream)
        ]


def test_a_dropped_result_frees_its_study(video):
    result = capsule.analyse(video)
    recording = weakref.ref(result._session.data)
    del result
    gc.collect()
    assert recording() is None


def test_a_red_stretch_is_marked_at_its_reddest_frame():
    scores = np.zeros(60)
    scores[[3, 4, 12, 30, 50]] = 6, 9, 7, 4.9, 5.1
    assert red_marks(scores, 5).tolist() == [4, 50]


def test_topics_are_exported_by_organ(video):
    result = capsule.analyse(video, method="published", samples=40, words=30, descriptor="grey")
    frames = np.array([row["frame"] for row in result.tables["topics"]])
    shares = np.array([[row[organ] for organ in ORGANS] for row in result.tables["topics"]])
    assert np.array_equal(result.arrays["topic_shares"][frames], shares)
    assert shares[frames < 80, 1].mean() > shares[frames >= 80, 1].mean()
    assert (np.diff(result.arrays["organs"]) >= 0).all()


def test_several_topics_can_belong_to_one_organ():
    random = np.random.default_rng(0)
    topics = np.concatenate([np.full(20, 3), random.choice([0, 2], 120), random.choice([1, 4], 60)])
    assert name_topics(np.eye(5)[topics]).argmax(1).tolist() == [2, 3, 2, 1, 3]
