import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import capsule_studies as studies
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.capsule.automatic.signs import find_cuts
from medseg_gui.modalities.capsule.landmarks import marking
from medseg_gui.modalities.capsule.landmarks.cuts import bounds_from, ordered_entries, organs_from
from medseg_gui.modalities.capsule.landmarks.organs import LANDMARKS, ORGANS
from medseg_gui.modalities.capsule.measures.validation import validate
from medseg_gui.modalities.capsule.published import plsa, sift
from medseg_gui.modalities.capsule.settings import Annotations, Confirmation, Label

WHOLE = [(0, 20), (1, 300), (2, 2000), (3, 900)]
FEATURES = studies.drawn([(0, 5), (1, 30), (2, 100), (3, 40)], 0)[1]


def cuts_of(features, **marks):
    return find_cuts(features, bounds_from(Annotations(**marks), len(features)))


@pytest.mark.parametrize("parts", [(0, 1, 2, 3), (1, 2, 3), (0, 1, 2), (2, 3), (2,)])
def test_finds_the_organs_that_are_there_and_no_others(parts):
    organs, features = studies.drawn([WHOLE[part] for part in parts], seed=len(parts))
    found = organs_from(cuts_of(features).entries, len(organs))
    assert set(found) == set(parts)
    assert np.mean(found == organs) > 0.98


def test_a_landmark_is_the_first_entry():
    features = studies.drawn([(1, 300), (2, 60), (1, 100), (2, 4000), (3, 90), (2, 150), (3, 900)], 1)[1]
    assert cuts_of(features).entries[1:] == pytest.approx((300, 4460), abs=6)


def test_a_colon_that_is_left_again_is_only_a_candidate():
    cuts = cuts_of(studies.drawn([(1, 300), (2, 2000), (3, 60), (2, 900)], 2)[1])
    assert cuts.entries[2] == 3260
    assert cuts.candidates[2][0] == pytest.approx(2300, abs=6)


def test_labels_find_a_colon_that_shows_no_sign():
    features = studies.drawn(WHOLE[:3], 3)[1].copy()
    features["grain"][1500:] += 1.5
    assert cuts_of(features).entries[2] == len(features)
    labels = Label(700, "small_bowel"), Label(2200, "colon")
    assert cuts_of(features, labels=labels).entries[2] == pytest.approx(1500, abs=10)


def test_a_label_on_a_brief_colon_does_not_stretch_it():
    features = studies.drawn([(1, 300), (2, 2000), (3, 4)], 4)[1]
    assert cuts_of(features, labels=(Label(2302, "colon"),)).entries[2] == pytest.approx(2300, abs=3)


frames = st.integers(0, len(FEATURES) - 1)


@given(
    st.lists(st.tuples(st.integers(0, 2), st.none() | frames), max_size=4),
    st.lists(st.builds(Label, frames, st.sampled_from(ORGANS)), max_size=5),
)
def test_confirmations_always_hold_and_organs_stay_in_order(steps, labels):
    marks = Annotations(labels=tuple(labels))
    for landmark, frame in steps:
        marks = Annotations(marking.confirming(marks, landmark, frame), marks.labels)
    count = len(FEATURES)
    bounds = bounds_from(marks, count)
    for entries in (find_cuts(FEATURES, bounds).entries, ordered_entries(np.zeros((count, 4)), bounds)):
        assert list(entries) == sorted(entries)
        for each in marks.confirmations:
            landmark = LANDMARKS.index(each.landmark)
            assert entries[landmark] == (count if each.frame is None else each.frame)
            assert each.frame is None or organs_from(entries, count)[each.frame] == landmark + 1


def test_a_confirmation_moves_the_other_landmarks_out_of_its_way():
    entries = cuts_of(FEATURES, confirmations=(Confirmation("caecal", 20),)).entries
    assert entries[1] <= entries[2] == 20


def test_plsa_recovers_planted_topics():
    random = np.random.default_rng(0)
    words, shares = random.dirichlet(np.full(60, 0.1), 4), random.dirichlet(np.full(4, 0.2), 200)
    counts = random.multinomial(400, shares @ words)
    fitted = plsa.fit_topics(counts, 4, Progress())
    order = np.abs(words[:, None] - fitted).sum(2).argmin(1)
    assert np.abs(plsa.topic_shares(counts, fitted[order]) - shares).mean() < 0.03


@pytest.mark.parametrize(("descriptor", "values"), [("grey", 128), ("rgb", 384), ("hsv", 384)])
def test_sift_has_the_published_length(study, descriptor, values):
    found = sift.describe(study.pictures[60], np.full((160, 160), 255, np.uint8), descriptor)
    assert len(found) > 10 and found.shape[1] == values


@pytest.mark.real_data
def test_kvasir_capsule(data):
    truths = [studies.kvasir_organs(data, name) for name in studies.KVASIR]
    features = [studies.kvasir_features(data, name) for name in studies.KVASIR]
    found = [organs_from(cuts_of(each).entries, len(each)) for each in features]
    assert validate(np.concatenate(truths), np.concatenate(found), [None] * 3).balanced_accuracy >= 0.85
    assert 3 not in found[0] and 3 not in found[1]


@pytest.mark.real_data
def test_galar_run_lengths_with_slips(data):
    slipping = {k: runs for k, runs in studies.galar_runs(data).items() if len(runs) > 5}
    for seed, runs in slipping.items():
        organs, features = studies.drawn(runs, seed)
        for landmark, offered in enumerate(cuts_of(features).candidates[1:], 1):
            if entry := np.argmax(organs > landmark):
                assert np.abs(np.array(offered) - entry).min() <= 0.002 * len(organs), seed
