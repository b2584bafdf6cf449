"""The Capsule tab on generated studies and on Kvasir-Capsule key frames. `speed` needs the ffmpeg program."""

import os
import subprocess
import time
from unittest import mock

import cv2
import numpy as np

from benchmarks import capsule_classifier as training
from benchmarks import capsule_studies as studies
from benchmarks.harness import DATA, command, duration, seconds, window
from medseg_gui.core.progress import Progress
from medseg_gui.formats.indexed_video import IndexedVideo
from medseg_gui.formats.video import frames_of, open_capture
from medseg_gui.modalities.capsule.automatic import classifier
from medseg_gui.modalities.capsule.automatic.signs import find_cuts
from medseg_gui.modalities.capsule.example.synthetic import SyntheticStudy
from medseg_gui.modalities.capsule.landmarks.cuts import best_cut, bounds_from
from medseg_gui.modalities.capsule.landmarks.organs import ORGANS
from medseg_gui.modalities.capsule.measures.validation import validate
from medseg_gui.modalities.capsule.pipeline import analyse
from medseg_gui.modalities.capsule.published import sift
from medseg_gui.modalities.capsule.readers.footage import load
from medseg_gui.modalities.capsule.settings import Annotations, Confirmation, Label, Settings
from medseg_gui.networks.catalogue import DINO
from tests import driving

CLIP = 500
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p"]
UNEVEN = ["-vf", "setpts='(N+9*floor(N/7)+40*floor(N/90))/25/TB'", "-fps_mode", "vfr"]
SEEK_CASES = {
    "constant-rate H.264, key frame every 50": ("constant.mp4", [*H264, "-g", "50"]),
    "variable-rate H.264, key frame every 50": ("variable.mp4", [*UNEVEN, *H264, "-g", "50"]),
    "H.264, key frame every 250": ("sparse.mp4", [*H264, "-g", "250", "-sc_threshold", "0"]),
    "MPEG-1": ("first.mpg", ["-c:v", "mpeg1video", "-bf", "2", "-q:v", "4"]),
    "Motion JPEG": ("motion.avi", ["-c:v", "mjpeg", "-q:v", "4"]),
}


def speed(folder):
    clips = [
        SyntheticStudy([(organ, CLIP)], seed=11, side=336, scenes=12).write(folder / f"{organ}.avi")
        for organ in (1, 2, 3)
    ]
    encoded = [_ffmpeg(["-i", clip, *H264, "-g", "50"], clip.with_suffix(".mp4")) for clip in clips]
    small, large = (_joined(encoded, scale, folder / f"study{scale}.mp4") for scale in (1, 10))
    with mock.patch.dict(os.environ, MEDSEG_NETWORKS=str(folder / "none")):
        yield from _by_colour(folder, clips, small, large)
    if DINO.is_installed:
        yield from _with_network(large)
    source = _joined(clips, 0, folder / "source.avi")
    for name, (file, options) in SEEK_CASES.items():
        yield f"100 random seeks, {name}", _seeks(_ffmpeg(["-i", source, *options], folder / file))


def _with_network(large):
    with window("capsule") as shown:
        analyser, view = shown.tab.analyser, shown.tab.workbench.view
        driving.drop(shown, large, wait=False)
        driving.wait_until(lambda: view._editor.result and view._editor.result.measured)
        start = time.perf_counter()
        yield "Quad view set to 40 frames/s, while the network runs", _quad_rate(view, 40)
        driving.wait_until(lambda: view._editor.final, seconds=600)
        yield "The network's answer after the first, 60,000 frames", duration(time.perf_counter() - start)
        yield (
            "Its landmarks, truly 0, 5,000 and 40,000",
            str([each.frame for each in analyser.result.landmarks]),
        )
        yield "Quad view set to 120 frames/s", _quad_rate(view, 120)


def _quad_rate(view, speed):
    """Playing skips no frame, so the distance covered is what was shown."""
    view.panes.setCurrentText("Quad")
    view.timeline.speed.setCurrentIndex(view.timeline.speed.findData(speed))
    first, start = view.timeline.frame, time.perf_counter()
    view.timeline.play.setChecked(True)
    driving.wait_until(lambda: time.perf_counter() > start + 4)
    view.timeline.play.setChecked(False)
    return f"{(view.timeline.frame - first) / (time.perf_counter() - start):.0f} frames/s"


def _by_colour(folder, clips, small, large):
    recording = load(small, Progress())
    pictures = [recording.picture(frame) for frame in range(0, 120, 6)]
    peer = 20 / seconds(lambda: [sift.describe(each, recording.field.mask, "rgb") for each in pictures], 1)
    yield "RGB-SIFT on every frame, descriptors alone", f"{peer:.1f} frames/s"
    short, long = (command("capsule", path, "--out", folder / "out") for path in (small, large))
    yield "Command, 6,000 frames of H.264 at 336 px", str(short)
    yield "Command, 60,000 frames", f"{long}: {60_000 / long.seconds / peer:.0f} times faster than RGB-SIFT"
    yield "Growth at ten times the frames", f"{long.seconds / short.seconds:.1f} times as long"
    frames = _as_folder(clips, folder / "frames", 6000)
    yield "Command, folder of 6,000 JPEG frames", str(command("capsule", frames, "--out", folder / "out"))
    yield "Command, as published, 60,000 frames", str(command("capsule", large, "--method", "published"))
    with window("capsule") as shown:
        yield "Window, 6,000 frames", shown.time_drop(small)
        yield "Window, 60,000 frames", shown.time_drop(large)
        yield from _controls(shown)
        yield "Window, folder of 6,000 JPEG frames", shown.time_drop(frames)


def _ffmpeg(arguments, target):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments, target], check=True)
    return target


def _joined(clips, scale, target):
    """Stomach, small bowel and colon as 1 : 7 : 4 times `scale` clips, or with 0 one of each."""
    listing = target.with_suffix(".txt")
    counts = [share * scale or 1 for share in (1, 7, 4)]
    listing.write_text("".join(f"file '{clip.name}'\n" * n for clip, n in zip(clips, counts, strict=True)))
    return _ffmpeg(["-f", "concat", "-i", listing, "-c", "copy"], target)


def _as_folder(clips, folder, count):
    folder.mkdir()
    files = [cv2.imencode(".jpg", frame)[1] for clip in clips for frame in frames_of(open_capture(clip))]
    for index in range(count):
        files[index * len(files) // count].tofile(folder / f"{index}.jpg")
    return folder


def _controls(shown):
    view = shown.tab.workbench.view
    shown.watch()
    yield "Evidence slider, 60,000 frames", shown.time_setting("colon_evidence", (0.6, 0.8, 1.2, 1.4))
    marks = [Annotations((Confirmation("duodenal", frame),)) for frame in range(4000, 6000, 400)]
    times = [shown.until_shown(lambda m=mark: shown.tab.host.annotate("", m)) for mark in marks]
    yield "Confirmation to the rest re-solved", _spread(times)
    jumps = np.random.default_rng(0).integers(60_000, size=50).tolist()
    for name, frames in (("Jump", jumps), ("Step back", range(30_000, 29_900, -1))):
        times = [seconds(lambda f=frame: (view.timeline.go_to(f), view.repaint()), 1) for frame in frames]
        yield f"{name} to repainted frame", _spread(times)


def _spread(times):
    return f"median {duration(np.median(times))}, worst {duration(max(times))}"


def _seeks(path):
    true = [hash(frame.tobytes()) for frame in frames_of(open_capture(path))]
    video, plain, times, wrong, peer_wrong = IndexedVideo(path), open_capture(path), [], 0, 0
    while video.advance() is not None:
        pass
    for index in np.random.default_rng(0).integers(len(true), size=100).tolist():
        start = time.perf_counter()
        frame = video.read(index)
        times.append(time.perf_counter() - start)
        wrong += hash(frame.tobytes()) != true[index]
        plain.set(cv2.CAP_PROP_POS_FRAMES, index)
        decoded, frame = plain.read()
        peer_wrong += not decoded or hash(frame.tobytes()) != true[index]
    return f"{wrong} wrong (OpenCV's own seek: {peer_wrong}); {_spread(times)}"


def accuracy(folder):
    if not DATA.is_dir():
        return
    yield from _kvasir()
    if DINO.is_installed:
        yield from _left_out()
    real = {name: studies.kvasir_features(DATA, name) for name in studies.KVASIR}
    yield from _galar("drawn frames", studies.drawn)
    yield from _galar("reshuffled real frames", lambda runs, seed: studies.reshuffled(runs, seed, DATA, real))


def _kvasir():
    truths = [studies.kvasir_organs(DATA, name) for name in studies.KVASIR]
    recordings = [load(DATA / "capsule" / "kvasir_capsule" / name, Progress()) for name in studies.KVASIR]
    cases = {
        "default": (Settings(), False),
        "default, one label for each organ": (Settings(), True),
        **{
            f"as published, {each}": (Settings(method="published", descriptor=each), False)
            for each in ("rgb", "hsv", "grey")
        },
        "as published, rgb, four topics": (Settings(method="published", topics=4), False),
        **{
            f"{each}, one label for each organ": (Settings(method=each), True)
            for each in ("svm-linear", "svm-rbf")
        },
    }
    for name, (settings, labelled) in cases.items():
        found = [
            analyse(recording, settings, _middles(truth) if labelled else Annotations(), Progress()).organs
            for recording, truth in zip(recordings, truths, strict=True)
        ]
        score = validate(np.concatenate(truths), np.concatenate(found), [None] * 3).balanced_accuracy
        invented = sum(int(((a == 3) & (b != 3)).sum()) for a, b in zip(found[:2], truths, strict=False))
        yield f"Kvasir-Capsule, {name}", f"balanced accuracy {score:.3f}; {invented} colon frames invented"


def _left_out():
    """By a classifier trained without the study, through its own camera and two simulated ones."""
    examples = {name: training.real_examples(name) for name in studies.KVASIR}
    drawn = training.drawn_examples()
    for name in studies.KVASIR:
        model = classifier.fit([drawn, *(each for other, each in examples.items() if other != name)])
        footage = load(DATA / "capsule" / "kvasir_capsule" / name, Progress())
        described, is_bowel = examples[name]
        pictures = [footage.field.crop(footage.picture(frame))[..., ::-1] for frame in range(len(is_bowel))]
        seen = [described] + [
            np.array(
                [
                    classifier.describe(studies.through_camera(each, *camera)[..., ::-1], Progress())
                    for each in pictures
                ]
            )
            for camera in studies.CAMERAS[-2:]
        ]
        true = int(is_bowel.argmax())
        errors = [best_cut(model.evidence(each), 0, len(each)) - true for each in seen]
        colour = find_cuts(footage.features(), bounds_from(Annotations(), len(footage))).entries[1] - true
        yield f"Pylorus of {name}, left out", f"key frames late: network {errors}, colour {colour}"


def _middles(truth):
    middles = {organ: int(np.median(np.flatnonzero(truth == organ))) for organ in np.unique(truth)}
    return Annotations(labels=tuple(Label(frame, ORGANS[organ]) for organ, frame in middles.items()))


def _galar(kind, generate):
    outcomes = {landmark: ([], [], []) for landmark in ("duodenal", "caecal")}
    for number, runs in studies.galar_runs(DATA).items():
        organs, features = generate(runs, number + 1000)
        count = len(organs)
        cuts = find_cuts(features, bounds_from(Annotations(), count))
        for landmark, (hits, errors, absences) in enumerate(outcomes.values(), 1):
            true = int(np.argmax(organs > landmark))
            if true:
                distances = np.abs(np.array(cuts.candidates[landmark]) - true)
                hits.append(distances.min() <= 0.002 * count)
                errors.append(distances[0])
            else:
                absences.append(cuts.entries[landmark] in (0, count))
    for name, (hits, errors, absences) in outcomes.items():
        yield (
            f"Galar run lengths, {kind}, {name}",
            f"a candidate within 0.2 % in {sum(hits)} of {len(hits)}; the first off by median "
            f"{np.median(errors):.0f}, 90th percentile {np.percentile(errors, 90):.0f}, "
            f"worst {max(errors):,} "
            f"frames; rightly absent in {sum(absences)} of {len(absences)}",
        )
