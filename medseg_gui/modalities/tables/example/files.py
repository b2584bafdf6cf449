"""A generated clinic's spreadsheet, with one relation of each kind and the usual flaws."""

from pathlib import Path

import numpy as np

from medseg_gui.core.contract import Example
from medseg_gui.core.files import replacing
from medseg_gui.modalities.tables.example import synthetic
from medseg_gui.modalities.tables.settings import Annotations, Settings

_ROWS = 600


def write_example(folder: Path) -> Example[Settings, Annotations]:
    path = folder / "synthetic-clinic.csv"
    if path.exists():
        return Example([path])
    random, visit = np.random.default_rng(3), np.arange(_ROWS)
    columns = {
        "Patient ID": 20001 + visit,
        "Visit date": np.datetime_as_string(np.datetime64("2024-01-01") + visit),
    }
    for names, relation in {
        ("Weight (kg)", "Waist (cm)"): synthetic.linear,
        ("AST (U/L)", "Ferritin (µg/L)"): synthetic.power_law,
        ("BMI", "Risk score"): synthetic.u_shape,
        ("Marker A", "Marker B"): synthetic.clusters,
        ("Ward", "Systolic (mmHg)"): synthetic.spread_by_group,
    }.items():
        columns.update(zip(names, relation(random, _ROWS), strict=True))
    smoker = random.random(_ROWS) < 0.35
    crp = random.lognormal(0.8, 1, _ROWS).round(1)
    columns |= {
        "Sodium (mmol/L)": np.rint(random.normal(139 + 3.5 * (visit > 380), 2)).astype(int),
        "Smoker": np.where(smoker, "yes", "no"),
        "Cough": np.where(random.random(_ROWS) < 0.15 + 0.5 * smoker, "yes", "no"),
        "CRP (mg/L)": np.where(crp < 0.5, "<0.5", crp.astype(str)),
        "Glucose (mg/dL)": np.rint(random.normal(100, 14, _ROWS) * (random.random(_ROWS) > 0.04)).astype(int),
    }
    with replacing(path) as temporary:
        synthetic.write_table(temporary, columns, digits=1)
    return Example([path])
