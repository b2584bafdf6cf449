"""Volumes from one click and Carry, on simulated CT. The truth is counted on a grid finer than the scan's."""

import nibabel
import numpy as np
from scipy import ndimage

from medseg_gui import image

PIXEL_MM, SIDE, FINE = 0.75, 128, 3
TISSUES = {  # The organ's, the lesion's and the vessels' Hounsfield units, the noise's SD, and the window.
    "lung nodule": (-820, 30, 40, 25, (-600, 1500)),
    "kidney cyst": (170, 10, 220, 15, (40, 400)),
    "liver lesion": (110, 55, 170, 12, (60, 160)),
}
HELD_OUT = range(100, 108)


def scan(kind, seed):
    """A lobed lesion beside vessels: (slices, rows, columns), its share of each voxel, and the spacing."""
    rng = np.random.default_rng(seed)
    organ, lesion, vessel, noise, _ = TISSUES[kind]
    radii, spacing = rng.uniform(6, 18) * rng.uniform(0.8, 1.25, 3), rng.choice([1.5, 2.0, 3.0])
    slices = 2 * int(1.3 * radii[0] / spacing) + 7
    steps = np.array([spacing, PIXEL_MM, PIXEL_MM]) / FINE
    sizes = FINE * np.array([slices, SIDE, SIDE])
    axes = [(np.arange(size) - (size - 1) / 2) * step for size, step in zip(sizes, steps, strict=True)]
    z, y, x = np.meshgrid(*(each.astype(np.float32) for each in axes), indexing="ij", sparse=True)
    z, x = z + rng.uniform(-0.5, 0.5) * spacing, x - rng.uniform(-0.4, 0.4) * z
    reach = np.sqrt((z / radii[0]) ** 2 + (y / radii[1]) ** 2 + (x / radii[2]) ** 2)
    for a, b, c in rng.normal(0, 2 / radii.mean(), (3, 3)):
        reach += 0.07 * np.sin(a * z + b * y + c * x + rng.uniform(0, 7))
    values = np.full(reach.shape, organ, np.float32)
    for angle in rng.uniform(0, 7, 6):
        row, column = rng.uniform(1.1, 2.2) * radii[1:] * (np.sin(angle), np.cos(angle))
        slope = rng.normal()
        values[np.hypot(y - row - 0.5 * slope * z, x - column) < rng.uniform(0.8, 2)] = vessel
    values[reach < 1] = lesion
    blurred = ndimage.gaussian_filter(_voxels(values), (0, 0.7, 0.7))
    grain = ndimage.gaussian_filter(rng.normal(size=blurred.shape), (0, 0.6, 0.6))
    return blurred + noise * grain / grain.std(), _voxels(reach < 1), spacing


def _voxels(fine):
    return fine.reshape(-1, FINE, SIDE, FINE, SIDE, FINE).mean(axis=(1, 3, 5), dtype=np.float32)


def volume_error(folder, kind, seed, picker):
    """In per cent, after a click in the middle of the middle slice."""
    values, share, spacing = scan(kind, seed)
    path, (level, window) = folder / f"{kind} {seed}.nii", TISSUES[kind][-1]
    saved = nibabel.Nifti1Image(values.T.astype(np.int16), np.diag([PIXEL_MM, PIXEL_MM, spacing, 1]))
    saved.header.set_xyzt_units("mm")
    saved.to_filename(path)
    options = {"frame": len(values) // 2 + 1, "picker": picker, "level": level, "window": window}
    (found,) = image.analyse(path, point=(SIDE / 2, SIDE / 2), **options).values["objects"]
    return 100 * ((found["volume_mm3"] or 0) / (share.sum() * PIXEL_MM**2 * spacing) - 1)


def accuracy(folder, pickers):
    for picker in pickers:
        for kind in TISSUES:
            errors = np.array([volume_error(folder, kind, seed, picker) for seed in HELD_OUT])
            text = f"median {np.median(errors):+.1f} %, from {errors.min():+.1f} to {errors.max():+.1f}"
            yield f"Volume from one click, {picker}, simulated {kind} ({len(errors)})", text
