import numpy as np
import pytest

from benchmarks import capsule_studies as studies
from medseg_gui import capsule
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.runner import Runner
from medseg_gui.core.study import Source
from medseg_gui.modalities.capsule import MODALITY
from medseg_gui.modalities.capsule.automatic import second_opinion
from medseg_gui.modalities.capsule.automatic.classifier import BowelClassifier
from medseg_gui.modalities.capsule.automatic.signs import find_cuts
from medseg_gui.modalities.capsule.example.synthetic import SyntheticStudy
from medseg_gui.modalities.capsule.landmarks.cuts import bounds_from
from medseg_gui.modalities.capsule.landmarks.organs import LANDMARKS
from medseg_gui.modalities.capsule.settings import Annotations, Confirmation
from medseg_gui.modalities.capsule.training import train
from tests import driving

RUNS = [(0, 40), (1, 4983), (2, 35_011), (3, 19_966)]
FEATURES = studies.drawn(RUNS, 1)[1]


def second_answer(runs, marks=()):
    """By a stand-in network that sees these organs, against colour that sees those of `RUNS`."""
    organs, bounds = np.repeat(*np.array(runs).T), bounds_from(Annotations(marks), 60_000)
    unaided = find_cuts(FEATURES, bounds_from(Annotations(), 60_000))
    found = second_opinion.survey(
        FEATURES["usable"],
        unaided,
        BowelClassifier((0, -5, 5, 5), 0),
        lambda frames, _: np.eye(4)[organs[frames]],
    )
    assert len(found.frames) <= 1200
    colour = find_cuts(FEATURES, bounds)
    return second_opinion.combined(found, colour, bounds, lambda limits: find_cuts(FEATURES, limits))


def test_methods_that_agree_are_sure():
    cuts = second_answer(RUNS)
    assert cuts.entries == (40, 5023, 40_034) and cuts.agreed == (True, True, True)


def test_methods_that_disagree_are_unsure_and_both_are_offered():
    cuts = second_answer([(0, 40), (1, 7000), (2, 25_000), (3, 27_960)])
    assert cuts.agreed == (True, False, False)
    assert cuts.candidates[1][:2] == (7040, 5023) and cuts.candidates[2][:2] == (40_034, 32_040)


def test_a_stomach_that_the_network_misses_is_kept_and_unsure():
    cuts = second_answer([(2, 40_034), (3, 19_966)])
    assert cuts.entries[1] == 5023 and not cuts.agreed[1]


@pytest.mark.parametrize(
    ("landmark", "frame"), [(0, 6000), (1, 45_000), (1, 10), (2, 3000), (1, None), (0, None)]
)
def test_confirmations_hold_against_the_network(landmark, frame):
    entries = second_answer(RUNS, (Confirmation(LANDMARKS[landmark], frame),)).entries
    assert entries[landmark] == (frame or 60_000) and list(entries) == sorted(entries)


def short_study(seed, folder):
    return SyntheticStudy([(1, 8), (2, 14), (3, 8)], seed, side=200).write(folder / f"{seed}.avi")


def test_a_transit_time_is_headlined_only_with_a_second_opinion(request, tmp_path):
    path = SyntheticStudy([(1, 16), (2, 30), (3, 14)], 8, side=200).write(tmp_path / "study.avi")

    def headline():
        footage = MODALITY.load(path, Progress())
        result = MODALITY.engine.analyse(footage, MODALITY.settings(fps=0.5), Annotations(), Progress())
        return MODALITY.engine.summarise(result).metrics[0].text

    assert headline() == "Unsure"
    request.getfixturevalue("networks")
    assert headline() == "1.0 min"


def test_a_clinic_trains_on_its_confirmed_studies(networks, tmp_path):
    marks = {"confirmations": tuple(map(Confirmation, LANDMARKS, (0, 8, 22)))}
    sources = [Source(short_study(seed, tmp_path), annotations=marks) for seed in range(3)]
    target = tmp_path / "own.json"
    with pytest.raises(UserError, match="There are 2"):
        train(Runner(MODALITY, MODALITY.empty_study().adding(sources[:2])), target, Progress())
    report = train(Runner(MODALITY, MODALITY.empty_study().adding(sources)), target, Progress())
    assert np.median([abs(each["error_left_out"]) for each in report.values["studies"]]) == 0
    assert capsule.analyse(short_study(9, tmp_path), classifier=target).values["landmarks"]["duodenal"] == 8


def test_training_in_the_window(networks, window, tmp_path, monkeypatch):
    window.show_tab("capsule")
    driving.drop(window, *(short_study(seed, tmp_path) for seed in range(3)))
    host, marks = window.tab.host, Annotations(tuple(map(Confirmation, LANDMARKS, (0, 8, 22))))
    for index in range(3):
        host.edit("Confirm", host.study.with_annotations(marks, index))
    monkeypatch.setattr("medseg_gui.widgets.forms.dialogs.file_to_save", lambda *_: tmp_path / "own.json")
    driving.press(window, "Train on these studies…")
    driving.wait_until(lambda: "each study left out" in str(driving.notices(window)))
    driving.settle(window)
    driving.press(window, "Use it")
    driving.settle(window)
    assert "your own classifier" in window.tab.analyser.result.method
