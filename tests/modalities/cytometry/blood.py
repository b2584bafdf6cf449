"""Simulated blood for a lymphocyte-subset panel, and single-stain controls, with known truth."""

import numpy as np

from tests.modalities.cytometry.files import write_fcs

STAINS = {
    "FITC-A": "CD3",
    "PE-A": "CD16+CD56",
    "PerCP-A": "CD45",
    "PE-Cy7-A": "CD4",
    "APC-A": "CD19",
    "APC-Cy7-A": "CD8",
}
# Share, forward and side scatter, and the brightness of each stain.
KINDS = {
    "CD4": (0.16, 70e3, 25e3, (9e3, 0, 25e3, 8e3, 0, 0)),
    "CD8": (0.08, 70e3, 26e3, (8e3, 0, 25e3, 0, 0, 12e3)),
    "B": (0.04, 68e3, 23e3, (0, 0, 22e3, 0, 7e3, 0)),
    "NK": (0.04, 74e3, 29e3, (0, 6e3, 22e3, 0, 0, 0)),
    "monocytes": (0.08, 110e3, 85e3, (0, 300, 13e3, 900, 0, 0)),
    "granulocytes": (0.6, 130e3, 170e3, (0, 9e3, 3500, 0, 0, 0)),
}
SPILLOVER = np.eye(6) + 0.18 * np.eye(6, k=1) + 0.03 * np.eye(6, k=-1) + 0.04 * np.eye(6, k=2)


def write_blood(path, events=20_000, seed=0, gain=1.0, shares=None, keywords=None):
    """Returns the path, and each kind's true count."""
    random = np.random.default_rng(seed)
    weights = np.array([(shares or {}).get(name, kind[0]) for name, kind in KINDS.items()])
    kinds = random.choice(len(KINDS), events, p=weights / weights.sum())
    scatter = np.array([kind[1:3] for kind in KINDS.values()])[kinds] * random.lognormal(0, 0.13, (events, 2))
    light = (
        np.array([kind[3] for kind in KINDS.values()])[kinds] * random.lognormal(0, 0.22, (events, 6)) * gain
    )
    light = light @ SPILLOVER
    light += random.normal(0, 1, light.shape) * np.sqrt(60**2 + light)
    ticks = np.cumsum(random.exponential(1, events))
    spillover = ",".join(map(str, [6, *STAINS, *SPILLOVER.ravel()]))
    marked = {f"$P{number}S": marker for number, marker in enumerate(STAINS.values(), 3)}
    marked |= {"$SPILLOVER": spillover, "$TIMESTEP": 0.002, "MEDSEG_SYNTHETIC": 1} | (keywords or {})
    write_fcs(path, np.c_[scatter, light, ticks], ["FSC-A", "SSC-A", *STAINS, "Time"], marked)
    return path, dict(zip(KINDS, np.bincount(kinds, minlength=len(KINDS)).tolist(), strict=True))


def write_control(path, dye, positive=0.5, cells=False, seed=0, brightness=20_000, events=10_000):
    """`dye` is a row of SPILLOVER, or None. Cells are autofluorescent and broad, and come with debris."""
    random = np.random.default_rng([seed, 9 if dye is None else dye])
    stained = (random.random(events) < positive) & (dye is not None)
    debris = ~stained & (random.random(events) < 0.4 * cells)
    light = np.outer(
        np.where(debris, 10, 250 if cells else 60) * random.lognormal(0, 0.3, events), np.linspace(1, 0.4, 6)
    )
    light += np.outer(
        stained * brightness * random.lognormal(0, 0.5 if cells else 0.08, events), SPILLOVER[dye or 0]
    )
    light += random.normal(0, 1, light.shape) * np.sqrt(30**2 + 2 * light)
    scatter = np.where(debris, 15e3, 80e3)[:, None] * random.lognormal(0, 0.1, (events, 2))
    return write_fcs(path, np.c_[scatter, np.minimum(light, 262143)], ["FSC-A", "SSC-A", *STAINS])
