"""A sign-off from workspace format 1 is a hash. It holds while the result is exactly what was signed."""

import hashlib
import json
from collections.abc import Callable

import msgspec

from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.modalities.cytometry.mrd.statement import Statement
from medseg_gui.modalities.cytometry.mrd.stored import HashedSignOff
from medseg_gui.modalities.cytometry.result import Result

VERSION = "0.1.0"
_FARTHEST = 10_000  # Events from today's count at which the search for the signed one ends.


def signed_statement(result: Result, sign_off: HashedSignOff) -> Statement | None:
    """What was signed, if only the automatic count has changed: counts are tried until the hash fits."""
    assert result.mrd is not None
    now, basis = result.mrd.stated.statement, _hasher(result)
    if basis(now) == sign_off.basis:
        return now
    if now.count is None or result.mrd.stated.source != "library":
        return None
    nearby = range(max(0, now.count - _FARTHEST), min(now.denominator, now.count + _FARTHEST) + 1)
    for count in sorted(nearby, key=lambda count: abs(count - (now.count or 0))):
        for atypical in (0, count + 1):
            if (
                basis(then := Statement.of(count, now.denominator, result.settings, atypical))
                == sign_off.basis
            ):
                return then
    return None


def _hasher(result: Result) -> Callable[[Statement], str]:
    tree, settings, assessment = result.tree, result.settings, result.mrd
    assert assessment is not None
    parts = [
        [fingerprint(path) for path in (tree.sample.path, settings.library) if path],
        [[gate.id, gate.parent, gate.shape, gate.dimensions, gate.outside] for gate in tree.gates],
        tree.panel.compensation.applied,
        [settings.data_set, settings.method, settings.threshold, settings.markers, settings.denominator],
        [settings.detection_limit, settings.quantification_limit, settings.required_cells],
        [assessment.manual_gate, result.annotations.blast_clusters, assessment.stated.source],
    ]
    plain = json.loads(msgspec.json.encode(parts), parse_float=_rounded, parse_int=_rounded)
    start = hashlib.sha256(msgspec.json.encode(plain).removesuffix(b"]]") + b",")

    def basis(statement: Statement) -> str:
        count = None if statement.count is None else _rounded(statement.count)
        last = {
            "status": statement.status,
            "count": count,
            "denominator": _rounded(statement.denominator),
            "text": statement.text,
        }
        whole = start.copy()
        whole.update(msgspec.json.encode(last) + b"]]")
        return whole.hexdigest()

    return basis


def _rounded(number: str | int) -> str:
    return f"{float(number):.6g}"
