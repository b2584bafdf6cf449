"""SPSS, Stata and SAS files, with the labels of their variables and values."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.formats.grid import MAX_BYTES, MAX_CELLS, Grid
from medseg_gui.formats.spreadsheet import cell_text
from medseg_gui.modalities.tables.readers import catalogues_of

_LONGEST_LABEL = 60  # A longer one is a questionnaire's whole question, and would not fit on an axis.


@dataclass(frozen=True)
class Variable:
    name: str
    levels: tuple[str, ...]
    """The labels of its values, in the order of their codes."""


def read_package(path: Path, kind: str, progress: Progress) -> tuple[Grid, dict[str, Variable]]:
    """The cells under a header of labels, and the variable behind each label."""
    import pyreadstat  # Takes 0.2 s.

    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"this file is over the limit of {MAX_BYTES // 2**20:,} MB. Save a part of it.", path)
    read, options = getattr(pyreadstat, f"read_{kind}"), {"output_format": "dict"}
    with reading(path, "SPSS, Stata or SAS file"), path.open("rb") as stream:
        about = read(stream, metadataonly=True, **options)[1]
        if (about.number_rows or 0) * about.number_columns > MAX_CELLS:
            raise UserError(f"this table has over {MAX_CELLS:,} cells. Save a part of it.", path)
        stream.seek(0)
        columns, about = read(stream, **options)
        value_labels = dict(about.variable_value_labels)
        for catalogue in catalogues_of(path):
            with catalogue.open("rb") as formats:
                known = pyreadstat.read_sas7bcat(formats, output_format="dict")[1].value_labels
            value_labels |= {
                name: known[key] for name, key in about.variable_to_label.items() if key in known
            }
    labels = {name: " ".join((label or "").split()) for name, label in about.column_names_to_labels.items()}
    uses, variables, texts = Counter(labels.values()), {}, []
    for name in progress.each(list(columns), "Reading"):
        label = labels.get(name, "")
        usable = 0 < len(label) <= _LONGEST_LABEL and uses[label] == 1 and label not in columns
        cells, levels = _labelled(list(columns[name]), value_labels.get(name, {}))
        variables[label if usable else name] = Variable(name, levels)
        texts.append(cells)
    return Grid.of([list(variables), *zip(*texts, strict=True)], path), variables


def _labelled(values: list[Any], labels: Mapping[Any, str]) -> tuple[list[str], tuple[str, ...]]:
    """A scale with labels only at its ends stays a number."""
    used = {value for value in values if value not in (None, "") and not _is_nan(value)}
    if labels and used <= labels.keys():
        return [cell_text(labels.get(v)) for v in values], tuple(
            labels[code].strip() for code in sorted(used)
        )
    return ["" if _is_nan(value) else cell_text(value) for value in values], ()


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)
