"""A sign-off holds for exactly what was signed."""

import hashlib
import json

import msgspec

from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.settings import Annotations, Settings


def basis_of(tree: GateTree, assessment: Assessment, settings: Settings, annotations: Annotations) -> str:
    """A hash of a result and of the files, gates, compensation and choices behind it."""
    parts = [
        [fingerprint(path) for path in (tree.sample.path, settings.library) if path],
        [[gate.id, gate.parent, gate.shape, gate.dimensions, gate.outside] for gate in tree.gates],
        tree.panel.compensation.applied,
        [settings.data_set, settings.method, settings.threshold, settings.markers, settings.denominator],
        [settings.detection_limit, settings.quantification_limit, settings.required_cells],
        [
            assessment.manual_gate,
            annotations.blast_clusters,
            assessment.stated.source,
            assessment.stated.statement,
        ],
    ]
    # Rounded, so that a workspace signed on one machine stays signed on another.
    plain = json.loads(msgspec.json.encode(parts), parse_float=_rounded, parse_int=_rounded)
    return hashlib.sha256(msgspec.json.encode(plain)).hexdigest()


def _rounded(number: str) -> str:
    return f"{float(number):.6g}"
