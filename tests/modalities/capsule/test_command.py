import cv2
import numpy as np
import pytest

from medseg_gui.core.progress import Progress
from medseg_gui.core.report import ReportOptions
from medseg_gui.modalities import MODALITIES, capsule, cardiac
from medseg_gui.modalities.capsule.engine import ENGINE
from medseg_gui.modalities.capsule.example.synthetic import SyntheticStudy
from medseg_gui.modalities.capsule.landmarks.organs import ORGANS
from medseg_gui.modalities.capsule.readers.field import find_field
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding
from medseg_gui.modalities.capsule.settings import Annotations, Settings
from medseg_gui.shell.routing import route

TRUE = {"gastric": 10, "duodenal": 80, "caecal": 280}


def sheet(path, text):
    path.write_text(text, encoding="utf-8")
    return path


@pytest.fixture
def truth(study, tmp_path):
    rows = "".join(f"{frame},{ORGANS[organ]}\n" for frame, organ in enumerate(study.organs))
    return sheet(tmp_path / "truth.csv", f"frame,organ\n{rows}")


def test_writes_every_frame_and_scores_it(medseg, video, truth, tmp_path):
    result = medseg("capsule", video, "--truth", truth, "--out", tmp_path / "out")
    assert result["frames"] == 400 and result["landmarks"] == TRUE
    assert result["balanced_accuracy"] == 1 and set(result["landmark_errors"].values()) == {0}
    assert (tmp_path / "out" / "frames.csv").read_text(encoding="utf-8-sig") == truth.read_text()
    assert [frame in range(150, 153) for frame in result["red_marks"]] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "Study 7\n\nFrame;Organ\n0;Mouth\n\n10;STOMACH\n80;Small bowel\n280; colon \n",
        "organ\tframe\nesophagus\t1\nstomach\t11\nsmall-intestine\t81\ncolon\t281\ncolon\t400\n",
        "frame,organ\n1.jpg,oesophagus\n11.jpg,stomach\n81.jpg,small_bowel\n281.jpg,colon\n",
    ],
)
def test_truth_as_people_save_it(medseg, folder, tmp_path, text):
    assert medseg("capsule", folder, "--truth", sheet(tmp_path / "t.csv", text))["true_landmarks"] == TRUE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,organ\n1,liver\n", "liver"),
        ("frame,organ\n900,colon\n", "400 frames"),
        ("frame,organ\n1,colon\n1,stomach\n", "two organs"),
        ("a,b\n1,2\n", "frame and organ"),
    ],
)
def test_bad_truth_names_its_cause(refusal, video, tmp_path, text, cause):
    assert cause in refusal("capsule", video, "--truth", sheet(tmp_path / "t.csv", text))


def test_times_never_come_from_the_playback_rate(medseg, video, tmp_path):
    def seconds(*options):
        return medseg("capsule", video, *options)["transit"]["small_bowel"]["seconds"]

    assert seconds() is None
    assert seconds("--fps", 2) == 100
    overnight = "frame,time\n0,23:00:00\n80,23:30:00\n280,1:30:00\n"
    assert seconds("--timestamps", sheet(tmp_path / "a.csv", overnight)) == 7200
    assert seconds("--timestamps", sheet(tmp_path / "b.csv", "frame;time_s\n0;0,5\n100;10,5\n")) is None


def test_not_reached_differs_from_cut_off(medseg, video, tmp_path):
    slow = medseg("capsule", SyntheticStudy([(1, 40), (2, 120)]).write(tmp_path / "slow.avi"))
    assert slow["landmark_details"]["caecal"]["status"] == "not_reached"
    (tmp_path / "cut.avi").write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    cut = medseg("capsule", tmp_path / "cut.avi")
    assert cut["landmark_details"]["caecal"]["status"] == "recording_incomplete"
    assert cut["landmarks"]["duodenal"] == 80 and "incomplete" in cut["notices"][0]


def test_an_untidy_folder_stays_usable(medseg, folder):
    for number in range(120, 140):
        cv2.imwrite(str(folder / f"{number}.jpg"), np.zeros((160, 160, 3), np.uint8))
    (folder / "200.jpg").write_bytes((folder / "200.jpg").read_bytes()[:900])
    cv2.imwrite(str(folder / "201.jpg"), np.full((50, 70, 3), 99, np.uint8))
    cv2.imwrite(str(folder / "Jane Doe.png"), np.zeros((9, 9), np.uint8))
    (folder / "notes.txt").write_text("")
    result = medseg("capsule", folder)
    assert result["frames"] == 400 and result["landmarks"] == TRUE and result["unusable_frames"] == 22
    text = " ".join(result["notices"])
    assert "200, 201" in text and "black" in text and "not frames" in text and "Jane" not in text


def test_a_black_study_is_refused(refusal, tmp_path):
    for number in range(3):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.zeros((64, 64, 3), np.uint8))
    assert "black" in refusal("capsule", tmp_path)


def test_published_methods(medseg, refusal, video, truth, tmp_path):
    quick = "capsule", video, "--samples", 30, "--words", 40, "--descriptor", "grey", "--truth", truth
    medseg(*quick, "--method", "published", "--out", tmp_path / "out")
    topics = np.loadtxt(tmp_path / "out" / "topics.csv", delimiter=",", skiprows=1)
    assert len(topics) > 30 and np.allclose(topics[:, 1:].sum(1), 1)
    assert "two organs" in refusal(*quick, "--method", "svm-rbf")
    labels = sheet(tmp_path / "l.csv", "\n".join(truth.read_text().splitlines()[::8]))
    for method in ("svm-linear", "svm-rbf"):
        assert medseg(*quick, "--method", method, "--labels", labels)["accuracy"] > 0.7


def test_burned_in_text_is_exported_only_on_request(video):
    recording = ENGINE.load(video, Progress())
    result = ENGINE.analyse(
        recording, Settings(), Annotations(bookmarks=(CapsuleFinding(7, "x"),)), Progress()
    )
    for identifiers in (False, True):
        blocks = ENGINE.report(recording, result, ReportOptions("", identifiers)).blocks
        stills = [block.layers[0].values for block in blocks if getattr(block, "equal_scales", False)]
        assert [still[:9, :40].any() for still in stills] == [identifiers] * 4


@pytest.mark.parametrize("ink", [(255, 255, 255), (0, 0, 0)])
def test_text_over_the_gut_is_masked_and_little_else(study, ink):
    def lettered(frame, colour):
        return cv2.putText(frame, "DOE 1961", (40, 110), cv2.FONT_HERSHEY_SIMPLEX, 0.4, colour)

    frames = list(study.frames())[::25]
    clean = find_field(frames).mask > 0
    assert clean.mean() == pytest.approx(np.pi * 0.45**2, abs=0.02)
    mask = find_field([lettered(frame, ink) for frame in frames]).mask > 0
    assert not mask[lettered(np.zeros((160, 160), np.uint8), 255) > 128].any()
    assert mask.sum() > 0.9 * clean.sum()


def test_dropped_files_find_their_place(video, folder, truth):
    other = next(each for each in MODALITIES if each.name == "table")
    routes = route([video, folder], MODALITIES, other, False)
    assert routes.opened == {capsule.MODALITY: [video, folder]} and cardiac.MODALITY in routes.others
    assert route([truth], MODALITIES, capsule.MODALITY, True).attached == [(capsule.MODALITY, "truth", truth)]
