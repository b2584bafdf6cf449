"""The template that ships: T, CD4, CD8, B and NK cells in one tube of blood.

Its gates follow their populations. Reference ranges are left to the laboratory.
"""

from medseg_gui.modalities.cytometry.gating.gates import ON_AXIS, ROOT, Box, Dimension, Gate, Polygon, Scale
from medseg_gui.modalities.cytometry.layout import Following, PanelLayout, Statistic
from medseg_gui.modalities.cytometry.templates.template import Template

NAME = "Lymphocyte subsets"
_LINEAR, _LOGICLE = Scale("linear", 2**18, bounds=ON_AXIS), Scale("logicle", 2**18, 0.7, bounds=ON_AXIS)
_BORDER, _DIM, _BRIGHT = 0.45, 0.18, 0.68  # Places on the logicle scale.
_WITH, _WITHOUT = (_BORDER, None), (None, _BORDER)
_LYMPHOCYTES = Polygon(((0.64, -0.2), (0.64, 0.17), (0.7, 0.22), (0.92, 0.22), (0.92, -0.2)))

# Each gate's parent, markers and shape, and where its population is expected.
_GATES: dict[str, tuple[str, tuple[str, ...], Box | Polygon, tuple[float, ...]]] = {
    "Lymphocytes": (ROOT, ("CD45", "SSC-A|SSC-H"), _LYMPHOCYTES, (0.77, 0.1)),
    "T cells": ("Lymphocytes", ("CD3",), Box((_WITH,)), (_BRIGHT,)),
    "CD4 T cells": ("T cells", ("CD4", "CD8|CD8a"), Box((_WITH, _WITHOUT)), (_BRIGHT, _DIM)),
    "CD8 T cells": ("T cells", ("CD4", "CD8|CD8a"), Box((_WITHOUT, _WITH)), (_DIM, _BRIGHT)),
    "B cells": ("Lymphocytes", ("CD3", "CD19"), Box((_WITHOUT, _WITH)), (_DIM, _BRIGHT)),
    "NK cells": (
        "Lymphocytes",
        ("CD3", "CD16+CD56|CD56+CD16|CD56|CD16"),
        Box((_WITHOUT, _WITH)),
        (_DIM, _BRIGHT),
    ),
}


def template() -> Template:
    gates = tuple(
        Gate(
            name,
            name,
            parent,
            shape,
            tuple(Dimension(m, _LINEAR if "SSC" in m else _LOGICLE) for m in markers),
        )
        for name, (parent, markers, shape, _) in _GATES.items()
    )
    subsets = list(_GATES)[1:]
    statistics = (
        *(Statistic(f"{name} of lymphocytes", "percent", (name,), "Lymphocytes") for name in subsets),
        Statistic("CD4:CD8", "ratio", ("CD4 T cells",), "CD8 T cells"),
        Statistic(
            "T + B + NK", "percent", ("T cells", "B cells", "NK cells"), "Lymphocytes", low=90, high=110
        ),
        *(Statistic(name, "concentration", (name,)) for name in subsets),
    )
    following = tuple(Following(name, centre) for name, (*_, centre) in _GATES.items())
    return Template(
        gates, None, (), PanelLayout(following=following, statistics=statistics, title=NAME), True
    )
