"""Gates to and from other programs."""

from functools import lru_cache
from pathlib import Path
from xml.etree.ElementTree import Element

from medseg_gui.core.errors import UserError
from medseg_gui.core.files import stamp
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cytometry.exchange import diva, documents, flowjo, gatingml
from medseg_gui.modalities.cytometry.exchange.documents import Imported
from medseg_gui.modalities.cytometry.sample import Sample


def import_gates(sample: Sample, path: Path) -> Imported:
    return _imported(sample, path, stamp(path))


@stage
def _imported(sample: Sample, path: Path, changed: tuple[int, int]) -> Imported:
    root = _parsed(path, changed)
    match root.tag:
        case "Gating-ML":
            imported = gatingml.read(root)
        case "Workspace":
            imported = flowjo.read(root, sample, path)
        case "bdfacs":
            imported = diva.read(root, sample, path)
        case _:
            raise UserError("this is not Gating-ML 2.0, a FlowJo 10 workspace or FACSDiva XML.", path)
    if len({gate.id for gate in imported.gates}) < len(imported.gates):
        raise UserError("two of its gates have the same id or path. Rename one, and export it again.", path)
    if not (imported.gates or imported.warnings):
        imported.warnings.append(f"The {imported.vendor} file has no gates for this sample.")
    return imported


@lru_cache(maxsize=2)
def _parsed(path: Path, _changed: tuple[int, int]) -> Element:
    return documents.parse(path)
