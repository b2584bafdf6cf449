"""The gates that differ for one sample: by hand, or by following their populations."""

import dataclasses
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from medseg_gui.modalities.cytometry.gating.following import centre_of
from medseg_gui.modalities.cytometry.gating.gates import Boolean, Gate
from medseg_gui.modalities.cytometry.gating.pipeline import move_of, places_of
from medseg_gui.modalities.cytometry.gating.populations import Panel, populations_of
from medseg_gui.modalities.cytometry.gating.shapes import moved
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.layout import Following, PanelLayout

BY_HAND = "by hand"


@dataclasses.dataclass
class AdjustedGates:
    gates: list[Gate]
    how: dict[str, str]
    doubts: list[str]


def adjusted(
    gates: Sequence[Gate], panel: Panel, layout: PanelLayout, by_hand: Collection[str]
) -> AdjustedGates:
    """Parents move before their children, and a quadrant's boxes together. What was set by hand stays."""
    found = AdjustedGates(list(gates), {gate.id: BY_HAND for gate in gates if gate.id in by_hand}, [])
    centres = {each.gate: each.centre for each in layout.following}
    populations = populations_of(gates, panel) if centres else {}
    for identity in [key for key in populations if key in centres]:
        gate, step = populations[identity].gate, populations[identity].step
        if step is None or identity in found.how or len(step.dimensions) != len(centres[identity]):
            continue
        move = move_of(panel.sample, step, centres[identity])
        if move.doubt:
            found.doubts.append(f"{gate.name} {move.doubt}. Check the gate.")
        for index, each in enumerate(found.gates if move.shift else ()):
            is_sibling = gate.quadrants and each.quadrants == gate.quadrants
            if (each.id == identity or is_sibling) and not isinstance(each.shape, Boolean):
                found.gates[index] = replace(each, shape=moved(each.shape, move.shift))
                shares = ", ".join(f"{100 * by:+.1f} %" for by in move.shift)
                found.how[each.id] = f"followed its population ({shares} of the axes)"
        populations = populations_of(found.gates, panel) if move.shift else populations
    return found


def anchoring(layout: PanelLayout, tree: GateTree, gate: Gate) -> PanelLayout | None:
    """With the gate following from where it is in this sample. None if it holds too few events for that."""
    step = tree.step(gate.id)
    if step is None or isinstance(gate.shape, Boolean):
        return None
    if (centre := centre_of(gate.shape, places_of(tree.sample, step))) is None:
        return None
    others = (each for each in layout.following if each.gate != gate.id)
    return replace(layout, following=(*others, Following(gate.id, centre)))
