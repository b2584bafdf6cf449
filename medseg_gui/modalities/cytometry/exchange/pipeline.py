"""The cached import of a gates file."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from medseg_gui.core.errors import UserError
from medseg_gui.core.stages import file_stage, stage
from medseg_gui.modalities.cytometry.exchange import diva, documents, flowjo, gatingml
from medseg_gui.modalities.cytometry.exchange.documents import Imported
from medseg_gui.modalities.cytometry.sample import Sample


@stage
def import_gates(sample: Sample, path: Path) -> Imported:
    root = _parsed(path)
    match root.tag:
        case "Gating-ML":
            imported = gatingml.read(root, sample)
        case "Workspace" if (
            root.find("SampleList/Sample/DataSet") is None and root.find(".//Sample") is not None
        ):
            raise UserError(documents.FLOWJO_9, path)
        case "Workspace" if re.match(r"[1-9]\.", root.get("flowJoVersion", "")):
            raise UserError(documents.FLOWJO_9, path)
        case "Workspace":
            imported = flowjo.read(root, sample, path)
        case "bdfacs":
            imported = diva.read(root, sample, path)
        case _:
            raise UserError("this is not Gating-ML 2.0, a FlowJo 10 workspace or FACSDiva XML.", path)
    if len({gate.id for gate in imported.gates}) < len(imported.gates):
        raise UserError("two of its gates have the same id or path. Rename one, and export it again.", path)
    if not imported.matched:
        imported.matrix = None  # Another sample's.
    if not (imported.gates or imported.warnings):
        imported.warnings.append(f"The {imported.vendor} file has no gates for this sample.")
    return imported


@file_stage(keep=2)
def _parsed(path: Path) -> Element:
    return documents.parse(path)
