"""The frames most worth a look. They are red or unlike their surroundings, which is no sign of disease."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.capsule.automatic.tuning import SPREADS

SIZE = 100
_SURROUNDINGS = 100  # Frames that share one usual look.
_EVENT_SHARE = 0.002  # Of the study: frames this close together show one event.
_STRETCHES, _FROM_EACH = 20, 2  # So many places go to each twentieth of the study, whatever the rest holds.
_RED_WEIGHT = 2  # Redness counts double, as blood is what is most often sought.


def gallery(features: Array, redness: Array) -> tuple[int, ...]:
    """In the order of the study. `redness` is in robust standard deviations."""
    count, usable = len(features), np.flatnonzero(features["usable"])
    if not len(usable):
        return ()
    looks = np.stack([features[name][usable] / spread for name, spread in SPREADS.items()], 1)
    parts = np.array_split(looks, max(1, len(looks) // _SURROUNDINGS))
    oddness = np.concatenate([np.linalg.norm(part - np.median(part, 0), axis=1) for part in parts])
    interest = np.full(count, -np.inf)
    interest[usable] = np.maximum(oddness, _RED_WEIGHT * redness[usable])
    chosen, reach = [], max(1, int(count * _EVENT_SHARE))

    def take_best(start: int, stop: int) -> None:
        if stop > start and np.isfinite(interest[frame := start + int(interest[start:stop].argmax())]):
            chosen.append(frame)
            interest[max(0, frame - reach) : frame + reach + 1] = -np.inf

    for _ in range(SIZE - _STRETCHES * _FROM_EACH):
        take_best(0, count)
    for stretch in list(range(_STRETCHES)) * _FROM_EACH:
        take_best(count * stretch // _STRETCHES, count * (stretch + 1) // _STRETCHES)
    return tuple(sorted(chosen))
