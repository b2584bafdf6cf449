"""Cold digits, sides and recordings. Seeds from 100 and even-numbered subjects were held out."""

import time
from dataclasses import replace

import cv2
import numpy as np

from benchmarks.harness import DATA, command, duration, seconds, window
from medseg_gui import thermal
from medseg_gui.core.regions import rasterise
from medseg_gui.modalities.thermal.example.limbs import Limb
from medseg_gui.modalities.thermal.sides.pairing import compared, pair_between
from medseg_gui.modalities.thermal.templates.fitting import zones_on
from tests import driving
from tests.modalities.thermal.cameras import fff
from tests.modalities.thermal.test_limbs import digits_dice
from tests.modalities.thermal.test_sequences import TAU, hand_at

FULL = (480, 640)


def speed(folder):
    left, right = Limb(100, "sole", FULL), Limb(101, "sole", FULL, mirrored=True, turn=15)
    given = left.celsius(), left.mask(), right.celsius(), right.mask(), (0, 0)
    yield "640 × 480, aligning and subtracting a pair", duration(seconds(lambda: pair_between(*given), 5))
    distinct = [hand_at(frame, 100, FULL, 10).celsius(frame) for frame in range(50)]
    for count in (300, 5000):
        with (folder / f"{count}.seq").open("wb") as stream:
            for frame in range(count):
                stream.write(fff(distinct[frame * 50 // count], seconds=frame / 30))
    yield (
        "Command, 5,000 frames of 640 × 480, six regions",
        command("thermal", folder / "5000.seq", "--template", "hand"),
    )
    (folder / "5000.seq").unlink()
    with window("thermal") as shown:
        yield "Drop, 300 such frames", shown.time_drop(folder / "300.seq")
        shown.tab.host.set_settings(replace(shown.tab.host.settings, template="hand"))
        driving.settle(shown)
        yield "Playing them with the mask and six regions", _playing(shown)


def _playing(shown):
    pictures, painted = shown.tab.workbench.view.pictures, set()
    timeline = pictures.player.timeline
    pictures.viewer.canvas.scene().sigPrepareForPaint.connect(lambda: painted.add(timeline.frame))
    timeline.speed.setCurrentIndex(timeline.speed.findData(120))
    timeline.play.setChecked(True)
    start = time.perf_counter()
    driving.wait_until(lambda: time.perf_counter() > start + 2)
    timeline.play.setChecked(False)
    return f"up to {len(painted) / 2:.0f} frames/s"


def accuracy(folder):
    for kind in ("hand", "sole"):
        scores = [digits_dice(_cold(seed, kind)) for seed in range(100, 160)]
        yield (
            f"Dice on the digits of 60 simulated {kind}s",
            f"{np.mean(scores):.3f} (worst {min(scores):.2f})",
        )
    errors = []
    for seed in range(100, 106):
        frames = np.array([hand_at(frame, seed).celsius(frame) for frame in range(32)])
        fingers = thermal.analyse(frames, template="hand", interval=15).values["recovery"][1:6]
        errors += [abs(each["t63"] / TAU - 1) for each in fingers]
    yield (
        f"63 % recovery of {len(errors)} moving fingers",
        f"median error {np.median(errors):.1%}, worst {max(errors):.1%}",
    )
    if DATA.is_dir():
        yield from _pairs()


def _cold(seed, kind):
    random = np.random.default_rng(seed)
    room, shape = random.uniform(19, 27), ((120, 160), (240, 320), FULL)[seed % 3]
    warmest, below, turn, noise = random.uniform((28, 3, -25, 0.03), (34, 8, 25, 0.12))
    return Limb(seed, kind, shape, room, warmest, room - below, seed % 2 == 1, turn=turn, noise=noise)


def _pairs():
    files = [
        file for file in sorted((DATA / "thermal" / "plantar").iterdir()) if int(file.name[2:5]) % 2 == 0
    ]
    feet = [thermal.analyse(file).arrays["temperatures"] for file in files]
    random, dices, flags, found = (
        np.random.default_rng(100),
        [],
        {"CG": [], "DM": []},
        {"disc": [], "bell": []},
    )
    for file, left, right in zip(files[::2], feet[::2], feet[1::2], strict=True):
        mask = np.isfinite(left)
        zones = {zone.name: rasterise(zone.polygon, mask.shape) for zone in zones_on("sole", mask, mask)}

        def sides(celsius, mask=mask, right=right, zones=zones):
            return compared(pair_between(celsius, mask, right, np.isfinite(right), (0, 0)), zones)

        dices.append(sides(left).pair.overlay.dice)
        flags[file.name[:2]].append(any(each.reaches(2.2) for each in sides(left).contrasts))
        radius, depth = (
            0.035 * len(left),
            cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1],
        )
        for place in random.choice(np.argwhere(depth > 0.8 * radius), 4):
            away = np.hypot(*(np.indices(mask.shape) - place[:, None, None])) / radius
            right_ones = [
                name for name, zone in zones.items() if zone[away < 1].mean() > 0.2 or zone[tuple(place)]
            ]
            for shape, spot in (("disc", away < 1), ("bell", np.exp(-(away**2) / 1.28))):
                found[shape].append(sides((left + 2.5 * spot).astype(np.float32)).spot.region in right_ones)
    yield (
        f"Dice of {len(dices)} real pairs, before bending",
        f"median {np.median(dices):.3f}, worst {min(dices):.2f}",
    )
    for shape, hits in found.items():
        yield f"A planted {shape} of 2.5 °C is found in its region", f"{np.mean(hits):.1%} of {len(hits)}"
    for group, flagged in flags.items():
        yield f"Pairs with a flag at 2.2 °C, {group}", f"{sum(flagged)} of {len(flagged)}"
